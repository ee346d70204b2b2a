"""Building a tape's steps as ops. Every result is a float64 vector in R's order, or a scalar."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

import rtensor as tf
from rtensor._engine.core.static import Array
from rtensor._engine.core.tensor import Tensor
from rtensor._rbridge.derivatives.model import split_like
from rtensor._rbridge.tracing.arrays import ARRAY_FUNCTIONS
from rtensor._rbridge.tracing.batches import batches
from rtensor._rbridge.tracing.elementwise import ELEMENTWISE
from rtensor._rbridge.tracing.recursions import Loop, with_loops
from rtensor._rbridge.tracing.special import Value
from rtensor._rbridge.tracing.tape import Operand, Step, Tape, read_tape

#: After this many slices of one element a vector is unstacked, because each slice has a gradient of its full length.
_MANY_SLICES = 8
#: From this length on, it pays to look for a transpose in place of a gather.
_LONG_GATHER = 1024


def build(parameters: Sequence[Tensor], *recording: Any, is_literal: bool, may_loop: bool) -> Tensor:
    """The result of a tape as a vector. If `is_literal`, it rounds as R does even where that loses digits."""
    tape = read_tape(*recording)
    with parameters[0].graph.as_default(), tf.name_scope("traced"), np.errstate(all="ignore"):
        builder = _Builder(parameters, with_loops(tape) if may_loop else tape, is_literal)
        return builder.vector(tape.result)


def values_at(result: Tensor, parameters: Sequence[Tensor], points: list[Any]) -> list[Array]:
    """The result at each point, or NaN where it is undefined."""

    def value_at(point: Any) -> Array:
        try:
            return np.asarray(session.run(result, dict(zip(parameters, split_like(point, parameters), strict=True))))
        except tf.errors.InvalidArgumentError:
            return np.full(_size(result), np.nan)

    with tf.Session(graph=result.graph) as session:
        session._state.policy = "never"
        return list(map(value_at, points))


class _Builder:
    """It adds the ops of a tape, and then reads any of its elements."""

    def __init__(self, parameters: Sequence[Tensor], tape: Tape, is_literal: bool) -> None:
        self._is_literal = is_literal
        self._tensors: list[Tensor] = []
        #: For each id, which tensor holds it, and where. Constants are in tensor -1.
        self._sources, self._positions = np.full(tape.id_count, -1), np.zeros(tape.id_count, np.int64)
        self._elements: dict[int, dict[int, Tensor]] = {}
        first = 1
        for piece in parameters:
            self._keep(piece, np.arange(first, first + _size(piece)))
            first += _size(piece)
        for batch in batches(tape):
            self._add(batch)

    def _keep(self, tensor: Tensor, ids: Array) -> None:
        self._sources[ids], self._positions[ids] = len(self._tensors), np.arange(len(ids))
        self._tensors.append(tf.identity(tensor) if self._is_literal else tensor)

    def _add(self, batch: list[Step]) -> None:
        first, ids = batch[0], np.concatenate([step.ids for step in batch])
        columns = [[step.operands[slot] for step in batch] for slot in range(len(first.operands))]
        if isinstance(first, Loop):
            result = self._loop(first)
        elif first.is_elementwise:
            operands = [self.read(_shortest(_recycled(column, batch))) for column in columns]
            result = ELEMENTWISE[first.function](*operands, *first.settings)
        else:
            rows = (len(batch),) if len(batch) > 1 else ()
            operands = [_shaped(self.read(Operand.joined(column)), (*rows, len(column[0].ids))) for column in columns]
            result = ARRAY_FUNCTIONS[first.function](*operands, *first.settings)
        self._keep(_shaped(result, (len(ids),) if len(ids) > 1 else ()), ids)

    def _loop(self, loop: Loop) -> Tensor:
        start, steady, *tables = loop.operands
        state = tuple(_shaped(self.read(start.at([i])), ()) for i in range(len(start.ids)))
        shared = [_shaped(self.read(steady.at([i])), ()) for i in range(len(steady.ids))]
        rows = [_shaped(self.read(x), (loop.turns, len(x.ids) // loop.turns)) for x in tables if len(x.ids)]
        results = loop.body.result
        kept = results.at(slice(len(state), None))

        def turn(count: Tensor, state: tuple[Tensor, ...], output: tf.TensorArray) -> Any:
            body = _Builder([*state, *shared, *(table[count] for table in rows)], loop.body, self._is_literal)
            following = tuple(_shaped(body.read(results.at([i])), ()) for i in range(len(state)))
            return count + 1, following, output.write(count, body.vector(kept))

        output = tf.TensorArray(tf.float64, loop.turns, element_shape=[len(kept.ids)])
        *_, output = tf.while_loop(lambda count, *_: count < loop.turns, turn, (0, state, output))
        return tf.reshape(output.stack(), [len(loop.ids)])

    def vector(self, operand: Operand) -> Tensor:
        return _shaped(self.read(operand), (len(operand.ids),))

    def read(self, operand: Operand) -> Value:
        sources, positions = self._sources[operand.ids], self._positions[operand.ids]
        if len(sources) == 1:
            return operand.values[0] if sources[0] < 0 else self._element(int(sources[0]), int(positions[0]))
        if (sources < 0).all():
            return operand.values
        if (sources == sources[0]).all():
            return _picked(self._tensors[sources[0]], positions)
        order = np.argsort(sources, kind="stable")
        pieces = []
        for part in np.split(order, np.flatnonzero(np.diff(sources[order])) + 1):
            pieces.append(self.read(operand.at(part)))
        if len(pieces) == len(order):
            return tf.stack([pieces[i] for i in np.argsort(order)])
        return _picked(tf.concat([_shaped(piece, (_size(piece),)) for piece in pieces], 0), np.argsort(order))

    def _element(self, source: int, position: int) -> Tensor:
        tensor, taken = self._tensors[source], self._elements.setdefault(source, {})
        if not tensor.shape.rank:
            return tensor
        if position not in taken:
            if len(taken) == _MANY_SLICES and _size(tensor) <= 100_000:
                taken.update(enumerate(tf.unstack(tensor)))
            else:
                taken[position] = tensor[position]
        return taken[position]


def _recycled(column: list[Operand], batch: list[Step]) -> Operand:
    if len(batch) == 1:
        return column[0]
    pairs = zip(column, (len(step.ids) for step in batch), strict=True)
    return Operand.joined([x if len(x.ids) == size else x.at(np.zeros(size, int)) for x, size in pairs])


def _shortest(operand: Operand) -> Operand:
    """One element, if all are the same."""
    ids, values = operand
    is_uniform = len(ids) > 1 and (ids == ids[0]).all() and (ids[0] or (values == values[0]).all())
    return operand.at(slice(1)) if is_uniform else operand


def _picked(tensor: Tensor, positions: Array) -> Tensor:
    """`tensor[positions]`, by the cheapest op that does it."""
    size, count, first = _size(tensor), len(positions), int(positions[0])
    if size == 1:
        return _shaped(tensor, (count,))
    if (np.diff(positions) == 1).all():
        return tensor if count == size else tensor[first : first + count]
    columns = int(positions[1])
    may_be_transpose = count == size >= _LONG_GATHER and columns > 0 and size % columns == 0
    if may_be_transpose and np.array_equal(positions, np.arange(size).reshape(-1, columns).T.ravel()):
        return tf.reshape(tf.transpose(tf.reshape(tensor, [size // columns, columns])), [size])
    return tf.gather(tensor, positions.astype(np.int32))


def _size(value: Value) -> int:
    return math.prod(map(int, value.shape))


def _shaped(value: Value, shape: tuple[int, ...]) -> Tensor:
    """A tensor of that shape, from as many elements or from one."""
    if _size(value) != math.prod(shape):
        return tf.broadcast_to(value, shape)
    if not isinstance(value, Tensor):
        return tf.constant(np.reshape(value, shape))
    return value if tuple(map(int, value.shape)) == shape else tf.reshape(value, shape)
