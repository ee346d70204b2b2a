"""`tf.train.SyncReplicasOptimizer`: one step from the gradients of several sessions."""

from __future__ import annotations

import functools
import itertools
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from rtensor import logging
from rtensor._engine.core.errors import (
    FailedPreconditionError,
    InternalError,
    OpError,
    OutOfRangeError,
    UnavailableError,
)
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import GraphKeys, colocate_with, control_dependencies, name_scope
from rtensor._engine.core.static import Array
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import as_int
from rtensor._engine.ops import constants, dependencies, shapes
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.callbacks import py_func
from rtensor._engine.ops.indexed_slices import IndexedSlices
from rtensor._engine.variables.sets import global_variables, report_uninitialized_variables
from rtensor._engine.variables.variable import Variable
from rtensor.data.runners import QueueRunner
from rtensor.distributed._exchange import Exchange, ServerExchange, running_on
from rtensor.distributed._rounds import averaged
from rtensor.distributed._tasks import task_named
from rtensor.train.hooks import SessionRunHook
from rtensor.train.optimizer import Optimizer, summed_rows

_ENDED = OutOfRangeError, "The chief has ended, so SyncReplicasOptimizer makes no more steps."


class SyncReplicasOptimizer(Optimizer):
    """Has `opt` apply the mean of `replicas_to_aggregate` gradients, all taken at the same values of the variables.

    Each replica is a session on a `tf.train.Server`. Its training op hands in its gradients, and waits for the chief to
    make the step. Of `total_num_replicas`, those that come too late for a step are left out of it.
    """

    def __init__(
        self,
        opt: Optimizer,
        replicas_to_aggregate: int,
        total_num_replicas: int | None = None,
        variable_averages: Any = None,
        variables_to_average: Any = None,
        use_locking: bool = False,
        name: str = "sync_replicas",
    ) -> None:
        super().__init__(use_locking, name)
        self._opt, self._replicas_to_aggregate = opt, as_int(replicas_to_aggregate)
        self._total_num_replicas = as_int(replicas_to_aggregate if total_num_replicas is None else total_num_replicas)
        if min(self._replicas_to_aggregate, self._total_num_replicas) < 1:
            counts = f"{self._replicas_to_aggregate} and {self._total_num_replicas}"
            raise ValueError(f"replicas_to_aggregate and total_num_replicas must be at least 1, but are {counts}.")
        self._variable_averages, self._variables_to_average = variable_averages, variables_to_average
        self._gradients_applied, self._alone = False, Exchange()

    @functools.wraps(Optimizer.compute_gradients)
    def compute_gradients(self, *args: Any, **kwargs: Any) -> list[tuple[Any, Variable]]:
        return self._opt.compute_gradients(*args, **kwargs)

    def apply_gradients(
        self, grads_and_vars: Iterable[Sequence[Any]], global_step: Variable | None = None, name: str | None = None
    ) -> Any:
        """A tensor that hands in this replica's gradients and waits. Its value is the step to work on next."""
        if not (pairs := [tuple(pair) for pair in grads_and_vars]):
            raise ValueError("Must supply at least one variable to SyncReplicasOptimizer.")
        if global_step is None:
            raise ValueError("Global step is required: SyncReplicasOptimizer tells stale gradients by it.")
        self._global_step, dtype = global_step, global_step.dtype.base_dtype
        with colocate_with(dependencies.no_op()):  # on this replica's task, and not on a parameter server
            self._local_step = local_step = Variable(
                0, trainable=False, collections=[GraphKeys.LOCAL_VARIABLES], dtype=dtype, name="sync_rep_local_step"
            )
        self.ready_for_local_init_op = report_uninitialized_variables(global_variables())
        with name_scope(name, self._name):
            self.local_step_init_op = local_step.assign(global_step)
            self.chief_init_op = py_func(self._open, [self.local_step_init_op], [], name="open")
            own = [_parts(gradient) for gradient, _ in pairs if gradient is not None]
            #: The chief feeds these with the mean of the replicas' gradients.
            self._means = list(map(_placeholders, own))
            following = py_func(self._submit, [local_step, *itertools.chain(*own)], dtype, name="submit")
            following.set_shape(())
            train = local_step.assign(following)
        means = iter(self._means)
        applied = [(None if gradient is None else _gradient(next(means), x), x) for gradient, x in pairs]
        self._update_op = self._opt.apply_gradients(applied, global_step)
        if self._variable_averages is not None:
            with control_dependencies([self._update_op]):
                self._update_op = self._variable_averages.apply(self._variables_to_average)
        self._gradients_applied = True
        return train

    def get_chief_queue_runner(self) -> QueueRunner:
        """What makes the steps, once the chief has run `chief_init_op` and started it. The hook does both."""
        self._require_applied("get_chief_queue_runner")
        return _ChiefRunner(self, ends_training=True)

    def get_init_tokens_op(self, num_tokens: int = -1) -> Operation:
        """An op that does nothing: replicas need no tokens to start."""
        self._require_applied("get_init_tokens_op")
        if num_tokens != -1 and num_tokens < (needed := self._replicas_to_aggregate - self._total_num_replicas):
            raise ValueError(f"Too few tokens: num_tokens is {num_tokens}, and must be at least {needed}.")
        return dependencies.no_op("init_tokens")

    def make_session_run_hook(self, is_chief: bool, num_tokens: int = -1) -> SessionRunHook:
        """The hook that each replica's `MonitoredTrainingSession` needs."""
        return _Hook(self, is_chief, num_tokens)

    def get_slot(self, var: Variable, name: str) -> Variable | None:
        return self._opt.get_slot(var, name)

    def get_slot_names(self) -> list[str]:
        return self._opt.get_slot_names()

    def variables(self) -> list[Variable]:
        return self._opt.variables()

    def _require_applied(self, caller: str) -> None:
        if not self._gradients_applied:
            raise ValueError(f"{caller} should be called after apply_gradients or minimize.")

    def _exchange(self, session: Any = None) -> Exchange:
        """That of a session, or of the run that is calling."""
        cluster = running_on.get() if session is None else session._master and session._master.cluster
        if not (cluster and cluster.own_task):
            return self._alone
        task = task_named(self._global_step.device, cluster.own_task) or cluster.own_task
        return ServerExchange(cluster, task, self._local_step.op.name)

    def _open(self, step: Array) -> None:
        exchange = self._exchange()
        replica_count = self._total_num_replicas if exchange.is_shared else 1
        exchange.ask("open", int(step), self._replicas_to_aggregate, replica_count)

    def _submit(self, step: Array, *arrays: Array) -> Array:
        exchange, flat = self._exchange(), iter(arrays)
        if exchange.lacks_chief:
            complaint = "No chief applies the gradients of SyncReplicasOptimizer."
            hint = "Pass the hook of make_session_run_hook, or run chief_init_op and start the chief's queue runner."
            raise FailedPreconditionError(None, None, f"{complaint} {hint}")
        ticket = exchange.deposit(int(step), [[next(flat) for _ in parts] for parts in self._means])
        if isinstance(answer := exchange.ask("submit", exchange.replica, int(step), ticket), tuple):
            raise answer[0](None, None, answer[1])
        return np.array(answer, step.dtype)

    def _make_step(self, session: Any, exchange: Exchange, is_stopped: Callable[[], bool]) -> None:
        tickets = exchange.ask("take", unless=is_stopped)
        try:
            totals = exchange.total(tickets)
        except UnavailableError as error:
            logging.warning("All replicas take new gradients for this step, as some are lost: %s", error.message)
            step = session.run(self._global_step)
        else:
            means = averaged(totals, len(tickets))
            feeds = dict(zip(itertools.chain(*self._means), itertools.chain(*means), strict=True))
            _, step = session.run([self._update_op, self._global_step], feeds)
        exchange.ask("release", int(step))


def _parts(gradient: Any) -> list[Tensor]:
    if isinstance(gradient, IndexedSlices):
        return list(summed_rows(gradient.values, gradient.indices))
    return [convert(gradient)]


def _placeholders(parts: Sequence[Tensor]) -> list[Tensor]:
    """Sparse gradients are joined, so they have more rows than one replica's."""
    dims = [x._dims if len(parts) == 1 else x._dims and (None, *x._dims[1:]) for x in parts]
    return [constants.placeholder(x.dtype.base_dtype, each, "mean") for x, each in zip(parts, dims, strict=True)]


def _gradient(parts: Sequence[Tensor], variable: Variable) -> Any:
    return parts[0] if len(parts) == 1 else IndexedSlices(parts[0], parts[1], shapes.shape(variable))


class _ChiefRunner(QueueRunner):
    """A thread that makes a step whenever there are enough gradients."""

    def __init__(self, optimizer: SyncReplicasOptimizer, ends_training: bool) -> None:
        self._optimizer, self._ends_training = optimizer, ends_training
        self.enqueue_ops, self.exceptions_raised = [optimizer._update_op], []

    @property
    def name(self) -> str:
        return self._optimizer.get_name()

    def to_proto(self, export_scope: str | None = None) -> None:
        """A stored graph cannot hold it."""

    def create_threads(
        self, sess: Any, coord: Any = None, daemon: bool = False, start: bool = False
    ) -> list[threading.Thread]:
        thread = threading.Thread(target=functools.partial(self._serve, sess, coord), name=self.name, daemon=daemon)
        if coord:
            coord.register_thread(thread)
        if start:
            thread.start()
        return [thread]

    def _serve(self, session: Any, coord: Any) -> None:
        def is_stopped() -> bool:
            return bool(session._closed or (coord and coord.should_stop()))

        exchange = self._optimizer._exchange(session)
        try:
            while not is_stopped():
                self._optimizer._make_step(session, exchange, is_stopped)
        except Exception as error:
            if not is_stopped():
                coord.request_stop(error) if coord else self.exceptions_raised.append(error)
                kind = type(error) if isinstance(error, OpError) else InternalError
                with suppress(OpError):
                    exchange.ask("dismiss", (kind, f"The chief could not make a step: {error}"), exchange.replica)
                return
        if self._ends_training and not session._closed:
            with suppress(OpError):
                exchange.ask("dismiss", _ENDED)


class _Hook(SessionRunHook):
    def __init__(self, optimizer: SyncReplicasOptimizer, is_chief: bool, num_tokens: int) -> None:
        self._optimizer, self._is_chief, self._num_tokens = optimizer, is_chief, num_tokens

    def begin(self) -> None:
        self._optimizer._require_applied("The hook of SyncReplicasOptimizer")
        self._optimizer.get_init_tokens_op(self._num_tokens)

    def after_create_session(self, session: Any, coord: Any) -> None:
        optimizer = self._optimizer
        session.run(optimizer.chief_init_op if self._is_chief else optimizer.local_step_init_op)
        if self._is_chief:  # its coordinator also stops when the session is about to recover
            _ChiefRunner(optimizer, ends_training=False).create_threads(session, coord, daemon=True, start=True)

    def end(self, session: Any) -> None:
        exchange = self._optimizer._exchange(session)
        with suppress(UnavailableError):
            exchange.ask("dismiss", _ENDED) if self._is_chief else exchange.ask("leave")
