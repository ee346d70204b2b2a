"""`tf.random`: the later spelling of the random ops."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor._engine.ops import distributions as _distributions, random as _random
    from rtensor._engine.ops.random import (
        categorical as categorical, multinomial as multinomial, truncated_normal as truncated_normal,
    )
    from rtensor._engine.ops.seeds import get_seed as get_seed, set_random_seed as set_random_seed
    from rtensor._engine.ops.stateless import (
        stateless_categorical as stateless_categorical, stateless_multinomial as stateless_multinomial,
        stateless_normal as stateless_normal, stateless_truncated_normal as stateless_truncated_normal,
        stateless_uniform as stateless_uniform,
    )
    from rtensor.nn._candidates import (
        all_candidate_sampler as all_candidate_sampler,
        fixed_unigram_candidate_sampler as fixed_unigram_candidate_sampler,
        log_uniform_candidate_sampler as log_uniform_candidate_sampler,
        uniform_candidate_sampler as uniform_candidate_sampler,
    )

    gamma = _distributions.random_gamma
    normal = _random.random_normal
    poisson = _distributions.random_poisson
    shuffle = _random.random_shuffle
    uniform = _random.random_uniform

declare_names(__name__)
