"""The device that nets run on. On a GPU, blobs stay there from one pass to the next, until someone reads them."""

from __future__ import annotations

import functools
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rtensor._engine.backend import cuda
from rtensor._engine.backend.cuda import DeviceArray, Gpu
from rtensor._engine.core.dtypes import float32
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.constants import placeholder
from rtensor._engine.runtime.placement import Placement
from rtensor._engine.runtime.plan import Plan
from rtensor._engine.runtime.planner import Planner, SessionState
from rtensor._engine.runtime.session import Session
from rtensor._engine.runtime.split_plan import SplitPlan
from rtensor.caffe._errors import CaffeError

_PLANS_KEPT = 64


@dataclass
class _Mode:
    index: int = 0
    wants_gpu: bool = False
    gpu: Gpu | None = None

    def settle(self) -> None:
        gpus, reason = cuda.survey() if self.wants_gpu else ([], "")
        self.gpu = next((gpu for gpu in gpus if gpu.index == self.index), None)
        if self.wants_gpu and not self.gpu:
            warnings.warn(f"Nets run on the CPU, for want of GPU {self.index}. {reason}", RuntimeWarning, stacklevel=3)


mode = _Mode()


def set_mode_cpu() -> None:
    """Run nets on the CPU from now on, as at the start."""
    mode.wants_gpu = False
    mode.settle()


def set_mode_gpu() -> None:
    """Run nets on the GPU from now on. If it is not there, they run on the CPU, after a warning that says why."""
    mode.wants_gpu = True
    mode.settle()


def set_device(device_id: int) -> None:
    """Choose the GPU that `set_mode_gpu` means."""
    mode.index = device_id
    mode.settle()


class Runner:
    """A graph of fixed shapes and without state, which runs on the device of the moment."""

    def __init__(self) -> None:
        self.graph = Graph()
        self._session = Session(graph=self.graph)
        self._plan_for = functools.lru_cache(_PLANS_KEPT)(_plan_on_gpu)

    def run(self, fetches: Sequence[Tensor], feeds: Mapping[Tensor, Any]) -> list[Any]:
        """The feeds may be anywhere. The results are on that device."""
        if not (gpu := mode.gpu) or not fetches:
            return self._session.run(list(fetches), feeds)  # type: ignore[no-any-return]
        plan = self._plan_for(gpu, tuple(fetches), tuple(feeds))
        return plan.run_explained(*(on_device(array) for array in feeds.values()))


def on_device(array: Any) -> Any:
    """The array as a run takes it in the present mode."""
    try:
        return mode.gpu.upload(array) if mode.gpu and not is_on_device(array) else array
    except (MemoryError, cuda.Failure) as error:
        raise CaffeError(f"A blob of {array.size:,} numbers cannot go to the GPU. {error}") from None


def is_on_device(array: Any) -> bool:
    return type(array) is DeviceArray and array.gpu is mode.gpu


def _plan_on_gpu(gpu: Gpu, fetches: Sequence[Tensor], fed: Sequence[Tensor]) -> Plan | SplitPlan:
    placement = Placement(dict.fromkeys(fetches[0].graph.get_operations(), gpu), ends=gpu)
    return Planner(fetches, fed, SessionState(0), placement).compiled([tensor._dims for tensor in fed]).plan


def added(x: Any, y: Any) -> Any:
    """The sum of two arrays of one shape."""
    runner, terms, total = _adder(x.shape)
    return runner.run([total], dict(zip(terms, (x, y), strict=True)))[0]


@functools.lru_cache(_PLANS_KEPT)
def _adder(shape: tuple[int, ...]) -> tuple[Runner, list[Tensor], Tensor]:
    runner = Runner()
    with runner.graph.as_default():
        terms = [placeholder(float32, shape) for _ in range(2)]
        return runner, terms, terms[0] + terms[1]
