"""Runs beside other threads, user code and signal handlers: each sees whole steps, loses no update, and ends."""

import contextlib
import queue
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import rtensor as tf
from rtensor._engine.runtime.store import Store
from rtensor._engine.runtime.transactions import Access, transactional
from support.platforms import needs
from support.processes import script

SECONDS = 60  # after which a test takes a wait for a deadlock


class Model:
    """Each step takes 1 from all of two tables and adds 1 to a counter, so a whole state is one number."""

    def __init__(self, kind):
        self.tables = [tf.Variable(tf.zeros([400, 100]), name=name) for name in "ab"]
        self.count = tf.train.create_global_step()
        self.state = [*self.tables, self.count]
        rows = [tf.gather(table, np.arange(400)) for table in self.tables]
        parts = {"dense": self.tables, "sparse": rows, "mixed": [self.tables[0], rows[1]], "py_func": rows}[kind]
        rate = tf.reshape(tf.py_func(lambda _: np.float32(1), [rows[0]], tf.float32), []) if kind == "py_func" else 1.0
        self.step = tf.train.GradientDescentOptimizer(rate).minimize(sum(map(tf.reduce_sum, parts)), self.count)

    @contextlib.contextmanager
    def training(self, session):
        stop = threading.Event()

        def train():
            while not stop.is_set():
                session.run(self.step)

        with ThreadPoolExecutor(1) as pool:
            session.run(self.step)
            trainer = pool.submit(train)
            try:
                yield
            finally:
                stop.set()
            trainer.result()


def steps_in(a, b, count):
    assert {*np.unique(a), *np.unique(b)} == {-count}
    return count


def fetch(model, session, folder):
    return lambda: session.run(model.state)


def compute(model, session, folder):
    copies = [tf.tile(table, [4, 1]) for table in model.tables]
    return lambda: session.run([*copies, model.count])


def call_python(model, session, folder):
    copy = tf.py_func(lambda a: threading.Event().wait(0.002) or a, [model.tables[0]], tf.float32)
    noise = tf.random_uniform([], 0, 1, tf.int64)
    later = [tf.where(tf.size(copy) > 0, model.tables[1], model.tables[1]), model.count + noise]
    return lambda: session.run([copy, *later])


def summarize(model, session, folder):
    merged = tf.summary.merge([tf.summary.scalar(x.op.name, tf.reduce_max(x)) for x in model.state])
    return lambda: [value.simple_value for value in tf.Summary.FromString(session.run(merged)).value]


def save(model, session, folder, **options):
    saver = tf.train.Saver(**options)

    def look():
        reader = tf.train.load_checkpoint(saver.save(session, f"{folder}/model", write_meta_graph=False))
        return [reader.get_tensor(x.op.name) for x in model.state]

    return look


def export(model, session, folder):
    folders = (f"{folder}/{number}" for number in range(1000))

    def look():
        tf.saved_model.simple_save(session, path := next(folders), {"a": model.tables[0]}, {"b": model.tables[1]})
        return [tf.train.load_variable(f"{path}/variables/variables", x.op.name) for x in model.state]

    return look


def freeze(model, session, folder):
    names, definition = [x.op.name for x in model.state], session.graph_def

    def look():
        nodes = {x.name: x for x in tf.graph_util.convert_variables_to_constants(session, definition, names).node}
        return [tf.make_ndarray(nodes[name].attr["value"].tensor) for name in names]

    return look


@pytest.mark.parametrize("kind", ["dense", "sparse", "mixed", "py_func"])
@pytest.mark.parametrize("reader", [fetch, compute, call_python, summarize, save, export, freeze])
def test_a_reader_beside_a_training_thread_sees_whole_steps(session, tmp_path, reader, kind):
    model = Model(kind)
    look = reader(model, session, tmp_path)
    session.run(tf.global_variables_initializer())
    seen = set()
    with model.training(session):
        while len(seen) < 6:
            seen.add(int(steps_in(*look())))
    assert steps_in(*session.run(model.state)) >= max(seen)


@pytest.mark.parametrize("kind", ["dense", "sparse", "mixed", "py_func"])
def test_threads_lose_no_step(session, kind):
    model = Model(kind)
    session.run(tf.global_variables_initializer())
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(session.run, [model.step] * 60))
    assert steps_in(*session.run(model.state)) == 60


def test_threads_lose_no_update_that_python_computes(session):
    count = tf.Variable(0)
    step = count.assign(tf.py_func(lambda x: threading.Event().wait(0.001) or np.int32(x + 1), [count], tf.int32))
    session.run(count.initializer)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(session.run, [step] * 40))
    assert session.run(count) == 40


def test_threads_that_enqueue_a_counter_hand_out_each_number_once(session):
    count, tickets = tf.Variable(np.zeros(20_000)), tf.FIFOQueue(600, tf.float64, [()])
    enqueue = tickets.enqueue(tf.reduce_max(count.assign_add(np.ones(20_000))))
    session.run(count.initializer)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(session.run, [enqueue] * 600))
    assert session.run(tickets.dequeue_many(600)).tolist() == list(range(1, 601))


def test_waiting_for_a_held_variable_does_not_prolong_the_wait_for_a_signal_handler():
    held = frozenset([tf.Variable(0).op])
    access = Access(Store(), held, held)
    patience = access.patience
    hold = transactional(access, lambda transaction, seconds: (transaction.detach(held), time.sleep(seconds)))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(hold, [0.001] * 40))
    assert access.patience == patience


def test_a_lone_save_copies_nothing_and_later_steps_stay_in_place(session, tmp_path):
    model, values = Model("sparse"), session._state.store.values
    session.run(tf.global_variables_initializer())
    before = values[model.tables[0].op]
    save(model, session, tmp_path)()
    session.run(model.step)
    assert values[model.tables[0].op] is before


def by_py_func(call, count):
    return tf.py_func(call, [], tf.int32)


def by_py_func_of_the_variable(call, count):
    return tf.py_func(lambda _: call(), [count], tf.int32)


def by_py_func_after_an_update(call, count):
    return tf.py_func(lambda _: call(), [count.assign_add(0)], tf.int32)


def by_py_func_in_a_loop(call, count):
    return tf.while_loop(lambda i: i < 1, lambda i: i + tf.reshape(by_py_func(call, count), []), [0])


def by_generator(call, count):
    rows = tf.data.Dataset.from_generator(lambda: iter(call, None), tf.int32, [])
    with tf.control_dependencies([count.assign_add(0)]):
        return rows.make_one_shot_iterator().get_next()


def by_queue_runner(call, count):
    return tf.train.batch([tf.reshape(by_py_func(call, count), [])], 1, capacity=1)[0]


@pytest.mark.parametrize("is_nested", [False, True])
@pytest.mark.parametrize(
    "increment",
    [
        by_py_func,
        by_py_func_of_the_variable,
        by_py_func_after_an_update,
        by_py_func_in_a_loop,
        by_generator,
        by_queue_runner,
    ],
)
def test_user_code_may_wait_for_a_run_that_writes_the_same_variable(session, increment, is_nested):
    count, other = tf.Variable(0), tf.FIFOQueue(9, tf.int32)
    inner = [count.assign_add(10), other.enqueue(1), tf.random_uniform([])]
    with ThreadPoolExecutor(1) as pool:

        def call():
            session.run(inner) if is_nested else pool.submit(session.run, inner).result(SECONDS)
            return np.int32(1)

        step = [count.assign_add(increment(call, count)), inner[2]]
        session.run(count.initializer)
        tf.train.start_queue_runners(session)
        for _ in range(3):
            session.run(step)
    assert session.run(count) == 33


def test_threads_are_in_one_py_func_at_once_and_draw_different_numbers(session):
    barrier, total = threading.Barrier(3, timeout=SECONDS), tf.Variable(np.float64(0))
    noise = tf.random_uniform([], dtype=tf.float64, seed=1)
    step = [noise, total.assign_add(tf.py_func(lambda x: x + 0 * barrier.wait(), [noise], tf.float64))]
    session.run(total.initializer)
    with ThreadPoolExecutor(3) as pool:
        drawn = {result[0] for result in pool.map(session.run, [step] * 12)}
    assert len(drawn) == 12
    assert session.run(total) == pytest.approx(sum(drawn))


def test_a_stream_that_feeds_a_py_func_goes_on_as_any_other_and_not_after_a_failure(session):
    fails = tf.placeholder(tf.bool, [])
    plain, passed = (tf.random_uniform([3], seed=1) for _ in range(2))
    passed = tf.py_func(lambda x, fails: 1 / 0 if fails else x, [passed, fails], tf.float32)
    for _ in range(3):
        np.testing.assert_array_equal(session.run(passed, {fails: False}), session.run(plain))
        with pytest.raises(tf.errors.UnknownError):
            session.run(passed, {fails: True})


def test_a_py_func_cannot_write_the_variable_whose_new_value_it_computes(session):
    v = tf.Variable(1, name="v")
    inner = v.assign_add(1)
    step = v.assign(tf.py_func(lambda x: x + session.run(inner), [v], tf.int32))
    session.run(v.initializer)
    with pytest.raises(tf.errors.FailedPreconditionError, match=r"(?s)'v' cannot be changed.*would be lost"):
        session.run(step)
    assert session.run(v) == 1


def test_a_reader_passes_a_writer_that_waits_for_a_py_func(session):
    v, inside, release = tf.Variable(1), threading.Event(), queue.SimpleQueue()
    slow = v.assign(tf.py_func(lambda x: inside.set() or x * release.get(timeout=SECONDS), [v], tf.int32))
    session.run(v.initializer)
    with ThreadPoolExecutor(2) as pool:
        pool.submit(session.run, slow)
        inside.wait()
        pool.submit(session.run, v.assign_add(1))
        assert session.run(v) == 1
        release.put(np.int32(5))
    assert session.run(v) == 6


def test_a_thread_that_dequeues_a_token_sees_the_write_before_it(session):
    w, tokens = tf.Variable(0), tf.FIFOQueue(1, tf.int32)
    with tf.control_dependencies([w.assign_add(1)]):
        signal = tokens.enqueue(0)
    with tf.control_dependencies([signal]):
        linger = tf.py_func(lambda: threading.Event().wait(0.05), [], tf.bool)
    token = tokens.dequeue()
    session.run(w.initializer)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(session.run, linger)
        assert [session.run(token), session.run(w)] == [0, 1]


def test_a_view_that_a_py_func_was_given_keeps_its_values_through_an_update_in_place(session):
    w = tf.Variable(np.ones((2, 3)))
    view = tf.transpose(w)
    step = [view, tf.py_func(np.sum, [view], tf.float64), w.assign_add(np.ones((2, 3)))]
    session.run(w.initializer)
    np.testing.assert_array_equal(session.run(step)[0], np.ones((3, 2)))


SIGNALS = """
from engine.runtime.test_transactions import Model, steps_in
import _thread, gc, time
ALARM = signal.SIGTERM if sys.platform == "win32" else signal.SIGALRM
def each_model(test):
    for kind in ("dense", "sparse", "mixed", "py_func"):
        with tf.Graph().as_default(), tf.Session() as session:
            model = Model(kind)
            session.run(tf.global_variables_initializer())
            session.run(model.step)
            gc.collect()  # Python drops a KeyboardInterrupt that strikes in the finalizer of an earlier model
            print(test(model, session))
def soon():
    delay = np.random.uniform(1e-4, 1e-3)
    if sys.platform == "win32":
        _thread.start_new_thread(lambda: time.sleep(delay) or signal.raise_signal(ALARM), ())
    else:
        signal.setitimer(signal.ITIMER_REAL, delay)
"""
FIND_TESTS = "import sys; sys.path.append('tests/python')\n"


def test_ctrl_c_never_tears_a_step(tier, tmp_path):
    source = """
signal.signal(ALARM, signal.default_int_handler)
@each_model
def test(model, session):
    for _ in range(100):
        try:
            soon()
            while True:
                session.run(model.step)
        except KeyboardInterrupt:
            steps_in(*session.run(model.state))
    return len(session._state.store.queue)
"""
    assert script(SIGNALS + source, tmp_path, tier, FIND_TESTS) == ["0"] * 4


def test_a_signal_handler_reads_whole_steps_and_its_own_steps_count(tier, tmp_path):
    source = """
@each_model
def test(model, session):
    handled, taken = [], 1
    def handle(*arguments):
        steps_in(*session.run(model.state))
        handled.append(session.run(model.step))
    signal.signal(ALARM, handle)
    for count in range(60):
        soon()
        while len(handled) == count:
            session.run(model.step)
            taken += 1
    return steps_in(*session.run(model.state)) - taken
"""
    assert script(SIGNALS + source, tmp_path, tier, FIND_TESTS) == ["60"] * 4


def test_a_signal_handler_may_wait_for_a_thread_that_trains(tier, tmp_path):
    source = """
w = tf.Variable(np.zeros(10**6))
slow = w.assign_add(tf.cumprod(w * 0) + 1).op
session.run(w.initializer)
session.run(slow)
handled, taken = [], 1
def handle(*arguments):
    if not session._state.store.queue:  # it came between two runs
        return soon()
    thread = threading.Thread(target=session.run, args=[slow])
    thread.start()
    handled.append(thread.join())
signal.signal(ALARM, handle)
soon()
while not handled:
    session.run(slow)
    taken += 1
print(*np.unique(session.run(w)) - taken)
"""
    assert script(SIGNALS + source, tmp_path, tier, FIND_TESTS) == ["1.0"]


@needs("fork")
def test_a_forked_child_gets_whole_steps(tier, tmp_path):
    source = """
@each_model
def test(model, session):
    with model.training(session):
        for _ in range(5):
            in_child(lambda: [session.run(model.step) or steps_in(*session.run(model.state)) > 1])
    sys.stdout.flush()
    return ""
"""
    assert script(SIGNALS + source, tmp_path, tier, FIND_TESTS) == ["True"] * 20


def test_threads_may_compile_the_first_code_of_a_process_at_once(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONMALLOC", "debug")  # so that a use of freed memory crashes
    source = """
from concurrent.futures import ThreadPoolExecutor
from rtensor._engine.compiler.cpu import driver
os.environ["RTENSOR_JIT"] = "always"
write, together = driver._write_method, threading.Barrier(2)
driver._write_method = lambda: (together.wait(60), write())[1]
x = tf.placeholder(tf.float32, [2])
sums, session = [tf.reduce_sum(x * x + 1), tf.reduce_sum(x * x + 2)], tf.Session()
run = lambda y: session.run(y, {x: [1, 2]})
with ThreadPoolExecutor(2) as pool:
    print(*pool.map(run, sums))
print(*map(run, sums))
"""
    assert script(source, tmp_path, "never") == ["7.0", "9.0"] * 2
