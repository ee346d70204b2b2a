"""`tf.contrib.seq2seq`: decoding in a loop, with attention and beam search."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.contrib.seq2seq._attention import (
        AttentionMechanism as AttentionMechanism, BahdanauAttention as BahdanauAttention,
        LuongAttention as LuongAttention, hardmax as hardmax,
    )
    from rtensor.contrib.seq2seq._attention_wrapper import (
        AttentionWrapper as AttentionWrapper, AttentionWrapperState as AttentionWrapperState,
    )
    from rtensor.contrib.seq2seq._beam_search import (
        BeamSearchDecoder as BeamSearchDecoder, BeamSearchDecoderOutput as BeamSearchDecoderOutput,
        BeamSearchDecoderState as BeamSearchDecoderState, FinalBeamSearchDecoderOutput as FinalBeamSearchDecoderOutput,
        tile_batch as tile_batch,
    )
    from rtensor.contrib.seq2seq._beam_trees import gather_tree as gather_tree
    from rtensor.contrib.seq2seq._decoding import (
        BasicDecoder as BasicDecoder, BasicDecoderOutput as BasicDecoderOutput, Decoder as Decoder,
        dynamic_decode as dynamic_decode,
    )
    from rtensor.contrib.seq2seq._helpers import (
        CustomHelper as CustomHelper, GreedyEmbeddingHelper as GreedyEmbeddingHelper, Helper as Helper,
        InferenceHelper as InferenceHelper, SampleEmbeddingHelper as SampleEmbeddingHelper,
        ScheduledEmbeddingTrainingHelper as ScheduledEmbeddingTrainingHelper, TrainingHelper as TrainingHelper,
    )
    from rtensor.contrib.seq2seq._loss import sequence_loss as sequence_loss

declare_names(__name__)
