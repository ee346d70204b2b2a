"""Sessions on a GPU: placement, transfers, errors and files. The GPU is emulated, unless --gpu=real is given."""

import collections
import gc
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np
import pytest

import emulated_gpu
import rtensor as tf
from caffe.test_caffe_recorded import assert_as_recorded, scratch_folder  # noqa: F401
from reference import record_caffe
from rtensor import caffe
from rtensor._engine.backend import cuda
from rtensor._engine.runtime import pipeline
from rtensor.compat.devices import list_local_devices
from support import gpus
from support.rscript import launch, printed

HOST = "/job:localhost/replica:0/task:0/device:"


@pytest.fixture
def counts():
    """What emulated GPUs have been asked to do."""
    with gpus.provided("emulated"):
        emulated_gpu.counts.clear()
        yield emulated_gpu.counts


def started(**config):
    session = tf.Session(config=tf.ConfigProto(**config))
    session.run(tf.global_variables_initializer())
    return session


def regression(device="/gpu:0"):
    """As scripts write it: the model on a device, and the optimiser outside."""
    x = tf.placeholder(tf.float32, [None, 40])
    with tf.device(device):
        w = tf.Variable(np.linspace(-1, 1, 40 * 30, dtype=np.float32).reshape(40, 30), name="w")
        loss = tf.reduce_mean(tf.square(tf.matmul(x, w) - 1))
    return [loss, tf.train.AdamOptimizer(0.1).minimize(loss)], {x: np.eye(64, 40)}, w


def doubled(device, **config):
    x = tf.placeholder(tf.float32, [2])
    with tf.device(device):
        return tf.Session(config=tf.ConfigProto(**config)).run(x * 2, {x: [1, 2]}).tolist()


# Devices


def test_without_cupy_asking_for_a_gpu_says_so(tmp_path):
    script = (
        "import sys; sys.modules['cupy'] = None; import rtensor as tf\n"
        "with tf.device('/gpu:0'): x = tf.constant(1.0) + 1\n"
        "print(tf.test.is_gpu_available(), tf.Session(config=tf.ConfigProto(allow_soft_placement=True)).run(x))\n"
        "try: tf.Session().run(x)\n"
        "except tf.errors.InvalidArgumentError as error: print('CuPy is not installed' in error.message)\n"
    )
    assert printed(launch([sys.executable, "-c", script], tmp_path)) == ["False 2.0", "True"]


def test_a_program_that_asks_for_no_gpu_never_loads_cupy(tmp_path):
    script = "import sys, rtensor as tf; tf.Session().run(tf.Variable(1.0).initializer); print('cupy' in sys.modules)"
    assert printed(launch([sys.executable, "-c", script], tmp_path)) == ["False"]


@pytest.mark.parametrize(("status", "reason"), [(35, "driver is missing"), (100, "finds no GPU"), (999, "not start")])
def test_a_gpu_that_does_not_start_says_why(counts, status, reason):
    def fail():
        raise emulated_gpu.CUDARuntimeError(status)

    with (
        mock.patch.object(emulated_gpu.runtime, "getDeviceCount", fail),
        mock.patch.object(cuda, "survey", gpus.SURVEY),
    ):
        with pytest.raises(tf.errors.InvalidArgumentError, match=reason):
            doubled("/gpu:0")
        assert doubled("/gpu:0", allow_soft_placement=True) == [2, 4]


@pytest.mark.parametrize(("device", "config", "reason"), [
    ("/gpu:2", {}, "CUDA finds 2 GPUs"),
    ("/gpu:0", {"device_count": {"GPU": 0}}, "allows no GPU"),
    ("/gpu:1", {"device_count": {"GPU": 1}}, "device_count allows 1"),
    ("/gpu:1", {"gpu_options": tf.GPUOptions(visible_device_list="1")}, "visible_device_list is '1'"),
])  # fmt: skip
def test_a_gpu_that_the_session_lacks(counts, device, config, reason):
    with pytest.raises(tf.errors.InvalidArgumentError, match=reason):
        doubled(device, **config)
    assert doubled(device, allow_soft_placement=True, **config) == [2, 4]
    assert counts["launch"] == (config.get("device_count") != {"GPU": 0})


def test_listing_gpus(counts):
    options = tf.GPUOptions(visible_device_list="1, 0", per_process_gpu_memory_fraction=0.5)
    devices = tf.Session(config=tf.ConfigProto(gpu_options=options)).list_devices()
    assert [device.name for device in devices] == [f"{HOST}CPU:0", f"{HOST}GPU:0", f"{HOST}GPU:1"]
    assert devices[1].physical_device_desc == "device: 1, name: Emulated, compute capability: 9.0"
    assert devices[1].memory_limit_bytes == emulated_gpu.MEMORY // 2
    assert [device.device_type for device in list_local_devices()] == ["CPU", "GPU", "GPU"]
    assert tf.test.gpu_device_name() == "/device:GPU:0"
    assert [tf.test.is_gpu_available(True, least) for least in (None, (9, 0), (9, 1))] == [True, True, False]


def test_the_log_tells_what_stays_off_the_gpu(gpu, capsys):
    text = tf.placeholder(tf.string, [2], "text")
    with tf.device("/gpu:0"):
        total = tf.reduce_sum(tf.string_to_number(text, name="parse"), name="total")
    with tf.device("/cpu:0"):
        result = tf.negative(total, name="result")
    assert tf.Session(config=tf.ConfigProto(log_device_placement=True)).run(result, {text: ["1", "2"]}) == -3
    log = {line.split(":")[0]: line[-5:] for line in capsys.readouterr().err.splitlines()}
    assert [log[name] for name in ("parse", "total", "result")] == ["CPU:0", "GPU:0", "CPU:0"]


def test_a_gpu_is_left_alone_until_it_is_asked_for(counts):
    fetches, feed, _ = regression(device=None)
    session = started()
    session.run(fetches, feed)
    assert not counts
    with tf.device("/gpu:0"):
        later = fetches[0] * 2
    assert session.run(later, feed) == pytest.approx(2 * session.run(fetches[0], feed))
    assert counts["launch"]


# Transfers


def through_python(x):
    return tf.reshape(tf.py_func(np.sort, [x], x.dtype, stateful=False), x.shape)


def on_cpu(function, *arguments):
    with tf.device("/cpu:0"):
        return function(*arguments)


@pytest.mark.parametrize(("build", "uploads", "downloads", "groups"), [
    pytest.param(lambda x: tf.tanh(x * x + x), 1, 1, 1, id="a feed crosses once"),
    pytest.param(lambda x: tf.transpose(x) * x[::-1] + x[0], 1, 1, 1, id="views cross as their array"),
    pytest.param(lambda x: [y := x + 1, tf.reshape(y, [-1]), tf.tile(y, [1, 1])], 1, 1, 1, id="also on the way back"),
    pytest.param(lambda x: x + tf.ones([6, 6]) * np.arange(6), 1, 1, 1, id="constants are there already"),
    pytest.param(lambda x: [x, tf.shape(x + 1)], 0, 0, 0, id="nothing to compute"),
    pytest.param(lambda x: through_python(x + 1) * x, 2, 2, 2, id="a feed waits on the GPU while Python runs"),
    pytest.param(lambda x: on_cpu(tf.tanh, on_cpu(tf.exp, x + 1)) * 2, 2, 2, 2, id="ops that ask for the CPU"),
    pytest.param(lambda x: tf.size(tf.boolean_mask(x + 1, x[0] > 0)), 2, 1, 1, id="a size needs no elements"),
    pytest.param(lambda x: tf.zeros([tf.size(tf.where(x > 0)) * 2 + 1]), 1, 1, 1, id="arithmetic on shapes stays"),
    pytest.param(
        lambda x: tf.gather(on_cpu(tf.cumsum, on_cpu(tf.tile, x, [2000, 1])), [1, 2]) * 2, 1, 1, 1,
        id="only the rows of a table on the host",
    ),
])  # fmt: skip
def test_transfers_in_a_plan_for_a_gpu(gpu, monkeypatch, build, uploads, downloads, groups):
    found, compile_groups = collections.Counter(), pipeline.compile_groups

    def counting(graph, compiler_of, parts):
        if not found:  # a later plan is that of one op, for the shapes that came
            found.update(["plan", *(node.type for node in graph.nodes)])
            compile_groups(graph, compiler_of, parts)
            found.update(node.definition.kernel.__module__ for node in graph.nodes)
        else:
            compile_groups(graph, compiler_of, parts)

    monkeypatch.setattr(pipeline, "compile_groups", counting)
    x, value = tf.placeholder(tf.float32, [6, 6]), np.linspace(-1, 1, 36).reshape(6, 6)
    expected = tf.Session().run(build(x), {x: value})
    with tf.device("/gpu:0"):
        results = tf.Session().run(build(x), {x: value})
    assert (found["Upload"], found["Download"]) == (uploads, downloads)
    assert found["rtensor._engine.compiler.cuda.compiler"] == groups
    for result, wanted in zip(tf.nest.flatten(results), tf.nest.flatten(expected), strict=True):
        np.testing.assert_allclose(result, wanted, rtol=1e-5, atol=1e-6, strict=True)


def test_a_step_on_a_gpu_is_one_graph_that_copies_only_feeds_and_fetches(counts):
    fetches, feed, _ = regression()
    session = started()
    for _ in range(3):
        counts.clear()
        session.run(fetches, feed)
    assert [counts[kind] for kind in ("graph", "queued", "wait", "upload", "download", "product")] == [1, 0, 1, 1, 1, 2]
    assert 0 <= counts["bytes", "upload"] - 64 * 40 * 4 <= 256  # with the frame
    assert counts["bytes", "download"] < 512
    assert {type(value) for value in session._state.store.values.values()} == {cuda.DeviceArray}


def test_a_sparse_step_changes_its_table_in_place_on_the_gpu(counts):
    with tf.device("/gpu:0"):
        ids, table = tf.placeholder(tf.int32, [4]), tf.Variable(tf.ones([1000, 8]))
        step = tf.train.AdagradOptimizer(0.1).minimize(tf.reduce_sum(tf.nn.embedding_lookup(table, ids)))
    session = started()
    before = session._state.store.values[table.op]
    for rows in ([1, 2, 3, 4], [1, 1, 1, 1], [5, 6, 5, 7]):
        counts.clear()
        session.run(step, {ids: rows})
    assert (counts["graph"], counts["wait"]) == (1, 1)
    assert session._state.store.values[table.op] is before


def test_towers_on_two_gpus_share_a_variable_on_the_cpu(counts):
    def trained(devices):
        tf.reset_default_graph()
        x, w, slopes = tf.placeholder(tf.float32, [2, 3]), on_cpu(tf.Variable, [1.0, 2.0, 3.0]), []
        for tower, device in enumerate(devices):
            with tf.device(device):
                slopes += tf.gradients(tf.reduce_sum(tf.square(x[tower] * w)), w)
        step, session = tf.assign_sub(w, tf.add_n(slopes) / 10), started()
        return [session.run(step, {x: [[1, 0, 1], [0, 1, 1]]}) for _ in range(3)]

    np.testing.assert_allclose(trained(["/gpu:0", "/gpu:1"]), trained(["/cpu:0"] * 2), rtol=1e-6)
    assert emulated_gpu._streams.keys() == {0, 1}


def test_explain_on_a_gpu(gpu, capsys):
    fetches, feed, w = regression()
    session = started()
    before = session.run(w)
    tf.explain([fetches, tf.cumprod(fetches[0][None])], feed, session)
    text = capsys.readouterr().out
    assert all(words in text for words in ("for a GPU", "GPU 0, cuBLAS", "GPU 0, upload", "no compiled code")), text
    np.testing.assert_array_equal(session.run(w), before)


# Errors


@pytest.mark.parametrize(("build", "message"), [
    (lambda v, i: tf.gather(v, i), r"indices\[1\] = -1, which is not in \[0, 3\)"),
    (lambda v, i: tf.scatter_add(v, i, [1.0, 1.0]), r"indices\[1\] = -1"),
    (lambda v, i: on_cpu(tf.scatter_sub, v, i, [1.0, 1.0]), r"indices\[1\] = -1"),
    (lambda v, i: tf.train.AdagradOptimizer(1).apply_gradients([(tf.IndexedSlices(v[:2], i), v)]), "= -1"),
    (lambda v, i: 7 // (i + 1), "division by zero"),
    (lambda v, i: tf.nn.sparse_softmax_cross_entropy_with_logits(labels=i, logits=[v, v]), r"labels\[1\] = -1"),
    (lambda v, i: tf.while_loop(lambda n: n < 9, lambda n: [n + 1 + 0 // (i[1] + 1)], [i[0]]), "division by zero"),
])  # fmt: skip
def test_a_failed_check_on_a_gpu_raises_and_changes_no_variable(gpu, build, message):
    with tf.device("/gpu:0"):
        indices, v, steps = tf.placeholder(tf.int32, [2]), tf.Variable([1.0, 2.0, 3.0]), tf.Variable(0.0)
        fetches = [tf.assign_add(steps, 1).op, build(v, indices)]
    fetches[1] = getattr(fetches[1], "op", fetches[1])
    session = started()
    for _ in range(3):
        session.run(fetches, {indices: [0, 1]})
    before = session.run(v)
    with pytest.raises(tf.errors.InvalidArgumentError, match=message):
        session.run(fetches, {indices: [0, -1]})
    assert (session.run(steps), session.run(v).tolist()) == (3, before.tolist())
    session.run(fetches, {indices: [0, 1]})
    assert session.run(steps) == 4


@pytest.mark.parametrize("runs_before", [0, 1])
def test_ctrl_c_between_launches_on_a_gpu_tears_no_step(counts, monkeypatch, runs_before):
    with tf.device("/gpu:0"):
        pair = [tf.Variable(tf.zeros([size])) for size in (20_000, 30_000)]
        step = [tf.assign_add(v, tf.ones_like(v)).op for v in pair]
    session, launch = started(), cuda.Gpu.launch
    for _ in range(runs_before):
        session.run(step)
    with monkeypatch.context() as patch:
        patch.setattr(cuda.Gpu, "launch", lambda *x: launch(*x) if x[2] < 100 else signal.default_int_handler(2, None))
        with pytest.raises(KeyboardInterrupt):
            session.run(step)
    session.run(step)
    assert [value[-1] for value in session.run(pair)] == [runs_before + 1] * 2


def test_a_graph_that_the_gpu_gives_up_raises_its_first_error_and_frees_the_stream(gpu):
    with pytest.raises(cuda.Failure, match=r"900|CaptureUnsupported"), gpu:
        gpu.record(gpu.wait)
    assert doubled("/gpu:0") == [2, 4]


def test_a_timeout_ends_a_loop_on_a_gpu_and_changes_no_variable(gpu):
    with tf.device("/gpu:0"):
        x, v = tf.placeholder(tf.float32, [9000]), tf.Variable(1.0)
        step = tf.assign_add(v, tf.while_loop(lambda y: y[0] > -1, lambda y: y + 1, [x])[0]).op
    session = started()
    with pytest.raises(tf.errors.DeadlineExceededError):
        session.run(step, {x: np.zeros(9000)}, tf.RunOptions(timeout_in_ms=20))
    assert session.run(v) == 1


def test_where_a_gpu_declines_numpy_gives_the_result_and_the_update(gpu):
    with tf.device("/gpu:0"):
        x, v = tf.placeholder(tf.int32, [1]), tf.Variable([0])
        step = tf.assign_add(v, x // -1).op
    session = started()
    session.run(step, {x: [-(2**31)]})
    assert session.run(v).tolist() == [-(2**31)]


def test_a_session_outlives_running_out_of_gpu_memory(gpu):
    with tf.device("/gpu:0"):
        x, total = tf.placeholder(tf.float32, [None, 2]), tf.Variable(0.0)
        step = tf.assign_add(total, tf.reduce_sum(tf.matmul(x, x, transpose_b=True)))
    try:
        session = started(gpu_options=tf.GPUOptions(per_process_gpu_memory_fraction=0.25))
        rows = int((gpu.memory * 0.3 / 4) ** 0.5)
        assert session.run(step, {x: np.ones((3, 2))}) == 18
        with pytest.raises(tf.errors.ResourceExhaustedError, match="ran out of memory"):
            session.run(step, {x: np.ones((rows, 2))})
        assert session.run(step, {x: np.ones((3, 2))}) == 36
    finally:
        gpu.limit(0)


def test_closing_a_session_frees_its_gpu_memory(counts):
    used = emulated_gpu.used_bytes
    gc.collect()
    with tf.device("/gpu:0"):
        step = tf.assign_add(tf.Variable(tf.zeros([1000, 100])), tf.ones([1000, 100]))
    before, session = used(), started()
    session.run(step)
    assert used() >= before + 400_000
    session.close()
    assert used() <= before


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_is_told_that_it_has_no_gpu(gpu):
    fetches, feed, _ = regression()
    session = started()
    first = session.run(fetches[0], feed)
    if not (child := os.fork()):
        try:
            session.run(fetches[0], feed)
        except tf.errors.InternalError as error:
            os._exit(0 if "forked" in error.message else 1)
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0
    assert session.run(fetches[0], feed) == first


def test_threads_share_a_gpu(gpu):
    with tf.device("/gpu:0"):
        x, total = tf.placeholder(tf.float32, [None]), tf.Variable(0.0)
        step, squares = tf.assign_add(total, tf.reduce_sum(x)).op, x * x
    session = started()

    def work(size):
        for _ in range(10):
            session.run(step, {x: np.ones(size)})
            assert session.run(squares, {x: [size] * size}).tolist() == [size * size] * size

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(1, 9)))
    assert session.run(total) == 360


# Files and front ends


@pytest.mark.parametrize(("first", "second"), [("/gpu:0", "/cpu:0"), ("/cpu:0", "/gpu:0")])
def test_a_checkpoint_moves_between_cpu_and_gpu(gpu, tmp_path, first, second):
    fetches, feed, _ = regression(first)
    session = started()
    session.run(fetches, feed)
    path = tf.train.Saver().save(session, str(tmp_path / "model"))
    expected = [session.run(fetches, feed)[0] for _ in range(3)]
    with tf.Graph().as_default(), tf.Session() as session:
        fetches, feed, _ = regression(second)
        tf.train.Saver().restore(session, path)
        assert [session.run(fetches, feed)[0] for _ in range(3)] == pytest.approx(expected, rel=1e-5)


def test_a_dataset_feeds_a_gpu(gpu):
    batch = tf.data.Dataset.range(5).batch(2).make_one_shot_iterator().get_next()
    with tf.device("/gpu:0"):
        total = tf.reduce_sum(tf.cast(batch, tf.float32) ** 2)
    with tf.Session() as session:
        assert [session.run(total) for _ in range(3)] == [1, 13, 16]


def test_keras_fits_on_a_gpu(gpu):
    def losses(device):
        tf.keras.backend.clear_session()
        tf.set_random_seed(1)
        with tf.device(device):
            layers = tf.keras.layers
            model = tf.keras.Sequential([layers.Dense(4, input_dim=5), layers.BatchNormalization(), layers.Softmax()])
            model.compile("adam", "sparse_categorical_crossentropy", ["accuracy"])
        history = model.fit(np.sin(np.arange(200)).reshape(40, 5), np.arange(40) % 4, 20, 3, 0, shuffle=False).history
        return history["loss"], {type(x) for x in tf.keras.backend.get_session()._state.store.values.values()}

    (found, kinds), (expected, _) = losses("/gpu:0"), losses("/cpu:0")
    assert found == pytest.approx(expected, rel=1e-5)
    assert cuda.DeviceArray in kinds


@pytest.fixture
def caffe_on_gpu():
    yield caffe.set_mode_gpu
    caffe.set_mode_cpu()
    caffe.set_device(0)


@pytest.mark.parametrize("case", ["Pooling padded", "ten steps of Adam"])
def test_caffe_on_a_gpu(gpu, caffe_on_gpu, case):
    caffe_on_gpu()
    assert_as_recorded(record_caffe.CASES[case](caffe), case)


def test_caffe_keeps_its_weights_on_the_gpu(counts, caffe_on_gpu):
    net = caffe.NetSpec()
    net.x, net.y = caffe.layers.DummyData(shape=[{"dim": [4, 500]}, {"dim": [4, 20]}], data_filler={"value": 1}, ntop=2)
    net.loss = caffe.layers.EuclideanLoss(caffe.layers.InnerProduct(net.x, num_output=20), net.y)
    settings = {"net_param": net.to_proto(), "base_lr": 1e-4, "lr_policy": "fixed", "iter_size": 2}
    plain, moved = (caffe.SGDSolver(caffe.SolverParameter(**settings)) for _ in range(2))
    plain.step(4)
    moved.step(1)
    caffe_on_gpu()
    moved.step(2)
    counts.clear()
    moved.step(1)
    assert counts["product"]
    assert counts["bytes", "upload"] + counts["bytes", "download"] < 500 * 20 * 4
    for ours, theirs in zip(*(next(iter(solver.net.params.values())) for solver in (moved, plain)), strict=True):
        np.testing.assert_allclose(ours.data, theirs.data, rtol=1e-5)


def test_caffe_warns_and_goes_on_without_its_gpu(counts, caffe_on_gpu):
    caffe.set_device(5)
    with pytest.warns(RuntimeWarning, match="want of GPU 5. CUDA finds 2 GPUs"):
        caffe_on_gpu()
    assert_as_recorded(record_caffe.CASES["in place"](caffe), "in place")
    assert not counts
