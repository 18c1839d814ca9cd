// A cluster's record, which holds its triangles and vertices exactly in as few bytes as are quick
// to decode. Records differ in length, and lie end to end:
//
//   if CLUSTER_WIDE        a u16 for each triangle: the upper half of its element
//   ClusterBody            where the cluster's address points
//   a uint2 for a vertex   x and y, or if CLUSTER_PACKED all three as `ClusterHead` says
//   unless CLUSTER_PACKED  a u32 for each vertex: z
//
// Decoding slows a cluster by some 7%, so a small scene that is drawn many times over has a
// `Cluster` for each instead.
#pragma once
#include "common/layouts.cuh"

constexpr u32 UPPER_HALVES_UNITS = CLUSTER_TRIANGLES * sizeof(u16) / sizeof(ClusterUnit);
constexpr u32 EXPANDED_UNITS = sizeof(Cluster) / sizeof(ClusterUnit);

DEVICE u32 units_before_body(u32 form) {
    return form & CLUSTER_WIDE ? UPPER_HALVES_UNITS : 0;
}

// For a compact form.
DEVICE u32 units_of_record(u32 form, u32 vertex_count) {
    const u32 bytes = sizeof(ClusterBody) + vertex_count * (form & CLUSTER_PACKED ? 8 : 12);
    return units_before_body(form) + (bytes + sizeof(ClusterUnit) - 1) / sizeof(ClusterUnit);
}

DEVICE Position unpack_position(const ClusterHead& head, uint2 pair) {
    const u32 y = __funnelshift_r(pair.x, pair.y, head.y_shift);
    return {__uint_as_float(head.least[0] + (pair.x & head.masks[0])),
            __uint_as_float(head.least[1] + (y & head.masks[1])),
            __uint_as_float(head.least[2] + __funnelshift_r(pair.y, 0, head.count_and_z_shift))};
}

DEVICE uint2 pack_position(const ClusterHead& head, Position point) {
    const u64 word = u64(__float_as_uint(point.x) - head.least[0]) |
                     u64(__float_as_uint(point.y) - head.least[1]) << head.y_shift |
                     u64(__float_as_uint(point.z) - head.least[2])
                         << (32 + head.count_and_z_shift % 32);
    return {u32(word), u32(word >> 32)};
}

DEVICE Position plain_position(uint2 pair, f32 z) {
    return {__uint_as_float(pair.x), __uint_as_float(pair.y), z};
}

struct ClusterRecord {
    ClusterUnit* records;
    u32 address, vertex_count;

    // `address` is as in `ClusterBounds`. The records may be given as units, or as the Clusters
    // that they would be if they were expanded.
    template <typename Piece>
    DEVICE ClusterRecord(const Span<Piece>& all, u32 address, u32 vertex_count)
        : records(reinterpret_cast<ClusterUnit*>(all.data)), address(address),
          vertex_count(vertex_count) {
        CHECK((unit() + units_of_record(CLUSTER_COMPACT, CLUSTER_VERTICES)) * sizeof(ClusterUnit) <
              (all.length + 1) * sizeof(Piece));
    }

    template <typename Piece>
    DEVICE ClusterRecord(const Span<Piece>& all, const ClusterBounds& box)
        : ClusterRecord(all, box.address, box.vertex_count) {}

    // Where its body starts.
    DEVICE u32 unit() const {
        return is_expanded() ? address * EXPANDED_UNITS : address & CLUSTER_PLACE;
    }
    DEVICE ClusterBody& body() const { return reinterpret_cast<ClusterBody&>(records[unit()]); }

    DEVICE bool is_packed() const { return address & CLUSTER_PACKED; }
    DEVICE bool is_expanded() const { return !(address & CLUSTER_COMPACT); }
    DEVICE bool is_wide() const { return address & CLUSTER_WIDE; }

    DEVICE Cluster& expanded() const { return reinterpret_cast<Cluster&>(body()); }

    DEVICE u32 triangle_count() const { return body().head.count_and_z_shift / 32; }

    DEVICE uint2* pairs() const { return reinterpret_cast<uint2*>(&body() + 1); }
    DEVICE f32* z() const { return reinterpret_cast<f32*>(pairs() + vertex_count); }

    DEVICE Position position(u32 vertex) const {
        CHECK(vertex < CLUSTER_VERTICES);
        if (is_expanded())
            return {expanded().x[vertex], expanded().y[vertex], expanded().z[vertex]};
        return is_packed() ? unpack_position(body().head, pairs()[vertex])
                           : plain_position(pairs()[vertex], z()[vertex]);
    }

    DEVICE void set_position(u32 vertex, Position point) const {
        CHECK(vertex < (is_expanded() ? CLUSTER_VERTICES : vertex_count));
        if (is_expanded()) {
            expanded().x[vertex] = point.x, expanded().y[vertex] = point.y;
            expanded().z[vertex] = point.z;
        } else if (is_packed()) {
            pairs()[vertex] = pack_position(body().head, point);
        } else {
            pairs()[vertex] = {__float_as_uint(point.x), __float_as_uint(point.y)};
            z()[vertex] = point.z;
        }
    }

    // The vertex at a corner of a triangle.
    DEVICE u8& corner(u32 triangle, u32 index) const {
        const u32 round = triangle / 32, byte = round < 3 ? 4 * round + index : 4 * index + 3;
        if (is_expanded())
            return reinterpret_cast<u8*>(&expanded().triangles[triangle % 32 * 4 + round])[index];
        return reinterpret_cast<u8*>(body().words[triangle % 32])[byte];
    }

    DEVICE u16& lower_half(u32 triangle) const {
        u32& word = triangle & 2 ? body().last_words[triangle / 4] : body().words[triangle / 4][3];
        return reinterpret_cast<u16*>(&word)[triangle % 2];
    }

    DEVICE u16* upper_halves() const { return reinterpret_cast<u16*>(&body()) - CLUSTER_TRIANGLES; }

    // A triangle's place in its primitive.
    DEVICE u32 element(u32 triangle) const {
        if (is_expanded()) return expanded().elements[triangle];
        const u32 upper = is_wide() ? upper_halves()[triangle] : 0;
        return body().head.first_element + (upper << 16 | lower_half(triangle));
    }
};
