"""From a fused group to machine code. Only `cache` and `intrinsics` load Numba, and only when they are used."""
