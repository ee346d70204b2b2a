"""What all optimisers share: from a loss to gradients, and from gradients to one op that applies them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from rtensor.autodiff.gradients import gradients
from rtensor.core import nest
from rtensor.core.operation import Operation
from rtensor.core.scopes import GraphKeys, colocate_with, control_dependencies, name_scope
from rtensor.core.tensor import Tensor
from rtensor.ops import dependencies, state
from rtensor.ops._build import convert
from rtensor.ops.variables import Variable


class Optimizer:
    """The base of the optimisers. A subclass says how one gradient changes one variable."""

    GATE_NONE, GATE_OP, GATE_GRAPH = 0, 1, 2

    def __init__(self, use_locking: bool, name: str) -> None:
        if not name:
            raise ValueError("Must specify the optimizer name")
        self._use_locking = use_locking
        self._name = name

    def get_name(self) -> str:
        return self._name

    def minimize(
        self,
        loss: Any,
        global_step: Variable | None = None,
        var_list: Any = None,
        gate_gradients: int = GATE_OP,
        aggregation_method: int | None = None,
        colocate_gradients_with_ops: bool = False,
        name: str | None = None,
        grad_loss: Any = None,
    ) -> Operation:
        """An op that takes one step down `loss`: `compute_gradients`, then `apply_gradients`."""
        pairs = self.compute_gradients(
            loss, var_list, gate_gradients, aggregation_method, colocate_gradients_with_ops, grad_loss
        )
        return self.apply_gradients(pairs, global_step, name)

    def compute_gradients(
        self,
        loss: Any,
        var_list: Any = None,
        gate_gradients: int = GATE_OP,
        aggregation_method: int | None = None,
        colocate_gradients_with_ops: bool = False,
        grad_loss: Any = None,
    ) -> list[tuple[Any, Variable]]:
        """A (gradient, variable) pair for each of `var_list`, or for each trainable variable."""
        loss = convert(loss() if callable(loss) else loss)
        if not loss.dtype.is_floating:
            raise ValueError(f"Invalid type {loss.dtype!r} for the loss {loss.name}: it must be a float.")
        variables = (
            loss.graph.get_collection(GraphKeys.TRAINABLE_VARIABLES) if var_list is None else nest.leaves(var_list)
        )
        if not variables:
            raise ValueError("No variables to optimize.")
        return list(zip(gradients(loss, variables, grad_loss), variables, strict=True))

    def apply_gradients(
        self, grads_and_vars: Iterable[Sequence[Any]], global_step: Variable | None = None, name: str | None = None
    ) -> Operation:
        """An op that updates each variable that has a gradient, and then adds 1 to `global_step`."""
        pairs = [tuple(pair) for pair in grads_and_vars]
        if not pairs:
            raise ValueError("No variables provided.")
        updates = [(gradient, variable) for gradient, variable in pairs if gradient is not None]
        if not updates:
            names = ", ".join(variable.name for _, variable in pairs)
            raise ValueError(f"No gradients provided for any variable: the loss does not depend smoothly on {names}.")
        with name_scope(name, self._name, [variable for _, variable in updates]) as scope:
            self._prepare()
            done = self._finish([self._update(*pair) for pair in updates], scope if global_step is None else "update")
            if global_step is not None:
                with control_dependencies([done]):
                    done = state.assign_add(global_step, 1, name=scope).op
            done.graph.add_to_collection(GraphKeys.TRAIN_OP, done)
            return done

    def _update(self, gradient: Any, variable: Variable) -> Any:
        with name_scope(f"update_{variable.op.name}"), colocate_with(variable):
            update = self._apply_dense(convert(gradient), variable)
            if variable.constraint is None:
                return update
            with control_dependencies([update]):
                return variable.assign(variable.constraint(variable.read_value()))

    def _prepare(self) -> None:
        """Make the tensors that all updates share."""

    def _apply_dense(self, grad: Tensor, var: Variable) -> Any:
        raise NotImplementedError

    def _finish(self, update_ops: list[Any], name_scope: str) -> Operation:
        return dependencies.group(update_ops, name=name_scope)
