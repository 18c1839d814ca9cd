//! The fixed-function back end of Rastrum, through wgpu.
