"""The callback that writes for TensorBoard."""

from __future__ import annotations

import os
from typing import Any

import numpy as np

from rtensor import summary, train
from rtensor._engine.core import nest
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.graph import Graph
from rtensor._engine.ops import constants, shapes
from rtensor._engine.ops.indexed_slices import IndexedSlices
from rtensor._engine.runtime.session import Session
from rtensor._engine.variables.variable import Variable
from rtensor._formats import durable
from rtensor._formats.protos.messages import Summary
from rtensor._formats.protos.projector import CONFIG_FILE, ProjectorConfig
from rtensor._formats.protos.text import to_text
from rtensor.keras import backend
from rtensor.keras.callbacks.callback import Callback


class TensorBoard(Callback):
    """Writes the metrics after each epoch, or every `update_freq` samples. Nothing is profiled.

    In graph mode, every `histogram_freq` epochs the validation adds histograms, and the graph's other summaries.
    Every `embeddings_freq` epochs, the projector gets some layers' outputs for `embeddings_data`.
    """

    def __init__(
        self,
        log_dir: Any = "./logs",
        histogram_freq: int = 0,
        batch_size: int = 32,
        write_graph: bool = True,
        write_grads: bool = False,
        write_images: bool = False,
        embeddings_freq: int = 0,
        embeddings_layer_names: Any = None,
        embeddings_metadata: Any = None,
        embeddings_data: Any = None,
        update_freq: Any = "epoch",
        profile_batch: int = 2,
    ) -> None:
        self.log_dir, self.batch_size = os.fspath(log_dir), batch_size
        self.histogram_freq = 0 if executing_eagerly() else histogram_freq
        self.write_graph, self.write_grads, self.write_images = write_graph, write_grads, write_images
        self.embeddings_freq, self.embeddings_layer_names = embeddings_freq, embeddings_layer_names
        self.embeddings_metadata, self.embeddings_data = embeddings_metadata, embeddings_data
        self.update_freq = 1 if update_freq == "batch" else update_freq
        self.merged: Any = None
        self._samples_seen = self._samples_written = self._batches_seen = self._validation_batches = 0

    def _is_idle(self, hook: str) -> bool:
        return super()._is_idle(hook) or (self.update_freq == "epoch" and self._inherits(hook, TensorBoard))

    def set_model(self, model: Any) -> None:
        if self.embeddings_freq and self.embeddings_data is None:
            raise ValueError("With embeddings_freq, TensorBoard needs embeddings_data.")
        self.model = model
        graph = backend.get_session().graph if self.write_graph and not executing_eagerly() else None
        with Graph().as_default():  # a writer needs graph mode
            self.writer = summary.FileWriter(self.log_dir, graph)
        if self.histogram_freq and self.merged is None:
            for layer in model.layers:
                self._summarize(layer)
            self.merged = summary.merge_all()

    def _summarize(self, layer: Any) -> None:
        for weight in layer.weights:
            summary.histogram(_tag(weight), weight)
            if self.write_images and (images := _as_images(weight)) is not None:
                summary.image(_tag(weight), images)
        for weight in layer.trainable_weights if self.write_grads else ():
            (grad,) = self.model.optimizer.get_gradients(self.model.total_loss, weight)
            summary.histogram(f"{_tag(weight)}_grad", grad.values if isinstance(grad, IndexedSlices) else grad)
        outputs = getattr(layer, "output", [])
        for number, output in enumerate(nest.flatten(outputs)):
            summary.histogram(f"{layer.name}_out_{number}" if nest.is_nested(outputs) else f"{layer.name}_out", output)

    def _write_logs(self, prefix: str, logs: Any, step: int) -> None:
        numbers = {name: x for name, x in (logs or {}).items() if name not in ("batch", "size") and np.size(x) == 1}
        for name, value in numbers.items():
            self.writer.add_summary(
                Summary(value=[{"tag": prefix + name, "simple_value": np.asarray(value).item()}]), step
            )

    def _write_validation(self, merged: bytes) -> None:
        self.writer.add_summary(merged, self._validation_batches)
        self._validation_batches += 1

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        if self.histogram_freq and epoch % self.histogram_freq == 0 and self.merged is not None:
            self.model._make_test_function()
            if self.merged not in self.model.test_function.fetch_callbacks:
                self.model.test_function.fetches.append(self.merged)
                self.model.test_function.fetch_callbacks[self.merged] = self._write_validation

    def on_batch_end(self, batch: int, logs: Any = None) -> None:
        self._samples_seen += (logs or {}).get("size", 1)
        if self.update_freq != "epoch" and self._samples_seen - self._samples_written >= self.update_freq:
            self._write_logs("batch_", logs, self._batches_seen)
            self._samples_written = self._samples_seen
        self._batches_seen += 1

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self._write_logs("epoch_", logs, epoch if self.update_freq == "epoch" else self._samples_seen)
        if (
            self.merged is not None
            and (function := self.model.test_function)
            and self.merged in function.fetch_callbacks
        ):
            function.fetches.remove(self.merged)
            del function.fetch_callbacks[self.merged]
        if self.embeddings_freq and epoch % self.embeddings_freq == 0:
            self._write_embeddings(epoch)

    def on_train_end(self, logs: Any = None) -> None:
        self.writer.close()

    def _embeddings(self) -> dict[str, Any]:
        """For each chosen layer, a row of its outputs for each item of the data."""
        model, data = self.model, self.embeddings_data
        names = self.embeddings_layer_names or [x.name for x in model.layers if type(x).__name__ == "Embedding"]
        arrays = [data[name] for name in model.input_names] if isinstance(data, dict) else data
        arrays = arrays if isinstance(arrays, list | tuple) else [arrays]
        compute = backend.function(model.inputs, [model.get_layer(name).output for name in names])
        starts = range(0, len(arrays[0]), self.batch_size)
        batches = [compute([x[start : start + self.batch_size] for x in arrays]) for start in starts]
        outputs = map(np.concatenate, zip(*batches, strict=True))
        return {name: rows.reshape(len(rows), -1) for name, rows in zip(names, outputs, strict=True)}

    def _write_embeddings(self, epoch: int) -> None:
        config, metadata, embeddings = ProjectorConfig(), self.embeddings_metadata or {}, self._embeddings()
        with Graph().as_default(), Session() as session:
            for name, rows in embeddings.items():
                variable = Variable(constants.zeros(rows.shape, rows.dtype), name=f"{name}_embedding")
                variable.load(rows, session)
                labels = metadata if isinstance(metadata, str) else metadata.get(name)
                config.embeddings.add(tensor_name=variable.name, metadata_path=labels)
            train.Saver().save(session, os.path.join(self.log_dir, "keras_embedding.ckpt"), epoch)
        durable.write(os.path.join(self.log_dir, CONFIG_FILE), to_text(config).encode())


def _tag(weight: Variable) -> str:
    return weight.name.replace(":", "_")


def _as_images(weight: Variable) -> Any:
    """A vector as a column, a matrix on its long side, and a kernel of three axes as an image for each channel."""
    x = shapes.squeeze(weight)
    match x.shape.as_list():
        case [_]:
            return x[None, :, None, None]
        case [int(rows), int(columns)]:
            return (shapes.transpose(x) if rows > columns else x)[None, :, :, None]
        case [_, _, _]:
            return (shapes.transpose(x, [2, 0, 1]) if backend.image_data_format() == "channels_last" else x)[..., None]
    return None
