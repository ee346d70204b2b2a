"""Holding the devices that ops ask for against those that exist."""

import sys
from collections.abc import Iterable

from rtensor.backend import cpu
from rtensor.core.device import DeviceSpec
from rtensor.core.errors import InvalidArgumentError
from rtensor.core.operation import Operation
from rtensor.runtime.config import ConfigProto


class Placer:
    def __init__(self, config: ConfigProto) -> None:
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
                print(f"{op.name}: ({op.type}): {device}", file=sys.stderr)

    def _choose(self, op: Operation) -> str:
        wish = DeviceSpec.from_string(op.device)
        for device in self._devices:
            if device.make_merged_spec(wish) == device:
                return device.to_string()
        if self._is_soft:
            return cpu.NAME
        available = ", ".join(device.to_string() for device in self._devices)
        hint = "Pass config=tf.ConfigProto(allow_soft_placement=True) to the session to run it on the CPU."
        raise InvalidArgumentError(None, op, op._blame(f"asks for {op.device}, but the devices are {available}", hint))
