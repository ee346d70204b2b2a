"""Every function in `reference/rules_*.py` sees the same on rtensor as it did on TensorFlow 1.15."""

import re

import pytest

import rtensor as tf
from reference import harness
from support.op_types import INTERNAL, op_types
from support.platforms import IS_WINDOWS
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


def with_slashes(value):
    """The recordings are from Linux. Windows joins paths with a backslash, which a text proto doubles."""
    if isinstance(value, dict):
        return {with_slashes(key): with_slashes(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(with_slashes, value))
    return re.sub(r"\\+", "/", value) if isinstance(value, str) else value


@pytest.mark.parametrize(("tier", "table", "name"), CASES, indirect=["tier"])
def test_rule(tier, table, name):
    with tf.Graph().as_default() as graph:
        found = harness.encode(harness.rules_of(table)[name](tf))
    expected = recording(table)[name]
    assert_same(*(with_slashes([found, expected]) if IS_WINDOWS else [found, expected]))
    assert not op_types(graph) & INTERNAL
