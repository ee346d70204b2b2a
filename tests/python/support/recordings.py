"""Reading what TensorFlow gave, and comparing with it."""

import functools
import json
import re

import numpy as np
import pytest

from reference import harness


@functools.cache
def recording(table):
    return json.loads(harness.recording_path(table).read_bytes())


def all_cases():
    """A pytest parameter (table, row) for each row of each table of ops."""
    return [pytest.param(table, row, id=row.id) for table in harness.tables("ops") for row in harness.cases_of(table)]


def assert_same(found, expected, tolerance=2e-5, where="result"):
    """Two encoded outcomes agree: floats within `tolerance`, everything else exactly."""
    if isinstance(expected, dict) and isinstance(found, dict) and found.keys() == expected.keys():
        if expected.get("dtype", "").startswith(("float", "complex")):
            assert (found["dtype"], found["shape"]) == (expected["dtype"], expected["shape"]), where
            tolerance = max(tolerance, 4e-3) if expected["dtype"] == "float16" else tolerance
            np.testing.assert_allclose(found["items"], expected["items"], tolerance, tolerance / 10, err_msg=where)
        else:
            for key in expected:
                assert_same(found[key], expected[key], tolerance, f"{where}[{key!r}]")
    elif isinstance(expected, list) and isinstance(found, list) and len(found) == len(expected):
        for index, pair in enumerate(zip(found, expected, strict=True)):
            assert_same(*pair, tolerance, f"{where}[{index}]")
    else:
        assert found == expected, where


#: Calls whose gradient TensorFlow leaves out, wholly or for some outputs. rtensor gives the true one or refuses.
_INCOMPLETE_GRADIENTS = re.compile(r"^tf\.image\.hsv_to_rgb|fused_batch_norm\([^()]*\)$|ctc_\w+_decoder")


def has_true_gradients(row, recorded):
    """Whether the gradients that were recorded are fit to compare with. Finite differences judge the others."""
    return isinstance(recorded["gradients"], list) and not _INCOMPLETE_GRADIENTS.search(row.expression)
