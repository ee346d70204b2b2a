"""Keeping a session's runs that only read variables apart from those that write them, so that they see whole steps.

Runs of one kind go side by side. All waiting is done on the client's event loop, so no thread of the user's holds
anything, whatever function or signal handler it runs.
"""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future
from typing import Any


class RunOrder:
    def __init__(self) -> None:
        #: For each run that later ones may have to wait for, whether it writes.
        self._runs: dict[asyncio.Event, bool] = {}

    async def in_turn(self, start: Callable[[], Awaitable[Any]], writes: bool, until: Sequence[Future[Any]]) -> Any:
        """Start a run after the earlier ones of the other kind. Later ones wait for its end, or just for `until`."""
        earlier = [event for event, does_write in self._runs.items() if does_write != writes]
        released, loop = asyncio.Event(), asyncio.get_running_loop()
        self._runs[released] = writes

        def release() -> None:
            self._runs.pop(released, None)
            released.set()

        def release_after_last(_: Future[Any]) -> None:
            if all(future.done() for future in until):
                loop.call_soon_threadsafe(release)

        for future in until:
            future.add_done_callback(release_after_last)
        try:
            for event in earlier:
                await event.wait()
            return await start()
        finally:
            release()
