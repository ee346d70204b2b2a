"""`tf.contrib.training`: hyperparameters, and the evaluation of checkpoints."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any, Self

from rtensor._engine.core.errors import reject_unsupported
from rtensor._engine.core.namespaces import declare_names
from rtensor.train.evaluation import (
    StopAfterNEvalsHook,
    SummaryAtEndHook,
    checkpoints_iterator,
    evaluate_once,
    evaluate_repeatedly,
    get_or_create_eval_step,
    wait_for_new_checkpoint,
)

__all__ = [
    "HParams", "StopAfterNEvalsHook", "SummaryAtEndHook", "checkpoints_iterator", "evaluate_once",
    "evaluate_repeatedly", "get_or_create_eval_step", "wait_for_new_checkpoint",
]  # fmt: skip

_CLAUSE = re.compile(r"\s*([a-zA-Z][\w.]*)\s*=\s*(?:\[([^\]]*)\]|([^,\[]*))(?:,|\Z)")
_TRUTHS = {"true": True, "True": True, "1": True, "false": False, "False": False, "0": False}


class HParams:
    """Named values as attributes. Each keeps the type that it started with."""

    def __init__(self, hparam_def: Any = None, model_structure: Any = None, **kwargs: Any) -> None:
        reject_unsupported("HParams", hparam_def=hparam_def, model_structure=model_structure)
        self._kinds: dict[str, tuple[type, bool]] = {}
        for name, value in kwargs.items():
            self.add_hparam(name, value)

    def add_hparam(self, name: str, value: Any) -> None:
        """Add a value, or a list of values."""
        is_list = isinstance(value, list | tuple)
        if getattr(self, name, None) is not None:
            raise ValueError(f"Hyperparameter name is reserved: {name}")
        if is_list and not value:
            raise ValueError(f"Multi-valued hyperparameters cannot be empty: {name}")
        self._kinds[name] = type(value[0] if is_list else value), is_list
        setattr(self, name, value)

    def set_hparam(self, name: str, value: Any) -> None:
        """Change a value, for one of its type."""
        kind, is_list = self._kinds[name]
        if is_list != isinstance(value, list):
            raise ValueError(f"The hyperparameter {name} takes {'a list' if is_list else 'one value'}, not {value!r}.")

        def checked(item: Any) -> Any:
            if kind is float and type(item) is int:
                return float(item)
            if kind is not type(None) and (not isinstance(item, kind) or isinstance(item, bool) != (kind is bool)):
                raise ValueError(f"The hyperparameter {name} is of type {kind.__name__}, unlike {item!r}.")
            return item

        setattr(self, name, list(map(checked, value)) if is_list else checked(value))

    def del_hparam(self, name: str) -> None:
        """Remove a value, if it is there."""
        if self._kinds.pop(name, None):
            delattr(self, name)

    def override_from_dict(self, values_dict: Mapping[str, Any]) -> Self:
        """Change several values."""
        for name, value in values_dict.items():
            self.set_hparam(name, value)
        return self

    def set_from_map(self, values_map: Mapping[str, Any]) -> Self:
        """The older name of `override_from_dict`."""
        return self.override_from_dict(values_map)

    def _read(self, name: str, text: str) -> Any:
        kind = self._kinds[name][0]
        try:
            return _TRUTHS[text.strip()] if kind is bool else kind(text)
        except (KeyError, TypeError, ValueError):
            raise ValueError(f"The hyperparameter {name} is of type {kind.__name__}, unlike {text!r}.") from None

    def parse(self, values: str) -> Self:
        """Change the values that a text such as "rate=0.1,sizes=[3,4]" names."""
        changes, position = {}, 0
        while position < len(values):
            if not (clause := _CLAUSE.match(values, position)):
                raise ValueError(f"Malformed hyperparameter value: {values[position:]}")
            (name, items, lone), position = clause.groups(), clause.end()
            if name not in self or name in changes:
                raise ValueError(f"The hyperparameter {name} is {'given twice' if name in self else 'unknown'}.")
            texts = None if items is None else items.replace(",", " ").split()
            changes[name] = self._read(name, lone) if texts is None else [self._read(name, text) for text in texts]
        return self.override_from_dict(changes)

    def parse_json(self, values_json: str) -> Self:
        """Change the values that a JSON object names."""
        return self.override_from_dict(json.loads(values_json))

    def to_json(self, indent: int | None = None, separators: Any = None, sort_keys: bool = False) -> str:
        """The values as JSON, apart from functions."""
        plain = {name: value for name, value in self.values().items() if not callable(value)}
        return json.dumps(plain, indent=indent, separators=separators, sort_keys=sort_keys)

    def values(self) -> dict[str, Any]:
        """The values by name."""
        return {name: getattr(self, name) for name in self._kinds}

    def get(self, key: str, default: Any = None) -> Any:
        """A value, or `default` if there is none of that name."""
        return getattr(self, key) if key in self else default

    def __contains__(self, key: str) -> bool:
        return key in self._kinds

    def __str__(self) -> str:
        return ",".join(f"{name}={value}" for name, value in self.values().items())

    def __repr__(self) -> str:
        return f"HParams({sorted(self.values().items())})"


declare_names(__name__)
