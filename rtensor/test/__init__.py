"""`tf.test`: unit tests of graphs, and questions about the machine."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.test._graphs import assert_equal_graph_def as assert_equal_graph_def
    from unittest import mock as mock
    from rtensor.test._benchmark import Benchmark as Benchmark
    from rtensor.test._case import TestCase as TestCase, get_temp_dir as get_temp_dir, main as main
    from rtensor.test._jacobians import (
        compute_gradient as compute_gradient, compute_gradient_error as compute_gradient_error,
    )
    from rtensor.test._machine import (
        gpu_device_name as gpu_device_name, is_built_with_cuda as is_built_with_cuda,
        is_built_with_gpu_support as is_built_with_gpu_support, is_built_with_rocm as is_built_with_rocm,
        is_gpu_available as is_gpu_available,
    )

declare_names(__name__)
