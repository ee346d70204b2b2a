"""Weight decay that is subtracted from the variables, and so never passes through an optimiser's averages."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from rtensor._engine.core.scopes import control_dependencies
from rtensor._engine.ops import scatter
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.gathering import gather
from rtensor._engine.variables.variable import Variable
from rtensor.train import AdamOptimizer, MomentumOptimizer, Optimizer


class DecoupledWeightDecayExtension(Optimizer):
    """As an optimiser's first base, it shrinks each variable by the fraction `weight_decay` before its update."""

    _decayed: Collection[int] = ()

    def __init__(self, weight_decay: Any, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._weight_decay = weight_decay

    def minimize(
        self,
        loss: Any,
        global_step: Any = None,
        var_list: Any = None,
        gate_gradients: int = 1,
        aggregation_method: int | None = None,
        colocate_gradients_with_ops: bool = False,
        name: str | None = None,
        grad_loss: Any = None,
        decay_var_list: Any = None,
    ) -> Any:
        """With `decay_var_list`, only those variables shrink."""
        pairs = self.compute_gradients(
            loss, var_list, gate_gradients, aggregation_method, colocate_gradients_with_ops, grad_loss
        )
        return self.apply_gradients(pairs, global_step, name, decay_var_list)

    def apply_gradients(
        self,
        grads_and_vars: Iterable[Sequence[Any]],
        global_step: Any = None,
        name: str | None = None,
        decay_var_list: Any = None,
    ) -> Any:
        """With `decay_var_list`, only those variables shrink."""
        self._decayed = set(map(id, decay_var_list or ()))
        return super().apply_gradients(grads_and_vars, global_step, name)

    def _decay(self, var: Variable, gradient: Any, rows: Any = None) -> list[Any]:
        """It waits for the gradient, which is that of the variable before it shrinks."""
        if self._decayed and id(var) not in self._decayed:
            return []
        rate = self._call_if_callable(self._weight_decay)
        rate = cast(rate, var.dtype.base_dtype) if hasattr(rate, "dtype") else convert(rate, var.dtype.base_dtype)
        with control_dependencies([gradient]):
            if rows is None:
                return [var.assign_sub(rate * var)]
            return [scatter.scatter_sub(var, rows, rate * gather(var, rows))]

    def _apply_dense(self, grad: Any, var: Variable) -> Any:
        with control_dependencies(self._decay(var, grad)):
            return super()._apply_dense(grad, var)

    def _apply_sparse(self, grad: Any, var: Variable) -> Any:
        with control_dependencies(self._decay(var, grad.values, grad.indices)):
            return super()._apply_sparse(grad, var)


def extend_with_decoupled_weight_decay(base_optimizer: type[Optimizer]) -> type[Optimizer]:
    """The class of optimisers that takes `weight_decay`, and then the arguments of this one."""
    return type(f"{base_optimizer.__name__}WithWeightDecay", (DecoupledWeightDecayExtension, base_optimizer), {})


class AdamWOptimizer(DecoupledWeightDecayExtension, AdamOptimizer):
    """Adam with decoupled weight decay."""

    def __init__(
        self,
        weight_decay: Any,
        learning_rate: Any = 0.001,
        beta1: Any = 0.9,
        beta2: Any = 0.999,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "AdamW",
    ) -> None:
        super().__init__(weight_decay, learning_rate, beta1, beta2, epsilon, use_locking, name)


class MomentumWOptimizer(DecoupledWeightDecayExtension, MomentumOptimizer):
    """Momentum with decoupled weight decay."""

    def __init__(
        self,
        weight_decay: Any,
        learning_rate: Any,
        momentum: Any,
        use_locking: bool = False,
        name: str = "MomentumW",
        use_nesterov: bool = False,
    ) -> None:
        super().__init__(weight_decay, learning_rate, momentum, use_locking, name, use_nesterov)
