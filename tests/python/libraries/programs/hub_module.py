"""TensorFlow Hub exports a module to a folder, and trains it in another graph."""

import tensorflow as tf
import tensorflow_hub as hub


def scaling():
    x = tf.placeholder(tf.float32, [None])
    hub.add_signature(inputs=x, outputs=x * tf.get_variable("scale", initializer=2.0))


module = hub.Module(hub.create_module_spec(scaling))
with tf.Session() as session:
    session.run(tf.global_variables_initializer())
    module.export("module", session)

tf.reset_default_graph()
y = hub.Module("module", trainable=True)([1.0, 3.0])
step = tf.train.GradientDescentOptimizer(0.1).minimize(tf.reduce_sum(y))
with tf.train.MonitoredSession() as session:
    session.run(step)
    print(*session.run(y))
