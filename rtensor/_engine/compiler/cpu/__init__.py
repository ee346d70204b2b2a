"""Programs for the host's processor: kernels with explicit vectors, compiled by LLVM and run by a native driver."""
