"""Dask's schedulers and workers, where rtensor starts them itself."""

from __future__ import annotations

import asyncio
import logging
import os
import pickle
import subprocess
import sys
import threading
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import dask.config
import dask.system
from distributed.comm.core import FatalCommClosedError, connect
from distributed.utils import silence_logging_cmgr

import rtensor.version
from rtensor._engine.core.processes import start_in_own_group
from rtensor._engine.runtime.planner import SessionState
from rtensor.distributed import _credentials, _nodes
from rtensor.distributed._worker import SHARED

LOOPBACK = "127.0.0.1"


class Nodes:
    """Schedulers and workers inside this process, on a thread of their own."""

    def __init__(self, security: Any) -> None:
        #: What each node of the cluster is made with.
        self.options = {"security": security, "protocol": _credentials.scheme(security), "dashboard": False}
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="rtensor cluster", daemon=True)
        self._thread.start()
        self._stack = ExitStack()
        self._stack.enter_context(silence_logging_cmgr(logging.CRITICAL))  # a session raises what matters

    def _wait_for(self, coroutine: Any) -> Any:
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    def _start(self, kind: Any, *arguments: Any, **options: Any) -> Any:
        async def started() -> Any:
            return await kind(*arguments, **self.options, **options)

        with dask.config.set({"distributed.worker.profile.enabled": False}):  # only a dashboard would show the samples
            node = self._wait_for(started())
        self._stack.callback(lambda: self._wait_for(node.close()))
        return node

    def scheduler(self, host: str, port: int) -> Any:
        return self._start(_nodes.Scheduler, host=host, port=port)

    def worker(self, scheduler: str, host: str, port: int, name: str, shared: SessionState) -> Any:
        self._wait_for(_reach(scheduler, self.options["security"]))
        options = {"nthreads": 1, "memory_limit": 0, "extensions": {SHARED: lambda worker: shared}}
        return self._start(_nodes.Worker, scheduler, host=host, port=port, name=name, **options)

    def close(self) -> None:
        self._stack.close()
        self._wait_for(_cancel_others())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


async def _reach(scheduler: str, security: Any) -> None:
    """Wait for a scheduler to start. Dask's worker would go on waiting for one that has another key."""
    while True:
        try:
            connection = await connect(scheduler, **security.get_connection_args("worker"))
        except FatalCommClosedError:
            raise
        except OSError:
            await asyncio.sleep(0.1)
        else:
            await connection.close()
            return


async def _cancel_others() -> None:
    others = asyncio.all_tasks() - {asyncio.current_task()}
    for task in others:
        task.cancel()
    await asyncio.gather(*others, return_exceptions=True)


class LocalCluster:
    """A scheduler in this process, and workers in processes of their own, which end when they lose it.

    Dask's class of this name starts workers by importing the main script again, which TensorFlow's scripts and R
    cannot bear.
    """

    def __init__(self) -> None:
        self.security = _credentials.for_one_cluster()
        self._nodes = Nodes(self.security)
        self.address: str = self._nodes.scheduler(LOOPBACK, 0).address
        self._processes: list[subprocess.Popen[bytes]] = []

    def grow(self, count: int) -> None:
        """Have this many workers, which share the cores."""
        threads = max(1, dask.system.CPU_COUNT // count)
        command = [sys.executable, "-P", "-m", _nodes.__name__]
        options = self._nodes.options | {
            "scheduler_ip": self.address, "host": LOOPBACK, "nthreads": threads, "memory_limit": 0, "death_timeout": 60,
        }  # fmt: skip
        quiet = {"logging": {"distributed": "critical"}, "distributed": {"worker": {"profile": {"enabled": False}}}}
        paths = [str(Path(rtensor.version.__file__).parents[1]), *filter(None, [os.environ.get("PYTHONPATH")])]
        environment = os.environ | {
            "DASK_INTERNAL_INHERIT_CONFIG": dask.config.serialize(dask.config.merge(dask.config.config, quiet)),
            "PYTHONPATH": os.pathsep.join(paths),
        }
        while len(self._processes) < count:
            process = start_in_own_group(command, stdin=subprocess.PIPE, env=environment)
            self._processes.append(process)
            assert process.stdin is not None
            with process.stdin:
                pickle.dump(options, process.stdin)

    def close(self) -> None:
        for process in self._processes:
            process.kill()
            process.wait()
        self._nodes.close()
