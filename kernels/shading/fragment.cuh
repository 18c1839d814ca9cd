// What a shader's `shade` function is given. docs/reference/shaders.md lists what is stable.
#pragma once
#include "lighting/lit_color.cuh"
#include "lighting/tonemap.cuh"
#include "shading/surface.cuh"

using lighting::Brdf;

// What reaches a fragment from one light.
struct Light {
    float3 toward, color;
    f32 fade; // with distance, and across a spot's cone
    f32 softness;
    f32 visibility; // the share of it that no shadow hides
};

class Fragment : public Surface {
  public:
#if USER_SHADER
    const shader::Uniforms& uniforms = user_uniforms(frame.surfaces);
#endif

    DEVICE Fragment(const ShadeUniforms& frame, u32 camera, u32 id, u32 x, u32 y)
        : Surface(frame, camera, id, x, y), camera_index(camera), id(id) {}

    // As the outputs of these names number them, from 1.
    DEVICE u32 triangle() const {
        return id;
    }
    DEVICE u32 instance() const {
        return element.draw.instance + 1;
    }

    // What `vertex` left in its member of this name, interpolated.
    DEVICE float4 varying() const {
        return element.varying(weights);
    }

    // The same triangle's plane at another pixel, whether it covers that pixel or not.
    DEVICE Fragment neighbor(i32 dx, i32 dy) const {
        return {frame, camera_index, id, pixel.x + dx, pixel.y + dy};
    }

    // Whether the settings and the material want lights to shine on it.
    DEVICE bool is_lit() const {
        return frame.lit && material_flags & MATERIAL_LIT && has_normal();
    }

    // For the engine: reads what the built-in shader will ask for, if the fragment `exists`. All
    // lanes call this together.
    DEVICE void read_textures(bool exists) {
        const u32 slots = exists ? plain_slots(material_flags, is_lit()) : 0;
        core_texels.read(frame.surfaces, element.material_index(), slots, [&] { return first_uv; });
        has_core_texels = true;
    }

    // The unit direction toward the zenith.
    DEVICE float3 up() const {
        return xyz(frame.illumination.up);
    }

    // What to multiply the sky and emission by. The colours of the lights hold it already.
    DEVICE f32 exposure() const {
        return frame.illumination.exposure;
    }

    template <typename Visit>
    DEVICE void for_each_light(Visit visit) const {
        const float3 place = position();
        const auto around = surroundings(geometric_normal());
        lighting::for_each_light(
            frame.illumination, view.first_light, [&](u32 index, const ShadeLight& light) {
                const auto [toward, fade] = lighting::incidence(light, view.eye, place);
                visit(Light{toward, xyz(light.intensity), fade, light.softness,
                            around.visibility(index, light)});
            });
    }

    // The environment in the unit `direction`, as a surface of that `roughness` mirrors it. Nothing
    // is in its way, and its suns are left out, as they are among the lights.
    DEVICE float3 environment(float3 direction, f32 roughness = 0) const {
        return surroundings(direction).blurred(direction, roughness * roughness);
    }

    // What a white, matt surface with this `normal` reflects here of the environment and of other
    // surfaces, with their shadows.
    DEVICE float3 ambient(float3 normal) const {
        return surroundings(normal).diffuse(normal);
    }

    // The light that leaves `point` toward the camera, with the material's extensions.
    DEVICE float3 radiance(const lighting::ShadingPoint& point) const {
#if RICH
        const BehindView* behind = frame.behind.length ? &frame.behind[camera_index] : nullptr;
        return lighting::lit_color(point, extension_point(), frame.illumination, view, behind);
#else
        return lighting::lit_color(point, frame.illumination, view);
#endif
    }

    // Applies the frame's tone map, if it has one.
    DEVICE float3 tonemapped(float3 color) const {
        return lighting::tonemapped(color, frame.tonemap);
    }

    // 1 at the near plane and 0 at the far plane.
    DEVICE f32 depth() const {
        return fminf(clip_z / clip_w, 1);
    }

    // The same for a point that is measured from the eye, as `position` is.
    DEVICE f32 depth_at(float3 position) const {
        const ShaderInputs& inputs = frame.surfaces.shader[0];
        const f64* matrix = inputs.views[camera_index * inputs.view_step].clip_from_world;
        const f32 offset[3] = {position.x, position.y, position.z};
        f64 z = matrix[11], w = matrix[15];
        for (int axis = 0; axis < 3; axis++) {
            const f64 world = f64(view.eye.coarse[axis]) + view.eye.fine[axis] + offset[axis];
            z = fma(matrix[8 + axis], world, z);
            w = fma(matrix[12 + axis], world, w);
        }
        return f32(z / w);
    }

    // For `return fragment.discard();`.
    template <bool DECLARED = DISCARDS>
    DEVICE float4 discard() const {
        static_assert(DECLARED, "this needs `#pragma rastrum discards`");
        is_discarded = true;
        return {};
    }

    template <bool DECLARED = WRITES_DEPTH>
    DEVICE void set_depth(f32 depth) const {
        static_assert(DECLARED, "this needs `#pragma rastrum writes_depth`");
        written_depth = depth > 0 ? fminf(depth, 1) : 0;
    }

    // For the engine, once `shade` has run: 0 if the fragment is gone, else its depth if it was
    // given one, else 1.
    DEVICE f32 verdict() const {
        if (is_discarded || (WRITES_DEPTH && !(depth() > 0))) return 0;
        return !WRITES_DEPTH ? 1 : written_depth < 0 ? depth() : written_depth;
    }

  private:
    const u32 camera_index, id;
    mutable bool is_discarded = false;
    mutable f32 written_depth = -1;

    DEVICE lighting::Surroundings surroundings(float3 normal) const {
        lighting::ShadingPoint point = {};
        point.position = position();
        point.normal = normal;
        point.geometric_normal = geometric_normal();
        point.toward_camera = toward_camera();
        return lighting::surroundings(point, frame.illumination, view);
    }

#if RICH
    DEVICE lighting::ExtensionPoint extension_point() const {
        const ExtensionFactors& factors = extensions().factors;
        lighting::ExtensionFrame axes = {};
        axes.scale = scale();
        if (factors.clearcoat > 0)
            axes.coat_normal = mapped_normal(CLEARCOAT_NORMAL, factors.clearcoat_normal_scale);
        if (factors.anisotropy > 0) {
            const TextureSlot slot = has_texture(NORMAL_MAP) ? NORMAL_MAP : ANISOTROPY;
            find_tangents(slot, axes.tangent, axes.bitangent);
        }
        return lighting::extension_point(factors, axes, [&](TextureSlot slot, float4 absent) {
            return has_texture(slot) ? texture(slot) : absent;
        });
    }
#endif
};
