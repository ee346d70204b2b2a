"""Monitored sessions, their hooks, and the supervisor."""

import glob
import os
import tempfile
import time

from reference.harness import attempt


def _written(tf, folder):
    """The checkpoints in a folder, and the new scalars that do not depend on the clock."""
    tf.summary.FileWriterCache.clear()
    state, scalars = tf.train.get_checkpoint_state(folder), []
    for path in glob.glob(os.path.join(folder, "events.*")):
        values = [(event.step, value) for event in tf.train.summary_iterator(path) for value in event.summary.value]
        scalars += [
            (step, x.tag, round(x.simple_value, 3)) for step, x in values if x.simple_value and "/" not in x.tag
        ]
        os.remove(path)
    return state and [os.path.basename(path) for path in state.all_model_checkpoint_paths], sorted(scalars)


def _counting(tf):
    return tf.assign_add(tf.train.get_or_create_global_step(), 1)


def _witness(tf, calls, request=None):
    class Witness(tf.train.SessionRunHook):
        def begin(self):
            calls.append(("begin", tf.get_default_graph().finalized))

        def after_create_session(self, session, coord):
            calls.append(("created", session.graph.finalized, coord.should_stop()))

        def before_run(self, context):
            calls.append(("before", context.original_args.feed_dict is None))
            return request

        def after_run(self, context, values):
            calls.append(("after", values.results))

        def end(self, session):
            calls.append("end")

    return Witness()


def training_saves_and_resumes(tf):
    with tempfile.TemporaryDirectory() as folder:
        seen = []
        for stop in ({"num_steps": 5}, {"last_step": 7}):
            with tf.Graph().as_default():
                step = _counting(tf)
                tf.summary.scalar("twice", 2 * step)
                hooks, saving = (
                    [tf.train.StopAtStepHook(**stop)],
                    {"save_checkpoint_steps": 3, "save_summaries_steps": 2},
                )
                with tf.train.MonitoredTrainingSession(checkpoint_dir=folder, hooks=hooks, **saving) as session:
                    while not session.should_stop():
                        seen.append(session.run(step))
                    seen.append(attempt(session.run, step))
            seen.append(_written(tf, folder))
        return seen, os.path.exists(os.path.join(folder, "graph.pbtxt"))


def hooks_add_fetches_and_feeds(tf):
    x, calls = tf.placeholder(tf.int32, []), []
    final = tf.train.FinalOpsHook({"x": -x}, {x: 9})
    hooks = [_witness(tf, calls, tf.train.SessionRunArgs({"x": -x})), tf.train.FeedFnHook(lambda: {x: 4}), final]
    double = 2 * x
    with tf.train.MonitoredSession(hooks=hooks) as session:
        calls += [session.run([double]), attempt(session.run, double, {x: 1}), attempt(tf.constant, 1)]
        calls.append(session.run_step_fn(lambda step_context: step_context.session.run(double, {x: 1})))
    return calls, final.final_ops_values, session.should_stop(), tf.get_default_graph().finalized


def only_the_end_of_input_ends_a_block_quietly(tf):
    def ending(error):
        with tf.train.SingularMonitoredSession([_witness(tf, calls)]):
            raise error

    calls = []
    return [attempt(ending, error) for error in (tf.errors.OutOfRangeError(None, None, ""), KeyError())], calls


def queues_run_until_they_are_empty(tf):
    item, seen = tf.train.range_input_producer(3, num_epochs=2, shuffle=False).dequeue(), []
    with tf.train.MonitoredTrainingSession() as session:
        while not session.should_stop():
            seen.append(session.run(item))
    return seen


def a_scaffold_decides_how_variables_start(tf):
    x = tf.placeholder(tf.int32, [])
    first, second = tf.Variable(x, name="first"), tf.Variable(2, name="second")

    def start(**parts):
        with tf.train.SingularMonitoredSession(scaffold=tf.train.Scaffold(init_feed_dict={x: 5}, **parts)) as session:
            return session.run([first, second])

    loading = start(init_fn=lambda scaffold, session: second.load(7, session))
    return start(), loading, attempt(start, init_op=first.initializer)


def a_loss_of_nan_stops_training(tf):
    loss = tf.constant(float("nan"))

    def run(fails):
        with tf.train.MonitoredSession(hooks=[tf.train.NanTensorHook(loss, fails)]) as session:
            session.run(loss)
            return session.should_stop()

    return run(False), attempt(run, True)


def tensors_are_logged_at_intervals(tf):
    tf.identity(_counting(tf), "count")
    logged = []
    hook = tf.train.LoggingTensorHook(["count"], 2, at_end=True, formatter=lambda values: str(logged.append(values)))
    with tf.train.MonitoredSession(hooks=[hook]) as session:
        for _ in range(3):
            session.run("count")
    return logged, attempt(tf.train.LoggingTensorHook, []), attempt(tf.train.StopAtStepHook, 1, 1)


def a_supervisor_resumes_from_its_folder(tf):
    with tempfile.TemporaryDirectory() as folder:
        seen = []
        for _ in range(2):
            with tf.Graph().as_default():
                step = _counting(tf)
                summary = tf.summary.scalar("step", step)
                supervisor = tf.train.Supervisor(logdir=folder, summary_op=None, save_model_secs=0)
                with supervisor.managed_session() as session:
                    supervisor.summary_computed(session, session.run(summary))
                    supervisor.saver.save(session, supervisor.save_path, supervisor.global_step)
                    seen.append(supervisor.should_stop())
                    raise tf.errors.OutOfRangeError(None, None, "")
            seen += [supervisor.should_stop(), _written(tf, folder)]
        return seen


def a_supervisor_saves_from_a_thread(tf):
    _counting(tf)
    with tempfile.TemporaryDirectory() as folder:
        supervisor = tf.train.Supervisor(logdir=folder)
        with supervisor.managed_session():
            deadline = time.monotonic() + 120
            while not tf.train.latest_checkpoint(folder) and time.monotonic() < deadline:
                supervisor.coord.wait_for_stop(0.01)
        return _written(tf, folder)
