"""Tensorpack trains a convolutional network from a queue, with a saver and validation."""

import numpy as np
import tensorflow as tf
import tensorpack as tp


class Model(tp.ModelDesc):
    def inputs(self):
        return [tf.TensorSpec([None, 4, 4], tf.float32, "image"), tf.TensorSpec([None], tf.int32, "label")]

    def build_graph(self, image, label):
        start = tf.constant_initializer(np.sin(np.arange(16)))
        features = tp.LinearWrap(image[..., None]).Conv2D("conv", 2, 3, kernel_initializer=start).MaxPooling("pool", 2)
        logits = features.FullyConnected("logits", 2, kernel_initializer=start)()
        loss = tf.identity(tf.losses.sparse_softmax_cross_entropy(label, logits), "loss")
        tp.summary.add_moving_summary(loss)
        return loss + 0.01 * tp.regularize_cost("logits/W", tf.nn.l2_loss)

    def optimizer(self):
        return tf.train.GradientDescentOptimizer(0.1)


def batches():
    return tp.BatchData(tp.DataFromList([[np.eye(4), 0], [np.ones((4, 4)), 1]], shuffle=False), 2)


tp.logger.set_logger_dir("log")
callbacks = [tp.ModelSaver(), tp.InferenceRunner(batches(), tp.ScalarStats("loss"))]
config = tp.TrainConfig(model=Model(), dataflow=batches(), callbacks=callbacks, steps_per_epoch=3, max_epoch=1)
trainer = tp.SimpleTrainer()
tp.launch_train_with_config(config, trainer)
print(trainer.monitors.get_latest("validation_loss"))
