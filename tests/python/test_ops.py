"""Every row of the tables in `reference/ops_*.py`, against TensorFlow 1.15 and against finite differences."""

import numpy as np
import pytest

import rtensor as tf
from recordings import all_cases, assert_same, recording
from reference import harness
from rtensor.core.opdef import REGISTRY

CASES = all_cases()
SMOOTH = [
    parameter
    for parameter in CASES
    for table, row in [parameter.values]
    if row.smooth
    and any(x.dtype.kind == "f" for x in row.operands.values())
    and all(x.dtype.kind != "c" for x in row.operands.values())
    and "values" in recording(table).get(row.id, {}).get("run", {})
]


def assert_runs_as_recorded(row, declared, expected):
    found = harness.observe_running(tf, row, declared)
    if "error" in expected or "error" in found:
        caught_sooner = (found.get("error"), expected.get("error")) == ("ValueError", "InvalidArgumentError")
        assert found == expected or (caught_sooner and "error" in harness.observe_building(tf, row, declared))
        return
    assert_same(found["values"], expected["values"], row.tolerance, "values")
    if isinstance(expected["gradients"], list):  # where TensorFlow has none, finite differences are the judge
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


@pytest.mark.parametrize(("table", "row"), SMOOTH)
def test_gradients_match_finite_differences(table, row):
    """In float64, along one random direction, to second order."""
    wide = {name: x.astype(np.float64) if x.dtype.kind == "f" else x for name, x in row.operands.items()}
    outputs, feed = harness.build(tf, row, operands=wide)
    random, step = np.random.default_rng(0), 1e-6
    direction = {x: random.normal(size=value.shape) for x, value in feed.items() if x.dtype.is_floating}
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    terms = [y for y in outputs if y.dtype == tf.float64]
    # Squared, so that the second order is not trivially zero for a linear op.
    weighted = (tf.reduce_sum(tf.square(y + random.normal(size=np.shape(session.run(y, feed))))) for y in terms)
    value = sum(weighted, tf.constant(0, tf.float64))
    for order in (1, 2):
        pairs = zip(tf.gradients(value, list(direction)), direction.values(), strict=True)
        along = (tf.reduce_sum(tf.convert_to_tensor(dx) * d) for dx, d in pairs if dx is not None)
        slope = sum(along, tf.constant(0, tf.float64))
        above, below = (
            session.run(value, feed | {x: feed[x] + sign * step * d for x, d in direction.items()}) for sign in (1, -1)
        )
        assert session.run(slope, feed) == pytest.approx((above - below) / (2 * step), rel=1e-4, abs=1e-5), order
        value = slope


def test_every_op_is_in_a_table():
    for name in dir(tf):
        getattr(tf, name)  # the modules that load on first use register ops too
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
    for rule in (rule for table in harness.tables("rules") for rule in harness.rules_of(table).values()):
        with tf.Graph().as_default() as graph:
            rule(tf)
            covered |= {op.type for op in graph.get_operations()}
    assert REGISTRY.keys() - covered == set()
