"""`tf.contrib.rnn`: the cells of `tf.nn.rnn_cell`, and some more."""

from rtensor._engine.core.missing import missing_name
from rtensor.contrib.rnn._cells import LayerNormBasicLSTMCell, LSTMBlockCell
from rtensor.contrib.rnn._nas_cell import NASCell
from rtensor.contrib.rnn._stacks import stack_bidirectional_dynamic_rnn, stack_bidirectional_rnn
from rtensor.contrib.rnn.wrappers import EmbeddingWrapper, InputProjectionWrapper, OutputProjectionWrapper
from rtensor.nn.cell_base import LayerRNNCell
from rtensor.nn.recurrence import static_bidirectional_rnn, static_rnn
from rtensor.nn.rnn_cell import (
    BasicLSTMCell,
    BasicRNNCell,
    DeviceWrapper,
    DropoutWrapper,
    GRUCell,
    LSTMCell,
    LSTMStateTuple,
    MultiRNNCell,
    ResidualWrapper,
    RNNCell,
)

__all__ = [
    "BasicLSTMCell", "BasicRNNCell", "DeviceWrapper", "DropoutWrapper", "EmbeddingWrapper", "GRUCell",
    "InputProjectionWrapper", "LSTMBlockCell", "LSTMCell", "LSTMStateTuple", "LayerNormBasicLSTMCell", "LayerRNNCell",
    "MultiRNNCell", "NASCell", "OutputProjectionWrapper", "RNNCell", "ResidualWrapper",
    "stack_bidirectional_dynamic_rnn", "stack_bidirectional_rnn", "static_bidirectional_rnn", "static_rnn",
]  # fmt: skip

__getattr__ = missing_name(__name__)
