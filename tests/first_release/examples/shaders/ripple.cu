// Sends a wave through the scene, and tints its crests.
#pragma rastrum moves_vertices

struct Uniforms {
    float height = 0.08;
    float frequency = 6;
    float phase = 0;
};

DEVICE void vertex(Vertex& vertex) {
    const Uniforms& uniforms = vertex.uniforms;
    const float3 world = vertex.world_position();
    const float wave = sinf(uniforms.frequency * hypotf(world.x, world.z) - uniforms.phase);
    vertex.move_to(vertex.position() + float3{0, uniforms.height * wave, 0});
    vertex.varying.x = wave;
}

DEVICE float4 shade(Fragment& fragment) {
    const float crest = smoothstep(0, 1, fragment.varying().x);
    return pbr::shade(fragment) * extend(mix(splat(1), {0.4f, 0.7f, 1}, crest), 1);
}
