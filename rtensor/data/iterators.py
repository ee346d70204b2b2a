"""Reading a dataset: `Iterator` in a graph, and Python's iteration in eager mode."""

from __future__ import annotations

import functools
import itertools
import threading
import weakref
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from rtensor._engine.core import attr, errors
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.dims import Dims, are_compatible, show
from rtensor._engine.core.dtypes import DType, string
from rtensor._engine.core.eager import EagerTensor
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.locks import released_at_fork
from rtensor._engine.core.opdef import Input, OpDef, mixed, register
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.static import Array
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import apply, convert, create
from rtensor._engine.ops.shape_rules import no_outputs, scalar_shape
from rtensor._engine.passes.lower import needed_ops
from rtensor._engine.runtime.resources import HANDLE, OPAQUE, Resource, boxed
from rtensor.data import _structure
from rtensor.data._calls import bound
from rtensor.data._structure import Elements, Nestable, carrier_attrs
from rtensor.data.streams import CARRIED, DATASET, Items, Source, Visit, optimized, owned

_by_handle: weakref.WeakValueDictionary[bytes, _Cursor] = weakref.WeakValueDictionary()
_handles = (b"iterator/%d" % number for number in itertools.count())


def _not_initialized() -> Refusal:
    complaint = "failed because the iterator has not been initialized, or was interrupted"
    return Refusal(complaint, "Run its initializer first.", errors.FailedPreconditionError)


class _Reading:
    """The elements from one initialisation. Its lock makes readers take turns, and holds up nothing else."""

    def __init__(self, open: Callable[[], Items]) -> None:
        self._open: Callable[[], Items] | None = open
        self._items: Items | None = None
        self._lock = released_at_fork(threading.RLock())
        self._reader: int | None = None

    def next(self) -> Any:
        with self._lock:
            if self._reader == threading.get_ident():
                complaint = "was asked for an element while it was making one, by its own pipeline or a signal handler"
                raise Refusal(complaint, kind=errors.FailedPreconditionError)
            try:
                self._reader = threading.get_ident()
                return self._advance()
            finally:
                self._reader = None

    def _advance(self) -> Any:
        if self._open:
            self._items, self._open = self._open(), None
        # An interruption ends the generators, which must not look like the end of the data.
        items, self._items = self._items, None
        if items is None:
            raise _not_initialized()
        element = next(items, None)
        self._items = items
        return element


class _Cursor(Resource):
    """An iterator's place in its dataset. That of a one-shot iterator evaluates `dataset` when it is first read."""

    def __init__(
        self, dataset: Tensor | None, output_types: tuple[DType, ...], output_shapes: tuple[Dims, ...]
    ) -> None:
        super().__init__()
        self.types, self.shapes = output_types, output_shapes
        #: The elements read so far, and those to skip because they were given before R saved the session.
        self.taken = self.resumes_at = 0
        self.handle = next(_handles)
        _by_handle[self.handle] = self
        self._reading: _Reading | None = None
        if dataset is not None:
            cursor = weakref.proxy(self)  # so that files close as soon as the session does
            self._reading = _Reading(lambda: _opened(optimized(cursor.home.session.run(dataset)), cursor.home.session))

    def start(self, source: Source) -> list[Array]:
        self._reading = _Reading(functools.partial(_opened, source, self.home.session))
        return []

    def next(self) -> Any:
        if self._reading is None:
            raise _not_initialized()
        while (element := self._reading.next()) is not None:
            self.taken += 1
            if self.taken > self.resumes_at:
                break
        if element is None:
            raise Refusal("has no more elements: End of sequence", kind=errors.OutOfRangeError)
        if isinstance(element, errors.OpError):
            raise element
        return element


def _opened(source: Source, session: Any) -> Items:
    return source.elements(Visit(session, reopens=session is None))


def _from_handle(xp: Any, handle: Array, output_types: tuple[DType, ...], output_shapes: tuple[Dims, ...]) -> Array:
    cursor = _by_handle.get(handle.item())
    if cursor is None:
        raise Refusal(f"was given {handle.item()!r}, which names no iterator", "Feed sess.run(it.string_handle()).")
    if cursor.types != output_types or not all(map(are_compatible, cursor.shapes, output_shapes)):
        found = ", ".join(f"{dtype.name} {show(dims)}" for dtype, dims in zip(cursor.types, cursor.shapes, strict=True))
        raise Refusal(f"was given an iterator of other dtypes or shapes than its own: {found}")
    return boxed(cursor)


def _reduce(
    xp: Any, source: Array, *inputs: Array, function: Any, output_types: Any, output_shapes: Any
) -> list[Array]:
    values, visit = [x[()] for x in inputs], Visit()
    state, step = values[: len(output_types)], bound(function, values[len(output_types) :], visit)
    for element in source.item().elements(visit):
        if isinstance(element, errors.OpError):
            raise element
        state = step([*state, *element])
    return owned(state)


def register_reading(op_type: str, inputs: tuple[Input, ...], kernel: Any, outputs: Any, **fields: Any) -> None:
    def shape(*inputs: Any, **settings: Any) -> Any:
        return list(settings["output_shapes"]) if ... in outputs else (scalar_shape if outputs else no_outputs)()

    register(OpDef(
        op_type, inputs, shape, kernel, outputs, CARRIED, has_effects=True, self_checking=True, **fields,
    ))  # fmt: skip


_ITERATOR = Input("iterator", HANDLE)
_SPEC, _ELEMENT = {"output_types": attr.types, "output_shapes": attr.shapes}, ("output_types", ...)
register_reading(
    "IteratorV2", (), lambda xp, **spec: boxed(_Cursor(None, **spec)), (HANDLE,), output_names=("handle",),
    attrs={"shared_name": attr.string.node_only, "container": attr.string.node_only, **_SPEC},
    other_names=("Iterator",),
)  # fmt: skip
register_reading(
    "OneShotIterator", (), lambda xp, function, **spec: boxed(_Cursor(function, **spec)), (HANDLE,),
    attrs={"function": attr.object, "dataset_factory": attr.func.node_only, **_SPEC, **attr.SHARING},
    output_names=("handle",),
)  # fmt: skip
register_reading(
    "MakeIterator", (Input("dataset", OPAQUE), _ITERATOR), lambda xp, source, cursor: cursor[()].start(source[()]), ()
)
register_reading(
    "IteratorGetNext", (_ITERATOR,), lambda xp, cursor, **spec: owned(cursor[()].next()), _ELEMENT, attrs=_SPEC,
    output_names=("components",), allocates=True, supplies_input=True,
)  # fmt: skip
register_reading(
    "IteratorToStringHandle", (Input("resource_handle", HANDLE),), lambda xp, cursor: cursor[()].handle, (string,),
    output_names=("string_handle",),
)  # fmt: skip
register_reading(
    "IteratorFromStringHandleV2", (Input("string_handle", string),), _from_handle, (HANDLE,),
    attrs={"output_types": attr.types(()), "output_shapes": attr.shapes(())}, output_names=("resource_handle",),
    other_names=("IteratorFromStringHandle",),
)  # fmt: skip
register_reading(
    "ReduceDataset", (DATASET, mixed("arguments", "Targuments")), _reduce, _ELEMENT,
    attrs={"function": attr.object, **_SPEC}, output_names=("components",),
)  # fmt: skip


class Iterator(Elements):
    """A place in a dataset, which each session keeps for itself. A dataset's `make_*_iterator` gives one."""

    def __init__(
        self,
        iterator_resource: Tensor,
        initializer: Operation | None,
        output_types: Any,
        output_shapes: Any,
        output_classes: Any,
    ) -> None:
        self._iterator_resource, self._initializer = iterator_resource, initializer
        self.element_spec = _structure.declared(output_types, output_shapes, output_classes)
        self._string_handle = apply("IteratorToStringHandle", iterator_resource)

    @staticmethod
    def from_structure(
        output_types: Any, output_shapes: Any = None, shared_name: str | None = None, output_classes: Any = None
    ) -> Iterator:
        """An iterator that `make_initializer` can start on any dataset with such elements."""
        specs = _structure.declared(output_types, output_shapes, output_classes)
        return _iterator(
            apply("IteratorV2", shared_name=shared_name or "", container="", **carrier_attrs(specs)), specs
        )

    @staticmethod
    def from_string_handle(
        string_handle: Any, output_types: Any, output_shapes: Any = None, output_classes: Any = None
    ) -> Iterator:
        """Stands for whichever iterator's `string_handle()` a run is fed."""
        specs = _structure.declared(output_types, output_shapes, output_classes)
        return _iterator(
            apply("IteratorFromStringHandleV2", convert(string_handle, string), **carrier_attrs(specs)), specs
        )

    @property
    def initializer(self) -> Operation:
        if self._initializer is None:
            raise ValueError("Iterator does not have an initializer. Use make_initializer(dataset) for one.")
        return self._initializer

    def make_initializer(self, dataset: Nestable, name: str | None = None) -> Operation:
        """An op that starts this iterator at the beginning of `dataset`."""
        with name_scope(name, "make_initializer") as scope:
            _structure.check_same(self.element_spec, dataset.element_spec, with_shapes=True)
            return create("MakeIterator", dataset._variant_tensor, self._iterator_resource, name=scope)

    def get_next(self, name: str | None = None) -> Any:
        """The tensors of an element. Each run that needs them moves on, and at the end raises `OutOfRangeError`."""
        op = create("IteratorGetNext", self._iterator_resource, name=name, **carrier_attrs(self.element_spec))
        return _structure.decoded(self.element_spec, op.outputs)

    def string_handle(self, name: str | None = None) -> Tensor:
        return (
            self._string_handle if name is None else apply("IteratorToStringHandle", self._iterator_resource, name=name)
        )


def _iterator(resource: Tensor, specs: Any, initializer: Operation | None = None) -> Iterator:
    iterator = Iterator(resource, initializer, (), None, None)
    iterator.element_spec = specs
    return iterator


class EagerIterator(Elements):
    """The elements of a dataset, as eager tensors."""

    def __init__(self, dataset: Nestable) -> None:
        if not executing_eagerly():
            raise RuntimeError("Iterating over a dataset needs eager execution. Use dataset.make_one_shot_iterator().")
        self.element_spec = dataset.element_spec
        self._cursor = _Cursor(None, **carrier_attrs(self.element_spec))
        self._cursor.start(optimized(dataset._variant_tensor.numpy()))  # type: ignore[attr-defined]

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        try:
            return self.get_next()
        except errors.OutOfRangeError:
            raise StopIteration from None

    next = __next__

    def get_next(self, name: str | None = None) -> Any:
        if not executing_eagerly():  # in a traced function, whose every call takes an element
            handle = EagerTensor(boxed(self._cursor), HANDLE)
            op = create("IteratorGetNext", handle, name=name, **carrier_attrs(self.element_spec))
            return _structure.decoded(self.element_spec, op.outputs)
        try:
            arrays = map(np.asarray, owned(self._cursor.next()))
        except Refusal as refusal:
            raise refusal.kind(None, None, f"The iterator {refusal.complaint}.") from None
        return _structure.decoded(self.element_spec, list(map(EagerTensor, arrays, self._cursor.types)))


def make_one_shot_iterator(dataset: Nestable) -> Any:
    """An iterator that needs no initialising, and goes through `dataset` once."""
    if executing_eagerly():
        return EagerIterator(dataset)
    for op in needed_ops([dataset._variant_tensor], ()):
        if op.type == "Placeholder":
            raise ValueError(op._blame("cannot be fed to a one-shot iterator", "Use make_initializable_iterator()."))
    attrs = carrier_attrs(dataset.element_spec)
    return _iterator(apply("OneShotIterator", function=dataset._variant_tensor, **attrs), dataset.element_spec)


def make_initializable_iterator(dataset: Nestable, shared_name: str | None = None) -> Iterator:
    """An iterator that starts again whenever its `initializer` is run, with the feeds of that run."""
    if executing_eagerly():
        raise RuntimeError("make_initializable_iterator is not supported in eager mode. Use `for element in dataset`.")
    attrs = carrier_attrs(dataset.element_spec)
    rewrites = convert(["shuffle_and_repeat_fusion"], name="optimizations")
    source = apply("ModelDataset", apply("OptimizeDataset", dataset._variant_tensor, rewrites, **attrs), **attrs)
    resource = apply("IteratorV2", shared_name=shared_name or "", container="", **attrs)
    return _iterator(resource, dataset.element_spec, create("MakeIterator", source, resource))
