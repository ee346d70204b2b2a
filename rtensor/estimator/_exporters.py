"""Exports that `train_and_evaluate` makes after an evaluation."""

from __future__ import annotations

import abc
import glob
import inspect
import os
import shutil
from collections.abc import Callable, Mapping
from typing import Any

from rtensor._formats.paths import local_path
from rtensor.estimator._reports import past_results


class Exporter(abc.ABC):
    """Its exports go to `export/<name>` in the estimator's folder."""

    @property
    @abc.abstractmethod
    def name(self) -> str: ...

    @abc.abstractmethod
    def export(
        self, estimator: Any, export_path: Any, checkpoint_path: Any, eval_result: Any, is_the_final_export: bool
    ) -> Any:
        """The path of a new export, or `None` if it makes none."""


class _ModelExporter(Exporter):
    """Writes a SavedModel when `_is_due`, and deletes all but the newest `keep`."""

    def __init__(self, name: str, receiver_fn: Any, assets_extra: Any, as_text: bool, keep: int | None) -> None:
        if keep is not None and keep < 1:
            raise ValueError(f"exports_to_keep must be None or 1 or more, not {keep}.")
        self._name, self._receiver_fn, self._keep = name, receiver_fn, keep
        self._options = {"assets_extra": assets_extra, "as_text": as_text}

    @property
    def name(self) -> str:
        return self._name

    def _is_due(self, estimator: Any, results: Any, is_final: bool) -> bool:
        return True

    def export(
        self, estimator: Any, export_path: Any, checkpoint_path: Any, eval_result: Any, is_the_final_export: bool
    ) -> Any:
        if not self._is_due(estimator, eval_result, is_the_final_export):
            return None
        path = estimator.export_saved_model(
            export_path, self._receiver_fn, **self._options, checkpoint_path=checkpoint_path
        )
        if self._keep:
            for old in sorted(glob.glob(os.path.join(glob.escape(local_path(export_path)), "[0-9]" * 10)))[
                : -self._keep
            ]:
                shutil.rmtree(old)
        return path


class LatestExporter(_ModelExporter):
    """Exports after every evaluation."""

    def __init__(
        self,
        name: str,
        serving_input_receiver_fn: Callable[[], Any],
        assets_extra: Mapping[str, Any] | None = None,
        as_text: bool = False,
        exports_to_keep: int | None = 5,
    ) -> None:
        super().__init__(name, serving_input_receiver_fn, assets_extra, as_text, exports_to_keep)


class FinalExporter(_ModelExporter):
    """Exports once, when training ends."""

    def __init__(
        self,
        name: str,
        serving_input_receiver_fn: Callable[[], Any],
        assets_extra: Mapping[str, Any] | None = None,
        as_text: bool = False,
    ) -> None:
        super().__init__(name, serving_input_receiver_fn, assets_extra, as_text, None)

    def _is_due(self, estimator: Any, results: Any, is_final: bool) -> bool:
        return is_final


def _loss_smaller(best_eval_result: Any, current_eval_result: Any) -> bool:
    if not all("loss" in (results or {}) for results in (best_eval_result, current_eval_result)):
        raise ValueError(f"Both evaluations need a loss, but are {best_eval_result} and {current_eval_result}.")
    return bool(current_eval_result["loss"] < best_eval_result["loss"])


class BestExporter(_ModelExporter):
    """Exports when an evaluation beats all before it, those in the event files of earlier runs included."""

    def __init__(
        self,
        name: str = "best_exporter",
        serving_input_receiver_fn: Callable[[], Any] | None = None,
        event_file_pattern: str | None = "eval/*.tfevents.*",
        compare_fn: Callable[..., bool] = _loss_smaller,
        assets_extra: Mapping[str, Any] | None = None,
        as_text: bool = False,
        exports_to_keep: int | None = 5,
    ) -> None:
        names = {"best_eval_result", "current_eval_result"}
        if not callable(compare_fn) or inspect.signature(compare_fn).parameters.keys() != names:
            raise ValueError(f"compare_fn must be a function of {sorted(names)}, not {compare_fn!r}.")
        super().__init__(name, serving_input_receiver_fn, assets_extra, as_text, exports_to_keep)
        self._pattern, self._compare_fn = event_file_pattern, compare_fn
        self._model_dir, self._best = None, None

    def _takes_lead(self, results: Any) -> bool:
        if leads := self._best is None or self._compare_fn(best_eval_result=self._best, current_eval_result=results):
            self._best = results
        return leads

    def _is_due(self, estimator: Any, results: Any, is_final: bool) -> bool:
        if self._pattern and self._model_dir != estimator.model_dir:
            self._model_dir, self._best = estimator.model_dir, None
            for step, past in past_results(estimator.model_dir, self._pattern).items():
                if step != (results or {}).get("global_step"):  # the files hold this evaluation too
                    self._takes_lead(past)
        return self._takes_lead(results)
