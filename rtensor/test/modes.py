"""Decorators that choose whether a test builds a graph, runs eagerly, or does both in turn."""

from __future__ import annotations

import contextlib
import functools
import inspect
import unittest
from collections.abc import Callable, Iterator
from typing import Any

from rtensor._engine.core.defaults import stacks, switches


@contextlib.contextmanager
def _mode(is_eager: bool) -> Iterator[None]:
    """It is the whole process's, with no block open, so that `setUp` can reset the default graph."""
    before = switches.eager, stacks.graphs
    switches.eager, stacks.graphs = is_eager, []
    try:
        yield
    finally:
        switches.eager, stacks.graphs = before


def _on_tests(target: Any, around: Callable[..., Any]) -> Any:
    """Have `around` call a method, or each test of a class. Without either, give the decorator that does."""
    if target is None:
        return functools.partial(_on_tests, around=around)
    if not inspect.isclass(target):
        return functools.wraps(target)(lambda case, *args, **named: around(case, lambda: target(case, *args, **named)))
    for name, method in inspect.getmembers(target, inspect.isfunction):
        if name == "setUp" or (name.startswith("test") and name != "test_session"):
            setattr(target, name, _on_tests(method, around))
    return target


def run_in_graph_and_eager_modes(
    func: Any = None,
    config: Any = None,
    use_gpu: bool = True,
    reset_test: bool = True,
    assert_no_eager_garbage: bool = False,
) -> Any:
    """Run a test in a session, and then eagerly. With `reset_test`, it is torn down and set up in between.

    `assert_no_eager_garbage` is about TensorFlow's own objects, and has no effect.
    """

    def twice(case: Any, test: Callable[[], Any]) -> None:
        with contextlib.suppress(unittest.SkipTest), _mode(False), case.cached_session(config=config):
            test()
        if reset_test:
            case.tearDown()
            vars(case).pop("_folder", None)
        with _mode(True):
            if reset_test:
                case.setUp()
            test()

    return _on_tests(func, twice)


def run_all_in_graph_and_eager_modes(cls: type) -> type:
    """`run_in_graph_and_eager_modes` for each test of a class, unless its name says to skip eager mode."""
    for name, method in inspect.getmembers(cls, callable):
        if name.startswith("test") and not name.startswith(("testSkipEager", "test_skip_eager", "test_session")):
            setattr(cls, name, run_in_graph_and_eager_modes(method))
    return cls


def deprecated_graph_mode_only(func: Any = None) -> Any:
    """Run a test, or those of a class, in graph mode even with TensorFlow 2's behaviour on."""

    def in_graph(case: Any, test: Callable[[], Any]) -> Any:
        with _mode(False) if switches.v2 else contextlib.nullcontext():
            return test()

    return _on_tests(func, in_graph)


def run_v1_only(reason: str, func: Any = None) -> Any:
    """Skip a test, or those of a class, with TensorFlow 2's behaviour on."""
    return _on_tests(func, lambda case, test: case.skipTest(reason) if switches.v2 else test())


def run_v2_only(func: Any = None) -> Any:
    """Skip a test, or those of a class, unless TensorFlow 2's behaviour is on."""
    return _on_tests(func, lambda case, test: test() if switches.v2 else case.skipTest("It is for TensorFlow 2."))
