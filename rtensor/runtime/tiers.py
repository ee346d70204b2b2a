"""When a plan is worth compiling.

The choice goes by counts of runs, ops and elements, never by the clock or the state of the cache, so that a program
switches tier at the same step every time, and repeats bit for bit.
"""

import math
import os
from collections.abc import Collection
from typing import Literal, cast, get_args

from rtensor.passes.fuse import Member

Policy = Literal["auto", "always", "never"]

#: A plan for exact shapes costs about as much to build as this many runs of the general plan.
RUNS_BEFORE_SPECIALIZING = 16

# Rough costs in nanoseconds. Only their ratios matter.
_NUMPY_CALL, _NUMPY_ELEMENT = 1_500, 0.6
_COMPILE_START, _COMPILE_NODE = 700e6, 12e6


def jit_policy() -> Policy:
    policy = os.environ.get("RTENSOR_JIT", "").strip().lower() or "auto"
    if policy not in get_args(Policy):
        raise ValueError(f"RTENSOR_JIT must be auto, always or never, not {policy!r}.")
    return cast(Policy, policy)


def runs_before_compiling(members: Collection[Member]) -> float:
    """After how many runs NumPy has spent as long on these nodes as compiling them will take."""
    if not members:
        return math.inf
    per_run = sum(_NUMPY_CALL + _NUMPY_ELEMENT * math.prod(member.space) for member in members)
    return math.ceil((_COMPILE_START + _COMPILE_NODE * len(members)) / per_run)
