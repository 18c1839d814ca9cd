// Runs the shader whose file the compiler is given as SHADER.
#pragma once
#include "include/fragment.cuh"
#include SHADER

// The colour of element `id` at the centre of pixel (x, y) of `view`, with straight alpha.
DEVICE float4 shade_fragment(const ShadeUniforms& uniforms, u32 view, u32 id, u32 x, u32 y) {
    const Fragment fragment(uniforms, view, id, x, y);
    if (uniforms.wireframe_reach > 0 && fragment.is_near_edge(uniforms.wireframe_reach))
        return extend(xyz(uniforms.wireframe_color), 1);
    return shade(fragment);
}

DEVICE float4 premultiply(float4 color) {
    return extend(xyz(color) * color.w, color.w);
}
