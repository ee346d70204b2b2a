"""Sessions on one shared cluster of real worker processes, held against sessions in one process."""

import gc
import os
from concurrent.futures import ThreadPoolExecutor

import dask
import dask.array
import numpy as np
import psutil
import pytest

import distributed
import rtensor as tf
from rtensor.distributed import _cluster, _fingerprint
from rtensor.distributed._calls import Address
from support.clusters import ALONE, CommandLineCluster, assert_close, eventually, history

TASKS = ["/job:worker/task:0", "/job:worker/task:1"]
RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(11, 4)).astype(np.float32)
LABELS = RANDOM.integers(0, 3, 11).astype(np.int32)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with CommandLineCluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.enter_context(dask.config.set({"distributed.comm.timeouts.connect": "120s"}))
        cluster.start(2)
        yield cluster


@pytest.fixture(scope="module")
def client(cluster):
    with distributed.Client(cluster.address, set_as_default=False) as client:
        client.wait_for_workers(2)
        yield client


@pytest.fixture
def tier_of_workers(client, tier):
    client.run(lambda: os.environ.update(RTENSOR_JIT=tier))
    yield
    client.run(lambda: os.environ.pop("RTENSOR_JIT"))


def assert_same_as_alone(target, fetches, feed=None, steps=3):
    assert_close(history(target, fetches, feed, steps), history("", fetches, feed, steps))


def split_network():
    tf.set_random_seed(1)
    x = tf.placeholder(tf.float32, [None, 4])
    with tf.device(TASKS[0]):
        hidden = tf.nn.dropout(tf.layers.dense(x, 8, tf.tanh, name="first"), rate=0.25)
    with tf.device(TASKS[1]):
        logits = tf.layers.dense(hidden, 3, name="second")
        loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels=LABELS, logits=logits))
    return x, loss, tf.train.AdamOptimizer(0.01).minimize(loss, tf.train.get_or_create_global_step())


def kill_worker(client, session, task):
    worker = session._master.cluster.addresses[task].worker
    psutil.Process(client.run(os.getpid, workers=[worker])[worker]).kill()
    return worker


def actor_count(client):
    return sum(client.run(lambda dask_worker: len(dask_worker.state.actors)).values())


# Cutting


def test_a_split_model_trains_to_the_weights_of_one_process(cluster):
    x, loss, train = split_network()
    assert_same_as_alone(cluster.target, [train, loss, tf.trainable_variables()], {x: X}, steps=40)


def test_gradients_are_placed_with_their_forward_ops(client, capsys):
    x, _, train = split_network()
    with tf.Session(client, config=tf.ConfigProto(log_device_placement=True)) as session:
        session.run(tf.global_variables_initializer())
        session.run(train, {x: X})
    log = capsys.readouterr().err
    for layer, task in zip(("first", "second"), TASKS, strict=True):
        assert f"gradients/{layer}/MatMul_grad/MatMul_1: (MatMul): {task}/device:CPU:0" in log


def test_tensors_do_not_pass_through_the_client(client, monkeypatch):
    with tf.device(TASKS[0]):
        big = tf.random_uniform([500, 500], seed=1)
    with tf.device(TASKS[1]):
        total = tf.reduce_sum(big)
    with tf.Session(client) as session:
        session.run(total)
        calls, call = [], Address.call

        async def noted(address, pool, method, *arguments):
            calls.append((method, result := await call(address, pool, method, *arguments)))
            return result

        monkeypatch.setattr(Address, "call", noted)
        assert session.run(total) == pytest.approx(125_000, rel=0.01)
        assert [method for method, _ in calls] == ["run", "run"]
        assert [np.size(value) for _, results in calls for value in results.values()] == [1]


def random_program(random):
    """Reads, writes and control dependencies, each on any task or none."""

    def pick(items):
        return items[random.integers(len(items))]

    variables = []
    for index in range(3):
        with tf.device(pick([*TASKS, None])):
            variables.append(tf.Variable([index + 1.0, 0.5], use_resource=pick([False, True])))
    pool, fed = [*variables, tf.placeholder(tf.float32, [None])], {}
    fed[pool[-1]] = [0.25, -1.0]
    makers = [
        lambda: tf.sin(pick(pool) + 2 * pick(pool)),
        lambda: tf.identity(pick(pool)),
        lambda: pick(variables).assign(tf.cos(pick(pool))),
        lambda: pick(variables).assign_add(tf.tanh(pick(pool))),
        lambda: pick(variables).read_value(),
        lambda: tf.random_normal(tf.shape(pick(pool)), seed=3),
        lambda: tf.py_func(np.negative, [pick(pool)], tf.float32),
        lambda: tf.cond(pick(pool)[0] > 0, lambda: pick(variables).assign_sub([0.1, 0.2]), lambda: pick(pool) * 2),
    ]
    for _ in range(20):
        with tf.device(pick([*TASKS, None])), tf.control_dependencies([pick(pool) for _ in range(pick([0, 0, 2]))]):
            pool.append(pick(makers)())
    return [pick(pool) for _ in range(5)] + [tf.group(pool[-3:])], fed


@pytest.mark.parametrize("seed", range(int(os.environ.get("RANDOM_GRAPHS", 12))))
def test_state_keeps_its_order_however_it_is_cut(client, seed):
    assert_same_as_alone(client, *random_program(np.random.default_rng(seed)))


@pytest.mark.usefixtures("tier_of_workers")
def test_a_loop_and_its_gradient_run_in_different_stages(client):
    with tf.device(TASKS[1]):
        weights = tf.Variable(X[:4])
    with tf.device(TASKS[0]):
        states = tf.scan(lambda state, row: tf.tanh(tf.tensordot(state, weights, 1) + row), X)
    with tf.device(TASKS[1]):
        loss = tf.reduce_sum(states**2)
    assert_same_as_alone(client, [loss, tf.train.MomentumOptimizer(0.001, 0.5).minimize(loss)])


def test_a_parameter_server_takes_sparse_updates(client):
    with tf.device(tf.train.replica_device_setter(1)):
        table = tf.Variable(X)
        loss = tf.reduce_sum(tf.nn.embedding_lookup(table, LABELS) ** 2)
        train = tf.train.AdagradOptimizer(0.1).minimize(loss)
    assert_same_as_alone(client, [loss, train])


def test_the_client_supplies_input_until_it_runs_out(client):
    batch = tf.data.Dataset.from_tensor_slices(X).map(lambda row: row * 2).batch(4).make_one_shot_iterator().get_next()
    with tf.device(TASKS[1]):
        total, steps = tf.Variable(0.0), tf.Variable(0)
        step = [total.assign_add(tf.reduce_sum(batch)), steps.assign_add(1)]
    with tf.Session(client) as session:
        session.run(tf.global_variables_initializer())
        for _ in range(3):
            session.run(step)
        with pytest.raises(tf.errors.OutOfRangeError):
            session.run(step)
        assert session.run([total, steps]) == [pytest.approx(2 * X.sum(), abs=1e-5), 3]


def test_results_share_no_memory(client):
    x = tf.placeholder(tf.float32)
    with tf.device(TASKS[1]):
        y, text = x + 1, tf.strings.join([tf.constant("a"), "b"])
    with tf.Session(client) as session:
        *arrays, joined, constant = session.run([x, y, y, text, tf.constant(3)], {x: X})
    assert (joined, constant) == (b"ab", 3)
    for array in arrays:
        array += 1
    assert_close(arrays, [X + 1, X + 2, X + 2])


def test_threads_share_a_session(client):
    with tf.device(TASKS[0]):
        count = tf.Variable(0)
    with tf.device(TASKS[1]):
        add = count.assign_add(tf.abs(fed := tf.placeholder(tf.int32, [])))
    with tf.Session(client) as session, ThreadPoolExecutor(4) as pool:
        session.run(count.initializer)
        assert sorted(pool.map(lambda _: session.run(add, {fed: -1}), range(40))) == list(range(1, 41))


@pytest.mark.parametrize("sharded", [False, True])
def test_a_checkpoint_and_a_summary_are_ordinary_ones(client, tmp_path, sharded):
    x, loss, train = split_network()
    saver, summary = tf.train.Saver(sharded=sharded), tf.summary.scalar("loss", loss)
    with tf.Session(client) as session:
        session.run(tf.global_variables_initializer())
        _, value, written = session.run([train, loss, summary], {x: X})
        path, expected = saver.save(session, tmp_path / "model"), session.run(tf.global_variables())
    assert tf.Summary.FromString(written).value[0].simple_value == value
    for target in ("", client):
        with tf.Session(target, config=ALONE) as session:
            saver.restore(session, path)
            assert_close(session.run(tf.global_variables()), expected)


# Data parallelism


def classifier_loss(x, labels):
    logits = tf.layers.dense(tf.layers.dense(x, 5, tf.nn.relu), 3)
    penalty = sum(map(tf.nn.l2_loss, tf.trainable_variables()))
    return tf.losses.softmax_cross_entropy(tf.one_hot(labels, 3), logits) + 0.01 * penalty


def residuals(x, labels):
    return tf.layers.dense(x, 1)[:, 0] - tf.cast(labels, tf.float32)


def normalised_loss(x, labels):
    hidden = tf.layers.dense(x, 4)
    mean, variance = tf.nn.moments(hidden, [0])
    return tf.reduce_mean(residuals((hidden - mean) / tf.sqrt(variance + 1), labels) ** 2)


LOSSES = {
    "a mean and a penalty": classifier_loss,
    "a sum and a prior": lambda x, y: tf.nn.l2_loss(residuals(x, y)) / 9 + tf.nn.l2_loss(tf.trainable_variables()[0]),
    "the root of a mean": lambda x, y: tf.sqrt(tf.reduce_mean(residuals(x, y) ** 2)),
    "a maximum": lambda x, y: tf.reduce_max(abs(residuals(x, y))),
    "a count from a shape": lambda x, y: tf.reduce_sum(residuals(x, y) ** 2 / tf.cast(tf.shape(x)[0], tf.float32)),
    "statistics of the batch": normalised_loss,
    "images": lambda x, y: classifier_loss(tf.layers.flatten(tf.layers.conv2d(tf.reshape(x, [-1, 2, 2, 1]), 3, 1)), y),
}


def placeholders():
    tf.set_random_seed(2)
    return {tf.placeholder(tf.float32, [None, 4]): X, tf.placeholder(tf.int32, [None]): LABELS}


@pytest.mark.parametrize("name", LOSSES)
def test_uneven_shards_train_to_the_weights_of_one_process(client, name):
    data, optimizer = placeholders(), tf.train.MomentumOptimizer(0.02, 0.5)
    loss = LOSSES[name](*data)
    shared_loss = tf.distributed.data_parallel(loss, data, workers=2)
    alone, shared = [loss, optimizer.minimize(loss)], [shared_loss, optimizer.minimize(shared_loss)]
    assert_close(history(client, shared, steps=20), history("", alone, data, steps=20))


def test_each_shard_has_random_numbers_of_its_own(client):
    x = tf.placeholder(tf.float32, [None])
    noise = tf.random_uniform(tf.shape(x), seed=1) + x
    ends = tf.distributed.data_parallel([tf.reduce_min(noise), tf.reduce_max(noise)], {x: [0, 0]}, TASKS)
    with tf.Session(client) as session:
        low, high = session.run(ends)
    assert low < high


def test_dask_collections_are_computed_on_the_workers(client):
    frame = dask.array.from_array(X, chunks=(4, 4)).to_dask_dataframe(columns=list("abcd"))
    where = dask.array.zeros(11, chunks=3).map_blocks(lambda block: block + os.getpid(), dtype=float)
    x, pid = tf.placeholder(tf.float32, [None, 4]), tf.placeholder(tf.float64, [None])
    wanted = {"sum": tf.reduce_sum(x, 0), "pids": (tf.reduce_min(pid), tf.reduce_max(pid))}
    with tf.Session(client) as session:
        found = session.run(tf.distributed.data_parallel(wanted, {x: frame, pid: where}, 2))
    assert_close(found["sum"], X.sum(0))
    assert set(found["pids"]) <= set(client.run(os.getpid).values())


# Faults


def test_an_error_keeps_its_class_and_op_and_stops_what_waits_for_it(client):
    index = tf.placeholder(tf.int32, [])
    with tf.device(TASKS[0]):
        count = tf.Variable(0, name="count")
    with tf.device(TASKS[1]):
        check = tf.Assert(tf.gather([True, False], index, name="pick"), [index])
    with tf.control_dependencies([check]):
        add = count.assign_add(1)
    with tf.Session(client) as session:
        with pytest.raises(tf.errors.FailedPreconditionError, match="uninitialized value count"):
            session.run(add, {index: 0})
        session.run(count.initializer)
        with pytest.raises(tf.errors.InvalidArgumentError, match=r"(?s)'pick'.*test_distributed\.py") as caught:
            session.run(add, {index: 5})
        assert caught.value.op is tf.get_default_graph().get_operation_by_name("pick")
        with pytest.raises(tf.errors.InvalidArgumentError, match="Assert"):
            session.run(add, {index: 1})
        with pytest.raises(tf.errors.InvalidArgumentError, match="You must feed"):
            session.run(add)
        assert session.run(add, {index: 0}) == 1


def test_a_branch_cannot_change_variables_of_two_tasks(client):
    with tf.device(tf.train.replica_device_setter(2)):
        first, second = tf.Variable(0), tf.Variable(0)
    choice = tf.cond(first > 0, lambda: first.assign(1), lambda: second.assign(1))
    with tf.Session(client) as session, pytest.raises(tf.errors.UnimplementedError, match="both /job:ps/task:0 and"):
        session.run(choice)


def test_sessions_share_nothing_and_leave_nothing(client):
    variable = tf.Variable(1)
    first, second = tf.Session(client), tf.Session(client)
    first.run(variable.initializer)
    assert not second.run(tf.is_variable_initialized(variable))
    first.close()
    eventually(lambda: actor_count(client) == 1)
    del second
    gc.collect()
    eventually(lambda: actor_count(client) == 0)


def test_another_version_is_named(client, monkeypatch):
    theirs = _fingerprint.FINGERPRINT
    monkeypatch.setattr(_fingerprint, "FINGERPRINT", "older")
    with tf.Session(client) as session, pytest.raises(tf.errors.FailedPreconditionError, match=f"older.*has {theirs}"):
        session.run(tf.Variable(1).initializer)


def test_too_few_workers(client, monkeypatch):
    with tf.device(tf.train.replica_device_setter(3)):
        variables = [tf.Variable(0) for _ in range(3)]
    monkeypatch.setattr(_cluster, "_patience", lambda: 0)
    with tf.Session(client) as session, pytest.raises(tf.errors.UnavailableError, match="came for /job:ps/task:2"):
        session.run(tf.variables_initializer(variables))


def test_an_unknown_target():
    with pytest.raises(ValueError, match="dask://HOST:PORT"):
        tf.Session("dask:local")


def test_a_worker_that_is_killed_in_the_middle_of_a_step(cluster, client):
    killed = []
    with tf.device(TASKS[1]):
        begun = tf.random_uniform([])
        go = tf.py_func(lambda x: killed.append(kill_worker(client, session, TASKS[1])) or x, [begun], tf.float32)
        half = go * 2
    with tf.device(TASKS[0]):
        result = half + 1
    with tf.Session(client) as session:
        cluster.add_worker()
        for _ in range(2):
            with pytest.raises(tf.errors.UnavailableError, match=TASKS[1]):
                session.run(result)
    eventually(lambda: killed[0] not in client.nthreads())
    client.wait_for_workers(2)


def test_a_worker_that_goes_silent_is_given_up_before_dask_does(client, monkeypatch):
    count = tf.Variable(0)
    with tf.Session(client) as session:
        session.run(count.initializer)
        worker = session._master.cluster.addresses[TASKS[0]].worker
        process = psutil.Process(client.run(os.getpid, workers=[worker])[worker])
        process.suspend()
        try:
            monkeypatch.setattr(_cluster, "_patience", lambda: 0.3)
            with pytest.raises(tf.errors.UnavailableError, match=TASKS[0]):
                session.run(count)
            assert worker not in session._master.cluster._workers().values()
            assert worker in client.scheduler_info()["workers"]
        finally:
            process.resume()


def test_a_monitored_session_goes_on_from_its_checkpoint_on_a_new_worker(cluster, client, tmp_path):
    data = placeholders()
    loss, optimizer, step = classifier_loss(*data), tf.train.AdamOptimizer(0.01), tf.train.create_global_step()
    train = optimizer.minimize(tf.distributed.data_parallel(loss, data, 2), step)
    _, expected = history("", optimizer.minimize(loss, step), data, steps=6)
    options = {"checkpoint_dir": tmp_path, "save_checkpoint_steps": 3, "log_step_count_steps": None}
    with tf.train.MonitoredTrainingSession(cluster.target, **options) as session:
        steps = [session.run([train, step])[1] for _ in range(4)]
        killed = kill_worker(client, session._tf_sess(), TASKS[0])
        cluster.add_worker()
        steps += [session.run([train, step])[1] for _ in range(3)]
        assert steps == [1, 2, 3, 4, 4, 5, 6]
        assert_close(session.run(tf.global_variables()), expected)
    assert killed not in client.nthreads()
