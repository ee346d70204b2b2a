"""`tf.nn.rnn_cell`: single steps of recurrent networks."""

from rtensor._engine.core.missing import missing_name
from rtensor.nn._cell_wrappers import DeviceWrapper, DropoutWrapper, MultiRNNCell, ResidualWrapper
from rtensor.nn._cells import BasicLSTMCell, BasicRNNCell, GRUCell, LSTMCell
from rtensor.nn.cell_base import LSTMStateTuple, RNNCell

__all__ = [
    "BasicLSTMCell",
    "BasicRNNCell",
    "DeviceWrapper",
    "DropoutWrapper",
    "GRUCell",
    "LSTMCell",
    "LSTMStateTuple",
    "MultiRNNCell",
    "RNNCell",
    "ResidualWrapper",
]

__getattr__ = missing_name(__name__)
