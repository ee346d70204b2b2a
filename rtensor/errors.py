"""`tf.errors`: what a run can raise."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor._engine.core.errors import (
        ABORTED as ABORTED, ALREADY_EXISTS as ALREADY_EXISTS, AbortedError as AbortedError,
        AlreadyExistsError as AlreadyExistsError, CANCELLED as CANCELLED, CancelledError as CancelledError,
        DATA_LOSS as DATA_LOSS, DEADLINE_EXCEEDED as DEADLINE_EXCEEDED, DataLossError as DataLossError,
        DeadlineExceededError as DeadlineExceededError, FAILED_PRECONDITION as FAILED_PRECONDITION,
        FailedPreconditionError as FailedPreconditionError, INTERNAL as INTERNAL, INVALID_ARGUMENT as INVALID_ARGUMENT,
        InternalError as InternalError, InvalidArgumentError as InvalidArgumentError, NOT_FOUND as NOT_FOUND,
        NotFoundError as NotFoundError, OK as OK, OUT_OF_RANGE as OUT_OF_RANGE, OpError as OpError,
        OutOfRangeError as OutOfRangeError, PERMISSION_DENIED as PERMISSION_DENIED,
        PermissionDeniedError as PermissionDeniedError, RESOURCE_EXHAUSTED as RESOURCE_EXHAUSTED,
        ResourceExhaustedError as ResourceExhaustedError, UNAUTHENTICATED as UNAUTHENTICATED,
        UNAVAILABLE as UNAVAILABLE, UNIMPLEMENTED as UNIMPLEMENTED, UNKNOWN as UNKNOWN,
        UnauthenticatedError as UnauthenticatedError, UnavailableError as UnavailableError,
        UnimplementedError as UnimplementedError, UnknownError as UnknownError,
        error_code_from_exception_type as error_code_from_exception_type,
        exception_type_from_error_code as exception_type_from_error_code,
    )

declare_names(__name__)
