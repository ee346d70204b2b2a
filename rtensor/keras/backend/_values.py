"""Variables, placeholders and constants, whose dtype is by default `floatx`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np

from rtensor._engine.core.conversion import is_tensor
from rtensor._engine.core.eager import EagerValue
from rtensor._engine.core.errors import reject_unsupported
from rtensor._engine.core.modes import init_scope, outside_functions
from rtensor._engine.core.scopes import GraphKeys, get_collection_ref
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import casts, constants, matrices, state
from rtensor._engine.ops.build import tensors_within
from rtensor._engine.ops.sparse import sparse_placeholder, to_dense
from rtensor._engine.ops.sparse_tensor import SparseTensor
from rtensor._engine.variables.variable import Variable
from rtensor.keras.backend._settings import floatx
from rtensor.keras.backend._state import get_graph, get_session, track_variable
from rtensor.train.moving_averages import assign_moving_average


def sparse_parts(matrix: Any) -> tuple[Any, Any, Any]:
    """The indices, values and shape of a sparse matrix of SciPy's."""
    entries = matrix.tocoo()
    return np.column_stack([entries.row, entries.col]).astype(np.int64), entries.data, entries.shape


def variable(value: Any, dtype: Any = None, name: str | None = None, constraint: Any = None) -> Any:
    """A resource variable, which `get_session` initialises; or for a sparse matrix, a `SparseTensor`."""
    made: Any
    if hasattr(value, "tocoo"):
        made = SparseTensor(*sparse_parts(value))
    else:
        made = Variable(value, dtype=dtype or floatx(), name=name, constraint=constraint, use_resource=True)
        track_variable(made)
    if hasattr(value, "shape"):
        made._keras_shape = tuple(made.shape.as_list())
    return made


def constant(value: Any, dtype: Any = None, shape: Any = None, name: str | None = None) -> Tensor:
    """`tf.constant`."""
    return constants.constant(value, dtype or floatx(), shape, name or "Const")


def placeholder(
    shape: Any = None,
    ndim: int | None = None,
    dtype: Any = None,
    sparse: bool = False,
    name: str | None = None,
    ragged: bool = False,
) -> Any:
    """A placeholder of this shape, or else of this rank."""
    reject_unsupported("tf.keras.backend.placeholder", ragged=ragged or None)
    shape = (None,) * ndim if ndim and not shape else shape
    with get_graph().as_default():
        return (sparse_placeholder if sparse else constants.placeholder)(dtype or floatx(), shape, name)


def is_placeholder(x: Any) -> bool:
    """Whether `x` has no value unless it is fed."""
    x = x.values if isinstance(x, SparseTensor) else x
    return getattr(getattr(x, "op", None), "type", None) == "Placeholder"


def is_keras_tensor(x: Any) -> bool:
    """Whether a tensor has come from `Input` or from a layer."""
    if not is_tensor(x):
        raise ValueError(f"Expected a tensor, but got a {type(x).__name__}.")
    return hasattr(x, "_keras_history")


def _filled(fill: Callable[..., Tensor], shape: Any, dtype: Any, name: str | None) -> Any:
    with init_scope() if not tensors_within(shape) else nullcontext():
        values = fill(shape, dtype or floatx(), name)
        return variable(values, dtype, name) if all(values.shape.as_list()) else values


def zeros(shape: Any, dtype: Any = None, name: str | None = None) -> Any:
    """A variable of zeros; or a tensor, if only a run can tell the shape."""
    return _filled(constants.zeros, shape, dtype, name)


def ones(shape: Any, dtype: Any = None, name: str | None = None) -> Any:
    """A variable of ones; or a tensor, if only a run can tell the shape."""
    return _filled(constants.ones, shape, dtype, name)


def eye(size: int, dtype: Any = None, name: str | None = None) -> Any:
    """A variable that starts as an identity matrix."""
    return variable(matrices.eye(size, dtype=dtype or floatx()), dtype, name)


def zeros_like(x: Any, dtype: Any = None, name: str | None = None) -> Tensor:
    """`tf.zeros_like`."""
    return constants.zeros_like(x, dtype, name)


def ones_like(x: Any, dtype: Any = None, name: str | None = None) -> Tensor:
    """`tf.ones_like`."""
    return constants.ones_like(x, dtype, name)


def update(x: Any, new_x: Any) -> Any:
    """`tf.assign`."""
    return state.assign(x, new_x)


def update_add(x: Any, increment: Any) -> Any:
    """`tf.assign_add`."""
    return state.assign_add(x, increment)


def update_sub(x: Any, decrement: Any) -> Any:
    """`tf.assign_sub`."""
    return state.assign_sub(x, decrement)


def moving_average_update(x: Any, value: Any, momentum: Any) -> Any:
    """An op that makes `x` the moving average of `value`, without a bias towards zero."""
    count = len(variables := get_collection_ref(GraphKeys.GLOBAL_VARIABLES))
    moved = assign_moving_average(x, value, momentum)
    for helper in variables[count:]:
        track_variable(helper)
    return moved


def eval(x: Any) -> Any:
    """The value of a variable or a tensor, as a dense array."""
    return get_value(to_dense(x) if isinstance(x, SparseTensor) else x)


def cast_to_floatx(x: Any) -> Any:
    """An array or a tensor of the default dtype."""
    return casts.cast(x, floatx()) if is_tensor(x) else np.asarray(x, floatx())


def get_value(x: Any) -> Any:
    """The value of a variable or a tensor."""
    return batch_get_value([x])[0] if is_tensor(x) else x


def batch_get_value(tensors: Sequence[Any]) -> list[Any]:
    """The values of several, from one run."""
    if all(isinstance(x, EagerValue) for x in tensors):
        return [x.numpy() for x in tensors]
    return list(get_session(tensors).run(tensors))


def set_value(x: Any, value: Any) -> None:
    """Give a variable a value now."""
    batch_set_value([(x, value)])


def batch_set_value(tuples: Iterable[tuple[Any, Any]]) -> None:
    """Give several variables their values, in one run."""
    updates, feeds = [], {}
    for x, value in tuples:
        array = np.asarray(value, x.dtype.as_numpy_dtype)
        if isinstance(x, EagerValue):
            with outside_functions():
                x.assign(array)  # type: ignore[attr-defined]
            continue
        if not hasattr(x, "_assign_op"):  # kept, so that the graph does not grow with each call
            with x.graph.as_default(), x.graph.control_dependencies(None):
                x._assign_placeholder = constants.placeholder(x.dtype.base_dtype, x.shape)
                x._assign_op = x.assign(x._assign_placeholder, read_value=False)
        updates.append(x._assign_op)
        feeds[x._assign_placeholder] = array
    if updates:
        get_session(updates).run(updates, feeds)
