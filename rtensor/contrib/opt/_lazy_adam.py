"""Adam for large embeddings."""

from typing import Any

from rtensor._engine.ops import dependencies, elementary, scatter
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.gathering import gather
from rtensor._engine.ops.indexed_slices import IndexedSlices
from rtensor._engine.variables.variable import Variable
from rtensor.train.adam import AdamOptimizer


class LazyAdamOptimizer(AdamOptimizer):
    """Adam, in which a sparse gradient moves only its own rows."""

    def _apply_sparse(self, grad: IndexedSlices, var: Variable) -> Any:
        settings = *self._get_beta_accumulators(), self._lr_t, self._beta1_t, self._beta2_t, self._epsilon_t
        beta1_power, beta2_power, rate, beta1, beta2, epsilon = (cast(x, var.dtype) for x in settings)
        means, squares, rows = self.get_slot(var, "m"), self.get_slot(var, "v"), grad.indices
        mean = beta1 * gather(means, rows) + (1 - beta1) * grad.values
        square = beta2 * gather(squares, rows) + (1 - beta2) * elementary.square(grad.values)
        corrected_rate = rate * elementary.sqrt(1 - beta2_power) / (1 - beta1_power)
        return dependencies.group(
            scatter.scatter_sub(var, rows, corrected_rate * mean / (elementary.sqrt(square) + epsilon)),
            scatter.scatter_update(means, rows, mean),
            scatter.scatter_update(squares, rows, square),
        )
