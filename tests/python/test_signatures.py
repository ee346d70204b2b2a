"""Each public name is one of TensorFlow 1.15's, and takes the same arguments."""

import functools
import inspect
import re
from types import ModuleType

import pytest

import rtensor as tf
from recordings import recording
from reference.harness import describe_signature

RECORDED = recording("signatures")
NAMESPACES = sorted({key.rpartition(".")[0] for key in RECORDED})
OUR_OWN = {"explain", "float", "use_as_tensorflow"}
#: Classes that programs get from the library, and do not construct.
NOT_CONSTRUCTED = {tf.DType, tf.Operation}
#: What is recorded for a method that TensorFlow lacks, or whose arguments one of its decorators hides.
HIDDEN = (None, "*, **", "instance, input_shape")


def public_names():
    for namespace in NAMESPACES:
        module = functools.reduce(
            lambda parent, name: getattr(parent, name, None), filter(None, namespace.split(".")), tf
        )
        for name in [] if module is None else getattr(module, "__all__", dir(module)):
            item = getattr(module, name)
            if not name.startswith("_") and name not in OUR_OWN and not isinstance(item, ModuleType):
                yield pytest.param(key := f"{namespace}.{name}".lstrip("."), item, id=key)


def without_modules(signature):
    """A default that is an object shows the module of its class, which is no part of the promise."""
    return signature and re.sub(r"<[\w.]+\.(\w+) object", r"<\1 object", signature)


@pytest.mark.parametrize(("key", "item"), list(public_names()))
def test_signature(key, item):
    expected = RECORDED[key]
    if not inspect.isclass(item):
        assert without_modules(describe_signature(item) if callable(item) else None) == without_modules(expected)
        return
    methods = {
        name: method
        for name, method in inspect.getmembers(item, inspect.isfunction)
        if expected.get(name) not in HIDDEN and not (name == "__init__" and item in NOT_CONSTRUCTED)
    }
    found = {name: without_modules(describe_signature(method)) for name, method in methods.items()}
    assert found == {name: without_modules(expected[name]) for name in methods}
