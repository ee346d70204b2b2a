"""`tf.test`: unit tests of graphs, and questions about the machine."""

from unittest import mock

from rtensor._engine.core.missing import missing_name
from rtensor.test._case import TestCase, get_temp_dir, main
from rtensor.test._jacobians import compute_gradient, compute_gradient_error
from rtensor.test._machine import (
    gpu_device_name,
    is_built_with_cuda,
    is_built_with_gpu_support,
    is_built_with_rocm,
    is_gpu_available,
)

__all__ = [
    "TestCase", "compute_gradient", "compute_gradient_error", "get_temp_dir", "gpu_device_name", "is_built_with_cuda",
    "is_built_with_gpu_support", "is_built_with_rocm", "is_gpu_available", "main", "mock",
]  # fmt: skip

__getattr__ = missing_name(__name__)
