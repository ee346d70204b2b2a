"""`einsum`, as transposes, reshapes and matrix products."""

from __future__ import annotations

import math
import re
import string
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from rtensor._engine.core.conversion import declared_dtype
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import arithmetic, matrices, products, reductions, shapes
from rtensor._engine.ops.build import operand

_LABELS = re.compile(r"[a-zA-Z]*(\.\.\.[a-zA-Z]*)?")


class _Term(NamedTuple):
    """A tensor with a letter for each axis."""

    tensor: Tensor
    labels: str

    def ordered(self, labels: str) -> Tensor:
        if labels == self.labels:
            return self.tensor
        return shapes.transpose(self.tensor, [self.labels.index(label) for label in labels])


def einsum(equation: str, *inputs: Any, **kwargs: Any) -> Tensor:
    """A sum of products in index notation: `"ij,jk->ik"` is the matrix product. `...` stands for any further axes.

    Without `->`, the result has the labels that appear once, in alphabetical order. Inputs are multiplied from left
    to right, and their ranks must be known. The only keyword is `name`.
    """
    name = kwargs.pop("name", None)
    if kwargs:
        raise TypeError(f"tf.einsum got unexpected keyword arguments: {', '.join(sorted(kwargs))}.")
    with name_scope(name, "einsum", inputs):
        dtype = next(filter(None, map(declared_dtype, inputs)), None)
        terms, wanted = _parse(equation.replace(" ", ""), [operand(x, dtype) for x in inputs])
        if "->" not in equation and [len(term.labels) for term in terms] == [2] and not wanted:
            return matrices.trace(terms[0].tensor)
        result, *others = map(_without_repeats, terms)
        for index, term in enumerate(others, 1):
            result = _multiply(result, term, wanted + "".join(later.labels for later in others[index:]))
        if spare := [axis for axis, label in enumerate(result.labels) if label not in wanted]:
            kept = "".join(label for label in result.labels if label in wanted)
            result = _Term(reductions.reduce_sum(result.tensor, spare), kept)
        return result.ordered(wanted)


def _parse(equation: str, tensors: Sequence[Tensor]) -> tuple[list[_Term], str]:
    """The labelled inputs and the labels of the result, with unused letters in the place of each `...`."""
    left, arrow, wanted = equation.partition("->")
    written = left.split(",")
    if not all(map(_LABELS.fullmatch, [*written, wanted])):
        raise ValueError(f"The equation {equation!r} must look like 'ij,jk->ik', with at most one '...' in each term.")
    if len(written) != len(tensors):
        raise ValueError(f"The equation {equation!r} needs {len(written)} inputs, but got {len(tensors)}.")
    unused = "".join(letter for letter in string.ascii_letters if letter not in equation)
    terms, batch = [], ""
    for x, labels in zip(tensors, written, strict=True):
        if x._dims is None and (len(tensors) > 1 or "..." in labels):
            raise ValueError(f"tf.einsum needs to know the rank of {x.name}. Declare it with set_shape.")
        extra = 0 if x._dims is None else len(x._dims) - len(labels.replace("...", ""))
        if not 0 <= extra <= (len(unused) if "..." in labels else 0):
            raise ValueError(f"The term {labels!r} of {equation!r} does not fit a tensor of shape {x.shape}.")
        hidden = unused[len(unused) - extra :]
        batch = max(batch, hidden, key=len)
        terms.append(_Term(x, labels.replace("...", hidden)))
    if not arrow:
        wanted = "..." + "".join(sorted(label for label, n in Counter(left).items() if n == 1 and label.isalpha()))
    wanted = wanted.replace("...", batch)
    if len(set(wanted)) < len(wanted) or not set(wanted) <= set(left + batch):
        raise ValueError(f"Each label of the result of {equation!r} must appear there once, and in some input.")
    return terms, wanted


def _check_equal(label: str, *sizes: int | None) -> None:
    if len(set(sizes) - {None}) > 1:
        raise ValueError(f"tf.einsum got the sizes {' and '.join(map(str, sizes))} for the label {label!r}.")


def _without_repeats(term: _Term) -> _Term:
    """The diagonal along each label that stands for several axes."""
    while label := next((label for label in term.labels if term.labels.count(label) > 1), None):
        pair = [term.labels.index(label), term.labels.rindex(label)]
        _check_equal(label, *(term.tensor.shape[axis].value for axis in pair))
        rest = [axis for axis in range(len(term.labels)) if axis not in pair]
        diagonal = matrices.matrix_diag_part(shapes.transpose(term.tensor, rest + pair))
        term = _Term(diagonal, "".join(term.labels[axis] for axis in rest) + label)
    return term


def _multiply(left: _Term, right: _Term, needed: str) -> _Term:
    """The product, summed over the shared labels that are not `needed` later."""
    on_left, on_right = set(left.labels), set(right.labels)
    shared = on_left & on_right
    batch, summed, rows, columns = (
        "".join(sorted(group))
        for group in (shared & set(needed), shared - set(needed), on_left - shared, on_right - shared)
    )
    for label in summed:
        _check_equal(label, *(term.tensor.shape[term.labels.index(label)].value for term in (left, right)))
    x, y = left.ordered(batch + rows + summed), right.ordered(batch + summed + columns)
    if not summed:
        for _ in columns:
            x = shapes.expand_dims(x, -1)
        for _ in rows:
            y = shapes.expand_dims(y, len(batch))
        return _Term(arithmetic.multiply(x, y), batch + rows + columns)
    x_sizes = _sizes(x)
    height, depth = math.prod(x_sizes[len(batch) : -len(summed)]), math.prod(x_sizes[-len(summed) :])
    x = _reshaped(x, [*x_sizes[: len(batch)], height, depth])
    y_sizes = _sizes(y)
    column_sizes = y_sizes[len(batch + summed) :]
    y = _reshaped(y, [*y_sizes[: len(batch)], depth, math.prod(column_sizes)])
    batch_sizes = [b if a == 1 else a for a, b in zip(x_sizes[: len(batch)], y_sizes, strict=False)]
    product = _reshaped(products.matmul(x, y), [*batch_sizes, *x_sizes[len(batch) : -len(summed)], *column_sizes])
    return _Term(product, batch + rows + columns)


def _sizes(x: Tensor) -> list[Any]:
    """A number for each size that is known, and a tensor for each other."""
    sizes = x.shape.as_list()
    if None not in sizes:
        return sizes
    in_run = shapes.shape(x)
    return [in_run[axis] if size is None else size for axis, size in enumerate(sizes)]


def _reshaped(x: Tensor, sizes: list[Any]) -> Tensor:
    return x if tuple(sizes) == x._dims else shapes.reshape(x, sizes)
