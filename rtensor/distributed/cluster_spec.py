"""`ClusterSpec`, and the device function that puts variables on parameter servers."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Collection, Mapping
from typing import Any

from rtensor._engine.core.device import DeviceSpec
from rtensor._engine.core.operation import Operation


class ClusterSpec:
    """The address of each task of each job, from `{"ps": ["host:2222"], "worker": {0: "host:2223"}}`."""

    def __init__(self, cluster: Any) -> None:
        jobs = cluster._jobs if isinstance(cluster, ClusterSpec) else cluster
        if not isinstance(jobs, Mapping):
            raise TypeError(f"`cluster` must be a dictionary from job names to lists of addresses, not {cluster!r}.")
        self._jobs: dict[str, dict[int, str]] = {}
        for job, tasks in jobs.items():
            if not isinstance(tasks, list | tuple | Mapping):
                raise TypeError(f"The tasks for job {job!r} must be a list or a dictionary from integers to strings.")
            self._jobs[job] = dict(sorted(tasks.items()) if isinstance(tasks, Mapping) else enumerate(tasks))
            if not all(isinstance(address, str) for address in self._jobs[job].values()):
                raise TypeError(f"The addresses of job {job!r} must be strings, not {tasks!r}.")

    @property
    def jobs(self) -> list[str]:
        return list(self._jobs)

    def task_indices(self, job_name: str) -> list[int]:
        if job_name not in self._jobs:
            raise ValueError(f"No such job in cluster: {job_name!r}")
        return list(self._jobs[job_name])

    def num_tasks(self, job_name: str) -> int:
        return len(self.task_indices(job_name))

    def task_address(self, job_name: str, task_index: int) -> str:
        if task_index not in self.task_indices(job_name):
            raise ValueError(f"No task with index {task_index!r} in job {job_name!r}")
        return self._jobs[job_name][task_index]

    def job_tasks(self, job_name: str) -> list[str | None]:
        """The addresses by index, with `None` in any gaps."""
        count = max(self.task_indices(job_name), default=-1) + 1
        return [self._jobs[job_name].get(index) for index in range(count)]

    def as_dict(self) -> dict[str, Any]:
        """For each job a list of addresses, or a dictionary if its indices have gaps."""
        lists = {job: self.job_tasks(job) for job in self._jobs}
        return {job: tasks if tasks and None not in tasks else dict(self._jobs[job]) for job, tasks in lists.items()}

    def __bool__(self) -> bool:
        return bool(self._jobs)

    def __eq__(self, other: object) -> bool:
        return self._jobs == (other._jobs if isinstance(other, ClusterSpec) else other)

    def __repr__(self) -> str:
        return f"ClusterSpec({dict(sorted(self.as_dict().items()))})"


def replica_device_setter(
    ps_tasks: int = 0,
    ps_device: str = "/job:ps",
    worker_device: str = "/job:worker",
    merge_devices: bool = True,
    cluster: Any = None,
    ps_ops: Collection[str] | None = None,
    ps_strategy: Callable[[Operation], int] | None = None,
) -> Callable[[Operation], str] | None:
    """A function for `tf.device` that deals variables out to the parameter servers, and gives other ops to a worker.

    What an inner `tf.device` block says comes first. Without parameter servers the result is `None`.
    """
    server, worker = DeviceSpec.from_string(ps_device or ""), DeviceSpec.from_string(worker_device or "")
    if cluster is not None:
        ps_tasks = len(ClusterSpec(cluster).as_dict().get(server.job or "", ()))
    if not ps_tasks:
        return None
    if not (ps_strategy is None or callable(ps_strategy)):
        raise TypeError("ps_strategy must be callable")
    turns, stateful = itertools.cycle(range(ps_tasks)), {"VariableV2"} if ps_ops is None else set(ps_ops)

    def choose(op: Operation) -> str:
        if op.device and not merge_devices:
            return op.device
        asked, place = DeviceSpec.from_string(op.device), server if op.type in stateful and ps_device else worker
        if place is server and server.job and asked.job in (None, server.job):
            place = server.replace(task=ps_strategy(op) if ps_strategy else next(turns))
        return place.make_merged_spec(asked).to_string()

    return choose
