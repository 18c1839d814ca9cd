// Draws lines of equal height, a pixel and a half wide at any distance.

struct Uniforms {
    float spacing = 0.06;
    float3 ink = {0.6, 0.05, 0.02};
};

DEVICE float level(const Fragment& fragment) {
    return fragment.world_position().y / fragment.uniforms.spacing;
}

DEVICE float4 shade(Fragment& fragment) {
    const float here = level(fragment);
    const float2 slope = {level(fragment.neighbor(1, 0)) - here,
                          level(fragment.neighbor(0, 1)) - here};
    const float pixels_to_line = fabsf(fract(here) - 0.5f) / fmaxf(length(slope), 1e-6f);
    const float4 lit = pbr::shade(fragment);
    const float paper = smoothstep(0.25f, 1.25f, pixels_to_line);
    return extend(mix(fragment.uniforms.ink, xyz(lit), paper), lit.w);
}
