"""What Keras keeps for the process, for a thread and for a graph: its settings, session and learning phase."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.defaults import get_default_session
from rtensor._engine.core.scopes import get_default_graph, graph_of, name_scope, reset_default_graph
from rtensor._engine.ops.constants import placeholder_with_default
from rtensor._engine.ops.state import is_variable_initialized
from rtensor._engine.runtime.config import ConfigProto
from rtensor._engine.runtime.session import Session
from rtensor._engine.variables.sharing import per_graph_instance
from rtensor._engine.variables.variable import Variable


class _Settings:
    epsilon = 1e-7
    floatx = "float32"
    image_data_format = "channels_last"
    initializes_variables = True


class _Thread(threading.local):
    session: Session | None = None


@dataclass
class GraphState:
    uids: Counter[str] = field(default_factory=Counter)
    learning_phase: Any = None
    #: The variables that `get_session` has yet to initialise.
    new_variables: list[Variable] = field(default_factory=list)


_thread = _Thread()


def epsilon() -> float:
    """The small number that keeps logarithms and divisions finite."""
    return _Settings.epsilon


def set_epsilon(value: float) -> None:
    """Change `epsilon`."""
    _Settings.epsilon = value


def floatx() -> str:
    """The name of the default dtype."""
    return _Settings.floatx


def set_floatx(value: str) -> None:
    """Change `floatx`."""
    if value not in ("float16", "float32", "float64"):
        raise ValueError(f"Unknown floatx type: {value}")
    _Settings.floatx = str(value)


def image_data_format() -> str:
    """Either "channels_last" or "channels_first"."""
    return _Settings.image_data_format


def set_image_data_format(data_format: str) -> None:
    """Change `image_data_format`."""
    if data_format not in ("channels_last", "channels_first"):
        raise ValueError(f"Unknown data_format: {data_format}")
    _Settings.image_data_format = str(data_format)


def manual_variable_initialization(value: bool) -> None:
    """Whether `get_session` is to leave new variables without a value."""
    _Settings.initializes_variables = not value


def get_uid(prefix: str = "") -> int:
    """1 for the first call with this prefix in the default graph, then 2 and so on."""
    uids = per_graph_instance(GraphState).uids
    uids[prefix] += 1
    return uids[prefix]


def reset_uids() -> None:
    """Make `get_uid` start again."""
    per_graph_instance(GraphState).uids.clear()


def learning_phase() -> Any:
    """Whether the model is training: what `set_learning_phase` has fixed, or else a tensor that can be fed."""
    state = per_graph_instance(GraphState)
    if state.learning_phase is None:
        if executing_eagerly():
            return 0
        with name_scope(""), get_default_graph().control_dependencies(None):
            state.learning_phase = placeholder_with_default(False, (), "keras_learning_phase")
    return state.learning_phase


def set_learning_phase(value: int) -> None:
    """Fix the phase of the layers that are made from now on: 1 for training, or 0."""
    if value not in (0, 1):
        raise ValueError(f"Expected learning phase to be 0 or 1, not {value!r}.")
    per_graph_instance(GraphState).learning_phase = value


def get_session(op_input_list: Iterable[Any] = ()) -> Session:
    """The default session, or else this thread's own, in which the variables of `variable` have values."""
    session: Session | None = get_default_session()
    if session is None:
        graph = get_default_graph() if executing_eagerly() else graph_of(op_input_list)
        if _thread.session is None or _thread.session.graph is not graph:
            _thread.session = Session(graph=graph, config=ConfigProto(allow_soft_placement=True))
        session = _thread.session
    if _Settings.initializes_variables:
        with session.graph.as_default():
            _initialize(per_graph_instance(GraphState).new_variables, session)
    return session


def _initialize(pending: list[Variable], session: Session) -> None:
    if variables := list(pending):
        with session.graph.control_dependencies(None):
            flags = session.run([is_variable_initialized(variable) for variable in variables])
        session.run([variable.initializer for variable, flag in zip(variables, flags, strict=True) if not flag])
        del pending[: len(variables)]


def set_session(session: Session) -> None:
    """Choose this thread's session."""
    _thread.session = session


def clear_session() -> None:
    """Start again with an empty graph and no session."""
    reset_default_graph()
    _thread.session = None
    learning_phase()
