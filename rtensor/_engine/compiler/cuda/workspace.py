"""What the programs on one GPU have in common: scratch memory, pinned memory, constants and compiled kernels."""

from __future__ import annotations

import functools
import hashlib
import weakref
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from rtensor._engine.backend import cuda
from rtensor._engine.backend.cuda import DeviceArray, Gpu
from rtensor._engine.compiler import cache
from rtensor._engine.compiler.cuda import launches
from rtensor._engine.core.static import Array

_BYTE = np.dtype(np.uint8)
#: NVRTC takes some 60 ms to start on a text, and slows down on a very long one. Threads share the texts.
_LAUNCHES_PER_TEXT = 8

_workspaces: weakref.WeakValueDictionary[Gpu, Workspace] = weakref.WeakValueDictionary()


def workspace_of(gpu: Gpu) -> Workspace:
    """It goes, with its memory, when the last program that holds it does."""
    return _workspaces.get(gpu) or _workspaces.setdefault(gpu, Workspace(gpu))


class Workspace:
    """Whoever uses it holds its GPU."""

    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu
        self.scratch, self.pinned = gpu.empty((0,), _BYTE), np.empty(0, _BYTE)
        #: How often one of those two has been replaced.
        self.generation = 0
        self._kernels: dict[str, Any] = {}
        self._constants: weakref.WeakValueDictionary[int, DeviceArray] = weakref.WeakValueDictionary()

    def make_room(self, device_bytes: int, host_bytes: int) -> None:
        if self.scratch.shape[0] < device_bytes:
            self.generation += 1
            self.scratch = self._gpu.empty((0,), _BYTE)
            self._gpu.release_spare_memory()  # a smaller array in the old block would keep all of it taken
            self.scratch = self._gpu.empty((device_bytes,), _BYTE)
        if len(self.pinned) < host_bytes:
            self.generation += 1
            self.pinned = self._gpu.pinned(host_bytes)

    def constant(self, array: Array) -> DeviceArray:
        """Plans for other shapes share the copy. The caller keeps `array` alive for as long as the result."""
        return self._constants.get(id(array)) or self._constants.setdefault(id(array), self._gpu.upload(array))

    def kernels(self, sources: Mapping[str, str]) -> Mapping[str, Any]:
        """The kernels of these names, among others. Each is compiled once per machine."""
        missing = [name for name in sources if name not in self._kernels]
        batches = [missing[at : at + _LAUNCHES_PER_TEXT] for at in range(0, len(missing), _LAUNCHES_PER_TEXT)]
        texts = ["\n".join([launches.preamble(), *map(sources.__getitem__, names)]) for names in batches]
        with ThreadPoolExecutor() as pool:
            for names, code in zip(batches, pool.map(self._compiled, texts), strict=True):
                self._kernels.update(zip(names, self._gpu.load(code, names), strict=True))
        return self._kernels

    def _compiled(self, text: str) -> bytes:
        capability = self._gpu.capability
        key = hashlib.sha256(f"{cuda.compiler_version()} {capability} {text}".encode()).hexdigest()
        return cache.fetch(key, functools.partial(cuda.compile_source, text, capability))
