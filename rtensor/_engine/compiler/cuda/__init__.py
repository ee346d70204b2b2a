"""Programs for NVIDIA's GPUs: the same kernels with a thread for each element, as CUDA C, replayed as CUDA graphs."""
