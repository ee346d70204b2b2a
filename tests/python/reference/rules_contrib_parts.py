"""The smaller parts of `contrib` that libraries call, and the default strategy."""

import glob
import tempfile

import numpy as np

from reference.harness import attempt, floats


def _events(tf, folder):
    """The step and content of each event after the first."""
    (path,) = glob.glob(f"{folder}/*")
    found = []
    for event in list(tf.train.summary_iterator(path))[1:]:
        found.append([event.step, event.WhichOneof("what")])
        for value in event.summary.value:
            tensor = tf.make_ndarray(value.tensor) if value.HasField("tensor") else None
            found.append([value.tag, value.simple_value, value.histo.num, value.image.width, tensor])
            found.append([value.metadata.plugin_data.plugin_name, value.metadata.summary_description])
    return found


def summaries_write_themselves_every_few_steps(tf):
    summary, step = tf.contrib.summary, tf.train.get_or_create_global_step()
    with tempfile.TemporaryDirectory() as folder, tf.Session() as session:
        writer = summary.create_file_writer(folder)
        with writer.as_default():
            unrecorded = summary.scalar("off", 1.0)
            with summary.record_summaries_every_n_global_steps(2), tf.name_scope("outer"):
                writes = [
                    summary.scalar("loss", tf.cast(step, tf.float32) / 2, family="f"),
                    summary.histogram("spread", floats(4), step=7),
                    summary.image("picture", tf.ones([1, 2, 3, 1])),
                    summary.generic("whole", tf.constant([1, 2])),
                ]
            session.run(step.initializer)
            too_early = attempt(session.run, writes[0])
            summary.initialize(tf.get_default_graph(), session)
        written = []
        for number in range(3):
            step.load(number, session)
            written += [session.run(write) for write in [unrecorded, *writes]]
        session.run(writer.close())
        return too_early, written, len(summary.all_summary_ops()), _events(tf, folder)


def the_summaries_of_version_2_are_tensors(tf):
    summary, is_on = tf.compat.v2.summary, tf.placeholder(tf.bool, [])
    with tempfile.TemporaryDirectory() as folder, tf.Session() as session:
        writer, without_writer = summary.create_file_writer(folder), summary.scalar("lost", 1, step=0)
        with writer.as_default(), tf.name_scope("outer"):
            without_step = attempt(summary.scalar, "a", 1)
            with summary.record_if(is_on):
                writes = [summary.scalar("a b", 3, step=4, description="Three.")]
            writes.append(summary.text("a b", "words", step=5))
            writes += [summary.histogram("h", np.float32(x), step=6, buckets=3) for x in ([0, 1, 1, 6], [2, 2], [])]
        session.run(writer.init())
        written = [session.run(write, {is_on: True}) for write in [without_writer, *writes]]
        written.append(session.run(writes[0], {is_on: False}))
        session.run(writer.flush())
        return without_step, written, _events(tf, folder)


def walking_a_graph(tf):
    editor, x = tf.contrib.graph_editor, tf.placeholder(tf.float32, name="x")
    a, other = tf.exp(x, "a"), tf.placeholder(tf.float32, name="other")
    b = tf.add(a, other, "b")
    c = tf.multiply(b, tf.sin(x, "aside"), "c")
    found = [
        editor.get_forward_walk_ops(x.op, stop_at_ts=[a]),
        editor.get_forward_walk_ops(x, inclusive=False),
        editor.get_backward_walk_ops([c.op], within_ops=[c.op, b.op, x.op]),
        editor.get_backward_walk_ops(c, stop_at_ts=[a]),
        editor.get_walks_intersection_ops([a], [c]),
        editor.filter_ts_from_regex([b.op, c.op], "^a"),
        editor.select_ops("^a", c.op, graph=x.graph),
        editor.sgv([b.op, c.op]).inputs,
    ]
    return [sorted(item.name for item in items) for items in found]


def replacing_a_variable_keeps_gradients(tf):
    weight = tf.Variable([1.0, 2.0])
    loss = tf.reduce_sum(tf.concat([weight**2, weight], 0))
    stepped = weight - 0.1 * tf.gradients(loss, weight)[0]
    later = tf.contrib.graph_editor.graph_replace({"loss": loss}, {weight.value(): stepped})["loss"]
    with tf.Session() as session:
        session.run(weight.initializer)
        return later.name, session.run([loss, later, tf.gradients(later, weight)[0]])


def rewiring_a_copy(tf):
    editor, x, y = tf.contrib.graph_editor, tf.placeholder(tf.float32), tf.placeholder(tf.float32)
    count = tf.Variable(0)
    increment, result = count.assign_add(1), tf.sqrt(x * x + x)
    ops = editor.get_backward_walk_ops(result, stop_at_ts=[x])
    view, copies = editor.copy_with_input_replacements(editor.sgv(ops), {})
    changes, copy = editor.reroute_ts([y], [x], can_modify=view.ops), copies.transformed(result)
    editor.add_control_inputs(copy.op, [increment.op])
    with tf.Session() as session:
        session.run(count.initializer)
        return changes, session.run(copy, {y: 3}), session.run(result, {x: 1}), session.run(count)


def activations_and_flipped_losses(tf):
    nn, x = tf.contrib.nn, tf.constant(floats(2, 3))
    return tf.Session().run([
        nn.alpha_dropout(x, 0.6, seed=1),
        nn.scaled_softplus(x, 0.5, clip=1.0),
        nn.deprecated_flipped_softmax_cross_entropy_with_logits(x, tf.eye(2, 3)),
        nn.deprecated_flipped_sparse_softmax_cross_entropy_with_logits(x, [2, 0]),
        nn.deprecated_flipped_sigmoid_cross_entropy_with_logits(x, tf.eye(2, 3)),
    ])  # fmt: skip


def a_staging_area_keeps_tensors_between_runs(tf):
    area, x = tf.contrib.staging.StagingArea([tf.float32], [[None]]), tf.placeholder(tf.float32, [None])
    put, get = area.put([x]), area.get()
    with tf.Session() as session:
        session.run(put, {x: [1]})
        return get[0].shape.as_list(), session.run([get, put], {x: [2, 3]}), session.run(area.size()), session.run(get)


def the_default_strategy_has_one_replica(tf):
    distribute, total = tf.distribute, tf.Variable(1.0)

    def merge(strategy, value):
        mean = strategy.extended.reduce_to(distribute.ReduceOp.MEAN, value, total)
        return distribute.get_replica_context(), strategy.extended.update(total, tf.assign_add, [mean])

    strategy = distribute.get_strategy()
    with strategy.scope():
        inside, update = distribute.get_replica_context().merge_call(merge, [tf.constant(2.0)])
    mean = strategy.reduce(distribute.ReduceOp.MEAN, strategy.experimental_run_v2(tf.square, [[1.0, 3.0]]), axis=0)
    with tf.Session() as session:
        session.run(total.initializer)
        return distribute.has_strategy(), strategy.num_replicas_in_sync, inside, session.run([update, mean])


def assign_takes_a_slice_of_a_variable(tf):
    values = tf.Variable([1, 2, 3])
    with tf.Session() as session:
        session.run(values.initializer)
        return session.run(tf.assign(values[1:], [5, 6]))


def a_branch_fills_an_empty_staging_area(tf):
    area = tf.contrib.staging.StagingArea([tf.int32])
    with tf.control_dependencies([tf.cond(tf.equal(area.size(), 0), lambda: area.put([tf.constant(7)]), tf.no_op)]):
        return tf.Session().run(area.get())


def percentiles_along_axes(tf):
    percentile, x = tf.contrib.distributions.percentile, floats(3, 4, 5)
    kinds = [percentile(x, 35, 1, kind) for kind in ("lower", "higher", "nearest")]
    return tf.Session().run([*kinds, percentile(x, 50), percentile(x, 100, [0, -1], keep_dims=True)])


def decoupled_weight_decay(tf):
    opt, results = tf.contrib.opt, []
    plain = opt.extend_with_decoupled_weight_decay(tf.train.AdagradOptimizer)(0.1, learning_rate=0.5)
    for optimizer in (opt.AdamWOptimizer(0.1, 0.01), opt.MomentumWOptimizer(0.1, 0.01, 0.9), plain):
        dense, table, spared = (tf.Variable(floats(3, 2, seed=seed)) for seed in range(3))
        loss = tf.reduce_sum(2 * dense + spared) + tf.reduce_sum(tf.gather(table, [0, 2]))
        pairs = optimizer.compute_gradients(loss, [dense, table, spared])
        step = optimizer.apply_gradients(pairs, decay_var_list=[dense, table])
        with tf.Session() as session:
            session.run(tf.global_variables_initializer())
            session.run(step)
            results.append(session.run([dense, table, spared]))
    return results
