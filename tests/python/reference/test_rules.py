"""Every function in `reference/rules_*.py` sees the same on rtensor as it did on TensorFlow 1.15."""

import pytest

import rtensor as tf
from reference import harness
from support.recordings import assert_same, recording

RULES = [(table, name) for table in harness.tables("rules") for name in harness.rules_of(table)]


@pytest.mark.parametrize(("table", "name"), RULES)
def test_rule(tier, table, name):
    assert_same(harness.observe_rule(tf, harness.rules_of(table)[name]), recording(table)[name])
