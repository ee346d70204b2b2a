"""`tf.train.Server`: one task of a `ClusterSpec`, as a Dask worker inside this process."""

from __future__ import annotations

import asyncio
import atexit
from typing import Any

from rtensor._engine.core.errors import UnavailableError, reject_unsupported
from rtensor._engine.runtime.config import ConfigProto
from rtensor._engine.runtime.planner import SessionState
from rtensor.distributed.cluster_spec import ClusterSpec
from rtensor.distributed.requirements import require_dask


class Server:
    """Holds the variables of one task, which all sessions on its cluster share by name.

    The first parameter server, or else the first task, also runs the cluster's scheduler at its address.
    """

    def __init__(
        self,
        server_or_cluster_def: Any,
        job_name: str | None = None,
        task_index: int | None = None,
        protocol: str | None = None,
        config: ConfigProto | None = None,
        start: bool = True,
    ) -> None:
        reject_unsupported("tf.train.Server", protocol=None if protocol == "grpc" else protocol)
        spec = ClusterSpec(server_or_cluster_def)
        job_name = _only(spec.jobs, "job_name") if job_name is None else job_name
        task_index = _only(spec.task_indices(job_name), "task_index") if task_index is None else task_index
        self._task, self._address = f"/job:{job_name}/task:{task_index}", spec.task_address(job_name, task_index)
        first_job = min((job for job in spec.jobs if spec.num_tasks(job)), key=lambda job: (job != "ps", job))
        first = first_job, spec.task_indices(first_job)[0]
        self._is_first, self._scheduler = first == (job_name, task_index), spec.task_address(*first)
        self._threads = int((config or ConfigProto()).intra_op_parallelism_threads)
        self._worker: Any = None
        if start:
            self.start()

    @staticmethod
    def create_local_server(config: ConfigProto | None = None, start: bool = True) -> Server:
        """A cluster of one task, on a free port of loopback."""
        return Server({"worker": ["127.0.0.1:0"]}, config=config, start=start)

    def start(self) -> None:
        """Join the cluster. This waits for its first task to start."""
        if self._worker:
            return
        host, _, port = self._address.rpartition(":")
        if not (host and port.isdecimal()):
            raise ValueError(f"The address of {self._task} must have the form HOST:PORT, not {self._address!r}.")
        require_dask()
        from rtensor.distributed import _credentials, _hosting

        security = _credentials.for_servers()
        nodes = _hosting.Nodes(security)
        try:
            if self._is_first:
                self._scheduler, port = f"{host}:{nodes.scheduler(host, int(port)).port}", "0"
            scheduler = f"{_credentials.scheme(security)}://{self._scheduler}"
            self._worker = nodes.worker(scheduler, host, int(port), self._task, SessionState(self._threads))
        except (OSError, RuntimeError) as error:
            nodes.close()
            cause = _credentials.explained(error.__cause__ or error)
            raise UnavailableError(None, None, f"Could not start {self._task} at {self._address}: {cause}") from error
        atexit.register(nodes.close)

    @property
    def target(self) -> str:
        """For `tf.Session`. Ops without a device run on this task."""
        return f"dask://{self._scheduler}{self._task}"

    def join(self) -> None:
        """Serve until the cluster's scheduler has gone, which for the first task is for ever."""
        self.start()
        asyncio.run_coroutine_threadsafe(self._worker.finished(), self._worker.loop.asyncio_loop).result()


def _only(choices: list[Any], argument: str) -> Any:
    if len(choices) != 1:
        raise ValueError(f"Must specify an explicit `{argument}`: the cluster has {choices}.")
    return choices[0]
