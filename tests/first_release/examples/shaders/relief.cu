// Sinks the dark parts of each surface, so that where two surfaces meet, the edge follows their
// textures. It shows best in the `depth` output.
#pragma rastrum writes_depth

struct Uniforms {
    float depth = 0.2;
};

DEVICE float4 shade(Fragment& fragment) {
    const float darkness = 1 - dot(xyz(fragment.base_color()), {0.21f, 0.72f, 0.07f});
    const float3 sunk = fragment.toward_camera() * (darkness * fragment.uniforms.depth);
    fragment.set_depth(fragment.depth_at(fragment.position() - sunk));
    return pbr::shade(fragment);
}
