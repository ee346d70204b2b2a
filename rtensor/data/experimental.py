"""`tf.data.experimental`, which `tf.contrib.data` shows too. The transformations are for `Dataset.apply`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

from rtensor._engine.core import dtypes
from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.ops.build import convert
from rtensor.data._file_datasets import CsvDataset
from rtensor.data._grouping import bucket_by_sequence_length, group_by_window
from rtensor.data._scanning import scan
from rtensor.data._sql import SqlDataset
from rtensor.data._transforms import AUTOTUNE
from rtensor.data.csv_batches import make_csv_dataset
from rtensor.data.dataset import Dataset, made

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.data._cardinality import (
        INFINITE_CARDINALITY as INFINITE_CARDINALITY, UNKNOWN_CARDINALITY as UNKNOWN_CARDINALITY,
        cardinality as cardinality,
    )
    from rtensor.data._example_batches import (
        dense_to_sparse_batch as dense_to_sparse_batch, make_batched_features_dataset as make_batched_features_dataset,
        parse_example_dataset as parse_example_dataset,
    )
    from rtensor.data._mixing import (
        RandomDataset as RandomDataset, choose_from_datasets as choose_from_datasets,
        rejection_resample as rejection_resample, sample_from_datasets as sample_from_datasets,
    )
    from rtensor.data._options import (
        DistributeOptions as DistributeOptions, MapVectorizationOptions as MapVectorizationOptions,
        OptimizationOptions as OptimizationOptions, ThreadingOptions as ThreadingOptions,
    )
    from rtensor.data._scanning import (
        Reducer as Reducer, group_by_reducer as group_by_reducer, take_while as take_while,
        unique as unique,
    )
    from rtensor.data._single_elements import (
        Optional as Optional, TFRecordWriter as TFRecordWriter, get_next_as_optional as get_next_as_optional,
        get_single_element as get_single_element,
    )
    from rtensor.data._specs import (
        RaggedTensorStructure as RaggedTensorStructure, SparseTensorStructure as SparseTensorStructure,
        TensorArrayStructure as TensorArrayStructure, TensorStructure as TensorStructure, from_variant as from_variant,
        get_structure as get_structure, to_variant as to_variant,
    )
    from rtensor._engine.core import specs as _type_specs
    from rtensor.data import _single_elements, _specs

    DatasetStructure = _specs.DatasetSpec
    OptionalStructure = _single_elements.OptionalSpec
    Structure = _type_specs.TypeSpec
# isort: on
# fmt: on

__all__ = [
    "AUTOTUNE",
    "Counter",
    "CsvDataset",
    "SqlDataset",
    "bucket_by_sequence_length",
    "copy_to_device",
    "enumerate_dataset",
    "group_by_window",
    "ignore_errors",
    "make_csv_dataset",
    "map_and_batch",
    "map_and_batch_with_legacy_function",
    "parallel_interleave",
    "prefetch_to_device",
    "scan",
    "shuffle_and_repeat",
    "unbatch",
]

_Transformation: TypeAlias = Callable[[Dataset], Dataset]


def Counter(start: Any = 0, step: Any = 1, dtype: Any = dtypes.int64) -> Dataset:
    """`start`, `start + step` and so on, without end."""
    start, step = (convert(x, dtypes.as_dtype(dtype)) for x in (start, step))
    return Dataset.from_tensors(0).repeat().apply(scan(start, lambda count, _: (count + step, count)))


def copy_to_device(target_device: str, source_device: str = "/cpu:0") -> _Transformation:
    """The same elements. A run copies each to the device that uses it."""
    return lambda dataset: dataset


def enumerate_dataset(start: int = 0) -> _Transformation:
    return lambda dataset: dataset.enumerate(start)


def ignore_errors() -> _Transformation:
    """Drop each element whose making failed."""
    return lambda dataset: made("IgnoreErrorsDataset", dataset.element_spec, dataset)


def map_and_batch(
    map_func: Callable[..., Any],
    batch_size: int,
    num_parallel_batches: int | None = None,
    drop_remainder: bool = False,
    num_parallel_calls: int | None = None,
) -> _Transformation:
    return lambda dataset: dataset.map(map_func, num_parallel_calls or 1).batch(batch_size, drop_remainder)


map_and_batch_with_legacy_function = map_and_batch


def parallel_interleave(
    map_func: Callable[..., Dataset],
    cycle_length: int,
    block_length: int = 1,
    sloppy: bool = False,
    buffer_output_elements: int | None = None,
    prefetch_input_elements: int | None = None,
) -> _Transformation:
    return lambda dataset: dataset.interleave(map_func, cycle_length, block_length)


def prefetch_to_device(device: str, buffer_size: int | None = None) -> _Transformation:
    """The same elements. A run copies each to the device that uses it."""
    return lambda dataset: dataset.prefetch(AUTOTUNE if buffer_size is None else buffer_size)


def shuffle_and_repeat(buffer_size: int, count: int | None = None, seed: int | None = None) -> _Transformation:
    return lambda dataset: dataset.shuffle(buffer_size, seed).repeat(count)


def unbatch() -> _Transformation:
    return Dataset.unbatch


declare_names(__name__)
