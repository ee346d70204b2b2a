"""The passes that make a plan's graph, in order, each with the plans that it is for.

A run's graph comes from `passes/lower.py`, and goes through `prepare`. If the run calls user code, a queue or the file
system, `passes/split.py` then cuts it in two. The whole, or each part, goes through `finish`.
"""

from __future__ import annotations

import enum
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

from rtensor._engine.compiler.assignments import commit_assignments
from rtensor._engine.compiler.decompose import decompose, decompose_for_gpu
from rtensor._engine.compiler.dense_lists import use_buffers
from rtensor._engine.compiler.devices import DevicePolicy, assign_devices
from rtensor._engine.compiler.eliminations import share_factors
from rtensor._engine.compiler.fuse import GroupCompiler, compile_groups
from rtensor._engine.compiler.loop_products import accumulate_products, narrow_products
from rtensor._engine.compiler.picks import use_picks
from rtensor._engine.compiler.polygammas import fix_polygamma_orders
from rtensor._engine.compiler.sequences import unstack_sequences
from rtensor._engine.compiler.sparse_updates import rewrite_sparse_updates
from rtensor._engine.compiler.sums import chain_long_sums, join_slice_gradients, multiply_repeats
from rtensor._engine.passes.bodies import trim_bodies
from rtensor._engine.passes.fold import fold_constants
from rtensor._engine.passes.graph import Node, PlanGraph, Value
from rtensor._engine.passes.hoist import hoist_invariants
from rtensor._engine.passes.layouts import read_by_columns
from rtensor._engine.passes.merge import merge_duplicates
from rtensor._engine.passes.parts import Part
from rtensor._engine.passes.patch import patch_in_place
from rtensor._engine.passes.prune import prune
from rtensor._engine.passes.simplify import simplify
from rtensor._engine.runtime.control import Meter, give_kernels

Pass: TypeAlias = Callable[[PlanGraph], None]


class Tier(enum.Flag):
    """A plan runs on NumPy, or is compiled for the CPU, or has ops on a GPU."""

    NUMPY, CPU, GPU = 1, 2, 4


NUMPY, CPU, GPU = Tier


class Target(NamedTuple):
    """What a plan is made for."""

    tier: Tier
    #: It counts the work of the loops that stay on NumPy.
    meter: Meter
    #: Why a node cannot be compiled, if it cannot.
    obstacle: Callable[[Node], str | None] = lambda node: None
    #: Who compiles a node, once it has its device.
    compiler_of: Callable[[Node], GroupCompiler | None] = lambda node: None
    devices: DevicePolicy = DevicePolicy({})
    #: Where the groups of a timed plan note their times.
    parts: list[Part] | None = None


def optimize(graph: PlanGraph) -> None:
    """The passes for every plan. They run again after those that add many nodes."""
    for improve in (fold_constants, prune, simplify, merge_duplicates, prune):
        improve(graph)
    if any(node.bodies for node in graph.nodes):
        trim_bodies(graph, optimize)
        prune(graph)


def prepare(graph: PlanGraph, tier: Tier, column_feeds: Sequence[Value] = ()) -> None:
    _apply(graph, tier, [
        (NUMPY | CPU | GPU, optimize),
        (CPU,               partial(read_by_columns, feeds=column_feeds)),
    ])  # fmt: skip


def finish(graph: PlanGraph, target: Target) -> PlanGraph:
    _apply(graph, target.tier, [
        (CPU | GPU,         _in_bodies_too(rewrite_sparse_updates)),
        (GPU,               _in_bodies_too(partial(decompose_for_gpu, is_for_gpu=target.devices.requested_gpu))),
        (CPU | GPU,         _in_bodies_too(decompose)),
        (CPU | GPU,         _in_bodies_too(use_picks)),
        (CPU | GPU,         _in_bodies_too(fix_polygamma_orders)),
        (CPU,               _in_bodies_too(join_slice_gradients)),
        (CPU | GPU,         _in_bodies_too(chain_long_sums)),
        (CPU,               _in_bodies_too(multiply_repeats)),
        (CPU,               _in_bodies_too(narrow_products)),
        (CPU,               _in_bodies_too(accumulate_products)),
        (CPU,               _in_bodies_too(share_factors)),
        (CPU,               hoist_invariants),
        (CPU,               unstack_sequences),
        (CPU | GPU,         optimize),
        (CPU | GPU,         partial(use_buffers, optimize=optimize, obstacle=target.obstacle)),
        (CPU | GPU,         commit_assignments),
        (NUMPY | CPU | GPU, partial(give_kernels, meter=target.meter, obstacle=target.obstacle)),
        (GPU,               partial(assign_devices, policy=target.devices)),
        (CPU | GPU,         partial(compile_groups, compiler_of=target.compiler_of, parts=target.parts)),
        (NUMPY | CPU | GPU, patch_in_place),
    ])  # fmt: skip
    return graph


def _apply(graph: PlanGraph, tier: Tier, passes: Sequence[tuple[Tier, Pass]]) -> None:
    for tiers, run in passes:
        if tier in tiers:
            run(graph)


def _in_bodies_too(run: Pass) -> Pass:
    def run_everywhere(graph: PlanGraph) -> None:
        run(graph)
        for body in (body for node in graph.nodes for body in node.bodies):
            run_everywhere(body)

    return run_everywhere
