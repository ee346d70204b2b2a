"""`tf.contrib.opt`: more optimisers."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.contrib.opt._lazy_adam import LazyAdamOptimizer as LazyAdamOptimizer
    from rtensor.contrib.opt._scipy import ScipyOptimizerInterface as ScipyOptimizerInterface

declare_names(__name__)
