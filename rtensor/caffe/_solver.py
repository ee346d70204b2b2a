"""Solvers: training a net by a solver file."""

from __future__ import annotations

import os
import statistics
import time
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np
from google.protobuf.message import Message

from rtensor._engine.core.static import Array
from rtensor.caffe import _files, _snapshots, _weights
from rtensor.caffe._errors import blaming, require
from rtensor.caffe._fillers import set_random_seed
from rtensor.caffe._log import log, with_share
from rtensor.caffe._net import Net, warn_of_debug_info
from rtensor.caffe._updates import POLICIES, RULES, Update, check_settings
from rtensor.caffe.proto import caffe_pb2


def solver_type(settings: Any) -> str:
    require(not (settings.HasField("solver_type") and settings.HasField("type")), "Give type or solver_type, not both.")
    older = settings.SolverType.Name(settings.solver_type)
    return str(settings.type) if settings.HasField("type") else next(name for name in RULES if name.upper() == older)


def net_definitions(settings: Any) -> list[tuple[Any, str]]:
    """The training net and then the test nets, each with its state and with what errors are to call it."""
    given = [field for field in ("net", "net_param", "train_net", "train_net_param") if settings.HasField(field)]
    require(len(given) == 1, "Give exactly one of net, net_param, train_net and train_net_param.")
    training, tests = getattr(settings, given[0]), [*settings.test_net_param, *settings.test_net]
    if not given[0].startswith("train"):
        tests += [training] * (len(settings.test_iter) - len(tests))
    require(len(settings.test_iter) == len(tests), "Give one test_iter for each test net.")
    require(len(settings.test_state) in (0, len(tests)), "Give one test_state for each test net, or none.")
    require(settings.test_interval > 0 or not tests, "Test nets need a positive test_interval.")
    test_states = settings.test_state or [caffe_pb2.NetState()] * len(tests)
    nets = [_files.read_definition(caffe_pb2.NetParameter, source) for source in [training, *tests]]
    for index, ((net, _), state) in enumerate(zip(nets, [settings.train_state, *test_states], strict=True)):
        if not net.state.HasField("phase"):
            net.state.phase = caffe_pb2.TEST if index else caffe_pb2.TRAIN
        net.state.MergeFrom(state)
    return nets


def _net(definition: Any, origin: str, allow_python_layers: bool) -> Net:
    net = Net.__new__(Net)
    net._set_up(definition, origin, allow_python_layers)
    return net


class Solver:
    """Trains `net`, and tries `test_nets`, which share its parameters. `solver_file` may be a `SolverParameter`."""

    _type_name: ClassVar[str]

    def __init__(self, solver_file: Any, *, allow_python_layers: bool = False) -> None:
        settings, origin = _files.read_definition(caffe_pb2.SolverParameter, solver_file)
        self._set_up(settings, origin, not isinstance(solver_file, Message), allow_python_layers)

    def _set_up(self, settings: Any, origin: str, is_stored: bool, allow_python_layers: bool) -> None:
        self.param, self._origin = settings, origin
        warn_of_debug_info(settings, origin)
        if is_stored and settings.snapshot and not settings.HasField("snapshot_prefix"):
            settings.snapshot_prefix = os.path.splitext(origin)[0]
        #: The prefix that a file chose. One from the program, which may also replace this, can lead anywhere.
        self._stored_prefix = settings.snapshot_prefix if is_stored else None
        if settings.snapshot:
            self._check_prefix()
        with blaming(origin):
            check_settings(settings, self._type_name)
            require(settings.HasField("snapshot_prefix") or not settings.snapshot, "It needs a snapshot_prefix.")
            definitions = net_definitions(settings)
        if settings.random_seed >= 0:
            set_random_seed(settings.random_seed)
        self.net, *self.test_nets = (_net(*definition, allow_python_layers) for definition in definitions)
        for path in (path.strip() for paths in settings.weights for path in paths.split(",")):
            log(f"Finetuning from {path}")
            for net in (self.net, *self.test_nets):
                net.copy_from(path)
        for net in self.test_nets:
            net.share_with(self.net)
        #: "stop" or "snapshot", from a signal's handler. They are heeded between two passes.
        self._requests: set[str] = set()
        self._iteration = self._rate_steps = 0
        wiring = self.net._wiring
        learning = {
            x._diff
            for link in wiring.backward.values()
            for x, learns in zip(link.layer.blobs, link.learns, strict=True)
            if learns
        }
        learning |= {blob._diff for blob, spec in wiring.parameters if spec.lr_mult}
        self._update = Update(RULES[self._type_name], settings, wiring.parameters, learning)
        self._callbacks: list[tuple[Callable[[], object], Callable[[], object]]] = []
        self._losses: deque[float] = deque(maxlen=settings.average_loss)
        self._last_display = 0, time.perf_counter()

    def _check_prefix(self) -> None:
        prefix = self.param.snapshot_prefix
        folder = os.path.dirname(prefix) or os.curdir
        with blaming(self._origin):
            if prefix == self._stored_prefix:
                _files.check_target("snapshot_prefix", prefix, self._origin)
            require(os.access(folder, os.W_OK), f"Snapshots go to {folder}, which is missing or read-only.")

    @property
    def iter(self) -> int:
        """The number of steps taken."""
        return self._iteration

    @property
    def type(self) -> str:
        return self._type_name

    @property
    def lr(self) -> float:
        """The learning rate of the next step."""
        return float(self.param.base_lr * POLICIES[self.param.lr_policy](self.param, self.iter, self._steps_down()))

    def add_callback(self, on_start: Callable[[], object], on_gradients_ready: Callable[[], object]) -> None:
        """Two functions to call in each step: before its passes, and between those and the update."""
        self._callbacks.append((on_start, on_gradients_ready))

    def share_weights(self, net: Net) -> None:
        """Have `net` use the parameters that are being trained."""
        net.share_with(self.net)

    def step(self, iters: int) -> None:
        """Train for this many iterations, with the tests, displays and snapshots that fall among them."""
        self._losses.clear()
        for _ in range(iters):
            if self._is_due(self.param.test_interval) and (self.iter or self.param.test_initialization):
                self._test()
            if "stop" not in self._requests:
                self._iterate()
            if "stop" in self._requests:
                break

    def apply_update(self) -> None:
        """End a step whose passes the caller has run: update the parameters by their diffs."""
        rate, self._rate_steps = self.lr, self._steps_down()
        if self._is_due(self.param.display):
            log(f"Iteration {self.iter}, lr = {rate:g}")
        self._update.apply(rate * RULES[self._type_name].correction(self.param, self.iter + 1))
        self._iteration += 1

    def solve(self, resume_file: _files.PathLike | None = None) -> None:
        """Train up to `max_iter`, from the start or from a `.solverstate`."""
        settings = self.param
        if settings.snapshot_after_train:
            self._check_prefix()
        log(f"Solving {self.net.name}")
        log(f"Learning Rate Policy: {settings.lr_policy}")
        if resume_file is not None:
            self.restore(resume_file)
        self.step(settings.max_iter - self.iter)
        if settings.snapshot_after_train and not self._is_due(settings.snapshot):
            self.snapshot()
        if "stop" in self._requests:
            log("Optimization stopped early.")
            return
        if self._is_due(settings.display):
            self.net._engine.forward()
            self._losses.append(self.net._engine.loss())
            log(f"Iteration {self.iter}, loss = {statistics.fmean(self._losses):g}")
        if self._is_due(settings.test_interval):
            self._test()
        log("Optimization Done.")

    def _is_due(self, interval: int) -> bool:
        return interval > 0 and self.iter % interval == 0

    def _iterate(self) -> None:
        settings, engine = self.param, self.net._engine
        self.net.clear_param_diffs()
        for on_start, _ in self._callbacks:
            on_start()
        loss = 0.0
        for _ in range(settings.iter_size):
            engine.forward(and_backward=True)
            loss += engine.loss() / settings.iter_size
        self._losses.append(loss)
        if self._is_due(settings.display):
            self._display()
        for _, on_gradients_ready in self._callbacks:
            on_gradients_ready()
        self.apply_update()
        if self._is_due(settings.snapshot) or "snapshot" in self._requests:
            self.snapshot()

    def _steps_down(self) -> int:
        """How often the rate has dropped, the next step included."""
        settings, steps = self.param, self._rate_steps
        if settings.lr_policy == "step":
            return int(self.iter // settings.stepsize)
        if settings.lr_policy == "multistep" and steps < len(settings.stepvalue):
            return steps + int(self.iter >= settings.stepvalue[steps])
        return steps

    def _display(self) -> None:
        (iteration, then), self._last_display = self._last_display, (self.iter, time.perf_counter())
        seconds = self._last_display[1] - then
        speed = f"{(self.iter - iteration) / seconds:g} iter/s, {seconds:g}s/{self.param.display} iters"
        log(f"Iteration {self.iter} ({speed}), loss = {statistics.fmean(self._losses):g}")
        _log_outputs("Train", self.net, {name: self.net.blobs[name]._peek() for name in self.net.outputs})

    def _test(self) -> None:
        for number, (net, passes) in enumerate(zip(self.test_nets, self.param.test_iter, strict=True)):
            log(f"Iteration {self.iter}, Testing net (#{number})")
            net.share_with(self.net)
            means: dict[str, Any] = {}
            loss = 0.0
            for _ in range(passes):
                if "snapshot" in self._requests:
                    self.snapshot()
                if "stop" in self._requests:
                    log("Test interrupted.")
                    return
                net._engine.forward()
                loss += net._engine.loss() / passes
                means = {name: net._added_output(name, means.get(name, 0), 1 / passes) for name in net.outputs}
            if self.param.test_compute_loss:
                log(f"Test loss: {loss:g}")
            _log_outputs("Test", net, means)

    def snapshot(self) -> None:
        """Write the weights and the solver's state, under `snapshot_prefix` and the iteration."""
        self._requests.discard("snapshot")
        self._check_prefix()
        settings, wiring = self.param, self.net._wiring
        suffix = ".h5" if settings.snapshot_format == settings.HDF5 else ""
        weights, state = (
            f"{settings.snapshot_prefix}_iter_{self.iter}.{kind}{suffix}" for kind in ("caffemodel", "solverstate")
        )
        form = "HDF5" if suffix else "binary proto"
        log(f"Snapshotting to {form} file {weights}")
        if suffix:
            _weights.write_hdf5_weights(wiring, weights, settings.snapshot_diff)
        else:
            _weights.write_weights(wiring, self.net.name, weights, settings.snapshot_diff)
        log(f"Snapshotting solver state to {form} file {state}")
        history = [blob._peek() for blob in self._update.history]
        _snapshots.write_state(_snapshots.State(self.iter, self._rate_steps, weights, history), state)

    def restore(self, state_file: _files.PathLike) -> None:
        """Go on from a snapshot. If that fails, nothing is changed."""
        state, history = _snapshots.read_state(state_file), self._update.history
        with blaming(f"Cannot resume from {state_file}"):
            counts = f"It has {len(state.history)} blobs of history, but {self._type_name} needs {len(history)}."
            require(len(state.history) == len(history), counts)
            found = [_weights.fitted(*pair, "A parameter") for pair in zip(history, state.history, strict=True)]
            if state.learned_net:
                found += _weights.read_weights(self.net._wiring, state.learned_net, _files.is_hdf5(state.learned_net))
        _weights.assign(found)
        self._iteration, self._rate_steps = state.iter, state.current_step
        self._last_display = self.iter, time.perf_counter()


def _log_outputs(role: str, net: Net, outputs: Mapping[str, Array]) -> None:
    entries = ((name, value) for name, values in outputs.items() for value in np.ravel(values))
    for number, (name, value) in enumerate(entries):
        log(f"    {role} net output #{number}: {with_share(name, value, net.blob_loss_weights[name])}")


class SGDSolver(Solver):
    _type_name = "SGD"


class NesterovSolver(Solver):
    _type_name = "Nesterov"


class AdaGradSolver(Solver):
    _type_name = "AdaGrad"


class RMSPropSolver(Solver):
    _type_name = "RMSProp"


class AdaDeltaSolver(Solver):
    _type_name = "AdaDelta"


class AdamSolver(Solver):
    _type_name = "Adam"


def get_solver(solver_file: Any, *, allow_python_layers: bool = False) -> Solver:
    """The solver of the `type` that the file gives."""
    settings, origin = _files.read_definition(caffe_pb2.SolverParameter, solver_file)
    return solver_from(settings, origin, not isinstance(solver_file, Message), allow_python_layers)


def solver_from(settings: Any, origin: str, is_stored: bool, allow_python_layers: bool = False) -> Solver:
    """`is_stored` says that the settings are from the file `origin`."""
    with blaming(origin):
        check_settings(settings, name := solver_type(settings))
    solver = Solver.__new__(next(kind for kind in Solver.__subclasses__() if kind._type_name == name))
    solver._set_up(settings, origin, is_stored, allow_python_layers)
    return solver
