"""Convolutions and pooling against plain loops: every layout, stride, dilation and padding, and large inputs."""

import itertools
import tracemalloc

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import rtensor as tf
from rtensor._engine.ops import _patches

PAIRS = st.tuples(st.integers(1, 3), st.integers(1, 3))
SIZES = st.tuples(st.integers(1, 8), st.integers(1, 8))
AMOUNTS = st.tuples(st.integers(0, 4), st.integers(0, 4))
NAMED = st.sampled_from(["SAME", "VALID"])
LAYOUTS = st.sampled_from(["NHWC", "NCHW"])


def windows_along(size, window, stride, dilation, padding):
    """For each window, the (tap, position) pairs that lie inside the input."""
    extent = (window - 1) * dilation + 1
    if padding == "SAME":
        missing = max(extent - (size % stride or stride), 0)
        padding = (missing // 2, (missing + 1) // 2)
    before, after = (0, 0) if padding == "VALID" else padding
    return [
        [(tap, position) for tap, position in enumerate(range(start, start + extent, dilation)) if 0 <= position < size]
        for start in range(-before, size + after - extent + 1, stride)
    ]


def every_window(sizes, window, strides, dilations, padding):
    """The size of the result, and the row, column and taps of each window."""
    paddings = [padding] * 2 if isinstance(padding, str) else padding
    rows, columns = map(windows_along, sizes, window, strides, dilations, paddings)
    assume(rows and columns)
    pairs = itertools.product(enumerate(rows), enumerate(columns))
    return (len(rows), len(columns)), [(r, c, list(itertools.product(a, b))) for (r, a), (c, b) in pairs]


def run_with_gradients(layout, function, upstream, x, *others):
    """`function` of NHWC arrays, run in `layout`, and its gradients."""
    with tf.Graph().as_default(), tf.Session() as session:
        feed = {tf.placeholder(tf.float64): value for value in (x, *others)}
        images, *rest = feed
        if layout == "NHWC":
            y = function(images, *rest)
        else:
            y = tf.transpose(function(tf.transpose(images, [0, 3, 1, 2]), *rest), [0, 2, 3, 1])
        return session.run([y, *tf.gradients(y, list(feed), upstream)], feed)


def assert_all_close(found, expected):
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-12, strict=True)


@settings(max_examples=150)
@given(
    SIZES, PAIRS, PAIRS, PAIRS, NAMED | st.tuples(AMOUNTS, AMOUNTS), LAYOUTS,
    st.sampled_from([1, 3, 6]), st.sampled_from([1, 100, 1000, 10**6]),
)  # fmt: skip
def test_convolution_matches_loops(sizes, window, strides, dilations, padding, layout, channels, block):
    shape, windows = every_window(sizes, window, strides, dilations, padding)
    random = np.random.default_rng(0)
    x, w, upstream = (random.normal(size=s) for s in [(3, *sizes, channels), (*window, channels, 2), (3, *shape, 2)])
    y, dx, dw = map(np.zeros_like, (upstream, x, w))
    for row, column, taps in windows:
        for (i, top), (j, left) in taps:
            y[:, row, column] += x[:, top, left] @ w[i, j]
            dx[:, top, left] += upstream[:, row, column] @ w[i, j].T
            dw[i, j] += x[:, top, left].T @ upstream[:, row, column]
    if not isinstance(padding, str):
        padding = [(0, 0), *padding, (0, 0)] if layout == "NHWC" else [(0, 0), (0, 0), *padding]

    def convolve(images, filters):
        return tf.nn.conv2d(images, filters, strides, padding, data_format=layout, dilations=dilations)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_patches, "_MOST_ELEMENTS", block)
        assert_all_close(run_with_gradients(layout, convolve, upstream, x, w), [y, dx, dw])


@settings(max_examples=100)
@given(SIZES, SIZES, PAIRS, NAMED, LAYOUTS, st.sampled_from(["max_pool", "avg_pool"]))
def test_pooling_matches_loops(sizes, window, strides, padding, layout, name):
    shape, windows = every_window(sizes, window, strides, (1, 1), padding)
    random = np.random.default_rng(0)
    x, upstream = random.integers(-4, 0, (2, *sizes, 2)).astype(float), random.normal(size=(2, *shape, 2))
    y, dx = np.zeros_like(upstream), np.zeros_like(x)
    for (row, column, taps), image, channel in itertools.product(windows, range(2), range(2)):
        places = [(image, top, left, channel) for (_, top), (_, left) in taps]
        chosen = [max(places, key=x.__getitem__)] if name == "max_pool" else places
        for place in chosen:
            y[image, row, column, channel] += x[place] / len(chosen)
            dx[place] += upstream[image, row, column, channel] / len(chosen)

    def pool(images):
        return getattr(tf.nn, name)(images, window, strides, padding, layout)

    assert_all_close(run_with_gradients(layout, pool, upstream, x), [y, dx])


def test_sequences_with_channels_first(session):
    x = np.float32([[[1, 5, 2, 4, 3]]])
    found = [
        tf.nn.conv1d(x, [[[1.0]], [[10.0]]], 1, "VALID", data_format="NCW", dilations=2),
        tf.nn.conv1d_transpose(x[..., :2], [[[1.0]], [[10.0]]], [1, 1, 4], 2, data_format="NCW"),
        tf.nn.max_pool1d(x, 2, 2, "SAME", "NCW"),
        tf.nn.avg_pool1d(x, 2, 2, "SAME", "NCW"),
    ]
    expected = [[21, 45, 32], [1, 10, 5, 50], [5, 4, 3], [3, 3, 3]]
    assert [y.tolist() for y in session.run(found)] == [[[row]] for row in expected]


def test_an_infinite_gradient_reaches_only_the_largest_element(session):
    x = tf.placeholder(tf.float32, [1, 1, 2, 1])
    (dx,) = tf.gradients(tf.nn.max_pool(x, 2, 2, "SAME"), x, [[[[[np.inf]]]]])
    assert session.run(dx, {x: [[[[1], [2]]]]}).ravel().tolist() == [0, np.inf]


def test_a_window_far_larger_than_the_image_costs_no_more_than_the_image(session):
    x = np.float32([1, 3]).reshape(1, 2, 1, 1)
    pooled = [pool(x, 2**30, 1, "SAME") for pool in (tf.nn.max_pool, tf.nn.avg_pool)]
    assert [y.ravel().tolist() for y in session.run(pooled)] == [[3, 3], [2, 2]]


@pytest.mark.parametrize(("sizes", "window", "dilation"), [
    pytest.param((400, 400), (7, 7), 1, id="an image"),
    pytest.param((1, 160_000), (1, 49), 1, id="one long row"),
    pytest.param((400, 400), (3, 3), 10**6, id="a vast dilation"),
])  # fmt: skip
def test_patches_are_never_all_in_memory(monkeypatch, sizes, window, dilation):
    monkeypatch.setenv("RTENSOR_JIT", "never")
    image = np.ones((1, *sizes, 8), np.float32)
    x, w = tf.placeholder(tf.float32), tf.ones([*window, 8, 8])
    y = tf.nn.conv2d(x, w, 1, "SAME", dilations=dilation)
    fetches = tf.gradients(y, [x, w], y)
    tracemalloc.start()
    tf.Session().run(fetches, {x: image})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 * image.nbytes


@pytest.mark.parametrize(("build", "message"), [
    (lambda x, w: tf.nn.conv2d(x, w, [2, 1, 1, 1], "SAME"), r"'strides', but it must be 1 on axes \[0, 3\]"),
    (lambda x, w: tf.nn.conv2d(x, w, 0, "SAME"), "4 positive numbers for 'strides'"),
    (lambda x, w: tf.nn.conv2d(x, w, 1, [[1, 0]] * 4), "only add to the height and the width"),
    (lambda x, w: tf.nn.conv2d(x, w, 1, "EXPLICIT"), "or, for images, four pairs"),
    (lambda x, w: tf.nn.conv2d(x, w[:, :, :2], 1, "SAME"), "4 channels in the input .* takes 2"),
    (lambda x, w: tf.nn.conv2d(x, w, 1, "VALID", dilations=2), "covers 5 into 4 positions"),
    (lambda x, w: tf.nn.conv2d_transpose(x, w, [1, 9, 9, 4], 2), r"which is \[1, 5, 5, 4\]"),
    (lambda x, w: tf.nn.max_pool(x, [1, 2, 2, 1], 1, "SAME", "NCHW"), "in the order of data_format"),
])  # fmt: skip
def test_mistakes_are_named(build, message):
    with pytest.raises(ValueError, match=message):
        build(tf.zeros([1, 4, 4, 4]), tf.zeros([3, 3, 4, 4]))
