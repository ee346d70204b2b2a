"""`tf.contrib.slim`: `contrib.layers` and `contrib.framework`, with input, training, evaluation and nets."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.contrib import layers as layers, losses as losses, metrics as metrics
    from rtensor.contrib.framework import *  # noqa: F403
    from rtensor.contrib.layers import *  # noqa: F403
    from rtensor.contrib.slim import (
        dataset as dataset, dataset_data_provider as dataset_data_provider, evaluation as evaluation,
        initializers as initializers, learning as learning, model_analyzer as model_analyzer, nets as nets,
        parallel_reader as parallel_reader, prefetch_queue as prefetch_queue, queues as queues,
        data_decoder as data_decoder, tfexample_decoder as tfexample_decoder,
    )

declare_names(__name__)
