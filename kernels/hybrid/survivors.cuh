// A warp's snapped triangles, from a cluster or straight from a mesh. Those whose boxes hold a
// sample survive. The tiny ones among them are drawn, and the rest are queued.
//
// A triangle is a word: a byte for the place of each corner, then one for the place of its element.
#pragma once
#include "common/clip.cuh"
#include "hybrid/sample_views.cuh"
#include "hybrid/small.cuh"
#include "hybrid/triangle_queue.cuh"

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

// The element of `array` that byte `BYTE` of `word` names. One dot product makes the offset.
template <u32 BYTE, typename T, u32 COUNT>
DEVICE const T& pick(const T (&array)[COUNT], u32 word) {
    const u32 offset = dot_of_bytes(word, u32(sizeof(T)) << 8 * BYTE);
    CHECK(offset < sizeof array);
    return *reinterpret_cast<const T*>(reinterpret_cast<const char*>(array) + offset);
}

DEVICE Origin origin_of(const WarpMemory& memory, Origin first, u32 triangle) {
    first.id += pick<3>(memory.elements, triangle);
    return first;
}

DEVICE int2 offset_ahead(const i32 (&sample_offset)[2]) {
    return make_int2(sample_offset[0] - AHEAD, sample_offset[1] - AHEAD);
}

DEVICE void keep_corner(WarpMemory& memory, u32 index, const Corner& corner) {
    memory.corners[index] = corner;
    if (!MULTISAMPLE) memory.samples[index] = __byte_perm(corner.vertex.x, corner.vertex.y, 0x6521);
}

DEVICE void load_corners(const WarpMemory& memory, u32 word, Vertex (&v)[3]) {
    const Corner corners[3] = {pick<0>(memory.corners, word), pick<1>(memory.corners, word),
                               pick<2>(memory.corners, word)};
#pragma unroll
    for (u32 i = 0; i < 3; i++)
        v[i] = corners[i].vertex;
}

// A box holds no sample if all corners have the same next column, or the same next row.
DEVICE bool box_holds_sample(const WarpMemory& memory, u32 triangle) {
    const u32 first = pick<0>(memory.samples, triangle);
    const u32 differences =
        (first ^ pick<1>(memory.samples, triangle)) | (first ^ pick<2>(memory.samples, triangle));
    return (differences & 0xffff) != 0 && differences > 0xffff;
}

// The same test for each of `spread`, as a bit.
DEVICE u32 samples_in_box(const SampleSpread& spread, const Vertex (&v)[3]) {
    const Box box = corner_box(v);
    u32 samples = 0;
#pragma unroll 2
    for (u32 sample = 0; sample < sample_count(spread); sample++) {
        const i32 x = spread.steps[sample][0], y = spread.steps[sample][1];
        const u32 across = (box.x0 - x) ^ (box.x1 - x), down = (box.y0 - y) ^ (box.y1 - y);
        if (min(across, down) >= SUBPIXELS) samples |= 1 << sample;
    }
    return samples;
}

DEVICE bool holds_any_sample(const HybridParams& params, const WarpMemory& memory, u32 triangle) {
    if (!MULTISAMPLE) return box_holds_sample(memory, triangle);
    Vertex v[3];
    load_corners(memory, triangle, v);
    return samples_in_box(spread_of(params), v);
}

template <typename ClipOfCorner>
DEVICE void queue_for_clipping(const HybridParams& params, const Origin& first,
                               const WarpMemory& memory, u32 triangle, bool needed,
                               ClipOfCorner clip_of) {
    const u32 lanes = ballot(needed);
    if (!lanes) return;
    const u64 place = warp_append(&params.part.counters[0].clip_jobs, lanes);
    if (!needed || place >= params.clip_jobs.length) return;
    ClipJob& clip_job = params.clip_jobs[place];
#pragma unroll 1
    for (u32 corner = 0; corner < 3; corner++)
        *reinterpret_cast<float4*>(clip_job.corners[corner]) = clip_of(corner);
    clip_job.origin = origin_of(memory, first, triangle);
}

// Whether `triangle` can be drawn as it is snapped. It is queued if it needs clipping.
template <typename ClipOfCorner>
DEVICE bool is_unclipped(const HybridParams& params, const Origin& first, const WarpMemory& memory,
                         u32 triangle, bool exists, ClipOfCorner clip_of) {
    const Fate fate = fate_of(pick<0>(memory.corners, triangle).outcode,
                              pick<1>(memory.corners, triangle).outcode,
                              pick<2>(memory.corners, triangle).outcode);
    queue_for_clipping(params, first, memory, triangle, exists && fate == Fate::Clip, clip_of);
    return exists && fate == Fate::Draw;
}

// Returns the new number of survivors.
DEVICE u32 keep_survivors(WarpMemory& memory, u32 count, u32 triangle, bool survives) {
    const u32 lanes = ballot(survives);
    if (survives) memory.survivors[count + rank_among(lanes)] = triangle;
    return count + __popc(lanes);
}

// Each lane snaps the three corners of its own triangle. Packs those that need setup into
// memory.survivors, and returns their number.
DEVICE u32 select_own_triangles(const HybridParams& params, const Origin& first, int2 offset,
                                u32 element, bool exists, const float4 (&clip)[3],
                                WarpMemory& memory) {
    const u32 slot = 3 * lane_index(), triangle = slot * 0x010101 + 0x020100 + (lane_index() << 24);
    memory.elements[lane_index()] = element;
#pragma unroll
    for (u32 i = 0; i < 3; i++) {
        Corner corner;
        corner.outcode = snap_any(params.frame, clip[i], offset, corner.vertex);
        keep_corner(memory, slot + i, corner);
    }
    // Selecting, not indexing, keeps the corners in registers.
    const bool drawn = is_unclipped(params, first, memory, triangle, exists, [&](u32 corner) {
        return corner == 0 ? float4(clip[0]) : corner == 1 ? float4(clip[1]) : float4(clip[2]);
    });
    const u32 count =
        keep_survivors(memory, 0, triangle, drawn && holds_any_sample(params, memory, triangle));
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

DEVICE i32 largest_tiny_side(const Origin& origin) {
    return origin.draw_and_flags & ALPHA_MASKED ? 0 : TINY_SIDE;
}

DEVICE bool is_in_image(const Frame& frame, const Box& box) {
    return ((box.x0 | box.y0) >= 0) & (box.x1 <= frame.width) & (box.y1 <= frame.height);
}

// Loads a lane's triangle, and returns whether it faces a way that its draw keeps.
DEVICE bool load_facing(const Frame& frame, const WarpMemory& memory, const Origin& first, u32 word,
                        Vertex (&v)[3], i64& area) {
    load_corners(memory, word, v);
    area = signed_area(v);
    const bool kept = keeps_facing(first, area);
    TALLY(frame, triangles_culled_in_setup, word != NO_TRIANGLE && !kept);
    return kept;
}

// Draws each lane's triangle if it is tiny. Returns the lanes whose triangle is for a later stage.
DEVICE u32 draw_if_tiny(const Frame& frame, const WarpMemory& memory, const Origin& first,
                        u32 word) {
    Vertex v[3];
    i64 area;
    const bool kept = load_facing(frame, memory, first, word, v, area);
    if (!any_lane(kept)) return 0;

    const Box box = sample_box(v, 0);
    const i32 side = max(box.width(), box.height());
    const bool tiny = kept & (side <= largest_tiny_side(first)) & is_in_image(frame, box);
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

// The same for all samples, from one setup. Each lane goes through the samples in its own box.
DEVICE u32 draw_samples_if_tiny(const HybridParams& params, const WarpMemory& memory,
                                const Origin& first, u32 word) {
    const Frame& frame = params.frame;
    Vertex v[3];
    i64 area;
    const bool kept = load_facing(frame, memory, first, word, v, area);
    const i32 extent = max(corner_box(v).width(), corner_box(v).height());
    const bool tiny = kept & (extent <= largest_tiny_side(first) * SUBPIXELS) &
                      is_in_image(frame, sample_box(v, 0, spread_of(params)));
    const u32 larger = ballot(kept && !tiny);
    TALLY(frame, triangles_tiny, tiny);
    if (!any_lane(tiny)) return larger;

    const f32 size = orient(v, tiny ? i32(area) : 1);
    const Triangle shared = make_triangle(v, size, {}, origin_of(memory, first, word));
    const bool over_2x2 = any_lane(tiny && extent > 2 * SUBPIXELS);
    for (u32 samples = tiny ? samples_in_box(spread_of(params), v) : 0; samples;) {
        Triangle own = moved_to_sample(spread_of(params), shared, take_any_bit(samples));
        Vertex corners[3] = {{own.x[0], own.y[0]}, {own.x[1], own.y[1]}, {own.x[2], own.y[2]}};
        const Box box = sample_box(corners, 0);
        measure_from(corners, box.x0, box.y0);
        own.x[0] = corners[0].x;
        own.y[0] = corners[0].y;
        const u32 covered = tiny_coverage(corners, over_2x2);
        if (covered) draw_tiny(frame, own, box.x0, box.y0, covered);
    }
    return larger;
}

// Draws each lane's triangle if it is small, and if enough lanes have such a one to keep the warp
// busy. Returns whether it did. Every triangle here faces the right way.
DEVICE bool draw_if_small(const Frame& frame, const WarpMemory& memory, const Origin& first,
                          u32 word) {
    constexpr u32 ENOUGH_LANES = 16;
    Vertex v[3];
    load_corners(memory, word, v);
    const Box box = sample_box(v, 0);
    const bool small = (word != NO_TRIANGLE) & is_in_image(frame, box) &
                       (max(box.width(), box.height()) <= 2 * largest_tiny_side(first));
    if (__popc(ballot(small)) < ENOUGH_LANES) return false;

    TALLY(frame, triangles_tiny, small);
    for (i32 y = box.y0; small && y < box.y1; y++)
        prefetch_key(frame, first.view, box.x0, y);
    measure_from(v, box.x0, box.y0);
    const f32 size = orient(v, small ? i32(signed_area(v)) : 1);
    const Triangle local = make_triangle(v, size, {}, origin_of(memory, first, word));
    const u64 coverage = small_coverage(v, any_lane(small && box.height() > 4));
    draw_small(frame, local, box.x0, box.y0, small ? coverage : 0);
    return small;
}

DEVICE void queue_larger(const HybridParams& params, const WarpMemory& memory, const Origin& first,
                         u32 word, u32 queue) {
    Vertex v[3];
    load_corners(memory, word, v);
    measure_from(v, 0, 0);
    Triangle triangle = {};
    const bool kept =
        set_up(params.frame, v, origin_of(memory, first, word), triangle, spread_of(params));
    TALLY(params.frame, triangles_culled_in_setup, word != NO_TRIANGLE && !kept);
    append_triangles(params, queue, ballot(kept), triangle);
}

DEVICE u32 survivor_at(const WarpMemory& memory, u32 first, u32 count) {
    return first + lane_index() < count ? memory.survivors[first + lane_index()] : NO_TRIANGLE;
}

// Whether a warp draws its small triangles itself, if `larger_count` of its `batch` are not tiny.
// That spares the queues' traffic but holds the warp up, so it pays only in a large, busy frame.
DEVICE bool draws_small(const HybridParams& params, u32 larger_count, u32 batch) {
    return !MULTISAMPLE && larger_count >= batch / 2 &&
           params.part.counters[0].clusters >= params.busy_clusters;
}

// The `count` survivors are from a `BATCH` of triangles. `turn` deals the clusters out among the
// queues. `origin` is not read any sooner, as the vertices would wait for it.
template <u32 BATCH = CLUSTER_TRIANGLES>
DEVICE void draw_survivors(const HybridParams& params, const Origin origin, u32 count, u32 turn,
                           WarpMemory& memory) {
    // The larger ones are packed again, into places of `survivors` that have been read.
    u32 larger_count = 0;
#pragma unroll 1
    for (u32 first = 0; first < count; first += 32) {
        const u32 word = survivor_at(memory, first, count);
        TALLY(params.frame, triangles_set_up, word != NO_TRIANGLE);
        TALLY(params.frame, setup_lanes, 1);
        const u32 larger = MULTISAMPLE ? draw_samples_if_tiny(params, memory, origin, word)
                                       : draw_if_tiny(params.frame, memory, origin, word);
        if (!larger) continue;
        __syncwarp();
        if (larger >> lane_index() & 1) memory.survivors[larger_count + rank_among(larger)] = word;
        larger_count += __popc(larger);
    }
    __syncwarp();
#pragma unroll 1
    for (u32 first = 0; first < larger_count; first += 32) {
        u32 word = survivor_at(memory, first, larger_count);
        if (draws_small(params, larger_count, BATCH) &&
            draw_if_small(params.frame, memory, origin, word))
            word = NO_TRIANGLE;
        if (any_lane(word != NO_TRIANGLE))
            queue_larger(params, memory, origin, word, (turn + first / 32 * (QUEUES / 4)) % QUEUES);
    }
    __syncwarp();
}
