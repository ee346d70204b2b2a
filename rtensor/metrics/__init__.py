"""`tf.metrics`: measures that add up over batches, in local variables.

Each function returns the measure, and an op that takes in a batch and gives the new measure.
"""

from rtensor._engine.core.missing import missing_name as _missing_name
from rtensor.metrics._classes import *
from rtensor.metrics._means import *
from rtensor.metrics._outcomes import *
from rtensor.metrics._ranks import *

__getattr__ = _missing_name(__name__)
