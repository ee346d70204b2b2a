"""Objects to and from their configs, and the table in which users list their own classes and functions."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Any, Self

_CUSTOM_OBJECTS: dict[str, Any] = {}


def get_custom_objects() -> dict[str, Any]:
    """The one dictionary in which programs list their own classes and functions by name."""
    return _CUSTOM_OBJECTS


class CustomObjectScope:
    """A block in which these dictionaries are added to `get_custom_objects()`."""

    def __init__(self, *args: Mapping[str, Any]) -> None:
        self.custom_objects = args
        self.backup: dict[str, Any] = {}

    def __enter__(self) -> Self:
        self.backup = dict(_CUSTOM_OBJECTS)
        for objects in self.custom_objects:
            _CUSTOM_OBJECTS.update(objects)
        return self

    def __exit__(self, *args: Any, **kwargs: Any) -> None:
        for name in _CUSTOM_OBJECTS.keys() - self.backup.keys():
            del _CUSTOM_OBJECTS[name]
        _CUSTOM_OBJECTS.update(self.backup)


def custom_object_scope(*args: Mapping[str, Any]) -> CustomObjectScope:
    """A block in which these dictionaries are added to `get_custom_objects()`."""
    return CustomObjectScope(*args)


def has_arg(fn: Callable[..., Any], name: str, accept_all: bool = False) -> bool:
    """Whether a function has this parameter, or with `accept_all` takes any keyword."""
    parameters = inspect.signature(fn).parameters
    return name in parameters or (accept_all and any(item.kind is item.VAR_KEYWORD for item in parameters.values()))


def serialize_keras_class_and_config(cls_name: str, cls_config: Any) -> dict[str, Any]:
    """The form in which files hold an object."""
    return {"class_name": cls_name, "config": cls_config}


def serialize_keras_object(instance: Any) -> Any:
    """An object's class name and config, or a function's name."""
    if instance is None:
        return None
    if hasattr(instance, "get_config"):
        return serialize_keras_class_and_config(type(instance).__name__, instance.get_config())
    if hasattr(instance, "__name__"):
        return instance.__name__
    raise ValueError(f"Cannot serialize {instance!r}: it has neither `get_config` nor `__name__`.")


def deserialize_keras_object(
    identifier: Any,
    module_objects: Mapping[str, Any] | None = None,
    custom_objects: Mapping[str, Any] | None = None,
    printable_module_name: str = "object",
) -> Any:
    """The inverse of `serialize_keras_object`. Custom objects take precedence over `module_objects`."""
    if identifier is None:
        return None
    custom = {**_CUSTOM_OBJECTS, **(custom_objects or {})}

    def find(name: str) -> Any:
        if (found := custom.get(name, (module_objects or {}).get(name))) is None:
            raise ValueError(f"Unknown {printable_module_name}: {name}. Pass your own in `custom_objects`.")
        return found

    if isinstance(identifier, str):
        found = find(identifier)
        return found() if isinstance(found, type) else found
    if not isinstance(identifier, Mapping):
        raise ValueError(f"Could not interpret serialized {printable_module_name}: {identifier!r}")
    if not {"class_name", "config"} <= identifier.keys():
        raise ValueError(f"Improper config format: {identifier}")
    kind, config = find(identifier["class_name"]), identifier["config"]
    with CustomObjectScope(custom):
        if not hasattr(kind, "from_config"):
            return kind(**config)
        if has_arg(kind.from_config, "custom_objects"):
            return kind.from_config(config, custom_objects=custom)
        return kind.from_config(config)
