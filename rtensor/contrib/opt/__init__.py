"""`tf.contrib.opt`: more optimisers."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.contrib.opt._lazy_adam import LazyAdamOptimizer as LazyAdamOptimizer
    from rtensor.contrib.opt._scipy import ScipyOptimizerInterface as ScipyOptimizerInterface
    from rtensor.contrib.opt._weight_decay import (
        AdamWOptimizer as AdamWOptimizer, DecoupledWeightDecayExtension as DecoupledWeightDecayExtension,
        MomentumWOptimizer as MomentumWOptimizer,
        extend_with_decoupled_weight_decay as extend_with_decoupled_weight_decay,
    )

declare_names(__name__)
