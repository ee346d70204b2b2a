"""Every function in `reference/rules_*.py` sees the same on rtensor as it did on TensorFlow 1.15."""

import pytest

import rtensor as tf
from reference import harness
from support.op_types import INTERNAL, op_types
from support.recordings import assert_same, recording

RULES = [(table, name) for table in harness.tables("rules") for name in harness.rules_of(table)]

#: Each of these builds many whole models, which take seconds to compile. One stands for the rest on that tier.
_ESTIMATORS = ("rules_canned", "rules_estimator_parts", "rules_learn")
CASES = [
    (tier, table, name)
    for tier in ("never", "always")
    for table, name in RULES
    if tier == "never" or table not in _ESTIMATORS or name == "a_network_with_a_shared_table"
]


@pytest.mark.parametrize(("tier", "table", "name"), CASES, indirect=["tier"])
def test_rule(tier, table, name):
    with tf.Graph().as_default() as graph:
        found = harness.encode(harness.rules_of(table)[name](tf))
    assert_same(found, recording(table)[name])
    assert not op_types(graph) & INTERNAL
