// Finds the surface that one pixel's ray sees, among those that the samples around it show. Its
// twin is crates/rastrum/src/lens/pick.rs: the same operations in the same order give the same
// bits.
#pragma once
#include "output/key_outputs.cuh"
#include "output/point.cuh"

// A point of the triangle that `sample` shows, `distance` times the ray from the eye.
struct Hit {
    bool exists;
    u32 sample;
    f64 distance;
    Point weights;
};

struct Picker {
    const LensParams& params;
    Point ray;
    i32 x, y; // the sample under the ray

    DEVICE u32 sample(u32 index) const {
        const i32* offset = params.search_order[index / LENS_SIDE][index % LENS_SIDE];
        return key_index(params.frame, 0, x + offset[0], y + offset[1]);
    }

    DEVICE u32 id(u32 index) const { return id_of(params.frame.keys[sample(index)]); }

    DEVICE bool is_triangle(u32 draw) const { return params.corner_counts[draw] == 3; }

    // Each weight is the volume that the ray spans with the opposite edge. Two triangles get
    // opposite signs from the edge that they share, so no ray slips between them.
    DEVICE Hit intersect(u32 index, const Winner& winner) const {
        const u32 draw_index = winner.draw, id = winner.id;
        const DrawRecord& draw = params.frame.draws[draw_index];
        // A ray cannot tell where a mask has holes, so a masked triangle counts only under it.
        if (!is_triangle(draw_index) || (index && draw.flags & ALPHA_MASKED)) return {};
        Point columns[4], corners[3];
#pragma unroll
        for (int i = 0; i < 4; i++)
            columns[i] = turned(params.view_from_world, column_of(draw.world_from_model, i));
        columns[3] = columns[3] + column_of(params.view_from_world, 3);
#pragma unroll
        for (u32 i = 0; i < 3; i++) {
            const u32 vertex =
                params.meshes.indices[draw.first_index + 3 * (id - draw.first_id) + i];
            const Position at = params.meshes.positions[draw.first_vertex + vertex];
            corners[i] = columns[0] * at.x + columns[1] * at.y + columns[2] * at.z + columns[3];
        }
        const Point a = corners[0], b = corners[1], c = corners[2];
        const Point volumes = {b.cross(c).dot(ray), c.cross(a).dot(ray), a.cross(b).dot(ray)};
        const f64 sum = volumes.x + volumes.y + volumes.z;
        const Point weights = {volumes.x / sum, volumes.y / sum, volumes.z / sum};
        if (!(weights.x >= 0 && weights.y >= 0 && weights.z >= 0)) return {};
        const f64 distance =
            (a * weights.x + b * weights.y + c * weights.z).dot(ray) / ray.dot(ray);
        return {distance > 0, sample(index), distance, weights};
    }

    // A bit for each of the nearest nine samples whose triangle no nearer one shows.
    DEVICE u64 distinct_near() const {
        u32 ids[9], distinct = 0;
#pragma unroll
        for (u32 index = 0; index < 9; index++) {
            ids[index] = id(index);
            bool is_new = ids[index];
#pragma unroll
            for (u32 nearer = 0; nearer < index; nearer++)
                is_new &= ids[nearer] != ids[index];
            distinct |= u32(is_new) << index;
        }
        return distinct;
    }

    // The same for the other samples.
    DEVICE u64 distinct_far() const {
        u64 distinct = 0;
        for (u32 index = 9; index < LENS_SIDE * LENS_SIDE; index++) {
            const u32 own = id(index);
            u32 first = 0;
            while (own && first < index && id(first) != own)
                first++;
            distinct |= u64(first == index) << index;
        }
        return distinct;
    }

    // Among the triangles of `samples`, a set of bits. As the set is found first, the lanes of a
    // warp meet their triangles together.
    DEVICE Hit nearest_hit(u64 samples) const {
        Hit best = {};
        for (; samples; samples &= samples - 1) {
            const u32 index = __ffsll(samples) - 1;
            const Hit hit = intersect(index, winner_of(params.frame, id(index)));
            if (hit.exists && (!best.exists || hit.distance < CLEARLY_NEARER * best.distance))
                best = hit;
        }
        return best;
    }

    // If no triangle is met, the result still has a sample and a distance. `along_axis` is the
    // ray's length along the face's axis.
    DEVICE Hit pick(f32 along_axis) const {
        const Frame& frame = params.frame;
        const u32 under = id(0);
        const f64 distance = distance_of(frame.views[0], frame.keys[sample(0)]) / along_axis;
        const Hit unmet = {false, sample(0), distance, {}};
        // A ray cannot be met with what a shader has moved, nor with a line or a point.
        if (!params.meets_triangles || (under && !is_triangle(winner_of(frame, under).draw)))
            return unmet;
        const Hit near = nearest_hit(distinct_near());
        if (near.exists) return near;
        const Hit tip = under ? nearest_hit(distinct_far()) : Hit{};
        const f64 gap = tip.distance - distance, allowed = SAME_SURFACE * distance;
        if (tip.exists && gap < allowed && -gap < allowed) return tip;
        // The ray passes beside a silhouette, or meets a triangle that fell between the samples.
        for (u32 index = 0; index < 9; index++)
            if (!id(index)) return {false, sample(index), 0, {}};
        return unmet;
    }
};
