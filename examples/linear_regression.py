"""Fit a line by gradient descent, with a checkpoint in ./model and summaries in ./tb.

A second run goes on from the checkpoint. `tensorboard --logdir tb` draws every run.
"""

from datetime import datetime

import rtensor as tf

STEPS, RATE = 100, 0.1

tf.reset_default_graph()
tf.set_random_seed(1)

x = tf.placeholder(tf.float32, name="x")
y = tf.placeholder(tf.float32, name="y")
w = tf.Variable(tf.random_uniform([1], -1.0, 1.0), name="weight")
b = tf.Variable(tf.random_uniform([1], -1.0, 1.0), name="bias")
line = w * x + b
cost = tf.reduce_mean(tf.square(line - y), name="cost")
train = tf.train.GradientDescentOptimizer(learning_rate=RATE).minimize(cost)
saver = tf.train.Saver(tf.global_variables())
print(x, y, w, b, line, sep="\n")

# A summary is an op too, so one whose name is taken gets a suffix.
print(repr(tf.summary.scalar("cost", cost)))
print(repr(tf.summary.histogram("hypothesis", line)))
print(repr(tf.summary.histogram("weights", w)))
print(repr(tf.summary.histogram("bias", b)))
summaries = tf.summary.merge_all()

with tf.Session() as sess, tf.summary.FileWriter(f"./tb/{datetime.now():%Y%m%d-%H%M%S}", sess.graph) as writer:
    sess.run(tf.global_variables_initializer())
    state = tf.train.get_checkpoint_state("./model")
    if state and tf.train.checkpoint_exists(state.model_checkpoint_path):
        saver.restore(sess, state.model_checkpoint_path)
        print("resumed from", state.model_checkpoint_path)

    points = {x: [1, 2, 3], y: [1, 2, 3]}
    for step in range(STEPS):
        _, slope, intercept, loss, summary = sess.run([train, w, b, cost, summaries], feed_dict=points)
        writer.add_summary(summary, step)
        if step % 10 == 0:
            print(f"step {step + 1}: cost {loss:.6f}, w {slope[0]:.6f}, b {intercept[0]:.6f}")
    print("saved to", saver.save(sess, "./model/my-model"))

    for value in (5.0, 2.5):
        print(f"at {value} the line is {sess.run(line, feed_dict={x: value})[0]:.6f}")
