"""How large a tensor may be. `docs/limits.md` states these."""

import ctypes
import math
import os
import sys

from rtensor._engine.core.dims import Dims, is_known, show
from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.errors import Refusal, ResourceExhaustedError


def _physical_memory() -> int:
    if sys.platform == "win32":
        status = (ctypes.c_uint64 * 8)(64)  # a MEMORYSTATUSEX: its own size, and in the next word the total
        if not ctypes.windll.kernel32.GlobalMemoryStatusEx(status):
            raise ctypes.WinError()
        return int(status[1])
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


MOST_AXES = 64  # NumPy's limit
MOST_PARTS = 1_000_000
MOST_ITEMS = 50_000_000
#: A system may grant more than it has, and then swap without end once it is written to.
MEMORY = _physical_memory()


def check_rank(rank: int) -> None:
    if rank > MOST_AXES:
        raise Refusal(f"would make a tensor of rank {rank}, but the limit is {MOST_AXES}")


def check_parts(count: int) -> None:
    """For an op that cuts its input into this many outputs."""
    if count > MOST_PARTS:
        raise Refusal(f"would make {count:,} tensors, but the limit is {MOST_PARTS:,}")


def _bytes_of(dims: tuple[int, ...], dtype: DType) -> int:
    """The size in bytes. That of an empty array is 0, unless its other axes overflow NumPy's count."""
    size = math.prod(filter(None, dims)) * dtype.size
    return 0 if 0 in dims and size <= sys.maxsize else size


def check_size(dims: Dims, dtype: DType) -> None:
    if is_known(dims) and _bytes_of(dims, dtype) > MEMORY:
        memory = f"the {MEMORY / 2**30:.1f} GiB of memory that this machine has"
        raise Refusal(f"cannot fit {dtype.name} of shape {show(dims)} into {memory}", kind=ResourceExhaustedError)


def check_items(count: int) -> None:
    """For a `TensorArray` whose items are all to be listed, gaps too."""
    if count > MOST_ITEMS:
        raise Refusal(f"would list {count:,} items, but the limit is {MOST_ITEMS:,}", kind=ResourceExhaustedError)
