"""`tf.estimator`: training, evaluation and prediction around a `model_fn`."""

from rtensor._engine.core.namespaces import lazy_namespace as _lazy_namespace
from rtensor.estimator._config import RunConfig as RunConfig
from rtensor.estimator._estimator import Estimator as Estimator
from rtensor.estimator._schedule import *
from rtensor.estimator._spec import *
from rtensor.train.hooks import *
from rtensor.train.saving_hooks import *

__getattr__, __dir__ = _lazy_namespace(__name__, modules=["export", "inputs"])
