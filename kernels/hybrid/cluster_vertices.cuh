// A warp snaps a cluster's vertices into its memory.
#pragma once
#include "hybrid/survivors.cuh"

// Rounds of 32 vertices that are fetched at once. Few clusters have more.
constexpr u32 USUAL_ROUNDS = 3;

DEVICE Position position_in(const Cluster& cluster, u32 vertex) {
    return {cluster.x[vertex], cluster.y[vertex], cluster.z[vertex]};
}

// `offset` is from `offset_ahead`.
DEVICE void snap_any_vertices(const Frame& frame, const Cluster& cluster, u32 count,
                              const Matrix& matrix, int2 offset, WarpMemory& memory) {
#pragma unroll 1
    for (u32 index = lane_index(); index < count; index += 32) {
        const float4 clip = transform(matrix, position_in(cluster, index));
        Corner corner;
        corner.outcode = snap_any(frame, clip, offset, corner.vertex);
        keep_corner(memory, index, corner);
    }
}

// Spare places repeat a vertex, so no lane needs a test.
DEVICE void snap_unclipped_vertices(const Frame& frame, const Cluster& cluster, u32 count,
                                    const Matrix& matrix, int2 offset, WarpMemory& memory) {
    const auto snap_vertex = [&](u32 index, Position position) {
        const float4 clip = transform(matrix, position);
        keep_corner(memory, index, {snap(frame, clip, reciprocal_in_range(clip.w), offset)});
    };
    Position positions[USUAL_ROUNDS];
#pragma unroll
    for (u32 round = 0; round < USUAL_ROUNDS; round++)
        positions[round] = position_in(cluster, 32 * round + lane_index());
    // No load may move past this, so they all wait for memory together.
    __syncwarp();
#pragma unroll
    for (u32 round = 0; round < USUAL_ROUNDS; round++)
        snap_vertex(32 * round + lane_index(), positions[round]);
    static_assert(CLUSTER_VERTICES == 32 * (USUAL_ROUNDS + 1));
    const u32 last = 32 * USUAL_ROUNDS + lane_index();
    if (count > 32 * USUAL_ROUNDS) snap_vertex(last, position_in(cluster, last));
}

// Snaps the vertices, copies the elements, and returns this lane's four triangles.
template <bool MAY_CLIP>
DEVICE uint4 load_cluster(const Frame& frame, const Cluster& cluster, u32 vertex_count,
                          const Matrix& matrix, int2 offset, WarpMemory& memory) {
    const uint4 words = reinterpret_cast<const uint4*>(cluster.triangles)[lane_index()];
    const uint4 elements = reinterpret_cast<const uint4*>(cluster.elements)[lane_index()];
    if (MAY_CLIP)
        snap_any_vertices(frame, cluster, vertex_count, matrix, offset, memory);
    else
        snap_unclipped_vertices(frame, cluster, vertex_count, matrix, offset, memory);
    reinterpret_cast<uint4*>(memory.elements)[lane_index()] = elements;
    __syncwarp();
    return words;
}
