"""`tf.contrib.legacy_seq2seq`: unrolled encoders and decoders. A sequence is a list with a batch for each step."""

from rtensor._engine.core.missing import missing_name as _missing_name
from rtensor.contrib.legacy_seq2seq._decoders import *
from rtensor.contrib.legacy_seq2seq._losses import *
from rtensor.contrib.legacy_seq2seq._models import *

__getattr__ = _missing_name(__name__)
