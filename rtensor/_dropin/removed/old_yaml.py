"""PyYAML 5's functions, which needed no `Loader`."""

from typing import Any

import yaml

_load, _load_all = yaml.load, yaml.load_all


def load(stream: Any, Loader: Any = yaml.FullLoader) -> Any:
    return _load(stream, Loader)


def load_all(stream: Any, Loader: Any = yaml.FullLoader) -> Any:
    return _load_all(stream, Loader)
