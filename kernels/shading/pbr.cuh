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
    const f32 occlusion = fmaf(material.occlusion_strength, occlusion_texel - 1, 1);
    const Brdf brdf(normal, fragment.toward_camera(), xyz(base), material.metallic * finish.z,
                    material.roughness * finish.y);
    float3 color =
        mad(brdf.reflect_sky(fragment.up()), occlusion, emissive_texel * xyz(material.emissive));
    color *= fragment.exposure();
    fragment.for_each_light([&](const Light& light) {
        // Whole warps often face away from a light.
        if (dot(normal, light.toward) <= 0) return;
        const f32 share = light.softness > 0 ? light.fade * fmaxf(occlusion, 0) : light.fade;
        color = mad(brdf.reflect(light.toward, share, light.softness), light.color, color);
    });
    return extend(fragment.tonemapped(color), base.w);
}
