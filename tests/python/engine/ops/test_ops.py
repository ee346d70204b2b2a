"""Every row of the tables in `reference/ops_*.py`, against TensorFlow 1.15 and against finite differences."""

import functools
import re

import numpy as np
import pytest

import rtensor as tf
from reference import harness, stored_ops
from rtensor._engine.core.opdef import REGISTRY
from rtensor._engine.ops.gradient_rules import drop_gradient
from support import gradient_cases
from support.op_types import INTERNAL, op_types
from support.recordings import all_cases, assert_same, has_true_gradients, recording

CASES = all_cases()
SMOOTH = [
    row
    for table, row in (parameter.values for parameter in CASES)
    if row.smooth
    and any(x.dtype.kind == "f" for x in row.operands.values())
    and all(x.dtype.kind != "c" for x in row.operands.values())
    and "values" in recording(table).get(row.id, {}).get("run", {})
] + gradient_cases.CASES
BEYOND_FINITE_DIFFERENCES = {
    # These pass their gradient on to a variable, and a row's operands are all fed.
    "InitializedValue",
    "Snapshot",
    # Its gradient moves a sample along with its quantile, which a rejection sampler does not.
    "RandomGamma",
    # Its gradient is an error.
    "PreventGradient",
    # It takes only float32, and has no second derivative. `test_ctc.py` checks the first.
    "CTCLoss",
    # These give float32 whatever they take, which is too coarse.
    *(f"Resize{method}{part}" for method in ("Bilinear", "Bicubic") for part in ("", "Grad")),
}


def assert_runs_as_recorded(row, declared, expected):
    found = harness.observe_running(tf, row, declared)
    if "error" in expected or "error" in found:
        caught_sooner = (found.get("error"), expected.get("error")) == ("ValueError", "InvalidArgumentError")
        assert found == expected or (caught_sooner and "error" in harness.observe_building(tf, row, declared))
        return
    assert_same(found["values"], expected["values"], row.tolerance, "values")
    if has_true_gradients(row, expected):
        assert_same(found["gradients"], expected["gradients"], row.tolerance, "gradients")


@pytest.mark.parametrize(("table", "row"), CASES)
def test_values_and_gradients(tier, table, row):
    assert_runs_as_recorded(row, "shapes", recording(table)[row.id]["run"])


@pytest.mark.parametrize(("table", "row"), CASES)
def test_with_shapes_that_only_the_run_knows(table, row):
    recorded = recording(table)[row.id]
    if "error" in recorded["run"]:
        assert_runs_as_recorded(row, "nothing", {"error": recorded["blind_error"] or "InvalidArgumentError"})
        return
    for declared in ("ranks", "nothing"):
        if "error" not in recorded["built"][declared]:
            assert_runs_as_recorded(row, declared, recorded["run"])


@pytest.mark.parametrize(("table", "row"), CASES)
def test_ops_made_and_static_shapes(table, row):
    """The same ops under the same names, since seeds depend on their count; and at least as much known of shapes."""
    recorded = recording(table)[row.id]
    for declared, expected in recorded["built"].items():
        found = harness.observe_building(tf, row, declared)
        if "error" in expected or "error" in recorded["run"]:
            continue
        assert found.get("ops", found) == expected["ops"], declared
        for ours, theirs, value in zip(found["shapes"], expected["shapes"], recorded["run"]["values"], strict=True):
            assert str(tf.TensorShape(ours).merge_with(theirs)) == str(tf.TensorShape(ours)), declared
            assert tf.TensorShape(ours).is_compatible_with(value.get("shape") or []), declared


def derivatives_along(random, row):
    """A scalar of the row's outputs in float64, and its first and second derivatives along a random direction."""
    wide = {name: x.astype(np.float64) if x.dtype.kind == "f" else x for name, x in row.operands.items()}
    outputs, feed = harness.build(tf, row, operands=wide)
    direction = {x: random.normal(size=value.shape) for x, value in feed.items() if x.dtype.is_floating}
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    terms = [y for y in outputs if y.dtype == tf.float64]
    # Squared, so that the second order is not trivially zero for a linear op.
    shifted = (
        y + random.normal(size=np.shape(value)) for y, value in zip(terms, session.run(terms, feed), strict=True)
    )
    series = [sum((tf.reduce_sum(tf.square(y)) for y in shifted), tf.constant(0, tf.float64))]
    for _ in range(2):
        pairs = zip(tf.gradients(series[-1], list(direction)), direction.values(), strict=True)
        along = (tf.reduce_sum(tf.convert_to_tensor(dx) * d) for dx, d in pairs if dx is not None)
        series.append(sum(along, tf.constant(0, tf.float64)))
    return lambda step: session.run(series, feed | {x: feed[x] + step * d for x, d in direction.items()})


@pytest.mark.parametrize("row", SMOOTH, ids=lambda row: row.id)
def test_gradients_match_finite_differences(row):
    derivatives_at, step = derivatives_along(np.random.default_rng(0), row), 1e-6
    below, here, above = map(derivatives_at, (-step, 0, step))
    for order in (1, 2):
        difference = (above[order - 1] - below[order - 1]) / (2 * step)
        assert here[order] == pytest.approx(difference, rel=1e-4, abs=1e-5), order


def all_ops():
    for name in dir(tf):
        getattr(tf, name)  # the modules that load on first use register ops too
    return REGISTRY


def test_every_gradient_meets_finite_differences(monkeypatch):
    unused = {
        op_type for op_type, definition in all_ops().items() if definition.gradient not in (None, drop_gradient)
    } - BEYOND_FINITE_DIFFERENCES

    def watched(gradient, op, *upstream):
        unused.discard(op.type)
        return gradient(op, *upstream)

    for op_type in unused:
        monkeypatch.setitem(vars(REGISTRY[op_type]), "gradient", functools.partial(watched, REGISTRY[op_type].gradient))
    for row in SMOOTH:
        with tf.Graph().as_default():
            derivatives_along(np.random.default_rng(0), row)
    assert not unused, f"Add a smooth row to a table, or to gradient_cases.py, for {sorted(unused)}"


#: These tables build on ops that others cover, and are slow to run.
_OF_LIBRARIES = re.compile(
    r"rules_(canned|contrib_(layers|numerics)|decoders|distributions|estimator.*|keras.*|layers|learn|losses|operators"
    r"|recurrent|slim)"
)


def test_every_op_is_in_a_table(monkeypatch):
    monkeypatch.setenv("RTENSOR_JIT", "never")
    covered = set()
    for table, row in (parameter.values for parameter in CASES):
        if "values" in recording(table)[row.id]["run"]:
            with tf.Graph().as_default() as graph:
                outputs, feed = harness.build(
                    tf, row, "ranks" if "ops" in recording(table)[row.id]["built"]["ranks"] else "shapes"
                )
                for y in outputs:
                    harness.attempt(tf.gradients, y, list(feed), y)
                covered |= {op.type for op in graph.get_operations()}
    tables = [table for table in harness.tables("rules") if not _OF_LIBRARIES.fullmatch(table)]
    for rule in (rule for table in tables for rule in harness.rules_of(table).values()):
        with tf.Graph().as_default() as graph:
            rule(tf)
            covered |= op_types(graph)
    covered |= stored_ops.recorded_types(tf)
    # `test_composite_ops.py` has a row for each composite.
    composites = {op_type for op_type, definition in all_ops().items() if definition.is_composite}
    assert all_ops().keys() - covered - composites == INTERNAL


def test_the_gradient_of_a_square_overflows_where_twice_its_input_does(tier):
    x, upstream = tf.placeholder(tf.float32, [3]), tf.placeholder(tf.float32, [3])
    with tf.Session() as session:
        [slope] = session.run(
            tf.gradients(tf.square(x), x, upstream), {x: [0, 0.25, 3e38], upstream: [3e38, 3e38, 0.25]}
        )
    np.testing.assert_array_equal(slope, np.float32([0, 1.5e38, np.inf]))
