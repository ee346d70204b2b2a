"""`SyncReplicasOptimizer`: replicas with a graph and a session each, held against one process with all their rows."""

import threading
from concurrent.futures import ThreadPoolExecutor

import dask.config
import numpy as np
import pytest

import rtensor as tf
from rtensor._engine.runtime.planner import SessionState
from rtensor.distributed._rounds import Rounds
from support.clusters import assert_close, workers_in_this_process

RANDOM = np.random.default_rng(0)
#: By step, replica and row. All replicas of a step look up the same rows, so that these are averaged over them all.
IDS, TARGETS = RANDOM.integers(0, 6, (3, 1, 3)).repeat(4, 1), RANDOM.normal(size=(3, 4, 3))
TASKS = ["/job:ps/task:0", "/job:ps/task:1", *(f"/job:worker/task:{index}" for index in range(4))]


@pytest.fixture(scope="module")
def targets():
    servers = {task: SessionState(1) for task in TASKS}
    with dask.config.set({"distributed.comm.require-encryption": False}), workers_in_this_process(servers) as address:
        yield [address.replace("tcp", "dask") + task for task in TASKS[2:]]


class Model:
    """It has a sparse gradient, a dense one and none. Without `counts` its optimiser is an ordinary one."""

    def __init__(self, *counts):
        self.ids, self.targets = tf.placeholder(tf.int32, [None]), tf.placeholder(tf.float32, [None])
        table, weights = tf.Variable(tf.reshape(tf.range(12.0), [6, 2]) / 9), tf.Variable([0.5, -1.0])
        tf.Variable(7.0, name="unused")
        loss = tf.reduce_mean((tf.reduce_sum(tf.gather(table, self.ids) * weights, 1) - self.targets) ** 2)
        self.step, self.optimizer = tf.train.get_or_create_global_step(), tf.train.AdamOptimizer(0.1)
        averages = tf.train.ExponentialMovingAverage(0.5)
        if counts:
            counts = (*counts, None)[:2]
            self.optimizer = tf.train.SyncReplicasOptimizer(self.optimizer, *counts, averages, [weights])
        self.train = self.optimizer.minimize(loss, self.step)
        if not counts:
            with tf.control_dependencies([self.train]):
                self.train = averages.apply([weights])
        self.variables = {variable.op.name: variable for variable in tf.global_variables()}

    def feed(self, step, replicas):
        return {self.ids: IDS[step, replicas].ravel(), self.targets: TARGETS[step, replicas].ravel()}


def one_process(replicas_by_step):
    with tf.Graph().as_default(), tf.Session() as session:
        model = Model()
        session.run(tf.global_variables_initializer())
        for step, replicas in enumerate(replicas_by_step):
            session.run(model.train, model.feed(step, replicas))
        return session.run(model.variables)


def replicas(targets, counts, *scripts):
    """What each script gives for its model and its monitored session. The first is the chief's."""
    started = threading.Barrier(len(scripts))

    def replica(index):
        with tf.Graph().as_default():
            with tf.device(tf.train.replica_device_setter(2, worker_device=TASKS[2 + index])):
                model = Model(*counts)
            hooks = [model.optimizer.make_session_run_hook(is_chief=not index)]
            if index:  # the servers still have the variables of an earlier test
                started.wait(60)
            with tf.train.MonitoredTrainingSession(targets[index], not index, hooks=hooks) as session:
                if not index:
                    started.wait(60)
                return scripts[index](model, session, index)

    with ThreadPoolExecutor(len(scripts)) as pool:
        return list(pool.map(replica, range(len(scripts))))


def three_steps(model, session, index):
    assert [session.run(model.train, model.feed(step, index)) for step in range(3)] == [1, 2, 3]
    return session.run(model.variables)


def test_four_replicas_train_to_the_variables_of_one_process(targets):
    assert_close(replicas(targets, [4], *[three_steps] * 4), [one_process([[0, 1, 2, 3]] * 3)] * 4)


def test_a_late_backup_is_left_out_and_ends_when_the_chief_has(targets):
    joined, trained, caught_up = (threading.Event() for _ in range(3))

    def chief(model, session, index):
        assert joined.wait(60)
        found = three_steps(model, session, index)
        trained.set()
        assert caught_up.wait(60)
        assert_close(session.run(model.variables), found)
        return found

    def backup(model, session, index):
        joined.set()
        assert trained.wait(60)
        assert session.run(model.train, model.feed(0, index)) == 3
        caught_up.set()
        with pytest.raises(tf.errors.OutOfRangeError, match="chief has ended"):
            session.run(model.train, model.feed(0, index))

    found, *_ = replicas(targets, [2, 3], chief, lambda *given: three_steps(*given) and trained.wait(60), backup)
    assert_close(found, one_process([[0, 1]] * 3))


def test_one_session_takes_several_batches_for_a_step():
    model = Model(2)
    supervisor = tf.train.Supervisor(local_init_op=model.optimizer.chief_init_op)
    with supervisor.managed_session() as session:
        supervisor.start_queue_runners(session, [model.optimizer.get_chief_queue_runner()])
        steps = [session.run(model.train, model.feed(step, index)) for step in range(3) for index in (0, 1)]
        assert steps == [0, 1, 1, 2, 2, 3]
        assert_close(session.run(model.variables), one_process([[0, 1]] * 3))
    assert model.optimizer.get_slot_names() == ["m", "v"]


@pytest.mark.parametrize(("first", "second", "expected"), [
    pytest.param([0, 1], [1, 2], [1, 6, 20, 0], id="as TensorFlow 1.15 gives"),
    pytest.param([1, 0], [2, 1], [2, 10.5, 10, 0], id="unsorted"),
    pytest.param([1, 1], [1, 2], [0, 6.5, 20, 0], id="repeated"),
    pytest.param([], [1], [0, 10, 0, 0], id="empty"),
])  # fmt: skip
def test_a_row_of_a_sparse_gradient_is_averaged_over_the_gradients_that_have_it(first, second, expected):
    table, ids, values = tf.Variable(tf.zeros([4, 2])), tf.placeholder(tf.int32, [None]), tf.placeholder(tf.float32)
    optimizer = tf.train.SyncReplicasOptimizer(tf.train.GradientDescentOptimizer(-1.0), 2)
    train = optimizer.apply_gradients([(tf.IndexedSlices(values, ids), table)], tf.train.create_global_step())
    with tf.train.MonitoredTrainingSession(hooks=[optimizer.make_session_run_hook(True)]) as session:
        for rows, scale in ((first, 1), (second, 10)):
            session.run(train, {ids: rows, values: scale * np.array([[1, 1], [2, 2]])[: len(rows)]})
        assert session.run(table).T.tolist() == [expected] * 2


def test_a_failed_update_reaches_the_chiefs_loop():
    weight, rate = tf.Variable(1.0), tf.check_numerics(tf.Variable(np.nan, trainable=False), "the rate")
    optimizer = tf.train.SyncReplicasOptimizer(tf.train.GradientDescentOptimizer(rate), 1)
    train = optimizer.minimize(weight * weight, tf.train.create_global_step())
    session = tf.train.MonitoredTrainingSession(hooks=[optimizer.make_session_run_hook(True)])
    with pytest.raises(tf.errors.InvalidArgumentError, match="the rate"), session:
        session.run(train)


def test_mistakes_are_named():
    with pytest.raises(ValueError, match="at least 1"):
        Model(0)
    model = Model(3, 1)
    with pytest.raises(ValueError, match="Global step is required"):
        model.optimizer.apply_gradients([(tf.constant(1.0), tf.Variable(1.0))])
    with pytest.raises(ValueError, match="at least 2"):
        model.optimizer.get_init_tokens_op(1)
    with pytest.raises(ValueError, match="after apply_gradients"):
        tf.train.SyncReplicasOptimizer(tf.train.AdamOptimizer(), 1).get_chief_queue_runner()
    with tf.Session() as session:
        session.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
        with pytest.raises(tf.errors.FailedPreconditionError, match="make_session_run_hook"):
            session.run(model.train, model.feed(0, 0))


def test_gradients_from_before_the_chief_starts_count_if_they_are_of_its_step():
    rounds = Rounds()
    early, stale = rounds.submit("a", 5, "a5"), rounds.submit("b", 9, "b9")
    rounds.open(5, needed=2, replica_count=2)
    tickets = rounds.take()
    assert (early.done(), stale.result(0), tickets.done()) == (False, 5, False)
    second, late = rounds.submit("b", 5, "b5"), rounds.submit("c", 5, "c5")
    assert tickets.result(0) == ["a5", "b5"]
    assert not late.done()  # or it would read variables in the middle of their update
    rounds.release(6)
    assert [answer.result(0) for answer in (early, second, late)] == [6, 6, 6]


def test_the_others_make_up_for_a_replica_that_has_left():
    rounds = Rounds()
    rounds.open(0, needed=2, replica_count=2)
    waiting = rounds.submit("a", 0, 1)
    assert not waiting.done()
    rounds.leave()
    assert waiting.result(0) == 0
    rounds.submit("a", 0, 2)
    assert rounds.take().result(0) == [1, 2]
