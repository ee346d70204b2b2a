"""`slim.data_decoder`."""

from __future__ import annotations

import abc
from collections.abc import Sequence
from typing import Any

from rtensor._engine.core.namespaces import declare_names

__all__ = ["DataDecoder"]


class DataDecoder(abc.ABC):
    """Turns a serialized record into named tensors."""

    @abc.abstractmethod
    def decode(self, data: Any, items: Sequence[str]) -> list[Any]:
        """The tensor of each item."""

    @abc.abstractmethod
    def list_items(self) -> list[str]:
        """The names that `decode` takes."""


declare_names(__name__)
