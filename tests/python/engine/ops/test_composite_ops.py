"""Ops whose record has a `decompose` and no kernel. The expected values are worked by hand."""

import numpy as np
import pytest

import rtensor as tf
from reference import stored_ops
from rtensor._engine.core.opdef import REGISTRY
from rtensor._engine.ops.build import create

f, c = np.float32, np.complex64
PIXELS, ONES, RANKS = f([[[[1], [4]], [[3], [2]]]]), (1, 1, 1, 1), {1: "", 2: "2D", 3: "3D"}
WINDOWS = {"strides": ONES, "padding": "VALID"}
SEGMENTS = f([[1, 2], [3, 4], [5, 6]]), [0, 2, 2, 2, 1], [0, 0, 0, 0, 2]
TWO_BITS = {"num_bits": 2}
CELL = f([[1]]), f([[4]]), f([[1]]), np.zeros((2, 4), f), f([0]), f([0]), f([0]), np.zeros(4, f)
#: For each type: its inputs, its attrs and its outputs.
ROWS = {
    "BatchNormWithGlobalNormalization": (
        [f([[[[3, 8]]]]), f([1, 2]), f([3, 8]), f([10, 20]), f([2, 3])],
        {"variance_epsilon": 1.0, "scale_after_normalization": True}, [f([[[[12, 26]]]])],
    ),
    "ApproximateEqual": ([f([1, 2]), f([1.2, 1.2])], {"tolerance": 0.5}, [np.array([True, False])]),
    "BoostedTreesBucketize": (
        [[f([0, 1, 1.5, 9]), f([2, 4]), f([0, 1, 2]), f([3])]], {}, [np.int32([0, 1, 2, 2]), np.int32([0, 0])],
    ),
    "Bucketize": ([f([-5, 0, 9, 10])], {"boundaries": (0.0, 10.0)}, [np.int32([0, 1, 1, 2])]),
    "ConjugateTranspose": ([np.complex64([[1j, 2]]), [1, 0]], {}, [np.complex64([[-1j], [2]])]),
    "CropAndResize": (
        [np.uint8([0, 2, 4, 6]).reshape(1, 2, 2, 1), f([[0, 0, 1, 1]]), [0], [1, 3]], {}, [f([[[[2], [3], [4]]]])],
    ),
    "Dilation2D": ([PIXELS, f([[[9], [0]]])], {"rates": ONES, **WINDOWS}, [f([[[[10]], [[12]]]])]),
    "ExtractImagePatches": ([PIXELS], {"ksizes": (1, 2, 1, 1), "rates": ONES, **WINDOWS}, [f([[[[1, 3], [4, 2]]]])]),
    "MaxPoolWithArgmax": ([PIXELS], {"ksize": (1, 2, 2, 1), **WINDOWS}, [f([[[[4]]]]), np.int64([[[[1]]]])]),
    **{
        f"RFFT{suffix}": ([np.array([3, 1], f, ndmin=rank), [1, 1, 2][-rank:]], {}, [np.array([4, 2], c, ndmin=rank)])
        for rank, suffix in RANKS.items()
    },
    **{
        f"IRFFT{suffix}": ([np.array([4, 2], c, ndmin=rank), [1, 1, 2][-rank:]], {}, [np.array([3, 1], f, ndmin=rank)])
        for rank, suffix in RANKS.items()
    },
    "QuantizeAndDequantizeV2": ([f([-4, 0.9, 1.1]), f(0), f(0)], TWO_BITS, [f([-4, 0, 2])]),
    "Div": ([np.int32([-7, 7]), 2], {}, [np.int32([-3, 3])]),
    "FakeQuantWithMinMaxArgs": ([f([-1, 1.4, 9])], {"min": 0.0, "max": 3.0, **TWO_BITS}, [f([0, 1, 3])]),
    "FakeQuantWithMinMaxVars": ([f([-1, 1.4, 9]), f(0), f(3)], TWO_BITS, [f([0, 1, 3])]),
    "FakeQuantWithMinMaxVarsPerChannel": ([f([1.4, 1.4]), f([0, 0]), f([3, 6])], TWO_BITS, [f([1, 2])]),
    "LSTMBlockCell": (CELL, {"forget_bias": 0.0}, list(f([0.5, 2, 0.5, 0.5, 0, 0.9640276, 0.4820138])[:, None, None])),
    "OnesLike": ([np.int8([[7, 8]])], {}, [np.int8([[1, 1]])]),
    "Reverse": ([f([[1, 2], [3, 4]]), [False, True]], {}, [f([[2, 1], [4, 3]])]),
    "SparseSegmentMean": (SEGMENTS, {}, [f([[4, 5], [0, 0], [3, 4]])]),
    "SparseSegmentSqrtN": (SEGMENTS, {}, [f([[8, 10], [0, 0], [3, 4]])]),
    "SparseSegmentSum": (SEGMENTS, {}, [f([[16, 20], [0, 0], [3, 4]])]),
    "SparseSegmentMeanWithNumSegments": ([*SEGMENTS, 4], {}, [f([[4, 5], [0, 0], [3, 4], [0, 0]])]),
    "SparseSegmentSqrtNWithNumSegments": ([*SEGMENTS, 3], {}, [f([[8, 10], [0, 0], [3, 4]])]),
    "SparseSegmentSumWithNumSegments": ([*SEGMENTS, 3], {}, [f([[16, 20], [0, 0], [3, 4]])]),
    "SparseSegmentMeanGrad": ([*SEGMENTS, 3], {}, [f([[0.25, 0.5], [5, 6], [0.75, 1.5]])]),
    "SparseSegmentSqrtNGrad": ([*SEGMENTS, 3], {}, [f([[0.5, 1], [5, 6], [1.5, 3]])]),
    "DataFormatDimMap": ([np.int32([1, -1])], {}, [np.int32([2, 1])]),
    "DataFormatVecPermute": ([np.int32([5, 6, 7, 8])], {}, [np.int32([5, 8, 6, 7])]),
    "EuclideanNorm": ([f([[3, 4]]), 1], {}, [f([5])]),
    "GuaranteeConst": ([f([3])], {}, [f([3])]),
    "UnravelIndex": ([np.int32([5, 1]), [2, 3]], {}, [np.int32([[1, 0], [2, 1]])]),
}  # fmt: skip


def assert_all_close(found, expected):
    for result, wanted in zip(found, expected, strict=True):
        np.testing.assert_allclose(result, wanted, rtol=1e-6, strict=True)


@pytest.mark.parametrize("op_type", ROWS)
def test_in_a_graph(session, op_type):
    (first, *others), attrs, expected = ROWS[op_type]
    feed = {tf.placeholder(x.dtype, x.shape): x for x in tf.nest.flatten(first)}
    op = create(op_type, tf.nest.pack_sequence_as(first, list(feed)), *others, name="result", **attrs)
    assert op.name == "result"
    assert_all_close(session.run(op.outputs, feed), expected)


@pytest.mark.parametrize("op_type", ROWS)
def test_eagerly(eager, op_type):
    inputs, attrs, expected = ROWS[op_type]
    assert_all_close([y.numpy() for y in create(op_type, *inputs, **attrs).outputs], expected)


def test_the_gradient_is_that_of_the_parts(session):
    data = tf.constant(SEGMENTS[0])
    [slope] = tf.gradients(create("SparseSegmentMean", data, *SEGMENTS[1:]).outputs, data)
    assert session.run(tf.convert_to_tensor(slope)).tolist() == [[0.25, 0.25], [1, 1], [0.75, 0.75]]


def test_every_composite_op_has_a_row():
    """Here, or among the cases that TensorFlow 2 stored, where a cast to bfloat16 is a Cast."""
    REGISTRY.load_all()
    composites = {op_type for op_type, definition in REGISTRY.items() if definition.is_composite}
    assert composites - stored_ops.recorded_types(tf) - {"_CastToBfloat16"} <= ROWS.keys() <= composites
