"""`tf.train`: optimisers, schedules and checkpoints."""

from rtensor.core.missing import missing_name as _missing_name
from rtensor.train.adam import *
from rtensor.train.adaptive import *
from rtensor.train.checkpoints import *
from rtensor.train.gradient_descent import *
from rtensor.train.graph_files import *
from rtensor.train.moving_averages import *
from rtensor.train.optimizer import Optimizer as Optimizer
from rtensor.train.proximal import *
from rtensor.train.saver import *
from rtensor.train.schedules import *
from rtensor.train.steps import *

__getattr__ = _missing_name(__name__)
