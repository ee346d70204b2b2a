"""Programs as text that either engine can run, and running one."""

import os
from typing import NamedTuple
from unittest import mock

import numpy as np

from reference import harness, recipes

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

    def __str__(self):
        return f"{self.value.dtype}{self.value.shape} {self[1:]} {self.value.tolist()!s:.300}"


class Program(NamedTuple):
    """Step `n` is an expression whose results later steps know as the list `tn`."""

    steps: list
    operands: dict

    def __str__(self):
        lines = [f"{name} = {x!s}" for name, x in self.operands.items()]
        return "\n".join(lines + [f"t{number} = {step}" for number, step in enumerate(self.steps)])


def _stored(tf, x):
    variable = tf.Variable(tf.zeros([], x.dtype), validate_shape=False)
    return tf.reshape(tf.stop_gradient(tf.assign(variable, x, validate_shape=False)), tf.shape(x))


def _in_branch(tf, function, x):
    return tf.cond(tf.placeholder_with_default(True, []), lambda: function(x), lambda: function(tf.identity(x)))


def _in_loop(tf, function, x):
    dtypes = [y.dtype for y in function(x)]
    return [rows[-1] for rows in tf.map_fn(function, tf.stack([x, x]), dtypes, parallel_iterations=1)]


def _build(tf, program):
    """The results of each step that can be built, the feed, and the error."""
    names = dict(vars(recipes), tf=tf, stored=_stored, branch=_in_branch, loop=_in_loop)
    feed, results = {}, []
    for name, x in program.operands.items():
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


def _run(tf, steps, feed):
    """In a new session, so that no run sees the state that another left."""
    config = tf.ConfigProto(inter_op_parallelism_threads=-1, intra_op_parallelism_threads=1)
    if tf.__name__ == "tensorflow":
        config.graph_options.rewrite_options.disable_meta_optimizer = True  # it regroups arithmetic
    with tf.Session(config=config) as session:
        if tf.global_variables():
            session.run([variable.initializer for variable in tf.global_variables()])
        values = session.run(steps, feed)
    return [[np.asarray(x, object if isinstance(x, bytes) else None) for x in step] for step in values]


def _gradients(tf, outputs, values, feed):
    inputs = [x for x in feed if x.dtype.is_floating or x.dtype.is_complex]
    found = harness.weighted_gradients(tf, outputs, values, inputs)
    return _run(tf, [[tf.constant(b"none") if gradient is None else gradient for gradient in found]], feed)


def observe(tf, program, with_gradients=True, graph=None):
    """A list of arrays for each step, and then for the gradients. It ends early, in the text of an error."""
    with (graph or tf.Graph()).as_default():
        results, feed, error = _build(tf, program)
        values = []
        while results and not values:
            try:
                values = _run(tf, results, feed)
            except Exception as failure:
                results, error = results[:-1], failure
        if error is None and with_gradients:
            try:
                values += _gradients(tf, results[-1], values[-1], feed)
            except Exception as failure:
                error = failure
        return values if error is None else [*values, f"{harness.failure(error)['error']}: {error}"]


def on_tier(tf, program, policy, **options):
    with mock.patch.dict(os.environ, RTENSOR_JIT=policy):
        return observe(tf, program, **options)
