"""What the engine does for R's sake and a notebook's, tested without either."""

import random

import rtensor as tf
from rtensor._engine.ops import seeds
from rtensor._formats.graphs.pictures import svg


def test_an_unseeded_op_draws_once_in_a_session(monkeypatch):
    draws = []
    monkeypatch.setattr(seeds, "entropy", lambda count: draws.append(count) or random.randbytes(count))
    sample, session = tf.random_normal([3]), tf.Session()
    for fetches in [sample] * 40 + [sample + 1]:
        session.run(fetches)
    assert len(draws) == 1


def test_a_notebook_shows_a_graph_as_its_picture():
    graph = tf.constant(1).graph
    assert graph._repr_svg_() == svg(graph)
