"""`tf.train`: optimisers."""

from rtensor.core.missing import missing_name
from rtensor.train.gradient_descent import GradientDescentOptimizer
from rtensor.train.optimizer import Optimizer

__all__ = ["GradientDescentOptimizer", "Optimizer"]
__getattr__ = missing_name(__name__)
