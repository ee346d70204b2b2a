"""What Keras keeps for a thread and for a graph: its session, new variables, names and learning phase."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from rtensor._engine.core import scopes
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.counting import advance
from rtensor._engine.core.defaults import get_default_session
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.modes import executing_eagerly_outside_functions, runs_in_order
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.constants import placeholder_with_default
from rtensor._engine.ops.state import is_variable_initialized
from rtensor._engine.runtime.config import ConfigProto
from rtensor._engine.runtime.session import Session
from rtensor._engine.variables.variable import Variable
from rtensor.keras.backend.eager_graph import EagerGraph


class _Process:
    initializes_variables = True


class _Thread(threading.local):
    session: Session | None = None


class _Scope(threading.local):
    phase: int | None = None


@dataclass
class GraphState:
    uids: Counter[Hashable] = field(default_factory=Counter)
    #: Where symbolic tensors are made in eager mode, while this graph is the default.
    eager_graph: Graph | None = None
    session: Session | None = None
    #: The phase that is set for all threads, and that of a thread's `learning_phase_scope`.
    set_phase: int | None = None
    scope: _Scope = field(default_factory=_Scope)
    fed_phase: Tensor | None = None
    #: The variables that `get_session` has yet to initialise.
    new_variables: list[Variable] = field(default_factory=list)
    #: Optimisers of `tf.train`, whose variables are initialised too, and those of them that have been seen.
    optimizers: list[Any] = field(default_factory=list)
    optimizer_variables: set[Variable] = field(default_factory=set)

    @property
    def fixed_phase(self) -> int | None:
        return self.set_phase if self.scope.phase is None else self.scope.phase


_thread = _Thread()
_initializing = threading.RLock()


def get_graph() -> Graph:
    """The default graph; or in eager mode, one that Keras keeps for its symbolic tensors."""
    if not executing_eagerly():
        return scopes.get_default_graph()
    state = state_of(scopes.get_default_graph())
    state.eager_graph = state.eager_graph or EagerGraph()
    return state.eager_graph


def state_of(graph: Graph) -> GraphState:
    """It lives in a collection, so it goes when the graph does."""
    holder: list[GraphState] = graph.get_collection_ref(GraphState)
    if not holder:
        holder.append(GraphState())
    return holder[0]


def get_uid(prefix: str = "") -> int:
    """1 for the first call with this prefix in the default graph, then 2 and so on."""
    uids = state_of(get_graph()).uids
    uids[prefix] += 1
    return uids[prefix]


def unique_object_name(
    name: str,
    name_uid_map: Any = None,
    avoid_names: Collection[str] | None = None,
    namespace: str = "",
    zero_based: bool = False,
) -> str:
    """The next of `dense_1`, `dense_2` and so on in the default graph. If `zero_based`, `dense` comes first."""
    counts = state_of(scopes.get_default_graph()).uids if name_uid_map is None else name_uid_map
    while True:
        counts[namespace, name] += 1
        number = counts[namespace, name] - zero_based
        if (numbered := f"{name}_{number}" if number else name) not in (avoid_names or ()):
            return numbered


def reset_uids() -> None:
    """Make `get_uid` and the names of layers start again."""
    for graph in get_graph(), scopes.get_default_graph():
        state_of(graph).uids.clear()


def learning_phase() -> Any:
    """Whether the model is training: what `set_learning_phase` has fixed, or else a tensor that can be fed."""
    host = _outside_functions(scopes.get_default_graph())
    if executing_eagerly_outside_functions() and not host.is_for_eager_mode:
        return state_of(get_graph()).fixed_phase or 0
    if runs_in_order() and host.is_for_eager_mode:  # one trace of a `tf.function` serves training and testing
        return _fed_phase(host)
    return symbolic_learning_phase()


def _outside_functions(graph: Any) -> Graph:
    while graph.building_function and not graph.is_for_eager_mode:
        graph = graph.outer_graph
    return graph  # type: ignore[no-any-return]


def _fed_phase(graph: Graph) -> Tensor:
    state = state_of(graph)
    if state.fed_phase is None or state.fed_phase.graph is not graph:
        with graph.as_default(), scopes.name_scope(""), graph.control_dependencies(None):
            state.fed_phase = placeholder_with_default(False, (), "keras_learning_phase")
        state.fed_phase._is_mode = True
    return state.fed_phase


def symbolic_learning_phase() -> Any:
    """`learning_phase` as the ops of `get_graph` see it, in either mode."""
    fixed = state_of(graph := _outside_functions(get_graph())).fixed_phase
    return _fed_phase(graph) if fixed is None else fixed


def global_learning_phase_is_set() -> bool:
    """Whether `set_learning_phase` or `learning_phase_scope` has fixed the phase."""
    return state_of(get_graph()).fixed_phase is not None


def set_learning_phase(value: int) -> None:
    """Fix the phase of the layers that are called from now on: 1 for training, or 0."""
    if (state := state_of(get_graph())).scope.phase is None:
        state.set_phase = _checked_phase(value)
    else:
        state.scope.phase = _checked_phase(value)


def _checked_phase(value: int) -> int:
    if value not in (0, 1):
        raise ValueError(f"Expected learning phase to be 0 or 1, not {value!r}.")
    return value


@contextmanager
def learning_phase_scope(value: int) -> Iterator[None]:
    """`set_learning_phase` for a block in one thread."""
    scope = state_of(get_graph()).scope
    outer, scope.phase = scope.phase, _checked_phase(value)
    try:
        yield
    finally:
        scope.phase = outer


def manual_variable_initialization(value: bool) -> None:
    """Whether `get_session` is to leave new variables without a value."""
    _Process.initializes_variables = not value


def track_variable(v: Any) -> None:
    """Have `get_session` initialise a variable, unless it has a value by then."""
    if isinstance(v, Variable) and v.initializer is not None:
        state_of(v.graph).new_variables.append(v)


def forget_variables(variables: list[Any]) -> None:
    """Keep these variables of the default graph from being initialised, trained or saved with the others."""
    graph, unwanted = scopes.get_default_graph(), set(map(id, variables))
    keys = scopes.GraphKeys.GLOBAL_VARIABLES, scopes.GraphKeys.TRAINABLE_VARIABLES
    with _initializing:
        for listed in state_of(graph).new_variables, *map(graph.get_collection_ref, keys):
            listed[:] = [variable for variable in listed if id(variable) not in unwanted]


def track_tf_optimizer(tf_optimizer: Any) -> None:
    """Have `get_session` initialise whatever variables an optimiser of `tf.train` makes."""
    if not executing_eagerly():
        state_of(get_graph()).optimizers.append(tf_optimizer)


def _shared_session(graph: Graph) -> Session:
    """Threads share it, so that each sees the same weights."""
    with _initializing:
        state = state_of(graph)
        if state.session is None or state.session._closed:
            state.session = Session(graph=graph, config=ConfigProto(allow_soft_placement=True))
        return state.session


def session_for(graph: Graph) -> Session:
    """The default session, or else the one that this thread has chosen, or else the graph's."""
    session: Session | None = graph.session if isinstance(graph, EagerGraph) else get_default_session()
    if session is None:
        session = _thread.session
        if session is None or session.graph is not graph:
            session = _thread.session = _shared_session(graph)
    return session


def get_session(op_input_list: Iterable[Any] = ()) -> Session:
    """The default session, or else Keras's own, in which Keras's variables have values."""
    session = session_for(get_graph() if executing_eagerly() else scopes.graph_of(op_input_list))
    initialize_variables(session)
    return session


def initialize_variables(session: Session) -> None:
    """Give a value to each tracked variable that is new and has none."""
    if not _Process.initializes_variables:
        return
    graph, state = session.graph, state_of(session.graph)
    with _initializing, graph.as_default():
        found = [variable for optimizer in state.optimizers for variable in optimizer.variables()]
        state.new_variables += [variable for variable in found if variable not in state.optimizer_variables]
        state.optimizer_variables.update(found)
        if variables := list(state.new_variables):
            with graph.control_dependencies(None):
                flags = session.run([is_variable_initialized(variable) for variable in variables])
            session.run([variable.initializer for variable, flag in zip(variables, flags, strict=True) if not flag])
            advance(not all(flags))  # TensorFlow groups them in one op
            del state.new_variables[: len(variables)]


def set_session(session: Session) -> None:
    """Choose this thread's session, and that of any thread which has none for its graph yet."""
    _thread.session = session
    if session is not None:
        state_of(session.graph).session = session


def clear_session() -> None:
    """Start again with an empty graph and no session."""
    scopes.reset_default_graph()
    _thread.session = None
    learning_phase()
