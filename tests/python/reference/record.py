"""Record TensorFlow 1.15's answers. From `tests/python`, with a Python that has TensorFlow 1.15.5:

python -m reference.record [TABLE ...]

A table is an `ops_*`, `rules_*` or `eager_*` module, `arguments`, `examples`, `signatures`, `internals` or
`keras_layers`. By default, all are.
"""

import functools
import importlib
import inspect
import json
import re
import sys
import tempfile
from pathlib import Path

import tensorflow as tf
from tensorflow.python.eager import context
from tensorflow.python.util import tf_decorator

from reference import arguments, examples, harness, keras_layers

NAMESPACES = """
    app app.flags bitwise compat compat.v2 compat.v2.linalg compat.v2.math compat.v2.nn compat.v2.random data
    data.experimental debugging distributions dtypes errors estimator estimator.export estimator.inputs flags gfile
    graph_util image initializers io io.gfile layers linalg logging lookup losses manip math metrics nest nn nn.rnn_cell
    audio config config.experimental config.threading quantization queue ragged train.experimental
    contrib.image contrib.integrate contrib.slim.nets.inception contrib.slim.nets.overfeat
    python_io random resource_loader saved_model saved_model.builder saved_model.constants saved_model.loader
    saved_model.main_op saved_model.signature_constants saved_model.signature_def_utils saved_model.tag_constants
    saved_model.utils sets signal sparse spectral strings summary test train train.queue_runner version
    contrib.crf contrib.data contrib.distributions contrib.eager contrib.framework contrib.framework.nest contrib.layers
    contrib.learn contrib.learn.datasets contrib.learn.datasets.mnist contrib.learn.preprocessing contrib.legacy_seq2seq
    contrib.lookup contrib.losses contrib.metrics contrib.rnn contrib.seq2seq contrib.slim contrib.slim.learning
    contrib.slim.utils contrib.tensorboard.plugins.projector contrib.training contrib.opt contrib.tpu contrib.util
    contrib.learn.datasets.base contrib.slim.model_analyzer feature_column keras.datasets.cifar10
    keras.datasets.fashion_mnist keras.datasets.mnist keras.initializers keras.layers keras.preprocessing.sequence
    contrib.estimator contrib.feature_column estimator.experimental
    contrib.cudnn_rnn compat.v2.keras.layers
    contrib.predictor contrib.slim.dataset contrib.slim.dataset_data_provider contrib.slim.evaluation
    contrib.slim.nets.alexnet contrib.slim.nets.resnet_utils contrib.slim.nets.resnet_v1 contrib.slim.nets.resnet_v2
    contrib.slim.nets.vgg contrib.slim.parallel_reader contrib.slim.prefetch_queue contrib.slim.queues
    contrib.slim.tfexample_decoder
    contrib.saved_model keras.applications keras.applications.densenet keras.applications.imagenet_utils
    keras.applications.inception_resnet_v2 keras.applications.inception_v3 keras.applications.mobilenet
    keras.applications.mobilenet_v2 keras.applications.nasnet keras.applications.resnet keras.applications.resnet50
    keras.applications.resnet_v2 keras.applications.vgg16 keras.applications.vgg19 keras.applications.xception
    keras.datasets.boston_housing keras.datasets.cifar100 keras.datasets.imdb keras.datasets.reuters
    keras.preprocessing.image keras.preprocessing.text keras.wrappers keras.wrappers.scikit_learn
    keras keras.models keras.callbacks keras.losses keras.metrics keras.optimizers keras.optimizers.schedules
    contrib.slim.tfexample_decoder contrib.slim.data_decoder contrib.graph_editor contrib.nn contrib.staging
    contrib.summary compat.v2.summary compat.v2.summary.experimental distribute autograph autograph.experimental
    keras.estimator keras.experimental keras.activations keras.backend keras.constraints keras.regularizers keras.utils
    compat.v2.debugging compat.v2.optimizers compat.v2.optimizers.schedules
"""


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


def record_keras_layers(table):
    for row in keras_layers.ROWS:
        yield row, harness.observe_rule(tf, functools.partial(keras_layers.observe, row=row))


def record_examples(table):
    for name in examples.TUTORIALS:
        with tempfile.TemporaryDirectory() as folder:
            yield name, [examples.run_with_tensorflow(name, folder) for _ in range(examples.TUTORIALS[name])]


def record_arguments(table):
    for call in arguments.CALLS:
        yield call, harness.encode(harness.attempt(arguments.observe, tf, call))


def signature_of(item):
    try:
        return harness.describe_signature(tf_decorator.unwrap(item)[1])
    except (TypeError, ValueError):
        return None


def method_signature(kind, name):
    """A method that only passes on `*args, **kwargs` takes what the next base's takes."""
    found = (signature_of(getattr(base, name)) for base in kind.__mro__[:-1] if hasattr(base, name))
    return next((signature for signature in found if signature != "*, **"), None)


def members_of(kind):
    """A signature for each method, and `None` for any other member. What comes from Python itself is left out."""
    bases = [base for base in kind.__mro__ if base.__module__.startswith(("tensorflow", "absl.flags"))]
    names = {name for base in bases for name in vars(base) if name[0] != "_" or name in ("__init__", "__call__")}
    members = {name: method_signature(kind, name) if inspect.isroutine(getattr(kind, name)) else None for name in names}
    if kind is tf.Variable:
        members["__init__"] = signature_of(kind._variable_v1_call)  # where its metaclass sends the arguments
    return {} if hasattr(kind, "DESCRIPTOR") else dict(sorted(members.items()))


def record_signatures(table):
    """A signature for each function, the members of each class, and `None` for any other name."""
    tf.contrib.slim.nets = importlib.import_module("tensorflow.contrib.slim.nets")  # it is no attribute until then
    for namespace in ["", *NAMESPACES.split()]:
        module = functools.reduce(getattr, filter(None, namespace.split(".")), tf)
        for name in dir(module):
            if name.startswith("_") or name == "contrib":
                continue
            item, key = getattr(module, name), f"{namespace}.{name}".lstrip(".")
            if inspect.isclass(item):
                yield key, members_of(item)
            else:
                yield key, signature_of(item) if callable(item) else None


def record_internals(table):
    """For each internal module that rtensor lists names of: a function's parameters, or else the kind of thing."""
    listed = Path(__file__).parents[3] / "rtensor" / "_dropin" / "internal_modules.py"
    entries = re.findall(r'^    "([\w.]+)": "(.*?)",$', listed.read_text(), re.MULTILINE | re.DOTALL)
    for path, text in entries:
        package = "tensorflow_estimator" if path.split(".")[1:2] == ["estimator"] else "tensorflow"
        module = importlib.import_module(f"{package}.{path}")
        names = [name for name in dir(module) if name[0] != "_" or name in re.findall(r" (_\w+)", text)]
        yield path, {name: kind_of(getattr(module, name)) for name in names}


def kind_of(item):
    if inspect.ismodule(item):
        return "module"
    signature = signature_of(item) if inspect.isfunction(item) else None
    return None if signature is None else f"({' '.join(harness.parameter_names(signature))})"


def main(tables):
    if tf.__version__ != "1.15.5":
        sys.exit(f"This needs TensorFlow 1.15.5, not {tf.__version__}.")
    recorders = {"ops": record_ops, "rules": record_rules, "eager": record_eager}
    modules = [table for kind in recorders for table in harness.tables(kind)]
    recorders.update(arguments=record_arguments, examples=record_examples, signatures=record_signatures)
    recorders.update(internals=record_internals, keras=record_keras_layers)
    for table in tables or [*modules, "arguments", "examples", "signatures", "internals", "keras_layers"]:
        entries = recorders[table.split("_")[0]](table)
        lines = [f"{json.dumps(key)}: {json.dumps(value, separators=(',', ':'))}" for key, value in entries]
        harness.recording_path(table).write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main(sys.argv[1:])
