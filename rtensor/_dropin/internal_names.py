"""Names that scripts take from the modules under `tensorflow.python`, and that no public namespace has."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core.shape import Dimension, TensorShape
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.constants import get_static_value
from rtensor._engine.ops.dependencies import after
from rtensor._engine.ops.indexed_slices import IndexedSlices
from rtensor._engine.variables import initializers
from rtensor.contrib.layers.utils import smart_cond
from rtensor.train.checkpoints import NewCheckpointReader

__all__ = [
    "Constant", "NewCheckpointReader", "Ones", "RandomNormal", "RandomUniform", "TruncatedNormal", "VarianceScaling",
    "Zeros", "as_dimension", "as_shape", "constant_value", "convert_to_tensor_or_indexed_slices", "matrix",
    "print_tensors_in_checkpoint_file", "scalar", "smart_cond", "unknown_shape", "vector", "with_dependencies",
]  # fmt: skip

Constant = initializers.constant_initializer
Ones = initializers.ones_initializer
RandomNormal = initializers.random_normal_initializer
RandomUniform = initializers.random_uniform_initializer
TruncatedNormal = initializers.truncated_normal_initializer
VarianceScaling = initializers.variance_scaling_initializer
Zeros = initializers.zeros_initializer

as_dimension = Dimension
as_shape = TensorShape
constant_value = get_static_value


def scalar() -> TensorShape:
    return TensorShape([])


def vector(length: Any) -> TensorShape:
    return TensorShape([length])


def matrix(rows: Any, cols: Any) -> TensorShape:
    return TensorShape([rows, cols])


def unknown_shape(rank: int | None = None, ndims: int | None = None) -> TensorShape:
    rank = ndims if rank is None else rank
    return TensorShape(None if rank is None else [None] * rank)


def with_dependencies(dependencies: Any, output_tensor: Any, name: str | None = None) -> Any:
    """`output_tensor`, once `dependencies` have run."""
    return after(list(dependencies), output_tensor, name)


def convert_to_tensor_or_indexed_slices(value: Any, dtype: Any = None, name: str | None = None) -> Any:
    return value if isinstance(value, IndexedSlices) else convert(value, dtype, name)


def print_tensors_in_checkpoint_file(
    file_name: Any, tensor_name: str | None, all_tensors: bool, all_tensor_names: bool = False
) -> None:
    """Print one tensor of a checkpoint, or all, or all names; or else the table of names, dtypes and shapes."""
    reader = NewCheckpointReader(file_name)
    if not (tensor_name or all_tensors or all_tensor_names):
        print(reader.debug_string().decode())
        return
    for name in sorted(reader.get_variable_to_shape_map()) if all_tensors or all_tensor_names else [tensor_name or ""]:
        print("tensor_name: ", name)
        if all_tensors or not all_tensor_names:
            print(reader.get_tensor(name))
