"""Changes to checkpoint files run one at a time, each to its end, whichever thread or signal handler asks for them.

Python runs a signal handler on the main thread, between any two instructions. A handler that saves would then wait for
a lock that its own thread holds, or take over files that are half written. So where there are handlers, the main thread
has another thread make the change, and holds no lock while it waits.
"""

from __future__ import annotations

import _thread
import functools
import signal
import threading
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from rtensor._engine.core.locks import released_at_fork

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

_SIGNALS = signal.valid_signals()
_turn = released_at_fork(threading.RLock())


def in_turn(change: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """A decorator. `change` must neither log nor use a session: the main thread may be holding the locks of those."""

    @functools.wraps(change)
    def wrapper(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
        def locked() -> _Result:
            with _turn:
                return change(*arguments, **keywords)

        return _on_another_thread(locked) if _may_run_handlers() else locked()

    return wrapper


def _may_run_handlers() -> bool:
    """Python's own handler of Ctrl-C does not count: it only raises."""
    handlers = (handler for handler in map(signal.getsignal, _SIGNALS) if handler is not signal.default_int_handler)
    return threading.get_ident() == threading.main_thread().ident and any(map(callable, handlers))


def _on_another_thread(function: Callable[[], _Result]) -> _Result:
    """It uses no `Thread` or `Future`, because the code that a handler interrupted may hold a lock of theirs."""
    results: list[_Result] = []
    failures: list[BaseException] = []
    started: list[int] = []
    running = threading.Lock()

    def run() -> None:
        try:
            results.append(function())
        except BaseException as error:
            failures.append(error)
        finally:
            running.release()

    running.acquire()
    try:
        try:
            started.extend(map(_thread.start_new_thread, [run], [()]))  # one call, which no handler can split
        except RuntimeError:
            if started:
                raise
            run()  # Python 3.12 starts no thread for an exit handler
        with running:
            pass
    finally:
        if started:
            with running:  # if a handler has raised, the caller still must not go on beside the change
                pass
    if failures:
        raise failures.pop()
    return results.pop()
