// From an id to its triangle, line or point, and that element's vertices.
#pragma once
#include "shading/shader_vertex.cuh"
#include "shading/software_sampler.cuh"
#include "shading/weights.cuh"

// The index of the draw that holds `id`, which becomes the id within its span. Most chunks of ids
// lie in one draw and need no search.
DEVICE u32 find_draw(const Surfaces& surfaces, u32& id) {
    if (surfaces.winners.length) {
        const Winner& winner = surfaces.winners[id - 1];
        id = winner.id;
        return winner.draw;
    }
    const u32 chunk = id >> surfaces.chunk_shift;
    u32 low = surfaces.chunk_draws[chunk], high = surfaces.chunk_draws[chunk + 1];
    while (low < high) {
        const u32 middle = (low + high) / 2;
        if (id > surfaces.last_ids[middle])
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// An element in one camera, with its vertices as the shader's `vertex` function leaves them.
struct SurfaceElement {
    const Surfaces& surfaces;
    u32 camera, draw_index;
    SurfaceDraw draw;
    CornerRows corners;

    // `find_draw` changes `id` before the corners are looked up.
    DEVICE SurfaceElement(const Surfaces& surfaces, u32 camera, u32 id)
        : surfaces(surfaces), camera(camera), draw_index(find_draw(surfaces, id)),
          draw(load_whole(surfaces.draws[camera * surfaces.camera_draws + draw_index])),
          corners(surfaces.corners[id + draw.element_offset]) {
#pragma unroll
        for (int corner = 0; corner < 3; corner++)
            shade_vertex(corner);
    }

    DEVICE u32 material_index() const {
        return draw.material & surfaces.material_mask;
    }

    DEVICE const SurfaceMaterial& material() const {
        return surfaces.materials[material_index()];
    }

    // The material's base colour under the draw's tint.
    DEVICE float4 base_factor() const {
        if (!surfaces.tints.length) return material().base_color;
        return material().base_color * surfaces.tints[camera * surfaces.camera_draws + draw_index];
    }

    DEVICE const SurfaceInstance& instance() const {
        return surfaces.instances[camera * surfaces.camera_instances + draw.instance];
    }

    DEVICE bool is_triangle() const {
        return draw.flags & SURFACE_TRIANGLES;
    }

    DEVICE bool is_mirrored() const {
        return draw.flags & SURFACE_MIRRORED;
    }

    DEVICE bool has_colors() const {
        return draw.color_row && material().flags & MATERIAL_VERTEX_COLORS;
    }

    // One row of a corner's vertex. SurfaceDraw says what the rows hold.
    DEVICE float4 row(int corner, u32 number) const {
        return __ldg(&surfaces.vertex_rows[u64(corners.rows[corner]) + number]);
    }

    DEVICE float3 position(int corner) const {
        return HAS_VERTEX_FUNCTION ? shaded[corner].position : xyz(row(corner, 0));
    }

    DEVICE float3 normal(int corner) const {
        return HAS_VERTEX_FUNCTION ? shaded[corner].normal : stored_normal(corner);
    }

    DEVICE void to_clip(float4 (&clip)[3]) const {
        const Matrix matrix = clip_from_model();
        for (int i = 0; i < 3; i++) {
            const auto [x, y, z] = position(i);
            clip[i] = MOVES_VERTICES ? shaded[i].clip : transform(matrix, {x, y, z});
        }
    }

    DEVICE void uvs(u32 set, float2 (&uv)[3]) const {
        for (int i = 0; i < 3; i++)
            uv[i] = HAS_VERTEX_FUNCTION && !set ? shaded[i].uv : stored_uv(i, set);
    }

    // The coordinates by which `texture` is read.
    DEVICE void uvs(const MaterialTexture& texture, float2 (&uv)[3]) const {
        uvs(texture.uv_set, uv);
        if (!texture.transformed) return;
        const auto column = [&](int i) {
            return float2{texture.transform[i][0], texture.transform[i][1]};
        };
        for (int i = 0; i < 3; i++)
            uv[i] = column(0) * uv[i].x + column(1) * uv[i].y + column(2);
    }

    // `source` is a set of coordinates or a MaterialTexture.
    template <typename Source>
    DEVICE Footprint footprint(const Source& source, const Weights& weights) const {
        float2 uv[3];
        uvs(source, uv);
        if (weights.is_huge) return huge_footprint(uv, weights);
        return {weights.interpolate(uv), Weights::offset(uv, weights.along_x),
                Weights::offset(uv, weights.along_y)};
    }

    DEVICE float4 vertex_color(const Weights& weights) const {
        if (!HAS_VERTEX_FUNCTION && !has_colors()) return {1, 1, 1, 1};
        float4 colors[3];
        for (int i = 0; i < 3; i++)
            colors[i] = HAS_VERTEX_FUNCTION ? shaded[i].color : row(i, draw.color_row);
        return weights.interpolate(colors);
    }

    DEVICE float4 varying(const Weights& weights) const {
        if (!HAS_VERTEX_FUNCTION) return {};
        const float4 values[3] = {shaded[0].varying, shaded[1].varying, shaded[2].varying};
        return weights.interpolate(values);
    }

  private:
    struct ShadedVertex : VertexOutput {
        float3 position;
        float4 clip;
    } shaded[3];

    // The derivatives are measured from the pixel, as corner 0 may be too far away.
    static DEVICE Footprint huge_footprint(const float2 (&uv)[3], const Weights& weights) {
        const float2 at = {weights.interpolate_wide(uv[0].x, uv[1].x, uv[2].x),
                           weights.interpolate_wide(uv[0].y, uv[1].y, uv[2].y)};
        const auto change = [&](float3 along) {
            return (uv[0] - at) * along.x + (uv[1] - at) * along.y + (uv[2] - at) * along.z;
        };
        return {at, change(weights.along_x), change(weights.along_y)};
    }

    DEVICE Matrix clip_from_model() const {
        const float4* rows =
            surfaces.clip_from_model[camera * surfaces.last_ids.length + draw_index].rows;
        return {rows[0], rows[1], rows[2], rows[3]};
    }

    DEVICE float3 stored_normal(int corner) const {
        return xyz(draw.flags & SURFACE_SECOND_ROW ? row(corner, 1) : float4{});
    }

    DEVICE float2 stored_uv(int corner, u32 set) const {
        const bool present = set ? draw.second_uv_row : draw.flags & SURFACE_SECOND_ROW;
        // Both sets lie in two words of a vertex, so choosing one takes no branch.
        const u32 u_word = set ? 4 * draw.second_uv_row : 3, v_word = set ? u_word + 1 : 7;
        const f32* words = &surfaces.vertex_rows[corners.rows[corner]].x;
        return present ? float2{__ldg(words + u_word), __ldg(words + v_word)} : float2{};
    }

    DEVICE void shade_vertex(int corner) {
#if HAS_VERTEX_FUNCTION
        const Matrix matrix = clip_from_model();
        const float3 stored = xyz(row(corner, 0));
        const float4 color = has_colors() ? row(corner, draw.color_row) : float4{1, 1, 1, 1};
        ShaderVertex vertex(surfaces, draw_index, matrix, stored,
                            {stored_normal(corner), stored_uv(corner, 0), color, {}});
        const float4 unmoved = vertex.clip_position();
        run_vertex_function(vertex);
        // No cluster holds a corner that is not finite, so no shader may bring it back.
        const bool exists = isfinite(stored.x) && isfinite(stored.y) && isfinite(stored.z);
        shaded[corner] = {vertex, vertex.position(), exists ? vertex.clip_position() : unmoved};
#endif
    }

    // One 16-byte load, where the compiler would make one for each field.
    static DEVICE SurfaceDraw load_whole(const SurfaceDraw& draw) {
        const uint4 words = __ldg(reinterpret_cast<const uint4*>(&draw));
        return {words.x,          words.y,           words.z,          u8(words.w),
                u8(words.w >> 8), u8(words.w >> 16), u8(words.w >> 24)};
    }
};
