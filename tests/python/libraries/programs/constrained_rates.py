"""TensorFlow Constrained Optimization trains a classifier under a bound on its recall."""

import tensorflow as tf
import tensorflow_constrained_optimization as tfco

tf.enable_resource_variables()
weights = tf.Variable([0.1, -0.2])
scores = tf.tensordot([[1.0, 0.0], [0.0, 1.0], [1.0, 1.0], [-1.0, 0.5]], weights, 1)
context = tfco.rate_context(scores, tf.constant([1.0, 0.0, 1.0, 0.0]))
problem = tfco.RateMinimizationProblem(tfco.error_rate(context), [tfco.recall(context) >= 0.9])
step = tfco.ProxyLagrangianOptimizerV1(tf.train.GradientDescentOptimizer(0.1)).minimize(problem)
with tf.train.MonitoredSession() as session:
    for _ in range(3):
        session.run(step)
    print(*session.run(weights))
