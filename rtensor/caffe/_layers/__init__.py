"""The built-in layers. Importing a module declares its types."""

from rtensor.caffe._layers import arranging, learned, losses, pointwise, scoring, sources, windows  # noqa: F401
