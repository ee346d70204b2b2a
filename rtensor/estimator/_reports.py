"""The results of an evaluation, in the log and for TensorBoard."""

from __future__ import annotations

import contextlib
import glob
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from rtensor import logging, summary
from rtensor._formats.paths import local_path
from rtensor._formats.protos.tensors import make_tensor_proto
from rtensor.train.graph_files import summary_iterator


def _add(record: Any, key: str, value: Any) -> None:
    if isinstance(value, np.floating | np.integer):
        record.value.add(tag=key, simple_value=float(value))
    elif isinstance(value, np.ndarray):
        record.value.add(tag=key, tensor=make_tensor_proto(value))
    elif isinstance(value, bytes):
        with contextlib.suppress(DecodeError):  # any other string has no place in TensorBoard
            for index, part in enumerate(summary.Summary.FromString(value).value):
                part.tag = f"{key}/{index}"
                record.value.append(part)


def report(results: Mapping[str, Any], folder: str, checkpoint: Any) -> None:
    """A metric is a number, an array or a serialised summary."""
    step, record = results["global_step"], summary.Summary()
    listing = ", ".join(f"{key} = {value!s}" for key, value in sorted(results.items()) if not isinstance(value, bytes))
    logging.info("Saving dict for global step %d: %s", step, listing)
    for key, value in results.items():
        if key != "global_step":
            _add(record, key, value)
    if checkpoint:
        _add(record, "checkpoint_path", np.array(os.fsencode(checkpoint), object))
    writer = summary.FileWriterCache.get(folder)
    writer.add_summary(record, step)
    writer.flush()


def past_results(folder: Any, pattern: str) -> dict[int, dict[str, float]]:
    """The numbers in the event files that match, by step, in order."""
    results: dict[int, dict[str, float]] = {}
    for path in sorted(glob.glob(os.path.join(glob.escape(local_path(folder)), pattern))):
        for event in summary_iterator(path):
            if numbers := {
                part.tag: part.simple_value for part in event.summary.value if part.HasField("simple_value")
            }:
                results.setdefault(event.step, {}).update(numbers)
    return dict(sorted(results.items()))


def read_eval_metrics(eval_dir: Any) -> dict[int, dict[str, float]]:
    """The numbers that `evaluate` has written to a folder, by step."""
    return past_results(eval_dir, "events.out.tfevents.*")
