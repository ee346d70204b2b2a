"""The built-in layers. Importing a module declares its types."""

from rtensor.caffe._layers import (  # noqa: F401
    arranging,
    direct,
    forks,
    learned,
    losses,
    pointwise,
    pooling,
    recurrent,
    scoring,
    sources,
    windows,
)
