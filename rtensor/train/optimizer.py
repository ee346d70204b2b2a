"""What all optimisers share: from a loss to gradients, and from gradients to one op that applies them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from rtensor._engine.autodiff.gradients import gradients
from rtensor._engine.autodiff.tape import GradientTape
from rtensor._engine.core import nest
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.deferred import resume_restore
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.modes import init_scope, outside_functions
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import (
    GraphKeys,
    colocate_with,
    control_dependencies,
    current_graph,
    get_default_graph,
    graph_of,
    name_scope,
)
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import dependencies, gathering, ordering, shapes, state
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.indexed_slices import IndexedSlices
from rtensor._engine.variables.variable import Variable
from rtensor.train import slots
from rtensor.train.update_rules import UpdateRule


class Optimizer(slots.SlotOwner):
    """The base of the optimisers. A subclass says how one gradient changes one variable."""

    GATE_NONE, GATE_OP, GATE_GRAPH = 0, 1, 2

    def __init__(self, use_locking: bool, name: str) -> None:
        if not name:
            raise ValueError("Must specify the optimizer name")
        self._use_locking = use_locking
        self._name = name
        self._slots: dict[str, dict[Variable, Variable]] = {}
        self._non_slot_dict: dict[tuple[str, Graph | None], Variable] = {}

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
            loss,
            var_list=var_list,
            gate_gradients=gate_gradients,
            aggregation_method=aggregation_method,
            colocate_gradients_with_ops=colocate_gradients_with_ops,
            grad_loss=grad_loss,
        )
        return self.apply_gradients(pairs, global_step=global_step, name=name)

    def compute_gradients(
        self,
        loss: Any,
        var_list: Any = None,
        gate_gradients: int = GATE_OP,
        aggregation_method: int | None = None,
        colocate_gradients_with_ops: bool = False,
        grad_loss: Any = None,
    ) -> list[tuple[Any, Variable]]:
        """A (gradient, variable) pair for each of `var_list`, or for each trainable variable.

        In eager mode `loss` must be a function, and the default is the trainable variables that it reads.
        """
        if gate_gradients not in (self.GATE_NONE, self.GATE_OP, self.GATE_GRAPH):
            raise ValueError(f"gate_gradients must be GATE_NONE, GATE_OP or GATE_GRAPH, not {gate_gradients!r}.")
        if executing_eagerly() or (callable(loss) and current_graph().building_function):
            return _taped_gradients(loss, var_list, grad_loss)
        loss = _checked_loss(self._call_if_callable(loss))
        variables = (
            loss.graph.get_collection(GraphKeys.TRAINABLE_VARIABLES) if var_list is None else nest.flatten(var_list)
        )
        if not variables:
            raise ValueError("No variables to optimize.")
        return list(zip(gradients(loss, variables, grad_loss), variables, strict=True))

    def apply_gradients(
        self, grads_and_vars: Iterable[Sequence[Any]], global_step: Variable | None = None, name: str | None = None
    ) -> Operation:
        """An op that updates each variable that has a gradient, and then adds 1 to `global_step`.

        In eager mode that is done at once, and the result is `None`.
        """
        pairs = [tuple(pair) for pair in grads_and_vars]
        if not pairs:
            raise ValueError("No variables provided.")
        updates = [(gradient, variable) for gradient, variable in pairs if gradient is not None]
        if not updates:
            names = ", ".join(variable.name for _, variable in pairs)
            raise ValueError(f"No gradients provided for any variable: the loss does not depend smoothly on {names}.")
        variables = [variable for _, variable in updates]
        for variable in variables:
            if not isinstance(variable, Variable):
                raise NotImplementedError(f"An optimizer can update only a tf.Variable, not {variable!r}.")
        with graph_of(variables).as_default(), init_scope():
            self._create_slots(variables)
            resume_restore(self)
        with name_scope(name, self._name, variables) as scope:
            self._prepare()
            done = self._finish([self._update(*pair) for pair in updates], scope if global_step is None else "update")
            if global_step is not None:
                with control_dependencies([done]), colocate_with(global_step):
                    done = state.assign_add(global_step, 1, name=scope).op
            current_graph().add_to_collection(GraphKeys.TRAIN_OP, done)
            return done

    def _update(self, gradient: Any, variable: Variable) -> Any:
        is_resource = variable._is_resource or executing_eagerly()
        with name_scope(f"update_{variable._shared_name}"), colocate_with(variable):
            if isinstance(gradient, IndexedSlices):
                if variable.constraint is not None:
                    raise RuntimeError(f"Cannot use the constraint of {variable.name} with a sparse gradient.")
                if is_resource:
                    return self._resource_apply_sparse_duplicate_indices(gradient.values, variable, gradient.indices)
                return self._apply_sparse_duplicate_indices(gradient, variable)
            update = (self._resource_apply_dense if is_resource else self._apply_dense)(convert(gradient), variable)
            if variable.constraint is None:
                return update
            with control_dependencies([update]):
                return variable.assign(variable.constraint(variable.read_value()))

    def get_slot(self, var: Variable, name: str) -> Variable | None:
        """The variable that this optimiser keeps beside `var` under `name`, such as Adam's "m", if it has made one."""
        return self._slots.get(name, {}).get(var)

    def get_slot_names(self) -> list[str]:
        """The names that `get_slot` knows so far."""
        return sorted(self._slots)

    def variables(self) -> list[Variable]:
        """The optimiser's own variables in the default graph, in order of name."""
        made = [*self._non_slot_variables(), *(slot for named in self._slots.values() for slot in named.values())]
        return sorted((var for var in made if _graph_holding(var) is self._graph_in_use()), key=lambda var: var.name)

    # What a subclass overrides. Users' subclasses rely on these names, and on all below.

    def _create_slots(self, var_list: list[Variable]) -> None:
        """Make the variables that the updates of `var_list` need, unless they exist."""

    def _prepare(self) -> None:
        """Make the tensors that all updates share."""

    def _apply_dense(self, grad: Tensor, var: Variable) -> Any:
        return self._apply_rule(grad, var)

    def _apply_sparse(self, grad: IndexedSlices, var: Variable) -> Any:
        """The update for a gradient whose indices are distinct."""
        return self._apply_rule(grad, var)

    def _apply_sparse_duplicate_indices(self, grad: IndexedSlices, var: Variable) -> Any:
        return self._apply_sparse(IndexedSlices(*summed_rows(grad.values, grad.indices), grad.dense_shape), var)

    def _finish(self, update_ops: list[Any], name_scope: str) -> Operation:
        return dependencies.group(update_ops, name=name_scope)

    # TensorFlow has a second set of these for resource variables and eager mode. Here the first set serves both.

    def _resource_apply_dense(self, grad: Tensor, handle: Variable) -> Any:
        return self._apply_dense(grad, handle)

    def _resource_apply_sparse(self, grad: Tensor, handle: Variable, indices: Tensor) -> Any:
        return self._apply_sparse(IndexedSlices(grad, indices, shapes.shape(handle)), handle)

    def _resource_apply_sparse_duplicate_indices(self, grad: Tensor, handle: Variable, indices: Tensor) -> Any:
        sums, rows = summed_rows(grad, indices)
        return self._resource_apply_sparse(sums, handle, rows)

    # Our own optimisers update a variable and its slots with one op. Libraries want this class as their direct base.

    def _rule_for(self, var: Variable) -> tuple[UpdateRule, dict[str, Any]] | None:
        """The rule, and its arguments apart from the variable and the gradient."""
        return None

    def _apply_rule(self, grad: Tensor | IndexedSlices, var: Variable) -> Any:
        if (found := self._rule_for(var)) is None:
            method = "_apply_sparse" if isinstance(grad, IndexedSlices) else "_apply_dense"
            raise NotImplementedError(f"{type(self).__name__} does not define {method}, which {var.name} needs.")
        rule, arguments = found
        return rule.add_op(var, grad, {**arguments, "use_locking": bool(self._use_locking)})

    def _setting(self, value: Any, name: str) -> Tensor:
        """A number, a tensor or the result of a function, as a tensor."""
        return convert(self._call_if_callable(value), name=name)

    # What a subclass calls

    def _call_if_callable(self, param: Any) -> Any:
        return param() if callable(param) else param

    def _slot_dict(self, slot_name: str) -> dict[Variable, Variable]:
        return self._slots.setdefault(slot_name, {})

    def _get_or_make_slot(self, var: Variable, val: Any, slot_name: str, op_name: str, **options: Any) -> Variable:
        named = self._slot_dict(slot_name)
        if var not in named:
            named[var] = slots.create_slot(var, op_name, val, **options)
        return named[var]

    def _get_or_make_slot_with_initializer(
        self, var: Variable, initializer: Any, shape: Any, dtype: Any, slot_name: str, op_name: str
    ) -> Variable:
        options = {"shape": shape, "dtype": dtype} if callable(initializer) else {}
        return self._get_or_make_slot(var, initializer, slot_name, op_name, **options)

    def _filled_slot(self, var: Variable, item: float, slot_name: str, op_name: str) -> Variable:
        return self._get_or_make_slot(var, lambda: slots.filled_like(var, item), slot_name, op_name)

    def _zeros_slot(self, var: Variable, slot_name: str, op_name: str) -> Variable:
        return self._filled_slot(var, 0, slot_name, op_name)

    def _create_non_slot_variable(self, initial_value: Any, name: str, colocate_with: Variable) -> Variable:
        key = name, _graph_holding(colocate_with)
        if key not in self._non_slot_dict:
            with current_graph().colocate_with(colocate_with):
                self._non_slot_dict[key] = Variable(
                    initial_value, trainable=False, name=name, use_resource=colocate_with._is_resource
                )
        return self._non_slot_dict[key]

    def _get_non_slot_variable(self, name: str, graph: Graph | None = None) -> Variable | None:
        return self._non_slot_dict.get((name, graph))

    def _non_slot_variables(self) -> Iterable[Variable]:
        return self._non_slot_dict.values()

    def _existing_slot(self, var: Variable, name: str) -> Variable | None:
        return self.get_slot(var, name)

    def _checkpoint_edges(self) -> dict[str, Any]:
        graph = self._graph_in_use()
        return {name: variable for (name, home), variable in self._non_slot_dict.items() if home is graph}

    def _graph_in_use(self) -> Graph | None:
        with outside_functions():
            return None if executing_eagerly() else get_default_graph()


def _graph_holding(variable: Variable) -> Graph | None:
    return getattr(variable, "graph", None)  # an eager variable has none


def _checked_loss(value: Any) -> Tensor:
    if value is None:
        raise ValueError("The loss is None. Did the function that computes it return nothing?")
    loss = convert(value)
    if not loss.dtype.is_floating:
        raise ValueError(f"Invalid type {loss.dtype.name} for the loss {loss!r}: it must be a float.")
    return loss


def _taped_gradients(loss: Any, var_list: Any, grad_loss: Any) -> list[tuple[Any, Variable]]:
    if not callable(loss):
        raise RuntimeError(
            "`loss` passed to Optimizer.compute_gradients should be a function when eager execution is enabled. "
            "Pass `lambda: loss(...)`, or give the gradients from a tf.GradientTape to apply_gradients."
        )
    chosen = [] if var_list is None else nest.flatten(var_list)
    with GradientTape(watch_accessed_variables=var_list is None) as tape:
        tape.watch(chosen)
        value = _checked_loss(loss())
    variables = list(tape.watched_variables()) if var_list is None else chosen
    return list(zip(tape.gradient(value, variables, grad_loss), variables, strict=True))


def summed_rows(values: Tensor, indices: Tensor) -> tuple[Tensor, Tensor]:
    """The sum of the values at each distinct index, and those indices."""
    rows, groups = ordering.unique(indices)
    return gathering.unsorted_segment_sum(values, groups, shapes.size(rows)), rows
