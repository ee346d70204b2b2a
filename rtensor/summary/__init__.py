"""`tf.summary`: ops that describe tensors for TensorBoard, and the writer that takes their results to disk."""

from rtensor._engine.core.missing import missing_name as _missing_name
from rtensor._formats.protos.messages import Event as Event
from rtensor._formats.protos.messages import SessionLog as SessionLog
from rtensor._formats.protos.messages import Summary as Summary
from rtensor._formats.protos.messages import TaggedRunMetadata as TaggedRunMetadata
from rtensor.summary._media import *
from rtensor.summary._merging import *
from rtensor.summary._values import *
from rtensor.summary._writer import *

__getattr__ = _missing_name(__name__)
