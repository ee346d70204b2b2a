"""Dask's scheduler and worker, without the HTTP server on which they would answer anyone.

As a program, this is a worker of a local cluster. Its settings come on standard input, which no other user can read.
"""

from __future__ import annotations

import asyncio
import pickle
import sys
from typing import Any

import distributed


class _WithoutHttp:
    def start_http_server(self, *arguments: Any, **options: Any) -> None:
        """Dask has no setting for this."""


class Scheduler(_WithoutHttp, distributed.Scheduler):  # type: ignore[misc]
    pass


class Worker(_WithoutHttp, distributed.Worker):  # type: ignore[misc]
    pass


async def _serve(options: dict[str, Any]) -> None:
    async with Worker(**options) as worker:
        await worker.finished()


if __name__ == "__main__":
    asyncio.run(_serve(pickle.load(sys.stdin.buffer)))
