"""Summary ops, and what a FileWriter makes of their results."""

import glob
import importlib
import io
import os
import tempfile

import numpy as np

from reference.harness import attempt, floats


def _run(tf, make, *arrays):
    """The `Summary` that `make` gives for fed arrays, or the class of the error."""
    feed = {tf.placeholder(tf.as_dtype(array.dtype)): array for array in arrays}
    with tf.Session() as session:
        return attempt(lambda: tf.Summary.FromString(session.run(make(*feed), feed)))


def _text(summary):
    return summary if isinstance(summary, dict) else str(summary)


def _names(tensors):
    return [tensor.name for tensor in tensors]


def the_ops_of_each_summary(tf):
    x = tf.placeholder(tf.float32, name="x")
    tf.summary.scalar("x", x), tf.summary.histogram("h", [1, 2]), tf.summary.image("i", x, 2)
    tf.summary.audio("a", x, 8000), tf.summary.text("t", tf.constant("words")), tf.summary.tensor_summary("w", x, "why")
    merged = tf.summary.merge_all()
    return repr(merged), [str(op) for op in x.graph.get_operations()]


def tags_are_cleaned_scoped_and_made_unique(tf):
    for name in ("loss", "loss", "a b:0", "//top", "x/y.z-1", "Loss (train)"):
        tf.summary.scalar(name, 1.0)
    with tf.name_scope("layer"):
        tf.summary.scalar("loss", 2), tf.summary.scalar("loss", 3, family="my family")
        tf.summary.scalar("_hidden", 3), tf.summary.scalar("again/", 4)
    tf.summary.histogram(None, 1.0), tf.summary.histogram("h", 1.0, family="f")
    errors = [attempt(tf.summary.scalar, name, 1.0) for name in (None, "_x", "é", 5)]
    tags = [value.tag for value in _run(tf, tf.summary.merge_all).value]
    return _names(tf.get_collection("summaries")), tags, errors


def collections_decide_what_is_merged(tf):
    empty = tf.summary.merge_all()
    first, second = tf.summary.scalar("a", 1.0), tf.summary.scalar("b", 2.0, collections=["test", "extra"])
    tf.summary.scalar("c", 3.0, collections=[])
    with tf.name_scope("inner"):
        tf.summary.scalar("d", 4.0)
    merges = [
        tf.summary.merge_all(),
        tf.summary.merge_all("test", name="my merge"),
        tf.summary.merge_all(scope="inner"),
        tf.summary.merge([first, second], ["extra"]),
    ]
    inputs = [_names(merged.op.inputs) for merged in merges]
    return empty, _names(merges), inputs, [_names(tf.get_collection(key)) for key in ("summaries", "test", "extra")]


def a_summary_joins_the_graph_of_its_tensor(tf):
    with tf.Graph().as_default() as other:
        x = tf.constant(1.0)
    tf.summary.scalar("x", x)
    return _names(other.get_collection("summaries")), tf.summary.merge_all()


def scalars(tf):
    values = [np.float32(0.1), np.float64(1e300), np.int64(2**40 + 1), np.uint8(7), np.float16(1.5), np.float32("nan")]
    values += [np.float32([2]), np.float32([[2]]), np.float32([1, 2]), np.float32([]), np.bool_(True), np.complex64(1)]
    return [_text(_run(tf, lambda x: tf.summary.scalar("s", x), value)) for value in values]


def a_wrong_summary_does_no_harm_until_it_runs(tf):
    x = tf.constant([1.0, np.nan])
    summaries = [tf.summary.scalar("s", x), tf.summary.histogram("h", x), tf.summary.image("i", x)]
    with tf.Session() as session:
        return session.run(x), [attempt(session.run, summary) for summary in summaries]


def histograms(tf):
    edges = np.float64([0.0, -0.0, 1e-12, -1e-12, 1e-13, 1e-12 * 1.1, 1e25, -1e30])
    samples = [floats(4, 50), np.int32([3, -1, 3, 0]), edges, np.float32([]), np.float16(2), np.uint8([[255, 0]])]
    results = []
    for sample in samples:
        histo = _run(tf, lambda x: tf.summary.histogram("h", x), sample).value[0].histo
        exact = [histo.min, histo.max, histo.num, list(histo.bucket_limit), list(histo.bucket)]
        results.append([exact, np.float64([histo.sum, histo.sum_squares])])
    bad = [np.float32([1, np.nan]), np.float32([-np.inf, 1]), np.float64([np.inf]), np.array([True])]
    return results, [_run(tf, lambda x: tf.summary.histogram("h", x), sample) for sample in bad]


def _pixels(tf, png):
    """By TensorFlow's decoder when recording, and otherwise by Pillow."""
    if tf.__name__ == "tensorflow":
        return tf.Session().run(tf.image.decode_png(png))
    return np.atleast_3d(importlib.import_module("PIL.Image").open(io.BytesIO(png)))


def images_are_scaled_one_by_one(tf):
    spoiled = floats(2, 2, 3, 3, low=0.0)
    spoiled[0, 0, 0] = [np.nan, 50, -50]
    spoiled[1] = np.inf
    batches = [floats(2, 3, 4, 1), floats(1, 2, 2, 4, low=0.0), floats(1, 2, 2, 1, high=-1.0), spoiled]
    batches += [floats(1, 2, 2, 1) * 1e-7, np.ones((1, 1, 1, 1), "f") * 1e-7, np.uint8([[[[3, 200, 7]]]])]
    batches += [floats(1, 4, 4, 3, dtype=dtype) for dtype in (np.float16, np.float64)]
    summaries = [_run(tf, lambda x: tf.summary.image("i", x), batch) for batch in batches]
    summaries.append(_run(tf, lambda: tf.summary.image("literal", np.uint8([[[[3], [100]]]]))))
    return [[_pixels(tf, value.image.encoded_image_string) for value in summary.value] for summary in summaries]


def image_tags_and_errors(tf):
    def describe(shape, most=3, dtype=np.float32):
        summary = _run(tf, lambda x: tf.summary.image("i", x, most), np.zeros(shape, dtype))
        if isinstance(summary, dict):
            return summary
        return [(value.tag, value.image.height, value.image.width, value.image.colorspace) for value in summary.value]

    good = [describe([5, 2, 3, 1]), describe([1, 2, 3, 3]), describe([5, 2, 3, 4], 1), describe([0, 2, 2, 1])]
    return good, describe([2, 2, 1]), describe([1, 2, 2, 2]), describe([1] * 4, 0), describe([1] * 4, dtype=np.int32)


def sounds(tf):
    loud = np.float32([[0, 1, -1, 2, -np.inf, 0.5 / 2**15, -2.5 / 2**15]])
    cases = [(loud, 44100.4, 3), (floats(3, 4, 2), 8000, 2), (floats(2, 3), 0.2, 1)]
    cases += [(floats(3), 8000, 3), (loud, 0, 3), (loud, 8000, 0), (np.zeros((1, 0), "f"), 8000, 3)]
    return [_text(_run(tf, lambda x, rest=rest: tf.summary.audio("a", x, *rest), clip)) for clip, *rest in cases]


def text_and_whole_tensors(tf):
    texts = [np.array("# é".encode(), object), np.array([[b"a", b""]], object), np.float32(1)]
    tensors = [np.float32(1.5), np.int64([[1], [2]]), np.array([True]), np.float16([]), np.complex64([1j])]
    metadata = tf.SummaryMetadata(plugin_data=tf.SummaryMetadata.PluginData(plugin_name="p", content=b"\xff"))
    return (
        [_text(_run(tf, lambda x: tf.summary.text("t", x), text)) for text in texts],
        [_text(_run(tf, lambda x: tf.summary.tensor_summary("w", x), tensor)) for tensor in tensors],
        _text(_run(tf, lambda: tf.summary.tensor_summary("m", 1, "about", None, metadata, "f", "shown"))),
    )


def merging(tf):
    def merged(*tags):
        items = [tf.Summary(value=[tf.Summary.Value(tag=tag, simple_value=1)]).SerializeToString() for tag in tags]
        return _text(_run(tf, lambda x: tf.summary.merge([x, b""]), np.array(items, object)))

    wrong = [[], [tf.constant(1.0)], tf.constant("a"), [b"\xff"]]
    errors = [_run(tf, lambda inputs=inputs: tf.summary.merge(inputs)) for inputs in wrong]
    return merged("a", "b"), merged("", ""), merged("a", "a"), merged(), errors


def _events(tf, folder):
    """Without times, and without the MetaGraph that TensorFlow adds to a graph."""
    events = [event for path in glob.glob(os.path.join(folder, "*")) for event in tf.train.summary_iterator(path)]
    for event in events:
        event.wall_time = event.wall_time > 1e9
        if event.HasField("graph_def"):
            event.graph_def = str(tf.GraphDef.FromString(event.graph_def)).encode()
    return [str(event) for event in events if not event.HasField("meta_graph_def")]


def a_writer_stores_each_kind_of_event(tf):
    words = tf.summary.text("t", tf.constant("words"))
    with tempfile.TemporaryDirectory() as root, tf.Session() as session:
        folder = os.path.join(root, "new", "run")
        with tf.summary.FileWriter(folder, session.graph, filename_suffix=".mine") as writer:
            for step in (None, np.int64(3), 4.0, 5.9, np.array(6), np.int32([7])):
                writer.add_summary(session.run(words), step)
            writer.add_summary(tf.Summary(value=[tf.Summary.Value(tag="by hand", simple_value=0.5)]), 2**40)
            writer.add_session_log(tf.SessionLog(status=tf.SessionLog.START), 8)
            writer.add_event(tf.Event(step=9, log_message={"message": "hello"}))
            writer.add_graph(None, 10, tf.GraphDef())
            errors = [
                attempt(writer.add_graph, session),
                attempt(writer.add_graph, session.graph, graph_def=tf.GraphDef()),
                attempt(writer.add_meta_graph, tf.GraphDef()),
                attempt(writer.add_summary, b"\xff"),
                attempt(writer.add_summary, b"", words),
                attempt(writer.add_summary, b"", np.nan),
            ]
        [name] = os.listdir(folder)
        naming = name.startswith("events.out.tfevents."), name.endswith(".mine"), writer.get_logdir() == folder
        return _events(tf, folder), errors, naming


def the_cache_keeps_one_writer_for_each_folder(tf):
    tf.no_op()
    cache = tf.summary.FileWriterCache
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as other:
        writer = cache.get(other)
        same = [cache.get(other) is writer, cache.get(folder) is writer]
        cache.clear()
        same.append(cache.get(other) is writer)
        cache.clear()
        return same, _events(tf, folder)


def write_graph_as_text(tf):
    tf.placeholder(tf.float32, [None], "x") * 0.1
    with tempfile.TemporaryDirectory() as root:
        path = tf.train.write_graph(tf.get_default_graph(), os.path.join(root, "new"), "graph.pbtxt")
        with open(path) as file:
            return os.path.relpath(path, root), file.read(), os.listdir(os.path.dirname(path))
