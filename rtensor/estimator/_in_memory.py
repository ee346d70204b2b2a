"""Evaluation during training, without a checkpoint."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from rtensor._engine.variables.sets import global_variables
from rtensor.estimator._estimator import Estimator
from rtensor.estimator.spec import checked_hooks
from rtensor.train.hooks import SessionRunHook


class _Loader(SessionRunHook):
    def __init__(self, values: Mapping[str, Any]) -> None:
        self._values = values

    def after_create_session(self, session: Any, coord: Any) -> None:
        for variable in global_variables():
            if variable.name in self._values:
                variable.load(self._values[variable.name], session)


class InMemoryEvaluatorHook(SessionRunHook):
    """Evaluates the variables as they are in training: at the start, every so many steps and at the end."""

    def __init__(
        self,
        estimator: Estimator,
        input_fn: Callable[..., Any],
        steps: int | None = None,
        hooks: Iterable[SessionRunHook] | None = None,
        name: str | None = None,
        every_n_iter: int = 100,
    ) -> None:
        if not every_n_iter or every_n_iter < 1:
            raise ValueError(f"every_n_iter must be 1 or more, not {every_n_iter}.")
        self._estimator, self._input_fn, self._steps, self._name = estimator, input_fn, steps, name
        self._hooks, self._interval = checked_hooks(hooks), every_n_iter

    def begin(self) -> None:
        self._count, self._variables = 0, {variable.name: variable for variable in global_variables()}

    def _evaluate(self, session: Any) -> None:
        hooks = [_Loader(session.run(self._variables)), *self._hooks]
        self._estimator.evaluate(self._input_fn, self._steps, hooks, name=self._name)

    def after_create_session(self, session: Any, coord: Any) -> None:
        self._evaluate(session)

    def after_run(self, run_context: Any, run_values: Any) -> None:
        self._count += 1
        if self._count % self._interval == 0:
            self._evaluate(run_context.session)

    def end(self, session: Any) -> None:
        self._evaluate(session)
