// Corners as a shader that moves vertices leaves them. Other kernels do not carry the shader.
#pragma once
#include "common/layouts.cuh"
#if MOVES_VERTICES
#include "shading/shade.cuh"
#endif

DEVICE void load_moved_corners(const Frame& frame, u32 view, u32 id, float4 (&clip)[3]) {
#if MOVES_VERTICES
    SurfaceElement(frame.surfaces, frame.views[view].camera, id).to_clip(clip);
#endif
}
