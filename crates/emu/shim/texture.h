// Texture objects. The filtering is in src/texture.rs.
#pragma once

template <typename T>
T tex2DGrad(unsigned long long texture, float u, float v, float2 along_x, float2 along_y) {
    static_assert(__is_same(T, float4), "textures are read as RGBA");
    const float2 footprint[3] = {{u, v}, along_x, along_y};
    T color;
    rastrum_emulator_sample(texture, &footprint[0].x, &color.x);
    return color;
}
