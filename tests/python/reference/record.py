"""Record TensorFlow 1.15's answers. From `tests/python`, with a Python that has TensorFlow 1.15.5:

python -m reference.record [TABLE ...]

A table is an `ops_*`, `rules_*` or `eager_*` module, `examples` or `signatures`. Without any, all are recorded.
"""

import functools
import inspect
import json
import sys
import tempfile

import tensorflow as tf
from tensorflow.python.eager import context
from tensorflow.python.util import tf_decorator

from reference import examples, harness

NAMESPACES = (
    "", "app", "data", "debugging", "dtypes", "errors", "estimator", "gfile", "graph_util", "image", "initializers",
    "io", "layers", "linalg", "logging", "losses", "math", "metrics", "nn", "python_io", "random", "saved_model",
    "sparse", "strings", "summary", "test", "train", "nn.rnn_cell", "estimator.inputs", "data.experimental",
)  # fmt: skip


def record_ops(table):
    for row in harness.cases_of(table):
        built = {declared: harness.observe_building(tf, row, declared) for declared in harness.DECLARED}
        # With nothing declared, a mistake in shapes shows in the run.
        runs = {declared: harness.observe_running(tf, row, declared) for declared in ("shapes", "nothing")}
        yield row.id, {"built": built, "run": runs["shapes"], "blind_error": runs["nothing"].get("error")}


def record_rules(table):
    for name, rule in harness.rules_of(table).items():
        yield name, harness.observe_rule(tf, rule)


def record_eager(table):
    for name, rule in harness.rules_of(table).items():
        tf.reset_default_graph()
        with context.eager_mode():
            tf.set_random_seed(None)
            seen = harness.encode(rule(tf))
        yield name, seen


def record_examples(table):
    for name in examples.TUTORIALS:
        with tempfile.TemporaryDirectory() as folder:
            yield name, [examples.run_with_tensorflow(name, folder) for _ in range(examples.TUTORIALS[name])]


def signature_of(item):
    try:
        return harness.describe_signature(tf_decorator.unwrap(item)[1])
    except (TypeError, ValueError):
        return None


def record_signatures(table):
    """A signature for each function, one for each method of each class, and `None` for any other name."""
    for namespace in NAMESPACES:
        module = functools.reduce(getattr, filter(None, namespace.split(".")), tf)
        for name in dir(module):
            if name.startswith("_") or name == "contrib":
                continue
            item, key = getattr(module, name), f"{namespace}.{name}".lstrip(".")
            if not inspect.isclass(item):
                yield key, signature_of(item) if callable(item) else None
                continue
            names = [each for each in dir(item) if each[0] != "_" or each in ("__init__", "__call__")]
            members = {each: getattr(item, each) for each in names if not hasattr(item, "DESCRIPTOR")}
            if item is tf.Variable:
                members["__init__"] = item._variable_v1_call  # where its metaclass sends the arguments
            yield key, {each: signature_of(member) for each, member in members.items() if inspect.isroutine(member)}


def main(tables):
    if tf.__version__ != "1.15.5":
        sys.exit(f"This needs TensorFlow 1.15.5, not {tf.__version__}.")
    recorders = {"ops": record_ops, "rules": record_rules, "eager": record_eager}
    modules = [table for kind in recorders for table in harness.tables(kind)]
    recorders.update(examples=record_examples, signatures=record_signatures)
    for table in tables or [*modules, "examples", "signatures"]:
        entries = recorders[table.split("_")[0]](table)
        lines = [f"{json.dumps(key)}: {json.dumps(value, separators=(',', ':'))}" for key, value in entries]
        harness.recording_path(table).write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main(sys.argv[1:])
