"""`tf.nn`: the parts of neural networks."""

from rtensor.core.missing import missing_name
from rtensor.ops.elementary import sigmoid, tanh
from rtensor.ops.ordering import top_k

__all__ = ["sigmoid", "tanh", "top_k"]
__getattr__ = missing_name(__name__)
