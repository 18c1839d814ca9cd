// Tiled, stage 1: transforms, clips, snaps and culls triangles.
//
// Reads:  draws, meshes, marks, the frame's views and draws.
// Writes: `triangles` and its counter; boxes, unless that is empty; chunk_runs.
// A block takes `task_chunks` chunks in one view. It packs their marked triangles, or all if there
// are no marks, and a thread takes one at a time. Each turn's survivors form one run, and the runs
// of all chunks are in draw order. A run that does not fit is only counted, and the later stages
// then stand down. Only the FULL variant knows lines, points, `rows` and `reach`.
#include "common/block.cuh"
#include "shading/moved.cuh"
#include "common/indices.cuh"
#include "common/segment.cuh"
#include "common/tally.cuh"
#include "common/triangle.cuh"
#include "tiled/lane_clip.cuh"

constexpr u32 BLOCKS_PER_MULTIPROCESSOR = MOVES_VERTICES ? 4 : FULL ? 5 : 6;

// A thread's triangle before setup.
struct Input {
    float4 clip[3];
    Origin origin;
    int2 sample_offset;
    u32 corners;
    i32 half_width;
    bool exists;
};

// Consecutive chunks of one draw in one view.
struct Stretch {
    ChunkedDraw chunked;
    u32 view; // counted from the part's first
    u32 first_chunk, chunk_count;
};

// The marked triangles of a stretch, numbered in order. It lives in shared memory.
struct Marked {
    ChunkMarks chunks[CHUNK_TRIANGLES];
    u32 before[CHUNK_TRIANGLES];

    // Returns their number. All threads of a block call this together.
    DEVICE u32 load(const Marks& marks, const Stretch& stretch) {
        const u32 first =
            stretch.view * marks.view_chunks + stretch.first_chunk - marks.first_chunk;
        const ChunkMarks own =
            threadIdx.x < stretch.chunk_count ? marks.chunks[first + threadIdx.x] : ChunkMarks{};
        const BlockSum sum = block_sum<CHUNK_TRIANGLES>(count_in(own, 0) + count_in(own, 1));
        chunks[threadIdx.x] = own;
        before[threadIdx.x] = sum.before;
        __syncthreads();
        return sum.total;
    }

    // The place in the stretch of the triangle that has `rank` marked ones before it.
    DEVICE u32 place_of(const Stretch& stretch, u32 rank) const {
        const u32 chunk =
            last_where(stretch.chunk_count, [&](u32 at) { return before[at] <= rank; });
        const u32 within = rank - before[chunk], in_first = count_in(chunks[chunk], 0);
        const u32 half = within >= in_first;
        return chunk * CHUNK_TRIANGLES + 64 * half +
               nth_set_bit(bits_of(chunks[chunk], half), within - half * in_first);
    }

  private:
    static DEVICE u64 bits_of(const ChunkMarks& marks, u32 half) {
        return u64(marks.words[2 * half + 1]) << 32 | marks.words[2 * half];
    }
    static DEVICE u32 count_in(const ChunkMarks& marks, u32 half) {
        return __popcll(bits_of(marks, half));
    }
};

DEVICE Input fetch(const TiledParams& params, const Stretch& stretch, f32 matrix_entry, u32 element,
                   bool exists) {
    const ChunkedDraw& chunked = stretch.chunked;
    const u32 view_index = params.part.first_view + stretch.view;
    const DrawRecord& draw = draw_in(params.frame, params.frame.views[view_index], chunked.draw);
    const Matrix matrix = gather_matrix(matrix_entry);
    Input input;
    input.corners = FULL ? chunked.corners : 3;
    input.half_width = chunked.half_width;
#pragma unroll
    for (u32 corner = 0; corner < 3; corner++) {
        const u32 place = input.corners * element + min(corner, input.corners - 1);
        const u32 vertex = FULL ? index_at(params.meshes, draw.first_index, place)
                                : params.meshes.indices[draw.first_index + place];
        input.clip[corner] = transform(matrix, params.meshes.positions[draw.first_vertex + vertex]);
    }
    input.origin = {draw.first_id + element, view_index,
                    chunked.draw << DRAW_FLAG_BITS | draw.flags};
    if (MOVES_VERTICES) load_moved_corners(params.frame, view_index, input.origin.id, input.clip);
    input.sample_offset = sample_offset_of(params.frame.views[view_index]);
    input.exists = exists;
    return input;
}

// Like `set_up`, for all of a pixel's samples. Of the two KEEP flags, only the triangle's own
// winding is left, for the stencil test to read.
DEVICE bool set_up_piece(const TiledParams& params, Vertex (&v)[3], Origin origin,
                         Triangle& triangle) {
    if (!FULL) return set_up(params.frame, v, origin, triangle);
    const Box first = sample_box(v, SUBPIXELS - 1 - params.reach[1]);
    const Box last = sample_box(v, SUBPIXELS - 1 + params.reach[0]);
    const Box drawn = {0, params.rows[0], params.frame.width, params.rows[1]};
    const Box box = Box{first.x0, first.y0, last.x1, last.y1}.within(drawn);
    const i64 area = signed_area(v);
    if (box.is_empty() || !keeps_facing(origin, area)) return false;
    origin.draw_and_flags &= ~(area < 0 ? KEEP_CLOCKWISE : KEEP_COUNTER_CLOCKWISE);
    const f32 size = orient(v, area);
    triangle = make_triangle(v, size, box, origin);
    return true;
}

// Takes room for `count` triangles. The run is empty if they do not fit. All threads of a block
// call this together, and it holds a barrier.
DEVICE Run reserve(const TiledParams& params, u32 count) {
    const u64 start = block_reserve(&params.part.counters[0].triangles, count);
    return start + count > params.triangles.length ? Run{} : Run{u32(start), count};
}

DEVICE void store_box(const TiledParams& params, u32 place, const Triangle& triangle) {
    if (params.boxes.length) params.boxes[place] = {triangle.box_start, triangle.box_end};
}

DEVICE void store(const TiledParams& params, u32 place, const Triangle& triangle) {
    params.triangles[place] = triangle;
    store_box(params, place, triangle);
}

// Makes a run of the threads' triangles that are `kept`, which `sum` counts. They pass through
// shared memory, so that each store fills whole sectors.
DEVICE Run store_together(const TiledParams& params, const Triangle& triangle, bool kept,
                          BlockSum sum) {
    constexpr u32 PIECES = sizeof(Triangle) / sizeof(uint4);
    // The spare columns put a triangle's pieces into different banks.
    __shared__ uint4 staged[PIECES][CHUNK_TRIANGLES + 2];
#pragma unroll
    for (u32 piece = 0; piece < PIECES; piece++)
        if (kept) staged[piece][sum.before] = reinterpret_cast<const uint4*>(&triangle)[piece];
    const Run run = reserve(params, sum.total);
    if (!run.count) return run;
    if (kept) store_box(params, run.start + sum.before, triangle);
    uint4* const pieces = reinterpret_cast<uint4*>(&params.triangles[run.start]);
    for (u32 at = threadIdx.x; at < PIECES * run.count; at += CHUNK_TRIANGLES)
        pieces[at] = staged[at % PIECES][at / PIECES];
    return run;
}

DEVICE Run set_up_segments(const TiledParams& params, const Input& input) {
    Vertex ends[2];
    const bool exists =
        input.exists && segment_ends(params.frame, input.clip[0], input.clip[1], input.corners == 1,
                                     input.half_width, input.sample_offset, ends);
    Origin origin = input.origin;
    origin.draw_and_flags |= KEEP_CLOCKWISE | KEEP_COUNTER_CLOCKWISE;
    Triangle pieces[2];
    bool kept[2];
#pragma unroll
    for (u32 i = 0; i < 2; i++) {
        Vertex v[3];
        if (exists) segment_piece(ends, input.half_width, i, v);
        kept[i] = exists && set_up_piece(params, v, origin, pieces[i]);
    }
    const BlockSum sum = block_sum<CHUNK_TRIANGLES>(kept[0] + kept[1]);
    const Run run = reserve(params, sum.total);
    TALLY(params.frame, triangles_binned, kept[0] + kept[1]);
    if (run.count && kept[0]) store(params, run.start + sum.before, pieces[0]);
    if (run.count && kept[1]) store(params, run.start + sum.before + kept[0], pieces[1]);
    return run;
}

// Fills MAX_PIECES places from `first`. Those left over get an empty box, which the bin stage
// drops.
DEVICE void store_fan(const TiledParams& params, const Fan& fan, const Origin& origin, u32 first) {
#pragma unroll 1
    for (u32 i = 0; i < MAX_PIECES; i++) {
        Triangle piece = {};
        if (fan.has_piece(i)) {
            Vertex v[3] = {fan.corners[0], fan.corners[i + 1], fan.corners[i + 2]};
            if (set_up_piece(params, v, origin, piece)) TALLY(params.frame, triangles_binned, 1);
        }
        store(params, first + i, piece);
    }
}

DEVICE Run set_up_triangles(const TiledParams& params, const Input& input) {
    const Frame& frame = params.frame;
    Vertex v[3];
    u32 outcodes[3];
#pragma unroll
    for (u32 i = 0; i < 3; i++)
        outcodes[i] = snap_any(frame, input.clip[i], input.sample_offset, v[i]);
    const Fate fate = input.exists ? fate_of(outcodes[0], outcodes[1], outcodes[2]) : Fate::Drop;
    Fan fan;
    if (fate == Fate::Clip) clip_in_lane(frame, input.clip, input.sample_offset, fan);
    Triangle triangle;
    const bool kept = fate == Fate::Draw && set_up_piece(params, v, input.origin, triangle);
    TALLY(frame, triangles_set_up, input.exists);
    TALLY(frame, setup_lanes, 1);
    TALLY(frame, triangles_clipped, fate == Fate::Clip);
    TALLY(frame, triangles_culled_in_setup, input.exists && fate != Fate::Clip && !kept);
    TALLY(frame, triangles_binned, kept);

    // A clipped triangle's pieces are set up in their places, so it takes room for the most there
    // can be.
    const BlockSum sum = block_sum<CHUNK_TRIANGLES>(fate == Fate::Clip ? MAX_PIECES : kept);
    if (!__syncthreads_or(fate == Fate::Clip)) return store_together(params, triangle, kept, sum);
    const Run run = reserve(params, sum.total);
    if (run.count && kept) store(params, run.start + sum.before, triangle);
    if (run.count && fate == Fate::Clip)
        store_fan(params, fan, input.origin, run.start + sum.before);
    return run;
}

DEVICE void set_up_stretch(const TiledParams& params, const Stretch& stretch, Marked& marked) {
    const Part& part = params.part;
    const View& view = params.frame.views[part.first_view + stretch.view];
    const DrawRecord& draw = draw_in(params.frame, view, stretch.chunked.draw);
    const f32 matrix_entry = compose_entry(view, draw, lane_index() % 16);
    const u32 first_run = stretch.view * part.item_count + stretch.first_chunk - part.first_item;
    if (threadIdx.x < stretch.chunk_count) params.chunk_runs[first_run + threadIdx.x] = {};
    if (is_hidden(draw)) return;

    const u32 first_element = (stretch.first_chunk - stretch.chunked.first_chunk) * CHUNK_TRIANGLES;
    const bool is_sieved = params.marks.chunks.length && stretch.chunked.corners == 3;
    const u32 count =
        is_sieved ? marked.load(params.marks, stretch)
                  : min(stretch.chunk_count * CHUNK_TRIANGLES, draw.element_count - first_element);
    const u32 turns = divide_up(count, CHUNK_TRIANGLES);
#pragma unroll 1
    for (u32 turn = 0; turn < turns; turn++) {
        const u32 wanted = turn * CHUNK_TRIANGLES + threadIdx.x, rank = min(wanted, count - 1);
        const u32 element = first_element + (is_sieved ? marked.place_of(stretch, rank) : rank);
        const Input input = fetch(params, stretch, matrix_entry, element, wanted == rank);
        const Run run =
            input.corners == 3 ? set_up_triangles(params, input) : set_up_segments(params, input);
        // The runs are spread over the chunks, so that the bin stage's blocks get like shares.
        if (threadIdx.x == 0)
            params.chunk_runs[first_run + turn * stretch.chunk_count / turns] = run;
    }
}

extern "C" __global__ void __launch_bounds__(CHUNK_TRIANGLES, BLOCKS_PER_MULTIPROCESSOR)
    KERNEL_NAME(const __grid_constant__ TiledParams params) {
    __shared__ Marked marked;
    wait_for_previous_kernel();
    const Part& part = params.part;
    const u32 view_tasks = divide_up(part.item_count, params.task_chunks);
    for (u32 task = blockIdx.x; task < part.view_count * view_tasks; task += gridDim.x) {
        u32 first = part.first_item + task % view_tasks * params.task_chunks;
        const u32 end = min(first + params.task_chunks, part.first_item + part.item_count);
        u32 index = warp_last_where(
            params.draws.length, [&](u32 draw) { return params.draws[draw].first_chunk <= first; });
        while (first < end) {
            const ChunkedDraw chunked = params.draws[index++];
            const u32 stop =
                index < params.draws.length ? min(params.draws[index].first_chunk, end) : end;
            set_up_stretch(params, {chunked, task / view_tasks, first, stop - first}, marked);
            first = stop;
        }
    }
}
