"""`Net`, as pycaffe has it."""

from __future__ import annotations

import os
import warnings
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any

import numpy as np

from rtensor._engine.core.dtypes import float32
from rtensor._engine.core.static import Array
from rtensor._engine.core.values import as_int, cast_array
from rtensor.caffe import _files, _weights
from rtensor.caffe._blob import Blob
from rtensor.caffe._engine import Engine
from rtensor.caffe._errors import CaffeError, blaming, require, show
from rtensor.caffe._layers.sources import InputLayer, MemoryDataLayer
from rtensor.caffe._memory import Memory
from rtensor.caffe._wiring import Wiring
from rtensor.caffe.proto import caffe_pb2

Arrays = dict[str, Array]
_Names = str | Sequence[str] | None


def _as_list(names: _Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def warn_of_debug_info(definition: Any, origin: str) -> None:
    if definition.debug_info:
        warnings.warn(f"{origin} sets debug_info, for which rtensor prints nothing.", stacklevel=2)


class Net:
    """`Net(network_file, phase, weights=...)`, or the older `Net(network_file, weights, phase)`.

    `network_file` is a prototxt or a `NetParameter`. Python layers run code, so they must be allowed.
    """

    def __init__(
        self,
        network_file: Any,
        phase: Any,
        level: int | None = None,
        stages: _Names = None,
        weights: _files.PathLike | None = None,
        *,
        allow_python_layers: bool = False,
    ) -> None:
        if isinstance(phase, str | os.PathLike):
            weights, phase, level = phase, level, None
        require(phase in (caffe_pb2.TRAIN, caffe_pb2.TEST), f"The phase is caffe.TRAIN or caffe.TEST, not {phase!r}.")
        definition, origin = _files.read_definition(caffe_pb2.NetParameter, network_file)
        definition.state.MergeFrom(caffe_pb2.NetState(phase=as_int(phase), level=level or 0, stage=_as_list(stages)))
        self._set_up(definition, origin, allow_python_layers)
        if weights is not None:
            self.copy_from(weights)

    def _set_up(self, definition: Any, origin: str, allow_python_layers: bool) -> None:
        warn_of_debug_info(definition, origin)
        self.name: str = definition.name
        self._origin = origin
        self._wiring = wiring = Wiring(definition, origin, allow_python_layers)
        self._engine = Engine(wiring)
        self.layers = [link.layer for link in wiring.links]
        self._layer_names = [layer._definition.name for layer in self.layers]
        self._blob_names = list(wiring.blobs)
        named = list(zip(self._layer_names, self.layers, strict=True))
        weights = {blob: weight for link in wiring.links for blob, weight in link.losses()}
        self.blobs = OrderedDict(wiring.blobs)
        self.blob_loss_weights = OrderedDict((name, weights.get(blob, 0.0)) for name, blob in wiring.blobs.items())
        self.layer_dict = OrderedDict(named)
        self.params = OrderedDict((name, layer.blobs) for name, layer in named if layer.blobs)
        self.bottom_names = OrderedDict((name, list(layer._definition.bottom)) for name, layer in named)
        self.top_names = OrderedDict((name, list(layer._definition.top)) for name, layer in named)
        self.inputs = [top for layer in self.layers if isinstance(layer, InputLayer) for top in layer._definition.top]
        self.outputs = sorted(wiring.unread)

    def _position(self, layer: str | None, default: int) -> int:
        if layer is not None and layer not in self._layer_names:
            raise ValueError(f"{self._origin} has no layer {layer!r}.")
        return default if layer is None else self._layer_names.index(layer)

    def _fill(self, given: Mapping[str, Any], names: Sequence[str], view: Callable[[Blob], Array], role: str) -> None:
        if given and given.keys() != set(names):
            raise CaffeError(f"The arguments {sorted(given)} do not match the net's {role}, {list(names)}.")
        for name, value in given.items():
            blob, values = self.blobs[name], cast_array(value, float32)
            with blaming(f"The blob {name!r} has the shape {show(blob.shape)}"):
                is_sized = values.shape[:1] == blob.shape[:1]
                require(is_sized, f"An array of shape {show(values.shape)} is not batch sized. Reshape the blob first.")
                view(blob)[...] = values

    def forward(self, blobs: _Names = None, start: str | None = None, end: str | None = None, **inputs: Any) -> Arrays:
        """Run the layers from `start` to `end`, and give the data of the outputs and of `blobs`, as live views.

        Keywords fill the inputs, all of them or none.
        """
        first, last = self._position(start, 0), self._position(end, len(self.layers) - 1)
        names = [*(self.outputs if end is None else self.top_names[end]), *_as_list(blobs)]
        self._fill(inputs, self.inputs, lambda blob: blob.data, "inputs")
        for name in names:
            self.blobs[name]._data.expect()
        self._forward(first, last)
        return {name: self.blobs[name].data for name in names}

    def backward(
        self, diffs: _Names = None, start: str | None = None, end: str | None = None, **outputs: Any
    ) -> Arrays:
        """Take the last forward pass back from `start` down to `end`, and give the diffs of the inputs and of `diffs`.

        Keywords fill the diffs of the outputs, all of them or none. The diffs of parameters are added to.
        """
        first, last = self._position(start, len(self.layers) - 1), self._position(end, 0)
        names = [*(self.inputs if end is None else self.bottom_names[end]), *_as_list(diffs)]
        self._fill(outputs, self.outputs, lambda blob: blob.diff, "outputs")
        for name in names:
            self.blobs[name]._diff.expect()
        self._backward(first, last)
        return {name: self.blobs[name].diff for name in names}

    def _forward(self, start: int, end: int) -> None:
        self._engine.forward(start, end + 1)

    def _backward(self, start: int, end: int) -> None:
        self._engine.backward(end, start + 1)

    def _added_output(self, name: str, total: Any, share: float) -> Any:
        """`total` and a share of a blob, towards its mean over some passes."""
        values = self.blobs[name]._peek()
        require(np.shape(total) in ((), values.shape), f"The output {name!r} changes its shape, so it has no mean.")
        return total + np.multiply(values, share, dtype=np.float64)

    def _batches(self, arrays: Mapping[str, Any], names: Sequence[str]) -> Iterator[dict[str, Any]]:
        """The last is padded with zeros."""
        columns = {name: cast_array(values, float32) for name, values in arrays.items() if name in names}
        size = next(iter(self.blobs.values())).num
        for start in range(0, max(map(len, columns.values()), default=0), size):
            parts = {name: values[start : start + size] for name, values in columns.items()}
            yield {name: np.pad(x, [(0, size - len(x))] + [(0, 0)] * (x.ndim - 1)) for name, x in parts.items()}

    def forward_all(self, blobs: _Names = None, **inputs: Any) -> Arrays:
        """`forward` for any number of items."""
        results = [_copied(self.forward(blobs, **batch)) for batch in self._batches(inputs, list(inputs))]
        return _joined(results, inputs)

    def forward_backward_all(self, blobs: _Names = None, diffs: _Names = None, **arrays: Any) -> tuple[Arrays, Arrays]:
        """`forward` and `backward` for any number of items. Keywords give inputs, and the diffs of outputs."""
        unknown = arrays.keys() - {*self.inputs, *self.outputs}
        require(not unknown, f"{sorted(unknown)} are neither inputs nor outputs of the net.")
        values, slopes = [], []
        for inputs, outputs in zip_longest(self._batches(arrays, self.inputs), self._batches(arrays, self.outputs)):
            values.append(_copied(self.forward(blobs, **inputs or {})))
            slopes.append(_copied(self.backward(diffs, **outputs or {})))
        return _joined(values, arrays), _joined(slopes, arrays)

    def reshape(self) -> None:
        """Give every blob the shape that follows from those of the inputs. `forward` does so too."""
        self._engine.reshape()

    def set_input_arrays(self, data: Any, labels: Any) -> None:
        """Give the first layer, a MemoryData, its items."""
        if not isinstance(self.layers[0], MemoryDataLayer):
            raise CaffeError(f"set_input_arrays needs a MemoryData as the first layer of {self._origin}.")
        self.layers[0].reset(data, labels)

    def clear_param_diffs(self) -> None:
        for blob, _ in self._wiring.parameters:
            blob._diff.write(None)

    def copy_from(self, path: _files.PathLike) -> None:
        """Load the parameters of the layers that the file names too. If that fails, none is changed."""
        _weights.assign(_weights.read_weights(self._wiring, path, _files.is_hdf5(path)))

    def load_hdf5(self, path: _files.PathLike) -> None:
        _weights.assign(_weights.read_weights(self._wiring, path, is_hdf5=True))

    def save(self, path: _files.PathLike) -> None:
        _weights.write_weights(self._wiring, self.name, path)

    def save_hdf5(self, path: _files.PathLike) -> None:
        _weights.write_hdf5_weights(self._wiring, path)

    def share_with(self, other: Net) -> None:
        """From now on, use the very parameters of the layers in `other` that have the same names."""
        layers = _weights.layers_by_name(self._wiring)
        memories: dict[Memory, Memory] = {}
        for name, source in _weights.layers_by_name(other._wiring).items():
            if name in layers:
                own, theirs = ([blob.shape for blob in layer.blobs] for layer in (layers[name], source))
                require(
                    own == theirs,
                    f"{layers[name]._culprit}: Its parameters are {own}, but {other._origin} has {theirs}.",
                )
                memories |= {x._data: y._data for x, y in zip(layers[name].blobs, source.blobs, strict=True)}
        if any(old is not new for old, new in memories.items()):
            for blob in (blob for layer in self.layers for blob in layer.blobs):
                blob._data = memories.get(blob._data, blob._data)
            self._engine.forget_graphs()


def _copied(views: Arrays) -> Arrays:
    return {name: np.array(view, ndmin=1) for name, view in views.items()}


def _joined(batches: Sequence[Arrays], given: Mapping[str, Any]) -> Arrays:
    """The batches end to end, without the padding."""
    require(batches, "There are no items to run. Give the inputs by keyword.")
    count = len(cast_array(next(iter(given.values())), float32))
    return {name: np.concatenate([batch[name] for batch in batches])[:count] for name in batches[0]}
