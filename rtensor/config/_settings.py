"""The settings of the sessions that are made without a `config`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from rtensor._engine.backend import cuda
from rtensor._engine.runtime.config import DEFAULT_CONFIG
from rtensor._engine.runtime.placement import Placer


class PhysicalDevice(NamedTuple):
    name: str
    device_type: str


class LogicalDevice(NamedTuple):
    name: str
    device_type: str


class VirtualDeviceConfiguration(NamedTuple):
    """One of the devices that a physical one appears as. A GPU's has a limit, in megabytes."""

    memory_limit: float | None = None


_CPU = PhysicalDevice("/physical_device:CPU:0", "CPU")
_virtual: dict[PhysicalDevice, list[VirtualDeviceConfiguration]] = {}


def _gpus() -> dict[PhysicalDevice, Any]:
    return {PhysicalDevice(f"/physical_device:GPU:{n}", "GPU"): gpu for n, gpu in enumerate(cuda.survey()[0])}


def _gpu(device: PhysicalDevice) -> Any:
    if device not in (gpus := _gpus()):
        raise ValueError(f"{device!r} is not one of the GPUs from list_physical_devices.")
    return gpus[device]


def list_physical_devices(device_type: str | None = None) -> list[PhysicalDevice]:
    return [device for device in (_CPU, *_gpus()) if device_type in (None, device.device_type)]


def list_logical_devices(device_type: str | None = None) -> list[LogicalDevice]:
    """The devices that ops can ask for."""
    devices = Placer(DEFAULT_CONFIG).devices()
    return [LogicalDevice(x.name, x.device_type) for x in devices if device_type in (None, x.device_type)]


def experimental_list_devices() -> list[str]:
    return [device.name for device in list_logical_devices()]


def get_visible_devices(device_type: str | None = None) -> list[PhysicalDevice]:
    numbers = DEFAULT_CONFIG.gpu_options.visible_device_list
    gpus = {} if DEFAULT_CONFIG.device_count.get("GPU") == 0 else _gpus()
    visible = [device for device, gpu in gpus.items() if not numbers or str(gpu.index) in numbers.split(",")]
    return [device for device in (_CPU, *visible) if device_type in (None, device.device_type)]


def set_visible_devices(devices: Any, device_type: str | None = None) -> None:
    """Hide all other GPUs. The CPU is always visible."""
    listed = [devices] if isinstance(devices, PhysicalDevice) else list(devices)
    if strangers := set(listed) - set(list_physical_devices(device_type)):
        raise ValueError(f"{strangers.pop()!r} is not one of list_physical_devices({device_type!r}).")
    if device_type in (None, "GPU"):
        numbers = [str(_gpu(device).index) for device in listed if device != _CPU]
        DEFAULT_CONFIG.gpu_options.visible_device_list = ",".join(numbers)
        DEFAULT_CONFIG.device_count["GPU"] = len(numbers)


def get_memory_growth(device: PhysicalDevice) -> bool:
    _gpu(device)
    return DEFAULT_CONFIG.gpu_options.allow_growth


def set_memory_growth(device: PhysicalDevice, enable: bool) -> None:
    """Set `allow_growth`. A GPU's memory is taken as it is needed in any case."""
    _gpu(device)
    DEFAULT_CONFIG.gpu_options.allow_growth = enable


def get_virtual_device_configuration(device: PhysicalDevice) -> list[VirtualDeviceConfiguration] | None:
    return _virtual.get(device)


def set_virtual_device_configuration(
    device: PhysicalDevice, virtual_devices: Sequence[VirtualDeviceConfiguration]
) -> None:
    """Make the CPU appear as several, or limit the memory of a GPU. The same share then limits every GPU."""
    limits = [each.memory_limit for each in virtual_devices]
    if not limits or any((limit is None) != (device == _CPU) for limit in limits):
        raise ValueError("A CPU's virtual devices have no memory_limit, and a GPU's must have one.")
    if device == _CPU:
        DEFAULT_CONFIG.device_count["CPU"] = len(limits)
    elif len(limits) > 1:
        raise NotImplementedError("rtensor cannot split a GPU into several virtual devices.")
    else:
        DEFAULT_CONFIG.gpu_options.per_process_gpu_memory_fraction = limits[0] * 2**20 / _gpu(device).memory  # type: ignore[operator]
    _virtual[device] = list(virtual_devices)


def get_soft_device_placement() -> bool:
    return DEFAULT_CONFIG.allow_soft_placement


def set_soft_device_placement(enabled: bool) -> None:
    DEFAULT_CONFIG.allow_soft_placement = enabled


def get_log_device_placement() -> bool:
    return DEFAULT_CONFIG.log_device_placement


def set_log_device_placement(enabled: bool) -> None:
    DEFAULT_CONFIG.log_device_placement = enabled


def get_intra_op_parallelism_threads() -> int:
    return DEFAULT_CONFIG.intra_op_parallelism_threads


def set_intra_op_parallelism_threads(num_threads: int) -> None:
    DEFAULT_CONFIG.intra_op_parallelism_threads = num_threads


def get_inter_op_parallelism_threads() -> int:
    return DEFAULT_CONFIG.inter_op_parallelism_threads


def set_inter_op_parallelism_threads(num_threads: int) -> None:
    DEFAULT_CONFIG.inter_op_parallelism_threads = num_threads
