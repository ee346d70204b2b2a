"""`tf.logging`: messages through Python's logger `tensorflow`."""

import logging
import sys
from collections import Counter
from logging import DEBUG, ERROR, FATAL, INFO, WARN
from typing import Any

from rtensor._engine.core.namespaces import declare_names

__all__ = [
    "DEBUG", "ERROR", "FATAL", "INFO", "WARN", "TaskLevelStatusMessage", "debug", "error", "fatal", "flush",
    "get_verbosity", "info", "log", "log_every_n", "log_first_n", "log_if", "set_verbosity", "vlog", "warn",
    "warning",
]  # fmt: skip

_logger = logging.getLogger("tensorflow")
if not logging.getLogger().handlers:
    _handler = logging.StreamHandler()
    _handler.setFormatter(logging.Formatter(logging.BASIC_FORMAT))
    _logger.addHandler(_handler)

#: How often each line of the program has asked to log.
_calls: Counter[tuple[str, int]] = Counter()


def get_logger() -> logging.Logger:
    """The logger that rtensor writes to."""
    return _logger


def set_verbosity(v: int | str) -> None:
    """Show the messages of this level and above."""
    _logger.setLevel(v)


def get_verbosity() -> int:
    """The lowest level that is shown."""
    return _logger.getEffectiveLevel()


def log(level: int, msg: Any, *args: Any, **kwargs: Any) -> None:
    """Log `msg % args` at a level."""
    _logger.log(level, msg, *args, **{"stacklevel": 2, **kwargs})


def _at(level: int) -> Any:
    def write(msg: Any, *args: Any, **kwargs: Any) -> None:
        """Log `msg % args`."""
        _logger.log(level, msg, *args, **{"stacklevel": 2, **kwargs})

    return write


debug, info, warning, error, fatal = map(_at, (DEBUG, INFO, WARN, ERROR, FATAL))
warn, vlog = warning, log


def TaskLevelStatusMessage(msg: Any) -> None:
    """Log `msg` as an error."""
    _logger.error(msg, stacklevel=2)


def log_if(level: int, msg: Any, condition: Any, *args: Any) -> None:
    """Log only if `condition` holds."""
    if condition:
        _logger.log(level, msg, *args, stacklevel=2)


def _earlier_calls() -> int:
    caller = sys._getframe(2)
    line = caller.f_code.co_filename, caller.f_lineno
    _calls[line] += 1
    return _calls[line] - 1


def log_every_n(level: int, msg: Any, n: int, *args: Any) -> None:
    """Log the first call from this line, and every `n`th after it."""
    if _earlier_calls() % n == 0:
        _logger.log(level, msg, *args, stacklevel=2)


def log_first_n(level: int, msg: Any, n: int, *args: Any) -> None:
    """Log the first `n` calls from this line."""
    if _earlier_calls() < n:
        _logger.log(level, msg, *args, stacklevel=2)


def flush() -> None:
    """Write out whatever the logger's handlers hold back."""
    for handler in _logger.handlers:
        handler.flush()


declare_names(__name__)
