"""Finding the turns of a recursion on a tape, such as a filter's, so that its graph is a loop and compiles quickly."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Iterator

import numpy as np

from rtensor._engine.core.static import Array
from rtensor._rbridge.tracing.tape import Operand, Step, Tape

#: Fewer turns than this compile sooner if they are written out.
_FEWEST_TURNS = 40
_LONGEST_TURN = 1000
#: Each element that passes from turn to turn, or into all turns, is a tensor of its own.
_MOST_SCALARS = 200
#: This turn shows what each reads from those before it. The first few may differ, as they read the initial values.
_MODEL_TURN = _FEWEST_TURNS // 2


@dataclasses.dataclass(eq=False)
class Loop(Step):
    """Its operands are the first state, what all turns read, and two tables with a row for each turn: traced, and data.

    `body` takes the same, with one row of each table. It gives the next state, then a row of the result.
    """

    body: Tape
    turns: int


def with_loops(tape: Tape) -> Tape:
    steps, loops, done = [], [], 0
    last_readers = np.zeros(tape.id_count, np.int64)
    for position, step in enumerate(tape.steps):
        for operand in step.operands:
            last_readers[operand.ids] = position
    last_readers[tape.result.ids] = len(tape.steps)

    for start, period, count in _repeats(tape.steps):
        for multiple in range(1, min(count // _FEWEST_TURNS, 4) + 1):  # a turn may itself repeat its functions
            turns = _Turns(tape.steps, start, period * multiple, count // multiple)
            if turns.are_alike and (loop := turns.as_loop(last_readers)):
                steps += [*tape.steps[done : turns.span.start], loop]
                loops.append(loop)
                done = turns.span.stop
                break
    # Many short recursions, such as one for each subject, are better run side by side in batches.
    if not loops or len(loops) * _FEWEST_TURNS > max(loop.turns for loop in loops):
        return tape
    return tape._replace(steps=steps + tape.steps[done:])


def _repeats(steps: list[Step]) -> Iterator[tuple[int, int, int]]:
    """The start, the period and the count of each long run in which the same functions recur, with the same sizes."""
    letters: dict[object, str] = {}
    kinds = ((x.function, x.settings, len(x.ids), *(len(operand.ids) for operand in x.operands)) for x in steps)
    text = "".join(letters.setdefault(kind, chr(len(letters))) for kind in kinds)
    start = 0
    while start + _FEWEST_TURNS <= len(text):
        # A run has its first letters again one period on, so only those places need trying.
        opening, period, end = text[start : start + _FEWEST_TURNS - 1], 0, start + _LONGEST_TURN + _FEWEST_TURNS
        while (period := text.find(opening, start + period + 1, end) - start) > 0:
            turn = text[start : start + period]
            count = next(count for count in itertools.count(1) if not text.startswith(turn, start + count * period))
            if count >= _FEWEST_TURNS:
                yield start, period, count
                start += period * count - 1
                break
        start += 1


class _Turns:
    """Steps that repeat, as tables with a row for each turn: of the ids that it makes, and of what it reads."""

    def __init__(self, steps: list[Step], start: int, period: int, count: int) -> None:
        run = steps[start : start + period * count]
        self._model = run[_MODEL_TURN * period :][:period]
        made = np.concatenate([step.ids for step in run]).reshape(count, -1)
        read = Operand(*(x.reshape(count, -1) for x in Operand.joined([x for step in run for x in step.operands])))
        width = made.shape[1]
        # Where in `made` each element that is read lies, or -1. Ids rise along the tape.
        places = np.where(np.isin(read.ids, made), np.searchsorted(made.ravel(), read.ids), -1)
        offsets = places - width * np.arange(count)[:, None]
        self._offsets = offsets[_MODEL_TURN]
        self._is_inner = (places[_MODEL_TURN] >= 0) & (self._offsets == offsets[_MODEL_TURN + 1])

        is_alike = ((offsets == self._offsets) & (places >= 0))[:, self._is_inner].all(1)
        first = int(np.flatnonzero(~is_alike[:_MODEL_TURN]).max(initial=-1)) + 1
        is_alike &= (places[:, ~self._is_inner] < first * width).all(1)
        stop = first + int(np.flatnonzero(~is_alike[first:]).min(initial=count - first))
        self.are_alike = stop - first >= _FEWEST_TURNS
        self.span = slice(start + first * period, start + stop * period)
        self._earlier, self._made, self._read = made[:first].ravel(), made[first:stop], read.at(slice(first, stop))

    def as_loop(self, last_readers: Array) -> Loop | None:
        """`None` if no turn needs another, or if the steps cannot be a loop's."""
        (ids, values), (count, width) = self._read, self._made.shape
        reaches = np.unique(self._offsets[self._is_inner & (self._offsets < 0)]).tolist()
        # The state holds each element that a later turn reads, until that turn.
        state = np.array(sorted({offset for reach in reaches for offset in range(reach, 0, width)}), np.int64)
        is_traced = ids.any(0)
        is_steady = (ids == ids[0]).all(0) & (is_traced | (values == values[0]).all(0))
        columns = [
            ~self._is_inner & x for x in (is_steady & is_traced, ~is_steady & is_traced, ~is_steady & ~is_traced)
        ]
        steady, varying, data = columns
        if not reaches or len(state) + steady.sum() > _MOST_SCALARS:
            return None

        # The body's ids count through its parameters, and then through what it makes.
        local_ids, next_id = np.zeros(ids.shape[1], np.int64), len(state) + 1
        for chosen in columns:
            local_ids[chosen] = next_id + np.arange(chosen.sum())
            next_id += int(chosen.sum())

        def local(offsets: Array) -> Array:
            return np.where(offsets < 0, np.searchsorted(state, offsets) + 1, next_id + offsets)

        local_ids[self._is_inner] = local(self._offsets[self._is_inner])
        steps = list(self._renumbered(Operand(local_ids, values[0]), next_id))
        if any(step.function == "group_sums" and step.operands[1].ids.any() for step in steps):
            return None
        kept = np.flatnonzero((last_readers[self._made] >= self.span.stop).any(0))
        body = Tape(steps, _traced(local(np.concatenate([state + width, kept]))), next_id + width)
        tables = [Operand(ids[:, chosen].ravel(), values[:, chosen].ravel()) for chosen in (varying, data)]
        operands = [_traced(self._earlier[state]), _traced(ids[0, steady]), *tables]
        return Loop("loop", (), operands, self._made[:, kept].ravel(), body, count)

    def _renumbered(self, read: Operand, next_id: int) -> Iterator[Step]:
        column = 0
        for step in self._model:
            operands = []
            for operand in step.operands:
                operands.append(read.at(slice(column, column + len(operand.ids))))
                column += len(operand.ids)
            yield Step(step.function, step.settings, operands, next_id + np.arange(len(step.ids)))
            next_id += len(step.ids)


def _traced(ids: Array) -> Operand:
    return Operand(ids, np.zeros(len(ids)))
