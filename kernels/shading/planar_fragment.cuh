// Runs the built-in shader on a triangle's planes. It is given what surface.cuh would give it, but
// for rounding.
#pragma once
#include "shading/planes.cuh"
#include "shading/shade.cuh"

// What pbr.cuh asks of a Fragment.
class PlanarFragment {
  public:
    const uint2 pixel;

    // All lanes call this together. Only those that `are_usable` may then ask for anything.
    DEVICE PlanarFragment(const ShadeUniforms& frame, u32 camera, const TrianglePlanes& planes,
                          uint2 pixel, bool are_usable)
        : pixel(pixel), frame(frame), view(frame.views[camera]), planes(planes),
          flags(are_usable ? planes.flags : 0) {
        const uint2 origin = plane_origin(pixel);
        offset = {f32(i32(pixel.x - origin.x)), f32(i32(pixel.y - origin.y))};
        clip_w = fast_reciprocal(over_w(planes.inverse_w));
        const u32 material = are_usable ? planes.material : 0;
        // Loads share a queue with texture reads, so these go first.
        factors = frame.surfaces.materials[material];
        texels.read(frame.surfaces, material, plain_slots(flags, is_lit()),
                    [&] { return footprint(); });
    }

    DEVICE const SurfaceMaterial& material() const { return factors; }

    DEVICE bool is_lit() const { return flags & MATERIAL_LIT; }

    DEVICE float4 texture(TextureSlot slot) const { return texels.of_slot[slot]; }

    DEVICE float4 base_color(float4 texel) const {
        float4 color = texel * extend(planes.base_factor, planes.alpha_factor);
        if (flags & MATERIAL_VERTEX_COLORS) color *= extend(at(planes.extra), 1);
        return usable_base_color(frame, flags, color);
    }

    DEVICE float3 normal() const {
        const float4 texel = texture(NORMAL_MAP);
        float3 normal = {};
        set_direction(normal, at(planes.normal));
        if (flags & MATERIAL_TEXTURE << NORMAL_MAP) {
            const float4 along_u = extend(at(planes.extra), flags & PLANES_FLIPPED ? -1.0f : 1.0f);
            apply_normal_map(normal, along_u, texel, material().normal_scale);
        }
        return normal;
    }

    // This is 0 under directional lights, as the plain shader then has no use for it.
    DEVICE float3 position() const {
        if (frame.illumination.few_directional) return {};
        return position_at(frame, view, pixel, at(planes.clip_z), clip_w);
    }

    DEVICE float3 toward_camera() const {
        return normalize(rotate(view.toward_camera, {f32(i32(pixel.x)), f32(i32(pixel.y)), 1}));
    }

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
    const u32 flags;
    float2 offset;
    f32 clip_w;
    SurfaceMaterial factors;
    CoreTexels texels;

    DEVICE Footprint footprint() const {
        const auto [u, v] = planes.uv;
        const float2 uv = {at(u), at(v)};
        const auto change = [&](f32 of_u, f32 of_v, f32 of_inverse_w) {
            return float2{fmaf(uv.x, -of_inverse_w, of_u), fmaf(uv.y, -of_inverse_w, of_v)} *
                   clip_w;
        };
        return {uv, change(u.y, v.y, planes.inverse_w.y), change(u.z, v.z, planes.inverse_w.z)};
    }

    DEVICE f32 over_w(float3 plane) const {
        return fmaf(plane.y, offset.x, fmaf(plane.z, offset.y, plane.x));
    }

    DEVICE f32 at(float3 plane) const { return over_w(plane) * clip_w; }

    DEVICE float3 at(const float3 (&of)[3]) const { return {at(of[0]), at(of[1]), at(of[2])}; }
};

namespace planar {
using Fragment = PlanarFragment;
#include "shading/pbr.cuh"
} // namespace planar

// As `shade_fragment`, which it falls back on. Only then is `id` read. All lanes call this
// together, and those whose fragment does not exist get 0. The scene must not be empty.
DEVICE float4 shade_from_planes(const ShadeUniforms& frame, u32 camera,
                                const TrianglePlanes& planes, const u32& id, uint2 pixel,
                                bool exists) {
    const bool are_usable = exists && !(planes.flags & PLANES_UNUSABLE);
    const PlanarFragment fragment(frame, camera, planes, pixel, are_usable);
    if (are_usable) return planar::shade(fragment);
    return exists ? shade_fragment(frame, camera, id, pixel.x, pixel.y) : float4{};
}
