// Cuts the scene open along a plane. Add `--cull none` to see the insides, in red.
#pragma rastrum discards

struct Uniforms {
    float4 plane = {1, 0, 1, -0.5};
};

DEVICE float4 shade(Fragment& fragment) {
    if (dot(fragment.uniforms.plane, extend(fragment.world_position(), 1)) > 0)
        return fragment.discard();
    return fragment.is_front() ? pbr::shade(fragment) : float4{0.6f, 0.03f, 0.02f, 1};
}
