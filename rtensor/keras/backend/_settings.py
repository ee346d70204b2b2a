"""The process's settings, which start as `keras.json` gives them."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from pathlib import Path

from rtensor._engine.core.values import one_of


class _Settings:
    epsilon = 1e-7
    floatx = "float32"
    image_data_format = "channels_last"


def backend() -> str:
    """Always "tensorflow"."""
    return "tensorflow"


def epsilon() -> float:
    """The small number that keeps logarithms and divisions finite."""
    return _Settings.epsilon


def set_epsilon(value: float) -> None:
    """Change `epsilon`."""
    _Settings.epsilon = value


def floatx() -> str:
    """The name of the default dtype."""
    return _Settings.floatx


def set_floatx(value: str) -> None:
    """Change `floatx`."""
    if value not in ("float16", "float32", "float64"):
        raise ValueError(f"Unknown floatx type: {value}")
    _Settings.floatx = str(value)


def image_data_format() -> str:
    """Either "channels_last" or "channels_first"."""
    return _Settings.image_data_format


def set_image_data_format(data_format: str) -> None:
    """Change `image_data_format`."""
    if data_format not in ("channels_last", "channels_first"):
        raise ValueError(f"Unknown data_format: {data_format}")
    _Settings.image_data_format = str(data_format)


def first_spatial_axis(data_format: str | None) -> int:
    """1 if the channels come last, and 2 if they come first. `None` stands for `image_data_format`."""
    chosen = one_of("data_format", data_format or image_data_format(), "channels_last", "channels_first")
    return 1 if chosen == "channels_last" else 2


def _read_file() -> None:
    """A file that is absent, or is not JSON, changes nothing."""
    stored = {}
    with suppress(OSError, ValueError):
        stored = json.loads(
            Path(os.path.expanduser(os.environ.get("KERAS_HOME", "~/.keras")), "keras.json").read_bytes()
        )
    set_epsilon(float(stored.get("epsilon", epsilon())))
    set_floatx(stored.get("floatx", floatx()))
    set_image_data_format(stored.get("image_data_format", image_data_format()))


_read_file()
