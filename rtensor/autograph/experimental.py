"""`tf.autograph.experimental`."""

from typing import Any

from rtensor._engine.core.namespaces import declare_names

__all__ = ["do_not_convert"]


def do_not_convert(func: Any = None) -> Any:
    """Marks a function that is traced as it is written, as all are in rtensor."""
    return do_not_convert if func is None else func


declare_names(__name__)
