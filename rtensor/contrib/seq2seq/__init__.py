"""`tf.contrib.seq2seq`: decoding in a loop, with attention and beam search."""

from rtensor._engine.core.missing import missing_name as _missing_name
from rtensor.contrib.seq2seq._attention import *
from rtensor.contrib.seq2seq._attention_wrapper import *
from rtensor.contrib.seq2seq._beam_search import *
from rtensor.contrib.seq2seq._beam_trees import *
from rtensor.contrib.seq2seq._decoding import *
from rtensor.contrib.seq2seq._helpers import *
from rtensor.contrib.seq2seq._loss import *

__getattr__ = _missing_name(__name__)
