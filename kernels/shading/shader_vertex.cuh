// What a shader's `vertex` function is given. docs/reference/shaders.md lists what is stable.
#pragma once
#include "common/transform.cuh"
#include "common/vector.cuh"

namespace shader {
struct Uniforms;
}

DEVICE const shader::Uniforms& user_uniforms(const Surfaces& surfaces) {
    return *reinterpret_cast<const shader::Uniforms*>(surfaces.shader[0].uniforms);
}

// What reaches the fragments. It starts as the mesh has it, in the model's space.
struct VertexOutput {
    float3 normal; // 0 if the mesh has none
    float2 uv;
    float4 color, varying;
};

class ShaderVertex : public VertexOutput {
  public:
    const shader::Uniforms& uniforms;

    DEVICE ShaderVertex(const Surfaces& surfaces, u32 draw, const Matrix& clip_from_model,
                        float3 position, const VertexOutput& attributes)
        : VertexOutput(attributes), uniforms(user_uniforms(surfaces)),
          record(surfaces.shader[0].draws[draw]), clip_from_model(clip_from_model) {
        place(position);
    }

    // In the model's space, in the world's, and in clip space.
    DEVICE float3 position() const { return model; }
    DEVICE float3 world_position() const { return {world_axis(0), world_axis(1), world_axis(2)}; }
    DEVICE float4 clip_position() const { return clip; }

    // As the output of this name numbers it, from 1.
    DEVICE u32 instance() const { return record.instance + 1; }

    template <bool DECLARED = MOVES_VERTICES>
    DEVICE void move_to(float3 position) {
        static_assert(DECLARED, "this needs `#pragma rastrum moves_vertices`");
        place(position);
    }

    template <bool DECLARED = MOVES_VERTICES>
    DEVICE void move_to_clip(float4 position) {
        static_assert(DECLARED, "this needs `#pragma rastrum moves_vertices`");
        clip = position;
    }

  private:
    const DrawRecord& record;
    const Matrix& clip_from_model;
    float3 model;
    float4 clip;

    DEVICE void place(float3 position) {
        model = position;
        clip = transform(clip_from_model, {position.x, position.y, position.z});
    }

    DEVICE f32 world_axis(u32 axis) const {
        const f64* row = record.world_from_model + 4 * axis;
        return f32(row[0] * model.x + row[1] * model.y + row[2] * model.z + row[3]);
    }
};

// The user's function. shade.cuh defines this, after their file.
DEVICE void run_vertex_function(ShaderVertex& vertex);
