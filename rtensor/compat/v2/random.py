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
        categorical as categorical, gamma as gamma, normal as normal, shuffle as shuffle,
        truncated_normal as truncated_normal, uniform as uniform,
    )

    set_seed = _seeds.set_random_seed
    poisson = _respelled(_random.poisson, "shape lam dtype seed name")

declare_names(__name__)
