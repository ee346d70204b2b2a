"""The picture of a graph."""

import itertools
from xml.etree import ElementTree

import pytest

import rtensor as tf
from rtensor._formats.graphs.layout import MOST_BOXES, lay_out
from rtensor._formats.graphs.pictures import svg


def laid_out(depth=1):
    return lay_out(tf.get_default_graph().get_operations(), depth)


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_no_box_hides_another_and_all_are_on_the_page(depth):
    x = tf.placeholder(tf.float32, [None, 3])
    for name in ("hidden", "output"):
        with tf.name_scope(name):
            x = tf.tanh(x @ tf.Variable(tf.ones([3, 3])) + x)
    tf.train.AdamOptimizer().minimize(tf.reduce_sum(x))
    layout = laid_out(depth)
    for first, second in itertools.combinations(layout.boxes, 2):
        assert first.y != second.y or abs(first.x - second.x) > (first.width + second.width) / 2
    assert all(box.width / 2 < box.x < layout.width - box.width / 2 for box in layout.boxes)
    assert all(0 < y < layout.height for arrow in layout.arrows for _, y in arrow.points)


def test_data_flows_downwards_and_control_dependencies_are_marked():
    x = tf.placeholder(tf.float32, name="x")
    with tf.control_dependencies([tf.exp(x, name="middle")]):
        tf.negative(x, name="last")
    layout = laid_out()
    assert [(box.label, box.row) for box in layout.boxes] == [("x", 0), ("middle", 1), ("last", 2)]
    assert [(len(arrow.points), arrow.is_control) for arrow in layout.arrows] == [(2, False), (2, True), (4, False)]


def test_scopes_that_feed_each_other_get_an_arrow_each_way():
    tf.exp(tf.exp(tf.constant(1.0, name="a/first"), name="b/second"), name="a/third")
    assert sorted(arrow.points[0][1] < arrow.points[-1][1] for arrow in laid_out().arrows) == [False, True]


@pytest.mark.parametrize("count", [0, 2, 1000])
def test_the_svg_names_the_boxes_and_says_what_it_leaves_out(count):
    names = [tf.constant(0, name=f"c{number}").op.name for number in range(count)]
    texts = [text.text for text in ElementTree.fromstring(svg(tf.get_default_graph())).iterfind("{*}text")]
    assert texts == names[:MOST_BOXES] + [f"The first {MOST_BOXES} of 1000 boxes."] * (count > MOST_BOXES)
