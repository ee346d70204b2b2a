"""`tf.contrib.data`: the older home of `tf.data.experimental`."""

from rtensor._engine.core.missing import missing_name
from rtensor.data.experimental import *  # noqa: F403
from rtensor.data.experimental import __all__ as __all__

__getattr__ = missing_name(__name__)
