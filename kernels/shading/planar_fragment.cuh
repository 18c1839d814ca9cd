// Runs the built-in shader on a triangle's planes. It is given what surface.cuh would give it, but
// for rounding.
#pragma once
#include "shading/planes.cuh"
#include "shading/shade.cuh"

// What pbr.cuh asks of a Fragment.
class PlanarFragment {
  public:
    const uint2 pixel;

    DEVICE PlanarFragment(const ShadeUniforms& frame, u32 camera, const TrianglePlanes& planes,
                          uint2 pixel)
        : pixel(pixel), frame(frame), view(frame.views[camera]), planes(planes) {
        const uint2 origin = plane_origin(pixel);
        offset = {f32(i32(pixel.x - origin.x)), f32(i32(pixel.y - origin.y))};
        clip_w = fast_reciprocal(over_w(planes.inverse_w));
        const auto [u, v] = planes.uv;
        uv.uv = {at(u), at(v)};
        const auto change = [&](f32 of_u, f32 of_v, f32 of_inverse_w) {
            return float2{fmaf(uv.uv.x, -of_inverse_w, of_u), fmaf(uv.uv.y, -of_inverse_w, of_v)} *
                   clip_w;
        };
        uv.along_x = change(u.y, v.y, planes.inverse_w.y);
        uv.along_y = change(u.z, v.z, planes.inverse_w.z);
        read_textures();
    }

    DEVICE const SurfaceMaterial& material() const {
        return frame.surfaces.materials[planes.material];
    }

    DEVICE bool is_lit() const { return planes.flags & MATERIAL_LIT; }

    DEVICE float4 texture(TextureSlot slot) const { return texels[slot]; }

    DEVICE float4 base_color(float4 texel) const {
        float4 color = texel * planes.base_factor;
        if (planes.flags & MATERIAL_VERTEX_COLORS) color *= extend(at(planes.extra), 1);
        return usable_base_color(frame, planes.flags, color);
    }

    DEVICE float3 normal() const {
        const float4 texel = texture(NORMAL_MAP);
        float3 normal = {};
        set_direction(normal, at(planes.normal));
        if (planes.flags & MATERIAL_TEXTURE << NORMAL_MAP) {
            const float4 along_u = extend(at(planes.extra), planes.flags & PLANES_FLIPPED ? -1 : 1);
            apply_normal_map(normal, along_u, texel, material().normal_scale);
        }
        return normal;
    }

    DEVICE float3 position() const {
        return position_at(frame, view, pixel, at(planes.clip_z), clip_w);
    }

    DEVICE float3 toward_camera() const { return toward_camera_at(view, position()); }

    DEVICE float3 radiance(const lighting::ShadingPoint& point) const {
        return lighting::lit_color(point, frame.illumination, view);
    }

    DEVICE float3 tonemapped(float3 color) const {
        return lighting::tonemapped(color, frame.tonemap);
    }

  private:
    const ShadeUniforms& frame;
    const ShadeView& view;
    const TrianglePlanes& planes;
    float2 offset;
    f32 clip_w;
    Footprint uv;
    float4 texels[CORE_SLOTS];

    // No read waits for its own texture object to be loaded.
    DEVICE void read_textures() {
        u64 units[CORE_SLOTS];
#pragma unroll
        for (u32 slot = 0; slot < CORE_SLOTS; slot++)
            units[slot] = material().textures[slot].units[0];
        const u32 wanted = planes.flags / MATERIAL_TEXTURE & (is_lit() ? ~0u : 1 << BASE_COLOR);
#pragma unroll
        for (u32 slot = 0; slot < CORE_SLOTS; slot++)
            texels[slot] = wanted >> slot & 1 ? sample_unit(units[slot], uv) : float4{1, 1, 1, 1};
    }

    DEVICE f32 over_w(float3 plane) const {
        return fmaf(plane.y, offset.x, fmaf(plane.z, offset.y, plane.x));
    }

    DEVICE f32 at(float3 plane) const {
        return over_w(plane) * clip_w;
    }

    DEVICE float3 at(const float3 (&of)[3]) const {
        return {at(of[0]), at(of[1]), at(of[2])};
    }
};

namespace planar {
using Fragment = PlanarFragment;
#include "shading/pbr.cuh"
} // namespace planar

// As `shade_fragment`, which it falls back on. Only then is `id` read.
DEVICE float4 shade_from_planes(const ShadeUniforms& frame, u32 camera,
                                const TrianglePlanes& planes, const u32& id, uint2 pixel) {
    if (planes.flags & PLANES_UNUSABLE) return shade_fragment(frame, camera, id, pixel.x, pixel.y);
    return planar::shade(PlanarFragment(frame, camera, planes, pixel));
}
