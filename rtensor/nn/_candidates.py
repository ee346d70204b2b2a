"""Drawing classes to set against the true ones, with TensorFlow's numbers.

A sampler returns the classes, and how often each true class and each drawn one is expected among them.
"""

from __future__ import annotations

import functools
import math
import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.attr import Attr
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.errors import Refusal, reject_unsupported
from rtensor._engine.core.opdef import Input, OpDef, register
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import casts, constants, logic, shapes
from rtensor._engine.ops.build import convert, create
from rtensor._engine.ops.philox import Stream
from rtensor._engine.ops.seeds import initial_state, seed_attrs
from rtensor._engine.ops.shape_rules import merged, with_rank
from rtensor._formats.records import input_files

#: What an accidental hit adds to its logit.
HIT_PENALTY = float(np.finfo(np.float32).min)
_BLOCKS_PER_CLASS = 512


class _Distribution(NamedTuple):
    draw: Callable[[Array, Array], Array]  # a class from each pair of words
    probability: Callable[[Array], Array]
    support: int


def _uniform(range_max: int) -> _Distribution:
    return _Distribution(
        lambda low, high: (high << 32 | low) % range_max, lambda ids: np.full(ids.shape, 1 / range_max), range_max
    )


def _log_uniform(range_max: int) -> _Distribution:
    width = math.log1p(range_max)

    def draw(high: Array, low: Array) -> Any:
        fractions = ((high & 0xFFFFF) << 32 | low) / 2**52
        return (np.exp(fractions * width).astype(np.int64) - 1) % range_max

    return _Distribution(draw, lambda ids: np.log((ids + 2.0) / (ids + 1.0)) / width, range_max)


def _alias_table(weights: Array) -> tuple[Array, Array]:
    """For each class, the chance that a draw stays there, and the class that takes the rest (Vose, 1991)."""
    shares = (weights * np.float32(len(weights)) / weights.sum(dtype=np.float64)).tolist()
    aliases = list(range(len(shares)))
    poor, rich = ([index for index in aliases if (shares[index] >= 1) == is_rich] for is_rich in (False, True))
    while poor and rich:
        taker, giver = poor.pop(), rich.pop()
        aliases[taker] = giver
        shares[giver] -= 1 - shares[taker]
        (poor if shares[giver] < 1 else rich).append(giver)
    return np.array(shares, np.float32), np.array(aliases)


@functools.lru_cache(4)
def _unigram(range_max: int, distortion: float, num_reserved_ids: int, unigrams: tuple[float, ...]) -> _Distribution:
    weights = np.array([0] * num_reserved_ids + [*np.power(unigrams, distortion)], np.float32)
    if len(weights) != range_max or not (weights.min() >= 0 and 0 < weights.sum() < np.inf):
        raise Refusal(f"needs range_max={range_max} weights of 0 or more, and not all 0, but got {len(weights)}")
    (shares, aliases), probabilities = _alias_table(weights), np.append(weights / weights.cumsum()[-1], [0])

    def draw(coin: Array, slot: Array) -> Any:
        ids = (slot % range_max).astype(np.int64)
        return np.where((coin & 0x7FFFFF) / 2**23 < shares[ids], ids, aliases[ids])

    return _Distribution(draw, lambda ids: probabilities[ids.clip(-1, range_max)], int(np.count_nonzero(weights)))


def _sample(stream: Stream, distribution: _Distribution, count: int, unique: bool) -> tuple[Array, int]:
    """The classes, and how many draws it took to find them."""
    if unique and count > distribution.support:
        raise Refusal(f"cannot draw {count} distinct classes out of {distribution.support}", "Lower num_sampled.")
    tries = 2 * count if unique else count
    while True:
        drawn = distribution.draw(*stream.words(0, 2 * tries).astype(np.uint64).reshape(-1, 2).T).astype(np.int64)
        if not unique:
            return drawn, count
        if len(firsts := np.sort(np.unique(drawn, return_index=True)[1])[:count]) == count:
            return drawn[firsts], int(firsts[-1]) + 1
        tries *= 4


def _shapes(true_classes: Static, num_true: int, num_sampled: int, range_max: int, **attrs: Any) -> list[Dims]:
    if min(num_true, num_sampled, range_max) < 1:
        raise Refusal(f"needs positive num_true, num_sampled and range_max, not {num_true}, {num_sampled}, {range_max}")
    return [(num_sampled,), merged(with_rank(true_classes, 2, "true_classes"), (None, num_true)), (num_sampled,)]


def _register(op_type: str, describe: Callable[..., _Distribution], **own_attrs: Attr) -> None:
    described = [name for name, declared in own_attrs.items() if declared.is_passed]

    def kernel(xp: Any, state: Array, true_classes: Array, num_sampled: int, unique: bool, **attrs: Any) -> list[Array]:
        stream, distribution = Stream(state), describe(attrs["range_max"], *(attrs[key] for key in described))
        sampled, tries = _sample(stream, distribution, num_sampled, unique)
        chances = (distribution.probability(ids).astype(np.float32) for ids in (true_classes, sampled))
        counts = [p * tries if tries == num_sampled else -np.expm1(tries * np.log1p(-p)) for p in chances]
        return [stream.state_after(_BLOCKS_PER_CLASS * num_sampled), sampled, *counts]

    register(OpDef(
        op_type, (Input("true_classes", dtypes.int64),), _shapes, kernel,
        outputs=(dtypes.int64, dtypes.float32, dtypes.float32), initial_state=initial_state, has_effects=True,
        is_repeatable=True,
        attrs={
            "num_true": attr.int, "num_sampled": attr.int, "unique": attr.bool, "range_max": attr.int, **own_attrs,
            **attr.SEEDS,
        },
        output_names=("sampled_candidates", "true_expected_count", "sampled_expected_count"),
    ))  # fmt: skip


_register("UniformCandidateSampler", _uniform)
_register("LogUniformCandidateSampler", _log_uniform)
_register(
    "FixedUnigramCandidateSampler", _unigram, vocab_file=attr.string("").fixed, distortion=attr.float(1.0),
    num_reserved_ids=attr.int(0), num_shards=attr.int(1).fixed, shard=attr.int(0).fixed, unigrams=attr.floats(()),
)  # fmt: skip


class Candidates(NamedTuple):
    sampled_candidates: Tensor
    true_expected_count: Tensor
    sampled_expected_count: Tensor


def _draw(op_type: str, given: dict[str, Any], **attrs: Any) -> Candidates:
    attrs |= {key: int(given[key]) for key in ("num_true", "num_sampled", "range_max")} | seed_attrs(given["seed"])
    return Candidates(
        *create(op_type, given["true_classes"], name=given["name"], unique=bool(given["unique"]), **attrs).outputs
    )


def uniform_candidate_sampler(
    true_classes: Any,
    num_true: int,
    num_sampled: int,
    unique: bool,
    range_max: int,
    seed: int | None = None,
    name: str | None = None,
) -> Candidates:
    """Draw classes below `range_max`, all equally often."""
    return _draw("UniformCandidateSampler", locals())


def log_uniform_candidate_sampler(
    true_classes: Any,
    num_true: int,
    num_sampled: int,
    unique: bool,
    range_max: int,
    seed: int | None = None,
    name: str | None = None,
) -> Candidates:
    """Draw classes by Zipf's law, which suits words that are numbered from the commonest down."""
    return _draw("LogUniformCandidateSampler", locals())


def fixed_unigram_candidate_sampler(
    true_classes: Any,
    num_true: int,
    num_sampled: int,
    unique: bool,
    range_max: int,
    vocab_file: str = "",
    distortion: float = 1.0,
    num_reserved_ids: int = 0,
    num_shards: int = 1,
    shard: int = 0,
    unigrams: Sequence[float] = (),
    seed: int | None = None,
    name: str | None = None,
) -> Candidates:
    """Draw classes in proportion to `unigrams ** distortion`. The first `num_reserved_ids` are never drawn.

    In place of `unigrams`, `vocab_file` may have a line for each class, whose last field after a comma is the count.
    """
    reject_unsupported("fixed_unigram_candidate_sampler", num_shards=num_shards != 1, shard=shard != 0)
    if vocab_file:
        if len(unigrams):
            raise ValueError("Give vocab_file or unigrams, not both.")
        unigrams = [float(line.rpartition(b",")[2]) for line in input_files.lines(os.fsdecode(vocab_file)) if line]
    attrs = {
        "unigrams": tuple(map(float, unigrams)),
        "distortion": float(distortion),
        "num_reserved_ids": int(num_reserved_ids),
    }
    return _draw("FixedUnigramCandidateSampler", locals(), **attrs)


def _labels(true_classes: Any, num_true: int) -> Tensor:
    labels = convert(true_classes)
    labels.shape.assert_is_compatible_with([None, num_true])
    return labels


def all_candidate_sampler(
    true_classes: Any, num_true: int, num_sampled: int, unique: bool, seed: int | None = None, name: str | None = None
) -> Candidates:
    """Every class below `num_sampled`, once."""
    with name_scope(name, "AllCandidateSampler", [true_classes]):
        labels = _labels(true_classes, num_true)
        counts = constants.ones_like(labels, dtypes.float32), constants.ones([num_sampled])
        return Candidates(constants.range(num_sampled, dtype=dtypes.int64), *counts)


def hits(true_classes: Any, sampled: Any) -> Any:
    """[row, true class, candidate]: whether the two are the same."""
    return logic.equal(shapes.expand_dims(true_classes, -1), sampled)


def compute_accidental_hits(
    true_classes: Any, sampled_candidates: Any, num_true: int, seed: int | None = None, name: str | None = None
) -> tuple[Tensor, Tensor, Tensor]:
    """Where a candidate is one of a row's true classes: the row, its place, and what to add to its logit."""
    with name_scope(name, "ComputeAccidentalHits", [true_classes, sampled_candidates]):
        found = logic.where(hits(_labels(convert(true_classes, dtypes.int64), num_true), sampled_candidates))
        return casts.cast(found[:, 0], dtypes.int32), found[:, 2], constants.fill(shapes.shape(found)[:1], HIT_PENALTY)
