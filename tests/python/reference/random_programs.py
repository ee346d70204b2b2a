"""Random programs over the tables of ops.

A step is a row of a table with other ranks, sizes, dtypes and values, which may take an earlier result as an operand,
keep that in a variable, and sit in a branch or a loop.
"""

import functools
import json
import zlib
from unittest import mock

import numpy as np

from reference import control_cases, harness, recipes
from reference.programs import LAYOUTS, Operand, Program, on_tier
from rtensor._engine.core import limits

SIZES = (0, 1, 1, 2, 3, 3, 4, 5, 7, 17, 33)
MOST_ELEMENTS, MOST_BYTES = 4000, 400_000  # of an operand, and of any result
DTYPES = (*"ddde", *"iilhbBH", *"FD?")  # NumPy's codes for floats, integers and the rest
SPECIAL = (np.nan, np.inf, -np.inf, 0.0, -0.0, 1.0, -1.0)
_FORMS = ["({})({})"] * 7 + ["({})(stored(tf, {}))", "branch(tf, {}, {})", "loop(tf, {}, {})"]
_RECIPES = {row.expression for row in recipes.CASES}


@functools.lru_cache(None)
def _rows():
    """Those that have operands, give values as they stand, and end whatever their values are."""
    rows = [row for row in control_cases.CASES if "tf.reduce_sum(s * s) <" not in row.expression] + recipes.CASES
    for table in harness.tables("ops"):
        recorded = json.loads(harness.recording_path(table).read_text())
        rows += [row for row in harness.cases_of(table) if row.operands and "values" in recorded[row.id]["run"]]
    return rows


def _is_data(x):
    return x.dtype == np.float32


def _main_operand(row):
    return next((name for name, x in row.operands.items() if _is_data(x)), next(iter(row.operands)))


@functools.lru_cache(None)
def _rows_that_take(rank):
    """As their main operand. With `None`, all rows."""
    if rank is None:
        return _rows()
    mains = ((row, row.operands[_main_operand(row)]) for row in _rows())
    return [row for row, x in mains if _is_data(x) and x.ndim == rank]


@functools.lru_cache(None)
def _tickets(rank):
    return np.array([zlib.crc32(row.id.encode()) for row in _rows_that_take(rank)], np.float64)


class Author:
    """Writes the program of one seed. It tries each step on `tf`, to learn the shapes that the next may meet."""

    def __init__(self, tf, seed):
        self._tf, self._random = tf, np.random.RandomState(seed)
        self._steps, self._operands, self._results = [], {}, {}

    def _pick(self, items):
        return items[self._random.randint(len(items))]

    def _chance(self, probability):
        return self._random.random_sample() < probability

    def _pick_row(self, rank):
        """By a lottery among the rows' names, so that a new row changes only the programs that draw it."""
        return _rows_that_take(rank)[np.argmin(_tickets(rank) * self._random.random_sample() % 1)]

    def program(self):
        length = self._pick([1, 2, 3, 4])
        while len(self._steps) < length and self._try_step():
            pass
        return Program(self._steps, self._operands)

    def _reshaped(self, x, sizes, batch):
        """An operand of a row, in other sizes. Its values keep to their range, which may be the op's domain."""
        shape = [sizes.get(size, size) for size in x.shape] if _is_data(x) or self._chance(0.7) else list(x.shape)
        if _is_data(x):
            shape = batch + shape
            if self._chance(0.08):  # to be broadcast
                shape = [self._pick([size, 1]) for size in shape[self._random.randint(2) :]]
        if tuple(shape) == x.shape or np.prod(shape) > MOST_ELEMENTS:
            return x
        x = np.resize(x, shape) if x.size else np.ones(shape, x.dtype)
        if _is_data(x) and x.size and np.isfinite(x).all() and self._chance(0.7):
            return np.asarray(self._random.uniform(x.min(), x.max(), shape), x.dtype)
        return x

    @np.errstate(all="ignore")
    def _retyped(self, x, dtype):
        if not _is_data(x):
            return x.astype(np.int64) if x.dtype == np.int32 and self._chance(0.1) else x
        if dtype.kind in "iub":
            return np.asarray((np.nan_to_num(x).clip(-40, 40) * 3).astype(np.int64).astype(dtype))
        x = np.array(x + 0.5j * np.flip(x) if dtype.kind == "c" and np.isfinite(x).all() else x, dtype)
        if x.size and dtype.kind == "f" and self._chance(0.15):
            x.flat[self._random.randint(x.size, size=2)] = self._pick(SPECIAL), self._pick(SPECIAL)
        return x

    def _operands_for(self, row, earlier):
        """Values for the row, which suit an earlier result as its main operand if there is one."""
        main = _main_operand(row)
        if earlier is None:
            sizes = {size: self._pick(SIZES) for size in range(1, 9) if self._chance(0.4)}
            dtype = np.dtype(self._pick(DTYPES) if self._chance(0.4) else np.float32)
            batch = [self._pick(SIZES[:7]) for _ in range(self._pick([0, 0, 0, 0, 0, 1, 1, 2]))]
        else:
            sizes, dtype, batch = dict(zip(row.operands[main].shape, earlier.shape)), earlier.dtype, []
        values = {name: self._retyped(self._reshaped(x, sizes, batch), dtype) for name, x in row.operands.items()}
        return values if earlier is None else {**values, main: earlier}

    def _try_step(self):
        """Whether the program can go on. It may end in a step that fails, which must fail everywhere."""
        usable = [name for name, x in self._results.items() if _rows_that_take(x.ndim) and not x.dtype.hasobject]
        earlier = self._pick(usable[-3:]) if usable else None
        row = self._pick_row(self._results[earlier].ndim if earlier else None)
        values = self._operands_for(row, self._results.get(earlier))
        trial = Program([row.expression], {name: Operand(x) for name, x in values.items()})
        with mock.patch.object(limits, "MEMORY", MOST_BYTES):
            [results] = on_tier(self._tf, trial, "never", with_gradients=False)
        if isinstance(results, str) and (results.startswith("ResourceExhausted") or self._chance(0.93)):
            return True
        self._steps.append(self._written(row, values, earlier))
        if isinstance(results, str):
            return False
        named = ((f"t{len(self._steps) - 1}[{index}]", x) for index, x in enumerate(results))
        self._results.update((name, x) for name, x in named if x.size <= MOST_ELEMENTS)
        return True

    def _given(self, value):
        name, declared = f"a{len(self._operands)}", self._pick(["shapes"] * 8 + ["ranks", "ranks", "nothing"])
        self._operands[name] = Operand(value, declared, self._pick(["rows", *LAYOUTS]), self._chance(0.1))
        return name

    def _written(self, row, values, earlier):
        main = _main_operand(row)
        source = earlier or self._given(values[main])
        others = [f"{name}={self._given(x)}" for name, x in values.items() if name != main]
        function = f"lambda {', '.join([main, *others])}: leaves(({row.expression}))"
        if row.expression in _RECIPES:  # its variables need a shape, and a place outside any loop
            return f"({function})(tf.ensure_shape({source}, {values[main].shape}))"
        return self._pick(_FORMS).format(function, source)
