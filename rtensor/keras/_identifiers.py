"""What the `get` functions of activations, initialisers, regularisers and constraints share."""

from collections.abc import Callable
from typing import Any


def identified(
    identifier: Any, deserialize: Callable[[Any], Any], kind: str, error: type[Exception] = ValueError
) -> Any:
    """The object that a name or a config stands for. A function or `None` stays as it is."""
    if isinstance(identifier, str | dict):
        return deserialize(identifier)
    if identifier is None or callable(identifier):
        return identifier
    raise error(f"Could not interpret {kind} identifier {identifier!r}: expected a name, a config or a function.")
