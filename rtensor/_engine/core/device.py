"""Device strings such as `/job:worker/task:1/device:GPU:0`."""

from __future__ import annotations

from typing import Any

_FIELDS = ("job", "replica", "task", "device_type", "device_index")


class DeviceSpec:
    """A device string in parts, any of which may be left open."""

    def __init__(
        self,
        job: str | None = None,
        replica: int | None = None,
        task: int | None = None,
        device_type: str | None = None,
        device_index: int | None = None,
    ) -> None:
        self.job = job
        self.replica = replica
        self.task = task
        self.device_type = device_type.upper() if device_type in ("cpu", "gpu") else device_type
        self.device_index = device_index

    @classmethod
    def from_string(cls, spec: str | None) -> DeviceSpec:
        parts: dict[str, Any] = {}
        for part in filter(None, (spec or "").split("/")):
            match part.split(":"):
                case ["job", job]:
                    parts["job"] = job
                case ["replica" | "task" as key, number]:
                    parts[key] = int(number)
                case ["device", kind, *index] | ["cpu" | "gpu" | "CPU" | "GPU" as kind, *index] if len(index) < 2:
                    parts["device_type"] = kind
                    parts["device_index"] = None if index in ([], ["*"]) else int(index[0])
                case _:
                    raise ValueError(f"Unknown attribute '{part}' in the device string '{spec}'.")
        return cls(**parts)

    def to_string(self) -> str:
        text = "".join(f"/{key}:{value}" for key in _FIELDS[:3] if (value := getattr(self, key)) is not None)
        if self.device_type is not None:
            text += f"/device:{self.device_type}:{'*' if self.device_index is None else self.device_index}"
        return text

    def parse_from_string(self, spec: str) -> DeviceSpec:
        """Take all parts from a string."""
        vars(self).update(vars(self.from_string(spec)))
        return self

    def merge_from(self, dev: DeviceSpec) -> None:
        """Take the parts that `dev` sets."""
        vars(self).update(vars(self.make_merged_spec(dev)))

    def replace(self, **kwargs: Any) -> DeviceSpec:
        return DeviceSpec(**vars(self) | kwargs)

    def make_merged_spec(self, dev: DeviceSpec) -> DeviceSpec:
        """A copy in which every part that `dev` sets takes its value from there."""
        return self.replace(**{key: value for key, value in vars(dev).items() if value is not None})

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DeviceSpec) and self.to_string() == other.to_string()

    def __repr__(self) -> str:
        return f"<DeviceSpec '{self.to_string()}'>"

    def __hash__(self) -> int:
        return hash(self.to_string())
