"""What `reference/rules_objects.py` does not reach: eager mode, and files that do not fit."""

import time

import numpy as np
import pytest

import rtensor as tf
from rtensor._formats.checkpoints import bundle, bundle_writer


def trainer():
    class Net(tf.keras.layers.Layer):
        def __init__(self):
            super().__init__()
            self.stages = [tf.keras.layers.Dense(3), {"last": tf.layers.Dense(1)}]

        def call(self, inputs):
            return self.stages[1]["last"](self.stages[0](inputs))

    checkpoint = tf.train.Checkpoint(net=Net(), optimizer=tf.train.AdamOptimizer(0.1))

    def step():
        checkpoint.optimizer.minimize(lambda: tf.reduce_sum(checkpoint.net(tf.ones([1, 2])) ** 2))
        return np.concatenate([weight.numpy().ravel() for weight in checkpoint.net.weights])

    return checkpoint, step


def test_training_goes_on_from_variables_that_are_made_after_the_restore(eager, tmp_path):
    (first, step), (second, resumed_step) = trainer(), trainer()
    step()
    status = second.restore(first.save(tmp_path / "model"))
    with pytest.raises(AssertionError, match="no variables for"):
        status.assert_consumed()
    for _ in range(2):
        np.testing.assert_array_equal(resumed_step(), step())
    status.assert_consumed()
    assert second.save(tmp_path / "model").endswith("model-2")


def test_an_attribute_that_is_set_later_is_restored(eager, tmp_path):
    checkpoint = tf.train.Checkpoint()
    checkpoint.restore(tf.train.Checkpoint(text=tf.Variable(b"a\0")).write(tmp_path / "model"))
    checkpoint.text = tf.Variable("")
    assert checkpoint.text.numpy() == b"a\0"


def test_a_savers_file_is_matched_by_names(eager, tmp_path):
    prefix, variable = (
        tf.train.Saver({"w": tf.Variable(3.0)}).save(None, tmp_path / "model"),
        tf.Variable(0.0, name="w"),
    )
    tf.train.Checkpoint(anything=variable).restore(prefix)
    assert variable.numpy() == 3


@pytest.mark.parametrize("misfit", [[0.0, 0.0], 0])
def test_nothing_changes_unless_all_fits(eager, tmp_path, misfit):
    prefix = tf.train.Checkpoint(a=tf.Variable(1.0), b=tf.Variable(2.0)).write(tmp_path / "model")
    checkpoint = tf.train.Checkpoint(a=tf.Variable(0.0), b=tf.Variable(misfit))
    with pytest.raises(ValueError, match=r"b/\.ATTRIBUTES/VARIABLE_VALUE is float32 of shape \(\)"):
        checkpoint.restore(prefix)
    assert checkpoint.a.numpy() == 0


def test_an_edge_to_nowhere_is_data_loss(eager, tmp_path):
    graph = bundle.ObjectGraph(nodes=[{"children": [{"node_id": 5, "local_name": "a"}]}])
    bundle_writer.write(str(tmp_path / "model"), {bundle.OBJECT_GRAPH_KEY: np.array(graph.SerializeToString(), object)})
    with pytest.raises(tf.errors.DataLossError, match="an object that it lacks"):
        tf.train.Checkpoint(a=tf.Variable(0)).restore(tmp_path / "model")


def test_a_manager_keeps_one_checkpoint_of_each_period(eager, tmp_path, monkeypatch):
    manager = tf.train.CheckpointManager(tf.train.Checkpoint(), tmp_path, 1, keep_checkpoint_every_n_hours=2)
    start = time.time()
    for hour in range(6):
        monkeypatch.setattr(time, "time", lambda hour=hour: start + 3601 * hour)
        manager.save(hour)
    assert sorted(path.stem for path in tmp_path.glob("*.index")) == ["ckpt-2", "ckpt-4", "ckpt-5"]


def test_what_cannot_be_saved_is_refused():
    with pytest.raises(ValueError, match="but iterator is"):
        tf.train.Checkpoint(iterator=tf.data.Dataset.range(2).make_one_shot_iterator())
    with pytest.raises(RuntimeError, match="needs a session"):
        tf.train.Checkpoint(a=tf.Variable(0)).save("unused")


def test_a_manager_deletes_nothing_outside_its_folder(eager, tmp_path):
    prefix = tf.train.Checkpoint().write(tmp_path / "other" / "model")
    tf.train.update_checkpoint_state(tmp_path, prefix, None, None, [time.time() - 60], 1.0)
    manager = tf.train.CheckpointManager(tf.train.Checkpoint(), tmp_path, 1)
    assert manager.checkpoints == [prefix]
    manager.save()
    assert tf.train.checkpoint_exists(prefix)
