"""The kernel writer of each op that is compiled, but is neither elementwise nor a reduction.

A writer adds the stages of one node to a `Program`. One that uses only `Program` and `Nest` serves every device.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from rtensor._engine.compiler import (
    convolutions,
    copies,
    handle_kernels,
    indexing,
    products,
    random,
    ranks,
    resampling,
    rows,
    scalars,
    scans,
    scatters,
    windows,
)
from rtensor._engine.compiler.cpu import lu, panels, small_matrices, triangles
from rtensor._engine.compiler.program import Program
from rtensor._engine.core.dtypes import COMPILED, COMPILED_FLOAT, DType
from rtensor._engine.passes.graph import Node
from rtensor._engine.passes.views import Views


class Writer(NamedTuple):
    write: Callable[[Program, Node, Views], None]
    #: What the outputs may be.
    dtypes: frozenset[DType] = COMPILED
    #: Of those, the ones on a GPU.
    gpu_dtypes: frozenset[DType] = COMPILED
    gpu_only: bool = False
    cpu_only: bool = False
    #: Whether, on the CPU, the code is quicker for this node than NumPy's.
    is_quicker: Callable[[Node], bool] = lambda node: True


def _unless_small(write: Callable[[Program, Node, Views], None]) -> Callable[[Program, Node, Views], None]:
    def write_by_size(program: Program, node: Node, views: Views) -> None:
        (small_matrices.write if not program.is_gpu and small_matrices.fits(node) else write)(program, node, views)

    return write_by_size


def _on_matrices(
    write: Callable[[Program, Node, Views], None], is_quicker: Callable[[Node], bool] = lambda node: True
) -> Writer:
    return Writer(_unless_small(write), COMPILED_FLOAT, cpu_only=True, is_quicker=is_quicker)


_ON_SMALL_MATRICES = Writer(small_matrices.write, COMPILED_FLOAT, cpu_only=True, is_quicker=small_matrices.fits)


def _in_order(combine: Callable[..., Any], dtypes: frozenset[DType] = COMPILED) -> Writer:
    return Writer(functools.partial(scatters.write_in_order, combine), dtypes, cpu_only=True)


WRITERS = {
    "ConcatV2": Writer(copies.write_concat),
    "Cumsum": Writer(scans.write_cumsum),
    "Pack": Writer(copies.write_stack),
    "Pad": Writer(copies.write_pad),
    "PadV2": Writer(copies.write_pad),
    "Reshape": Writer(copies.write_reshape),
    "StridedSliceGrad": Writer(copies.write_slice_gradient),
    "RandomStandardNormal": Writer(random.write_normal),
    "RandomUniform": Writer(random.write_uniform),
    # Arrays of indices
    "GatherNd": Writer(indexing.write_gather_nd),
    "GatherV2": Writer(indexing.write_gather),
    "ScatterNd": Writer(indexing.write_scatter_nd, COMPILED_FLOAT),
    "UnsortedSegmentSum": Writer(indexing.write_segment_sum, COMPILED_FLOAT),
    "OneHot": Writer(ranks.write_one_hot),
    "SparseTensorDenseMatMul": Writer(scatters.write_sparse_product, COMPILED_FLOAT),
    "_Resample": Writer(resampling.write_resample, COMPILED_FLOAT),
    # Scatters
    **dict.fromkeys(
        (f"{kind}{change}" for kind in ("Scatter", "ScatterNd", "TensorScatter") for change in ("Add", "Sub")),
        Writer(scatters.write_add, gpu_dtypes=COMPILED_FLOAT),
    ),
    "ScatterDiv": _in_order(operator.truediv, COMPILED_FLOAT),
    "ScatterMax": _in_order(scalars.maximum),
    "ScatterMin": _in_order(scalars.minimum),
    "ScatterMul": _in_order(operator.mul),
    "ScatterNdUpdate": _in_order(scatters.latest),
    "ScatterUpdate": Writer(scatters.write_update),
    "TensorScatterUpdate": _in_order(scatters.latest),
    # The largest of a row
    "ArgMax": Writer(ranks.write_winner, cpu_only=True, is_quicker=ranks.scans_few),
    "ArgMin": Writer(ranks.write_winner, cpu_only=True, is_quicker=ranks.scans_few),
    "TopKV2": Writer(ranks.write_top_k, cpu_only=True, is_quicker=ranks.keeps_few),
    # Factorisations and solves. `eliminations.py` makes the ops on LU factors.
    "Cholesky": _on_matrices(triangles.write_cholesky, is_quicker=triangles.stays_in_cache),
    "CholeskyGrad": _on_matrices(triangles.write_cholesky_gradient),
    "LogMatrixDeterminant": _ON_SMALL_MATRICES,
    "LuFactors": Writer(lu.write_factors, cpu_only=True),
    "LuLogMatrixDeterminant": _on_matrices(lu.write_determinant),
    "LuMatrixDeterminant": _on_matrices(lu.write_determinant),
    "LuMatrixInverse": _on_matrices(lu.write_inverse),
    "LuMatrixSolve": _on_matrices(lu.write_solve),
    "MatrixDeterminant": _ON_SMALL_MATRICES,
    "MatrixInverse": _ON_SMALL_MATRICES,
    "MatrixSolve": _ON_SMALL_MATRICES,
    "MatrixTriangularSolve": _on_matrices(triangles.write_triangular_solve, is_quicker=triangles.stays_in_cache),
    # Products and windows
    "AvgPool": Writer(windows.write_average_pool, COMPILED_FLOAT),
    "AvgPoolGrad": Writer(windows.write_average_pool_gradient, COMPILED_FLOAT),
    "BatchMatMulV2": Writer(_unless_small(products.write_matrix_product), COMPILED_FLOAT),
    "Conv2D": Writer(convolutions.write_convolution, COMPILED_FLOAT),
    "Conv2DBackpropFilter": Writer(convolutions.write_filter_gradient, COMPILED_FLOAT),
    "Conv2DBackpropInput": Writer(convolutions.write_input_gradient, COMPILED_FLOAT),
    "MatMul": Writer(_unless_small(products.write_matrix_product), COMPILED_FLOAT),
    "MaxPool": Writer(windows.write_max_pool, COMPILED_FLOAT),
    "MaxPoolGrad": Writer(windows.write_max_pool_gradient, COMPILED_FLOAT),
    # The compiler's own ops, from `handles.py`, `buffers.py`, `picks.py` and `loop_products.py`
    "AddProduct": Writer(panels.write_added_product, COMPILED_FLOAT, cpu_only=True),
    "HandleLoad": Writer(handle_kernels.write_load, cpu_only=True),
    "HandleLocate": Writer(handle_kernels.write_locate, cpu_only=True),
    "HandleResize": Writer(handle_kernels.write_resize, cpu_only=True),
    "HandleStore": Writer(handle_kernels.write_store, cpu_only=True),
    "ListRead": Writer(rows.write_row_read),
    "ListRoom": Writer(rows.write_empty_buffer),
    "ListWrite": Writer(rows.write_item_store),
    "Pick": Writer(rows.write_row_read),
    "Place": Writer(rows.write_row_in_zeros),
    # From `sparse_updates.py` and `transfers.py`
    "LastEqual": Writer(scatters.write_last_equal),
    "Upload": Writer(copies.write_upload, gpu_only=True),
}


GPU_WRITERS = {op_type: writer for op_type, writer in WRITERS.items() if not writer.cpu_only}
CPU_WRITERS = {op_type: writer for op_type, writer in WRITERS.items() if not writer.gpu_only}


def writer_for(kind: type[Program], node: Node) -> Writer | None:
    return (GPU_WRITERS if kind.is_gpu else CPU_WRITERS).get(node.type)
