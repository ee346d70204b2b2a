"""Record TensorFlow 1.15's answers for the `eager_*` tables, whose functions of `tf` run in eager mode.

python -m reference.record_eager [TABLE ...]
"""

import json
import sys

import tensorflow as tf

from reference import harness


def record_table(table):
    for name, rule in harness.rules_of(table).items():
        tf.reset_default_graph()
        tf.set_random_seed(None)
        yield name, harness.encode(rule(tf))


if __name__ == "__main__":
    tf.enable_eager_execution()
    for table in sys.argv[1:] or harness.tables("eager"):
        lines = [json.dumps(dict([entry]), separators=(",", ":"))[1:-1] for entry in record_table(table)]
        harness.recording_path(table).write_text("{\n" + ",\n".join(lines) + "\n}\n")
