// Hybrid, stage 2: transforms clusters and draws their tiny triangles.
//
// Reads:  visible, placed_groups, clusters.
// Writes: keys, by atomic maximum; larger triangles to `triangles`, and those that need clipping to
//         clip_jobs, with their counters.
// A warp takes one cluster. A lane stands for a vertex, then for a triangle, then for a triangle
// whose box holds a sample. No order is kept. What does not fit a queue is only counted.
#include "include/block.cuh"
#include "include/clip.cuh"
#include "include/direct.cuh"

constexpr u32 WARPS = CLUSTER_THREADS / 32;
constexpr u32 BLOCKS_PER_MULTIPROCESSOR = FULL ? 4 : 10;
// Rounds of 32 vertices that are fetched at once. Few clusters have more.
constexpr u32 USUAL_ROUNDS = 3;

struct alignas(16) Corner {
    Vertex vertex;
    u32 outcode;
};

struct WarpMemory {
    Corner corners[CLUSTER_VERTICES];
    // The low 16 bits of the next sample's column and row, for each vertex.
    u32 samples[CLUSTER_VERTICES];
    u32 survivors[CLUSTER_TRIANGLES];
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
    const u32 offset = __dp4a(word, u32(sizeof(T)) << 8 * BYTE, 0u);
    CHECK(offset < sizeof array);
    return *reinterpret_cast<const T*>(reinterpret_cast<const char*>(array) + offset);
}

DEVICE Position position_in(const Cluster& cluster, u32 vertex) {
    return {__ldg(&cluster.x[vertex]), __ldg(&cluster.y[vertex]), __ldg(&cluster.z[vertex])};
}

DEVICE Matrix matrix_of(const PlacedGroup& group) {
    const float4* rows = reinterpret_cast<const float4*>(group.clip_from_model);
    return {rows[0], rows[1], rows[2], rows[3]};
}

DEVICE Origin origin_of(const Job& job, Origin first, u32 triangle) {
    first.id += __ldg(&job.cluster.elements[triangle >> 24]);
    return first;
}

template <bool MAY_CLIP>
DEVICE void snap_vertices(const Frame& frame, const Job& job, WarpMemory& memory) {
    const Matrix matrix = matrix_of(job.group);
    const int2 sample_offset = make_int2(job.group.sample_offset[0], job.group.sample_offset[1]);
    const auto snap_vertex = [&](u32 index, Position position) {
        const float4 clip = transform(matrix, position);
        Corner corner = {};
        if (MAY_CLIP)
            corner.outcode = snap_any(frame, clip, sample_offset, corner.vertex);
        else
            corner.vertex = snap(frame, clip, reciprocal_in_range(clip.w), sample_offset);
        memory.corners[index] = corner;
        memory.samples[index] =
            __byte_perm(corner.vertex.x + SUBPIXELS - 1, corner.vertex.y + SUBPIXELS - 1, 0x6521);
    };
    // Spare lanes repeat the last vertex, which costs no more than idling.
    Position positions[USUAL_ROUNDS];
#pragma unroll
    for (u32 round = 0; round < USUAL_ROUNDS; round++)
        positions[round] =
            position_in(job.cluster, min(32 * round + lane_index(), job.vertex_count - 1));
#pragma unroll
    for (u32 round = 0; round < USUAL_ROUNDS; round++)
        snap_vertex(32 * round + lane_index(), positions[round]);
    static_assert(CLUSTER_VERTICES == 32 * (USUAL_ROUNDS + 1));
    const u32 last = 32 * USUAL_ROUNDS + lane_index();
    if (last < job.vertex_count) snap_vertex(last, position_in(job.cluster, last));
}

// A box holds no sample if all corners have the same next column, or the same next row.
DEVICE bool box_holds_sample(const WarpMemory& memory, u32 triangle) {
    const u32 first = pick<0>(memory.samples, triangle);
    const u32 differences =
        (first ^ pick<1>(memory.samples, triangle)) | (first ^ pick<2>(memory.samples, triangle));
    return (differences & 0xffff) != 0 && differences > 0xffff;
}

DEVICE void queue_for_clipping(const HybridParams& params, const Job& job, u32 triangle,
                               bool needed) {
    const u32 lanes = ballot(needed);
    if (!lanes) return;
    const u64 place = warp_append(&params.part.counters[0].clip_jobs, lanes);
    if (!needed || place >= params.clip_jobs.length) return;
    ClipJob& clip_job = params.clip_jobs[place];
#pragma unroll 1
    for (u32 corner = 0; corner < 3; corner++)
        *reinterpret_cast<float4*>(clip_job.corners[corner]) =
            transform(matrix_of(job.group), position_in(job.cluster, triangle >> 8 * corner & 255));
    clip_job.origin = origin_of(job, job.group.origin, triangle);
}

// Packs the triangles that need setup into memory.survivors, and returns their number.
template <bool MAY_CLIP>
DEVICE u32 select_triangles(const HybridParams& params, const Job& job, WarpMemory& memory) {
    const uint4 words = __ldg(reinterpret_cast<const uint4*>(job.cluster.triangles) + lane_index());
    snap_vertices<MAY_CLIP>(params.frame, job, memory);
    __syncwarp();
    const u32 triangles[4] = {words.x, words.y, words.z, words.w};
    u32 count = 0;
#pragma unroll
    for (const u32 triangle : triangles) {
        bool survives = box_holds_sample(memory, triangle);
        if (MAY_CLIP) {
            const Fate fate = fate_of(pick<0>(memory.corners, triangle).outcode,
                                      pick<1>(memory.corners, triangle).outcode,
                                      pick<2>(memory.corners, triangle).outcode);
            queue_for_clipping(params, job, triangle, fate == Fate::Clip);
            survives = survives && fate == Fate::Draw;
        }
        const u32 lanes = ballot(survives);
        if (survives) memory.survivors[count + rank_among(lanes)] = triangle;
        count += __popc(lanes);
    }
    __syncwarp();
    return count;
}

// Draws or queues one triangle for each lane. A spare lane is given one with three equal corners.
DEVICE void draw_survivors(const HybridParams& params, const Job& job, const WarpMemory& memory,
                           Origin first, u32 word) {
    const Frame& frame = params.frame;
    const Corner corners[3] = {pick<0>(memory.corners, word), pick<1>(memory.corners, word),
                               pick<2>(memory.corners, word)};
    Vertex v[3] = {corners[0].vertex, corners[1].vertex, corners[2].vertex};
    const i64 area = orient(v, first);
    const Box whole = sample_box(v), box = whole.within(image_box(frame));
    const bool kept = area != 0 && !box.is_empty();
    TALLY(frame, triangles_culled_in_setup, word != 0 && !kept);
    if (!any_lane(kept)) return;

    const Origin origin = origin_of(job, first, word);
    const i32 side = max(whole.width(), whole.height());
    const bool in_image = whole.width() == box.width() && whole.height() == box.height();
    const bool tiny = kept && side <= TINY_SIDE && in_image, queued = kept && !tiny;
    const bool over_2x2 = any_lane(tiny && side > 2);
    const u32 covered = tiny ? tiny_coverage(v, box, over_2x2) : 0;
    const u32 queued_lanes = ballot(queued);
    const u64 place =
        queued_lanes ? warp_append(&params.part.counters[0].triangles, queued_lanes) : 0;
    TALLY(frame, triangles_tiny, tiny);
    TALLY(frame, fragment_lanes, warp_max(__popc(covered)));
    if (!covered && !queued) return;

    const Triangle triangle = make_triangle(v, area, box, origin);
    if (queued && place < params.triangle_capacity) params.triangles[place] = triangle;
    draw_by_lane(frame, triangle, box, covered);
}

DEVICE void draw_cluster(const HybridParams& params, VisibleCluster visible, WarpMemory& memory) {
    const Job job = {params.clusters[visible.cluster], params.placed_groups[visible.packed >> 9],
                     visible.packed & 255};
    const Origin origin = job.group.origin;
    const u32 count = visible.packed & 256 ? select_triangles<true>(params, job, memory)
                                           : select_triangles<false>(params, job, memory);
#pragma unroll 1
    for (u32 first = 0; first < count; first += 32) {
        const u32 index = first + lane_index();
        TALLY(params.frame, triangles_set_up, index < count);
        TALLY(params.frame, setup_lanes, 1);
        draw_survivors(params, job, memory, origin, index < count ? memory.survivors[index] : 0);
    }
    __syncwarp();
}

extern "C" __global__ void __launch_bounds__(CLUSTER_THREADS, BLOCKS_PER_MULTIPROCESSOR)
    KERNEL_NAME(const __grid_constant__ HybridParams params) {
    __shared__ WarpMemory memory[WARPS];
    wait_for_previous_kernel();
    // Each entry is fetched before it is known to be needed, to hide the wait for it.
    const auto fetch = [&](u32 index) {
        return params.visible[min(index, u32(params.visible.length) - 1)];
    };
    const u32 count = params.part.counters[0].clusters, stride = gridDim.x * WARPS;
    VisibleCluster next = fetch(spread_warp_index());
    for (u32 index = spread_warp_index(); index < count; index += stride) {
        const VisibleCluster visible = next;
        next = fetch(index + stride);
        draw_cluster(params, visible, memory[warp_index()]);
    }
}
