"""The generated functions, for the internal modules that show some of them among their own."""

from typing import Any

from rtensor._engine.ops import raw


def __getattr__(name: str) -> Any:
    if name not in (functions := raw.in_snake_case()):
        raise AttributeError(f"rtensor has no op for the generated function {name}.")
    return functions[name]
