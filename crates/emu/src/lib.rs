//! Runs the CUDA kernels of Rastrum on CPU fibers, for tests.
