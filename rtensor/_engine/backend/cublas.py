"""cuBLAS's matrix product. It is called directly, because CuPy's wrappers refuse to be recorded in a CUDA graph."""

from __future__ import annotations

import ctypes
import functools
import importlib
from ctypes import c_double, c_float, c_int, c_longlong, c_size_t, c_void_p
from typing import Any, NamedTuple

import numpy as np

from rtensor._engine.backend.cuda import Failure, Gpu

#: The most that a size or a leading dimension can be.
LARGEST = 2**31 - 1
_ALLOCATION_FAILED = 3
#: With memory of its own to work in, cuBLAS allocates none while a graph is recorded.
_WORKSPACE_BYTES = 32 * 2**20


class Layout(NamedTuple):
    """How a batch of matrices lies in memory, in elements."""

    by_columns: bool
    #: From one row to the next, or from one column.
    pitch: int
    #: From one matrix to the next.
    stride: int


class Product(NamedTuple):
    dtype: np.dtype[Any]
    count: int  # type: ignore[assignment]
    rows: int
    depth: int
    columns: int
    result: Layout  # by rows
    left: Layout
    right: Layout

    def queue(self, gpu: Gpu, result: int, left: int, right: int) -> None:
        """cuBLAS stores matrices by columns, so it is asked for the transpose: `right.T @ left.T`."""
        library, handle, _ = _started(gpu)
        letter, number = ("S", c_float) if self.dtype.itemsize == 4 else ("D", c_double)

        def operand(address: int, layout: Layout) -> tuple[Any, ...]:
            return c_void_p(address), c_int(layout.pitch), *[c_longlong(layout.stride)] * (self.count > 1)

        multiply = library[f"cublas{letter}gemm{'StridedBatched' if self.count > 1 else '_v2'}"]
        _check(multiply(
            handle, *map(c_int, (self.right.by_columns, self.left.by_columns, self.columns, self.rows, self.depth)),
            ctypes.byref(number(1)), *operand(right, self.right), *operand(left, self.left),
            ctypes.byref(number(0)), *operand(result, self.result), *[c_int(self.count)] * (self.count > 1),
        ))  # fmt: skip


def _check(status: int) -> None:
    if status:
        raise (MemoryError if status == _ALLOCATION_FAILED else Failure)(f"cuBLAS gave the status {status}.")


@functools.cache
def _started(gpu: Gpu) -> tuple[ctypes.CDLL, c_void_p, Any]:
    """The library, a handle for the GPU's stream, and its workspace. The default arithmetic has no TensorFloat-32."""
    library = ctypes.CDLL(importlib.import_module("cuda.pathfinder").load_nvidia_dynamic_lib("cublas").abs_path)
    handle, workspace = c_void_p(), gpu.empty((_WORKSPACE_BYTES,), np.dtype(np.uint8))
    _check(library.cublasCreate_v2(ctypes.byref(handle)))
    _check(library.cublasSetStream_v2(handle, c_void_p(gpu.stream.ptr)))  # which resets the workspace, so it is first
    _check(library.cublasSetWorkspace_v2(handle, c_void_p(workspace.address), c_size_t(_WORKSPACE_BYTES)))
    return library, handle, workspace
