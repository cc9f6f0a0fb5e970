//! Translates SPIR-V to LLVM IR, and expands kernels into loops that run fast on a CPU.
