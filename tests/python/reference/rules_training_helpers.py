"""The less common helpers of `tf.train`, and a queue by priority."""

import os
import tempfile

import numpy as np

from reference.harness import attempt


def priorities(tf):
    queue, session = tf.queue.PriorityQueue(9, [tf.string], [()]), tf.Session()
    session.run(queue.enqueue_many([[3, -1, 2, 7], list("abcd")]))
    first = session.run(queue.dequeue())
    session.run(queue.enqueue([0, "e"]))
    return first, session.run(queue.dequeue_many(3)), session.run(queue.size())


def enqueueing_in_a_branch_and_a_loop(tf):
    queue, is_wanted, session = tf.FIFOQueue(9, [tf.int32], [()]), tf.placeholder(tf.bool, []), tf.Session()
    chosen = tf.cond(is_wanted, lambda: queue.enqueue(7), tf.no_op)
    looped = tf.while_loop(
        lambda n: n < 2, lambda n: tf.tuple([n + 1], control_inputs=[queue.enqueue(n)]), [0], None, 1
    )
    for value in (True, False):
        session.run(chosen, {is_wanted: value})
    session.run(looped)
    return session.run(queue.dequeue_many(queue.size()))


def batches_of_some_inputs(tf):
    def source():
        return tf.data.Dataset.range(8).make_one_shot_iterator().get_next()

    a, b, c, d = (source() for _ in range(4))
    batches = [
        tf.train.maybe_batch([a], tf.equal(a % 2, 1), 4),
        tf.train.maybe_batch_join([[[b, -b]]], [b > 5, b < 2], 4, enqueue_many=True),
        tf.sort(tf.train.maybe_shuffle_batch([c], 3, 9, 1, c > 4)),
        tf.sort(tf.train.maybe_shuffle_batch_join([[d]], 2, 9, 0, d < 2)),
    ]
    session, coordinator = tf.Session(), tf.train.Coordinator()
    threads = tf.train.start_queue_runners(session, coordinator)
    found = session.run(batches)
    coordinator.request_stop()
    coordinator.join(threads)
    return found


def managing_sessions(tf):
    v, local = tf.Variable(1), tf.Variable(5, collections=[tf.GraphKeys.LOCAL_VARIABLES])
    manager, saver = tf.train.SessionManager(local.initializer, tf.report_uninitialized_variables()), tf.train.Saver()
    with tempfile.TemporaryDirectory() as folder:
        before = manager.recover_session("", saver, folder)[1], attempt(manager.prepare_session, "", tf.no_op())
        session = manager.prepare_session("", v.initializer, saver, folder, init_fn=lambda s: s.run(v.assign_add(1)))
        saver.save(session, os.path.join(folder, "model"))
        recovered, is_ready = manager.recover_session("", saver, folder)
        paths = [os.path.basename(x) for x in tf.train.checkpoints_iterator(folder, timeout=0)]
        return before, is_ready, recovered.run([v, local]), paths


def loops(tf):
    turns, coordinator = [], tf.train.Coordinator()

    def turn(label):
        turns.append(label)
        if len(turns) == 3:
            raise KeyError(label)

    tf.train.LooperThread.loop(coordinator, 0.001, turn, ["thread"])
    ending = attempt(coordinator.join)
    count, supervisor = tf.Variable(0).assign_add(1), tf.train.Supervisor()

    def step(session):
        turns.append(session.run(count))
        if len(turns) == 5:
            raise tf.errors.AbortedError(None, None, "again")
        if len(turns) == 6:
            supervisor.request_stop()

    tf.train.basic_train_loop(supervisor, step)
    return ending, turns


def scaled_losses(tf):
    ex, x, found = tf.train.experimental, tf.placeholder(tf.float32, []), []
    for scale in (ex.DynamicLossScale(4, 2), ex.FixedLossScale(8)):
        w = tf.Variable(1.0, use_resource=True)
        optimizer = ex.MixedPrecisionLossScaleOptimizer(tf.train.MomentumOptimizer(0.1, 0.5), scale)
        step, session = optimizer.minimize(w * x), tf.Session()
        session.run(tf.global_variables_initializer())
        for value in (1, 2, np.inf, 3):
            session.run(step, {x: value})
            found.append(session.run([w, scale()]))
        found.append(type(scale).from_config(scale.get_config()).get_config())
    return found
