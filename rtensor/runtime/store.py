"""What a session remembers between runs."""

import threading
from typing import Any

from rtensor.core.dims import Dims
from rtensor.core.locks import freed_at_fork
from rtensor.core.operation import Operation
from rtensor.ops.seeds import renew_at_fork


class Store:
    """The value of each initialised variable, and the state of ops. Each array is dense, and in no other hands."""

    def __init__(self) -> None:
        self.values: dict[Operation, Any] = {}
        #: Held by a run that changes variables, so that threads lose none of each other's updates.
        self.lock = freed_at_fork(threading.RLock())
        renew_at_fork(self)

    def __contains__(self, variable: Operation) -> bool:
        return variable in self.values

    def shape_of(self, variable: Operation) -> Dims:
        """The shape that the variable has now, or the one that it was declared with."""
        value = self.values.get(variable)
        dims: Dims = variable._attrs["shape"] if value is None else value.shape
        return dims

    def copy(self) -> "Store":
        other = Store()
        with self.lock:
            other.values.update((key, value.copy()) for key, value in self.values.items())
        return other
