"""`tf.logging`."""

import logging

import rtensor as tf


def test_logging_goes_by_level_and_counts_by_line(caplog):
    with caplog.at_level(logging.INFO, "tensorflow"):
        tf.logging.debug("hidden")
        for turn in range(5):
            tf.logging.log_every_n(tf.logging.INFO, "every %d", 3, turn)
            tf.logging.log_first_n(tf.logging.WARN, "first %d", 1, turn)
        tf.logging.error("100%")
        tf.logging.TaskLevelStatusMessage("stopped")
        assert tf.logging.get_verbosity() == tf.get_logger().level == tf.logging.INFO
    assert caplog.messages == ["every 0", "first 0", "every 3", "100%", "stopped"]
