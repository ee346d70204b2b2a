"""What scripts exported from TensorFlow 1.15: pipelines, estimators, detectors, and V1 or partitioned variables."""

import json

import pytest

import rtensor as tf
from reference import exports
from reference.exports import RECORDED
from support.recordings import assert_same

ANSWERS = json.loads((RECORDED / "answers.json").read_text())


@pytest.fixture(autouse=True)
def input_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exports.write_inputs(tf)


@pytest.mark.parametrize("name", exports.META_GRAPHS)
def test_a_meta_graph_gives_its_writers_answers(name):
    assert_same(exports.read_meta_graph(tf, RECORDED / name), ANSWERS[name])


def test_an_estimator_serves_examples():
    assert_same(exports.read_estimator(tf, RECORDED / "estimator"), ANSWERS["estimator"])


@pytest.mark.parametrize("name", ["pipelines", "composed", "partitioned", "v1"])
def test_an_imported_model_can_be_saved_again(tmp_path, name):
    saver, session = tf.train.import_meta_graph(RECORDED / name / "model.meta"), tf.Session()
    if saver is None:
        tf.train.export_meta_graph(tmp_path / "model.meta")
    else:
        saver.restore(session, RECORDED / name / "model")
        saver.save(session, tmp_path / "model")
    assert_same(exports.read_meta_graph(tf, tmp_path), ANSWERS[name])


def test_parts_are_saved_as_tensorflow_saves_them(tmp_path):
    theirs = RECORDED / "partitioned"
    saver, session = tf.train.import_meta_graph(theirs / "model.meta"), tf.Session()
    saver.restore(session, theirs / "model")
    saver.save(session, tmp_path / "model")
    for name in ("model.index", "model.data-00000-of-00002", "model.data-00001-of-00002"):
        assert (tmp_path / name).read_bytes() == (theirs / name).read_bytes()


def test_our_own_pipelines_come_back(tmp_path):
    exports.write_meta_graph(tf, "pipelines", tmp_path)
    assert_same(exports.read_meta_graph(tf, tmp_path), ANSWERS["pipelines"])


@pytest.mark.parametrize("name", ["v1", "v1_sharded"])
def test_a_v1_checkpoint_is_read_by_name(name):
    assert tf.train.list_variables(RECORDED / name) == tf.train.list_variables(RECORDED / "partitioned")
    assert tf.train.load_variable(RECORDED / name, "Variable_1") == 2**40


def test_a_cut_v1_checkpoint_is_named(tmp_path):
    (tmp_path / "old.ckpt").write_bytes((RECORDED / "v1" / "model").read_bytes()[:-1])
    with pytest.raises(tf.errors.DataLossError, match=r"old\.ckpt.*cut short"):
        tf.train.list_variables(tmp_path / "old.ckpt")


def test_only_the_run_that_needs_a_generator_is_refused():
    item = tf.data.Dataset.from_generator(lambda: [1.0], tf.float32).make_one_shot_iterator().get_next()
    [copy] = tf.import_graph_def(item.graph.as_graph_def(), return_elements=[item.name])
    assert tf.Session().run(copy * 2, {copy: 3}) == 6
    with pytest.raises(tf.errors.UnimplementedError, match=r"GeneratorDataset.*does not take from a file"):
        tf.Session().run(copy)


def test_a_frozen_graph_runs_in_spite_of_its_updates():
    mean, training = tf.Variable(1.0), tf.placeholder(tf.bool, [], "training")
    tf.identity(tf.cond(training, lambda: mean.assign_sub(0.5) * 1, lambda: mean * 3), "y")
    stored = tf.get_default_graph().as_graph_def()
    session = tf.Session()
    session.run(mean.initializer)
    frozen = tf.graph_util.convert_variables_to_constants(session, stored, ["y"])
    [y] = tf.import_graph_def(frozen, return_elements=["y:0"])
    assert session.run(y, {"import/training:0": False}) == 3
    with pytest.raises(tf.errors.UnimplementedError, match="no variable"):
        session.run(y, {"import/training:0": True})


def test_a_function_that_cannot_be_imported_spares_the_rest():
    item = tf.data.Dataset.range(3).map(tf.square).make_one_shot_iterator().get_next()
    other, stored = tf.constant(5).name, tf.get_default_graph().as_graph_def()
    for node in (node for function in stored.library.function for node in function.node_def if node.op == "Square"):
        del node.input[:]
    item, other = tf.import_graph_def(stored, return_elements=[item.name, other])
    assert tf.Session().run(other) == 5
    with pytest.raises(tf.errors.UnimplementedError, match=r"MapDataset.*cannot import.*Square"):
        tf.Session().run(item)
