"""Feeds that serve many runs."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rtensor._engine.core.graph import Graph
from rtensor._engine.core.static import Array
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.runtime.feeds import fed_array, fed_tensor


def converted_once(graph: Graph, feed_dict: Mapping[Any, Any]) -> dict[Tensor, Array]:
    """Each value in its tensor's dtype and by rows. R stores by columns, which a compiled plan copies at each run."""
    tensors = [fed_tensor(graph, key) for key in feed_dict]
    return {x: np.asarray(fed_array(x, value), order="C") for x, value in zip(tensors, feed_dict.values(), strict=True)}
