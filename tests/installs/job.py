"""A TensorFlow 1 script that trains and saves, and on its second run restores. `job.txt` is what 1.15.5 prints."""

import tensorflow as tf

tf.set_random_seed(1)
x = tf.placeholder(tf.float32, [None, 2])
y = tf.placeholder(tf.float32, [None, 1])
loss = tf.losses.sigmoid_cross_entropy(y, tf.layers.dense(tf.layers.dense(x, 8, tf.tanh), 1))
step = tf.train.get_or_create_global_step()
train = tf.train.GradientDescentOptimizer(0.02).minimize(loss, step)
saver = tf.train.Saver()

feed = {x: [[0, 0], [0, 1], [1, 0], [1, 1]], y: [[0], [1], [1], [0]]}
with tf.Session() as session:
    session.run(tf.global_variables_initializer())
    if tf.train.latest_checkpoint("."):
        saver.restore(session, tf.train.latest_checkpoint("."))
    for _ in range(2000):
        session.run(train, feed)
    saver.save(session, "./model", step)
    print(f"step {session.run(step)}: loss {session.run(loss, feed):.3f}")
