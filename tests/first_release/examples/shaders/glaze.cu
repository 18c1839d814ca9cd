// Makes every surface a thin glaze, with light bouncing between it and all that lies behind, by
// Kubelka's layer formula (1954). It divides by the destination, which hardware blending cannot.

struct Uniforms {
    float cover = 0.4;
};

DEVICE float4 shade(Fragment& fragment) {
    return extend(xyz(fragment.base_color()), fragment.uniforms.cover);
}

DEVICE float4 blend(float4 source, float4 destination, const Uniforms&) {
    const float3 reflected = xyz(source) * source.w, behind = xyz(destination);
    const float through = 1 - source.w;
    const float3 color = reflected + through * behind / at_least(1 - reflected * behind, 1e-3f);
    return extend(color, source.w + through * destination.w);
}
