"""The functions, classes and methods that programs can reach from `tf`."""

import functools
import inspect
from types import ModuleType

import rtensor as tf
from rtensor._dropin import public


@functools.cache
def public_items():
    """Everything but modules, by its dotted name without the `tf.`."""
    with tf.Graph().as_default():  # or reaching `compat.v2` would turn eager mode on
        return {
            f"{path}.{name}".removeprefix("tf."): item
            for path, module, _ in public.namespaces({"tf.compat.v1"})
            for name, item in public.members(module).items()
            if not isinstance(item, ModuleType)
        }


def public_methods(kind):
    members = inspect.getmembers(kind, inspect.isroutine)
    return {name: item for name, item in members if name[0] != "_" or name in ("__init__", "__call__")}
