"""Clustering by k-means, in mini-batches or with all points at each step."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from rtensor import math, metrics, nn, summary
from rtensor._engine.core.dtypes import float32, int64
from rtensor._engine.core.errors import reject_unsupported
from rtensor._engine.core.scopes import control_dependencies, get_default_graph
from rtensor._engine.ops import constants, joining, products, seeds
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.dependencies import group
from rtensor._engine.ops.state import assign, assign_add
from rtensor._engine.variables.variable import Variable
from rtensor.estimator._config import RunConfig
from rtensor.estimator._estimator import Estimator
from rtensor.estimator.export import PredictOutput
from rtensor.estimator.spec import EstimatorSpec
from rtensor.feature_column import input_layer
from rtensor.train import SessionRunArgs, SessionRunHook, get_global_step


def _spread_out(points: Any, count: int, retries: int, random: np.random.Generator) -> Any:
    """k-means++: each centre is the best of a few points, drawn by their squared distances from the centres so far."""
    tries = 1 + (retries if retries >= 0 else 2 + int(np.log(count)))
    centers = [points[random.integers(len(points))]]
    nearest = np.square(points - centers[0], dtype=float).sum(1)
    while len(centers) < count:
        drawn = points[random.choice(len(points), tries, p=nearest / nearest.sum() if nearest.any() else None)]
        options = [np.minimum(nearest, np.square(points - point).sum(1)) for point in drawn]
        centers.append(drawn[best := np.argmin(np.sum(options, 1))])
        nearest = options[best]
    return np.stack(centers)


class _Start(SessionRunHook):
    """Sets the centres from as many batches as it takes to have `count` points, unless a checkpoint has them."""

    def __init__(self, points: Any, count: int, choose: Callable[[Any], Any], centers: Any, is_set: Any) -> None:
        self._points, self._count, self._choose, self._is_set = points, count, choose, is_set
        self._fed = constants.placeholder(float32)
        self._set = group(assign(centers, self._fed, validate_shape=False), assign(is_set, True))

    def after_create_session(self, session: Any, coord: Any) -> None:
        if not session.run(self._is_set):
            batches = [session.run(self._points)]
            while sum(map(len, batches)) < self._count:
                batches.append(session.run(self._points))
            session.run(self._set, {self._fed: self._choose(np.concatenate(batches))})


class _StopWhenSteady(SessionRunHook):
    def __init__(self, loss: Any, tolerance: float) -> None:
        self._loss, self._tolerance, self._last = loss, tolerance, np.nan

    def before_run(self, run_context: Any) -> SessionRunArgs:
        return SessionRunArgs(self._loss)

    def after_run(self, run_context: Any, run_values: Any) -> None:
        if abs(run_values.results - self._last) < self._tolerance * (1 + abs(self._last)):
            run_context.request_stop()
        self._last = run_values.results


def _points(features: Any, columns: Any) -> Any:
    if not isinstance(features, Mapping):
        return convert(features, float32)
    return input_layer(features, columns) if columns else joining.concat([features[key] for key in sorted(features)], 1)


def _step(points: Any, nearest: Any, count: int, centers: Any, seen: Any, is_cosine: bool) -> Any:
    """Move each centre to the mean of its points: those of this batch, or with `seen` those of all batches so far."""
    sums = math.unsorted_segment_sum(points, nearest, count)
    sizes = math.unsorted_segment_sum(constants.ones_like(nearest), nearest, count)
    shares = cast(sizes, float32)[:, None]
    if seen is None:
        means = sums / (shares + 1e-6)
        return assign(centers, nn.l2_normalize(means, 1) if is_cosine else means, validate_shape=False)
    return assign_add(centers, (sums - shares * centers) / cast(assign_add(seen, sizes), float32)[:, None])


class KMeans(Estimator):
    """Its features are a matrix of points, or a dictionary of matrices that are put side by side."""

    SQUARED_EUCLIDEAN_DISTANCE, COSINE_DISTANCE = "squared_euclidean", "cosine"
    RANDOM_INIT, KMEANS_PLUS_PLUS_INIT = "random", "kmeans_plus_plus"
    SCORE, CLUSTER_INDEX, ALL_DISTANCES = "score", "cluster_index", "all_distances"
    CLUSTER_CENTERS_VAR_NAME = "clusters"

    def __init__(
        self,
        num_clusters: int,
        model_dir: Any = None,
        initial_clusters: Any = "random",
        distance_metric: str = "squared_euclidean",
        seed: int | None = None,
        use_mini_batch: bool = True,
        mini_batch_steps_per_iteration: int = 1,
        kmeans_plus_plus_num_retries: int = 2,
        relative_tolerance: float | None = None,
        config: RunConfig | None = None,
        feature_columns: Any = None,
    ) -> None:
        reject_unsupported(
            "KMeans", mini_batch_steps_per_iteration=use_mini_batch and mini_batch_steps_per_iteration > 1,
            initial_clusters=callable(initial_clusters),
        )  # fmt: skip
        method = initial_clusters if isinstance(initial_clusters, str) else None
        if method not in (None, self.RANDOM_INIT, self.KMEANS_PLUS_PLUS_INIT):
            raise ValueError(f"initial_clusters must be 'random', 'kmeans_plus_plus' or points, not {method!r}.")
        if distance_metric not in (self.SQUARED_EUCLIDEAN_DISTANCE, self.COSINE_DISTANCE):
            raise ValueError(f"distance_metric must be 'squared_euclidean' or 'cosine', not {distance_metric!r}.")
        count = num_clusters if method else len(initial_clusters)
        self._is_cosine = is_cosine = distance_metric == self.COSINE_DISTANCE

        def choose(points: Any) -> Any:
            if not method:
                return initial_clusters
            chosen_seed = get_default_graph().seed if seed is None else seed
            random = seeds.fresh_generator() if chosen_seed is None else np.random.default_rng(chosen_seed % 2**64)
            if method == self.RANDOM_INIT:
                return random.choice(points, count, replace=False)
            return _spread_out(points, count, kmeans_plus_plus_num_retries, random)

        def model_fn(features: Any, mode: str) -> EstimatorSpec:
            points = _points(features, feature_columns)
            unset = constants.placeholder_with_default(np.zeros(0, np.float32), None)
            centers = Variable(unset, name=self.CLUSTER_CENTERS_VAR_NAME, validate_shape=False)
            is_set = Variable(False, name="initialized")
            seen = Variable(constants.ones([count], int64)) if use_mini_batch else None
            if is_cosine:
                points = nn.l2_normalize(points, 1)
                distances = 1 - products.matmul(points, nn.l2_normalize(centers, 1), transpose_b=True)
            else:
                squares = math.reduce_sum(points**2, 1, keepdims=True) + math.reduce_sum(math.square(centers), 1)
                distances = math.maximum(squares - 2 * products.matmul(points, centers, transpose_b=True), 0)
            nearest, loss = math.argmin(distances, 1), math.reduce_sum(math.reduce_min(distances, 1))
            summary.scalar("loss/raw", loss)
            with control_dependencies([loss]):
                step = group(_step(points, nearest, count, centers, seen, is_cosine), assign_add(get_global_step(), 1))
            hooks: list[Any] = [_Start(points, count if method else 0, choose, centers, is_set)]
            if relative_tolerance is not None:
                hooks.append(_StopWhenSteady(loss, relative_tolerance))
            predictions = {self.ALL_DISTANCES: distances, self.CLUSTER_INDEX: nearest}
            outputs = {key: PredictOutput(x) for key, x in (predictions | {"serving_default": nearest}).items()}
            measured = {self.SCORE: metrics.mean(loss)}
            return EstimatorSpec(mode, predictions, loss, step, measured, outputs, training_hooks=hooks)

        super().__init__(model_fn, model_dir, config)

    def predict_cluster_index(self, input_fn: Callable[..., Any]) -> Iterator[Any]:
        """The number of the nearest centre, for each point."""
        return (row[self.CLUSTER_INDEX] for row in self.predict(input_fn, [self.CLUSTER_INDEX]))

    def transform(self, input_fn: Callable[..., Any]) -> Iterator[Any]:
        """Each point's distances from the centres. Euclidean ones are not squared."""
        rows = (row[self.ALL_DISTANCES] for row in self.predict(input_fn, [self.ALL_DISTANCES]))
        return rows if self._is_cosine else map(np.sqrt, rows)

    def score(self, input_fn: Callable[..., Any]) -> Any:
        """For one batch, the sum of the distances from the nearest centres."""
        return self.evaluate(input_fn, steps=1)[self.SCORE]

    def cluster_centers(self) -> Any:
        return self.get_variable_value(self.CLUSTER_CENTERS_VAR_NAME)
