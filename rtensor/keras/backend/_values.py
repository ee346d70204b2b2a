"""Variables, placeholders, constants and random tensors, whose dtype is by default `floatx`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.conversion import is_tensor
from rtensor._engine.core.eager import EagerValue
from rtensor._engine.core.errors import reject_unsupported
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import casts, constants, random
from rtensor._engine.ops.sparse import sparse_placeholder
from rtensor._engine.ops.sparse_tensor import SparseTensor
from rtensor._engine.variables.sharing import per_graph_instance
from rtensor._engine.variables.variable import Variable
from rtensor.keras.backend._state import GraphState, floatx, get_session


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
        if not executing_eagerly():
            per_graph_instance(GraphState).new_variables.append(made)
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
    return (sparse_placeholder if sparse else constants.placeholder)(dtype or floatx(), shape, name)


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


def _seed(seed: int | None) -> int:
    """Keras draws its seeds from NumPy's global generator, so that `np.random.seed` makes a program repeat."""
    return np.random.randint(10_000_000) if seed is None else seed


def random_normal(shape: Any, mean: Any = 0.0, stddev: Any = 1.0, dtype: Any = None, seed: int | None = None) -> Tensor:
    """`tf.random_normal`."""
    return random.random_normal(shape, mean, stddev, dtype or floatx(), _seed(seed))


def truncated_normal(
    shape: Any, mean: Any = 0.0, stddev: Any = 1.0, dtype: Any = None, seed: int | None = None
) -> Tensor:
    """`tf.truncated_normal`."""
    return random.truncated_normal(shape, mean, stddev, dtype or floatx(), _seed(seed))


def random_uniform(
    shape: Any, minval: Any = 0.0, maxval: Any = 1.0, dtype: Any = None, seed: int | None = None
) -> Tensor:
    """`tf.random_uniform`."""
    return random.random_uniform(shape, minval, maxval, dtype or floatx(), _seed(seed))


def random_binomial(shape: Any, p: Any = 0.0, dtype: Any = None, seed: int | None = None) -> Tensor:
    """Ones with probability `p`, and otherwise zeros."""
    return casts.cast(random_uniform(shape, dtype=dtype, seed=seed) <= p, dtype or floatx())
