"""Stored models: TensorFlow's own, round trips of ours, and bad files."""

import os

import numpy as np
import pytest
from google.protobuf import text_format

import rtensor as tf
from reference import models
from rtensor._formats.graphs import exporter, model_files

THEIRS = models.RECORDED / "tensorflow"
READINGS = [
    pytest.param(folder, reader, id=f"{folder.parent.name}-{folder.name}-{reader.__name__}")
    for folder in sorted(models.RECORDED.glob("*/*"))
    for reader in models.READERS
    if (folder / models.READERS[reader]).exists()
    and (folder.parent.name == "rtensor" or ("tensorflow", folder.name, reader) not in models.IMPOSSIBLE)
]


def parsed(text):
    return text_format.Parse(text, tf.GraphDef())


def started():
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    return session


@pytest.mark.parametrize(("folder", "reader"), READINGS)
def test_a_recorded_model_gives_its_writers_answers(folder, reader):
    models.read(tf, folder, reader)


def test_only_the_stored_gradient_of_a_loop_is_refused(tmp_path):
    saver, session = tf.train.import_meta_graph(THEIRS / "recurrent" / "model.meta"), tf.Session()
    saver.restore(session, THEIRS / "recurrent" / "model")
    loss = session.run("loss:0", models.FEED)
    saver.save(session, tmp_path / "again")
    with tf.Graph().as_default(), tf.Session() as later:
        tf.train.import_meta_graph(tmp_path / "again.meta").restore(later, tmp_path / "again")
        assert later.run("loss:0", models.FEED) == loss
        with pytest.raises(tf.errors.UnimplementedError, match=r"'gradients/.* stored gradient of a loop"):
            later.run(tf.get_collection("train_op"), models.FEED)


def test_the_stored_gradient_of_a_loop_may_wait_for_the_loops_result():
    """As it does if `minimize` depends on the updates of a batch normalization that follows an RNN."""
    stored = tf.MetaGraphDef.FromString((THEIRS / "recurrent" / "model.meta").read_bytes())
    [counter] = (node for node in stored.graph_def.node if node.name == "gradients/f_count")
    counter.input.append("^loss")
    losses = []
    for meta_graph in (stored, THEIRS / "recurrent" / "model.meta"):
        with tf.Graph().as_default(), tf.Session() as session:
            tf.train.import_meta_graph(meta_graph).restore(session, THEIRS / "recurrent" / "model")
            losses.append(session.run("loss:0", models.FEED))
    assert losses[0] == losses[1]


def nested_control_flow(x):
    def turn(i, total):
        return i + 1, tf.cond(i < 2, lambda: tf.tanh(total * x), lambda: total + tf.map_fn(tf.square, x))

    y = tf.while_loop(lambda i, total: i < 4, turn, [0, x])[1]
    return [y, *tf.gradients(y, x)]


def updates_in_branches(x):
    w = tf.Variable([1.0, 2.0])
    return [tf.switch_case(tf.size(x) - 1, [lambda: x, lambda: w.assign_add(x) * 1]), tf.Variable(w * 2).value()]


def training(x):
    w, b = tf.Variable([1.0, 2.0], use_resource=True), tf.Variable(0.5)
    step = tf.train.AdamOptimizer(0.1).minimize(tf.reduce_sum(tf.scan(lambda a, item: a * item + b, w * x)))
    with tf.control_dependencies([step]):
        return [w.read_value(), b.read_value()]


def pipeline(x):
    iterator = tf.data.Dataset.from_tensor_slices([3.0, 4.0]).batch(2).make_initializable_iterator()
    with tf.control_dependencies([iterator.initializer]):
        return [x + iterator.get_next()]


@pytest.mark.parametrize("model", [nested_control_flow, updates_in_branches, training, pipeline])
def test_our_graphs_survive_round_trips(model):
    names, feed = [y.name for y in model(tf.placeholder(tf.float32, [2], "x"))], {"x:0": [0.5, -1.0]}
    expected, ops = started().run(names, feed), {op.name: op.type for op in tf.get_default_graph().get_operations()}
    for _ in range(2):
        meta_graph = tf.train.export_meta_graph()
        tf.reset_default_graph()
        tf.train.import_meta_graph(meta_graph)
        np.testing.assert_equal(started().run(names, feed), expected)
        assert ops.items() <= {op.name: op.type for op in tf.get_default_graph().get_operations()}.items()


def test_queue_runners_and_plain_collections_come_back():
    item = tf.train.input_producer([1.5], shuffle=False).dequeue("item").name
    tf.add_to_collection("text", "é")
    meta_graph = tf.train.export_meta_graph()
    with tf.Graph().as_default(), tf.Session() as session:
        tf.train.import_meta_graph(meta_graph)
        tf.train.start_queue_runners(session)
        assert (session.run(item), tf.get_collection("text")) == (1.5, ["é".encode()])


def test_a_saver_converts_the_graph_again_only_when_it_has_grown(tmp_path, monkeypatch):
    tf.Variable(1.0)
    saver, session, calls, convert = tf.train.Saver(), started(), [], exporter.graph_def
    monkeypatch.setattr(exporter, "graph_def", lambda *x, **options: calls.append(1) or convert(*x, **options))
    for step in range(3):
        saver.save(session, tmp_path / "model", step)
    tf.add_to_collection("late", tf.constant(1, name="late"))
    stored = model_files.read(saver.save(session, tmp_path / "model") + ".meta", tf.MetaGraphDef)
    assert (len(calls), stored.graph_def.node[-1].name, "late" in stored.collection_def) == (2, "late", True)


LACKING = """
node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_STRING } } }
node { name: "odd" op: "Telepathy" input: "x" attr { key: "size" value { shape { dim { size: 2 } } } } }
node { name: "y" op: "Neg" input: "odd:1" attr { key: "T" value { type: DT_INT32 } } }
"""


def test_an_op_that_we_lack_is_refused_only_when_a_run_needs_it():
    tf.import_graph_def(parsed(LACKING), name="")
    assert tf.Session().run("y:0", {"odd:1": 3}) == -3
    assert tf.get_default_graph().get_operation_by_name("odd").node_def.attr["size"].shape.dim[0].size == 2
    with pytest.raises(tf.errors.UnimplementedError, match="Telepathy 'odd' is of a type that rtensor does not have"):
        tf.Session().run("y:0", {"x:0": ""})


def test_a_stored_callback_is_never_called():
    calls = []
    op = tf.py_func(lambda: calls.append(1), [], [])
    [copy] = tf.import_graph_def(op.graph.as_graph_def(), return_elements=[op.name])
    with pytest.raises(tf.errors.UnimplementedError, match="does not take from a file"):
        tf.Session().run(copy)
    assert not calls


def constant(tensor):
    return f'node {{ name: "c" op: "Const" attr {{ key: "value" value {{ tensor {{ dtype: DT_FLOAT {tensor} }} }} }} }}'


def test_a_vast_repeated_constant_takes_no_memory():
    stored = parsed(constant("tensor_shape { dim { size: 1000000000000 } } float_val: 1"))
    assert tf.import_graph_def(stored, return_elements=["c:0"])[0].shape == [10**12]


SELF_CALL = 'name: "call" op: "PartitionedCall" attr { key: "f" value { func { name: "f" } } }'


@pytest.mark.parametrize(("text", "complaint"), [
    (constant('tensor_shape { dim { size: 1000000000000 } } tensor_content: "1234"'), "4 bytes are not"),
    (constant("float_val: [1, 2]"), "cannot have 2 elements"),
    ('node { name: "z" op: "Neg" input: "y:7" }', "no tensor 'y:7'"),
    ('node { name: "z" op: "Unpack" input: "y" attr { key: "num" value { i: 1000000000 } } }', "limit is 100,000"),
    ('node { name: "z" op: "Switch" input: "y" }', "It has 1 inputs"),
    (f'node {{ {SELF_CALL} }}', "not in the graph's library"),
    (f'node {{ {SELF_CALL} }} library {{ function {{ signature {{name: "f"}} node_def {{ {SELF_CALL} }} }} }}', "deep"),
])  # fmt: skip
def test_a_bad_graph_is_refused_and_adds_nothing(text, complaint):
    with pytest.raises(ValueError, match=complaint):
        tf.import_graph_def(parsed(LACKING + text))
    assert tf.get_default_graph().get_operations() == []


@pytest.mark.parametrize(("contents", "complaint"), [
    (lambda meta: meta[: len(meta) // 2], "cut short"),
    (lambda meta: b"\x12\xff\xff\xff\xff\x07\0", "cut short"),
    (lambda meta: b"", "it is empty"),
    (lambda meta: (THEIRS / "recurrent" / "frozen.pb").read_bytes(), "it holds a GraphDef"),
    (lambda meta: b"graph_def {\n  nod {", "line 2: .*nod"),
    (lambda meta: b"graph_def { node { attr { value {" + b" func { attr { value {" * 5000, "nested too deeply"),
    (lambda meta: b"a,b\n1,2\n", "no model starts with"),
])  # fmt: skip
def test_a_bad_file_is_named_with_the_cause(tmp_path, contents, complaint):
    (path := tmp_path / "bad.meta").write_bytes(contents((THEIRS / "recurrent" / "model.meta").read_bytes()))
    with pytest.raises(tf.errors.DataLossError, match=rf"bad\.meta.*{complaint}"):
        tf.train.import_meta_graph(path)


def test_text_from_windows_reads_as_the_clean_text(tmp_path):
    tf.constant("a\r\nb")
    clean = tf.train.export_meta_graph(path := tmp_path / "text.meta", as_text=True)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n") + b"\r\n\r\n")
    assert model_files.read(str(path), tf.MetaGraphDef) == clean


@pytest.mark.parametrize("effect", [lambda path: tf.write_file(path, "x"), lambda path: tf.read_file(path).op])
def test_loading_touches_no_other_file(tmp_path, effect):
    x, target = tf.Variable(1.0), str(tmp_path / "other")
    tf.saved_model.simple_save(started(), tmp_path / "model", {"x": x}, {"y": x}, effect(target))
    with pytest.raises(tf.errors.PermissionDeniedError, match="File"):
        tf.saved_model.load(tf.Session(graph=tf.Graph()), ["serve"], tmp_path / "model")
    assert not os.path.exists(target)


def test_an_imported_saver_only_restores(tmp_path):
    tf.Variable(1.0)
    saver = tf.train.Saver()
    prefix, meta_graph = saver.save(started(), tmp_path / "model"), saver.export_meta_graph()
    meta_graph.saver_def.restore_op_name = meta_graph.saver_def.save_tensor_name
    with tf.Graph().as_default(), pytest.raises(tf.errors.PermissionDeniedError, match="SaveV2"):
        tf.train.import_meta_graph(meta_graph).restore(tf.Session(), prefix)


@pytest.mark.parametrize("name", ["../../words", "/words"])
def test_an_asset_cannot_lie_outside_its_model(tmp_path, name):
    builder = tf.saved_model.Builder(tmp_path)
    builder.add_meta_graph_and_variables(tf.Session(), ["serve"])
    builder._model.meta_graphs[0].asset_file_def.add(filename=name)
    builder.save()
    with pytest.raises(tf.errors.PermissionDeniedError, match="outside its folder"):
        tf.saved_model.load(tf.Session(), ["serve"], tmp_path)


def test_an_op_that_we_lack_keeps_the_name_of_its_output_when_its_branch_becomes_a_function():
    float_type = 'attr { key: "T" value { type: DT_FLOAT } }'
    tf.import_graph_def(
        parsed(f"""
            node {{ name: "x" op: "Placeholder" attr {{ key: "dtype" value {{ type: DT_FLOAT }} }} }}
            node {{ name: "p" op: "Placeholder" attr {{ key: "dtype" value {{ type: DT_BOOL }} }} }}
            node {{ name: "s" op: "Switch" input: "x" input: "p" {float_type} }}
            node {{ name: "odd" op: "BesselI0e" input: "s:1" {float_type} }}
            node {{ name: "m" op: "Merge" input: "s" input: "odd" {float_type} attr {{ key: "N" value {{ i: 2 }} }} }}
        """),
        name="",
    )
    functions = tf.get_default_graph().as_graph_def().library.function
    assert "odd:y:0" in [name for function in functions for node in function.node_def for name in node.input]


def test_an_imported_op_keeps_its_gradient_override():
    x = tf.constant([1.0, 4.0], name="x")
    with x.graph.gradient_override_map({"Floor": "Identity"}):
        tf.add(tf.floor(x), tf.nn.moments(x, [0])[1], "y")
    x, y = tf.import_graph_def(x.graph.as_graph_def(), return_elements=["x:0", "y:0"])
    np.testing.assert_array_equal(tf.Session().run(tf.gradients(y, x)[0]), [-2, 4])


def test_a_stored_function_whose_node_has_a_length_of_the_wrong_kind_names_it():
    x = tf.placeholder(tf.float32, [2])
    tf.cond(x[0] > 0, lambda: tf.unstack(x, name="halves")[1], lambda: x[0])
    stored = tf.get_default_graph().as_graph_def()
    [node] = (node for function in stored.library.function for node in function.node_def if node.op == "Unpack")
    node.attr["num"].s = b"two"
    with tf.Graph().as_default(), pytest.raises(ValueError, match=r"Cannot import Unpack '.*halves'"):
        tf.import_graph_def(stored)
