//! An exact, ordered software rasterizer for CUDA and the CPU.
