"""Constants, placeholders and variables: what each prints, and what a session makes of it."""

import rtensor as tf

tf.set_random_seed(1)

# A tensor stands for a value that is yet to be computed, so it prints only its name, shape and dtype.
greeting = tf.constant("Hello, TensorFlow!")
a, b = tf.constant(10), tf.constant(32)
total = tf.add(a, b)
print(greeting)
print(total)

# A placeholder is an input. Each run decides a size that is declared as None.
rows = tf.placeholder(tf.float32, [None, 3])
weights = tf.Variable(tf.random_normal([3, 2]))
offsets = tf.Variable(tf.random_normal([2, 1]))
affine = tf.matmul(rows, weights) + offsets
print(rows)
print(weights)
print(offsets)
print(affine)

# A variable keeps its value from run to run, and has none until its initializer has run.
with tf.Session() as sess:
    print(sess.run(greeting).decode())
    print(*sess.run([a, b, total]))
    sess.run(tf.global_variables_initializer())
    print(sess.run(affine, feed_dict={rows: [[1, 2, 3], [4, 5, 6]]}))

# A placeholder with no shape takes a feed of any shape.
left, right = tf.placeholder(dtype=tf.float32), tf.placeholder(dtype=tf.float32)
with tf.Session() as sess:
    print(sess.run(left + right, feed_dict={left: [1, 2, 3, 4, 5], right: [10, 20, 30, 40, 50]}))

# Arithmetic on variables gives a tensor, and operands of different shapes broadcast.
combined = tf.Variable([5]) * tf.Variable([10]) + tf.Variable([3])
table = tf.add(tf.constant([1, 2, 3]), tf.constant([[10, 20, 30], [100, 200, 300]]))
print(combined)
print(table)
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    print(sess.run(combined))
    print(sess.run(table))
