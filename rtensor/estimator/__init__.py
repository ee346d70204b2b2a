"""`tf.estimator`: training, evaluation and prediction around a `model_fn`."""

from rtensor.core.missing import missing_name as _missing_name
from rtensor.estimator import inputs as inputs
from rtensor.estimator._config import RunConfig as RunConfig
from rtensor.estimator._estimator import Estimator as Estimator
from rtensor.estimator._schedule import *
from rtensor.estimator._spec import *
from rtensor.train.hooks import *
from rtensor.train.saving_hooks import *

__getattr__ = _missing_name(__name__)
