"""`Dataset`: each method adds one op, whose value in a run is a `Source`."""

from __future__ import annotations

import copy
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from rtensor._engine.core import dtypes
from rtensor._engine.core.dims import Size
from rtensor._engine.core.scopes import control_dependencies, name_scope
from rtensor._engine.core.shape import TensorShape
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import arithmetic, dependencies, logic, shapes, string_parts
from rtensor._engine.ops.build import apply, convert, create, operand, tensors_within
from rtensor._engine.runtime.resources import OPAQUE
from rtensor.data import _generators, _structure, files, iterators
from rtensor.data._functions import Function, dataset_result
from rtensor.data._options import Options
from rtensor.data._shuffling import seed_tensors
from rtensor.data._structure import Nestable, Spec, carrier_attrs, flat, flat_up_to, mapped, refilled
from rtensor.data._transforms import AUTOTUNE


def made(op_type: str, specs: Any, *inputs: Any, **attrs: Any) -> Dataset:
    """The dataset of a new op, whose elements are like `specs`."""
    dataset: Dataset = Dataset._of(apply(op_type, *_as_operand([*inputs]), **attrs, **carrier_attrs(specs)), specs)
    dataset._recipe = (op_type, *inputs)
    dataset._options = tuple(options for x in inputs if isinstance(x, Dataset) for options in x._options)
    return dataset


def _as_operand(given: Any) -> Any:
    if isinstance(given, list):
        return list(map(_as_operand, given))
    return given._variant_tensor if isinstance(given, Dataset) else given


def settled_function(
    step: Callable[[Any, Any], Any], state: Any, element: Any, state_of: Callable[[Any], Any] = lambda results: results
) -> tuple[Any, Function]:
    """The specs that hold for the state in every turn, and `step(state, element)` traced for those."""
    while True:
        function = Function(step, (state, element))
        if flat(loose := _structure.covering(state, state_of(function.specs))) == flat(state):
            return state, function
        state = loose


def _int64(**values: Any) -> list[Tensor]:
    return [convert(value, dtypes.int64, name) for name, value in values.items()]


class Dataset(Nestable):
    """A sequence of elements, each a tensor or a nest of tuples and dictionaries of them."""

    _options: tuple[Options, ...] = ()
    #: The type of its op, and what `made` was given as the inputs.
    _recipe: tuple[Any, ...] = ("",)

    @staticmethod
    def from_tensors(tensors: Any) -> Dataset:
        """One element."""
        return made("TensorDataset", *_structure.encoded(tensors))

    @staticmethod
    def from_tensor_slices(tensors: Any) -> Dataset:
        """An element for each row of the tensors."""
        specs, carriers = _structure.encoded(tensors)
        if len(lengths := {spec.dims[0] for spec in flat(specs) if spec.dims} - {None}) > 1:
            raise ValueError(f"All components must have the same number of rows, but they have {sorted(lengths)}.")
        return made("TensorSliceDataset", mapped(Spec.unbatched, specs), carriers)

    @staticmethod
    def from_sparse_tensor_slices(sparse_tensor: Any) -> Dataset:
        """The indices, the values and the shape of each row."""
        return Dataset.from_tensor_slices(sparse_tensor).map(lambda row: (row.indices, row.values, row.dense_shape))

    @staticmethod
    def from_generator(
        generator: Callable[..., Any], output_types: Any, output_shapes: Any = None, args: Any = None
    ) -> Dataset:
        """What `generator(*args)` yields. It is called again for each epoch."""
        if not callable(generator):
            raise TypeError("`generator` must be callable: pass the function, not the result of calling it.")
        specs = _structure.declared(output_types, output_shapes)
        arguments = [convert(x, name="args") for x in (() if args is None else args)]
        elements = _generators.checked(generator, specs)
        return Dataset.from_tensors(0).flat_map(lambda _: made("GeneratorDataset", specs, arguments, function=elements))

    @staticmethod
    def range(*args: Any) -> Dataset:
        """Numbers of dtype int64, as Python's `range` gives them."""
        if not 1 <= len(args) <= 3:
            raise ValueError(f"Dataset.range takes one to three arguments, not {len(args)}.")
        start, stop, step = (0, args[0], 1) if len(args) == 1 else (*args, 1)[:3]
        return made("RangeDataset", Spec(dtypes.int64, ()), *_int64(start=start, stop=stop, step=step))

    @staticmethod
    def zip(datasets: Any) -> Dataset:
        """The elements of a nest of datasets side by side, as far as the shortest goes."""
        if not all(isinstance(x, Dataset) for x in flat(datasets)):
            raise TypeError("The argument to Dataset.zip must be a tuple or a dictionary of datasets. A list is not.")
        return made("ZipDataset", mapped(lambda x: x.element_spec, datasets), flat(datasets))

    @staticmethod
    def list_files(file_pattern: Any, shuffle: bool | None = None, seed: int | None = None) -> Dataset:
        """The names that match any of the patterns: shuffled, or with `shuffle=False` sorted."""
        with name_scope("list_files"):
            pattern = convert(file_pattern, dtypes.string, "file_pattern")
            names = files.matching_files(pattern)
            is_any = logic.greater(shapes.shape(names)[0], 0, name="match_not_empty")
            message = arithmetic.add(
                "No files matched pattern: ", string_parts.reduce_join(pattern, separator=", "), "message"
            )
            with control_dependencies([create("Assert", is_any, [message], summarize=1)]):
                dataset = Dataset.from_tensor_slices(names := dependencies.identity(names))
            if shuffle is None or shuffle:
                return dataset.shuffle(arithmetic.maximum(shapes.shape(names, out_type=dtypes.int64)[0], 1), seed)
            return dataset

    def concatenate(self, dataset: Dataset) -> Dataset:
        return made("ConcatenateDataset", _structure.covering(self.element_spec, dataset.element_spec), self, dataset)

    def enumerate(self, start: Any = 0) -> Dataset:
        return Dataset.zip((Dataset.range(start, dtypes.int64.max), self))

    def apply(self, transformation_func: Callable[[Dataset], Dataset]) -> Dataset:
        dataset = transformation_func(self)
        if not isinstance(dataset, Dataset):
            raise TypeError(f"`transformation_func` must return a Dataset, not {dataset!r}.")
        return dataset

    def options(self) -> Options:
        """All that `with_options` has set for this dataset and its inputs."""
        return functools.reduce(Options.merge, self._options, Options())

    def with_options(self, options: Options) -> Dataset:
        """The same elements, with more hints."""
        dataset = copy.copy(self)
        dataset._options = (self.options().merge(options),)
        if not dataset._options[0]._keeps_the_order():
            raise NotImplementedError("rtensor does not support turning off the option `shuffle_and_repeat_fusion`.")
        return dataset

    # Choosing and ordering

    def repeat(self, count: Any = None) -> Dataset:
        """`count` epochs, or without it no end of them."""
        return made("RepeatDataset", self.element_spec, self, *_int64(count=-1 if count is None else count))

    def take(self, count: Any) -> Dataset:
        return made("TakeDataset", self.element_spec, self, *_int64(count=count))

    def skip(self, count: Any) -> Dataset:
        return made("SkipDataset", self.element_spec, self, *_int64(count=count))

    def shard(self, num_shards: Any, index: Any) -> Dataset:
        return made("ShardDataset", self.element_spec, self, *_int64(num_shards=num_shards, index=index))

    def shuffle(
        self, buffer_size: Any, seed: int | None = None, reshuffle_each_iteration: bool | None = None
    ) -> Dataset:
        """Each element is drawn from a buffer of the next `buffer_size`. A seed gives TensorFlow's order."""
        reshuffles = reshuffle_each_iteration is None or bool(reshuffle_each_iteration)
        inputs = [*_int64(buffer_size=buffer_size), *seed_tensors(seed)]
        return made("ShuffleDataset", self.element_spec, self, *inputs, reshuffle_each_iteration=reshuffles)

    def cache(self, filename: Any = "") -> Dataset:
        """Keep the elements once an epoch is complete: in memory, or with `filename` on the disk that it is on."""
        return made("CacheDataset", self.element_spec, self, convert(filename, dtypes.string, "filename"))

    def prefetch(self, buffer_size: Any) -> Dataset:
        """The same elements. They are made when they are asked for."""
        size = AUTOTUNE if buffer_size is None else buffer_size
        return made("PrefetchDataset", self.element_spec, self, *_int64(buffer_size=size))

    # Batching

    def batch(self, batch_size: Any, drop_remainder: Any = False) -> Dataset:
        [size], drop = _int64(batch_size=batch_size), convert(drop_remainder, dtypes.bool, "drop_remainder")
        specs = mapped(lambda spec: spec.batched(_fixed_size(size, drop)), self.element_spec)
        return made("BatchDatasetV2", specs, self, size, drop)

    def padded_batch(
        self, batch_size: Any, padded_shapes: Any, padding_values: Any = None, drop_remainder: Any = False
    ) -> Dataset:
        """Batches whose elements are padded to `padded_shapes`, or where a size is `None` or -1, to the longest."""
        specs, [size] = flat(self.element_spec), _int64(batch_size=batch_size)
        if any(spec.value_type is not Tensor for spec in specs):
            raise TypeError("padded_batch takes dense tensors only.")
        targets = list(map(_padded_shape, flat_up_to(self.element_spec, padded_shapes), specs))
        given = [None] * len(specs) if padding_values is None else flat_up_to(self.element_spec, padding_values)
        fillers = list(map(_filler, given, specs))
        drop = convert(drop_remainder, dtypes.bool, "drop_remainder")
        sizes = (tuple(None if n == -1 else n for n in target._static.entries() or ()) for target in targets)
        batched = (Spec(spec.dtype, (_fixed_size(size, drop), *dims)) for spec, dims in zip(specs, sizes, strict=True))
        return made("PaddedBatchDatasetV2", refilled(self.element_spec, batched), self, size, targets + fillers, drop)

    def unbatch(self) -> Dataset:
        whole = self.map(lambda *parts: parts if type(self.element_spec) is tuple else parts[0])  # joins sparse batches
        return made("UnbatchDataset", mapped(Spec.unbatched, self.element_spec), whole)

    def window(self, size: Any, shift: Any = None, stride: Any = 1, drop_remainder: Any = False) -> Dataset:
        """Elements whose components are datasets, each of `size` elements that lie `stride` apart."""
        steps = _int64(size=size, shift=size if shift is None else shift, stride=stride)
        specs = mapped(lambda spec: Spec(OPAQUE, (), Dataset, spec), self.element_spec)
        return made("WindowDataset", specs, self, *steps, convert(drop_remainder, dtypes.bool, "drop_remainder"))

    # Calling functions. Each is traced once, and gets a tuple's components as its arguments.

    def map(self, map_func: Callable[..., Any], num_parallel_calls: Any = None) -> Dataset:
        function = Function(map_func, self.element_spec)
        if num_parallel_calls is None:
            return made("MapDataset", function.specs, self, function.captured, function=function)
        calls = convert(num_parallel_calls, dtypes.int32, "num_parallel_calls")
        return made("ParallelMapDataset", function.specs, self, function.captured, calls, function=function)

    def filter(self, predicate: Callable[..., Any]) -> Dataset:
        function = Function(predicate, self.element_spec)
        if function.specs not in (Spec(dtypes.bool, ()), Spec(dtypes.bool, None)):
            raise ValueError(f"`predicate` must return a scalar boolean tensor, but returns {function.specs}.")
        return made("FilterDataset", self.element_spec, self, function.captured, function=function)

    map_with_legacy_function, filter_with_legacy_function = map, filter

    def flat_map(self, map_func: Callable[..., Dataset]) -> Dataset:
        function = Function(map_func, self.element_spec)
        return made("FlatMapDataset", dataset_result(function, "flat_map"), self, function.captured, function=function)

    def interleave(
        self,
        map_func: Callable[..., Dataset],
        cycle_length: Any = -1,
        block_length: Any = 1,
        num_parallel_calls: Any = None,
    ) -> Dataset:
        """Like `flat_map`, but `cycle_length` datasets take turns to give `block_length` elements."""
        function = Function(map_func, self.element_spec)
        specs = dataset_result(function, "interleave")
        lengths = _int64(cycle_length=cycle_length, block_length=block_length)
        if num_parallel_calls is None:
            return made("InterleaveDataset", specs, self, function.captured, *lengths, function=function)
        lengths += _int64(num_parallel_calls=num_parallel_calls)
        return made("ParallelInterleaveDatasetV2", specs, self, function.captured, *lengths, function=function)

    def reduce(self, initial_state: Any, reduce_func: Callable[[Any, Any], Any]) -> Any:
        """The state after `reduce_func(state, element)` of every element."""
        with name_scope("initial_state"):
            specs, state = _structure.encoded(initial_state)
        specs, function = settled_function(reduce_func, specs, self.element_spec)
        op = create(
            "ReduceDataset", self._variant_tensor, state + function.captured, function=function, **carrier_attrs(specs)
        )
        return _structure.decoded(specs, op.outputs)

    # Reading

    def make_one_shot_iterator(self) -> Any:
        return iterators.make_one_shot_iterator(self)

    def make_initializable_iterator(self, shared_name: str | None = None) -> iterators.Iterator:
        return iterators.make_initializable_iterator(self, shared_name)

    def __iter__(self) -> iterators.EagerIterator:
        return iterators.EagerIterator(self)

    def __repr__(self) -> str:
        kind = "DatasetV1Adapter" if type(self) is Dataset else f"{type(self).__name__}V1"
        sizes = str(mapped(lambda spec: str(spec.shape), self.element_spec)).replace("'", "")
        types = str(mapped(lambda spec: repr(spec.dtype), self.element_spec)).replace("'", "")
        return f"<{kind} shapes: {sizes}, types: {types}>"


def _fixed_size(size: Tensor, drop_remainder: Tensor) -> Size:
    return size._static.integer() if drop_remainder._static.value else None


def _padded_shape(shape: Any, spec: Spec) -> Tensor:
    if not tensors_within(shape):
        sizes = TensorShape(
            [None if n == -1 else n for n in shape] if isinstance(shape, list | tuple) else shape
        ).as_list()
        shape = np.array([-1 if size is None else size for size in sizes], np.int64)
    target = convert(shape, dtypes.int64)
    if target.shape.ndims not in (None, 1):
        raise ValueError(f"A padded shape must be a vector, but this one has shape {target.shape}.")
    wanted = target._static.entries() or ()
    if spec.dims is not None and (
        len(spec.dims) != len(wanted) or any(0 <= (b or -1) < (a or 0) for a, b in zip(spec.dims, wanted, strict=True))
    ):
        raise ValueError(f"The padded shape {list(wanted)} is not compatible with a component of shape {spec.shape}.")
    return target


def _filler(value: Any, spec: Spec) -> Tensor:
    zero = b"" if spec.dtype is dtypes.string else np.zeros((), spec.dtype._numpy)
    filler = operand(zero if value is None else value, spec.dtype, "padding_value")
    if filler.dtype.base_dtype is not spec.dtype:
        raise TypeError(f"A padding value is {filler.dtype.name}, but its component is {spec.dtype.name}.")
    filler.shape.assert_has_rank(0)
    return filler
