// Lays vertices and elements out as shading reads them. SurfaceDraw says what the rows hold.
//
// Reads:  sources, meshes and the attributes.
// Writes: vertex_rows, corners.
// A thread takes one vertex and one element.
#include "common/indices.cuh"

DEVICE void write_vertex(const VertexRowsParams& params, u32 number) {
    const RowSource source = params.sources[last_where(params.sources.length, [&](u32 index) {
        return params.sources[index].vertices_before <= number;
    })];
    const u32 vertex = number - source.vertices_before;
    u32 row = source.first_row + vertex * source.rows;
    const auto append = [&](float4 value) { params.vertex_rows[row++] = value; };
    const auto has = [](u32 first) { return first != NO_ATTRIBUTE; };

    const Position position = params.meshes.positions[source.first_position + vertex];
    const Uv uv = has(source.first_uv[0]) ? params.uvs[0][source.first_uv[0] + vertex] : Uv{};
    append({position.x, position.y, position.z, uv.u});
    if (has(source.first_normal)) {
        const Position normal = params.normals[source.first_normal + vertex];
        append({normal.x, normal.y, normal.z, uv.v});
    } else if (has(source.first_uv[0])) {
        append({0, 0, 0, uv.v});
    }
    if (has(source.first_tangent)) append(params.tangents[source.first_tangent + vertex]);
    if (has(source.first_color)) append(params.colors[source.first_color + vertex]);
    if (has(source.first_uv[1])) {
        const Uv second = params.uvs[1][source.first_uv[1] + vertex];
        append({second.u, second.v, 0, 0});
    }
}

DEVICE void write_element(const VertexRowsParams& params, u32 number) {
    const RowSource source = params.sources[last_where(params.sources.length, [&](u32 index) {
        return params.sources[index].elements_before <= number;
    })];
    const u32 first = (number - source.elements_before) * source.corners;
    for (u32 corner = 0; corner < 3; corner++) {
        const u32 vertex =
            index_at(params.meshes, source.first_index, first + min(corner, source.corners - 1));
        params.corners[number].rows[corner] = source.first_row + vertex * source.rows;
    }
}

extern "C" __global__ void __launch_bounds__(ARRAY_THREADS)
    KERNEL_NAME(const __grid_constant__ VertexRowsParams params) {
    const u64 index = u64(blockIdx.x) * ARRAY_THREADS + threadIdx.x;
    const u64 vertex = params.vertices[0] + index;
    if (vertex < params.vertices[1]) write_vertex(params, vertex);
    if (index < params.corners.length) write_element(params, index);
}
