"""What TensorFlow 2 wrote runs with its answers. `reference/stored_ops.py` has the cases, and records them."""

import gzip
import json

import numpy as np
import pytest

import rtensor as tf
from reference.stored_ops import CASES, RECORDED, as_lists, recorded_graph, rewritten

ANSWERS = json.loads(gzip.decompress((RECORDED / "ops.json.gz").read_bytes()))


@pytest.fixture(scope="module")
def imported():
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(recorded_graph(tf), name="")
    return graph


@pytest.mark.parametrize("number", range(len(CASES)))
def test_a_case_gives_tensorflows_answer(imported, number):
    feed = {f"{number}/{name}:0": x for name, x in CASES[number][1].items()}
    with tf.Session(graph=imported) as session:
        results = session.run(imported.get_operation_by_name(f"{number}/result").outputs, feed)
    for found, expected in zip(map(as_lists, results), ANSWERS[number], strict=True):
        if expected["dtype"] == "float32":
            np.testing.assert_allclose(found["items"], expected["items"], rtol=1e-4, atol=1e-5)
            found["items"] = expected["items"]
        assert found == expected


def test_an_item_that_is_written_over_gets_no_gradient(imported):
    """The list starts as [a, b, c], gets 9 for c, and ends as [2a, b + 2a, 9 + 2a]."""
    number = [build for build, _ in CASES].index(rewritten)
    x, y = (imported.get_tensor_by_name(f"{number}/{name}:0") for name in ("x", "result"))
    with imported.as_default(), tf.Session() as session:
        assert session.run(tf.gradients(y, x)[0], {x: [1, 2, 3]}).tolist() == [6, 1, 0]
