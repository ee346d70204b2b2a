"""`tf.contrib.util`: between arrays and messages."""

from rtensor._engine.core.missing import missing_name
from rtensor._engine.ops.constants import get_static_value as constant_value
from rtensor._formats._root_names import make_ndarray, make_tensor_proto

__all__ = ["constant_value", "make_ndarray", "make_tensor_proto"]

__getattr__ = missing_name(__name__)
