"""Changing some rows or elements of a variable or of a copy of a tensor."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from rtensor._engine.core import attr
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dtypes import ANY, NUMERIC, REAL, DType
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import OpDef, OtherName, indices, ref, register
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import apply
from rtensor._engine.ops.constants import zeros_like
from rtensor._engine.ops.elementwise import Formula, Gradients
from rtensor._engine.ops.gathering import addressed_shape, as_rows, check_indices, combining_rows, gather_nd
from rtensor._engine.ops.gradient_rules import drop_gradient
from rtensor._engine.ops.shape_rules import merged, with_rank_from

#: Makes a change in an array, in one call into C. It cannot fail, and holds its own copy of what it writes.
Patch: TypeAlias = Callable[[], None]
#: `write(xp, target, rows, updates)` gives the patch for `target[rows]`. `rows` is a vector, and may have repeats.
_Write: TypeAlias = Callable[[Any, Array, Array, Array], Patch]


class Patching:
    """The kernel of an op that changes a few elements of its first `count` inputs, which a plan may then do in place.

    `prepare` takes the kernel's arguments, makes every check, and gives a `Patch` for each of those contiguous inputs.
    """

    def __init__(self, prepare: Callable[..., list[Patch]], count: int = 1) -> None:
        self.prepare, self._count = prepare, count

    def __call__(self, xp: Any, *inputs: Array, **attrs: Any) -> Any:
        results = [xp.array(old, order="C") for old in inputs[: self._count]]
        for patch in self.prepare(xp, *results, *inputs[self._count :], **attrs):
            patch()
        return results if len(results) > 1 else results[0]


def replacing_rows(xp: Any, target: Array, rows: Array, updates: Array) -> Patch:
    return functools.partial(operator.setitem, target, rows, updates)


def _combining(ufunc: str) -> _Write:
    return functools.partial(combining_rows, ufunc)


def _dividing(xp: Any, target: Array, rows: Array, updates: Array) -> Patch:
    if target.dtype.kind in "fc":
        return combining_rows("divide", xp, target, rows, updates)
    if not updates.all():
        raise Refusal("got an integer division by zero")
    # Integers round towards zero, so magnitudes and signs go separately.
    touched, slots = xp.unique(rows, return_inverse=True)
    unsigned, signs = f"u{target.itemsize}", xp.sign(target[touched])
    magnitudes = xp.abs(target[touched]).astype(unsigned)
    xp.floor_divide.at(magnitudes, slots, xp.abs(updates).astype(unsigned))
    xp.multiply.at(signs, slots, xp.sign(updates))
    return replacing_rows(xp, target, touched, magnitudes.astype(target.dtype) * signs)


def _rows_shape(variable: Static, positions: Static, updates: Static) -> Dims:
    dims = with_rank_from(variable, 1, "ref")
    if dims is not None and positions.dims is not None and updates.dims != ():
        merged(positions.dims + dims[1:], updates.dims)
    return dims


def _on_variable(write: _Write, on_resource: OtherName) -> dict[str, Any]:
    """The fields of an op that writes to a variable."""
    overwrites = write is replacing_rows
    attrs = {"use_locking": attr.bool(overwrites).node_only}
    return {"attrs": attrs, "output_names": ("output_ref",), "other_names": (on_resource,), "overwrites": overwrites}


def _scatter_rows(op_type: str, dtypes: frozenset[DType], write: _Write) -> None:
    def prepare(xp: Any, variable: Array, positions: Array, updates: Array) -> list[Patch]:
        check_indices(positions, len(variable))
        rows = positions.flatten()
        values = xp.array(updates).reshape((len(rows), *variable.shape[1:]) if updates.ndim else ())
        return [write(xp, variable, rows, values)]

    inputs = (ref("ref"), indices("indices"), "updates")
    # TensorFlow stops a gradient at the arithmetic ones, and refuses it at the others.
    gradient = None if op_type in ("ScatterUpdate", "ScatterMin", "ScatterMax") else drop_gradient
    register(OpDef(
        op_type, inputs, _rows_shape, Patching(prepare), dtypes=dtypes, gradient=gradient, allocates=True,
        **_on_variable(write, OtherName(f"Resource{op_type}", "resource:ref indices updates", {}, ())),
    ))  # fmt: skip


_scatter_rows("ScatterUpdate", ANY, replacing_rows)
_scatter_rows("ScatterAdd", NUMERIC, _combining("add"))
_scatter_rows("ScatterSub", NUMERIC, _combining("subtract"))
_scatter_rows("ScatterMul", NUMERIC, _combining("multiply"))
_scatter_rows("ScatterDiv", NUMERIC, _dividing)
_scatter_rows("ScatterMin", REAL, _combining("minimum"))
_scatter_rows("ScatterMax", REAL, _combining("maximum"))


def scatter_update(ref: Any, indices: Any, updates: Any, use_locking: bool = True, name: str | None = None) -> Tensor:
    """An op that sets `ref[indices] = updates`. Where an index repeats, the last wins."""
    return apply("ScatterUpdate", ref, indices, updates, name=name, use_locking=bool(use_locking))


def scatter_add(ref: Any, indices: Any, updates: Any, use_locking: bool = False, name: str | None = None) -> Tensor:
    """An op that does `ref[indices] += updates`, once for each time that an index appears."""
    return apply("ScatterAdd", ref, indices, updates, name=name, use_locking=bool(use_locking))


def scatter_sub(ref: Any, indices: Any, updates: Any, use_locking: bool = False, name: str | None = None) -> Tensor:
    """An op that does `ref[indices] -= updates`, once for each time that an index appears."""
    return apply("ScatterSub", ref, indices, updates, name=name, use_locking=bool(use_locking))


def scatter_mul(ref: Any, indices: Any, updates: Any, use_locking: bool = False, name: str | None = None) -> Tensor:
    """An op that does `ref[indices] *= updates`, once for each time that an index appears."""
    return apply("ScatterMul", ref, indices, updates, name=name, use_locking=bool(use_locking))


def scatter_div(ref: Any, indices: Any, updates: Any, use_locking: bool = False, name: str | None = None) -> Tensor:
    """An op that does `ref[indices] /= updates`, once for each time that an index appears. Integers truncate."""
    return apply("ScatterDiv", ref, indices, updates, name=name, use_locking=bool(use_locking))


def scatter_min(ref: Any, indices: Any, updates: Any, use_locking: bool = False, name: str | None = None) -> Tensor:
    """An op that lowers `ref[indices]` to `updates`, where those are smaller."""
    return apply("ScatterMin", ref, indices, updates, name=name, use_locking=bool(use_locking))


def scatter_max(ref: Any, indices: Any, updates: Any, use_locking: bool = False, name: str | None = None) -> Tensor:
    """An op that raises `ref[indices]` to `updates`, where those are larger."""
    return apply("ScatterMax", ref, indices, updates, name=name, use_locking=bool(use_locking))


def _slices_shape(variable: Static, positions: Static, updates: Static) -> Dims:
    merged(addressed_shape(variable.dims, positions), updates.dims)
    return variable.dims


def _scatter_slices(suffix: str, dtypes: frozenset[DType], write: _Write, slopes: Formula) -> None:
    """Register the op that writes to a variable, and the one that gives a changed copy of a tensor."""

    def prepare(xp: Any, whole: Array, positions: Array, updates: Array) -> list[Patch]:
        merged_axes, rows = as_rows(xp, whole, positions)
        values = xp.array(updates).reshape(len(rows), *merged_axes.shape[1:])
        return [write(xp, merged_axes, rows, values)]

    def gradient(op: Operation, upstream: Tensor) -> Gradients:
        _, positions, updates = op.inputs
        of_tensor, of_updates = slopes(upstream, gather_nd(upstream, positions), positions, updates)
        return of_tensor, None, of_updates

    locking = {"use_locking": attr.bool(True).node_only}
    register(OpDef(
        f"ScatterNd{suffix}", (ref("ref"), indices("indices"), "updates"), _slices_shape,
        Patching(prepare), dtypes=dtypes, gradient=drop_gradient, allocates=True,
        **_on_variable(write, OtherName(f"ResourceScatterNd{suffix}", attrs=locking, output_names=())),
    ))  # fmt: skip
    register(OpDef(
        f"TensorScatter{suffix}", ("tensor", indices("indices"), "updates"), _slices_shape,
        Patching(prepare), dtypes=dtypes, gradient=gradient, allocates=True,
        other_names=(OtherName("ScatterNdNonAliasingAdd", "input:tensor indices updates"),) if suffix == "Add" else (),
    ))  # fmt: skip


def _update_slopes(upstream: Tensor, picked: Tensor, positions: Tensor, updates: Tensor) -> Gradients:
    return tensor_scatter_nd_update(upstream, positions, zeros_like(updates)), picked


_scatter_slices("Update", ANY, replacing_rows, _update_slopes)
_scatter_slices("Add", NUMERIC, _combining("add"), lambda upstream, picked, *_: (upstream, picked))
_scatter_slices("Sub", NUMERIC, _combining("subtract"), lambda upstream, picked, *_: (upstream, -picked))


def scatter_nd_update(
    ref: Any, indices: Any, updates: Any, use_locking: bool = True, name: str | None = None
) -> Tensor:
    """An op that sets the elements or slices of `ref` whose coordinates run along the last axis of `indices`."""
    return apply("ScatterNdUpdate", ref, indices, updates, name=name, use_locking=bool(use_locking))


def scatter_nd_add(ref: Any, indices: Any, updates: Any, use_locking: bool = False, name: str | None = None) -> Tensor:
    """Like `scatter_nd_update`, but it adds."""
    return apply("ScatterNdAdd", ref, indices, updates, name=name, use_locking=bool(use_locking))


def scatter_nd_sub(ref: Any, indices: Any, updates: Any, use_locking: bool = False, name: str | None = None) -> Tensor:
    """Like `scatter_nd_update`, but it subtracts."""
    return apply("ScatterNdSub", ref, indices, updates, name=name, use_locking=bool(use_locking))


def tensor_scatter_nd_update(tensor: Any, indices: Any, updates: Any, name: str | None = None) -> Tensor:
    """A copy of `tensor`, with `updates` at the coordinates that run along the last axis of `indices`."""
    return apply("TensorScatterUpdate", tensor, indices, updates, name=name)


def tensor_scatter_nd_add(tensor: Any, indices: Any, updates: Any, name: str | None = None) -> Tensor:
    """Like `tensor_scatter_nd_update`, but it adds."""
    return apply("TensorScatterAdd", tensor, indices, updates, name=name)


def tensor_scatter_nd_sub(tensor: Any, indices: Any, updates: Any, name: str | None = None) -> Tensor:
    """Like `tensor_scatter_nd_update`, but it subtracts."""
    return apply("TensorScatterSub", tensor, indices, updates, name=name)


tensor_scatter_update = tensor_scatter_nd_update
tensor_scatter_add = tensor_scatter_nd_add
tensor_scatter_sub = tensor_scatter_nd_sub
