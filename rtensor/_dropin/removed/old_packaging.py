"""What libraries ask of `pkg_resources` and `distutils`: versions, and their own data files."""

from __future__ import annotations

import functools
import importlib
import importlib.metadata
import re
from pathlib import Path
from typing import IO, NamedTuple

from packaging.requirements import Requirement
from packaging.version import Version


class DistributionNotFound(Exception):
    pass


class VersionConflict(Exception):
    pass


class Distribution(NamedTuple):
    project_name: str
    version: str
    location: str

    @property
    def key(self) -> str:
        return self.project_name.lower()

    @property
    def parsed_version(self) -> Version:
        return Version(self.version)


def get_distribution(dist: str) -> Distribution:
    wanted = Requirement(dist)
    try:
        found = importlib.metadata.distribution(wanted.name)
    except importlib.metadata.PackageNotFoundError:
        raise DistributionNotFound(f"{dist} is not installed.") from None
    if not wanted.specifier.contains(found.version, prereleases=True):
        raise VersionConflict(f"{dist} is required, but version {found.version} is installed.")
    return Distribution(found.name, found.version, str(found.locate_file("")))


def require(*requirements: str) -> list[Distribution]:
    return [get_distribution(requirement) for requirement in requirements]


def iter_entry_points(group: str, name: str | None = None) -> list[importlib.metadata.EntryPoint]:
    return [point for point in importlib.metadata.entry_points(group=group) if name in (None, point.name)]


def _resource(module: str, name: str) -> Path:
    return Path(str(importlib.import_module(module).__file__)).parent / name.lstrip("/")


def resource_exists(module: str, name: str) -> bool:
    return _resource(module, name).exists()


def resource_filename(module: str, name: str) -> str:
    return str(_resource(module, name))


def resource_listdir(module: str, name: str) -> list[str]:
    return [path.name for path in _resource(module, name).iterdir()]


def resource_stream(module: str, name: str) -> IO[bytes]:
    return _resource(module, name).open("rb")


def resource_string(module: str, name: str) -> bytes:
    return _resource(module, name).read_bytes()


@functools.total_ordering
class LooseVersion:
    """Any text, compared by its runs of digits and of letters."""

    def __init__(self, vstring: str) -> None:
        self.vstring = vstring
        self.version = [int(part) if part.isdigit() else part for part in re.findall(r"\d+|[^\d.]+", vstring)]

    def __str__(self) -> str:
        return self.vstring

    def __eq__(self, other: object) -> bool:
        return self.version == LooseVersion(str(other)).version

    def __lt__(self, other: object) -> bool:
        return self.version < LooseVersion(str(other)).version


@functools.total_ordering
class StrictVersion:
    def __init__(self, vstring: str) -> None:
        self._parsed = Version(vstring)
        self.version = (*self._parsed.release, 0, 0)[:3]

    def __str__(self) -> str:
        return str(self._parsed)

    def __eq__(self, other: object) -> bool:
        return self._parsed == Version(str(other))

    def __lt__(self, other: object) -> bool:
        return self._parsed < Version(str(other))
