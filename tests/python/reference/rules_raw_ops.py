"""`tf.raw_ops`: values, the forms of results, and refusals."""

import numpy as np

from reference.harness import attempt, floats

IMAGES, BOXES = floats(1, 4, 4, 2), np.float32([[0, 0, 1, 1], [0, 0, 1, 1.1], [2, 2, 3, 3]])
CHANNELS = {"scale": [1.0, 2.0], "offset": [0.0, 1.0], "mean": [], "variance": []}
ONES = [1, 1, 1, 1]

CALLS = [
    ("MatMul", {"a": floats(2, 3), "b": floats(2, 3, seed=1), "transpose_b": True}),
    ("Sum", {"input": IMAGES, "axis": [1, 2], "keep_dims": None}),
    ("Squeeze", {"input": IMAGES, "axis": [0]}),
    ("Select", {"condition": [True, False], "x": [1, 2], "y": [3, 4]}),
    ("Conv2D", {"input": IMAGES, "filter": floats(2, 2, 2, 1), "strides": ONES, "padding": b"VALID"}),
    ("Cast", {"x": [1.5, -2.5], "DstT": np.int64}),
    ("Real", {"input": np.complex64([1 + 2j])}),
    ("Split", {"axis": 0, "value": [1, 2], "num_split": 1}),
    ("ShapeN", {"input": [IMAGES, BOXES]}),
    ("DynamicStitch", {"indices": [[1], [0]], "data": [[5], [6]]}),
    ("TopKV2", {"input": [1, 3, 2], "k": 2}),
    ("UniqueWithCounts", {"x": [3, 1, 3]}),
    ("CTCBeamSearchDecoder", {"inputs": floats(3, 1, 3), "sequence_length": [3], "beam_width": 4, "top_paths": 2}),
    ("RandomUniform", {"shape": [3], "dtype": np.float32, "seed": 1, "seed2": 2}),
    ("StringSplit", {"input": ["a b", "c"], "delimiter": " "}),
    ("BatchMatMul", {"x": floats(2, 2, 3), "y": floats(2, 2, 3), "adj_y": True}),
    ("BatchToSpace", {"input": floats(4, 1, 1, 1), "crops": [[0, 0], [0, 1]], "block_size": 2}),
    ("BiasAddV1", {"value": IMAGES, "bias": [1.0, 2.0]}),
    ("Concat", {"concat_dim": 0, "values": [[1], [2, 3]]}),
    ("Div", {"x": [-7, 7], "y": [2, 2]}),
    ("Div", {"x": [-7.0, 7.0], "y": 2.0}),
    ("Gather", {"params": [5, 6, 7], "indices": [2, 0]}),
    ("InTopK", {"predictions": floats(2, 3), "targets": [0, 2], "k": 2}),
    ("OnesLike", {"x": [2.0, 3.0]}),
    ("Inv", {"x": [4.0]}),
    ("Mod", {"x": [-7], "y": [2]}),
    ("NonMaxSuppression", {"boxes": BOXES, "scores": [0.5, -1.0, -2.0], "max_output_size": 3}),
    ("SpaceToBatch", {"input": IMAGES, "paddings": [[0, 0], [1, 1]], "block_size": 2}),
]


def _form(result):
    """The kind of a result, with a named tuple's name and fields."""
    if isinstance(result, tuple):
        return [type(result).__name__, list(result._fields), [_form(item) for item in result]]
    return [_form(item) for item in result] if isinstance(result, list) else result.dtype.name


def _observe_calls(tf, evaluate):
    results = [getattr(tf.raw_ops, op_type)(**arguments) for op_type, arguments in CALLS]
    normalized = tf.raw_ops.FusedBatchNorm(x=IMAGES, **CHANNELS)
    values = [evaluate(x) for x in tf.nest.flatten([results, normalized.y, normalized.batch_mean])]
    return [_form([*results, normalized]), values]


def values_and_forms(tf):
    return _observe_calls(tf, tf.Session().run)


def names_and_ops_without_outputs(tf):
    named = [tf.raw_ops.Inv(x=1.0), tf.raw_ops.Abs(x=1, name="size"), tf.raw_ops.NoOp()]
    return [[x.name for x in named], isinstance(named[-1], tf.Operation)]


def updates_and_gradients(tf):
    w, raw, session = tf.Variable([1.0, 2.0]), tf.raw_ops, tf.Session()
    [slope] = tf.gradients(raw.Mul(x=raw.Inv(x=w), y=3.0), w)
    session.run(w.initializer)
    steps = [
        slope,
        raw.ScatterAdd(ref=w, indices=[1], updates=[5.0]),
        raw.ApplyGradientDescent(var=w, alpha=2.0, delta=slope),
    ]
    return [session.run(step) for step in steps]


def a_queue(tf):
    raw, session = tf.raw_ops, tf.Session()
    queue = raw.FIFOQueueV2(component_types=[tf.int32])
    session.run(raw.QueueEnqueueV2(handle=queue, components=[7]))
    return session.run(raw.QueueDequeueV2(handle=queue, component_types=[tf.int32]))


def refusals(tf):
    raw = tf.raw_ops
    return [
        attempt(raw.Abs, 1),
        attempt(raw.Abs),
        attempt(raw.Abs, x=1, y=2),
        attempt(raw.MatMul, a=BOXES, b=BOXES, transpose_b="yes"),
        attempt(raw.Squeeze, input=IMAGES, axis=0),
        attempt(raw.Unpack, value=[1, 2], num="two"),
        attempt(raw.AddN, inputs=[]),
        attempt(raw.DynamicStitch, indices=[[0]], data=[[1], [2]]),
        attempt(raw.MirrorPad, input=[1, 2], paddings=[[1, 1]], mode="WRAP"),
        attempt(raw.Shape, input=[1], out_type=tf.float32),
        attempt(raw.StringToHashBucketFast, input="a", num_buckets=0),
    ]
