"""`tensorflow.python.client.device_lib`: the devices that ops can run on."""

import dataclasses

from rtensor._engine.runtime.config import DEFAULT_CONFIG, ConfigProto
from rtensor._engine.runtime.placement import DeviceAttributes as DeviceAttributes
from rtensor._engine.runtime.placement import Placer


def list_local_devices(session_config: ConfigProto | None = None) -> list[DeviceAttributes]:
    """The devices of a session with these settings."""
    devices = Placer(session_config or DEFAULT_CONFIG).devices()
    return [dataclasses.replace(device, name=device.name[device.name.index("/device:") :]) for device in devices]
