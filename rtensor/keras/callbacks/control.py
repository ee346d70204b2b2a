"""Callbacks that steer training: they stop it, change its rate, or save the model."""

from __future__ import annotations

import inspect
import math
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from rtensor import logging
from rtensor.keras import backend
from rtensor.keras.callbacks.callback import Callback


class TerminateOnNaN(Callback):
    """Stops training once the loss is not finite."""

    def on_batch_end(self, batch: int, logs: Any = None) -> None:
        if (loss := (logs or {}).get("loss")) is not None and not math.isfinite(loss):
            print(f"Batch {batch}: Invalid loss, terminating training")
            self.model.stop_training = True


class _Monitor(Callback):
    """Follows one metric. In the mode "auto", more is better if its name has "acc" in it."""

    def __init__(self, monitor: str, mode: str, verbose: int) -> None:
        if mode not in ("auto", "min", "max"):
            logging.warning("%s has no mode %r, and takes 'auto'.", type(self).__name__, mode)
        is_accuracy = "acc" in monitor or monitor.startswith("fmeasure")
        self._sign = {"max": 1, "min": -1}.get(mode, 1 if is_accuracy else -1)
        self.monitor, self.mode, self.verbose = monitor, mode, verbose
        self.monitor_op = np.greater if self._sign > 0 else np.less
        self.best = self._worst = -self._sign * math.inf

    def _monitored(self, logs: Any) -> Any:
        if (value := (logs or {}).get(self.monitor)) is None:
            names = ", ".join(logs or ())
            logging.warning("%s follows `%s`, but the metrics are: %s.", type(self).__name__, self.monitor, names)
        return value

    def _improves(self, value: Any, margin: float = 0) -> bool:
        """Whether this beats the best by the margin, in which case it becomes the best."""
        if is_better := bool(self.monitor_op(value - self._sign * margin, self.best)):
            self.best = value
        return is_better

    def _report(self, epoch: int, text: str) -> None:
        if self.verbose:
            print(f"\nEpoch {epoch + 1:05d}: {text}")


class EarlyStopping(_Monitor):
    """Stops training once a metric has not improved by `min_delta` for `patience` epochs."""

    def __init__(
        self,
        monitor: str = "val_loss",
        min_delta: float = 0,
        patience: int = 0,
        verbose: int = 0,
        mode: str = "auto",
        baseline: float | None = None,
        restore_best_weights: bool = False,
    ) -> None:
        super().__init__(monitor, mode, verbose)
        self.min_delta, self.patience, self.baseline = abs(min_delta), patience, baseline
        self.restore_best_weights = restore_best_weights
        self.wait = self.stopped_epoch = 0
        self.best_weights: Any = None

    def on_train_begin(self, logs: Any = None) -> None:
        self.wait = self.stopped_epoch = 0
        self.best, self.best_weights = self._worst if self.baseline is None else self.baseline, None

    def get_monitor_value(self, logs: Any) -> Any:
        return self._monitored(logs)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        if (value := self.get_monitor_value(logs)) is None:
            return
        if self._improves(value, self.min_delta):
            self.wait, self.best_weights = 0, self.model.get_weights() if self.restore_best_weights else None
            return
        self.wait += 1
        if self.wait >= self.patience:
            self.stopped_epoch, self.model.stop_training = epoch, True
            if self.best_weights is not None:
                if self.verbose:
                    print("Restoring model weights from the end of the best epoch.")
                self.model.set_weights(self.best_weights)

    def on_train_end(self, logs: Any = None) -> None:
        if self.stopped_epoch and self.verbose:
            print(f"Epoch {self.stopped_epoch + 1:05d}: early stopping")


class ReduceLROnPlateau(_Monitor):
    """Multiplies the rate by `factor` once a metric has not improved for `patience` epochs, then rests `cooldown`."""

    def __init__(
        self,
        monitor: str = "val_loss",
        factor: float = 0.1,
        patience: int = 10,
        verbose: int = 0,
        mode: str = "auto",
        min_delta: float = 1e-4,
        cooldown: int = 0,
        min_lr: float = 0,
        **kwargs: Any,
    ) -> None:
        if factor >= 1:
            raise ValueError(f"ReduceLROnPlateau needs a factor below 1, not {factor}.")
        super().__init__(monitor, mode, verbose)
        self.factor, self.patience, self.cooldown, self.min_lr = factor, patience, cooldown, min_lr
        self.min_delta = kwargs.get("epsilon", min_delta)
        self.wait = self.cooldown_counter = 0

    def on_train_begin(self, logs: Any = None) -> None:
        self.best, self.wait, self.cooldown_counter = self._worst, 0, 0

    def in_cooldown(self) -> bool:
        return self.cooldown_counter > 0

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        logs = {} if logs is None else logs
        logs["lr"] = rate = backend.get_value(_rate_of(self.model))
        if (value := self._monitored(logs)) is None:
            return
        if self.in_cooldown():
            self.cooldown_counter, self.wait = self.cooldown_counter - 1, 0
        if self._improves(value, self.min_delta):
            self.wait = 0
        elif not self.in_cooldown():
            self.wait += 1
            if self.wait >= self.patience and float(rate) > self.min_lr:
                lower = max(float(rate) * self.factor, self.min_lr)
                backend.set_value(_rate_of(self.model), lower)
                self._report(epoch, f"ReduceLROnPlateau reducing learning rate to {lower}.")
                self.cooldown_counter, self.wait = self.cooldown, 0


def _rate_of(model: Any) -> Any:
    if not hasattr(rate := getattr(model.optimizer, "lr", None), "assign"):
        raise ValueError(f'This callback needs an optimizer whose "lr" is a variable, not {rate!r}.')
    return rate


class LearningRateScheduler(Callback):
    """Sets the rate before each epoch to `schedule(epoch, rate)`, or to `schedule(epoch)`."""

    def __init__(self, schedule: Callable[..., Any], verbose: int = 0) -> None:
        self.schedule, self.verbose = schedule, verbose

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        arguments = [epoch, float(backend.get_value(_rate_of(self.model)))]
        try:
            inspect.signature(self.schedule).bind(*arguments)
        except TypeError:
            arguments.pop()
        if not isinstance(rate := self.schedule(*arguments), float | np.floating):
            raise ValueError(f"The schedule must return a float, but gave {rate!r}.")
        backend.set_value(_rate_of(self.model), rate)
        if self.verbose:
            print(f"\nEpoch {epoch + 1:05d}: LearningRateScheduler reducing learning rate to {rate}.")

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        if logs is not None:
            logs["lr"] = backend.get_value(_rate_of(self.model))


class ModelCheckpoint(_Monitor):
    """Saves after each epoch, or every `save_freq` samples. `filepath` may have fields, as `{epoch}` or `{loss}`."""

    def __init__(
        self,
        filepath: Any,
        monitor: str = "val_loss",
        verbose: int = 0,
        save_best_only: bool = False,
        save_weights_only: bool = False,
        mode: str = "auto",
        save_freq: Any = "epoch",
        **kwargs: Any,
    ) -> None:
        if save_freq != "epoch" and not isinstance(save_freq, int):
            raise ValueError(f"save_freq must be 'epoch' or a number of samples, not {save_freq!r}.")
        super().__init__(monitor, mode, verbose)
        self.filepath, self.save_freq, self.period = os.fspath(filepath), save_freq, kwargs.get("period", 1)
        self.save_best_only, self.save_weights_only = save_best_only, save_weights_only
        self.load_weights_on_restart = kwargs.get("load_weights_on_restart", False)
        self.epochs_since_last_save = self._unsaved_samples = self._current_epoch = 0

    def _is_idle(self, hook: str) -> bool:
        return super()._is_idle(hook) or (self.save_freq == "epoch" and self._inherits(hook, ModelCheckpoint))

    def set_model(self, model: Any) -> None:
        self.model = model
        is_sequential = any(kind.__name__ == "Sequential" for kind in type(model).__mro__)
        if not (is_sequential or model._is_graph_network):
            self.save_weights_only = True  # a subclassed model has no config

    def on_train_begin(self, logs: Any = None) -> None:
        if self.load_weights_on_restart and (path := _newest_match(Path(self.filepath))):
            self.model.load_weights(path)

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._current_epoch = epoch

    def on_batch_end(self, batch: int, logs: Any = None) -> None:
        if self.save_freq != "epoch":
            self._unsaved_samples += (logs or {}).get("size", 1)
            if self._unsaved_samples >= self.save_freq:
                self._save_model(self._current_epoch, logs)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self.epochs_since_last_save += 1
        if self.save_freq == "epoch" and self.epochs_since_last_save >= self.period:
            self._save_model(epoch, logs)

    def _save_model(self, epoch: int, logs: Any) -> None:
        self.epochs_since_last_save = self._unsaved_samples = 0
        path, reason, best = self.filepath.format(**{**(logs or {}), "epoch": epoch + 1}), "", self.best
        if self.save_best_only:
            if (value := self._monitored(logs)) is None:
                return
            if not self._improves(value):
                self._report(epoch, f"{self.monitor} did not improve from {best:.5f}")
                return
            reason = f"{self.monitor} improved from {best:.5f} to {value:.5f}, "
        self._report(epoch, f"{reason}saving model to {path}")
        (self.model.save_weights if self.save_weights_only else self.model.save)(path, overwrite=True)


def _newest_match(pattern: Path) -> str | None:
    """The file or checkpoint, with any text for the pattern's fields, that was written last."""
    name = re.compile(".*".join(map(re.escape, re.split(r"\{.*?\}", pattern.name))))
    listed = pattern.parent.iterdir() if pattern.parent.is_dir() else ()
    candidates = [path for path in listed if not re.search(r"\.data-\d+-of-\d+$|^checkpoint$", path.name)]
    matches = [path for path in candidates if name.fullmatch(path.name.removesuffix(".index"))]
    newest = max(matches, key=lambda path: (path.stat().st_mtime, path), default=None)
    return None if newest is None else str(newest).removesuffix(".index")
