"""`tf.contrib.legacy_seq2seq`: unrolled encoders and decoders. A sequence is a list with a batch for each step."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.contrib.legacy_seq2seq._decoders import (
        attention_decoder as attention_decoder, embedding_attention_decoder as embedding_attention_decoder,
        embedding_rnn_decoder as embedding_rnn_decoder, rnn_decoder as rnn_decoder,
    )
    from rtensor.contrib.legacy_seq2seq._losses import (
        model_with_buckets as model_with_buckets, sequence_loss as sequence_loss,
        sequence_loss_by_example as sequence_loss_by_example,
    )
    from rtensor.contrib.legacy_seq2seq._models import (
        basic_rnn_seq2seq as basic_rnn_seq2seq, embedding_attention_seq2seq as embedding_attention_seq2seq,
        embedding_rnn_seq2seq as embedding_rnn_seq2seq, tied_rnn_seq2seq as tied_rnn_seq2seq,
    )

declare_names(__name__)
