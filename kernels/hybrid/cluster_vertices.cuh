// A warp decodes a cluster, and snaps its vertices into its memory.
#pragma once
#include "geometry/cluster.cuh"
#include "hybrid/survivors.cuh"

// Rounds of 32 vertices that are fetched at once. Few clusters have more.
constexpr u32 USUAL_ROUNDS = 3;

// `offset` is from `offset_ahead`.
DEVICE void snap_any_vertices(const Frame& frame, const ClusterRecord& cluster,
                              const Matrix& matrix, int2 offset, WarpMemory& memory) {
#pragma unroll 1
    for (u32 index = lane_index(); index < cluster.vertex_count; index += 32) {
        const float4 clip = transform(matrix, cluster.position(index));
        Corner corner;
        corner.outcode = snap_any(frame, clip, offset, corner.vertex);
        keep_corner(memory, index, corner);
    }
}

// This lane's element of the array that starts `BYTES` and then `skipped` elements into the body.
// With an index of 32 bits, the address takes two instructions and not four.
template <typename T, u32 BYTES>
DEVICE const T* at_lane(const ClusterRecord& cluster, u32 skipped = 0) {
    const u32 start = cluster.unit() * u32(sizeof(ClusterUnit) / sizeof(T));
    return reinterpret_cast<const T*>(cluster.records) + (start + skipped + lane_index()) +
           BYTES / sizeof(T);
}

// `lower` has the lower halves of this lane's four.
DEVICE void keep_elements(const ClusterRecord& cluster, u32 first, uint2 lower,
                          WarpMemory& memory) {
    uint4& elements = reinterpret_cast<uint4*>(memory.elements)[lane_index()];
    if (cluster.is_wide()) {
        const uint2 upper = reinterpret_cast<const uint2*>(cluster.upper_halves())[lane_index()];
        elements = {first + __byte_perm(lower.x, upper.x, 0x5410),
                    first + __byte_perm(lower.x, upper.x, 0x7632),
                    first + __byte_perm(lower.y, upper.y, 0x5410),
                    first + __byte_perm(lower.y, upper.y, 0x7632)};
    } else {
        elements = {add_half<0>(first, lower.x), add_half<1>(first, lower.x),
                    add_half<0>(first, lower.y), add_half<1>(first, lower.y)};
    }
}

// From this lane's `ClusterBody::words`, its four triangles as `survivors.cuh` has them.
DEVICE uint4 unpack_triangles(uint4 words) {
    const u32 numbers = lane_index() * 0x01010101 + 0x60402000;
    const u32 last = __byte_perm(__byte_perm(words.x, words.y, 0x0073), words.z, 0x0710);
    return {__byte_perm(words.x, numbers, 0x4210), __byte_perm(words.y, numbers, 0x5210),
            __byte_perm(words.z, numbers, 0x6210), __byte_perm(last, numbers, 0x7210)};
}

// Spare lanes snap whatever follows the vertices. No triangle names it, so no lane needs a test.
template <typename LastPosition>
DEVICE void snap_unclipped_vertices(const Frame& frame, u32 count,
                                    const Position (&positions)[USUAL_ROUNDS],
                                    LastPosition last_position, const Matrix& matrix, int2 offset,
                                    WarpMemory& memory) {
    const auto snap_vertex = [&](u32 index, Position position) {
#ifdef RASTRUM_EMULATOR
        if (index >= count) return; // It would check their range.
#endif
        const float4 clip = transform(matrix, position);
        keep_corner(memory, index, {snap(frame, clip, reciprocal_in_range(clip.w), offset)});
    };
#pragma unroll
    for (u32 round = 0; round < USUAL_ROUNDS; round++)
        snap_vertex(32 * round + lane_index(), positions[round]);
    static_assert(CLUSTER_VERTICES == 32 * (USUAL_ROUNDS + 1));
    const u32 last = 32 * USUAL_ROUNDS + lane_index();
    if (count > 32 * USUAL_ROUNDS) snap_vertex(last, last_position(last));
}

// Fetches this lane's usual vertices, and keeps the elements.
DEVICE void decode(const ClusterRecord& cluster, uint2 lower, Position (&positions)[USUAL_ROUNDS],
                   WarpMemory& memory) {
    const ClusterHead head = cluster.body().head;
    const uint2* const own_pairs = at_lane<uint2, sizeof(ClusterBody)>(cluster);
    uint2 pairs[USUAL_ROUNDS];
#pragma unroll
    for (u32 round = 0; round < USUAL_ROUNDS; round++)
        pairs[round] = own_pairs[32 * round];
    if (cluster.is_packed()) {
        // No load may move past this, so they all wait for memory together.
        __syncwarp();
        keep_elements(cluster, head.first_element, lower, memory);
#pragma unroll
        for (u32 round = 0; round < USUAL_ROUNDS; round++)
            positions[round] = unpack_position(head, pairs[round]);
    } else {
        const f32* const own_z =
            at_lane<f32, sizeof(ClusterBody)>(cluster, 2 * cluster.vertex_count);
#pragma unroll
        for (u32 round = 0; round < USUAL_ROUNDS; round++)
            positions[round] = plain_position(pairs[round], own_z[32 * round]);
        __syncwarp();
        keep_elements(cluster, head.first_element, lower, memory);
    }
}

template <bool MAY_CLIP>
DEVICE uint4 load_compact(const Frame& frame, const ClusterRecord& cluster, const Matrix& matrix,
                          int2 offset, WarpMemory& memory) {
    const uint4 words = *at_lane<uint4, OFFSET_OF(ClusterBody, words)>(cluster);
    const uint2 lower = {words.w, *at_lane<u32, OFFSET_OF(ClusterBody, last_words)>(cluster)};
    if (MAY_CLIP) {
        const u32 first_element = cluster.body().head.first_element;
        snap_any_vertices(frame, cluster, matrix, offset, memory);
        keep_elements(cluster, first_element, lower, memory);
    } else {
        Position positions[USUAL_ROUNDS];
        decode(cluster, lower, positions, memory);
        const auto position = [&](u32 vertex) { return cluster.position(vertex); };
        snap_unclipped_vertices(frame, cluster.vertex_count, positions, position, matrix, offset,
                                memory);
    }
    return unpack_triangles(words);
}

template <bool MAY_CLIP>
DEVICE uint4 load_expanded(const Frame& frame, const ClusterRecord& cluster, const Matrix& matrix,
                           int2 offset, WarpMemory& memory) {
    const uint4* const quads = at_lane<uint4, 0>(cluster);
    const uint4 words = quads[OFFSET_OF(Cluster, triangles) / sizeof(uint4)];
    const uint4 elements = quads[OFFSET_OF(Cluster, elements) / sizeof(uint4)];
    if (MAY_CLIP) {
        snap_any_vertices(frame, cluster, matrix, offset, memory);
    } else {
        const f32* const x = at_lane<f32, OFFSET_OF(Cluster, x)>(cluster);
        const auto in_round = [&](u32 round) {
            const f32* const own = x + 32 * round;
            return Position{own[0], own[CLUSTER_VERTICES], own[2 * CLUSTER_VERTICES]};
        };
        const Position positions[USUAL_ROUNDS] = {in_round(0), in_round(1), in_round(2)};
        __syncwarp();
        const auto last = [&](u32) { return in_round(USUAL_ROUNDS); };
        snap_unclipped_vertices(frame, cluster.vertex_count, positions, last, matrix, offset,
                                memory);
    }
    reinterpret_cast<uint4*>(memory.elements)[lane_index()] = elements;
    return words;
}

// Snaps the vertices, copies the elements, and returns this lane's four triangles.
template <bool MAY_CLIP>
DEVICE uint4 load_cluster(const Frame& frame, const ClusterRecord& cluster, const Matrix& matrix,
                          int2 offset, WarpMemory& memory) {
    const uint4 triangles = cluster.is_expanded()
                                ? load_expanded<MAY_CLIP>(frame, cluster, matrix, offset, memory)
                                : load_compact<MAY_CLIP>(frame, cluster, matrix, offset, memory);
    __syncwarp();
    return triangles;
}
