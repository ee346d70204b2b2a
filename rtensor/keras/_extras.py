"""What comes from Keras-Applications and Keras-Preprocessing, which are in the extra `keras`."""

import importlib
import importlib.util
from typing import Any


def borrowed(module: str, name: str) -> Any:
    """A class or function of theirs. Without the package, the name still exists, and it is a call that fails."""
    package = module.partition(".")[0]
    if importlib.util.find_spec(package):
        return getattr(importlib.import_module(module), name)

    def refuse(*args: Any, **kwargs: Any) -> None:
        raise ImportError(f"{name} needs the package {package}. Install it with: pip install {package}")

    return type(name, (), {"__new__": refuse})
