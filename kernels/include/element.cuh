// From an id to its triangle, line or point, and that element's vertices.
#pragma once
#include "include/software_sampler.cuh"
#include "include/transform.cuh"
#include "include/weights.cuh"

// A place in SurfaceMaterial::textures.
enum TextureSlot { BASE_COLOR, METALLIC_ROUGHNESS, NORMAL_MAP, OCCLUSION, EMISSIVE };

// The index of the draw that holds `id`. Most chunks of ids lie in one draw and need no search.
DEVICE u32 find_draw(const Surfaces& surfaces, u32 id) {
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

struct SurfaceElement {
    const Surfaces& surfaces;
    u32 draw_index;
    SurfaceDraw draw;
    CornerRows corners;

    DEVICE SurfaceElement(const Surfaces& surfaces, u32 id)
        : surfaces(surfaces), draw_index(find_draw(surfaces, id)),
          draw(load_whole(surfaces.draws[draw_index])),
          corners(surfaces.corners[id + draw.element_offset]) {}

    DEVICE const SurfaceMaterial& material() const {
        return surfaces.materials[draw.material & surfaces.material_mask];
    }

    DEVICE bool is_triangle() const { return draw.flags & SURFACE_TRIANGLES; }

    // One row of a corner's vertex. SurfaceDraw says what the rows hold.
    DEVICE float4 row(int corner, u32 number) const {
        return __ldg(&surfaces.vertex_rows[u64(corners.rows[corner]) + number]);
    }

    DEVICE float4 normal_and_v(int corner) const {
        return draw.flags & SURFACE_SECOND_ROW ? row(corner, 1) : float4{};
    }

    DEVICE void to_clip(u32 view, float4 (&clip)[3]) const {
        const float4* rows =
            surfaces.clip_from_model[view * surfaces.draws.length + draw_index].rows;
        const Matrix matrix = {rows[0], rows[1], rows[2], rows[3]};
        for (int i = 0; i < 3; i++) {
            const float4 position = row(i, 0);
            clip[i] = transform(matrix, {position.x, position.y, position.z});
        }
    }

    DEVICE void uvs(u32 set, float2 (&uv)[3]) const {
        const bool present = set ? draw.second_uv_row : draw.flags & SURFACE_SECOND_ROW;
        // Both sets lie in two words of a vertex, so choosing one takes no branch.
        const u32 u_word = set ? 4 * draw.second_uv_row : 3, v_word = set ? u_word + 1 : 7;
        for (int i = 0; i < 3; i++) {
            const f32* words = &surfaces.vertex_rows[corners.rows[i]].x;
            uv[i] = present ? float2{__ldg(words + u_word), __ldg(words + v_word)} : float2{};
        }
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
        return {weights.interpolate(uv), Weights::offset(uv, weights.along_x),
                Weights::offset(uv, weights.along_y)};
    }

    DEVICE float4 vertex_color(const Weights& weights) const {
        const u32 number = draw.color_row;
        if (!number || !(material().flags & MATERIAL_VERTEX_COLORS)) return {1, 1, 1, 1};
        const float4 colors[3] = {row(0, number), row(1, number), row(2, number)};
        return weights.interpolate(colors);
    }

  private:
    // One 16-byte load, where the compiler would make one for each field.
    static DEVICE SurfaceDraw load_whole(const SurfaceDraw& draw) {
        const uint4 words = __ldg(reinterpret_cast<const uint4*>(&draw));
        return {words.x,          words.y,           words.z,          u8(words.w),
                u8(words.w >> 8), u8(words.w >> 16), u8(words.w >> 24)};
    }
};
