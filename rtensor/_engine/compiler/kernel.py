"""A kernel: the function that does one task of a stage, on any device.

It is `void(arguments, frame, task)`. Its text holds no size that a batch decides, no constant of the graph and no name.
Those are its arguments, so one kernel serves many layers, batch sizes and models. An array is two arguments: the word
of the frame that holds an address, and the bytes from there.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from rtensor._engine.compiler.ir import Function, Pointer, Register
from rtensor._engine.core import dtypes
from rtensor._engine.passes.graph import Value
from rtensor._engine.passes.views import View

#: Words of the frame: the next stage; a 0, as the base of absolute addresses; one for the device's own use; the
#: address of the scratch memory. After them come the addresses of the arrays that the program was given.
NEXT, NOWHERE, OWN, SCRATCH = range(4)
#: In `NEXT`: a kernel has met input that it cannot handle, such as a bad index. NumPy then runs the whole group.
DECLINED = -1


@dataclass(eq=False)
class Label:
    """A stage that a kernel can go to."""

    stage: int = -1


class Kernel(Function):
    def __init__(self) -> None:
        super().__init__("void", "ptr %arguments, ptr %frame, i64 %task")
        self.task = Register(self, "%task", dtypes.int64)
        self.frame = Pointer(self, "%frame", dtypes.int64)
        self.arguments: list[int | View | Label] = []
        self.calls_library = False
        self._words = 0
        self._shared: dict[int, Register] = {}

    def _next_word(self) -> Register:
        self._words += 1
        return Pointer(self, "%arguments", dtypes.int64, is_fixed=True)[self._words - 1]

    def number(self, value: int | Label) -> Register:
        self.arguments.append(value)
        return self._next_word()

    def shared_number(self, value: int) -> Register:
        """The same register for equal values, so that the work on it is done once."""
        if value not in self._shared:
            self._shared[value] = self.number(value)
        return self._shared[value]

    def input(self, view: View) -> Pointer:
        """The first element of an array that this kernel does not change."""
        return self._pointer(view, is_fixed=True)

    def output(self, view: View) -> Pointer:
        return self._pointer(view, is_fixed=False)

    def table(self, numbers: Any, dtype: dtypes.DType = dtypes.int64) -> Pointer:
        return self.input(View.of(Value.constant(np.asarray(numbers, dtype._numpy))))

    def _pointer(self, view: View, is_fixed: bool) -> Pointer:
        self.arguments.append(view)
        slot, offset = self._next_word(), self._next_word()
        return Pointer.at(Pointer(self, "%frame", dtypes.int64, is_fixed=True)[slot] + offset, view.dtype, is_fixed)

    def require(self, condition: Register) -> None:
        """Leave the whole group to NumPy unless this holds in every lane: it knows the result, or the error."""
        with self.when(~condition.all(), rarely=True):
            self.decline()

    def decline(self) -> None:
        self.frame[NEXT] = DECLINED
