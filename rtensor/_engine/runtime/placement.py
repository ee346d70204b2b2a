"""Holding the devices that ops ask for against those that exist.

A GPU is used only once a program asks for one. Then, as in TensorFlow, it also gets the graph's variables that name no
device, and such ops in each run that uses it.
"""

from __future__ import annotations

import functools
import gc
import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from rtensor._engine.backend import cpu, cuda
from rtensor._engine.backend.cuda import Gpu
from rtensor._engine.core import dtypes
from rtensor._engine.core.device import DeviceSpec
from rtensor._engine.core.errors import InternalError, InvalidArgumentError, ResourceExhaustedError
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.operation import Operation
from rtensor._engine.runtime.config import ConfigProto
from rtensor._engine.runtime.store import Store

_HOST = DeviceSpec.from_string(cpu.NAME)


@dataclass(frozen=True, repr=False)
class DeviceAttributes:
    name: str
    device_type: str
    #: TensorFlow reports this figure for every CPU, and does not hold it to it.
    memory_limit: int = 256 << 20
    physical_device_desc: str = ""

    def __repr__(self) -> str:
        description = f'physical_device_desc: "{self.physical_device_desc}"\n' * bool(self.physical_device_desc)
        return (
            f'name: "{self.name}"\ndevice_type: "{self.device_type}"\nmemory_limit: {self.memory_limit}\n{description}'
        )

    @property
    def memory_limit_bytes(self) -> int:
        return self.memory_limit


class Placement(NamedTuple):
    """Where the ops of one kind of run go, if any goes to a GPU."""

    gpus: Mapping[Operation, Gpu]
    #: To be told which of those ops stay on the host after all.
    report: Callable[[Collection[Operation]], None] = lambda ops: None
    #: Where the feeds are, and the results stay. Only Caffe's nets leave them on a GPU.
    ends: Gpu | None = None


@contextmanager
def _blaming(op: Operation) -> Iterator[None]:
    try:
        yield
    except (MemoryError, cuda.Failure) as error:
        kind = ResourceExhaustedError if isinstance(error, MemoryError) else InternalError
        raise kind(None, op, op._blame("cannot use the GPU", str(error))) from None


class Placer:
    """On a cluster, `task_of` gives the task that an op runs on. Each task has the same devices, and no GPU."""

    def __init__(self, config: ConfigProto, task_of: Callable[[Operation], str] | None = None) -> None:
        self._config, self._task_of = config, task_of
        self._cpus = [_HOST.replace(device_index=index) for index in range(int(config.device_count.get("CPU", 1)))]
        self._homes: dict[Operation, DeviceSpec] = {}  # a variable stays where it was first put
        self._first_asked: DeviceSpec | None = None
        self._ops_seen = 0
        self._used: set[Gpu] = set()
        self._logged: set[Operation] = set()

    @functools.cached_property
    def _survey(self) -> tuple[dict[DeviceSpec, Gpu], str]:
        """The session's GPUs, and why it has no more. Asking loads CuPy."""
        most, options = self._config.device_count.get("GPU"), self._config.gpu_options
        if self._task_of or most == 0:
            return {}, "A cluster runs on CPUs." if self._task_of else "The config's device_count allows no GPU."
        gpus, reason = cuda.survey()
        if options.visible_device_list and gpus:
            by_number = {str(gpu.index): gpu for gpu in gpus}
            gpus = [by_number[x] for x in map(str.strip, options.visible_device_list.split(",")) if x in by_number]
            reason += f" The config's visible_device_list is {options.visible_device_list!r}."
        if most is not None and most < len(gpus):
            gpus, reason = gpus[: int(most)], f"The config's device_count allows {int(most)}."
        return {_HOST.replace(device_type="GPU", device_index=index): gpu for index, gpu in enumerate(gpus)}, reason

    @property
    def _fraction(self) -> float:
        return min(float(self._config.gpu_options.per_process_gpu_memory_fraction), 1)

    def devices(self) -> list[DeviceAttributes]:
        found = [DeviceAttributes(spec.to_string(), "CPU") for spec in self._cpus]
        for spec, gpu in self._survey[0].items():
            description = f"device: {gpu.index}, name: {gpu.model}, compute capability: {gpu.capability / 10}"
            found.append(
                DeviceAttributes(spec.to_string(), "GPU", int(gpu.memory * (self._fraction or 1)), description)
            )
        return found

    def place(self, ops: Sequence[Operation], store: Store | None = None) -> Placement | None:
        chosen = {op: device for op in ops if (device := self._choose(op) if op.device else None)}
        for op in (op for op in ops if op.type == "VariableV2"):
            chosen[op] = self._homes.get(op) or self._settle(op, chosen.get(op), store)
        usual = next((device for device in chosen.values() if device.device_type == "GPU"), None)
        if usual is None:
            self._log(ops, chosen, ())
            return None
        chosen = {op: chosen.get(op, usual) for op in ops}
        gpus = {op: self._survey[0][device] for op, device in chosen.items() if device.device_type == "GPU"}
        for gpu in set(gpus.values()) - self._used if self._fraction > 0 else ():
            with _blaming(ops[0]):
                gpu.limit(self._fraction)
        self._used.update(gpus.values())
        return Placement(gpus, functools.partial(self._log, ops, chosen))

    def release_memory(self) -> None:
        if self._used:
            gc.collect()  # a compiled group is a cycle of objects
        for gpu in self._used:
            gpu.release_spare_memory()

    def _settle(self, variable: Operation, request: DeviceSpec | None, store: Store | None) -> DeviceSpec:
        home = request or self._gpu_asked_for(variable.graph) or _HOST
        if home.device_type == "GPU":
            if variable.outputs[0].dtype.base_dtype not in dtypes.COMPILED:
                home = _HOST
            elif store and variable in store:  # a session that R has read back
                with _blaming(variable):
                    store.values[variable] = self._survey[0][home].upload(store.values[variable])
        return self._homes.setdefault(variable, home)

    def _gpu_asked_for(self, graph: Graph) -> DeviceSpec | None:
        if self._first_asked is None and self._ops_seen < graph.version:
            ops = graph.get_operations()
            requests = map(DeviceSpec.from_string, dict.fromkeys(op.device for op in ops[self._ops_seen :]))
            self._first_asked = next(filter(None, (self._find(x) for x in requests if x.device_type == "GPU")), None)
            self._ops_seen = len(ops)
        return self._first_asked

    def _find(self, request: DeviceSpec) -> DeviceSpec | None:
        """Under soft placement, the first GPU stands in for any other."""
        devices = list(self._survey[0]) if request.device_type == "GPU" else self._cpus
        fitting = [device for device in devices if device.make_merged_spec(request) == device]
        return next(iter(fitting or devices * self._config.allow_soft_placement), None)

    def _choose(self, op: Operation) -> DeviceSpec | None:
        """`None` if the op leaves the type of its device open."""
        request = DeviceSpec.from_string(op.device)
        if self._task_of:
            request = request.replace(job=None, task=None)
        if (device := self._find(request)) or self._config.allow_soft_placement:
            return (device or _HOST) if request.device_type else None
        gpus, reason = self._survey if request.device_type == "GPU" else ({}, "")
        available = ", ".join(device.to_string() for device in [*self._cpus, *gpus])
        hint = (
            f"{reason} Pass config=tf.ConfigProto(allow_soft_placement=True) to the session to run it on one of those."
        )
        if request.job not in (None, "localhost") or request.task:
            hint += ' For a process per task, open tf.Session("dask://local").'
        complaint = f"asks for {op.device}, but the devices are {available}"
        raise InvalidArgumentError(None, op, op._blame(complaint, hint.strip()))

    def _log(
        self, ops: Sequence[Operation], chosen: Mapping[Operation, DeviceSpec], on_host: Collection[Operation]
    ) -> None:
        for op in (op for op in ops if op not in self._logged) if self._config.log_device_placement else ():
            self._logged.add(op)
            device = chosen.get(op, _HOST)
            if device.device_type == "GPU" and (op in on_host or any(x.dtype is dtypes.string for x in op.outputs)):
                device = _HOST
            name = device.to_string()
            if self._task_of:
                name = self._task_of(op) + name[name.index("/device:") :]
            print(f"{op.name}: ({op.type}): {name}", file=sys.stderr)
