"""Internal functions on lists of tensors and on gradients."""

import pytest

import rtensor as tf
from rtensor._dropin.functions import meta_graph_filename
from rtensor._dropin.internals import differentiation, functional


def test_loops_and_branches_give_lists(session):
    assert session.run(functional.For(5, 0, -2, [0], lambda i, total: 10 * total + i)) == [531]
    assert session.run(functional.While([3, 1], lambda n, _: n, lambda n, x: (n - 1, x * n))) == [0, 6]
    assert session.run(functional.If(0, [tf.constant(3)], tf.square, tf.negative)) == [-3]
    with pytest.raises(tf.errors.InvalidArgumentError, match="Invalid start"):
        session.run(functional.For(0, 5, -1, [0], lambda i, total: total + i))


def test_only_variables_past_the_inputs_are_dependent():
    before, inside = tf.Variable(1.0), tf.Variable(2.0)
    x = before * 2
    assert differentiation.get_dependent_variables([x], [x * inside]) == [inside]


def test_a_hessian_times_a_vector(session):
    x = tf.constant([1.0, 2.0])
    [product] = differentiation.hessian_vector_product(x**3, [x], [tf.constant([1.0, 10.0])])
    assert session.run(product).tolist() == [6, 120]


def test_shards_share_a_meta_graph():
    assert meta_graph_filename("model-7-00001-of-00002") == meta_graph_filename("model-7") == "model-7.meta"


def test_a_recomputed_function_has_its_own_gradients(session):
    x, weight = tf.constant(3.0), tf.Variable(2.0, use_resource=True)
    session.run(weight.initializer)
    y = tf.recompute_grad(lambda x: weight * x * x)(x)
    assert session.run([y, *tf.gradients(y, [x, weight])]) == [18, 12, 9]


def test_a_gradient_passes_through(session):
    x = tf.constant(1.25)
    y = tf.grad_pass_through(tf.round)(x)
    assert session.run([y, *tf.gradients(3 * y, x)]) == [1, 3]
