"""The fixture for tests that run eagerly."""

import dataclasses

import pytest

import rtensor as tf
from rtensor.core.context import EAGER
from rtensor.core.defaults import switches


@pytest.fixture
def eager(fresh_graph, monkeypatch):
    """Eager mode for one test, which may set any switch, and must add nothing to the default graph."""
    for name, value in dataclasses.asdict(switches).items():
        monkeypatch.setattr(switches, name, value)
    tf.enable_eager_execution()
    EAGER.seed = None
    yield
    assert tf.get_default_graph().get_operations() == []
