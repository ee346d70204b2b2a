"""A graph's tensors as functions of flat float64 vectors."""

from __future__ import annotations

import contextlib
import itertools
import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

import rtensor as tf
from rtensor._engine.core.dims import is_known
from rtensor._engine.core.static import Array
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.gradient_rules import DroppedGradientWarning
from rtensor._engine.passes.graph import PlanGraph
from rtensor._engine.passes.lower import lower
from rtensor._engine.passes.views import known_dims
from rtensor._engine.runtime.pipeline import optimize
from rtensor._rbridge.numeric_calls import Undefined
from rtensor._rbridge.widening import Widener

#: What a flat vector holds: each of these tensors in turn, by columns, as R stores an array of that shape.
Layout: TypeAlias = Mapping[Tensor, tuple[int, ...]]

_UNDEFINED_FOR_SOME_VALUES = frozenset({
    "CheckNumerics", "Cholesky", "MatrixInverse", "MatrixSolve", "MatrixSolveLs", "MatrixSquareRoot",
    "MatrixTriangularSolve", "SelfAdjointEigV2", "Svd", "TridiagonalSolve",
})  # fmt: skip


def length(layout: Layout) -> int:
    return sum(map(math.prod, layout.values()))


def spans(layout: Layout) -> dict[Tensor, slice]:
    ends = itertools.accumulate(map(math.prod, layout.values()), initial=0)
    return dict(zip(layout, itertools.starmap(slice, itertools.pairwise(ends)), strict=True))


def static_layout(tensors: Sequence[Tensor]) -> Layout:
    return {x: tuple(map(int, x.shape)) for x in tensors}


def split_like(vector: Any, pieces: Sequence[Tensor]) -> list[Array]:
    vector = np.asarray(vector)
    return [np.array(vector[span]) for span in spans(static_layout(pieces)).values()]


def _local_session(graph: tf.Graph, compiles_at_once: bool = False) -> tf.Session:
    session = tf.Session(graph=graph, config=tf.ConfigProto(allow_soft_placement=True))
    if compiles_at_once and session._state.policy == "auto":
        session._state.policy = "always"
    return session


class Model:
    """Parameters and data are both fed, so no session's values ever change. Float data are float64 already."""

    def __init__(
        self, graph: tf.Graph, parameters: Layout, data: Mapping[Tensor, Array], session: tf.Session | None = None
    ) -> None:
        """A `session` on a cluster does the runs, where the data are. Any other is not used."""
        self.parameters, self.data = parameters, data
        self.session = session if session and session._master else _local_session(graph)

    @contextlib.contextmanager
    def building(self) -> Iterator[None]:
        with self.session.graph.as_default(), tf.name_scope("objective"):
            yield

    def placeholders(self, like: Layout) -> Layout:
        with self.building():
            return {tf.placeholder(x.dtype.base_dtype, shape): shape for x, shape in like.items()}

    def layout_of(self, tensors: Sequence[Tensor]) -> Layout:
        """Those whose shapes are the same at every point, with their shapes."""
        graph = Function(self, tensors).plan_graph({})[0]
        return {
            x: known_dims(value)
            for x, value in zip(tensors, filter(None, graph.results), strict=True)
            if is_known(value.dims)
        }

    def gradients(self, ys: Any, xs: Any, weights: Any = None, stops: Any = ()) -> list[Tensor | None]:
        """A path that is left out is an error here: an optimiser would stop at a wrong fit."""
        with self.building(), warnings.catch_warnings(action="error", category=DroppedGradientWarning):
            slopes = tf.gradients(list(ys), list(xs), weights and list(weights), stop_gradients=list(stops))
            return [None if slope is None else tf.convert_to_tensor(slope) for slope in slopes]

    def pullback(self, ys: Any, xs: Layout, weights: Any = None, stops: Any = ()) -> list[Tensor]:
        """The gradients, with zeros for an x that no y depends on."""
        pairs = zip(self.gradients(ys, xs, weights, stops), xs.items(), strict=True)
        with self.building():
            return [tf.zeros(shape, x.dtype.base_dtype) if slope is None else slope for slope, (x, shape) in pairs]

    def pushforward(self, ys: Layout, xs: Layout, direction: Layout) -> list[Tensor]:
        """The Jacobian's product with a direction. It is a gradient of the pullback, which is linear in its weights."""
        with self.building():
            weights = {tf.zeros(shape, y.dtype.base_dtype): shape for y, shape in ys.items()}
        return self.pullback(self.pullback(ys, xs, weights), weights, direction)


class Function:
    """A float64 copy of some tensors, as a function of the model's parameters and a vector for each further layout."""

    def __init__(
        self, model: Model, outputs: Sequence[Tensor], *layouts: Layout, compiles_at_once: bool = False
    ) -> None:
        """Unless it `compiles_at_once`, it is compiled when it has done enough work, as any run is."""
        needs_own_session = compiles_at_once and not model.session._master
        self._session = _local_session(model.session.graph, True) if needs_own_session else model.session
        layouts = (model.parameters, *layouts)
        self._pieces = [
            (number, span, None if len(layout[x]) == 1 else layout[x])
            for number, layout in enumerate(layouts)
            for x, span in spans(layout).items()
        ]
        arguments = [x for layout in layouts for x in layout]
        with model.building():
            widener = Widener([*arguments, *model.data])
            self._outputs = widener.widen(outputs)
        self._fed = [widener.input_for(x) for x in (*arguments, *model.data)]
        self._data = list(model.data.values())
        self._shapes = [shape for layout in layouts for shape in layout.values()] + [x.shape for x in self._data]
        self._positions = {x: position for position, x in enumerate(arguments)}
        self._step: Any = None

    def __call__(self, *vectors: Array) -> Array:
        """The outputs as one vector. This is the hot path of an optimiser."""
        if self._step is None:
            self._step = self._session._step_for(tuple(self._outputs), tuple(self._fed))
        values = [
            vectors[number][span] if shape is None else vectors[number][span].reshape(shape, order="F")
            for number, span, shape in self._pieces
        ]
        try:
            results = self._step.run(values + self._data)
        except tf.errors.InvalidArgumentError as error:
            if error.op is None or error.op.type not in _UNDEFINED_FOR_SOME_VALUES:
                raise
            raise Undefined from error
        return np.concatenate([result.ravel("F") for result in results], dtype=np.float64)

    def plan_graph(self, sources: Layout) -> tuple[PlanGraph, list[Any], dict[Any, Array]]:
        """The arguments of `dependence`: the simplified graph, its feeds for `sources`, and those that hold data."""
        graph = lower(self._outputs, dict(zip(self._fed, self._shapes, strict=True)), self._session._state.store)
        optimize(graph)
        data = dict(zip(graph.feeds[len(self._pieces) :], self._data, strict=True))
        return graph, [graph.feeds[self._positions[x]] for x in sources], data
