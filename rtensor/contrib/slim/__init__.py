"""`tf.contrib.slim`: `contrib.layers` and `contrib.framework` under one name."""

from rtensor._engine.core.missing import missing_name as _missing_name
from rtensor.contrib import _initializers as initializers
from rtensor.contrib import layers, losses, metrics
from rtensor.contrib.framework import *
from rtensor.contrib.layers import *
from rtensor.contrib.slim import learning, model_analyzer

__getattr__ = _missing_name(__name__)
