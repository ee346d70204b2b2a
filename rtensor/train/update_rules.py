"""From the formula of an optimiser's step to its dense op and its sparse op."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from rtensor._engine.core import attr
from rtensor._engine.core.attr import Attr
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dtypes import FLOAT, as_dtype, float64
from rtensor._engine.core.opdef import Input, OpDef, OtherName, indices, ref, register
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import casts, shapes
from rtensor._engine.ops.build import apply, convert
from rtensor._engine.ops.elementwise import Formula
from rtensor._engine.ops.gathering import check_indices, scatter_nd
from rtensor._engine.ops.indexed_slices import IndexedSlices
from rtensor._engine.ops.scatter import Patch, Patching, replacing_rows
from rtensor._engine.ops.shape_rules import equal_shapes, merged, with_rank, with_rank_from
from rtensor._engine.variables.variable import Variable


def flushed(m: Any, average: Any) -> Any:
    """`average`, with 0 for what is subnormal in the processor's arithmetic, which has no float16.

    While its gradient is 0, an average decays until rounding holds it at a subnormal number for ever, and arithmetic
    on such numbers is many times slower.
    """
    least = np.finfo(np.float64 if as_dtype(average.dtype) is float64 else np.float32).smallest_normal
    return m.where(m.abs(average) < float(least), 0, average)


def averaged(m: Any, average: Any, value: Any, decay: Any) -> Any:
    """The next moving average."""
    return flushed(m, (value - average) * (1 - decay) + average)


def dense_gradient(grad: Tensor | IndexedSlices, var: Variable) -> Tensor:
    """A gradient with all of the variable's rows."""
    if not isinstance(grad, IndexedSlices):
        return grad
    rows = convert(grad.indices)
    shape = shapes.shape(var, out_type=rows.dtype.base_dtype)
    return scatter_nd(shapes.expand_dims(rows, -1), grad.values, shape)


class UpdateRule:
    """Registers `Apply<name>` and, if `sparse`, `SparseApply<name>`, which takes distinct indices after the gradient.

    `formula(m, *refs, *operands)` gives the new value of each ref. The operands are the gradient and scalars,
    which have the variable's dtype unless they are declared as an `Input`.
    A formula puts arrays to the left of scalars: there NumPy reuses a temporary for the result.
    """

    def __init__(
        self,
        name: str,
        refs: tuple[str, ...],
        operands: tuple[str | Input, ...],
        formula: Formula,
        *,
        gradient: str = "grad",
        sparse: bool = True,
        **attrs: Attr,
    ) -> None:
        self._name, self._refs, self._formula = name, refs, formula
        self._operands = [Input(operand) if isinstance(operand, str) else operand for operand in operands]
        self._gradient_at = len(refs) + operands.index(gradient)
        inputs: tuple[str | Input, ...] = (*map(ref, refs), *operands)

        def add(op_type: str, inputs: Any, shape: Any, kernel: Any, **fields: Any) -> None:
            register(OpDef(
                op_type, inputs, shape, kernel, dtypes=FLOAT, attrs=attr.LOCKING | attrs, output_names=("out",),
                other_names=(OtherName(f"Resource{op_type}", output_names=()),), allocates=True,
                is_optimizer_step=True, **fields,
            ))  # fmt: skip

        add(f"Apply{name}", inputs, self._dense_shape, formula, scalar=formula)
        if sparse:
            inputs = self._with_gradient(inputs, "grad", indices("indices"))
            add(f"SparseApply{name}", inputs, self._sparse_shape, Patching(self._row_patches, len(refs)))

    def _with_gradient(self, inputs: tuple[Any, ...], *gradient: Any) -> tuple[Any, ...]:
        return (*inputs[: self._gradient_at], *gradient, *inputs[self._gradient_at + 1 :])

    def _split_indices(self, inputs: tuple[Any, ...]) -> tuple[tuple[Any, ...], Any]:
        """The inputs of the sparse op as those of the dense one, and the indices."""
        at = self._gradient_at + 1
        return inputs[:at] + inputs[at + 1 :], inputs[at]

    def _dense_shape(self, *inputs: Static, **attrs: Any) -> list[Dims]:
        count = len(self._refs)
        for at, operand in enumerate(self._operands, count):
            if at != self._gradient_at:
                with_rank(inputs[at], 0, operand.name)
        return [equal_shapes(*inputs[:count], inputs[self._gradient_at])] * count

    def _sparse_shape(self, *inputs: Static, **attrs: Any) -> list[Dims]:
        inputs, rows = self._split_indices(inputs)
        count, dims = with_rank(rows, 1, "indices"), with_rank_from(inputs[0], 1, "var")
        merged(dims and count + dims[1:], inputs[self._gradient_at].dims)
        return self._dense_shape(*self._with_gradient(inputs, Static(None)))

    def _row_patches(self, xp: Any, *inputs: Array, **attrs: Any) -> list[Patch]:
        inputs, rows = self._split_indices(inputs)
        variables, operands = inputs[: len(self._refs)], inputs[len(self._refs) :]
        check_indices(rows, len(variables[0]))
        updated = self._formula(xp, *(xp.take(x, rows, 0) for x in variables), *operands, **attrs)
        pairs = zip(variables, updated if len(variables) > 1 else [updated], strict=True)
        return [replacing_rows(xp, variable, rows.copy(), new) for variable, new in pairs]

    def add_op(self, var: Variable, grad: Tensor | IndexedSlices, arguments: Mapping[str, Any]) -> Any:
        """Add the op that suits `grad`. `arguments` holds its other inputs and its attrs, by name."""
        attrs = dict(arguments)
        inputs = [var, *map(attrs.pop, self._refs[1:])]
        for operand in self._operands:
            if len(inputs) != self._gradient_at:
                dtype = var.dtype.base_dtype if operand.type == "T" else operand.type
                inputs.append(casts.cast(attrs.pop(operand.name), dtype))
            else:
                inputs += [grad.values, grad.indices] if isinstance(grad, IndexedSlices) else [grad]
        return apply(f"{'Sparse' * isinstance(grad, IndexedSlices)}Apply{self._name}", *inputs, **attrs)
