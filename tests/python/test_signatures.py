"""Each public name is one of TensorFlow 1.15's, and takes the same arguments."""

import functools
import inspect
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


def public_names():
    for namespace in NAMESPACES:
        module = functools.reduce(
            lambda parent, name: getattr(parent, name, None), filter(None, namespace.split(".")), tf
        )
        for name in [] if module is None else getattr(module, "__all__", dir(module)):
            item = getattr(module, name)
            if not name.startswith("_") and name not in OUR_OWN and not isinstance(item, ModuleType):
                yield pytest.param(key := f"{namespace}.{name}".lstrip("."), item, id=key)


@pytest.mark.parametrize(("key", "item"), list(public_names()))
def test_signature(key, item):
    expected = RECORDED[key]
    if not inspect.isclass(item):
        assert (describe_signature(item) if callable(item) else None) == expected
        return
    methods = {name: method for name, method in inspect.getmembers(item, inspect.isfunction) if name in expected}
    if item in NOT_CONSTRUCTED:
        del methods["__init__"]
    assert {name: describe_signature(method) for name, method in methods.items()} == {n: expected[n] for n in methods}
