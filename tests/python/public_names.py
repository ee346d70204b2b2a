"""Walking the names that programs can reach from `tf`."""

import functools
import inspect
from types import ModuleType

import rtensor as tf

#: These only repeat other namespaces.
_REPEATS = {"compat.v1", "compat.v2.compat", "contrib.slim.layers"}


def _is_public(module, name, item):
    """A module without `__all__` shows its imports too, unless it is there only to assemble a namespace."""
    is_assembled = "__getattr__" in vars(module) or hasattr(module, "__path__") or hasattr(module, "__all__")
    is_own = getattr(item, "__module__", None) == module.__name__
    return not name.startswith("_") and (is_assembled or is_own or not _defines_any(module))


@functools.cache
def _defines_any(module):
    return any(getattr(item, "__module__", None) == module.__name__ for item in vars(module).values())


@functools.cache
def public_items():
    """Everything but modules, by its dotted name without the `tf.`."""
    with tf.Graph().as_default():
        tf.no_op()  # or importing `compat.v2` would turn eager mode on
        return dict(_walk("", tf))


def _walk(prefix, module):
    for name in dir(module) if "__dir__" in vars(module) else getattr(module, "__all__", dir(module)):
        item, path = getattr(module, name), prefix + name
        if not _is_public(module, name, item) or path in _REPEATS:
            continue
        if not isinstance(item, ModuleType):
            yield path, item
        elif item.__name__.startswith("rtensor."):
            yield from _walk(f"{path}.", item)


def public_methods(kind):
    members = inspect.getmembers(kind, inspect.isroutine)
    return {name: item for name, item in members if name[0] != "_" or name in ("__init__", "__call__")}
