"""`caffe train`, `test`, `time` and `device_query`."""

from __future__ import annotations

import functools
import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from rtensor._engine.backend import cuda
from rtensor.caffe import _devices, _files
from rtensor.caffe._errors import require
from rtensor.caffe._log import log, with_share
from rtensor.caffe._net import Net
from rtensor.caffe._solver import solver_from
from rtensor.caffe._stand_in import use_as_caffe
from rtensor.caffe.commands._flags import Flag
from rtensor.caffe.proto import caffe_pb2

_EFFECTS = ("stop", "snapshot", "none")
FLAGS = {
    "solver": Flag("", "for train: the solver's prototxt"),
    "snapshot": Flag("", "for train: a .solverstate to resume from"),
    "weights": Flag("", "for train and test: .caffemodel files, separated by commas"),
    "model": Flag("", "for test and time: the net's prototxt"),
    "iterations": Flag(50, "for test and time: the number of passes"),
    "phase": Flag("", "for time: the net's phase", ("TRAIN", "TEST")),
    "level": Flag(0, "the net's level"),
    "stage": Flag("", "the net's stages, separated by commas"),
    "gpu": Flag("", "the numbers of GPUs, separated by commas, or all"),
    "sigint_effect": Flag("stop", "what Ctrl-C does to training", _EFFECTS),
    "sighup_effect": Flag("snapshot", "what SIGHUP does to training", _EFFECTS),
}


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def _gpus(choice: str) -> list[int]:
    if choice == "all":
        return [gpu.index for gpu in cuda.survey().gpus] or [0]
    require(all(map(str.isdecimal, _items(choice))), f"--gpu takes numbers, such as 0 or 0,1, or all, not {choice!r}.")
    return list(map(int, _items(choice)))


def _choose_device(gpus: list[int]) -> None:
    if gpus:
        _devices.set_device(gpus[0])
        _devices.set_mode_gpu()
    log(f"Using GPU {gpu.index}: {gpu.model}" if (gpu := _devices.mode.gpu) else "Use CPU.")


@contextmanager
def _noting_signals(options: Any) -> Iterator[set[str]]:
    """A set that gains the effect of each signal that arrives."""
    requests: set[str] = set()
    effects = {signal.SIGINT: options.sigint_effect}
    if hasattr(signal, "SIGHUP"):
        effects[signal.SIGHUP] = options.sighup_effect
    earlier = {x: signal.signal(x, lambda number, _: requests.add(effects[signal.Signals(number)])) for x in effects}
    try:
        yield requests
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def _train(options: Any) -> None:
    require(options.solver, "Name the solver's file, with --solver.")
    require(not (options.snapshot and options.weights), "Give --snapshot to resume or --weights to start, not both.")
    settings, origin = _files.read_definition(caffe_pb2.SolverParameter, options.solver)
    settings.train_state.MergeFrom(caffe_pb2.NetState(level=options.level or None, stage=_items(options.stage)))
    if options.snapshot or options.weights:
        settings.weights[:] = _items(options.weights)
    asks_for_gpu = settings.HasField("solver_mode") and settings.solver_mode == settings.GPU
    gpus = _gpus(options.gpu) or [settings.device_id] * asks_for_gpu
    _choose_device(gpus)
    if len(gpus) > 1:
        log(f"One device takes the batches of all {len(gpus)} GPUs in turn.")
        settings.iter_size *= len(gpus)
    with _noting_signals(options) as requests:
        solver = solver_from(settings, origin, is_stored=True)
        solver._requests = requests
        if options.snapshot:
            log(f"Resuming from {options.snapshot}")
            solver.restore(options.snapshot)
        log("Starting Optimization")
        solver.solve()
    log("Optimization Done.")


def _load(options: Any, phase: int) -> Net:
    require(options.model, "Name the net's file, with --model.")
    require(options.iterations > 0, f"--iterations must be positive, not {options.iterations}.")
    _choose_device(_gpus(options.gpu))
    return Net(options.model, phase, options.level, _items(options.stage))


def _test(options: Any) -> None:
    require(options.weights, "Name the weights to test, with --weights.")
    net, passes = _load(options, caffe_pb2.TEST), options.iterations
    for path in _items(options.weights):
        net.copy_from(path)
    log(f"Running for {passes} iterations.")
    means: dict[str, Any] = dict.fromkeys(net.outputs, 0)
    loss = 0.0
    for batch in range(passes):
        for name, values in net.forward().items():
            means[name] = net._added_output(name, means[name], 1 / passes)
            for value in values.flat:
                log(f"Batch {batch}, {name} = {value:g}")
        loss += net._engine.loss() / passes
    log(f"Loss: {loss:g}")
    for name, values in means.items():
        for value in np.ravel(values):
            log(with_share(name, value, net.blob_loss_weights[name]))


def _milliseconds(run: Callable[[], object], times: int = 1) -> float:
    """For one call, on average."""
    start = time.perf_counter()
    for _ in range(times):
        run()
    return (time.perf_counter() - start) * 1000 / times


def _time(options: Any) -> None:
    """Whole passes run as one plan. So each layer is timed afterwards, as a plan of its own."""
    os.environ.setdefault("RTENSOR_JIT", "always")  # or compiling would fall among the timed passes
    net, passes = _load(options, getattr(caffe_pb2, options.phase or "TRAIN")), options.iterations
    engine = net._engine
    log("Performing Forward")
    engine.forward()
    log(f"Initial loss: {engine.loss():g}")
    log("Performing Backward")
    for _ in range(2):
        engine.forward(and_backward=True)
    log("*** Benchmark begins ***")
    log(f"Testing for {passes} iterations.")
    forward, total = _settled_milliseconds(engine.forward, passes), 0.0
    for number in range(1, passes + 1):
        total += (spent := _milliseconds(functools.partial(engine.forward, and_backward=True)))
        log(f"Iteration: {number} forward-backward time: {spent:g} ms.")
    layers = range(len(net.layers))
    ahead = [_settled_milliseconds(functools.partial(engine.forward, x, x + 1), passes) for x in layers]
    back = [_settled_milliseconds(functools.partial(engine.backward, x, x + 1), passes) for x in reversed(layers)]
    log("Average time per layer: ")
    for name, own_forward, own_backward in zip(net._layer_names, ahead, reversed(back), strict=True):
        log(f"{name:>10}\tforward: {own_forward:g} ms.")
        log(f"{name:>10}\tbackward: {own_backward:g} ms.")
    log(f"Average Forward pass: {forward:g} ms.")
    log(f"Average Backward pass: {max(total / passes - forward, 0):g} ms.")
    log(f"Average Forward-Backward: {total / passes:g} ms.")
    log(f"Total Time: {total:g} ms.")
    log("*** Benchmark ends ***")


def _settled_milliseconds(run: Callable[[], object], times: int) -> float:
    """Without the first two calls, which plan and compile."""
    _milliseconds(run, 2)
    return _milliseconds(run, times)


def _device_query(options: Any) -> None:
    log(f"Querying GPUs {options.gpu}")
    found, reason = cuda.survey()
    gpus = {gpu.index: gpu for gpu in found}
    for index in _gpus(options.gpu):
        require(index in gpus, f"There is no GPU {index} to use. {reason}")
        gpu = gpus[index]
        facts = {
            "Device id": index,
            "Major revision number": gpu.capability // 10,
            "Minor revision number": gpu.capability % 10,
            "Name": gpu.model,
            "Total global memory": gpu.memory,
            "Number of multiprocessors": gpu.processors,
        }
        for label, value in facts.items():
            log(f"{label + ':':31}{value}")


ACTIONS = {"train": _train, "test": _test, "time": _time, "device_query": _device_query}


def run(options: Any, action: str) -> None:
    require(action in ACTIONS, f"Unknown action {action!r}. There are {', '.join(ACTIONS)}.")
    use_as_caffe()  # for Python layers
    ACTIONS[action](options)
