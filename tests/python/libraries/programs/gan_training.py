"""TF-GAN builds a generator, a discriminator and their losses, and trains them in turn."""

import tensorflow as tf
import tensorflow_gan as tfgan


def dense(x, conditioning=None):
    return tf.layers.dense(x, 2, tf.tanh, kernel_initializer=tf.constant_initializer([0.5, -0.3, 0.2, 0.8]))


model = tfgan.gan_model(dense, dense, tf.constant([[1.0, 0.0], [0.5, 0.5]]), tf.eye(2))
loss = tfgan.gan_loss(model, tfgan.losses.wasserstein_generator_loss, tfgan.losses.wasserstein_discriminator_loss)
steps = tfgan.gan_train_ops(model, loss, *[tf.train.GradientDescentOptimizer(0.1)] * 2)
tfgan.gan_train(steps, "log", hooks=[tf.train.StopAtStepHook(num_steps=3)])
print(*tf.train.load_variable("log", "Generator/dense/kernel").ravel())
