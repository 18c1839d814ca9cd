// Follows rays through the grids of surfels.
#pragma once
#include "lighting/directions.cuh"
#include "lighting/shadows.cuh"

namespace lighting {

DEVICE u32 cell_index(const SurfelGrid& grid, u32 x, u32 y, u32 z) {
    return (z * grid.size[1] + y) * grid.size[0] + x;
}

// Of the faces of a cell, that of the surfels whose normal has this `component` along `axis`.
DEVICE u32 face_index(u32 cell, u32 axis, f32 component) {
    return 6 * cell + 2 * axis + (component < 0);
}

DEVICE float3 in_cells(const SurfelGrid& grid, float3 point) {
    return (point - xyz(grid.corner)) * grid.inverse_cell;
}

DEVICE float3 extent_of(const SurfelGrid& grid) {
    return {f32(grid.size[0]), f32(grid.size[1]), f32(grid.size[2])};
}

// How many cells lie between `point` and the nearest side. It is negative outside.
DEVICE f32 depth_in(const SurfelGrid& grid, float3 point) {
    const float3 at = in_cells(grid, point);
    return -fmaxf(max_component(-at), max_component(at - extent_of(grid)));
}

// The finest grid that holds `point`, or else the last.
DEVICE u32 grid_holding(const Bounce& bounce, float3 point) {
    return bounce.grid_count > 1 && !(depth_in(bounce.grids[0], point) > 0);
}

struct Ray {
    float3 origin, direction;
};

struct Hit {
    u32 surfel; // 1 + its index, or 0
    float3 point;
};

// A surfel is a disc that is wide enough to meet its neighbours, and has no back.
DEVICE Hit hit_in_cell(const Bounce& bounce, const SurfelGrid& grid, u32 cell, const Ray& ray) {
    const f32 direction[3] = {ray.direction.x, ray.direction.y, ray.direction.z};
#pragma unroll
    for (u32 axis = 0; axis < 3; axis++) {
        const u32 number = grid.faces[face_index(cell, axis, -direction[axis])];
        if (!number) continue;
        const Surfel& surfel = bounce.surfels[number - 1];
        const float3 from = ray.origin - xyz(surfel.position), normal = xyz(surfel.normal);
        const f32 height = dot(from, normal), descent = -dot(ray.direction, normal);
        if (!(height > 0 && descent > 0)) continue;
        const f32 distance = height * fast_reciprocal(descent);
        const float3 aside = mad(ray.direction, distance, from) * grid.inverse_cell;
        if (dot(aside, aside) < 1) return {number, mad(ray.direction, distance, ray.origin)};
    }
    return {};
}

// Goes on from the distance `start` along the ray. A miss moves that to where it left the grid.
DEVICE Hit march(const Bounce& bounce, const SurfelGrid& grid, const Ray& ray, f32& start) {
    // In cells. It carries a ray over the side that it has just reached.
    constexpr f32 NUDGE = 2e-3f;
    const auto slope = [](f32 a) { return fast_reciprocal(copysignf(fmaxf(fabsf(a), 1e-6f), a)); };
    const float3 inverse = {slope(ray.direction.x), slope(ray.direction.y), slope(ray.direction.z)};
    const float3 steps = {fabsf(inverse.x), fabsf(inverse.y), fabsf(inverse.z)};
    const float3 origin = in_cells(grid, ray.origin), half = extent_of(grid) * 0.5f;
    const float3 middle = (half - origin) * inverse;
    const f32 end = -max_component(-mad(half, steps, middle));
    f32 at = fmaxf(max_component(middle - half * steps), start * grid.inverse_cell) + NUDGE;
    // Far outside the grid, f32 cannot tell its cells apart.
    if (!(end < 1e4f)) return {};
    while (at < end) {
        const float3 point = mad(ray.direction, at, origin);
        const auto whole = [&](f32 a, u32 axis) {
            return min(u32(fmaxf(a, 0)), grid.size[axis] - 1);
        };
        const u32 x = whole(point.x, 0), y = whole(point.y, 1), z = whole(point.z, 2);
        const u32 cell = cell_index(grid, x, y, z), clearance = grid.clearance[cell];
        if (!clearance) {
            const Hit hit = hit_in_cell(bounce, grid, cell, ray);
            if (hit.surfel) return hit;
        }
        const float3 center = (float3{f32(x), f32(y), f32(z)} + 0.5f - origin) * inverse;
        const f32 reach = f32(max(clearance, 1u)) - 0.5f;
        at = fmaxf(-max_component(-mad(steps, reach, center)), at) + NUDGE;
    }
    start = fmaxf(end * grid.cell, start);
    return {};
}

// The first surfel that one sees from `receiver` along `direction`.
DEVICE Hit trace(const Bounce& bounce, const Receiver& receiver, float3 direction) {
    u32 grid = grid_holding(bounce, receiver.position);
    // The lift clears the discs of the receiver's own surface, where that is curved.
    const Ray ray = {receiver.lifted(0.25f * bounce.grids[grid].cell), direction};
    Hit hit = {};
    f32 start = 0;
    for (; grid < bounce.grid_count && !hit.surfel; grid++)
        hit = march(bounce, bounce.grids[grid], ray, start);
    return hit;
}

// Sends `rays` over the hemisphere, by the cosine. `seed` turns and shifts their pattern. The
// result's own radiance is the mean of those that hit.
DEVICE SurfelLight gather(const Bounce& bounce, const Receiver& receiver, u32 rays, u32 seed) {
    const Basis basis = Basis::around(receiver.normal);
    const f32 share = 1 / f32(rays), shift = (f32(seed >> 16) + 0.5f) * 0x1p-16f;
    Spiral spiral(f32(seed & 0xffff) * (PI * 0x1p-15f));
    float3 sum = {};
    f32 hits = 0;
    for (u32 ray = 0; ray < rays; ray++) {
        const float3 direction = basis.to_world(spiral.next(fast_sqrt((f32(ray) + shift) * share)));
        const Hit hit = trace(bounce, receiver, direction);
        if (!hit.surfel) continue;
        sum += xyz(bounce.light[hit.surfel - 1].radiance);
        hits++;
    }
    const float3 mean = sum / fmaxf(hits, 1), gathered = sum * share;
    return {{mean.x, mean.y, mean.z}, hits * share, {gathered.x, gathered.y, gathered.z}};
}

} // namespace lighting
