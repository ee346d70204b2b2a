"""`tf.nn.rnn_cell`: single steps of recurrent networks."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.nn._cell_wrappers import (
        DeviceWrapper as DeviceWrapper, DropoutWrapper as DropoutWrapper, MultiRNNCell as MultiRNNCell,
        ResidualWrapper as ResidualWrapper,
    )
    from rtensor.nn._cells import (
        BasicLSTMCell as BasicLSTMCell, BasicRNNCell as BasicRNNCell, GRUCell as GRUCell, LSTMCell as LSTMCell,
    )
    from rtensor.nn.cell_base import LSTMStateTuple as LSTMStateTuple, RNNCell as RNNCell

declare_names(__name__)
