"""`tensorflow.python.client.device_lib`: the devices that ops can run on."""

from __future__ import annotations

from dataclasses import dataclass

from rtensor.core.device import DeviceSpec
from rtensor.runtime.config import ConfigProto
from rtensor.runtime.placement import Placer


@dataclass(frozen=True, repr=False)
class DeviceAttributes:
    name: str
    device_type: str
    #: TensorFlow reports this figure for every CPU, and does not hold it to it.
    memory_limit: int = 256 << 20
    physical_device_desc: str = ""

    def __repr__(self) -> str:
        return f'name: "{self.name}"\ndevice_type: "{self.device_type}"\nmemory_limit: {self.memory_limit}\n'


def list_local_devices(session_config: ConfigProto | None = None) -> list[DeviceAttributes]:
    """The devices of a session with these settings."""
    specs: list[DeviceSpec] = Placer(session_config or ConfigProto())._devices
    return [
        DeviceAttributes(f"/device:{spec.device_type}:{spec.device_index}", str(spec.device_type)) for spec in specs
    ]
