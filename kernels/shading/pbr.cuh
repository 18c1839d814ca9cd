// glTF's metallic-roughness material. A user's shader can call it as `pbr::shade`.

DEVICE float4 shade(const Fragment& fragment) {
    // Every texture is asked for before any is used, so that their latencies overlap.
    const float4 base_texel = fragment.texture(BASE_COLOR);
    if (!fragment.is_lit()) return fragment.base_color(base_texel);
    const float4 finish = fragment.texture(METALLIC_ROUGHNESS);
    const f32 occlusion_texel = fragment.texture(OCCLUSION).x;
    const float3 emissive_texel = xyz(fragment.texture(EMISSIVE));
    const float3 normal = fragment.normal();

    const auto& material = fragment.material();
    const float4 base = fragment.base_color(base_texel);
    lighting::ShadingPoint point;
    point.column = f32(fragment.pixel.x);
    point.row = f32(fragment.pixel.y);
    point.position = fragment.position();
    point.normal = normal;
#if SHADOWED
    point.geometric_normal = fragment.geometric_normal();
#endif
    point.toward_camera = fragment.toward_camera();
    point.base_color = xyz(base);
    point.metallic = material.metallic * finish.z;
    point.roughness = material.roughness * finish.y;
    point.facing_reflectance = material.reflectance[0];
    point.grazing_reflectance = material.reflectance[1];
    point.occlusion = fmaf(material.occlusion_strength, occlusion_texel - 1, 1);
    point.emission = emissive_texel * xyz(material.emissive);
    return extend(fragment.tonemapped(fragment.radiance(point)), base.w);
}
