"""Files that try to write elsewhere, to act on a terminal or a page, or to take time or memory."""

import io
import os
import tracemalloc
from pathlib import Path
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest
from google.protobuf import text_format

import rtensor as tf
from reference.caffe_layers import fc, inputs, load
from reference.caffe_programs import solver_for
from rtensor import caffe
from rtensor._cli.commands import _check, _inspect
from rtensor._formats import hdf5
from rtensor._formats.checkpoints import bundle_writer
from rtensor._formats.graphs import budget, model_files
from rtensor._formats.protos.model_messages import SavedModel
from rtensor._formats.protos.schema import SIZE_LIMIT
from rtensor.caffe import reports
from rtensor.contrib.tensorboard.plugins import projector
from support.platforms import needs

Refused = tf.errors.PermissionDeniedError


@pytest.fixture(autouse=True)
def work(tmp_path, monkeypatch):
    """The working folder, beside which nothing may appear."""
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    yield
    assert os.listdir(tmp_path) == ["work"]


def parsed(text):
    return text_format.Parse(text, tf.GraphDef())


def imported(build, **options):
    """A session for an import of what `build` makes."""
    with tf.Graph().as_default() as graph:
        build()
    tf.import_graph_def(graph.as_graph_def(), name="", **options)
    return tf.Session()


def started():
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    return session


def given():
    return tf.placeholder_with_default("../default", [], "path")


def in_a_map():
    def write(path):
        with tf.control_dependencies([tf.write_file(path, "x")]):
            return tf.identity(path)

    return tf.data.Dataset.from_tensors("../out").map(write).make_one_shot_iterator().get_next()


# Paths


@pytest.mark.parametrize("write", [
    lambda path: tf.write_file("../out", "x"),
    lambda path: tf.write_file(path + "/../../out", "x"),
    lambda path: tf.write_file(path + "/." + "./." + "./out", "x"),
    lambda path: tf.write_file(tf.string_join([path, "", "", "out"], "/.."), "x"),
    lambda path: tf.write_file(tf.string_join(["../", path]), "x"),
    lambda path: tf.write_file(tf.regex_replace(path, "^", "../"), "x"),
    lambda path: tf.cond(tf.constant(True), lambda: tf.group(tf.write_file("../out", "x")), tf.no_op),
    lambda path: tf.print("x", output_stream="file://../out"),
    lambda path: tf.write_file(tf.data.Dataset.from_tensors("../out").make_one_shot_iterator().get_next(), "x"),
    lambda path: in_a_map(),
])  # fmt: skip
def test_an_imported_graph_does_not_choose_where_it_writes(write):
    session = imported(lambda: tf.group(write(given()), name="all"))
    with pytest.raises(Refused, match="a path that the imported graph chose"):
        session.run("all", {"path:0": "here"})


def test_an_imported_graph_writes_where_it_is_told():
    def build():
        tf.write_file(given() + ".txt", "x", "write")

    with pytest.raises(Refused, match="Feed 'add:0'"):
        imported(build).run("write")
    tf.Session().run("write", {"path:0": "fed"})
    tf.reset_default_graph()
    imported(build, input_map={"path:0": "mapped"}).run("write")
    assert sorted(os.listdir()) == ["fed.txt", "mapped.txt"]


@pytest.mark.parametrize(("sharded", "ending"), [(False, None), (True, b"/../../../part")])
def test_an_imported_saver_saves_only_at_its_prefix(sharded, ending):
    tf.Variable(1.0)
    meta_graph = tf.train.Saver(sharded=sharded).export_meta_graph()
    nodes = {node.name: node for node in meta_graph.graph_def.node}
    if ending:
        nodes[nodes["save/StringJoin"].input[1]].attr["value"].tensor.string_val[0] = ending
    else:
        nodes["save/filename/input"].attr["value"].tensor.string_val[0] = b"../out"
        nodes["save/SaveV2"].input[0] = "save/filename"
    with tf.Graph().as_default(), pytest.raises(Refused, match="SaveV2"):
        tf.train.import_meta_graph(meta_graph).save(started(), "./model")


def test_a_state_file_cannot_have_other_checkpoints_deleted():
    tf.train.get_or_create_global_step()
    saver, session = tf.train.Saver(), started()
    old = [os.path.abspath(saver.save(session, prefix)) for prefix in ("other/model", "run/old")]
    tf.train.update_checkpoint_state("run", old[-1], old)
    saver = tf.train.Saver(max_to_keep=1)
    saver.recover_last_checkpoints(tf.train.get_checkpoint_state("run").all_model_checkpoint_paths)
    for step in range(2):
        saver.save(session, "run/model", step)
    assert list(map(tf.train.checkpoint_exists, old)) == [True, False]


def change_saved_model(change):
    message = model_files.read("model/saved_model.pb", SavedModel)
    change(message.meta_graphs[0])
    model_files.write("model/saved_model.pb", message, as_text=False)


def mark_as_stand_ins(meta_graph):
    for node in meta_graph.graph_def.node:
        node.attr["_refusal"].s = b"only seems not to run"


@pytest.mark.parametrize(("main_op", "change", "kind", "complaint"), [
    (lambda: tf.read_file("/").op, mark_as_stand_ins, Refused, "ReadFile"),
    (lambda: tf.group(tf.while_loop(lambda n: True, lambda n: n + 1, [0])), id, Refused, "While"),
    (tf.no_op, lambda x: setattr(x.saver_def, "restore_op_name", "absent"), ValueError, "lacks an op.*'absent'"),
    (tf.no_op, lambda x: x.collection_def["saved_model_assets"].any_list.value.add(value=b"\xff"), ValueError, "Asset"),
])  # fmt: skip
def test_a_saved_model_that_cannot_be_loaded_is_named(main_op, change, kind, complaint):
    x = tf.Variable(1.0)
    tf.saved_model.simple_save(started(), "model", {"x": x}, {"y": x}, main_op())
    change_saved_model(change)
    with pytest.raises(kind, match=f"^model: .*{complaint}"):
        tf.saved_model.load(tf.Session(graph=tf.Graph()), ["serve"], "model")


def test_the_paths_in_a_projector_config_stay_text():
    path = '../out"\n}'
    projector.visualize_embeddings(".", projector.ProjectorConfig(embeddings=[{"metadata_path": path}]))
    stored = text_format.Parse(Path("projector_config.pbtxt").read_text(), projector.ProjectorConfig())
    assert (os.listdir(), stored.embeddings[0].metadata_path) == (["projector_config.pbtxt"], path)


@pytest.mark.parametrize("prefix", ["../out", pytest.param("link/out", marks=needs("links without a privilege"))])
@pytest.mark.parametrize("use", [lambda solver: solver.solve(), lambda solver: solver.snapshot()])
def test_a_solver_file_keeps_its_snapshots_near(prefix, use):
    if prefix.startswith("link"):
        os.symlink("..", "link")
    with pytest.raises(caffe.CaffeError, match=r"^solver\.prototxt: .*leads out of the working folder"):
        solver_for(caffe, f'snapshot: 1 snapshot_prefix: "{prefix}"')
    solver = solver_for(caffe, f'max_iter: 1 snapshot_prefix: "{prefix}"')
    with pytest.raises(caffe.CaffeError, match="RTENSOR_CAFFE_SNAPSHOT_DIR"):
        use(solver)
    assert solver.iter == 0


def test_snapshots_go_wherever_the_user_says(monkeypatch):
    os.mkdir("inner")
    monkeypatch.chdir("inner")
    solver = solver_for(caffe, 'snapshot_prefix: "../file"')
    solver.param.snapshot_prefix = "../program"
    solver.snapshot()
    monkeypatch.setenv("RTENSOR_CAFFE_SNAPSHOT_DIR", "..")
    solver_for(caffe, 'snapshot_prefix: "../file"').snapshot()
    assert sorted(path.stem for path in Path("..").glob("*.caffemodel")) == ["file_iter_0", "program_iter_0"]


# Names

NAME = "\x1b]0;x\x07\r\n\u202e</text><script>\"');import os#"


def test_a_hostile_op_name_is_refused():
    with pytest.raises(ValueError, match="not a valid scope name"):
        tf.import_graph_def(tf.GraphDef(node=[{"name": NAME, "op": "NoOp"}]))


def test_a_hostile_type_stays_text_in_a_plan_and_a_picture(tier):
    x = tf.placeholder(tf.float32, [], "x")
    nodes = [x.op.node_def, tf.NodeDef(name="odd", op=NAME, input=["x"])]
    [odd] = tf.import_graph_def(tf.GraphDef(node=nodes), {"x": x}, ["odd:0"], "")
    with pytest.raises(tf.errors.UnimplementedError) as refusal:
        tf.Session().run(odd * 2, {x: 1})
    assert refusal.value.message.startswith(NAME)
    assert ElementTree.fromstring(x.graph._repr_svg_()).find(".//{*}script") is None


@pytest.mark.parametrize("path", ["model", "graph.pbtxt", "bad.pbtxt", "net.prototxt", "saved"])
def test_hostile_names_do_not_reach_the_terminal(path, capsys):
    bundle_writer.write("model", {NAME: np.float32([1])})
    tf.train.write_graph(tf.GraphDef(node=[{"name": "a", "op": NAME}]), ".", "graph.pbtxt")
    tf.train.write_graph(tf.GraphDef(node=[{"name": NAME, "op": "NoOp"}]), ".", "bad.pbtxt")
    Path("net.prototxt").write_text(str(caffe.NetParameter(layer=[{"name": NAME, "type": NAME}])))
    x = tf.constant(1.0)
    tf.saved_model.simple_save(tf.Session(), "saved", {NAME: x}, {NAME: x})
    _inspect(path), _check([path])
    output = "".join(capsys.readouterr())
    assert r"\x1b]0;x\x07\r" in output
    assert output.replace("\n", "").isprintable()


# Sizes and kinds


def test_a_small_file_takes_little_memory():
    tf.Variable(1.0)
    tf.train.export_meta_graph("small.meta")
    tracemalloc.start()
    model_files.read("small.meta", tf.MetaGraphDef)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10 << 20


def test_repeated_constants_are_written_out_only_up_to_a_budget(monkeypatch):
    monkeypatch.setattr(budget, "_MOST_REPEATED_BYTES", 1000)
    with tf.Graph().as_default() as graph:
        names = [tf.constant(items, shape=[10, 20]).name for items in ([1.0], [2.0], [3.0, 4.0])]
    copies = tf.import_graph_def(graph.as_graph_def(), return_elements=names)
    assert [x.op.type for x in copies] == ["Const", "Fill", "Reshape"]
    np.testing.assert_equal(tf.Session().run(copies), tf.Session(graph=graph).run(names))


def test_the_outputs_of_all_ops_are_limited(monkeypatch):
    monkeypatch.setattr(budget, "MOST_EXTRA_OUTPUTS", 1000)
    nodes = [{"name": f"n{n}", "op": "Telepathy", "input": [f"n{n - 1}:400"] * bool(n)} for n in range(9)]
    with pytest.raises(ValueError, match=r"'n2'.*more than the limit"):
        tf.import_graph_def(tf.GraphDef(node=nodes))


def test_a_caffe_file_past_the_limit_is_not_read():
    with open("large.caffemodel", "wb") as file:
        file.truncate(SIZE_LIMIT + 1)
    with pytest.raises(caffe.CaffeError, match=r"large\.caffemodel: it is over the limit"):
        load(caffe, inputs(x=(1, 2)), weights="large.caffemodel")
    os.remove("large.caffemodel")


@pytest.mark.parametrize(("store", "complaint"), [
    (lambda group: group.create_dataset("0", (2**20, 2**20), "f", chunks=(8, 8)), "too large for the file"),
    (lambda group: group.create_dataset("0", (3, 2), "f", external=[("net.prototxt", 0, 24)]), "in other files"),
    (lambda group: group.create_group("0"), "no array of numbers"),
    (lambda group: group.update({"0": h5py.ExternalLink("other.h5", "w")}), "link to another file"),
    (lambda group: group.update({"0": h5py.SoftLink("1/w"), "1": h5py.ExternalLink("other.h5", "/")}), "another file"),
    (lambda group: group.update({"0": h5py.SoftLink("0")}), "in a loop"),
    (lambda group: group.create_dataset("0", (10**7,), "f", chunks=(1,)), "too many or too large"),
    (lambda group: group.create_dataset("0", (3,), "f", chunks=(10**9,), maxshape=(None,)), "too many or too large"),
    (lambda group: group.update({"0": np.ones((3, 2), complex)}), "no array of numbers"),
])  # fmt: skip
def test_hdf5_weights_that_are_not_what_they_claim(store, complaint):
    with h5py.File("bad.h5", "w") as file, h5py.File("other.h5", "w") as other:
        store(file.create_group("data/y"))
        other["w"] = np.ones((3, 2))
    with pytest.raises(caffe.CaffeError, match=rf"bad\.h5.*{complaint}"):
        load(caffe, inputs(x=(1, 2)) + fc("x", "y"), weights="bad.h5")


@pytest.mark.parametrize(("name", "shape", "dtype"), [("iter", (1, 10**10), "i"), ("learned_net", (), "S2000000000")])
def test_an_hdf5_snapshot_that_states_a_huge_field(name, shape, dtype):
    with h5py.File("bad.solverstate.h5", "w") as file:
        file.create_group("history")
        file.create_dataset(name, shape, dtype)
        file.update({other: [1] for other in {"iter", "current_step"} - {name}})
    with pytest.raises(caffe.CaffeError, match=rf"bad\.solverstate\.h5.*{name}.*too large for the file"):
        reports.describe("bad.solverstate.h5")


@pytest.mark.parametrize("header", [bytes(16), b"\1" + bytes(7) + (-16).to_bytes(8, "little", signed=True)])
@pytest.mark.parametrize("is_path", [True, False])
def test_a_heap_that_hdf5_would_walk_for_ever(header, is_path):
    with h5py.File(raw := io.BytesIO(), "w") as file:
        file["padding"], file.attrs["name"] = np.zeros(300_000), "text"
    with hdf5.reading(raw) as file:
        assert file.text(file.root, "name") == "text"
    raw.seek(raw.getvalue().index(b"GCOL") + 16)
    raw.write(header)
    Path("bad.h5").write_bytes(raw.getvalue())
    with hdf5.reading("bad.h5" if is_path else raw) as file, pytest.raises(OSError, match=r"strings at .* are damaged"):
        file.text(file.root, "name")


@pytest.mark.parametrize("options", [{}, {"userblock_size": 512}])
@pytest.mark.parametrize("name", ["first", "last", "list", "dataset"])
def test_a_length_of_text_that_hdf5_would_allocate(name, options):
    texts = {"first": "a" * 301, "list": ["b", "c" * 302], "dataset": "d" * 303, "last": "e" * 304}
    with h5py.File(raw := io.BytesIO(), "w", **options) as file:
        file.attrs["first"], file["dataset"] = texts["first"], texts["dataset"]
        file.attrs["numbers"], file.attrs["list"], file.attrs["last"] = [-1] * 99, texts["list"], texts["last"]

    def read():
        with hdf5.reading(raw) as file:
            if name == "dataset":
                return file.array(file.dataset(file.root, name, "O")).item().decode()
            return (file.texts if name == "list" else file.text)(file.root, name)

    assert read() == texts[name]
    heap = raw.getvalue().index(b"GCOL") - options.get("userblock_size", 0)
    length = len(texts[name][-1] if name == "list" else texts[name])
    raw.seek(raw.getvalue().index(length.to_bytes(4, "little") + heap.to_bytes(8, "little")) + 3)
    raw.write(b"\x10")
    with pytest.raises(OSError, match=r"strings of 268,43.* bytes are too large for the file"):
        read()


def test_an_hdf5_address_that_a_python_file_cannot_seek():
    with h5py.File(raw := io.BytesIO(), "w") as file:
        file["x"] = 1
    raw.seek(55)  # the top byte of the address of the driver's block
    raw.write(b"\x80")
    with pytest.raises(OSError, match="Cannot read"), hdf5.reading(raw) as file:
        file.member(file.root, "x")


def test_text_that_is_not_on_disk_yet():
    with h5py.File("open.h5", "w") as root, hdf5.reading(root) as file:
        root.create_group("later").attrs["name"] = "text"
        assert file.text(root["later"], "name") == "text"


def test_a_kind_of_text_that_would_crash_hdf5():
    with h5py.File(raw := io.BytesIO(), "w") as file:
        file.attrs["name"] = "text"
    raw.seek(raw.getvalue().index(b"\x19\x01", raw.getvalue().index(b"name")) + 1)
    raw.write(b"\5")
    with hdf5.reading(raw) as file, pytest.raises(OSError, match="attribute name"):
        file.text(file.root, "name")


def test_hdf5_weights_behind_links_within_the_file():
    with h5py.File("linked.h5", "w") as file:
        file.update({"w": np.full((3, 2), 5), "data/a/y/0": h5py.SoftLink("/w"), "data/a/y/1": h5py.SoftLink("/b")})
        file.update({"b": h5py.SoftLink("./c"), "c": [1, 2, 3]})
    net = load(caffe, inputs(x=(1, 2)) + fc("x", "a/y") + fc("x", "b/y"), weights="linked.h5")
    assert [blob.data.tolist() for blob in net.params["a/y"]] == [[[5, 5]] * 3, [1, 2, 3]]


def test_a_chain_of_calls_is_too_deep_in_whatever_order_it_is_met():
    calls = [tf.NodeDef(name=f"call{n}", op=f"f{n}") for n in range(200)]
    functions = [{"signature": {"name": f"f{n}"}, "node_def": calls[n - 1 : n]} for n in range(200)]
    with pytest.raises(ValueError, match="more than 48 deep"):
        tf.import_graph_def(tf.GraphDef(node=calls, library={"function": functions}))


X = 'node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }'


@pytest.mark.parametrize(("node", "complaint"), [
    ('op: "Sum" input: ["x", "x"] attr { key: "keep_dims" value {} }', "'keep_dims' is of the wrong kind"),
    ('op: "HashTableV2" attr { key: "shared_name" value { shape {} } }', "'shared_name' is of the wrong kind"),
    ('op: "Placeholder" attr { key: "dtype" value { i: 1 } }', "'dtype' is of the wrong kind"),
    ('op: "Const"', "It lacks 'value'"),
    ('op: "Merge" input: "x" attr { key: "T" value { s: "text" } }', ""),
    ('op: "ParseSingleExample" input: "x"', "It lacks 'sparse_keys'"),
])  # fmt: skip
def test_a_node_of_the_wrong_form_is_named(node, complaint):
    with pytest.raises(ValueError, match=rf"^Cannot import \w+ 'bad'\. .*{complaint}"):
        tf.import_graph_def(parsed(f'{X} node {{ name: "bad" {node} }}'))


def test_a_constant_of_a_dtype_that_we_lack_is_refused_and_kept():
    kind = "DT_INVALID"
    attrs = 'attr { key: "dtype" value { type: T } } attr { key: "value" value { tensor { dtype: T } } }'.replace(
        "T", kind
    )
    stored = parsed(f'node {{ name: "c" op: "Const" {attrs} }}')
    [constant] = tf.import_graph_def(stored, return_elements=["c"], name="")
    with pytest.raises(tf.errors.UnimplementedError, match=r"^Const 'c' works on the type invalid"):
        tf.Session().run(constant)
    [again] = constant.graph.as_graph_def().node
    assert (again.op, again.attr["value"]) == ("Const", stored.node[0].attr["value"])


def test_a_defun_is_called_by_its_name():
    signature = 'signature { name: "Flip" input_arg { name: "a" type: DT_FLOAT } output_arg { name: "b" } }'
    body = 'node_def { name: "n" op: "Neg" input: "a" } ret { key: "b" value: "n:y:0" }'
    stored = parsed(f'{X} node {{ name: "y" op: "Flip" input: "x" }} library {{ function {{ {signature} {body} }} }}')
    assert tf.Session().run(tf.import_graph_def(stored, {"x": 2.0}, ["y:0"])) == [-2]
