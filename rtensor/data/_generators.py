"""The dataset op that reads from a Python generator."""

from __future__ import annotations

import reprlib
from collections.abc import Callable
from typing import Any

import numpy as np

from rtensor._engine.core import attr, errors
from rtensor._engine.core.dims import are_compatible, show
from rtensor._engine.core.opdef import mixed
from rtensor._engine.core.values import cast_array
from rtensor.data import _structure
from rtensor.data.streams import Items, Source, Visit, register_dataset


def checked(generator: Callable[..., Any], specs: Any) -> Callable[..., Items]:
    """A generator of what `generator` yields, as flat elements like `specs`."""
    leaves = _structure.flat(specs)

    def component(value: Any, spec: _structure.Spec) -> Any:
        array = np.array(cast_array(value, spec.dtype))
        if not are_compatible(array.shape, spec.dims):
            raise ValueError(f"A component has shape {show(array.shape)} where {show(spec.dims)} was expected.")
        return array if array.ndim else array[()]

    def element(value: Any) -> Any:
        try:
            return list(map(component, _structure.flat_up_to(specs, value), leaves))
        except (TypeError, ValueError, OverflowError) as error:
            message = f"`generator` yielded {reprlib.repr(value)}, which is not like {specs}. {error}"
            return errors.InvalidArgumentError(None, None, message)

    def elements(*arguments: Any) -> Items:
        try:
            yield from map(element, generator(*arguments))
        except Exception as error:
            kind = errors.InvalidArgumentError if isinstance(error, TypeError | ValueError) else errors.UnknownError
            failure = kind(None, None, f"`generator` raised {type(error).__name__}: {error}")
            failure.__cause__ = error
            yield failure

    return elements


def _generated(*arguments: Any, function: Callable[..., Items]) -> Source:
    def open(visit: Visit) -> Items:
        visit.note_effects(function)
        return function(*arguments)

    return Source(open)


register_dataset(
    "GeneratorDataset", [mixed("init_func_other_args", "Tinit_func_args")], _generated, function=attr.object
)
