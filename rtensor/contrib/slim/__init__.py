"""`tf.contrib.slim`: `contrib.layers` and `contrib.framework` under one name."""

from rtensor.contrib import layers, losses, metrics
from rtensor.contrib.framework import *
from rtensor.contrib.layers import *
from rtensor.contrib.layers import _initializers as initializers
from rtensor.contrib.slim import learning, model_analyzer
from rtensor.core.missing import missing_name as _missing_name

__getattr__ = _missing_name(__name__)
