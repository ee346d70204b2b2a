"""Parts of the library that need files, threads or a test case around them."""

import os
import tempfile

from reference import harness


def a_table_exports_its_entries(tf):
    table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a", "b"], [1, 2]), 0)
    with tf.Session() as session:
        session.run(table.initializer)
        return sorted(zip(*session.run(table.export())))


def a_saved_model_takes_its_vocabulary_along(tf):
    with tempfile.TemporaryDirectory() as folder:
        vocabulary, model = os.path.join(folder, "words.txt"), os.path.join(folder, "model")
        with open(vocabulary, "w") as file:
            file.write("a\nb\n")
        words = tf.placeholder(tf.string, [None])
        ids = tf.contrib.lookup.index_table_from_file(vocabulary).lookup(words)
        tf.saved_model.simple_save(tf.Session(), model, {"words": words}, {"ids": ids}, tf.tables_initializer())
        os.remove(vocabulary)
        with tf.Session(graph=tf.Graph()) as session:
            tf.saved_model.load(session, ["serve"], model)
            return session.run(ids.name, {words.name: ["b", "c"]})


def contrib_names_a_checkpoint_in_its_own_way(tf):
    tf.Variable([1.0, 2.0], name="x")
    with tempfile.TemporaryDirectory() as folder, tf.Session() as session:
        session.run(tf.global_variables_initializer())
        prefix, framework = tf.train.Saver().save(session, os.path.join(folder, "model")), tf.contrib.framework
        return [
            framework.list_variables(checkpoint_dir=folder),
            framework.load_variable(checkpoint_dir=folder, name="x"),
            framework.load_checkpoint(filepattern=prefix).has_tensor("x"),
        ]


def an_evaluation_writes_numbers_arrays_and_summaries(tf):
    def model(features, mode):
        metrics = {"array": tf.metrics.mean_tensor(features), "own": (tf.summary.scalar("x", 3.0), tf.no_op())}
        step = tf.assign_add(tf.train.get_global_step(), 1)
        return tf.estimator.EstimatorSpec(mode, loss=tf.reduce_sum(features), train_op=step, eval_metric_ops=metrics)

    with tempfile.TemporaryDirectory() as folder:
        estimator = tf.estimator.Estimator(model, folder).train(lambda: tf.ones([2]), steps=1)
        estimator.evaluate(lambda: tf.ones([2]), steps=1)
        tf.summary.FileWriterCache.clear()
        [name] = os.listdir(estimator.eval_dir())
        events = tf.train.summary_iterator(os.path.join(estimator.eval_dir(), name))
        return sorted([x.tag, x.WhichOneof("value"), x.simple_value] for event in events for x in event.summary.value)


def a_test_case_compares_by_type_device_and_message(tf):
    case, single = tf.test.TestCase(), tf.constant(1.0)
    shape = tf.TensorShape([2]).as_proto()
    return [
        harness.attempt(case.assertAllCloseAccordingToType, tf.cast(single, tf.float16), 1.0005),
        harness.attempt(case.assertAllCloseAccordingToType, single, 1.0005),
        harness.attempt(case.assertAllCloseAccordingToType, single, 1.0005, float_atol=0.01),
        harness.attempt(case.assertDeviceEqual, "/cpu:0", "/device:CPU:0"),
        harness.attempt(case.assertDeviceEqual, "/cpu:0", "/cpu:1"),
        harness.attempt(case.assertProtoEquals, "dim { size: 2 }", shape),
        harness.attempt(case.assertProtoEquals, "dim { size: 3 }", shape),
    ]
