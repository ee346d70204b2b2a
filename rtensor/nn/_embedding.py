"""Looking up rows of a table that may be split over several tensors."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from rtensor._engine.core import dtypes
from rtensor._engine.core.counting import advance
from rtensor._engine.core.scopes import colocate_with, name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import arithmetic, casts, constants, dependencies, joining, logic, shapes
from rtensor._engine.ops.build import apply, convert, tensors_within
from rtensor._engine.ops.clipping import clip_by_norm
from rtensor._engine.ops.gathering import gather
from rtensor._engine.ops.partitions import dynamic_partition
from rtensor._engine.ops.reductions import reduce_sum
from rtensor._engine.ops.shape_rules import total
from rtensor._engine.variables.partitioned import PartitionedVariable


def _in_turns(ids: Tensor, shards: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    """Each id's shard and its row there, if the rows were dealt out one by one."""
    return ids % len(shards), ids // len(shards)


def _in_runs(ids: Tensor, shards: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    """Each id's shard and its row there, if the table was cut into runs, of which the first have one row more."""
    sizes = [shard.shape[0].value for shard in shards]
    if total(sizes):
        count = constants.constant(total(sizes), ids.dtype)
    else:
        found = [shapes.shape(shard)[0] if size is None else size for shard, size in zip(shards, sizes, strict=True)]
        count = reduce_sum(casts.cast(joining.stack(found), ids.dtype))
    run, longer = count // len(shards), count % len(shards)
    owners = arithmetic.maximum(ids // (run + 1), (ids - longer) // run)
    return owners, logic.where(owners < longer, ids % (run + 1), (ids - longer) % run)


_STRATEGIES: dict[str, Callable[[Tensor, Sequence[Tensor]], tuple[Tensor, Tensor]]] = {
    "mod": _in_turns,
    "div": _in_runs,
}


def _gather_from_shards(shards: Sequence[Tensor], ids: Tensor, strategy: str, name: str) -> Tensor:
    if strategy not in _STRATEGIES:
        raise ValueError(f"partition_strategy must be 'mod' or 'div', not {strategy!r}.")
    flat = shapes.reshape(ids, [-1])
    numbers = constants.range(shapes.size(flat))
    owners, rows = _STRATEGIES[strategy](flat, shards)
    owners = casts.cast(owners, dtypes.int32)
    wanted, places = dynamic_partition(rows, owners, len(shards)), dynamic_partition(numbers, owners, len(shards))
    parts, row_shape = [], shards[0].shape[1:]
    for shard, positions in zip(shards, wanted, strict=True):
        row_shape = row_shape.merge_with(shard.shape[1:])
        with colocate_with(shard):
            parts.append(gather(shard, positions))
    stitched = apply("ParallelDynamicStitch", places, parts, name=name)
    row_sizes = row_shape if row_shape.is_fully_defined() else shapes.shape(shards[0])[1:]
    result = shapes.reshape(stitched, joining.concat([shapes.shape(ids), row_sizes], 0))
    result.set_shape(ids.shape.concatenate(row_shape))
    return result


def _clipped(rows: Tensor, ids: Tensor, max_norm: Any) -> Tensor:
    if max_norm is None:
        return rows
    bounds: list[Any] = [x.shape.ndims or shapes.rank(x) for x in (ids, rows)]
    axes = constants.range(*bounds) if tensors_within(bounds) else list(range(*bounds))
    return convert(clip_by_norm(rows, max_norm, axes))


def embedding_lookup(
    params: Any,
    ids: Any,
    partition_strategy: str = "mod",
    name: str | None = None,
    validate_indices: bool = True,
    max_norm: Any = None,
) -> Tensor:
    """The rows `ids` of a table, each scaled down to `max_norm` if that is given. Indices are always validated.

    A list holds the shards of one table. Under "mod", row i is in shard `i % len(params)`; under "div", each shard
    has a run of rows.
    """
    if params is None or (isinstance(params, list | tuple) and not params):
        raise ValueError(f"embedding_lookup needs a table, or a list of its shards, but params is {params!r}.")
    params = list(params) if isinstance(params, list | PartitionedVariable) else [params]
    with name_scope(name, "embedding_lookup", [*params, ids]) as scope:
        shards = [convert(shard, name=f"params_{index}") for index, shard in enumerate(params)]
        ids = convert(ids, name="ids")
        if len(shards) > 1:
            return _clipped(_gather_from_shards(shards, ids, partition_strategy, scope), ids, max_norm)
        advance(-getattr(params[0], "_is_resource", False))  # TensorFlow gathers from a resource without reading it
        with colocate_with(shards[0]):
            rows = _clipped(gather(shards[0], ids, name=scope), ids, max_norm)
        return dependencies.identity(rows)
