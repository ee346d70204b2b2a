"""`tf.feature_column`: from a dictionary of features to the input of a model of one's own."""

from rtensor._engine.core.missing import missing_name as _missing_name
from rtensor.feature_column._categories import *
from rtensor.feature_column._models import *
from rtensor.feature_column._vectors import *

__getattr__ = _missing_name(__name__)
