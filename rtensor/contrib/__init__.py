"""`tf.contrib`."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.contrib import (
        crf as crf, cudnn_rnn as cudnn_rnn, data as data, distributions as distributions, eager as eager,
        estimator as estimator, feature_column as feature_column, framework as framework, graph_editor as graph_editor,
        image as image, integrate as integrate, keras as keras, layers as layers, learn as learn,
        legacy_seq2seq as legacy_seq2seq, lookup as lookup, losses as losses, metrics as metrics, nn as nn, opt as opt,
        predictor as predictor, rnn as rnn, saved_model as saved_model, seq2seq as seq2seq, slim as slim,
        staging as staging, summary as summary, tensorboard as tensorboard, tpu as tpu, training as training,
        util as util,
    )

declare_names(__name__)
