// Gives each camera a copy of the scene's tables, changed as its world asks.
//
// Reads:  arrays, parts, scene.
// Writes: cameras; fault.
// A thread takes one draw, one instance and one light of one camera.
#include "common/vector.cuh"
#include "geometry/placing.cuh"

constexpr u64 NO_SLOT = ~0ull;

// The place in the arrays of the first slot of `world` that holds `object`.
DEVICE u64 slot_of(const WorldArrays& arrays, u32 world, u32 object) {
    const u64 first = u64(world) * arrays.slots;
    if (!arrays.objects.address) return first + object;
    for (u64 slot = first; slot < first + arrays.slots; slot++)
        if (number_at<i64>(arrays.objects, slot, 0, 0) == object) return slot;
    return NO_SLOT;
}

// The arithmetic is that of the host's product of transforms, in its order.
DEVICE Pose pose_in(const WorldArrays& arrays, u64 slot, const ObjectPart& part) {
    Pose pose;
    for (u32 row = 0; row < 3; row++) {
        f64 outer[4];
        for (u32 column = 0; column < 4; column++)
            outer[column] = number_at(arrays.poses, slot, row, column);
        for (u32 column = 0; column < 4; column++) {
            const f64* inner = part.pose.world_from_model + column;
            const f64 sum = outer[0] * inner[0] + outer[1] * inner[4] + outer[2] * inner[8];
            pose.world_from_model[4 * row + column] = column == 3 ? sum + outer[3] : sum;
        }
    }
    return pose;
}

template <typename Number>
DEVICE void read_vector(const StridedArray& array, u64 item, Number (&vector)[3]) {
    for (u32 axis = 0; axis < 3; axis++)
        vector[axis] = number_at<Number>(array, item, axis, 0);
}

DEVICE void copy_draw(const PlaceWorldsParams& params, u32 world, u32 index, u64 place) {
    const WorldArrays& arrays = params.arrays;
    DrawRecord draw = params.scene.draws[index];
    const ObjectPart& part = params.parts[draw.instance];
    const u64 slot = slot_of(arrays, world, part.object);
    const bool is_placed = slot != NO_SLOT;
    if (!is_placed || (arrays.visible.address && !number_at<i64>(arrays.visible, slot, 0, 0)))
        draw.flags &= ~BOTH_WINDINGS;
    if (is_placed && arrays.poses.address) {
        if (!is_sound(arrays.poses, slot)) atomicMin(&params.fault[0], u32(slot));
        move_draw(draw, pose_in(arrays, slot, part));
    }
    params.cameras.draws[place] = draw;
    if (params.cameras.surface_draws.length) {
        params.cameras.surface_draws[place] = params.scene.surface_draws[index];
        follow_mirroring(params.cameras.surface_draws[place], draw);
    }
    if (!params.cameras.tints.length) return;
    f32 tint[3] = {1, 1, 1};
    if (is_placed && arrays.tints.address) read_vector(arrays.tints, slot, tint);
    params.cameras.tints[place] =
        arrays.tints.address ? extend(xyz(tint), 1) : params.scene.tints[index];
}

DEVICE void copy_instance(const PlaceWorldsParams& params, u32 world, u32 index, u64 place) {
    const ObjectPart& part = params.parts[index];
    const u64 slot = slot_of(params.arrays, world, part.object);
    if (slot == NO_SLOT) return;
    move_instance(params.cameras.instances[place], pose_in(params.arrays, slot, part));
}

// As `ShadingLight::new` on the host.
DEVICE void copy_light(const PlaceWorldsParams& params, u32 world, u32 index, u64 place) {
    const WorldArrays& arrays = params.arrays;
    const u64 item = u64(world) * params.scene.lights.length + index;
    ShadeLight light = params.scene.lights[index];
    f64 vector[3];
    if (arrays.light_positions.address && light.positioned) {
        read_vector(arrays.light_positions, item, vector);
        for (u32 axis = 0; axis < 3; axis++) {
            light.position.coarse[axis] = f32(vector[axis]);
            light.position.fine[axis] = f32(vector[axis] - light.position.coarse[axis]);
        }
    }
    if (arrays.light_directions.address) {
        read_vector(arrays.light_directions, item, vector);
        const f64 length =
            sqrt(vector[0] * vector[0] + vector[1] * vector[1] + vector[2] * vector[2]);
        for (u32 axis = 0; axis < 3; axis++)
            light.toward[axis] = length > 0 && isfinite(length) ? f32(-vector[axis] / length) : 0;
    }
    for (u32 axis = 0; axis < 3 && arrays.light_tints.address; axis++)
        light.intensity[axis] *= number_at<f32>(arrays.light_tints, item, axis, 0);
    params.cameras.lights[place] = light;
}

extern "C" __global__ void __launch_bounds__(ARRAY_THREADS)
    KERNEL_NAME(const __grid_constant__ PlaceWorldsParams params) {
    const u64 thread = u64(blockIdx.x) * ARRAY_THREADS + threadIdx.x;
    const u64 camera = thread / params.camera_threads;
    if (camera >= params.camera_count) return;
    const u32 index = thread % params.camera_threads;
    const u32 world = (params.first_view + u32(camera)) / params.arrays.views_per_world;
    const WorldTables& scene = params.scene;
    if (index < scene.draws.length)
        copy_draw(params, world, index, camera * scene.draws.length + index);
    if (index < scene.instances.length && params.cameras.instances.length)
        copy_instance(params, world, index, camera * scene.instances.length + index);
    if (index < scene.lights.length)
        copy_light(params, world, index, camera * scene.lights.length + index);
}
