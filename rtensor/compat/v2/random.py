"""`tf.compat.v2.random`: `tf.random` as TensorFlow 2 spells it."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor import random as _random
    from rtensor._engine.core.respelling import respelled as _respelled
    from rtensor._engine.ops import seeds as _seeds
    from rtensor.random import (
        all_candidate_sampler as all_candidate_sampler, categorical as categorical,
        fixed_unigram_candidate_sampler as fixed_unigram_candidate_sampler, gamma as gamma,
        log_uniform_candidate_sampler as log_uniform_candidate_sampler, normal as normal, shuffle as shuffle,
        stateless_categorical as stateless_categorical, stateless_normal as stateless_normal,
        stateless_truncated_normal as stateless_truncated_normal, stateless_uniform as stateless_uniform,
        truncated_normal as truncated_normal, uniform as uniform,
        uniform_candidate_sampler as uniform_candidate_sampler,
    )

    set_seed = _seeds.set_random_seed
    poisson = _respelled(_random.poisson, "shape lam dtype seed name")

declare_names(__name__)
