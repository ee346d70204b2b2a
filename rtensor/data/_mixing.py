"""Datasets of random numbers, and those that draw on several others."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rtensor._engine.core import dtypes
from rtensor._engine.core.dtypes import float32, int64
from rtensor._engine.core.errors import InvalidArgumentError, OpError
from rtensor._engine.core.opdef import Input
from rtensor._engine.ops import constants, stateless
from rtensor._engine.ops.arithmetic import div_no_nan
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.elementary import log
from rtensor._engine.ops.gathering import gather, one_hot
from rtensor._engine.ops.reductions import reduce_max
from rtensor._engine.ops.shapes import size
from rtensor._engine.runtime.resources import OPAQUE
from rtensor.data._scanning import Transformation, scan
from rtensor.data._shuffling import random_words, seed_tensors
from rtensor.data._structure import Spec, covering
from rtensor.data.dataset import Dataset, made
from rtensor.data.streams import Items, Source, Visit, counts, register_dataset

#: How many of each class `rejection_resample` supposes that it has seen at the start.
_PRIOR_COUNT = 10.0


def _directed(selector: Source, *sources: Source) -> Source:
    def open(visit: Visit) -> Items:
        live = {n: source.elements(visit.cut_short().branch(n + 1)) for n, source in enumerate(sources)}
        for choice in selector.elements(visit.cut_short().branch(0)):
            if isinstance(choice, OpError):
                yield choice
            elif not 0 <= (number := int(choice[0])) < len(sources):
                yield InvalidArgumentError(None, None, f"Dataset {number} was chosen, but there are {len(sources)}.")
            elif number in live and (item := next(live[number], None)) is not None:
                yield item
            elif live.pop(number, None) and not live:
                return

    return Source(open)


register_dataset(
    "RandomDataset", counts("seed", "seed2"),
    lambda *seeds: Source(lambda visit: zip(map(np.int64, random_words(*map(int, seeds))))),
    "ExperimentalRandomDataset",
)  # fmt: skip
register_dataset(
    "DirectedInterleaveDataset",
    [Input("selector_input_dataset", OPAQUE), Input("data_input_datasets", OPAQUE, is_list=True)], _directed,
    "ExperimentalDirectedInterleaveDataset",
)  # fmt: skip


class RandomDataset(Dataset):
    """Random 32-bit numbers as int64, without end."""

    def __init__(self, seed: int | None = None) -> None:
        vars(self).update(vars(made("RandomDataset", Spec(int64, ()), *seed_tensors(seed))))


def choose_from_datasets(datasets: Sequence[Dataset], choice_dataset: Dataset) -> Dataset:
    """For each number in `choice_dataset`, the next element of that dataset, unless it has ended."""
    if choice_dataset.element_spec != Spec(int64, ()):
        raise TypeError(f"choice_dataset must hold scalars of int64, not {choice_dataset.element_spec}.")
    specs = covering(*(dataset.element_spec for dataset in datasets))
    return made("DirectedInterleaveDataset", specs, choice_dataset, list(datasets))


def sample_from_datasets(datasets: Sequence[Dataset], weights: Any = None, seed: int | None = None) -> Dataset:
    """Each element comes from a random one of `datasets`. `weights` is a vector, or a dataset of vectors."""

    def choice(chances: Any, seeds: Any) -> Any:
        return stateless.stateless_multinomial(log(chances)[None], 1, seeds)[0, 0]

    if not isinstance(weights, Dataset):
        chances = convert([1.0] * len(datasets) if weights is None else weights, name="weights")
        if not chances.dtype.is_floating:
            raise TypeError(f"The weights must be floats, not {chances.dtype.name}.")
        chances.shape.assert_is_compatible_with([len(datasets)])
        weights = Dataset.from_tensors(chances).repeat()
    draws = Dataset.zip((weights, RandomDataset(seed).batch(2)))
    return choose_from_datasets(datasets, draws.map(choice))


def rejection_resample(
    class_func: Callable[..., Any], target_dist: Any, initial_dist: Any = None, seed: int | None = None
) -> Transformation:
    """Pairs of a class and an element, of which enough are dropped for the classes to come as in `target_dist`."""

    def transform(dataset: Dataset) -> Dataset:
        target = cast(target_dist, float32)

        def judged(seen: Any, draw: Any) -> Any:
            (label, element), word = draw
            if initial_dist is None:
                seen += one_hot(label, size(target), dtype=seen.dtype)
            ratios = div_no_nan(target, cast(seen, float32))
            is_kept = cast(word, float32) / 2**32 * reduce_max(ratios) < gather(ratios, label)
            return seen, (is_kept, (label, element))

        seen = constants.ones_like(target) * _PRIOR_COUNT if initial_dist is None else initial_dist
        spreads = type(dataset.element_spec) is tuple
        labelled = dataset.map(lambda *parts: (class_func(*parts), parts if spreads else parts[0]))
        draws = Dataset.zip((labelled, RandomDataset(seed))).apply(scan(cast(seen, dtypes.float64), judged))
        return draws.filter(lambda is_kept, _: is_kept).map(lambda _, pair: pair)

    return transform
