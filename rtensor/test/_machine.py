"""Questions about the machine."""

from __future__ import annotations

from typing import Any

from rtensor._engine.backend import cuda
from rtensor.compat.devices import list_local_devices


def gpu_device_name() -> str:
    """The name of the first GPU, or "" if there is none."""
    return next((device.name for device in list_local_devices() if device.device_type == "GPU"), "")


def is_gpu_available(cuda_only: bool = False, min_cuda_compute_capability: Any = None) -> bool:
    """Whether ops can run on a GPU, with at least this (major, minor) capability. Every such GPU is CUDA's."""
    major, minor = min_cuda_compute_capability or (0, 0)
    return any(gpu.capability >= 10 * major + minor for gpu in cuda.survey().gpus)


def is_built_with_cuda() -> bool:
    """The same as `is_gpu_available`, since rtensor has only one build."""
    return is_gpu_available()


def is_built_with_rocm() -> bool:
    """Always false."""
    return False


is_built_with_gpu_support = is_built_with_cuda
