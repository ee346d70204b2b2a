"""`Session`: from the fetches and feeds that users write to the step that serves them."""

from __future__ import annotations

import copy
import functools
import itertools
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from typing import Any, NoReturn, Self

from rtensor._engine.core import defaults, hooks, nest
from rtensor._engine.core.deadlines import deadline
from rtensor._engine.core.errors import InvalidArgumentError, reject_unsupported
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import get_default_graph
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.passes.lower import Modes
from rtensor._engine.passes.needs import in_order, needs
from rtensor._engine.runtime import reports
from rtensor._engine.runtime.composites import QuantizedFetches, feed_parts, fetch_parts, is_plain, partial_feed_parts
from rtensor._engine.runtime.config import DEFAULT_CONFIG, ConfigProto
from rtensor._engine.runtime.fed_sizes import StepPerSizes, deciding_feeds
from rtensor._engine.runtime.feeds import fed_tensor
from rtensor._engine.runtime.partial_runs import PartialRun
from rtensor._engine.runtime.placement import DeviceAttributes, Placer
from rtensor._engine.runtime.planner import SessionState
from rtensor._engine.runtime.resources import Resources, StepWithResources, is_resource
from rtensor._engine.runtime.step import Step, StepPerMode

_STEPS_KEPT = 512
_partial_run_numbers = itertools.count()
_NO_FEEDS: Mapping[Any, Any] = {}


class Session:
    """Runs parts of a graph, and holds the values of its variables. Threads may share one.

    With a `target`, the ops run on a cluster: "dask://local", "dask://HOST:PORT", or a Dask `Client`.
    """

    def __init__(self, target: str = "", graph: Graph | None = None, config: ConfigProto | None = None) -> None:
        if isinstance(target, Graph | ConfigProto):
            raise TypeError(f"target must be a string. Pass a {type(target).__name__} by keyword: graph= or config=.")
        for label, value, kind in (("graph", graph, Graph), ("config", config, ConfigProto)):
            if not isinstance(value, kind | None):
                raise TypeError(f"{label} must be a tf.{kind.__name__}, but got {type(value)}")
        self.graph = get_default_graph() if graph is None else graph
        self._config = config = config or copy.deepcopy(DEFAULT_CONFIG)
        self._state = SessionState(int(config.intra_op_parallelism_threads))
        self._resources = Resources(self)
        self._closed = False
        self._adds_shapes = config.graph_options.infer_shapes
        self._timeout_ms = int(config.operation_timeout_in_ms)
        self._blocks = ExitStack()
        self._master = None
        self._partial_runs: dict[str, PartialRun] = {}
        self._placer = Placer(config)
        make: Callable[..., Any] = functools.partial(_local_step, self._state, self._resources, self._placer)
        if target:
            self._master = hooks.master_class()(target, self.graph, config, self._state, self._resources)
            self._placer, make = self._master.placer, self._master.step
        make_step = functools.partial(_make_step, self.graph, make)
        self._step_for: Callable[..., Any] = functools.lru_cache(_STEPS_KEPT)(make_step)
        self._timed_step_for: Callable[..., Any] = functools.lru_cache(_STEPS_KEPT)(make_step)

    @property
    def graph_def(self) -> Any:
        """The graph as a `GraphDef`."""
        return self.graph.as_graph_def(add_shapes=self._adds_shapes)

    def list_devices(self) -> list[DeviceAttributes]:
        """The devices that this session's ops can ask for. On a cluster, each task has them."""
        return self._placer.devices()

    def run(self, fetches: Any, feed_dict: Any = None, options: Any = None, run_metadata: Any = None) -> Any:
        """Compute `fetches`: tensors, ops or their names, in any nesting of lists, tuples and dictionaries.

        The result has the same nesting, with an array for each tensor and `None` for each op. `feed_dict` gives
        values that take the place of tensors in this run. If `options` has a `trace_level`, `run_metadata` gets the
        time of each part. Its `timeout_in_ms` ends a loop, or a wait for a queue, with `DeadlineExceededError`.
        """
        if feed_dict is None:
            feed_dict = _NO_FEEDS
        if options is not None or self._timeout_ms:
            return self._run_with_options(fetches, feed_dict, options, run_metadata)
        is_list = type(fetches) is list
        try:
            step = self._step_for(tuple(fetches) if is_list else (fetches,), tuple(feed_dict.keys()))
        except (AttributeError, TypeError):
            step = None  # something is nested, or wrong
        if step is None:
            return self._run_nested(fetches, feed_dict)
        results = step.run(feed_dict.values())
        return results if is_list else results[0]

    def _run_untimed(self, op: Operation) -> None:
        """Run a queue runner's op, to which the session's time limit does not apply."""
        self._step_for((op,), ()).run(())

    def _run_with_options(self, fetches: Any, feed_dict: Any, options: Any, run_metadata: Any) -> Any:
        is_traced = options is not None and _asks_for_trace(options) and run_metadata is not None
        timeout = (0 if options is None else options.timeout_in_ms) or self._timeout_ms
        if self._master:
            reject_unsupported("a run on a cluster", timeout_in_ms=timeout or None)
        run = functools.partial(_run_recorded, run_metadata) if is_traced else None
        with deadline.after(timeout):
            return self._run_nested(fetches, feed_dict, run)

    def _run_nested(self, fetches: Any, feed_dict: Any, run: Callable[..., list[Any]] | None = None) -> Any:
        if isinstance(feed_dict, list | tuple) and not feed_dict:  # R's `list()`
            feed_dict = _NO_FEEDS
        if not isinstance(feed_dict, Mapping):
            raise TypeError(f"feed_dict must be a dictionary from tensors to values, not a {type(feed_dict).__name__}.")
        feeds = dict(pair for key, value in feed_dict.items() for pair in feed_parts(key, value))
        wanted = list(map(fetch_parts, nest.ANY_KEYS.flatten(fetches)))
        step_for = self._step_for if deadline.end is None else self._timed_step_for
        step = step_for(tuple(part for parts, _ in wanted for part in parts), tuple(feeds))
        results = iter(run(step, feeds.values()) if run else step.run(feeds.values()))
        return nest.ANY_KEYS.pack(fetches, [join([next(results) for _ in parts]) for parts, join in wanted])

    def make_callable(
        self, fetches: Any, feed_list: Sequence[Any] | None = None, accept_options: bool = False
    ) -> Callable[..., Any]:
        """A function that runs `fetches`, and takes one value for each tensor in `feed_list`."""
        if not isinstance(feed_list, list | tuple | None):
            raise TypeError("`feed_list` must be a list or tuple.")
        fed = [fed_tensor(self.graph, key) for key in feed_list or ()]
        for fetch in nest.ANY_KEYS.flatten(fetches):
            for part in fetch_parts(fetch)[0]:
                _fetched_element(self.graph, part)

        def call(*values: Any, **options: Any) -> Any:
            if len(values) != len(fed) or (options and not accept_options):
                raise TypeError(f"This callable takes {len(fed)} values by position, one for each of its feed_list.")
            return self.run(fetches, dict(zip(fed, values)), **options)  # noqa: B905

        return call

    def partial_run_setup(self, fetches: Any, feeds: Any = None) -> str:
        """The handle of one run, whose feeds and fetches several calls of `partial_run` may share out."""
        if self._closed:
            _refuse_closed()
        if self._master:
            raise NotImplementedError("rtensor has no partial runs on a cluster.")
        keys = [] if feeds is None else feeds if isinstance(feeds, list | tuple) else [feeds]
        fed = [fed_tensor(self.graph, part) for key in keys for part in partial_feed_parts(key)]
        parts = [part for fetch in nest.ANY_KEYS.flatten(fetches) for part in fetch_parts(fetch)[0]]
        if not parts:
            raise InvalidArgumentError(
                None, None, "A partial run must specify at least one target to fetch or execute."
            )
        make = functools.partial(_local_step, self._state, self._resources, self._placer)
        handle = f"partial_run/{next(_partial_run_numbers)}"
        self._partial_runs[handle] = PartialRun([_fetched_element(self.graph, x) for x in parts], fed, make)
        return handle

    def partial_run(self, handle: str, fetches: Any, feed_dict: Any = None) -> Any:
        """Go on with that run. Each feed and each fetch comes once, and no op runs twice."""
        if self._closed:
            _refuse_closed()
        if (run := self._partial_runs.get(handle)) is None:
            raise InvalidArgumentError(None, None, "This partial run has ended, or is not from partial_run_setup.")
        pairs = [pair for key, value in (feed_dict or {}).items() for pair in feed_parts(key, value)]
        wanted = list(map(fetch_parts, nest.ANY_KEYS.flatten(fetches)))
        elements = [_fetched_element(self.graph, part) for parts, _ in wanted for part in parts]
        with deadline.after(self._timeout_ms):
            results = iter(run.run(elements, {fed_tensor(self.graph, key): value for key, value in pairs}))
        if run.is_complete:
            del self._partial_runs[handle]
        return nest.ANY_KEYS.pack(fetches, [join([next(results) for _ in parts]) for parts, join in wanted])

    def as_default(self) -> AbstractContextManager[Self]:
        """Make this the session of `eval()` and `run()` in a block, without closing it afterwards."""
        return defaults.pushed(defaults.stacks.sessions, self)

    def close(self) -> None:
        """Free the variables and plans. The session cannot run again."""
        self._closed = True
        self._step_for = self._timed_step_for = _refuse_closed
        self._state = SessionState(0)
        self._partial_runs.clear()
        self._resources.close()
        self._placer.release_memory()
        if self._master:
            self._master.close()

    def __enter__(self) -> Self:
        self._blocks.enter_context(self.graph.as_default())
        return self._blocks.enter_context(self.as_default())

    def __exit__(self, *exception: object) -> None:
        self._blocks.close()
        self.close()


class InteractiveSession(Session):
    """A session that is the default one until it is closed, so that `eval()` and `run()` need no `with` block."""

    def __init__(self, target: str = "", graph: Graph | None = None, config: ConfigProto | None = None) -> None:
        super().__init__(target, graph, config)
        if graph is not None:
            self._blocks.enter_context(graph.as_default())
        self._blocks.enter_context(self.as_default())

    def close(self) -> None:
        self._blocks.close()
        super().close()


def explain(fetches: Any, feed_dict: Any = None, session: Session | None = None) -> None:
    """Print how a session would run this now: the tier, what is fused, why an op stays on NumPy, and the times.

    It is tried on a copy of the variables. Other effects, such as those of a `py_func`, do happen.
    """

    def run(step: Step, values: Collection[Any]) -> list[Any]:
        results, tier, parts = step.trace(values, is_trial=True)
        print(reports.as_table(tier, parts))
        return results

    session = session or defaults.get_default_session()
    if session is None:
        raise ValueError("No default session is registered. Pass one: `tf.explain(fetches, feed_dict, sess)`.")
    session._run_nested(fetches, _NO_FEEDS if feed_dict is None else feed_dict, run)


def _asks_for_trace(options: Any) -> bool:
    if not hasattr(options, "trace_level"):
        raise TypeError(f"options must be a tf.RunOptions, not a {type(options).__name__}.")
    reject_unsupported("tf.RunOptions", output_partition_graphs=options.output_partition_graphs)
    return bool(options.trace_level)


def _run_recorded(run_metadata: Any, step: Step, values: Collection[Any]) -> list[Any]:
    results, _, parts = step.trace(values, is_trial=False)
    reports.record(parts, run_metadata)
    return results


def _refuse_closed(*arguments: Any) -> NoReturn:
    raise RuntimeError("Attempted to use a closed Session. Leaving `with tf.Session()` closes it; open a new one.")


def _make_step(graph: Graph, make: Callable[..., Any], fetches: Sequence[Any], keys: Sequence[Any]) -> Any:
    """The step for these fetches and feed keys, or `None` if any of them has parts."""
    if not all(map(is_plain, (*fetches, *keys))):
        return None
    if not graph.version:
        raise RuntimeError("The Session graph is empty. Add operations to the graph before calling run().")
    fed = [fed_tensor(graph, key) for key in keys]
    if len(set(fed)) < len(fed):
        raise ValueError("feed_dict names one tensor twice.")
    step = make(elements := [_fetched_element(graph, fetch) for fetch in fetches], fed)
    return QuantizedFetches(step) if any(isinstance(x, Tensor) and x.dtype.is_quantized for x in elements) else step


def _local_step(
    state: SessionState,
    resources: Resources,
    placer: Placer,
    elements: list[Tensor | Operation],
    fed: list[Tensor],
    modes: Modes = (),
    finished: Collection[Operation] | None = None,
) -> Step | StepWithResources | StepPerMode | StepPerSizes:
    if not modes and (flags := [index for index, x in enumerate(fed) if x._is_mode]):
        return StepPerMode(
            fed, flags[0], functools.partial(_local_step, state, resources, placer, elements, finished=finished)
        )
    ops = in_order(needs(elements, {*fed, *(finished or ())}))
    placement = placer.place(ops, state.store)
    if deadline.end is not None and placement is None and any(op.type == "While" for op in ops):
        state = state.without_compiler()  # a compiled loop does not look at the clock

    def make(known: Modes) -> Step | StepWithResources:
        if any(map(is_resource, ops)):
            return StepWithResources(elements, fed, state, resources, placement, modes + known, finished)
        return Step(elements, fed, state, placement, modes + known, finished)

    places = deciding_feeds(ops, fed)
    return StepPerSizes(fed, places, make) if places else make(())


def _fetched_element(graph: Graph, fetch: Any) -> Tensor | Operation:
    try:
        element = graph.as_graph_element(fetch)
    except TypeError:
        raise TypeError(
            f"Fetch argument {fetch!r} has invalid type {type(fetch)}, must be a tensor, an op or a name. "
            "Was the Python variable that held the tensor overwritten with the result of an earlier run?"
        ) from None
    except (KeyError, ValueError) as error:
        raise ValueError(f"Fetch argument {fetch!r} cannot be interpreted as a Tensor. {error.args[0]}") from None
    if (op := element.op if isinstance(element, Tensor) else element) in graph._unfetchable:
        raise ValueError(op._blame("has been marked as not fetchable"))
    return element
