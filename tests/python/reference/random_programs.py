"""Random programs over the tables of ops, as text that either engine can run.

A step is a row of a table with other sizes, dtypes and values, which may take an earlier result as its first operand,
keep that in a variable, and sit in a branch or a loop.
"""

import functools
import json
from typing import NamedTuple

import numpy as np

from reference import harness

SIZES = (0, 1, 1, 2, 3, 3, 4, 5, 7, 17, 33)
MOST_ELEMENTS = 4000
DTYPES = (*"ddde", *"iilhbBH", *"FD?")  # NumPy's codes for floats, integers and the rest
SPECIAL = (np.nan, np.inf, -np.inf, 0.0, -0.0, 1.0, -1.0)

#: Ways to store the same values.
LAYOUTS = {
    "rows": lambda x: x,
    "columns": lambda x: np.array(x, order="F"),
    "gaps": lambda x: np.stack([x, x], -1)[..., 0],
    "backwards": lambda x: np.flip(np.flip(x).copy()) if x.ndim else x,
}


class Operand(NamedTuple):
    value: np.ndarray
    declared: str = "shapes"
    layout: str = "rows"
    is_constant: bool = False


class Program(NamedTuple):
    """Step `n` is an expression whose results later steps know as the list `tn`."""

    steps: list
    operands: dict

    def __str__(self):
        given = (f"{name} = {x.value.dtype}{x.value.shape} {x[1:]} {x.value.tolist()!s:.300}" for name, x in self.items)
        return "\n".join([*given, *(f"t{number} = {step}" for number, step in enumerate(self.steps))])

    @property
    def items(self):
        return self.operands.items()


def _stored(tf, x):
    variable = tf.Variable(tf.zeros([], x.dtype), validate_shape=False)
    return tf.reshape(tf.assign(variable, x, validate_shape=False), tf.shape(x))


def _in_branch(tf, function, x):
    return tf.cond(tf.placeholder_with_default(True, []), lambda: function(x), lambda: function(tf.identity(x)))


def _in_loop(tf, function, x):
    dtypes = [y.dtype for y in function(x)]
    return [rows[-1] for rows in tf.map_fn(function, tf.stack([x, x]), dtypes, parallel_iterations=1)]


def _build(tf, program):
    """The results of each step that can be built, the inputs that have gradients, the feed, and the error."""
    names = {"tf": tf, "np": np, "leaves": harness.leaves, "stored": _stored, "branch": _in_branch, "loop": _in_loop}
    feed, results = {}, []
    for name, x in program.items:
        if x.is_constant:
            names[name] = tf.constant(x.value)
        else:
            names[name] = tf.placeholder(tf.as_dtype(x.value.dtype), harness.DECLARED[x.declared](x.value))
            feed[names[name]] = LAYOUTS[x.layout](x.value)
    for step in program.steps:
        try:
            names[f"t{len(results)}"] = made = harness.leaves(eval(step, names))
        except Exception as error:
            return results, feed, error
        results.append(made)
    return results, feed, None


def observe(tf, program, with_gradients=True):
    """A list of arrays for each step, and then for the gradients. It ends early, in the text of an error."""
    config = tf.ConfigProto(inter_op_parallelism_threads=-1, intra_op_parallelism_threads=1)
    if tf.__name__ == "tensorflow":
        config.graph_options.rewrite_options.disable_meta_optimizer = True  # it regroups arithmetic
    with tf.Graph().as_default():
        results, feed, error = _build(tf, program)
        while True:
            session = tf.Session(config=config)  # in TensorFlow, a run that fails uses up random numbers
            try:
                for variable in tf.global_variables() if results else []:
                    session.run(variable.initializer, feed)
                values = [list(map(_as_array, step)) for step in session.run(results, feed)] if results else []
                break
            except Exception as failure:
                results, error = results[:-1], failure
        if error is None and with_gradients:
            try:
                inputs = [x for x in feed if x.dtype.is_floating or x.dtype.is_complex]
                found = harness.weighted_gradients(tf, results[-1], values[-1], inputs)
                found = [tf.constant(b"none") if gradient is None else gradient for gradient in found]
                values.append(list(map(_as_array, session.run(found, feed))))
            except Exception as failure:
                error = failure
        return values if error is None else [*values, f"{type(error).__name__}: {error}"]


def _as_array(value):
    return np.array(value, object) if isinstance(value, bytes) else np.asarray(value)


@functools.lru_cache(None)
def _rows():
    """Those that have operands, draw no random numbers, and give values as they stand."""
    rows = []
    for table in harness.tables("ops"):
        recorded = json.loads(harness.recording_path(table).read_text())
        if table != "ops_random":
            rows += [row for row in harness.cases_of(table) if row.operands and "values" in recorded[row.id]["run"]]
    return rows


@functools.lru_cache(None)
def _rows_that_take(rank):
    firsts = ((row, next(iter(row.operands.values()))) for row in _rows())
    return [row for row, x in firsts if x.dtype == np.float32 and x.ndim == rank]


class Author:
    """Writes the program of one seed. It tries each step on `tf`, to learn the shapes that the next may meet."""

    def __init__(self, tf, seed):
        self._tf, self._random = tf, np.random.RandomState(seed)
        self._steps, self._operands, self._results = [], {}, {}

    def _pick(self, items):
        return items[self._random.randint(len(items))]

    def _chance(self, probability):
        return self._random.random_sample() < probability

    def program(self):
        for _ in range(self._pick([1, 2, 3, 4, 5])):
            if not self._add_step():
                break
        return Program(self._steps, self._operands)

    def _varied(self, x, sizes, dtype):
        """An operand of a row, in other sizes. Its values keep to their range, which may be the op's domain."""
        is_data = x.dtype == np.float32
        shape = [sizes.get(size, size) for size in x.shape] if is_data or self._chance(0.5) else x.shape
        if tuple(shape) != x.shape and np.prod(shape) <= MOST_ELEMENTS:
            x = np.resize(x, shape) if x.size else np.ones(shape, x.dtype)
            if is_data and x.size and np.isfinite(x).all() and self._chance(0.7):
                x = np.asarray(self._random.uniform(x.min(), x.max(), shape), x.dtype)
        if not is_data:
            return x
        if dtype.kind in "iub":
            return np.asarray((np.nan_to_num(x).clip(-40, 40) * 3).astype(np.int64).astype(dtype))
        x = np.array(x + 0.5j * np.flip(x) if dtype.kind == "c" and np.isfinite(x).all() else x, dtype)
        if x.size and dtype.kind == "f" and self._chance(0.15):
            x.flat[self._random.randint(x.size, size=2)] = self._pick(SPECIAL), self._pick(SPECIAL)
        return x

    def _add_step(self):
        """Whether the program can go on. It may end in a step that fails, which must fail everywhere."""
        usable = [name for name, x in self._results.items() if _rows_that_take(x.ndim) and not x.dtype.hasobject]
        earlier = self._pick(usable[-3:]) if usable else None
        row = self._pick(_rows_that_take(self._results[earlier].ndim) if earlier else _rows())
        first = next(iter(row.operands))
        if earlier:
            sizes = dict(zip(row.operands[first].shape, self._results[earlier].shape))
            dtype = self._results[earlier].dtype
        else:
            sizes = {size: self._pick(SIZES) for size in range(1, 9) if self._chance(0.4)}
            dtype = np.dtype(self._pick(DTYPES) if self._chance(0.4) else np.float32)
        values = {name: self._varied(x, sizes, dtype) for name, x in row.operands.items()}
        values.update({first: self._results[earlier]} if earlier else {})
        trial = Program([row.expression], {name: Operand(x) for name, x in values.items()})
        [results] = observe(self._tf, trial, with_gradients=False)
        if isinstance(results, str) and self._steps and self._chance(0.7):
            return True
        sources = {name: earlier if earlier and name == first else self._given(x) for name, x in values.items()}
        self._steps.append(self._written(row, sources))
        if isinstance(results, str):
            return False
        named = ((f"t{len(self._steps) - 1}[{index}]", x) for index, x in enumerate(results))
        self._results.update((name, x) for name, x in named if x.size <= MOST_ELEMENTS)
        return True

    def _given(self, value):
        name, declared = f"a{len(self._operands)}", self._pick(["shapes"] * 4 + ["ranks"])
        self._operands[name] = Operand(value, declared, self._pick(["rows", *LAYOUTS]), self._chance(0.1))
        return name

    def _written(self, row, sources):
        (first, source), *others = sources.items()
        function = f"lambda {', '.join([first, *map('='.join, others)])}: leaves(({row.expression}))"
        form = self._pick(["({})({})"] * 7 + ["({})(stored(tf, {}))", "branch(tf, {}, {})", "loop(tf, {}, {})"])
        return form.format(function, source)
