"""Saver in eager mode. The classes of the errors are TensorFlow 1.15's."""

import numpy as np
import pytest

import rtensor as tf
from reference.checkpoints import RECORDED, VALUES, assert_equal, variables_of

pytestmark = pytest.mark.usefixtures("eager")


def test_every_dtype_goes_both_ways(tmp_path):
    blank = {name: np.full_like(value, b"" if value.dtype.hasobject else 0) for name, value in VALUES.items()}
    variables, theirs = variables_of(tf, blank), RECORDED / "tensorflow" / "values"
    saver = tf.train.Saver(variables)
    saver.restore(None, tf.train.latest_checkpoint(theirs))
    assert_equal({name: variable.numpy() for name, variable in variables.items()}, VALUES)
    saver.save(None, tmp_path / "model")
    assert (tmp_path / "model.index").read_bytes() == (theirs / "model.index").read_bytes()


def test_a_list_is_saved_by_name_with_a_variable_for_the_step(tmp_path):
    w, step = tf.Variable([1.0, 2.0], name="w"), tf.Variable(3)
    saver = tf.train.Saver([w, step], max_to_keep=1)
    saver.save(None, tmp_path / "m", 1)
    assert [saver.save(None, tmp_path / "m", step)] == saver.last_checkpoints == [str(tmp_path / "m-3")]
    assert tf.train.list_variables(tmp_path) == [("Variable", []), ("w", [2])]
    assert not tf.train.checkpoint_exists(tmp_path / "m-1")


@pytest.mark.parametrize(("last", "reshape", "kind"), [
    ([[0, 0]], False, ValueError),
    ([0, 0, 0], True, tf.errors.InvalidArgumentError),
    ([0.0, 0.0], False, tf.errors.InvalidArgumentError),
])  # fmt: skip
def test_a_failed_restore_changes_no_variable(tmp_path, last, reshape, kind):
    path = tf.train.Saver({"a": tf.Variable(1), "z": tf.Variable([2, 3])}).save(None, tmp_path / "m")
    first = tf.Variable(0)
    with pytest.raises(kind):
        tf.train.Saver({"a": first, "z": tf.Variable(last)}, reshape).restore(None, path)
    assert first.numpy() == 0


def test_reshaping_and_initializing(tmp_path):
    path = tf.train.Saver({"z": tf.Variable([2, 3])}).save(None, tmp_path / "m")
    column, row = tf.Variable([[0], [0]]), tf.Variable([0, 0])
    tf.train.Saver({"z": column}, reshape=True).restore(None, path)
    tf.train.init_from_checkpoint(path, {"z": row})
    assert (column.numpy().tolist(), row.numpy().tolist()) == ([[2], [3]], [2, 3])


def test_variables_must_be_listed_and_told_apart():
    with pytest.raises(RuntimeError, match="var_list"):
        tf.train.Saver()
    with pytest.raises(ValueError, match="same name: Variable"):
        tf.train.Saver([tf.Variable(1), tf.Variable(2)])
    with pytest.raises(TypeError, match="not a Variable"):
        tf.train.Saver([tf.constant(1)])


@pytest.mark.usefixtures("eager")
def test_the_eager_saver_needs_no_session(tmp_path):
    weight = tf.Variable(1.0, name="weight")
    saver = tf.contrib.eager.Saver([weight])
    prefix = saver.save(tmp_path / "model", global_step=3)
    weight.assign(2.0)
    saver.restore(prefix)
    assert (prefix, weight.numpy()) == (str(tmp_path / "model-3"), 1)
