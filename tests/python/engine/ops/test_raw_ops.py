"""`tf.raw_ops` and the `gen_*_ops` modules have TensorFlow 1.15's signatures. `reference/` has their values."""

import inspect
import json
from pathlib import Path

import pytest

import rtensor as tf
from rtensor._dropin.internal_modules import MODULES

FACTS = json.loads((Path(__file__).parents[2] / "reference" / "recorded" / "op_defs.json").read_text())


def _described(function):
    """The name, the kind and the default of each parameter."""
    parameters = inspect.signature(function).parameters.values()
    plain = {"bad_color": "tensor"}
    return [(x.name, x.kind, plain.get(x.name, getattr(x.default, "name", x.default))) for x in parameters]


def _expected(facts, kind):
    names = facts["parameters"].split()
    defaults = [*(default for _, *stated in facts["attrs"].values() for default in stated), None]
    defaults = [inspect.Parameter.empty] * (len(names) - len(defaults)) + defaults
    return [(name, kind, default) for name, default in zip(names, defaults, strict=True)]


def test_every_function_has_tensorflows_signature():
    assert len(tf.raw_ops.__all__) > 480
    for op_type in tf.raw_ops.__all__:
        facts = FACTS[op_type]
        module, name = facts["function"].split(".")
        generated = MODULES[f"python.ops.{module}"]()[name]
        assert _described(getattr(tf.raw_ops, op_type)) == _expected(facts, inspect.Parameter.KEYWORD_ONLY), op_type
        assert _described(generated) == _expected(facts, inspect.Parameter.POSITIONAL_OR_KEYWORD), op_type


@pytest.mark.parametrize("name", ["MapDataset", "While", "InitializedValue", "TensorListStack", "NoSuchOp"])
def test_an_op_that_needs_more_than_its_record_is_absent(name):
    with pytest.raises(AttributeError, match="rtensor"):
        getattr(tf.raw_ops, name)


@pytest.mark.parametrize(("call", "kind", "message"), [
    (lambda: tf.raw_ops.Abs(1), TypeError, r"Cannot call Abs\(\*, x, name=None\): it takes only keyword arguments"),
    (lambda: tf.raw_ops.Add(x=1), TypeError, "Cannot call Add.*missing a required.* argument: 'y'"),
    (lambda: tf.raw_ops.Squeeze(input=[1], axis=0), TypeError, r"Squeeze expects list\(int\) for 'axis', not 0"),
    (lambda: tf.raw_ops.Size(input=1, out_type=tf.bool), TypeError, "for 'out_type', only int32, int64"),
    (lambda: tf.raw_ops.Cast(x=1, DstT=tf.int8, Truncate=True), NotImplementedError, "Truncate=True in Cast"),
])  # fmt: skip
def test_a_bad_call_is_explained(call, kind, message):
    with pytest.raises(kind, match=message):
        call()


@pytest.mark.parametrize("use_resource", [False, True])
def test_the_ops_on_resources_take_a_variable(use_resource):
    w, raw = tf.Variable([[1.0, 2.0], [3.0, 4.0]], use_resource=use_resource), tf.raw_ops
    update = raw.ResourceScatterAdd(resource=w, indices=[1], updates=[[10.0, 10.0]])
    picked = raw.ResourceGather(resource=w, indices=[[1], [0]], dtype=tf.float32, batch_dims=1)
    with tf.Session() as session:
        session.run(w.initializer)
        assert session.run(update) is None
        assert session.run(picked).tolist() == [[2.0], [13.0]]
