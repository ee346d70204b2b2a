"""Importing and freezing graphs, MetaGraphs and SavedModels."""

import os

import numpy as np

from reference.harness import attempt, floats
from reference.rules_saver import _in_new_folder, _started


def _stored(tf, *nodes, producer=134):
    """A GraphDef of nodes such as ("name", "Op", ["input"], {"T": {"type": 1}})."""
    graph_def = tf.GraphDef(versions={"producer": producer})
    for name, op, inputs, attrs in nodes:
        graph_def.node.add(name=name, op=op, input=inputs, attr={key: tf.AttrValue(**x) for key, x in attrs.items()})
    return graph_def


def _constant(tf, name, value):
    tensor = tf.make_tensor_proto(value)
    return name, "Const", [], {"dtype": {"type": tensor.dtype}, "value": {"tensor": tensor}}


def _doubling(tf):
    with tf.Graph().as_default() as graph:
        tf.multiply(tf.placeholder(tf.float32, [None], "x"), 2.0, "y")
    return graph.as_graph_def()


def _names(items):
    return [item.name for item in items]


FLOAT = {"T": {"type": 1}}


def tensors_become_messages_and_back(tf):
    arrays = [np.array([[1, 0], [0, 1]], code) for code in [*"?bhi", "i8", *"BHefdFD"]]
    arrays += [np.float16(0.5), [b"a", b""], 3, []]
    messages = [*map(tf.make_tensor_proto, arrays), tf.make_tensor_proto([1.5, 2.5], tf.float64, [2, 2])]
    mistakes = [{"shape": [1]}, {"shape": [3], "verify_shape": True}, {"shape": [4], "allow_broadcast": True}]
    errors = [attempt(tf.make_tensor_proto, [1, 2], **options) for options in mistakes]
    return list(map(str, messages)), list(map(tf.make_ndarray, messages)), errors


def imports_get_scopes_and_free_names(tf):
    for name in (None, None, "a/b", "", ""):
        tf.import_graph_def(_doubling(tf), name=name)
    tf.constant(1, name="y")
    return _names(tf.get_default_graph().get_operations())


def inputs_are_mapped_and_elements_returned(tf):
    found = tf.import_graph_def(_doubling(tf), {"x": tf.constant([1.0, 2.0])}, ["y:0", "y", "x:0"])
    return list(map(repr, found)), tf.Session().run(found[0])


def mistakes_in_importing(tf):
    loop = [("a", "Neg", ["b"], FLOAT), ("b", "Neg", ["a"], FLOAT)]
    calls = [
        (b"bytes",),
        (_doubling(tf), {"absent:0": tf.constant(1.0)}),
        (_doubling(tf), {"x:0": tf.constant([1])}),
        (_doubling(tf), None, ["absent:0"]),
        (_doubling(tf), None, ["y:1"]),
        (_stored(tf, *loop),),
        (_stored(tf, loop[0]),),
        (_stored(tf, _constant(tf, "a", 1.0), _constant(tf, "a", 2.0)),),
        (_stored(tf, _constant(tf, "a", 1.0), ("b", "Add", ["a"], FLOAT)),),
    ]
    return [attempt(tf.import_graph_def, *arguments) for arguments in calls]


def older_op_types_run(tf):
    normalization = dict(FLOAT, variance_epsilon={"f": 0.01}, scale_after_normalization={"b": True})
    nodes = [
        ("concat", "Concat", ["axis", "x", "x"], dict(FLOAT, N={"i": 2})),
        ("gather", "Gather", ["x", "rows"], {"Tparams": {"type": 1}, "Tindices": {"type": 3}}),
        ("product", "BatchMatMul", ["x", "x"], dict(FLOAT, adj_y={"b": True})),
        ("inverse", "Inv", ["x"], FLOAT),
        ("ones", "OnesLike", ["x"], FLOAT),
        ("top", "TopK", ["x"], dict(FLOAT, k={"i": 1})),
        ("reversed", "Reverse", ["x", "flags"], FLOAT),
        ("quotient", "Div", ["negative", "rows"], {"T": {"type": 3}}),
        ("biased", "BiasAddV1", ["x", "v"], FLOAT),
        ("normal", "BatchNormWithGlobalNormalization", ["x", "v", "v", "v", "v"], normalization),
    ]
    values = {"x": floats(3, 1, 2, 2), "axis": 1, "rows": [2, 1], "flags": [True, False, False, True]}
    values.update(v=[0.5, 2.0], negative=-7)
    any_shape = ("any", "Placeholder", [], {"dtype": {"type": 1}, "shape": {"shape": {}}})
    stored = _stored(tf, *nodes, any_shape, *(_constant(tf, *item) for item in values.items()), producer=6)
    *outputs, placeholder = tf.import_graph_def(stored, None, [f"{node[0]}:0" for node in [*nodes, any_shape]])
    return tf.Session().run(outputs), str(placeholder.shape)


def the_ops_of_stored_gradients_run(tf):
    types = ("TanhGrad", "SigmoidGrad", "SqrtGrad", "RsqrtGrad", "ReciprocalGrad")
    nodes = [(op, op, ["y", "dy"], FLOAT) for op in types] + [
        ("kept", "PreventGradient", ["y"], FLOAT),
        ("offset", "ConcatOffset", ["axis", "shape", "shape"], {"N": {"i": 2}}),
    ]
    values = {"y": floats(3), "dy": floats(3, seed=1), "axis": -1, "shape": [2, 3]}
    stored = _stored(tf, *nodes, *(_constant(tf, *item) for item in values.items()))
    y, dy, kept, *outputs = tf.import_graph_def(stored, None, [f"{x}:0" for x in ("y", "dy", "kept", *types)])
    slopes = [tf.gradients(z, [y, dy]) for z in outputs]
    return tf.Session().run([outputs, slopes, kept, "import/offset:1"]), attempt(tf.gradients, kept, y)


def freezing_keeps_what_the_outputs_need(tf):
    x, w, b = tf.placeholder(tf.float32, [2], "x"), tf.Variable([1.0, 2.0], name="w"), tf.Variable(3.0, name="b")
    tf.add(tf.identity(x * w), b, "y")
    session, whole, util = _started(tf), x.graph.as_graph_def(), tf.graph_util
    frozen = util.convert_variables_to_constants(session, whole, ["y"])
    partly = util.convert_variables_to_constants(session, whole, ["y"], variable_names_blacklist=["b"])
    graphs = [frozen, partly, util.extract_sub_graph(whole, ["mul"]), util.remove_training_nodes(frozen, ["b/read"])]
    [y] = tf.import_graph_def(frozen, {"x": tf.ones([2])}, ["y:0"])
    return (
        [[(node.name, node.op, list(node.input)) for node in graph.node] for graph in graphs],
        tf.Session().run(y),
        attempt(util.extract_sub_graph, whole, ["y:0"]),
        [util.must_run_on_cpu(op, True) for op in (w.op, x.op, tf.constant(1).op)],
        str(util.tensor_shape_from_node_def_name(x.graph, "x")),
    )


def a_meta_graph_brings_its_collections(tf):
    with _in_new_folder():
        with tf.Graph().as_default():
            w = tf.Variable([1.0, 2.0], name="w")
            tf.Variable(w.initialized_value() * 2, trainable=False, name="twice")
            tf.train.AdamOptimizer(0.5).minimize(tf.reduce_sum(w * w), tf.train.create_global_step())
            for key, item in {"tensor": w * 1, "whole": 3, "real": 0.5}.items():
                tf.add_to_collection(key, item)
            tf.train.Saver().save(_started(tf), "./model")
        saver, session = tf.train.import_meta_graph("model.meta", import_scope="copy"), tf.Session()
        saver.restore(session, "./model")
        session.run(tf.get_collection("train_op"))
        saver.save(session, "./again")
        return (
            list(map(repr, [*tf.global_variables(), *tf.trainable_variables(), tf.train.get_global_step()])),
            [session.run(tf.get_collection("tensor")), *map(tf.get_collection, ("whole", "real"))],
            _started(tf).run(tf.global_variables()[:2]),
            sorted(os.listdir(".")),
            attempt(tf.train.import_meta_graph, "absent.meta")["error"] in ("OSError", "FileNotFoundError"),
        )


def a_scope_is_exported_with_unbound_inputs(tf):
    with tf.Graph().as_default(), tf.device("/cpu:0"):
        x = tf.placeholder(tf.float32, [], "x")
        with tf.name_scope("part"):
            tf.multiply(x, tf.Variable(3.0, name="w"), "y")
        meta = tf.train.export_meta_graph(export_scope="part", clear_devices=True)
    refusal = attempt(tf.train.import_meta_graph, meta)
    tf.train.import_meta_graph(meta, import_scope="copy", input_map={"$unbound_inputs_x": tf.constant(2.0)})
    nodes = [(node.name, list(node.input), node.device) for node in meta.graph_def.node]
    return nodes, refusal, _names(tf.global_variables()), _started(tf).run("copy/y:0")


def a_saved_model_has_tags_assets_and_a_main_op(tf):
    saved = tf.saved_model
    with _in_new_folder():
        with open("words.txt", "w") as file:
            file.write("one two")
        with tf.Graph().as_default():
            x, path = tf.placeholder(tf.float32, [None], "x"), tf.constant("words.txt")
            words = tf.Variable("", name="words", collections=[])
            signature = saved.predict_signature_def({"x": x}, {"y": tf.multiply(x, tf.Variable(3.0), "y")})
            builder = saved.builder.SavedModelBuilder("model")
            early = attempt(builder.add_meta_graph, ["early"])
            main_op = tf.group(tf.assign(words, tf.read_file(path)))
            builder.add_meta_graph_and_variables(_started(tf), ["serve"], {"f": signature}, [path], main_op=main_op)
            builder.add_meta_graph(["train", "gpu"])
            written = builder.save(as_text=True)
        os.remove("words.txt")
        session = tf.Session()
        errors = [attempt(saved.load, session, ["train"], "model"), attempt(saved.Builder, "model"), early]
        signature = saved.loader.load(session, ["serve"], "model", "in").signature_def["f"]
        y = saved.get_tensor_from_tensor_info(signature.outputs["y"], import_scope="in")
        files = sorted(os.path.join(folder, name) for folder, _, names in os.walk("model") for name in names)
        return session.run([y, "in/words:0"], {"in/x:0": [2]}), str(signature), written, files, errors


def signatures_are_checked(tf):
    saved, text, numbers = tf.saved_model, tf.placeholder(tf.string, name="t"), tf.zeros([2], name="n")
    made = [saved.classification_signature_def(text, None, numbers), saved.regression_signature_def(text, numbers)]
    return (
        list(map(str, made)),
        list(map(saved.is_valid_signature, [*made, saved.build_signature_def(method_name="other"), None])),
        attempt(saved.regression_signature_def, numbers, numbers),
        attempt(saved.classification_signature_def, text, None, None),
        attempt(saved.predict_signature_def, {}, {"y": numbers}),
        [getattr(saved, name) for name in sorted(dir(saved)) if name.isupper()],
    )


def a_variable_is_made_from_its_message(tf):
    with tf.name_scope("part"):
        w = tf.Variable([1.0], trainable=False, name="w")
    described = w.to_proto("part")
    copies = [tf.Variable.from_proto(described, "part"), tf.Variable(variable_def=w.to_proto())]
    return str(described), w.to_proto("other"), list(map(repr, copies)), _started(tf).run(copies[1].assign_add([2.0]))
