// An element's geometry and material at one pixel's centre. What is not asked for costs nothing.
// Directions are along the world's axes, and positions are measured from the eye.
#pragma once
#include "lighting/lights.cuh"
#include "shading/surface_steps.cuh"
#include "shading/core_texels.cuh"

class Surface {
  public:
    const uint2 pixel;

    DEVICE Surface(const ShadeUniforms& frame, u32 camera, u32 id, u32 x, u32 y)
        : pixel{x, y}, frame(frame), view(frame.views[camera]), element(frame.surfaces, camera, id),
          material_flags(material().flags) {
        float4 clip[3];
        element.to_clip(clip);
        weights = ProjectedElement<FOR_SHADING>(frame.surfaces, clip, element.is_triangle())
                      .weights(x, y, counter_clockwise);
        clip_z = dot(weights.at, {clip[0].z, clip[1].z, clip[2].z});
        clip_w = dot(weights.at, {clip[0].w, clip[1].w, clip[2].w});
        if (weights.is_huge) {
            clip_z = weights.interpolate_wide(clip[0].z, clip[1].z, clip[2].z);
            clip_w = weights.interpolate_wide(clip[0].w, clip[1].w, clip[2].w);
        }
        first_uv = element.footprint(0u, weights);
    }

    DEVICE const SurfaceMaterial& material() const { return element.material(); }

    // The perspective-correct weights of the corners, in index order.
    DEVICE float3 barycentric() const { return weights.at; }

    // Whether a triangle's edge is within `pixels`, along x or y.
    DEVICE bool is_near_edge(f32 pixels) const {
        const auto near = [&](f32 weight, f32 along_x, f32 along_y) {
            return weight <= pixels * fmaxf(fabsf(along_x), fabsf(along_y));
        };
        const Weights& w = weights;
        return element.is_triangle() &&
               (near(w.at.x, w.along_x.x, w.along_y.x) || near(w.at.y, w.along_x.y, w.along_y.y) ||
                near(w.at.z, w.along_x.z, w.along_y.z));
    }

    // Lines and points have no back.
    DEVICE bool is_front() const {
        return !element.is_triangle() || counter_clockwise != element.is_mirrored();
    }

    DEVICE float3 position() const { return position_at(frame, view, pixel, clip_z, clip_w); }

    DEVICE float3 world_position() const {
        return xyz(view.eye.coarse) + (xyz(view.eye.fine) + position());
    }

    // In the mesh's own coordinates.
    DEVICE float3 model_position() const {
        const float3 a = element.position(0), b = element.position(1), c = element.position(2);
        if (!weights.is_huge) return weights.blend(a, b, c);
        return {weights.interpolate_wide(a.x, b.x, c.x), weights.interpolate_wide(a.y, b.y, c.y),
                weights.interpolate_wide(a.z, b.z, c.z)};
    }

    DEVICE u32 instance_index() const { return element.draw.instance; }

    // Under multisampling the position may lie beyond the horizon, and so behind the camera.
    DEVICE float3 toward_camera() const {
        const float3 toward_eye = normalize(position()) * (clip_w < 0 ? 1 : -1);
        return view.orthographic ? lighting::toward_parallel_camera(view) : toward_eye;
    }

    // Texture coordinates of set 0 or 1, with their derivatives.
    DEVICE Footprint uv(u32 set = 0) const {
        return set ? element.footprint(1u, weights) : first_uv;
    }

    // White where there is none.
    DEVICE float4 vertex_color() const { return element.vertex_color(weights); }

    DEVICE bool has_texture(TextureSlot slot) const {
        return material_flags & MATERIAL_TEXTURE << slot;
    }

    // One of the material's textures in linear RGBA, or white where it has none.
    DEVICE float4 texture(TextureSlot slot, const Footprint& footprint) const {
        if (!has_texture(slot)) return {1, 1, 1, 1};
        return sample_texture(record(slot), footprint, frame.surfaces);
    }

    // The same, read where the material says.
    DEVICE float4 texture(TextureSlot slot) const {
        const MaterialTexture& texture = record(slot);
        if (has_core_texels && slot < CORE_SLOTS && !(irregular_slots(material_flags) >> slot & 1))
            return core_texels.of_slot[slot];
        if (slot < CORE_SLOTS && material_flags & MATERIAL_PLAIN_TEXTURE << slot)
            return sample_unit(texture.units[0], first_uv);
        if (!has_texture(slot)) return {1, 1, 1, 1};
        return sample_texture(texture, element.footprint(texture, weights), frame.surfaces);
    }

    // The texture × the factor × the vertex colour. Alpha is 1 unless the material is blended.
    DEVICE float4 base_color() const { return base_color(texture(BASE_COLOR)); }

    // The same, with `texel` for the texture.
    DEVICE float4 base_color(float4 texel) const {
        const float4 color = texel * element.base_factor() * vertex_color();
        return usable_base_color(frame, material_flags, color);
    }

    // Only lines and points can lack one.
    DEVICE bool has_normal() const {
        return element.draw.flags & (SURFACE_TRIANGLES | SURFACE_NORMALS);
    }

    // The unit normal after the normal map, reversed on a back face, or 0 if there is none.
    DEVICE float3 normal() const { return mapped_normal(NORMAL_MAP, material().normal_scale); }

    // The flat triangle's unit normal on the camera's side. Lines and points face the camera.
    DEVICE float3 geometric_normal() const {
        return facing_camera(flat_normal_of(element), toward_camera());
    }

  protected:
    const ShadeUniforms& frame;
    const ShadeView& view;
    const SurfaceElement element;
    const u32 material_flags;
    Weights weights;
    bool counter_clockwise;
    f32 clip_z, clip_w;
    Footprint first_uv;
    CoreTexels core_texels;
    bool has_core_texels = false;

    DEVICE const SurfaceExtensions& extensions() const {
        return frame.extensions[material().extensions];
    }

    // How much the instance enlarges its mesh.
    DEVICE f32 scale() const { return matrices().tangent_matrix[0].w; }

    // `normal` for the map in `slot`, whose x and y are multiplied by `strength`.
    DEVICE float3 mapped_normal(TextureSlot slot, const f32& strength) const {
        const float4 texel = texture(slot);
        float3 normal = {};
        if (!find_unmapped_normal(normal)) return normal;
        if (has_texture(slot)) apply_normal_map(normal, along_u(slot, normal), texel, strength);
        return is_front() ? normal : -normal;
    }

    // The axes of the map in `slot`. They are left as they are if it has none.
    DEVICE void find_tangents(TextureSlot slot, float3& tangent, float3& bitangent) const {
        float3 normal;
        if (find_unmapped_normal(normal))
            find_map_axes(normal, along_u(slot, normal), tangent, bitangent);
    }

  private:
    DEVICE const MaterialTexture& record(TextureSlot slot) const {
        if (slot < CORE_SLOTS) return material().textures[slot];
        return extensions().textures[slot - CORE_SLOTS];
    }

    DEVICE const SurfaceInstance& matrices() const { return element.instance(); }

    // The smooth normal, or the flat one where that fails.
    DEVICE bool find_unmapped_normal(float3& normal) const {
        const float3 model_normal =
            weights.blend(element.normal(0), element.normal(1), element.normal(2));
        return set_direction(normal, rotate(matrices().normal_matrix, model_normal)) ||
               set_direction(normal, flat_normal_of(element));
    }

    // The tangent for the map in `slot`, and the sign of the bitangent.
    DEVICE float4 along_u(TextureSlot slot, float3 normal) const {
        if (const u32 row = element.draw.tangent_row)
            return placed_tangent(element, weights.blend(element.row(0, row), element.row(1, row),
                                                         element.row(2, row)));
        float2 uvs[3];
        element.uvs(record(slot), uvs);
        return UvTangent(element, uvs).at(normal);
    }
};
