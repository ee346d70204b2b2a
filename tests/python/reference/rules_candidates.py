"""Candidate samplers, and the losses that use them."""

import numpy as np

from reference.harness import attempt, floats
from reference.networks import fed, fed_as, network
from reference.seeded import runs

TRUE = np.int64([[0, 3], [5, 1]])


def samplers_draw_the_same_classes(tf):
    tf.set_random_seed(3)
    counts = {"unigrams": [9, 1, 4, 0, 7, 2], "distortion": 0.75, "num_reserved_ids": 1}
    drawn = [
        [
            tf.nn.uniform_candidate_sampler(TRUE, 2, 5, unique, 7),
            tf.nn.uniform_candidate_sampler(TRUE, 2, 3, unique, 64, seed=1),
            tf.nn.log_uniform_candidate_sampler(TRUE, 2, 6, unique, 6),
            tf.nn.log_uniform_candidate_sampler(TRUE, 2, 4, unique, 50000),
            tf.nn.fixed_unigram_candidate_sampler(TRUE, 2, 4, unique, 7, **counts),
        ]
        for unique in (True, False)
    ]
    fixed = [tf.nn.all_candidate_sampler(TRUE, 2, 6, True), tf.nn.compute_accidental_hits(TRUE, [1, 4, 0, 3], 2)]
    return runs(tf, [[[list(parts) for parts in row] for row in [*drawn, fixed]]], count=2)


def _sampled(tf, loss, labels, **options):
    weights, biases = tf.Variable(floats(6, 2)), tf.Variable(floats(6, seed=1))
    return loss(weights, biases, fed_as(tf, labels), fed(tf, 2, 2), 4, 6, labels.shape[1], **options)


@network(names=None)
def noise_contrastive_estimation(tf):
    return _sampled(tf, tf.nn.nce_loss, TRUE[:, :1].astype(np.int32))


@network(names=None)
def sampled_softmax(tf):
    return _sampled(tf, tf.nn.sampled_softmax_loss, TRUE)


@network(names=None)
def a_sample_of_ones_own(tf):
    drawn = tf.nn.uniform_candidate_sampler(TRUE, 2, 4, True, 6)
    return _sampled(tf, tf.nn.nce_loss, TRUE, sampled_values=drawn, remove_accidental_hits=True)


def impossible_samples_are_refused(tf):
    too_many = tf.nn.log_uniform_candidate_sampler(TRUE, 2, 7, True, 6)
    return [attempt(runs, tf, too_many), attempt(tf.nn.uniform_candidate_sampler, TRUE[0], 2, 1, True, 6)]
