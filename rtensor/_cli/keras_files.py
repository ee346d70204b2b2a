"""What `rtensor inspect` and `rtensor check` say about Keras's HDF5 files."""

from __future__ import annotations

import contextlib
import json
import math
import os
from collections.abc import Iterator, Mapping
from typing import Any

from rtensor._engine.core.graph import Graph
from rtensor._engine.runtime.session import Session
from rtensor._formats import hdf5
from rtensor._formats.terminal import in_columns, printable
from rtensor.keras.saving import descriptions
from rtensor.keras.saving import hdf5 as keras_hdf5


def _layers_in(config: Any) -> list[Mapping[str, Any]]:
    """The entries of a model's layers. Before Keras 2.2.3, the config of a Sequential was just that list."""
    inner = config["config"]
    return inner if isinstance(inner, list) else list(inner.get("layers", ()))


def describe(path: str) -> str:
    """It makes no layer, so it shows files that need custom objects too."""
    with hdf5.reading(path) as file, descriptions.loading(path):
        stored, version = keras_hdf5.stored_layers(file), file.text(file.root, "keras_version") or "1"
        config, training = (
            json.loads(file.text(file.root, f"{name}_config") or "{}") for name in ("model", "training")
        )
        kind = config.get("class_name", "weights")
        lines = [printable(f"Keras {version} {kind} {path}, {os.path.getsize(path):,} bytes")]
        if config:
            lines += ["\nLayers", *_indented(map(_layer_row, _layers_in(config)))]
        datasets = [(name, x) for name, found in stored.items() for x in found]
        rows = [
            (name, x.name.rpartition("/")[2], x.dtype.name, str(list(x.shape)), f"{x.size:,}") for name, x in datasets
        ]
        lines += ["\nWeights", *_indented(rows), f"{sum(math.prod(x.shape) for _, x in datasets):,} values"]
        if training:
            lines.append(printable(f"Compiled with {training['optimizer_config']['class_name']}"))
    return "\n".join(lines)


def _layer_row(entry: Mapping[str, Any]) -> tuple[str, ...]:
    shape = entry["config"].get("batch_input_shape") if isinstance(entry["config"], Mapping) else None
    name = entry.get("name") or entry["config"].get("name")
    return str(name), str(entry["class_name"]), f"input {shape}".replace("None", "?") if shape else ""


def _indented(rows: Any) -> Iterator[str]:
    return (f"  {line}".rstrip() for line in in_columns(rows))


def holds_only_data(path: str) -> bool:
    """False for a file that cannot be read, so that checking it says why."""
    with contextlib.suppress(OSError, ImportError), hdf5.reading(path) as file:
        return not keras_hdf5.is_from_keras(file)
    return False


def problems(path: str) -> list[str]:
    """Why the model cannot be loaded without custom objects, if so. A damaged file is an error."""
    with hdf5.reading(path) as file:
        for datasets in keras_hdf5.stored_layers(file).values():
            for dataset in datasets:
                file.array(dataset)
        if file.text(file.root, "model_config") is None:
            return []
    try:
        with Graph().as_default(), Session():
            keras_hdf5.load_model(path, None, compile=True)
    except ValueError as error:
        return [printable(f"{path}: {str(error).removeprefix(f'Cannot load {path}: ')}")]
    return []
