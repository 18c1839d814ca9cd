// Hybrid, stage 3: clips, draws slivers and triangles of medium size, and lists large ones by cell.
//
// Reads:  clip_jobs, queue_lengths and `triangles`, as far as they fitted.
// Writes: clipped pieces to `triangles`; keys, by atomic maximum; list_lengths and list_entries;
//         counters.triangles and counters.any_listed.
// A warp takes one clip job, or one sample of a triangle for each lane. No order is kept. Where a
// cell's list is full, the triangle's share of that cell is drawn here instead.
#include "common/block.cuh"
#include "common/clip.cuh"
#include "hybrid/listing.cuh"

constexpr u32 WARPS = SCATTER_THREADS / 32;
constexpr u32 BLOCKS_PER_MULTIPROCESSOR = FULL ? 6 : 8;
// A triangle is drawn here if it has few pixels, or few for its length...
constexpr f32 FEW_PIXELS = SMALL_TRIANGLE, FEW_PIXELS_PER_LENGTH = 0.5f;
// ...unless it would keep its warp long after the others. A row costs as much as three pixels.
constexpr f32 MAX_SPAN_WORK = 5120;

// A longer one is a sliver, and gets the whole warp, if it has this few pixels for its length. It
// would be tested by hundreds of regions, and cover next to nothing of each.
constexpr f32 SLIVER_PIXELS_PER_LENGTH = 1;
constexpr i32 SLIVER_SIDE = 900;

DEVICE bool is_medium(const Triangle& t, const Box& box) {
    const f32 pixels = pixels_of(t, box);
    return pixels <= fmaf(FEW_PIXELS_PER_LENGTH, box.width() + box.height(), FEW_PIXELS) &&
           pixels + 3 * box.height() <= MAX_SPAN_WORK && suits_spans(t, box);
}

DEVICE bool is_sliver(const Triangle& t, const Box& box) {
    return max(box.width(), box.height()) > SLIVER_SIDE &&
           pixels_of(t, box) <= SLIVER_PIXELS_PER_LENGTH * (box.width() + box.height());
}

// For each lane that `exists`, draws a sample of triangle `index`, or lists it if that is its
// first. Returns true if any was listed.
DEVICE bool scatter(const HybridParams& params, u32 index, u32 sample, bool exists,
                    SpanMemory& memory) {
    const Triangle shared = exists ? params.triangles[index] : Triangle{};
    const bool medium = exists && is_medium(shared, box_of(shared));
    const bool leads = exists && sample == 0;
    u32 large = ballot(leads && !medium);
    u32 slivers = large & ballot(is_sliver(shared, box_of(shared)));
    const Triangle own = for_sample(params, shared, sample);
    draw_spans(params, own, medium ? box_of(own) : Box{}, memory);
    while (slivers) {
        const u32 lane = take_any_bit(slivers);
        if (draw_in_bands(params, from_lane(index, lane), memory)) large ^= 1u << lane;
    }
    TALLY(params.frame, triangles_medium, leads && !(large >> lane_index() & 1));
    TALLY(params.frame, triangles_binned, large >> lane_index() & 1);
    for (u32 lanes = large; lanes;)
        list_triangle(params, from_lane(index, take_any_bit(lanes)), memory);
    return large != 0;
}

// Clips job `job`. Returns the lanes that have a piece, which each has written to triangle `index`.
DEVICE u32 clip(const HybridParams& params, u32 job, u32 index) {
    const ClipJob& clip_job = params.clip_jobs[job];
    const Origin origin = clip_job.origin;
    const float4 corner = *reinterpret_cast<const float4*>(clip_job.corners[lane_index() % 3]);
    const int2 sample_offset = sample_offset_of(params.frame.views[origin.view]);
    TALLY(params.frame, triangles_clipped, lane_index() == 0);
    Vertex piece[3];
    Triangle triangle;
    const bool kept = clip_in_warp(params.frame, corner, sample_offset, piece) &&
                      set_up(params.frame, piece, origin, triangle, spread_of(params));
    if (kept) params.triangles[index] = triangle;
    __syncwarp();
    return ballot(kept);
}

// Takes every `shares`-th triangle of `queue`, from `share` on.
DEVICE bool scatter_share(const HybridParams& params, u32 queue, u32 share, u32 shares,
                          SpanMemory& memory) {
    const u32 length = params.queue_lengths[queue].triangles;
    if (share == 0 && lane_index() == 0 && length)
        atomicMax(&params.part.counters[0].triangles, u64(length) * QUEUES);
    // A triangle's samples go to different warps, or the warp of a long one would end last by far.
    const u32 shift = spread_of(params).shift, pairs = min(length, params.queue_capacity) << shift;
    bool any_listed = false;
    for (u32 first = share; first < pairs; first += 32 * shares) {
        const u32 pair = first + lane_index() * shares;
        any_listed |= scatter(params, (pair >> shift) * QUEUES + queue, sample_of(params, pair),
                              pair < pairs, memory);
    }
    return any_listed;
}

extern "C" __global__ void __launch_bounds__(SCATTER_THREADS, BLOCKS_PER_MULTIPROCESSOR)
    KERNEL_NAME(const __grid_constant__ HybridParams params) {
    __shared__ SpanMemory memories[WARPS];
    wait_for_previous_kernel();
    Counters& counters = params.part.counters[0];
    SpanMemory& memory = memories[uniform_warp_index()];
    const u32 job_count = min(counters.clip_jobs, params.clip_jobs.length);
    const u32 warps = gridDim.x * WARPS, warp = spread_warp_index();
    // A few clip jobs get warps to themselves, so that no warp has two long waits.
    const u32 shares = max((warps - min(job_count, warps / 8)) / QUEUES, 1u);
    bool any_listed = false;
    for (u32 job = warps - 1 - warp; job < job_count; job += warps) {
        const u32 start = params.queue_capacity * QUEUES + job * MAX_PIECES;
        const u32 pieces = clip(params, job, start + lane_index()), shift = spread_of(params).shift;
#pragma unroll 1
        for (u32 first = 0; first < MAX_PIECES << shift; first += 32) {
            const u32 pair = first + lane_index(), piece = pair >> shift;
            any_listed |= scatter(params, start + piece, sample_of(params, pair),
                                  pieces >> piece & 1, memory);
        }
    }
    for (u32 task = warp; task < shares * QUEUES; task += warps)
        any_listed |= scatter_share(params, task % QUEUES, task / QUEUES, shares, memory);
    if (__syncthreads_or(any_listed) && threadIdx.x == 0) counters.any_listed = 1;
}
