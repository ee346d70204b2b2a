"""Each record declares what TensorFlow 1.15's OpDef does. `reference/record_op_defs.py` records the facts."""

import json
from pathlib import Path

import numpy as np
import pytest
from google.protobuf import text_format

import rtensor as tf
from reference import stored_ops
from rtensor._engine.core.opdef import REGISTRY
from rtensor.distributed.shards import shard

FACTS = json.loads((Path(__file__).parents[2] / "reference" / "recorded" / "op_defs.json").read_text())

#: No op of TensorFlow's core.
OWN = {
    "GatherTree",
    "InitializedValue",
    "KeyedWindowDataset",
    "_Arg",
    "_CastToBfloat16",
    "_CheckedIndices",
    "_CheckedOrder",
    "_DenseHashTable",
    "_Resample",
    "_TensorListErase",
    "PackRagged",
    "UnpackRagged",
}
_PARSERS = ("ParseExample", "ParseSingleExample", "ParseSingleSequenceExample")
#: The types that differ on purpose, and in what.
DIFFERENT = {
    # A record has at most one list among its inputs, so these join several. They declare the attrs that part them.
    **dict.fromkeys(
        [*_PARSERS, "PaddedBatchDatasetV2", "ReduceDataset", "ScanDataset", "SparseCross"], ("inputs", "attrs")
    ),
    **dict.fromkeys(["BoostedTreesBucketize", "SparseConcat"], ("inputs",)),
    # It shares the attrs of its successor, and takes the counts from their lengths.
    "ParseSequenceExample": ("attrs",),
    # One Python generator takes the place of three functions.
    "GeneratorDataset": ("inputs", "attrs"),
    # They describe their elements as other datasets do. TensorFlow takes those dtypes from a list of inputs.
    "CSVDataset": ("attrs",),
    # The input's dtype is fixed here, so the attr for it does not follow from the input.
    "DeserializeSparse": ("attrs",),
    # All kernels on lists take `element_dtype`, which these two nodes lack.
    **dict.fromkeys(["TensorListLength", "TensorListResize"], ("attrs",)),
}


def _plain(declared):
    if declared.field == "tensor":
        return "tensor"
    default = declared.default
    return list(default) if isinstance(default, tuple) else getattr(default, "name", default)


def _required_first(attrs):
    """The order of the generated functions."""
    return sorted(attrs.items(), key=lambda item: len(item[1]))


def _differences(form):
    definition, facts = form.declared, FACTS[form.declared.type]
    attrs = {name: [x.type_name, *([] if x.is_required else [_plain(x)])] for name, x in form.stated_attrs.items()}
    pairs = {
        "inputs": (" ".join(x.name for x in definition.signature), facts["inputs"]),
        "attrs": (_required_first(attrs), _required_first(facts["attrs"])),
        "outputs": (" ".join(definition.output_names) if definition.outputs else "", facts["outputs"]),
    }
    return {part: (ours, theirs) for part, (ours, theirs) in pairs.items() if ours != theirs}


def test_the_types_that_tensorflow_lacks_are_known():
    later = set(REGISTRY.types_by_name) - set(FACTS) - OWN
    assert set(REGISTRY.types_by_name) - set(FACTS) >= OWN
    assert later <= stored_ops.recorded_types(tf)
    assert not later & set(tf.raw_ops.__all__)


@pytest.mark.parametrize("op_type", sorted(set(REGISTRY.types_by_name) & set(FACTS)))
def test_a_record_declares_what_tensorflow_does(op_type):
    differences = _differences(REGISTRY.form(op_type))
    assert tuple(differences) == DIFFERENT.get(REGISTRY.types_by_name[op_type], ()), differences


def test_get_attr_gives_each_type_in_tensorflows_form():
    x = tf.placeholder(tf.float32, [None, 4, 4, 1])
    convolution = tf.nn.conv2d(x, tf.ones([1, 1, 1, 1]), [1, 2, 2, 1], "SAME").op
    assert [convolution.get_attr(name) for name in ("strides", "padding", "T")] == [[1, 2, 2, 1], b"SAME", tf.float32]
    assert [dim.size for dim in x.op.get_attr("shape").dim] == [-1, 4, 4, 1]
    queue = tf.FIFOQueue(1, [tf.int32], [[2]]).queue_ref.op
    assert [[dim.size for dim in shape.dim] for shape in queue.get_attr("shapes")] == [[2]]
    assert queue.get_attr("container") == b""
    with pytest.raises(ValueError, match="no attr named 'axis'"):
        convolution.get_attr("axis")


def _without_defaults(graph_def):
    for node in graph_def.node:
        op = tf.get_default_graph().get_operation_by_name(node.name)
        for name, (_, *default) in FACTS[node.op]["attrs"].items():
            if name in node.attr and [op.get_attr(name)] == [x.encode() if isinstance(x, str) else x for x in default]:
                del node.attr[name]
    return graph_def


@pytest.mark.parametrize("make", [
    lambda: tf.FIFOQueue(-1, [tf.string]),
    lambda: tf.RandomShuffleQueue(-1, 0, [tf.string]),
])  # fmt: skip
def test_resources_import_without_their_default_attrs(make, tmp_path):
    (tmp_path / "lines").write_text("first\n")
    names = make()
    fetches = names.enqueue(str(tmp_path / "lines")).name, tf.TextLineReader().read(names).value.name
    graph_def = _without_defaults(tf.get_default_graph().as_graph_def())
    assert "capacity" not in graph_def.node[0].attr
    with tf.Graph().as_default(), tf.Session() as session:
        fill, line = tf.import_graph_def(graph_def, return_elements=fetches)
        session.run(fill)
        assert session.run(line) == b"first"


UNKNOWN_IN_A_BRANCH = """
node { name: "p" op: "Placeholder" attr { key: "dtype" value { type: DT_BOOL } } }
node {
  name: "if" op: "If" input: "p"
  attr { key: "then_branch" value { func { name: "f" } } } attr { key: "else_branch" value { func { name: "f" } } }
}
library { function {
  signature { name: "f" output_arg { name: "r" type: DT_FLOAT } }
  node_def { name: "odd" op: "Odd" }
  node_def { name: "sum" op: "AddN" input: ["odd:parts:1", "odd:rest:0", "odd:parts:0"] }
  ret { key: "r" value: "sum:sum:0" }
} }
"""


def test_an_op_without_a_record_keeps_the_names_of_its_outputs():
    tf.import_graph_def(text_format.Parse(UNKNOWN_IN_A_BRANCH, tf.GraphDef()), name="")
    function = tf.get_default_graph().as_graph_def().library.function[0]
    [total] = [node for node in function.node_def if node.op == "AddN"]
    assert [name.partition(":")[2] for name in total.input] == ["parts:1", "rest:0", "parts:0"]


def test_a_graph_with_a_shard_can_be_exported():
    shard(tf.placeholder(tf.float32, [None]), np.zeros(2, np.float32))
    assert sorted(tf.get_default_graph().as_graph_def().node[-1].attr) == ["dtype", "shape"]
