// An element's geometry and material at one pixel's centre. What is not asked for costs nothing.
// Directions are along the world's axes, and positions are measured from the eye.
#pragma once
#include "shading/element.cuh"
#include "shading/texture_sampler.cuh"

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
        return !element.is_triangle() || counter_clockwise != is_mirrored();
    }

    DEVICE float3 position() const {
        const f32 x = fmaf(f32(i32(2 * pixel.x + 1)), frame.inverse_size[0], -1);
        const f32 y = fmaf(f32(i32(2 * pixel.y + 1)), -frame.inverse_size[1], 1);
        const float4 clip = {x * clip_w, y * clip_w, clip_z, clip_w};
        const float4* rows = view.eye_from_clip;
        return {dot(rows[0], clip), dot(rows[1], clip), dot(rows[2], clip)};
    }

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

    DEVICE float3 toward_camera() const {
        // With no branch, this shares its `position` with the lights.
        const float3 toward_eye = -normalize(position());
        return view.orthographic ? xyz(view.toward_camera) : toward_eye;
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
        const bool blended = material_flags & MATERIAL_BLENDED;
        const f32 alpha = blended ? __saturatef(color.w) : 1;
        return extend(at_least(xyz(color), 0), frame.opacity < 0 ? alpha : frame.opacity);
    }

    // Only lines and points can lack one.
    DEVICE bool has_normal() const {
        return element.draw.flags & (SURFACE_TRIANGLES | SURFACE_NORMALS);
    }

    // The unit normal after the normal map, reversed on a back face, or 0 if there is none.
    DEVICE float3 normal() const { return mapped_normal(NORMAL_MAP, material().normal_scale); }

    // The flat triangle's unit normal on the camera's side. Lines and points face the camera.
    DEVICE float3 geometric_normal() const {
        float3 normal = toward_camera();
        set_direction(normal, flat_normal());
        return dot(normal, toward_camera()) < 0 ? -normal : normal;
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

    DEVICE const SurfaceExtensions& extensions() const {
        return frame.extensions[material().extensions];
    }

    // How much the instance enlarges its mesh.
    DEVICE f32 scale() const { return matrices().tangent_matrix[0].w; }

    // `normal` for the map in `slot`, whose x and y are multiplied by `strength`.
    DEVICE float3 mapped_normal(TextureSlot slot, const f32& strength) const {
        const float3 bent = xyz(texture(slot)) * 2 - 1;
        float3 normal = {}, tangent, bitangent;
        if (!find_unmapped_normal(normal)) return normal;
        if (has_texture(slot) && find_tangents(slot, normal, tangent, bitangent)) {
            const float3 sideways = mad(bitangent, bent.y, tangent * bent.x);
            set_direction(normal, mad(sideways, strength, normal * bent.z));
        }
        return is_front() ? normal : -normal;
    }

    // The axes of the map in `slot`. They are left as they are if it has none.
    DEVICE void find_tangents(TextureSlot slot, float3& tangent, float3& bitangent) const {
        float3 normal;
        if (find_unmapped_normal(normal)) find_tangents(slot, normal, tangent, bitangent);
    }

  private:
    DEVICE const MaterialTexture& record(TextureSlot slot) const {
        if (slot < CORE_SLOTS) return material().textures[slot];
        return extensions().textures[slot - CORE_SLOTS];
    }

    DEVICE bool is_mirrored() const { return element.draw.flags & SURFACE_MIRRORED; }

    DEVICE const SurfaceInstance& matrices() const { return element.instance(); }

    // Leaves `direction` as it is if `vector` is too short or not finite.
    static DEVICE bool set_direction(float3& direction, float3 vector) {
        const f32 squared_length = dot(vector, vector);
        const bool usable = (squared_length >= 1e-30f) & isfinite(squared_length);
        if (usable) direction = vector * fast_rsqrt(squared_length);
        return usable;
    }

    // The edges from corner 0 in model space, scaled so that their largest component is 1.
    DEVICE void edges(float3& first, float3& second) const {
        first = element.position(1) - element.position(0);
        second = element.position(2) - element.position(0);
        const auto reach = [](float3 a) {
            return max_component({fabsf(a.x), fabsf(a.y), fabsf(a.z)});
        };
        const f32 scale = element.is_triangle() ? 1 / fmaxf(reach(first), reach(second)) : 0;
        first = first * scale;
        second = second * scale;
    }

    DEVICE float3 flat_normal() const {
        float3 a, b;
        edges(a, b);
        // Not fused, so that a sliver's normal is the one that the CPU back end finds.
        const float3 across = {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
        return rotate(matrices().normal_matrix, across);
    }

    // The smooth normal, or the flat one where that fails.
    DEVICE bool find_unmapped_normal(float3& normal) const {
        const float3 model_normal =
            weights.blend(element.normal(0), element.normal(1), element.normal(2));
        return set_direction(normal, rotate(matrices().normal_matrix, model_normal)) ||
               set_direction(normal, flat_normal());
    }

    DEVICE bool find_tangents(TextureSlot slot, float3 normal, float3& tangent,
                              float3& bitangent) const {
        const float4 along_u =
            element.draw.tangent_row ? vertex_tangent() : uv_tangent(slot, normal);
        if (!set_direction(tangent, mad(normal, -dot(normal, xyz(along_u)), xyz(along_u))))
            return false;
        bitangent = cross(normal, tangent * along_u.w);
        return true;
    }

    // The tangent, and the sign of the bitangent.
    DEVICE float4 vertex_tangent() const {
        const u32 row = element.draw.tangent_row;
        const float4 tangent =
            weights.blend(element.row(0, row), element.row(1, row), element.row(2, row));
        const f32 sign = (tangent.w < 0) == is_mirrored() ? 1 : -1;
        return extend(rotate(matrices().tangent_matrix, xyz(tangent)), sign);
    }

    // The same, from the way that the map's coordinates run over the triangle.
    DEVICE float4 uv_tangent(TextureSlot slot, float3 normal) const {
        float3 first, second;
        edges(first, second);
        first = rotate(matrices().tangent_matrix, first);
        second = rotate(matrices().tangent_matrix, second);
        float2 uvs[3];
        element.uvs(record(slot), uvs);
        const float2 b = uvs[1] - uvs[0], c = uvs[2] - uvs[0];
        const f32 orientation = b.x * c.y - b.y * c.x < 0 ? -1 : 1;
        const float3 along_u = (first * c.y - second * b.y) * orientation;
        return extend(along_u, dot(normal, cross(first, second)) > 0 ? -orientation : orientation);
    }
};
