"""`tf.test`."""

import numpy as np

from reference import harness


def checking_gradients(tf):
    x, y = tf.constant([[0.5, -1.0]], tf.float64), tf.constant([2.0], tf.float64)
    with tf.Session().as_default():
        pair = tf.test.compute_gradient(x, (1, 2), tf.concat([x * x, x * y], 1), (1, 4), np.float64([[1, 3]]))
        wrong = tf.test.compute_gradient_error([x, y], [(1, 2), (1,)], 3 * tf.stop_gradient(x) + x + y, (1, 2))
    return pair, round(float(wrong), 6)


def a_test_case_compares_by_type_device_and_message(tf):
    case, single = tf.test.TestCase(), tf.constant(1.0)
    shape = tf.TensorShape([2]).as_proto()
    return [
        harness.attempt(case.assertAllCloseAccordingToType, tf.cast(single, tf.float16), 1.0005),
        harness.attempt(case.assertAllCloseAccordingToType, single, 1.0005),
        harness.attempt(case.assertAllCloseAccordingToType, single, 1.0005, float_atol=0.01),
        harness.attempt(case.assertDeviceEqual, "/cpu:0", "/device:CPU:0"),
        harness.attempt(case.assertDeviceEqual, "/cpu:0", "/cpu:1"),
        harness.attempt(case.assertProtoEquals, "dim { size: 2 }", shape),
        harness.attempt(case.assertProtoEquals, "dim { size: 3 }", shape),
    ]
