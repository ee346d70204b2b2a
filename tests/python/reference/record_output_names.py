"""Write `rtensor/_formats/graphs/output_names.txt`. From `tests/python`, with a Python that has TensorFlow 1.15.5:

python -m reference.record_output_names
"""

import collections
import textwrap
from pathlib import Path

import tensorflow as tf
from tensorflow.python.framework import op_def_registry

TARGET = Path(__file__).parents[3] / "rtensor" / "_formats" / "graphs" / "output_names.txt"


def main():
    assert tf.__version__ == "1.15.5"
    groups = collections.defaultdict(list)
    for op_type, definition in sorted(op_def_registry.get_registered_ops().items()):
        names = " ".join(output.name for output in definition.output_arg)
        if names not in ("", "output") and "TPU" not in op_type:
            groups[names].append(op_type)
    rows = (f"{names}: {line}\n" for names in sorted(groups) for line in textwrap.wrap(" ".join(groups[names]), 100))
    TARGET.write_text("".join(rows))


if __name__ == "__main__":
    main()
