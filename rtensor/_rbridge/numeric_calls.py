"""The short way in, for methods from vectors of doubles to another. `src/numeric_calls.c` is the other side."""

import ctypes
import struct
from typing import NoReturn

import numpy as np

#: In the order of the table in `src/numeric_calls.c`.
_FUNCTIONS = (
    "PyGILState_Ensure", "PyGILState_Release", "PyBytes_FromStringAndSize", "PyObject_CallMethod",
    "PyBytes_AsStringAndSize", "Py_DecRef", "PyErr_Clear",
)  # fmt: skip


def c_functions() -> bytearray:
    return addresses(_FUNCTIONS)


def addresses(names: tuple[str, ...]) -> bytearray:
    """A C table of these functions of Python's."""
    found = [ctypes.cast(ctypes.pythonapi[name], ctypes.c_void_p).value for name in names]
    return bytearray(struct.pack("P" * len(found), *found))


class Undefined(Exception):
    """The method has no value at these numbers, as where a matrix is not positive definite. R gets NaN."""


class NumericServer:
    _failure: Exception | None = None

    def respond(self, method: str, x: bytes, y: bytes) -> bytes | None:
        """An empty `y` is no argument, and an empty result is all NaN. After a failure R calls `raise_failure`."""
        try:
            if y:
                return getattr(self, method)(np.frombuffer(x), np.frombuffer(y)).tobytes()  # type: ignore[no-any-return]
            return getattr(self, method)(np.frombuffer(x)).tobytes()  # type: ignore[no-any-return]
        except Undefined:
            return b""
        except Exception as error:
            self._failure = error
            return None

    def raise_failure(self) -> NoReturn:
        """Only Ctrl-C gets past `respond`."""
        failure, self._failure = self._failure, None
        raise failure or KeyboardInterrupt
