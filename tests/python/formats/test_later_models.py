"""SavedModels that TensorFlow 2 wrote, files that are too new or of another kind, and `check` agreeing with loading."""

import io
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from google.protobuf import text_format

import rtensor as tf
from reference.stored_ops import RECORDED
from rtensor._cli import checking, inspection
from rtensor._formats.graphs import budget, model_files, saved_models

WORDS = ["red", "blue", "pink"]


@pytest.fixture(autouse=True)
def _in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(RECORDED / "words", "model")


def parsed(text):
    return text_format.Parse(text, tf.GraphDef())


def call(session, signature, words):
    [fed], [result] = signature.inputs.values(), signature.outputs.values()
    return session.run(result.name, {fed.name: words}).tolist()


def test_a_model_with_an_asset_a_mutable_table_and_a_bfloat16_weight(session):
    signatures = tf.saved_model.load(session, ["serve"], "model").signature_def
    assert call(session, signatures["score"], WORDS) == [3, 21, -1.5]
    assert call(session, signatures["change"], ["red", "pink", "blue"]) == 2
    assert call(session, signatures["score"], WORDS) == [153, 6, 298.5]
    assert checking.report("model/saved_model.pb") == ([], [])


@pytest.mark.parametrize("is_exported_again", [False, True])
def test_dense_tables_and_tables_of_vectors(session, is_exported_again):
    shutil.copytree(RECORDED / "tables", "tables")
    if is_exported_again:
        model = saved_models.read("tables")
        with tf.Graph().as_default() as graph:
            tf.import_graph_def(model.meta_graphs[0].graph_def, name="")
        model.meta_graphs[0].graph_def.CopyFrom(graph.as_graph_def())
        Path("tables/saved_model.pb").write_bytes(model.SerializeToString())
    find = tf.saved_model.load(session, ["serve"], "tables").signature_def["find"]
    found = session.run({key: x.name for key, x in find.outputs.items()}, {find.inputs["words"].name: ["green", "red"]})
    rows = [[-1, -2], [1, 2]]
    expected = {"sizes": [1, 1, 1], "dense": [-1, 1], "dense_rows": rows, "rows": rows}
    assert {key: x.tolist() for key, x in found.items()} == expected


def test_check_says_that_a_dense_table_cannot_be_saved():
    problems, [caveat] = checking.report(str(RECORDED / "tables" / "saved_model.pb"))
    assert not problems
    assert "exports the buckets of a DenseHashTable" in caveat


def test_a_tables_offset_is_exported_only_if_it_has_one(session):
    tf.saved_model.load(session, ["serve"], "model")
    tf.lookup.StaticHashTable(tf.lookup.TextFileInitializer("words", tf.string, -2, tf.int64, -1), -1)
    nodes = [node for node in session.graph_def.node if node.op == "InitializeTableFromTextFileV2"]
    assert [node.attr["offset"].i if "offset" in node.attr else None for node in nodes] == [2, None]


def _set_then_read(path, asset):
    with tf.control_dependencies([path.assign(asset)]):
        return tf.read_file(path)


def _read_then_set(path, asset):
    with tf.control_dependencies([text := tf.read_file(path)]):
        tf.add_to_collection("also", path.assign(asset))
    return text


def _side_by_side(path, asset):
    tf.add_to_collection("also", path.assign(asset))
    return tf.read_file(path)


def _set_twice(path, asset):
    return tf.read_file(tf.assign(path.assign(asset), "secret"))


def _set_in_a_branch(path, asset):
    with tf.control_dependencies([tf.cond(tf.random_uniform([]) > 2, lambda: path.assign(asset), lambda: asset)]):
        return tf.read_file(path)


def _export_reader(read):
    """A model that reads a file while it loads, by way of a variable whose saved value is another file's path."""
    Path("secret").write_text("hidden")
    Path("public").write_text("shown")
    with tf.Graph().as_default(), tf.Session() as session:
        path, text, asset = tf.Variable("secret"), tf.Variable("", name="text"), tf.constant("public")
        tf.add_to_collection(tf.GraphKeys.ASSET_FILEPATHS, asset)
        main_op = tf.group(text.assign(read(path, asset)), *tf.get_collection("also"))
        session.run(tf.global_variables_initializer())
        tf.saved_model.simple_save(session, "reader", {"x": asset}, {"y": tf.identity(text)}, main_op)


@pytest.mark.parametrize("read", [_set_then_read, _side_by_side])
def test_an_assets_path_may_pass_through_a_variable(session, read):
    _export_reader(read)
    tf.saved_model.load(session, ["serve"], "reader")
    assert session.run("text:0") == b"shown"


def test_what_the_setting_of_a_path_waits_for_runs_once(session):
    def count_then_set(path, asset):
        with tf.control_dependencies([count := tf.Variable(0).assign_add(1)]):
            tf.add_to_collection("also", path.assign(asset))
        return tf.as_string(count)

    _export_reader(count_then_set)
    tf.saved_model.load(session, ["serve"], "reader")
    assert session.run("text:0") == b"1"


@pytest.mark.parametrize("read", [
    lambda path, asset: tf.read_file(path), lambda path, asset: tf.read_file(path.assign(asset + "/../../../secret")),
    _read_then_set, _set_twice, _set_in_a_branch,
])  # fmt: skip
def test_no_other_path_may(session, read):
    _export_reader(read)
    with pytest.raises(tf.errors.PermissionDeniedError, match="ReadFile"):
        tf.saved_model.load(session, ["serve"], "reader")
    with pytest.raises(tf.errors.PermissionDeniedError, match="ReadFile"):
        checking.report("reader/saved_model.pb")


@pytest.mark.parametrize(("name", "contents"), [
    ("assets/words.txt", None), ("assets/words.txt", b"red\nred\n"), ("variables/variables.index", None),
    ("variables/variables.data-00000-of-00001", b""),
])  # fmt: skip
def test_check_fails_as_loading_does(session, name, contents):
    Path("model", name).unlink() if contents is None else Path("model", name).write_bytes(contents)
    with pytest.raises((tf.errors.OpError, ValueError)) as loading:
        tf.saved_model.load(session, ["serve"], "model")
    with pytest.raises(loading.type):
        checking.report("model/saved_model.pb")


@pytest.mark.parametrize(("replaced", "is_needed"), [("AddV2", True), ("MutableHashTableV2", True), ("SaveV2", False)])
def test_check_tells_whether_a_signature_needs_an_op_that_we_lack(replaced, is_needed):
    model = saved_models.read("model")
    graph = model.meta_graphs[0].graph_def
    for node in [*graph.node, *(node for function in graph.library.function for node in function.node_def)]:
        if node.op == replaced:
            node.op = "Novel"
    Path("model/saved_model.pb").write_bytes(model.SerializeToString())
    problems, caveats = checking.report("model/saved_model.pb")
    assert any(" Novel '" in line for line in (problems if is_needed else caveats))
    assert bool(problems) == is_needed


def test_an_op_that_we_lack_is_named_whichever_output_is_used(session):
    stored = parsed('node { name: "known" op: "CudnnRNN" } node { name: "odd" op: "Novel" }')
    with pytest.raises(ValueError, match="Novel 'odd' is of a type that rtensor does not have"):
        tf.import_graph_def(stored, return_elements=["odd:2"], name="")
    tf.import_graph_def(stored, name="")
    with pytest.raises(tf.errors.UnimplementedError, match="CudnnRNN 'known' is of a type"):
        session.run("known:3")
    with pytest.raises(ValueError, match="Novel 'odd' is of a type that rtensor does not have"):
        session.run("odd:2")


def test_an_attr_of_tensorflow_2_is_not_passed_over(session):
    tf.dequantize(tf.quantize([0.5], 0.0, 1.0, tf.quint8).output, 0.0, 1.0, name="y")
    stored = session.graph.as_graph_def()
    stored.node[-1].attr["narrow_range"].b = False
    assert session.run(tf.import_graph_def(stored, return_elements=["y:0"])) == pytest.approx(
        np.array([[0.5]]), abs=0.01
    )
    stored.node[-1].attr["narrow_range"].b = True
    with pytest.raises(tf.errors.UnimplementedError, match="narrow_range=True"):
        session.run(tf.import_graph_def(stored, return_elements=["y:0"]))


INVERTING = """
node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }
  experimental_type { type_id: TFT_ANY } }
node { name: "loop" op: "StatelessWhile" input: ["x", "x"]
  attr { key: "cond" value { func { name: "test" } } } attr { key: "body" value { func { name: "step" } } } }
library {
  function {
    signature { name: "test" input_arg [{ name: "a" }, { name: "b" }] output_arg { name: "r" } }
    node_def { name: "square" op: "Square" input: "b" } node_def { name: "r" op: "Less" input: ["b", "square:y:0"] }
    ret { key: "r" value: "r:z:0" }
  }
  function {
    signature { name: "step" input_arg [{ name: "a" }, { name: "b" }] output_arg [{ name: "r" }, { name: "s" }] }
    node_def { name: "s" op: "Reciprocal" input: "b" }
    ret [{ key: "r" value: "a" }, { key: "s" value: "s:y:0" }]
  }
}
"""


def test_the_outputs_of_a_stored_loop_keep_their_numbers(session):
    Path("graph.pbtxt").write_text(INVERTING)
    tf.import_graph_def(model_files.read("graph.pbtxt", tf.GraphDef), name="")
    assert session.run(["loop:0", "loop:1"], {"x:0": 4}) == [4, 0.25]


def test_the_tables_of_early_versions_have_no_v2_in_their_types(session):
    table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a"], [5]), -1)
    names = table.initializer.name, table.lookup(tf.constant(["b", "a"])).name
    stored = session.graph.as_graph_def()
    for node in stored.node:
        node.op = node.op.removesuffix("V2").replace("LookupTableImport", "InitializeTable")
    fill, found = tf.import_graph_def(stored, return_elements=names)
    session.run(fill)
    assert session.run(found).tolist() == [-1, 5]


@pytest.mark.parametrize("versions", ["min_consumer: 135", "bad_consumers: [7, 134]"])
def test_a_graph_for_a_later_reader_is_refused(versions):
    tf.import_graph_def(parsed("versions { producer: 2000 min_consumer: 134 bad_consumers: 7 }"))
    with pytest.raises(ValueError, match=versions.partition(":")[0]):
        tf.import_graph_def(parsed(f"versions {{ producer: 2000 {versions} }}"))


def zipped(name):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr(name, "{}")
    return data.getvalue()


@pytest.mark.parametrize(("kind", "contents"), {
    "TensorFlow Lite": b"\x1c\0\0\0TFL3\x14\0\x20\0",
    "ONNX": b"\x08\x07\x12\x07pytorch:\x03\x12\x01gB\x02\x10\x0d",
    "Git LFS": b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n",
    "Keras 3": zipped("metadata.json"),
    "PyTorch": zipped("archive/data.pkl"),
    "zip archive": zipped("saved_model.pb"),
    "TensorFlow.js": b'{"format": "graph-model", "modelTopology": {}}',
    "safetensors": b'\x08\0\0\0\0\0\0\0{"a":{}}',
}.items(), ids=lambda value: value if isinstance(value, str) else "")  # fmt: skip
def test_another_format_is_named(kind, contents):
    Path("file").write_bytes(contents)
    for command in (inspection.describe, checking.report):
        with pytest.raises(tf.errors.DataLossError, match=f"it is an? .*{kind}"):
            command("file")


def _ngrams(widths):
    words = tf.constant(["a"], name="words"), tf.constant([0, 1], name="splits")
    stored = words[0].graph.as_graph_def()
    attrs = {name: {"s": b" "} for name in ("separator", "left_pad", "right_pad")}
    attrs |= {"ngram_widths": {"list": {"i": widths}}, "pad_width": {"i": 0}, "preserve_short_sequences": {"b": False}}
    stored.node.add(name="y", op="StringNGrams", input=["words", "splits"], attr=attrs)
    return tf.import_graph_def(stored, return_elements=["y:0"])


@pytest.mark.parametrize("widths", [[2**40], [1] * 65])
def test_the_widths_of_ngrams_are_limited(session, widths):
    with pytest.raises(tf.errors.UnimplementedError, match="over the limit of 64 widths"):
        session.run(_ngrams(widths))


def test_the_ops_that_a_node_is_written_out_in_count_against_the_limit(monkeypatch):
    monkeypatch.setattr(budget, "MOST_EXTRA_OUTPUTS", 20)
    with pytest.raises(ValueError, match="more than the limit of 20"):
        _ngrams([1, 2])
