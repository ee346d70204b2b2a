"""`tf.contrib.rnn`: the cells of `tf.nn.rnn_cell`, and some more."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.contrib.rnn._cells import (
        LSTMBlockCell as LSTMBlockCell, LayerNormBasicLSTMCell as LayerNormBasicLSTMCell,
    )
    from rtensor.contrib.rnn._nas_cell import NASCell as NASCell
    from rtensor.contrib.rnn._stacks import (
        stack_bidirectional_dynamic_rnn as stack_bidirectional_dynamic_rnn,
        stack_bidirectional_rnn as stack_bidirectional_rnn,
    )
    from rtensor.contrib.rnn.wrappers import (
        EmbeddingWrapper as EmbeddingWrapper, InputProjectionWrapper as InputProjectionWrapper,
        OutputProjectionWrapper as OutputProjectionWrapper,
    )
    from rtensor.nn._cell_wrappers import (
        DeviceWrapper as DeviceWrapper, DropoutWrapper as DropoutWrapper, MultiRNNCell as MultiRNNCell,
        ResidualWrapper as ResidualWrapper,
    )
    from rtensor.nn._cells import (
        BasicLSTMCell as BasicLSTMCell, BasicRNNCell as BasicRNNCell, GRUCell as GRUCell, LSTMCell as LSTMCell,
    )
    from rtensor.nn.cell_base import LSTMStateTuple as LSTMStateTuple, LayerRNNCell as LayerRNNCell, RNNCell as RNNCell
    from rtensor.nn.recurrence import static_bidirectional_rnn as static_bidirectional_rnn, static_rnn as static_rnn

declare_names(__name__)
