"""The count of TensorFlow's names on the page of supported names."""

import pytest

from rtensor._cli import coverage

RECORDED = """\
tf exp load_library
tf.math exp
tf.keras.layers Dense
tf.estimator Estimator
tf.tpu rewrite
"""


@pytest.fixture
def recorded(tmp_path, monkeypatch):
    monkeypatch.setattr(coverage, "_RECORDED", path := tmp_path / "names.txt")
    return path


def test_shares_and_reasons(recorded):
    recorded.write_text(RECORDED)
    lines = coverage.section().splitlines()
    assert {"| all | 5 | 4 | 80.0% |", "| without `tf.keras` and `tf.estimator` | 3 | 2 | 66.7% |"} < set(lines)
    assert lines[-1] == "| They load or describe TensorFlow's C++ build. | tf: `load_library` |"


def test_a_missing_name_needs_a_reason(recorded):
    recorded.write_text(f"{RECORDED}tf.math unheard_of\n")
    with pytest.raises(LookupError, match=r"tf\.math\.unheard_of"):
        coverage.section()
