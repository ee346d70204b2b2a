"""The part of a layer that knows its weights, and finds the layers among its attributes."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from rtensor._engine.core import nest
from rtensor._engine.core.deferred import resume_restore
from rtensor._engine.variables.module import Module
from rtensor._engine.variables.variable import Variable
from rtensor.keras import backend


def distinct(items: Iterable[Any]) -> list[Any]:
    """Each once, by identity."""
    return list({id(item): item for item in items}.values())


def has_weights(item: Any) -> bool:
    return hasattr(type(item), "trainable_weights") and hasattr(type(item), "non_trainable_weights")


@functools.lru_cache(256)
def _may_hold_parts(kind: Any) -> bool:
    return issubclass(kind, list | tuple | dict | Variable) or hasattr(kind, "trainable_weights")


def _is_variable(item: Any) -> bool:
    """What an assignment gives in eager mode is of the same class, but stands for another variable."""
    return isinstance(item, Variable) and item.name != "UnreadVariable"


def _ordered_keys(mapping: Mapping[Any, Any]) -> list[Any]:
    return sorted(mapping, key=str) if type(mapping) is dict else list(mapping)


_CONTAINERS = nest.Nesting(lambda item: isinstance(item, list | tuple | dict), _ordered_keys)


class Tracking(Module):
    """Attributes are searched when they are asked for, so a list may get its layers after it was assigned."""

    #: These attributes are the layer's own records, and hold no parts of it.
    _TF_MODULE_IGNORED_PROPERTIES = frozenset({
        "_inbound_nodes", "_outbound_nodes", "_trainable_weights", "_non_trainable_weights", "_named_weights",
        "_updates", "_losses", "_callable_losses", "_metrics", "_metric_results", "_initial_weights",
    })  # fmt: skip

    _trainable: bool
    _trainable_weights: list[Any]
    _non_trainable_weights: list[Any]
    #: By the names that `add_weight` was given, which are those of a checkpoint's edges.
    _named_weights: dict[str, Any]

    def _start_tracking(self) -> None:
        for name in ("_trainable_weights", "_non_trainable_weights"):
            vars(self).setdefault(name, [])
        vars(self).setdefault("_named_weights", {})

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self._TF_MODULE_IGNORED_PROPERTIES or hasattr(type(self), name):
            super().__setattr__(name, value)
            return
        if name in vars(self) and vars(self)[name] is not value:
            delattr(self, name)  # so that the attributes are in order of assignment
        if self._tracks_attributes:
            for variable in _CONTAINERS.flatten(value):
                if _is_variable(variable):
                    self._start_tracking()
                    self._own(variable, variable.trainable)
        super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        old = vars(self).get(name)
        super().__delattr__(name)
        if isinstance(old, Variable) and all(old is not other for other in vars(self).values()):
            self._start_tracking()
            for owned in (self._trainable_weights, self._non_trainable_weights):
                owned[:] = [variable for variable in owned if variable is not old]
            self._named_weights = {key: x for key, x in self._named_weights.items() if x is not old}

    @property
    def _tracks_attributes(self) -> bool:
        """Whether the layers and variables that are assigned to attributes count as parts."""
        return True

    def _own(self, variable: Any, trainable: bool, name: str | None = None) -> Any:
        if all(variable is not known for known in (*self._trainable_weights, *self._non_trainable_weights)):
            (self._trainable_weights if trainable else self._non_trainable_weights).append(variable)
            backend.track_variable(variable)
            if name is not None:
                key = f"{name}_{len(self._named_weights)}" if name in self._named_weights else name
                self._named_weights[key] = variable
            resume_restore(self)
        return variable

    def _attributes(self) -> dict[str, Any]:
        return {name: x for name, x in vars(self).items() if name not in self._TF_MODULE_IGNORED_PROPERTIES}

    def _parts(self) -> Iterator[list[Any]]:
        """For each attribute, the layers and variables in it."""
        for value in self._attributes().values() if self._tracks_attributes else ():
            if _may_hold_parts(type(value)) and (  # type: ignore[arg-type]
                found := [x for x in _CONTAINERS.flatten(value) if _is_variable(x) or has_weights(x)]
            ):
                yield found

    @property
    def _layers(self) -> list[Any]:
        return distinct(x for part in self._parts() for x in part if not isinstance(x, Variable))

    def _nested_layers(self) -> list[Any]:
        """This layer, and those in it at any depth, depth first."""
        found: dict[int, Any] = {}
        pending = [self]
        while pending:
            if id(layer := pending.pop()) not in found:
                found[id(layer)] = layer
                pending += reversed(getattr(layer, "_layers", ()))
        return list(found.values())

    def _checkpoint_edges(self) -> dict[str, Any]:
        """What an object-based checkpoint follows from here, by name."""
        return self._named_weights | self._attributes()

    def _weights_in(self, parts: Iterable[Any], trainable: bool) -> list[Any]:
        """Those of some parts that are trainable, or those that are not, whatever this layer's own flag says."""
        own, found = {id(x) for x in (*self._trainable_weights, *self._non_trainable_weights)}, []
        for part in parts:
            if not isinstance(part, Variable):
                found += part.trainable_weights if trainable else part.non_trainable_weights
            elif id(part) not in own and bool(part.trainable) == trainable:
                found.append(part)
        return found

    def _gathered(self, trainable: bool) -> list[Any]:
        own = self._trainable_weights if trainable else self._non_trainable_weights
        return own + self._weights_in((x for part in self._parts() for x in part), trainable)

    @property
    def trainable(self) -> bool:
        """Whether training changes the weights. Setting it sets that of the layers inside too."""
        return self._trainable

    @trainable.setter
    def trainable(self, value: bool) -> None:
        self._trainable = value
        for layer in self._layers:
            layer.trainable = value

    @property
    def trainable_weights(self) -> list[Any]:
        return distinct(self._gathered(True)) if self.trainable else []

    @property
    def non_trainable_weights(self) -> list[Any]:
        return distinct(self._gathered(False) if self.trainable else self._frozen_weights())

    def _frozen_weights(self) -> list[Any]:
        inner = [[x] if isinstance(x, Variable) else x.weights for part in self._parts() for x in part]
        return [*self._trainable_weights, *self._non_trainable_weights, *nest.flatten(inner)]

    @property
    def weights(self) -> list[Any]:
        return distinct(self.trainable_weights + self.non_trainable_weights)

    @property
    def variables(self) -> list[Any]:  # type: ignore[override]
        return self.weights

    @property
    def trainable_variables(self) -> list[Any]:  # type: ignore[override]
        return self.trainable_weights

    @property
    def non_trainable_variables(self) -> list[Any]:
        return self.non_trainable_weights

    def get_weights(self) -> list[Any]:
        """The values of `weights`."""
        return backend.batch_get_value(self.weights)

    def set_weights(self, weights: Any) -> None:
        """The inverse of `get_weights`. None changes unless all fit."""
        own = self.weights
        given, wanted = [np.shape(value) for value in weights], [variable.shape for variable in own]
        if len(given) != len(own) or not all(a.is_compatible_with(b) for a, b in zip(wanted, given, strict=True)):
            shapes = ", ".join(map(str, wanted))
            raise ValueError(f"Layer {self.name} has weights of the shapes [{shapes}], but was given {given}.")
        backend.batch_set_value(list(zip(own, weights, strict=True)))
