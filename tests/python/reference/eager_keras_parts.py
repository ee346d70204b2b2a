"""Keras's optimisers and metrics in eager mode."""

import tempfile

from reference.rules_keras_measures import ONE_HOT, SCORES, WEIGHTS
from reference.rules_keras_optimizers import SETTINGS
from reference.rules_optimizers import BATCHES, _loss, _model


def _train(tf, optimizer, variables, batches):
    for rows in batches:
        optimizer.minimize(lambda rows=rows: _loss(tf, *variables, rows, True), variables)
    return [x.numpy() for x in variables]


def five_steps_of_each_optimizer(tf):
    return {
        name: _train(tf, getattr(tf.keras.optimizers, name)(**settings[-1]), _model(tf, "float32"), BATCHES)
        for name, settings in SETTINGS.items()
    }


def an_optimizer_resumes_from_a_checkpoint(tf):
    def start(rate):
        return tf.train.Checkpoint(optimizer=tf.keras.optimizers.Nadam(rate), **dict(zip("abc", _model(tf, "float32"))))

    first, second = start(0.1), start(0.7)
    _train(tf, first.optimizer, [first.a, first.b, first.c], BATCHES[:2])
    with tempfile.TemporaryDirectory() as folder:
        path = first.save(folder + "/state")
        second.restore(path)
        return tf.train.list_variables(path), _train(tf, second.optimizer, [second.a, second.b, second.c], BATCHES[3:])


def metrics_and_losses_have_values(tf):
    mean, area = tf.keras.metrics.Mean(), tf.keras.metrics.AUC()
    seen = [mean([1, 2]), mean(6, 2), area(ONE_HOT, SCORES), tf.keras.losses.Hinge()(ONE_HOT, SCORES, WEIGHTS)]
    mean.reset_states()
    return [x.numpy() for x in (*seen, mean.result())]
