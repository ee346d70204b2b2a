"""Holding the devices that ops ask for against those that exist."""

import importlib.util
import sys
from collections.abc import Callable, Iterable
from typing import Any

from rtensor.backend import cpu
from rtensor.core.device import DeviceSpec
from rtensor.core.errors import InvalidArgumentError
from rtensor.core.operation import Operation
from rtensor.runtime.config import ConfigProto


def cluster_module(name: str) -> Any:
    """A module of `rtensor.distributed` that needs Dask."""
    if not importlib.util.find_spec("distributed"):
        raise ImportError("A cluster needs Dask. Install it with: pip install 'rtensor[distributed]'")
    return importlib.import_module(f"rtensor.distributed.{name}")


class Placer:
    """On a cluster, `task_of` gives the task that an op runs on. Each task has the same devices."""

    def __init__(self, config: ConfigProto, task_of: Callable[[Operation], str] | None = None) -> None:
        self._task_of = task_of
        host = DeviceSpec.from_string(cpu.NAME)
        self._devices = [host.replace(device_index=index) for index in range(int(config.device_count.get("CPU", 1)))]
        self._is_soft = config.allow_soft_placement
        self._logs = config.log_device_placement
        self._logged: set[Operation] = set()

    def place(self, ops: Iterable[Operation]) -> None:
        for op in ops:
            device = self._choose(op) if op.device else cpu.NAME
            if self._logs and op not in self._logged:
                self._logged.add(op)
                if self._task_of:
                    device = self._task_of(op) + device[device.index("/device:") :]
                print(f"{op.name}: ({op.type}): {device}", file=sys.stderr)

    def _choose(self, op: Operation) -> str:
        wish = DeviceSpec.from_string(op.device)
        if self._task_of:
            wish = wish.replace(job=None, task=None)
        for device in self._devices:
            if device.make_merged_spec(wish) == device:
                return device.to_string()
        if self._is_soft:
            return cpu.NAME
        available = ", ".join(device.to_string() for device in self._devices)
        hint = "Pass config=tf.ConfigProto(allow_soft_placement=True) to the session to run it on the CPU."
        if wish.job not in (None, "localhost") or wish.task:
            hint += ' For a process per task, open tf.Session("dask://local").'
        raise InvalidArgumentError(None, op, op._blame(f"asks for {op.device}, but the devices are {available}", hint))
