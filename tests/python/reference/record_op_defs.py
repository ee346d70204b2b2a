"""Write `recorded/op_defs.json`. From `tests/python`, with a Python that has TensorFlow 1.15.5:

python -m reference.record_op_defs
"""

import inspect
import json
import sys
from pathlib import Path

import tensorflow as tf
from tensorflow.python.framework import op_def_registry

TARGET = Path(__file__).parent / "recorded" / "op_defs.json"
PLAIN = {
    "s": bytes.decode,
    "f": lambda number: float(f"{number:.7g}"),
    "type": lambda number: tf.as_dtype(number).name,
    "shape": lambda shape: None if shape.unknown_rank else [dim.size for dim in shape.dim],
    "tensor": lambda tensor: "tensor",
    "func": lambda function: function.name,
}


def plain(value):
    field = value.WhichOneof("value")
    if field == "list":
        return [PLAIN.get(kind.name, lambda x: x)(item) for kind, items in value.list.ListFields() for item in items]
    return PLAIN.get(field, lambda x: x)(getattr(value, field))


def facts(definition):
    """`attrs` has the type and any default of each. `function` is the generated one: its path and its parameters."""
    inputs = definition.input_arg
    implied = {name for x in inputs for name in (x.type_attr, x.number_attr, x.type_list_attr)}
    attrs = [x for x in definition.attr if x.name not in implied]
    module = sys.modules[getattr(tf.raw_ops, definition.name).__module__]
    wanted = definition.name.replace("_", "").lower()
    [name] = [x for x in vars(module) if x.islower() and x.replace("_", "") == wanted and callable(vars(module)[x])][:1]
    return {
        "inputs": " ".join(x.name for x in inputs),
        "attrs": {x.name: [x.type, *([plain(x.default_value)] if x.HasField("default_value") else [])] for x in attrs},
        "outputs": " ".join(x.name for x in definition.output_arg),
        "function": f"{module.__name__.rpartition('.')[2]}.{name}",
        "parameters": " ".join(inspect.signature(getattr(module, name)).parameters),
    }


def main():
    assert tf.__version__ == "1.15.5"
    ops = sorted(op_def_registry.get_registered_ops().items())
    kept = [(name, x) for name, x in ops if hasattr(tf.raw_ops, name) and "TPU" not in name]
    lines = (f'"{name}": {json.dumps(facts(x), separators=(",", ":"))}' for name, x in kept)
    TARGET.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
