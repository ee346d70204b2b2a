"""The few calls that go up the layers. Higher layers fill these in when they are imported."""

from collections.abc import Callable
from typing import Any

#: The function behind each operator of a tensor, by the operator's name in Python's `operator` module.
operators: dict[str, Callable[..., Any]] = {}

#: Loads the module that turns graphs and ops into their protocol buffers.
graph_formats: Callable[[], Any]

#: Draws a graph as SVG.
graph_picture: Callable[[Any], str]
