"""Callbacks that keep or report the metrics."""

from __future__ import annotations

import csv
import json
import urllib.parse
import urllib.request
from collections.abc import Iterable
from typing import Any

import numpy as np

from rtensor import logging
from rtensor.keras.callbacks.callback import Callback
from rtensor.keras.utils.progress import Progbar
from rtensor.layers.arguments import one_of

_REQUEST_SECONDS = 30


class History(Callback):
    """What `fit` returns: `history` has a list for each metric, with a value for each of `epoch`."""

    def __init__(self) -> None:
        self.on_train_begin()

    def on_train_begin(self, logs: Any = None) -> None:
        self.epoch: list[int] = []
        self.history: dict[str, list[Any]] = {}
        #: Those of each epoch, which tell when a metric was measured.
        self._logs: list[dict[str, Any]] = []

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self.epoch.append(epoch)
        self._logs.append(dict(logs or {}))
        for name, value in (logs or {}).items():
            self.history.setdefault(name, []).append(value)


class BaseLogger(Callback):
    """Puts the means over an epoch's batches in its logs, or for `stateful_metrics` the last values."""

    def __init__(self, stateful_metrics: Iterable[str] | None = None) -> None:
        self.stateful_metrics = set(stateful_metrics or ())

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self.seen = 0
        self.totals: dict[str, Any] = {}

    def on_batch_end(self, batch: int, logs: Any = None) -> None:
        size = (logs or {}).get("size", 0)
        self.seen += size
        for name, value in (logs or {}).items():
            self.totals[name] = value if name in self.stateful_metrics else self.totals.get(name, 0) + value * size

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        for name in self.params["metrics"] if logs is not None and self.seen else ():
            if name in self.totals:
                logs[name] = self.totals[name] if name in self.stateful_metrics else self.totals[name] / self.seen


class ProgbarLogger(Callback):
    """Prints a progress bar for each epoch, which counts "samples" or "steps"."""

    def __init__(self, count_mode: str = "samples", stateful_metrics: Iterable[str] | None = None) -> None:
        self.use_steps = one_of("count_mode", count_mode, "samples", "steps") == "steps"
        self.stateful_metrics = set(stateful_metrics or ())

    def on_train_begin(self, logs: Any = None) -> None:
        self.verbose, self.epochs = self.params["verbose"], self.params["epochs"]

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        unit = "step" if self.use_steps else "sample"
        self.seen, self.target = 0, self.params[f"{unit}s"]
        self.log_values: list[tuple[str, Any]] = []
        if self.verbose and self.epochs > 1:
            print(f"Epoch {epoch + 1}/{self.epochs}")
        self.progbar = Progbar(
            self.target, verbose=self.verbose, stateful_metrics=self.stateful_metrics, unit_name=unit
        )

    def _shown(self, logs: Any) -> list[tuple[str, Any]]:
        return [(name, logs[name]) for name in self.params["metrics"] if name in logs]

    def on_batch_end(self, batch: int, logs: Any = None) -> None:
        logs = logs or {}
        self.seen += 1 if self.use_steps else logs.get("size", 0)
        self.log_values = self._shown(logs)
        if self.verbose and (self.target is None or self.seen < self.target):  # the last waits for the validation
            self.progbar.update(self.seen, self.log_values)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        if self.verbose:
            self.progbar.finish(self.seen, self._shown(logs or {}) or self.log_values)


class CSVLogger(Callback):
    """Writes a row of metrics after each epoch."""

    def __init__(self, filename: Any, separator: str = ",", append: bool = False) -> None:
        self.filename, self.sep, self.append = filename, separator, append
        self.keys: list[str] | None = None

    def on_train_begin(self, logs: Any = None) -> None:
        with open(self.filename, "ab" if self.append else "wb"):
            pass

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        logs = logs or {}
        self.keys = sorted(logs) if self.keys is None else self.keys
        with open(self.filename, "a", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, delimiter=self.sep)
            if not file.tell():
                writer.writerow(["epoch", *self.keys])
            writer.writerow([epoch, *(_cell(logs.get(key, "NA")) for key in self.keys)])


def _cell(value: Any) -> str:
    return f'"[{", ".join(map(str, value))}]"' if np.ndim(value) else str(value)


class RemoteMonitor(Callback):
    """Posts each epoch's metrics to `root + path`: as JSON in the form's `field`, or as the body."""

    def __init__(
        self,
        root: str = "http://localhost:9000",
        path: str = "/publish/epoch/end/",
        field: str = "data",
        headers: Any = None,
        send_as_json: bool = False,
    ) -> None:
        self.root, self.path, self.field, self.headers, self.send_as_json = root, path, field, headers, send_as_json

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        text = json.dumps({"epoch": epoch, **(logs or {})}, default=lambda value: np.asarray(value).tolist())
        body = text if self.send_as_json else urllib.parse.urlencode({self.field: text})
        headers = {"Content-Type": "application/json" if self.send_as_json else "application/x-www-form-urlencoded"}
        request = urllib.request.Request(self.root + self.path, body.encode(), headers | dict(self.headers or {}))
        try:
            urllib.request.urlopen(request, timeout=_REQUEST_SECONDS).close()
        except OSError as error:
            logging.warning("RemoteMonitor could not reach %s: %s", self.root, error)
