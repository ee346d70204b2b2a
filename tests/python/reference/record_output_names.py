"""Write the names of the outputs of TensorFlow's ops that have no record in rtensor.

From `tests/python`, with a Python that has TensorFlow 1.15.5:

python -m reference.record_output_names
"""

import collections
import textwrap
from pathlib import Path

import tensorflow as tf
from tensorflow.python.framework import op_def_registry

PACKAGE = Path(__file__).parents[3] / "rtensor"
TARGET = PACKAGE / "_formats" / "graphs" / "unrecorded_outputs.txt"


def main():
    assert tf.__version__ == "1.15.5"
    recorded = set((PACKAGE / "_engine" / "core" / "op_index.txt").read_text().split())
    groups = collections.defaultdict(list)
    for op_type, definition in sorted(op_def_registry.get_registered_ops().items()):
        names = " ".join(output.name for output in definition.output_arg)
        if names not in ("", "output") and "TPU" not in op_type and op_type not in recorded:
            groups[names].append(op_type)
    rows = (f"{names}: {line}\n" for names in sorted(groups) for line in textwrap.wrap(" ".join(groups[names]), 100))
    TARGET.write_text("".join(rows))


if __name__ == "__main__":
    main()
