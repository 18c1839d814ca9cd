// Runs the shader: the user's, or else the built-in one that the compiler is given as SHADER.
#pragma once
#include "shading/fragment.cuh"

// Its own namespace lets a shader use any name, whatever the stages call their own things.
namespace shader {
using Vertex = ShaderVertex;
#if USER_SHADER
namespace pbr {
#include "shading/pbr.cuh"
}
#include "user/shader.cu"
#else
#include SHADER
#endif
} // namespace shader

#if HAS_VERTEX_FUNCTION
DEVICE void run_vertex_function(ShaderVertex& vertex) {
    shader::vertex(vertex);
}
#endif

DEVICE float4 run_shader(const ShadeUniforms& uniforms, Fragment& fragment) {
    if (uniforms.wireframe_reach > 0 && fragment.is_near_edge(uniforms.wireframe_reach))
        return extend(xyz(uniforms.wireframe_color), 1);
    if (USER_SHADER && uniforms.is_albedo) return fragment.base_color();
    return shader::shade(fragment);
}

// The colour of element `id` at the centre of pixel (x, y) of `view`, with straight alpha.
DEVICE float4 shade_fragment(const ShadeUniforms& uniforms, u32 view, u32 id, u32 x, u32 y) {
    Fragment fragment(uniforms, view, id, x, y);
    return run_shader(uniforms, fragment);
}

// The same, but faster with textures. All lanes call this together, and an `id` of 0 gives 0.
DEVICE float4 shade_in_warp(const ShadeUniforms& uniforms, u32 view, u32 id, u32 x, u32 y) {
    if (USER_SHADER || !UNITS_ONLY) return id ? shade_fragment(uniforms, view, id, x, y) : float4{};
    const u32 lanes = ballot(id);
    if (!lanes) return {};
    // A lane with nothing to shade goes along with one that has.
    const u32 lane = id ? lane_index() : 31 - __clz(lanes);
    Fragment fragment(uniforms, view, from_lane(id, lane), from_lane(x, lane), from_lane(y, lane));
    fragment.read_textures(id);
    return id ? run_shader(uniforms, fragment) : float4{};
}

// Returns false if the shader leaves blending to the draw's state.
DEVICE bool blend_in_shader(const ShadeUniforms& uniforms, float4 source, float4& destination) {
#if BLENDS
    if (uniforms.is_albedo) return false;
    destination = shader::blend(source, destination, user_uniforms(uniforms.surfaces));
#endif
    return BLENDS;
}
