"""`tf.train`: optimisers, schedules and checkpoints."""

from rtensor._engine.core.namespaces import lazy_namespace as _lazy_namespace
from rtensor.train.adam import *
from rtensor.train.adaptive import *
from rtensor.train.gradient_descent import *
from rtensor.train.moving_averages import *
from rtensor.train.optimizer import Optimizer as Optimizer
from rtensor.train.proximal import *
from rtensor.train.schedules import *
from rtensor.train.steps import *

__getattr__, __dir__ = _lazy_namespace(
    __name__,
    parts=[
        "train.saver",
        "train.checkpoints",
        "train.object_checkpoints",
        "train.graph_files",
        "train.meta_graphs",
        "data._train_names",
        "train.hooks",
        "train.scaffold",
        "train.saving_hooks",
        "train.monitored",
        "train.supervisor",
        "distributed._train_names",
    ],
)
