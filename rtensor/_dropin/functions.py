"""Functions that only TensorFlow's internal modules have."""

from __future__ import annotations

import hashlib
import math
import re
from typing import Any

import numpy as np

from rtensor import nn
from rtensor._engine.core.conversion import is_tensor_like, run_converters
from rtensor._engine.core.dtypes import as_dtype, int32
from rtensor._engine.core.shape import TensorShape
from rtensor._engine.core.values import as_ints
from rtensor._engine.ops import (
    constants,
    stored_gradients,  # noqa: F401 - it registers PreventGradient
)
from rtensor._engine.ops.build import apply, convert
from rtensor._engine.ops.constants import convert_to_tensor
from rtensor._engine.ops.dependencies import after, group
from rtensor._engine.ops.indexed_slices import IndexedSlices
from rtensor._engine.ops.shapes import shape
from rtensor.gfile import GFile
from rtensor.train.checkpoints import NewCheckpointReader


def scalar() -> TensorShape:
    return TensorShape([])


def vector(length: Any) -> TensorShape:
    return TensorShape([length])


def matrix(rows: Any, cols: Any) -> TensorShape:
    return TensorShape([rows, cols])


def unknown_shape(rank: int | None = None, ndims: int | None = None) -> TensorShape:
    rank = ndims if rank is None else rank
    return TensorShape(None if rank is None else [None] * rank)


def constant(value: Any, dtype: Any = None, shape: Any = None, name: str | None = "Const") -> Any:
    """TensorFlow 2's, in which only a single value may repeat to fill `shape`."""
    if shape is not None and np.size(value) not in (1, math.prod(sizes := as_ints(shape))):
        raise TypeError(f"Expected Tensor's shape: {sizes}, got {np.shape(value)}.")
    return constants.constant(value, dtype, shape, name)


def with_dependencies(dependencies: Any, output_tensor: Any, name: str | None = None) -> Any:
    """`output_tensor`, once `dependencies` have run."""
    x = output_tensor
    return after(list(dependencies), x if is_tensor_like(x) else convert(x), name)


def prevent_gradient(input: Any, message: str = "", name: str | None = None) -> Any:
    """`input`, whose gradient is an error with this message."""
    return apply("PreventGradient", input, name=name, message=message)


def convert_to_tensor_or_indexed_slices(value: Any, dtype: Any = None, name: str | None = None) -> Any:
    return value if isinstance(value, IndexedSlices) else convert(value, dtype, name)


def internal_convert_to_tensor(
    value: Any, dtype: Any = None, name: str | None = None, as_ref: bool = False, preferred_dtype: Any = None
) -> Any:
    """`tf.convert_to_tensor`; but with `as_ref`, a variable gives the tensor that assignments take."""
    ref = run_converters(value, None, name, as_ref=True) if as_ref else None
    tensor = convert_to_tensor(value if ref is None else ref, dtype, name, preferred_dtype)
    return ref if ref is not None and ref._is_mutable else tensor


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


def read_file_to_string(filename: Any, binary_mode: bool = False) -> Any:
    with GFile(filename, "rb" if binary_mode else "r") as file:
        return file.read()


def write_string_to_file(filename: Any, file_content: Any) -> None:
    with GFile(filename, "w") as file:
        file.write(file_content)


def meta_graph_filename(checkpoint_filename: str, meta_graph_suffix: str = "meta") -> str:
    """The file of the graph that goes with a checkpoint, or with one of its shards."""
    return re.sub(r"-[\d?]+-of-\d+$", "", checkpoint_filename) + f".{meta_graph_suffix}"


def initialize_resources(resource_list: Any, name: str = "init") -> Any:
    return group(*(resource.initializer for resource in resource_list), name=name)


def shape_internal(input: Any, name: str | None = None, optimize: bool = True, out_type: Any = int32) -> Any:
    """`tf.shape`. Without `optimize`, it is measured in the run even if it seems to be known."""
    return shape(input, name, out_type) if optimize else apply("Shape", input, name=name, out_type=out_type)


class Convolution:
    """`tf.nn.convolution` with fixed settings, to call on an input and a filter."""

    def __init__(
        self,
        input_shape: Any,
        filter_shape: Any,
        padding: str,
        strides: Any = None,
        dilation_rate: Any = None,
        name: str | None = None,
        data_format: str | None = None,
    ) -> None:
        self._settings = padding, strides, dilation_rate, name, data_format

    def __call__(self, inp: Any, filter: Any) -> Any:
        return nn.convolution(inp, filter, *self._settings)


def gen_new_seed(seed: Any, salt: str) -> int | None:
    """Another seed of 31 bits, which follows from this one."""
    if seed is None:
        return None
    return int.from_bytes(hashlib.md5(f"{seed}{salt}".encode(), usedforsecurity=False).digest()[:4]) % 2**31


float16_ref, float32_ref, float64_ref, int32_ref, int64_ref = (
    as_dtype(f"{name}_ref") for name in ("float16", "float32", "float64", "int32", "int64")
)


def safe_embedding_lookup_sparse_v2(
    embedding_weights: Any,
    sparse_ids: Any,
    sparse_weights: Any = None,
    combiner: str = "mean",
    default_id: int | None = None,
    max_norm: Any = None,
    name: str | None = None,
) -> Any:
    return nn.safe_embedding_lookup_sparse(
        embedding_weights, sparse_ids, sparse_weights, combiner, default_id, name, "div", max_norm
    )
