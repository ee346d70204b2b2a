"""slim's nets, input, training loop and evaluation, and `contrib.predictor`."""

import hashlib
import importlib
import os
import tempfile

import numpy as np

from reference.harness import attempt


def _layout(tf, family, name, scope, side, **options):
    """The names and shapes of a net's variables and layers. Published checkpoints depend on the former."""
    module = importlib.import_module(f"{tf.__name__}.contrib.slim.nets")
    module = getattr(module, family)
    with tf.contrib.slim.arg_scope(getattr(module, scope)()):
        logits, layers = getattr(module, name)(tf.placeholder(tf.float32, [1, side, side, 3]), 5, **options)
    variables = [f"{x.name} {x.shape}" for x in tf.global_variables()]
    outputs = [f"{key} {x.shape}" for key, x in layers.items()]
    digests = [hashlib.sha256(" ".join(lines).encode()).hexdigest()[:16] for lines in (variables, outputs)]
    return str(logits.shape), variables[-2:], len(tf.losses.get_regularization_losses()), digests


def vgg_and_alexnet(tf):
    return (
        _layout(tf, "vgg", "vgg_16", "vgg_arg_scope", 224),
        _layout(tf, "alexnet", "alexnet_v2", "alexnet_v2_arg_scope", 224, spatial_squeeze=False),
    )


def a_dilated_resnet(tf):
    return _layout(tf, "resnet_v2", "resnet_v2_50", "resnet_arg_scope", 33, is_training=False, output_stride=8)


def small_resnets(tf):
    nets = importlib.import_module(f"{tf.__name__}.contrib.slim.nets")
    tf.set_random_seed(0)
    images, outputs = tf.constant(np.linspace(0, 1, 81, dtype=np.float32).reshape(1, 9, 9, 1)), []
    with tf.contrib.slim.arg_scope(nets.resnet_utils.resnet_arg_scope()):
        for module, name in (nets.resnet_v1, "resnet_v1"), (nets.resnet_v2, "resnet_v2"):
            blocks = [getattr(module, f"{name}_block")("block1", 2, 2, 2)]
            outputs.append(getattr(module, name)(images, blocks, 2, False)[1]["predictions"])
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return session.run(outputs), attempt(nets.resnet_v2.resnet_v2, images, blocks, output_stride=6)


def examples_through_a_provider(tf):
    slim, handlers = tf.contrib.slim, tf.contrib.slim.tfexample_decoder
    sides = ["ymin", "xmin", "ymax", "xmax"]
    with tempfile.TemporaryDirectory() as folder, tf.Session() as session:
        path = os.path.join(folder, "records")
        with tf.python_io.TFRecordWriter(path) as writer:
            pixels = np.arange(6, dtype=np.uint8).reshape(1, 2, 3)
            for kind, data in (b"png", session.run(tf.image.encode_png(pixels))), (b"raw", pixels[:, ::-1].tobytes()):
                example = tf.train.Example()
                example.features.feature["image/encoded"].bytes_list.value.append(data)
                example.features.feature["image/format"].bytes_list.value.append(kind)
                for number, side in enumerate(sides):
                    example.features.feature[side].float_list.value.extend([number, len(data) == 6])
                writer.write(example.SerializeToString())
        features = {key: tf.VarLenFeature(tf.float32) for key in [*sides, "absent"]}
        features.update({key: tf.FixedLenFeature((), tf.string) for key in ("image/encoded", "image/format")})
        items = {
            "image": handlers.Image(shape=[1, 2, 3]),
            "boxes": handlers.BoundingBox(),
            "column": handlers.Tensor("xmin", shape=[2, 1]),
            "backup": handlers.BackupHandler(handlers.Tensor("absent"), handlers.Tensor("ymax")),
            "twice": handlers.ItemHandlerCallback("xmax", lambda found: 2 * found["xmax"].values),
        }
        dataset = slim.dataset.Dataset(path, tf.TFRecordReader, handlers.TFExampleDecoder(features, items), 2, {})
        provider = slim.dataset_data_provider.DatasetDataProvider(dataset, shuffle=False)
        boxes = tf.reshape(provider.get(["boxes"])[0], [2, 4])
        rest = [tf.reshape(x, [2]) for x in provider.get(["column", "backup", "twice"])]
        batch = slim.prefetch_queue.prefetch_queue([*provider.get(["image"]), boxes, *rest]).dequeue()
        with slim.queues.QueueRunners(session):
            return session.run(batch), session.run(batch), attempt(provider.get, ["other"])


def training_resumes_and_is_evaluated(tf):
    slim, seen = tf.contrib.slim, []
    with tempfile.TemporaryDirectory() as folder:
        for last_step in 2, 5:
            with tf.Graph().as_default():
                loss = tf.square(tf.Variable(4.0, name="x"))
                step = slim.learning.create_train_op(loss, tf.train.GradientDescentOptimizer(0.25))
                slim.learning.train(step, folder, number_of_steps=last_step, save_interval_secs=0)
                seen.append(tf.train.load_variable(folder, "x"))
        checkpoint = tf.train.latest_checkpoint(folder)
        for evaluate, source, options in (
            (slim.evaluation.evaluate_once, checkpoint, {}),
            (slim.evaluation.evaluation_loop, folder, {"timeout": 0, "eval_interval_secs": 0}),
        ):
            with tf.Graph().as_default():
                total = slim.local_variable(0.0)
                update = total.assign_add(tf.Variable(0.0, name="x"))
                seen.append(evaluate("", source, folder, 3, eval_op=update, final_op=total, **options))
    return seen, os.path.basename(checkpoint)


def a_predictor(tf):
    with tempfile.TemporaryDirectory() as folder, tf.Session() as session:
        x, scale, path = tf.placeholder(tf.float32, [None]), tf.Variable(2.0), os.path.join(folder, "model")
        session.run(scale.initializer)
        tf.saved_model.simple_save(session, path, {"x": x}, {"y": scale * x})
        load = tf.contrib.predictor.from_saved_model
        named = load(path, input_names={"a": x.name}, output_names={"b": x.name})
        return load(path)({"x": [1, 4]}), named({"a": [3]}), attempt(named, {"x": [1]})
