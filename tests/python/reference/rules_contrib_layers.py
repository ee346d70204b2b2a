"""`contrib.layers`, `contrib.framework` and `contrib.slim`: the same ops, variables and seeded numbers."""

import tempfile
import warnings

import numpy as np

from reference.harness import attempt
from reference.networks import fed, fed_as, network
from reference.seeded import runs


@network
def initializers_and_regularizers(tf):
    layers = tf.contrib.layers
    recipes = [
        ([3, 2], layers.xavier_initializer(), layers.l2_regularizer(0.5)),
        ([2, 1, 2, 3], layers.xavier_initializer_conv2d(uniform=False), layers.l1_regularizer(0.25)),
        ([3], layers.variance_scaling_initializer(), layers.l1_l2_regularizer(0.5, 0.25)),
        ([], layers.variance_scaling_initializer(1.0, "FAN_OUT", True, 3), layers.l2_regularizer(0.0)),
    ]
    made = [tf.get_variable(f"v{n}", shape, None, *recipe) for n, (shape, *recipe) in enumerate(recipes)]
    return layers.apply_regularization(layers.l1_l2_regularizer(0.0), made), layers.xavier_initializer()([2, 2])


@network
def a_slim_network(tf):
    slim = tf.contrib.slim
    with slim.arg_scope([slim.conv2d, slim.fully_connected], weights_regularizer=slim.l2_regularizer(0.1)) as scope:
        x = slim.max_pool2d(
            slim.repeat(fed(tf, 2, 4, 4, 1), 2, slim.conv2d, 2, [2, 2], scope="conv1"), 2, scope="pool1"
        )
        with slim.arg_scope([slim.conv2d], normalizer_fn=slim.batch_norm, normalizer_params={"decay": 0.5}):
            x = slim.avg_pool2d(slim.conv2d(x, 2, 1, activation_fn=None), 1, 1)
    with slim.arg_scope(scope):
        x = slim.stack(slim.dropout(slim.flatten(x), 0.75), slim.fully_connected, [3, (2, tf.tanh)])
    return slim.softmax(slim.linear(x, 2, biases_initializer=None)), slim.bias_add(x), slim.maxout(x, 1)


@network(names=False)
def other_convolutions(tf):
    layers = tf.contrib.layers
    x = layers.separable_conv2d(layers.conv2d_transpose(fed(tf, 1, 2, 2, 2), 2, 2, 2), None, 2, 2, stride=2)
    x = layers.instance_norm(layers.separable_conv2d(x, 2, [1, 2], activation_fn=None), epsilon=0.5)
    return layers.conv2d(x, 1, 2, rate=2), layers.conv1d(fed(tf, 1, 4, 2), 2, 2, padding="VALID")


@network
def embeddings_and_layer_norm(tf):
    layers, ids = tf.contrib.layers, fed_as(tf, np.int32([[1, 0], [2, 1]]))
    x = layers.embed_sequence(ids, 3, 4, scope="words")
    again = layers.embed_sequence(ids, scope="words", reuse=True)
    return layers.layer_norm(x), layers.layer_norm(again, False, begin_norm_axis=-1), layers.one_hot_encoding(ids, 3)


def _batch_norms(tf, training):
    rows, images, sequences = fed(tf, 4, 2), fed(tf, 2, 2, 2, 2), fed(tf, 2, 3, 2)
    with tf.contrib.framework.arg_scope([tf.contrib.layers.batch_norm], decay=0.5, is_training=training):
        return [
            tf.contrib.layers.batch_norm(x, scale=x is images, updates_collections=updates)
            for x in (rows, images, sequences)
            for updates in (tf.GraphKeys.UPDATE_OPS, None, ["update_ops"])
        ]


@network
def batch_norm_in_training(tf):
    return _batch_norms(tf, True)


@network
def batch_norm_after_training(tf):
    return _batch_norms(tf, False)


@network(names=False)
def batch_norm_by_a_fed_flag(tf):
    return _batch_norms(tf, fed_as(tf, True))


def outputs_and_variables_are_collected(tf):
    slim = tf.contrib.slim
    with tf.variable_scope("net"), slim.arg_scope([slim.conv2d, slim.max_pool2d], outputs_collections="ends"):
        x = slim.conv2d(tf.zeros([1, 2, 2, 1]), 1, 1, scope="a", variables_collections={"weights": ["kept"]})
        slim.fully_connected(slim.max_pool2d(x, 2), 1, scope="logits", trainable=False)
    slim.variable("weights", [1])
    slim.local_variable(0, name="tally")
    found = [
        tf.get_collection("kept"),
        slim.get_model_variables("net/a"),
        slim.get_variables_by_name("weights"),
        slim.get_variables_by_suffix("ses"),
        slim.get_trainable_variables(),
        slim.get_local_variables(),
        slim.get_variables_to_restore(exclude=["net/logits"]),
        tf.contrib.framework.filter_variables(tf.global_variables(), ["net"], ["bias"]),
        [slim.get_unique_variable("net/a/biases")],
    ]
    ends = slim.utils.convert_collection_to_dict("ends")
    return [[[x.name for x in items] for items in found], [[alias, x.name] for alias, x in ends.items()]]


def part_of_a_model_is_restored(tf):
    kept, saver = tf.Variable(1.0, name="kept"), tf.train.Saver()
    new = tf.Variable(2.0, name="new")
    with tempfile.TemporaryDirectory() as folder, tf.Session() as session, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        session.run(tf.global_variables_initializer())
        path = saver.save(session, f"{folder}/model", write_meta_graph=False)
        session.run([kept.assign(5.0), new.assign(6.0)])
        tf.contrib.slim.assign_from_checkpoint_fn(path, [kept, new], ignore_missing_vars=True)(session)
        return session.run([kept, new])


def training_steps_in_one_call(tf):
    step, weights = tf.train.get_or_create_global_step(), [tf.Variable([1.0, -2.0], name=name) for name in "abc"]
    a, b, c = (tf.reduce_sum(tf.square(w)) for w in weights)
    options = {
        "clip_gradients": 1.0,
        "learning_rate_decay_fn": lambda rate, _: rate / 2,
        "increment_global_step": False,
    }
    steps = [
        tf.contrib.layers.optimize_loss(a, step, 0.5, "Momentum", **options),
        tf.contrib.layers.optimize_loss(b, None, None, tf.train.AdamOptimizer(0.5), gradient_multipliers={"b:0": -1.0}),
        tf.contrib.slim.learning.create_train_op(c, tf.train.GradientDescentOptimizer(0.5), None, clip_gradient_norm=1),
    ]
    names = [sorted(x.name for x in items) for items in (tf.global_variables(), tf.get_collection("summaries"))]
    return [
        names,
        runs(tf, [steps[0], steps[2], weights[0], weights[2]], count=1)[0][2:],
        runs(tf, [steps[1], step], count=2)[1][1],
    ]


def bad_arguments_are_refused(tf):
    slim, x = tf.contrib.slim, tf.zeros([2, 3])
    loss = tf.reduce_sum(tf.Variable([1.0]))
    calls = [
        lambda: slim.arg_scope([tf.nn.relu], name="x").__enter__(),
        lambda: slim.arg_scope(slim.conv2d).__enter__(),
        lambda: slim.l2_regularizer(1),
        lambda: slim.l1_regularizer(-1.0),
        lambda: slim.variance_scaling_initializer(mode="fan_in"),
        lambda: slim.conv2d(x, 1, 1),
        lambda: slim.batch_norm(x, data_format="CHW"),
        lambda: slim.stack(x, slim.fully_connected, 3),
        lambda: slim.get_unique_variable("nothing"),
        lambda: slim.get_variables_to_restore("scope"),
        lambda: tf.contrib.layers.embed_sequence([0]),
        lambda: tf.contrib.layers.optimize_loss(loss, None, 0.5, "Newton"),
        lambda: tf.contrib.layers.optimize_loss(loss, None, None, "SGD"),
    ]
    return [attempt(call) for call in calls]
