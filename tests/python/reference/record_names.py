"""Write `rtensor/_cli/tensorflow_names.txt`. From `tests/python`, with a Python that has TensorFlow 1.15.5:

python -m reference.record_names
"""

import __future__

import inspect
import textwrap
from pathlib import Path

import tensorflow as tf

TARGET = Path(__file__).parents[3] / "rtensor" / "_cli" / "tensorflow_names.txt"
#: Not part of the documented API, or a second copy of it.
SKIPPED = {
    "tf.contrib",
    "tf.python",
    "tf.core",
    "tf.compiler",
    "tf.tools",
    "tf.examples",
    "tf.compat.v1",
    "tf.compat.v2",
}


def is_namespace(path, item):
    """Other modules, such as `tf.flags.tf_decorator`, are there only because a namespace imports them."""
    return inspect.ismodule(item) and ("api." in item.__name__ or path.endswith(".flags") or is_generated(item))


def is_generated(module):
    return "/_api/" in getattr(module, "__file__", "") or "/api/" in getattr(module, "__file__", "")


def lines(path, module):
    public = [name for name in sorted(dir(module)) if name[0] != "_" and f"{path}.{name}" not in SKIPPED]
    items = {name: getattr(module, name) for name in public if name not in __future__.all_feature_names}
    names = [name for name, item in items.items() if not inspect.ismodule(item)]
    yield from (f"{path} {line}\n" for line in textwrap.wrap(" ".join(names), 119 - len(path)))
    for name, item in items.items():
        if is_namespace(f"{path}.{name}", item):
            yield from lines(f"{path}.{name}", item)


if __name__ == "__main__":
    assert tf.__version__ == "1.15.5"
    TARGET.write_text("".join(lines("tf", tf)))
