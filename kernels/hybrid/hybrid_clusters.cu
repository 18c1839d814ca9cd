// Hybrid, stage 2: transforms clusters and draws their tiny triangles.
//
// Reads:  visible, placed_groups, clusters.
// Writes: keys, by atomic maximum; larger or masked triangles to `triangles`, and those that need
//         clipping to clip_jobs, with their counters.
// A warp takes one cluster. A lane stands for a vertex, then for a triangle, then for a triangle
// whose box holds a sample. No order is kept. What does not fit a queue is only counted.
#include "common/block.cuh"
#include "common/clip.cuh"
#include "shading/moved.cuh"
#include "hybrid/tiny.cuh"
#include "hybrid/triangle_queue.cuh"

constexpr u32 WARPS = CLUSTER_THREADS / 32;
constexpr u32 BLOCKS_PER_MULTIPROCESSOR = FULL || MOVES_VERTICES ? 4 : 8;
// Rounds of 32 vertices that are fetched at once. Few clusters have more.
constexpr u32 USUAL_ROUNDS = 3;

// It has three equal corners, so setup drops it.
constexpr u32 NO_TRIANGLE = 0;
// Corners are kept this far ahead of their true place, so that a shift gives the next sample.
constexpr i32 AHEAD = SUBPIXELS - 1;

struct alignas(16) Corner {
    Vertex vertex;
    u32 outcode;
};

struct WarpMemory {
    Corner corners[CLUSTER_VERTICES];
    // The low 16 bits of the next sample's column and row, for each vertex.
    u32 samples[CLUSTER_VERTICES];
    u32 survivors[CLUSTER_TRIANGLES];
    alignas(16) u32 elements[CLUSTER_TRIANGLES];
};

// What a warp knows of its cluster.
struct Job {
    const Cluster& cluster;
    const PlacedGroup& group;
    u32 vertex_count;
};

// The element of `array` that byte `BYTE` of `word` names. One dot product makes the offset.
template <u32 BYTE, typename T, u32 COUNT>
DEVICE const T& pick(const T (&array)[COUNT], u32 word) {
    const u32 offset = dot_of_bytes(word, u32(sizeof(T)) << 8 * BYTE);
    CHECK(offset < sizeof array);
    return *reinterpret_cast<const T*>(reinterpret_cast<const char*>(array) + offset);
}

DEVICE Position position_in(const Cluster& cluster, u32 vertex) {
    return {cluster.x[vertex], cluster.y[vertex], cluster.z[vertex]};
}

DEVICE Matrix matrix_of(const PlacedGroup& group) {
    const float4* rows = reinterpret_cast<const float4*>(group.clip_from_model);
    return {rows[0], rows[1], rows[2], rows[3]};
}

DEVICE Origin origin_of(const WarpMemory& memory, Origin first, u32 triangle) {
    first.id += pick<3>(memory.elements, triangle);
    return first;
}

DEVICE int2 offset_ahead(const PlacedGroup& group) {
    return make_int2(group.sample_offset[0] - AHEAD, group.sample_offset[1] - AHEAD);
}

DEVICE void keep_corner(WarpMemory& memory, u32 index, const Corner& corner) {
    memory.corners[index] = corner;
    memory.samples[index] = __byte_perm(corner.vertex.x, corner.vertex.y, 0x6521);
}

DEVICE void snap_any_vertices(const Frame& frame, const Job& job, WarpMemory& memory) {
    const Matrix matrix = matrix_of(job.group);
#pragma unroll 1
    for (u32 index = lane_index(); index < job.vertex_count; index += 32) {
        const float4 clip = transform(matrix, position_in(job.cluster, index));
        Corner corner;
        corner.outcode = snap_any(frame, clip, offset_ahead(job.group), corner.vertex);
        keep_corner(memory, index, corner);
    }
}

// Spare places repeat a vertex, so no lane needs a test.
DEVICE void snap_unclipped_vertices(const Frame& frame, const Job& job, WarpMemory& memory) {
    const Matrix matrix = matrix_of(job.group);
    const int2 offset = offset_ahead(job.group);
    const auto snap_vertex = [&](u32 index, Position position) {
        const float4 clip = transform(matrix, position);
        keep_corner(memory, index, {snap(frame, clip, reciprocal_in_range(clip.w), offset)});
    };
    Position positions[USUAL_ROUNDS];
#pragma unroll
    for (u32 round = 0; round < USUAL_ROUNDS; round++)
        positions[round] = position_in(job.cluster, 32 * round + lane_index());
    // No load may move past this, so they all wait for memory together.
    __syncwarp();
#pragma unroll
    for (u32 round = 0; round < USUAL_ROUNDS; round++)
        snap_vertex(32 * round + lane_index(), positions[round]);
    static_assert(CLUSTER_VERTICES == 32 * (USUAL_ROUNDS + 1));
    const u32 last = 32 * USUAL_ROUNDS + lane_index();
    if (job.vertex_count > 32 * USUAL_ROUNDS) snap_vertex(last, position_in(job.cluster, last));
}

// A box holds no sample if all corners have the same next column, or the same next row.
DEVICE bool box_holds_sample(const WarpMemory& memory, u32 triangle) {
    const u32 first = pick<0>(memory.samples, triangle);
    const u32 differences =
        (first ^ pick<1>(memory.samples, triangle)) | (first ^ pick<2>(memory.samples, triangle));
    return (differences & 0xffff) != 0 && differences > 0xffff;
}

template <typename ClipOfCorner>
DEVICE void queue_for_clipping(const HybridParams& params, const Job& job, const WarpMemory& memory,
                               u32 triangle, bool needed, ClipOfCorner clip_of) {
    const u32 lanes = ballot(needed);
    if (!lanes) return;
    const u64 place = warp_append(&params.part.counters[0].clip_jobs, lanes);
    if (!needed || place >= params.clip_jobs.length) return;
    ClipJob& clip_job = params.clip_jobs[place];
#pragma unroll 1
    for (u32 corner = 0; corner < 3; corner++)
        *reinterpret_cast<float4*>(clip_job.corners[corner]) = clip_of(corner);
    clip_job.origin = origin_of(memory, job.group.origin, triangle);
}

// Whether `triangle` can be drawn as it is snapped. It is queued if it needs clipping.
template <typename ClipOfCorner>
DEVICE bool is_unclipped(const HybridParams& params, const Job& job, const WarpMemory& memory,
                         u32 triangle, bool exists, ClipOfCorner clip_of) {
    const Fate fate = fate_of(pick<0>(memory.corners, triangle).outcode,
                              pick<1>(memory.corners, triangle).outcode,
                              pick<2>(memory.corners, triangle).outcode);
    queue_for_clipping(params, job, memory, triangle, exists && fate == Fate::Clip, clip_of);
    return exists && fate == Fate::Draw;
}

// Returns the new number of survivors.
DEVICE u32 keep_survivors(WarpMemory& memory, u32 count, u32 triangle, bool survives) {
    const u32 lanes = ballot(survives);
    if (survives) memory.survivors[count + rank_among(lanes)] = triangle;
    return count + __popc(lanes);
}

// Packs the triangles that need setup into memory.survivors, and returns their number.
template <bool MAY_CLIP>
DEVICE u32 select_triangles(const HybridParams& params, const Job& job, WarpMemory& memory) {
    const uint4 words = reinterpret_cast<const uint4*>(job.cluster.triangles)[lane_index()];
    const uint4 elements = reinterpret_cast<const uint4*>(job.cluster.elements)[lane_index()];
    if (MAY_CLIP)
        snap_any_vertices(params.frame, job, memory);
    else
        snap_unclipped_vertices(params.frame, job, memory);
    reinterpret_cast<uint4*>(memory.elements)[lane_index()] = elements;
    __syncwarp();
    const u32 triangles[4] = {words.x, words.y, words.z, words.w};
    u32 count = 0;
#pragma unroll
    for (const u32 triangle : triangles) {
        bool survives = box_holds_sample(memory, triangle);
        if (MAY_CLIP)
            survives &= is_unclipped(params, job, memory, triangle, true, [&](u32 corner) {
                const u32 vertex = triangle >> 8 * corner & 255;
                return transform(matrix_of(job.group), position_in(job.cluster, vertex));
            });
        count = keep_survivors(memory, count, triangle, survives);
    }
    __syncwarp();
    return count;
}

// The same for the 32 triangles from `first`, under a shader that moves vertices. A cluster merges
// corners that have one position, which the shader may part, so each lane snaps its own three.
DEVICE u32 select_moved_triangles(const HybridParams& params, const Job& job, u32 first, u32 count,
                                  WarpMemory& memory) {
    const u32 number = min(first + lane_index(), count - 1), slot = 3 * lane_index();
    const u32 triangle = slot * 0x010101 + 0x020100 + (lane_index() << 24);
    const Origin& origin = job.group.origin;
    memory.elements[lane_index()] = job.cluster.elements[number];
    float4 clip[3];
    load_moved_corners(params.frame, origin.view, origin.id + job.cluster.elements[number], clip);
#pragma unroll
    for (u32 i = 0; i < 3; i++) {
        Corner corner;
        corner.outcode = snap_any(params.frame, clip[i], offset_ahead(job.group), corner.vertex);
        keep_corner(memory, slot + i, corner);
    }
    const bool drawn = is_unclipped(params, job, memory, triangle, first + lane_index() < count,
                                    [&](u32 corner) { return clip[corner]; });
    count = keep_survivors(memory, 0, triangle, drawn && box_holds_sample(memory, triangle));
    __syncwarp();
    return count;
}

// Moves corners from AHEAD to being measured from the sample of pixel (x, y).
DEVICE void measure_from(Vertex (&v)[3], i32 x, i32 y) {
#pragma unroll
    for (Vertex& vertex : v) {
        vertex.x -= x * SUBPIXELS + AHEAD;
        vertex.y -= y * SUBPIXELS + AHEAD;
    }
}

DEVICE void load_corners(const WarpMemory& memory, u32 word, Vertex (&v)[3]) {
    const Corner corners[3] = {pick<0>(memory.corners, word), pick<1>(memory.corners, word),
                               pick<2>(memory.corners, word)};
#pragma unroll
    for (u32 i = 0; i < 3; i++)
        v[i] = corners[i].vertex;
}

// Draws each lane's triangle if it is tiny. Returns the lanes whose triangle is for a later stage.
DEVICE u32 draw_if_tiny(const Frame& frame, const WarpMemory& memory, const Origin& first,
                        u32 word) {
    Vertex v[3];
    load_corners(memory, word, v);
    const i64 area = signed_area(v);
    const bool kept = keeps_facing(first, area);
    TALLY(frame, triangles_culled_in_setup, word != NO_TRIANGLE && !kept);
    if (!any_lane(kept)) return 0;

    const Box box = sample_box(v, 0);
    const i32 side = max(box.width(), box.height());
    const i32 largest_side = first.draw_and_flags & ALPHA_MASKED ? 0 : TINY_SIDE;
    const bool tiny = kept & (side <= largest_side) & ((box.x0 | box.y0) >= 0) &
                      (box.x1 <= frame.width) & (box.y1 <= frame.height);
    const u32 larger = ballot(kept && !tiny);
    TALLY(frame, triangles_tiny, tiny);
    if (larger && !any_lane(tiny)) return larger;

    measure_from(v, box.x0, box.y0);
    const f32 size = orient(v, i32(area));
    const u32 coverage = tiny_coverage(v, any_lane(tiny && side > 2));
    const u32 covered = tiny ? coverage : 0;
    TALLY(frame, fragment_lanes, warp_max(__popc(covered)));
    if (covered)
        draw_tiny(frame, make_triangle(v, size, {}, origin_of(memory, first, word)), box.x0, box.y0,
                  covered);
    return larger;
}

DEVICE void queue_larger(const HybridParams& params, const WarpMemory& memory, const Origin& first,
                         u32 word, u32 queue) {
    Vertex v[3];
    load_corners(memory, word, v);
    measure_from(v, 0, 0);
    Triangle triangle = {};
    const bool kept = set_up(params.frame, v, origin_of(memory, first, word), triangle);
    TALLY(params.frame, triangles_culled_in_setup, word != NO_TRIANGLE && !kept);
    append_triangles(params, queue, ballot(kept), triangle);
}

DEVICE u32 survivor_at(const WarpMemory& memory, u32 first, u32 count) {
    return first + lane_index() < count ? memory.survivors[first + lane_index()] : NO_TRIANGLE;
}

// `turn` deals the clusters out among the queues. `origin` is not read any sooner, as the vertices
// would wait for it.
DEVICE void draw_survivors(const HybridParams& params, const Origin origin, u32 count, u32 turn,
                           WarpMemory& memory) {
    // The larger ones are packed again, into places of `survivors` that have been read.
    u32 larger_count = 0;
#pragma unroll 1
    for (u32 first = 0; first < count; first += 32) {
        const u32 word = survivor_at(memory, first, count);
        TALLY(params.frame, triangles_set_up, word != NO_TRIANGLE);
        TALLY(params.frame, setup_lanes, 1);
        const u32 larger = draw_if_tiny(params.frame, memory, origin, word);
        if (!larger) continue;
        __syncwarp();
        if (larger >> lane_index() & 1) memory.survivors[larger_count + rank_among(larger)] = word;
        larger_count += __popc(larger);
    }
    __syncwarp();
#pragma unroll 1
    for (u32 first = 0; first < larger_count; first += 32)
        queue_larger(params, memory, origin, survivor_at(memory, first, larger_count),
                     (turn + first / 32 * (QUEUES / 4)) % QUEUES);
    __syncwarp();
}

DEVICE void draw_cluster(const HybridParams& params, VisibleCluster visible, u32 turn,
                         WarpMemory& memory) {
    const Job job = {params.clusters[visible.cluster], params.placed_groups[visible.packed >> 9],
                     visible.packed & 255};
    if constexpr (MOVES_VERTICES) {
        const u32 total = params.bounds[visible.cluster].triangle_count;
        for (u32 first = 0; first < total; first += 32) {
            const u32 count = select_moved_triangles(params, job, first, total, memory);
            draw_survivors(params, job.group.origin, count, turn + first / 2, memory);
        }
    } else {
        const u32 count = visible.packed & 256 ? select_triangles<true>(params, job, memory)
                                               : select_triangles<false>(params, job, memory);
        draw_survivors(params, job.group.origin, count, turn, memory);
    }
}

extern "C" __global__ void __launch_bounds__(CLUSTER_THREADS, BLOCKS_PER_MULTIPROCESSOR)
    KERNEL_NAME(const __grid_constant__ HybridParams params) {
    __shared__ WarpMemory memories[WARPS];
    wait_for_previous_kernel();
    // Each entry is fetched before it is known to be needed, to hide the wait for it.
    const auto fetch = [&](u32 index) {
        return params.visible[min(index, u32(params.visible.length) - 1)];
    };
    const u32 count = params.part.counters[0].clusters, stride = gridDim.x * WARPS;
    const u32 warp = uniform_warp_index();
    WarpMemory& memory = memories[warp];
    u32 index = spread_warp_index();
    for (VisibleCluster next = fetch(index); index < count; index += stride) {
        const VisibleCluster visible = next;
        next = fetch(index + stride);
        draw_cluster(params, visible, index, memory);
    }
}
