"""Queues, readers and the pipelines made of them."""

import threading

import numpy as np

from reference.harness import attempt
from reference.rules_datasets import _drain
from reference.rules_records import _files
from reference.seeded import op_count


def _run_pipeline(tf, fetches, limit=30):
    """The results up to the end, and what the coordinator then raises."""
    with tf.Session() as session:
        session.run(tf.local_variables_initializer())
        coordinator = tf.train.Coordinator()
        threads = tf.train.start_queue_runners(session, coordinator)
        found = _drain(tf, session, fetches, limit=limit)
        coordinator.request_stop()
        return [found, attempt(coordinator.join, threads)]


def queues_by_hand(tf):
    queue = tf.FIFOQueue(5, [tf.int32, tf.string], [[2], []], names=["n", "s"])
    ragged = tf.PaddingFIFOQueue(5, tf.float32, [[None]])
    fed = tf.placeholder(tf.int32)
    steps = [
        queue.enqueue_many({"n": [[1, 2], [3, 4], [5, 6], [7, 8]], "s": list("abcd")}),
        [queue.size(), queue.is_closed()],
        queue.dequeue(),
        queue.dequeue_many(0),
        queue.dequeue_many(2),
        queue.enqueue({"n": fed, "s": "e"}),
        queue.close(),
        queue.enqueue({"n": [0, 0], "s": "e"}),
        queue.dequeue_many(2),
        queue.dequeue_up_to(2),
        queue.dequeue(),
        ragged.enqueue([[1.0]]),
        ragged.enqueue([[2.0, 3.0]]),
        ragged.dequeue_many(2),
    ]
    with tf.Session() as session:
        return [attempt(session.run, step, {fed: [1, 2, 3]}) for step in steps]


def seeded_shuffle_queue(tf):
    queue = tf.RandomShuffleQueue(10, 3, tf.int32, [()], seed=4)
    with tf.Session() as session:
        session.run(queue.enqueue_many([np.arange(9, dtype=np.int32)]))
        first = session.run(queue.dequeue_many(4))
        session.run(queue.close())
        return [first, _drain(tf, session, queue.dequeue())]


def filled_from_a_thread_while_training(tf):
    """Both runs change state, and each must wait for the other."""
    queue, fed, total = tf.FIFOQueue(2, tf.float32, [()]), tf.placeholder(tf.float32, []), tf.Variable(0.0)
    enqueue, close = queue.enqueue(fed + tf.random_uniform([], seed=1)), queue.close()
    with tf.control_dependencies([tf.assign_add(tf.Variable(0), 1)]):
        ordered = tf.assign_add(total, queue.dequeue())
    steps = [tf.assign_add(total, tf.reduce_sum(queue.dequeue_many(3))), ordered]
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        thread = threading.Thread(
            target=lambda: [[session.run(enqueue, {fed: n}) for n in range(20)], session.run(close)]
        )
        thread.start()
        found = [attempt(session.run, step) for step in steps * 6]
        thread.join()
        return found


def csv_pipeline(tf):
    tf.set_random_seed(3)
    with _files(a=b"x,y\n1,2\n3,4\n5,\n", b=b"x,y\r\n7,8\r\n", c=b"x,y\n"):
        names = tf.train.string_input_producer(["a", "b", "c"], num_epochs=2)
        key, line = tf.TextLineReader(skip_header_lines=1).read(names)
        batches = tf.train.batch([key, tf.decode_csv(line, [[0.0], [-1.0]])], 3, allow_smaller_final_batch=True)
        ops = [f"{op.name}:{op.type}" for op in tf.get_default_graph().get_operations()]
        return [ops, [str(x.shape) for x in batches], _run_pipeline(tf, batches)]


def slices_and_batches(tf):
    tf.set_random_seed(3)
    x, n = tf.train.slice_input_producer([np.eye(5), [1, 2, 3, 4, 5]], num_epochs=2)
    words = tf.string_split([tf.reduce_join(tf.fill([n], "w "))])
    batches = tf.train.batch({"x": x, "n": tf.range(n), "words": words}, 4, dynamic_pad=True)
    return _run_pipeline(tf, batches)


def shuffled_batches_hold_everything(tf):
    rows = tf.train.limit_epochs(tf.range(6), 2)
    batch = tf.train.shuffle_batch([rows], 4, 9, 3, num_threads=2, enqueue_many=True)
    count = op_count(tf)
    pair = tf.train.batch_join([[tf.train.limit_epochs(tf.constant(n), 6)] for n in (1, 2)], 4)
    results, failure = _run_pipeline(tf, [batch, pair])
    return [count, np.sort(np.concatenate(results[:-1], 1)), results[-1], failure]


def readers(tf):
    found = []
    with _files(a=b"HabcdefgF", b=b"1\n2\n3\n"):
        with tf.io.TFRecordWriter("r") as writer:
            writer.write(b"one")
            writer.write(b"two")
        for make, name in (
            (lambda: tf.FixedLengthRecordReader(3, 1, 1), "a"),
            (lambda: tf.FixedLengthRecordReader(3, hop_bytes=2), "a"),
            (lambda: tf.FixedLengthRecordReader(2, hop_bytes=4), "a"),
            (tf.TFRecordReader, "r"),
            (tf.WholeFileReader, "a"),
            (tf.IdentityReader, "a"),
            (tf.TextLineReader, "b"),
        ):
            reader, names = make(), tf.FIFOQueue(2, tf.string)
            with tf.Session() as session:
                session.run(names.enqueue_many([[name] * 2]))
                session.run(names.close())
                found.append(_drain(tf, session, list(reader.read(names))))
                counts = [reader.num_records_produced(), reader.num_work_units_completed()]
                found.append([session.run(counts), session.run(reader.reset()), session.run(counts)])
        return [
            found,
            _run_pipeline(tf, list(tf.TextLineReader().read_up_to(tf.train.string_input_producer(["b"], 1), 2))),
        ]


def a_runners_error_reaches_the_coordinator(tf):
    _, line = tf.TextLineReader().read(tf.train.string_input_producer(["no such file"]))
    return _run_pipeline(tf, tf.train.batch([line], 2))


def a_runner_of_ones_own(tf):
    queue, counter = tf.FIFOQueue(3, tf.int64), tf.Variable(np.int64(0))
    runner = tf.train.QueueRunner(queue, [queue.enqueue(counter.count_up_to(5))])
    with tf.Session() as session:
        session.run(counter.initializer)
        threads = runner.create_threads(session, start=True)
        found = _drain(tf, session, queue.dequeue())
        tf.train.Coordinator().join(threads)
        return found


def coordinator(tf):
    shared = tf.train.Coordinator()

    def fail():
        with shared.stop_on_exception():
            raise KeyError("lost")

    threads = [threading.Thread(target=shared.wait_for_stop), threading.Thread(target=fail)]
    for thread in threads:
        thread.start()
    found = [attempt(shared.join, threads), shared.should_stop(), shared.joined]
    shared.clear_stop()
    shared.request_stop(tf.errors.OutOfRangeError(None, None, "the end"))
    return [*found, shared.join()]


def joining_a_runners_thread_finishes_its_work(tf):
    count, queue = tf.Variable(0), tf.FIFOQueue(9, tf.int32)
    runner = tf.train.QueueRunner(queue, [queue.enqueue(count.count_up_to(3))])
    with tf.Session() as session:
        session.run(count.initializer)
        [thread] = runner.create_threads(session, start=True)
        thread.join()
        return thread.name, session.run([count, queue.is_closed()])
