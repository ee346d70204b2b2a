"""Matching a program's objects with those of a checkpoint, and giving the variables their values."""

from __future__ import annotations

from typing import Any, Self

from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.defaults import get_default_session
from rtensor._engine.core.deferred import defer_restore
from rtensor._engine.core.dtypes import as_dtype
from rtensor._engine.variables.variable import Variable
from rtensor._formats.checkpoints.saved_tensors import SavedTensors
from rtensor.train import object_graphs
from rtensor.train.slots import SlotOwner, bare_name


def session_in_use(given: Any = None) -> Any:
    """The session that holds the values of variables, or `None` in eager mode."""
    if executing_eagerly():
        return None
    if (session := given or get_default_session()) is None:
        raise RuntimeError("A Checkpoint of a graph's variables needs a session: use `with session.as_default():`.")
    return session


class Restoration:
    """What `Checkpoint.restore` returns. In eager mode, each variable gets its value as soon as it exists.

    In a graph, nothing changes before `run_restore_ops` or `initialize_or_restore`, unless there is a `session` in
    which to do as in eager mode.
    """

    def __init__(self, root: Any, reader: SavedTensors | None, session: Any = None) -> None:
        self._root, self._reader, self._session = root, reader, session
        self._is_immediate = executing_eagerly() or session is not None
        self._graph: Any = reader and reader.object_graph()
        self._objects: dict[int, Any] = {}  # by the number of their node
        self._variables: dict[str, Variable] = {}  # by their keys
        self._match()

    def _match(self, start: Any = None, number: int = 0) -> None:
        """Pair off whatever has a counterpart, from the root or from another object."""
        if self._reader is None:
            return
        found = self._by_edges(self._root if start is None else start, number) if self._graph else self._by_names()
        new = {key: variable for key, variable in found.items() if self._variables.get(key) is not variable}
        if self._is_immediate:
            self._load(new, self._session)
        self._variables |= new

    def _by_names(self) -> dict[str, Variable]:
        """For a checkpoint that a `Saver` wrote."""
        assert self._reader
        return {bare_name(x): x for x in self._existing() if bare_name(x) in self._reader.entries}

    def _by_edges(self, start: Any, first: int) -> dict[str, Variable]:
        nodes, reached, waiting = self._graph.nodes, {first: start}, [first]
        for number in waiting:  # it grows
            item = reached[number]
            children = object_graphs.children(item)
            for edge in nodes[number].children:
                if edge.local_name in children and edge.node_id not in reached:
                    reached[edge.node_id] = children[edge.local_name]
                    waiting.append(edge.node_id)
            if self._is_immediate and hasattr(item, "__dict__") and not isinstance(item, Variable):
                defer_restore(item, lambda item=item, number=number: self._match(item, number))  # type: ignore[misc]
        self._objects |= reached
        for number in waiting:
            for slot in nodes[number].slot_variables if isinstance(reached[number], SlotOwner) else ():
                if (primary := self._objects.get(slot.original_variable_node_id)) is not None:
                    reached[slot.slot_variable_node_id] = reached[number]._existing_slot(primary, slot.slot_name)
        return {
            attribute.checkpoint_key: item
            for number, item in reached.items()
            for attribute in nodes[number].attributes
            if isinstance(item, Variable) and attribute.name == object_graphs.VALUE
        }

    def _load(self, variables: dict[str, Variable], session: Any) -> None:
        """None changes unless all fit."""
        assert self._reader
        values = list(map(self._reader.read, variables))
        for (key, variable), value in zip(variables.items(), values, strict=True):
            if not (
                variable.shape.is_compatible_with(value.shape) and as_dtype(value.dtype) is variable.dtype.base_dtype
            ):
                raise ValueError(
                    f"{key} is {value.dtype} of shape {value.shape} in {self._reader.prefix}, but {variable.name} is "
                    f"{variable.dtype.base_dtype.name} of shape {variable.shape}."
                )
        for variable, value in zip(variables.values(), values, strict=True):
            variable.load(value, session)

    def _existing(self) -> list[Variable]:
        return list(object_graphs.describe(self._root)[1].values())

    def _unmatched(self) -> list[Variable]:
        self._match()
        matched = set(map(id, self._variables.values()))
        return [variable for variable in self._existing() if id(variable) not in matched]

    def _checked_reader(self) -> SavedTensors:
        if self._reader is None:
            raise AssertionError("No checkpoint specified (save_path=None); nothing is being restored.")
        return self._reader

    def assert_existing_objects_matched(self) -> Self:
        """Raise `AssertionError` if the checkpoint lacks one of the program's variables."""
        prefix = self._checked_reader().prefix
        if unmatched := self._unmatched():
            raise AssertionError(f"{prefix} has no values for {[variable.name for variable in unmatched]}.")
        return self

    def assert_consumed(self) -> Self:
        """Raise `AssertionError` unless the variables of the checkpoint and those of the program are the same."""
        reader = self.assert_existing_objects_matched()._checked_reader()
        if unused := [
            key for key in reader.entries if key.endswith(object_graphs.VALUE) and key not in self._variables
        ]:
            raise AssertionError(f"The program has no variables for {unused} of {reader.prefix}.")
        return self

    def assert_nontrivial_match(self) -> Self:
        """Raise `AssertionError` if only the root has a counterpart."""
        prefix = self._checked_reader().prefix
        self._match()
        if len(self._objects) < 2 and not self._variables:
            raise AssertionError(f"Nothing but the root object matches {prefix}.")
        return self

    def expect_partial(self) -> Self:
        """In TensorFlow, this silences warnings that rtensor does not give."""
        return self

    def run_restore_ops(self, session: Any = None) -> None:
        """Give the matched variables of a graph their values."""
        self._checked_reader()
        if not self._is_immediate:
            self._match()
            self._load(self._variables, session_in_use(session))

    def initialize_or_restore(self, session: Any = None) -> None:
        """Restore the variables of a graph that the checkpoint has, and initialise the others."""
        if not self._is_immediate:
            session, unmatched = session_in_use(session), self._unmatched()
            if self._reader is not None:
                self.run_restore_ops(session)
            session.run([variable.initializer for variable in unmatched])
