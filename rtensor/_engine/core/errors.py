"""TensorFlow's error classes, and the errors for bad input and for unsupported arguments."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, ClassVar, ParamSpec, TypeVar

OK = 0
CANCELLED = 1
UNKNOWN = 2
INVALID_ARGUMENT = 3
DEADLINE_EXCEEDED = 4
NOT_FOUND = 5
ALREADY_EXISTS = 6
PERMISSION_DENIED = 7
RESOURCE_EXHAUSTED = 8
FAILED_PRECONDITION = 9
ABORTED = 10
OUT_OF_RANGE = 11
UNIMPLEMENTED = 12
INTERNAL = 13
UNAVAILABLE = 14
DATA_LOSS = 15
UNAUTHENTICATED = 16


class OpError(Exception):
    """An op failed during a run. `op` is the operation, where one is to blame."""

    def __init__(self, node_def: Any, op: Any, message: str, error_code: int) -> None:
        super().__init__(node_def, op, message)
        self.node_def = node_def
        self.op = op
        self.message = message
        self.error_code = error_code

    def __str__(self) -> str:
        return self.message


class _CodedError(OpError):
    _code: ClassVar[int]

    def __init__(self, node_def: Any, op: Any, message: str) -> None:
        super().__init__(node_def, op, message, self._code)


class UnknownError(OpError):
    """A failure of no other kind, such as an exception in a `py_func`."""

    def __init__(self, node_def: Any, op: Any, message: str, error_code: int = UNKNOWN) -> None:
        super().__init__(node_def, op, message, error_code)


class CancelledError(_CodedError):
    """The run was cancelled."""

    _code = CANCELLED


class InvalidArgumentError(_CodedError):
    """An op was given values that it cannot take, or a placeholder was not fed."""

    _code = INVALID_ARGUMENT


class DeadlineExceededError(_CodedError):
    """The run took longer than it was allowed."""

    _code = DEADLINE_EXCEEDED


class NotFoundError(_CodedError):
    """A file or a key is missing."""

    _code = NOT_FOUND


class AlreadyExistsError(_CodedError):
    """What was to be created is already there."""

    _code = ALREADY_EXISTS


class PermissionDeniedError(_CodedError):
    """The process may not do this."""

    _code = PERMISSION_DENIED


class ResourceExhaustedError(_CodedError):
    """Memory or disk ran out."""

    _code = RESOURCE_EXHAUSTED


class FailedPreconditionError(_CodedError):
    """The session is not ready for this: usually a variable has no value yet."""

    _code = FAILED_PRECONDITION


class AbortedError(_CodedError):
    """A concurrent action made the op abort."""

    _code = ABORTED


class OutOfRangeError(_CodedError):
    """An input has reached its end."""

    _code = OUT_OF_RANGE


class UnimplementedError(_CodedError):
    """The op does not cover this case."""

    _code = UNIMPLEMENTED


class InternalError(_CodedError):
    """An internal invariant was broken."""

    _code = INTERNAL


class UnavailableError(_CodedError):
    """A service cannot be reached."""

    _code = UNAVAILABLE


class DataLossError(_CodedError):
    """Stored data is damaged."""

    _code = DATA_LOSS


class UnauthenticatedError(_CodedError):
    """The request has no valid credentials."""

    _code = UNAUTHENTICATED


_BY_CODE: dict[int, type[OpError]] = {kind._code: kind for kind in _CodedError.__subclasses__()} | {
    UNKNOWN: UnknownError
}


def exception_type_from_error_code(error_code: int) -> type[OpError]:
    return _BY_CODE[error_code]


def error_code_from_exception_type(cls: type[OpError]) -> int:
    return next((code for code, kind in _BY_CODE.items() if kind is cls), UNKNOWN)


class OperatorNotAllowedInGraphError(TypeError):
    """Python asked for something of a tensor that only a run can tell, such as its truth value."""


_P = ParamSpec("_P")
_T = TypeVar("_T")


def out_of_memory(error: MemoryError) -> ResourceExhaustedError:
    """The error for an allocation that has failed outside any op."""
    return ResourceExhaustedError(None, None, f"rtensor ran out of memory. {error}".rstrip())


def allocating(function: Callable[_P, _T]) -> Callable[_P, _T]:
    """Decorate a function that makes large arrays, so that a failed allocation raises `ResourceExhaustedError`."""

    @functools.wraps(function)
    def guarded(*arguments: _P.args, **keywords: _P.kwargs) -> _T:
        try:
            return function(*arguments, **keywords)
        except MemoryError as error:
            raise out_of_memory(error) from None

    return guarded


class Refusal(Exception):
    """Raised by a shape rule or a kernel, which do not know the op that they serve. Users never see this class.

    `complaint` continues a sentence that starts with the op ("cannot multiply ..."), and `hint` says what to try.
    It becomes a `ValueError` while the graph is built, and a `kind` during a run.
    """

    def __init__(self, complaint: str, hint: str = "", kind: type[Any] = InvalidArgumentError) -> None:
        super().__init__(complaint)
        self.complaint = complaint
        self.hint = hint
        self.kind = kind


def reject_unsupported(function: str, **arguments: Any) -> None:
    """Refuse any of these arguments that was given, so that none is silently ignored."""
    for name, value in arguments.items():
        if value is not None and value is not False:
            raise NotImplementedError(f"rtensor does not support the argument `{name}` of {function}.")
