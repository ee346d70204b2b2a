"""A net's parameters in `.caffemodel` files, binary or HDF5."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from rtensor._engine.core.static import Array
from rtensor.caffe import _files
from rtensor.caffe._blob import Blob
from rtensor.caffe._errors import CaffeError, blaming, require, show
from rtensor.caffe._layer import Layer
from rtensor.caffe._saved_layers import saved_layers, saved_values
from rtensor.caffe._wiring import Wiring
from rtensor.caffe.proto import caffe_pb2

Assignments = list[tuple[Blob, Array]]


def layers_by_name(wiring: Wiring) -> dict[str, Layer]:
    """Of layers with one name, Caffe finds the first."""
    return {link.layer._definition.name: link.layer for link in reversed(wiring.links)}


def fitted(blob: Blob, values: Array, label: str) -> tuple[Blob, Array]:
    """Older files pad every shape to four axes, from the left."""
    if values.shape not in (blob.shape, (1, 1, 1, 1, *blob.shape)[-max(len(blob.shape), 4) :]):
        raise CaffeError(f"{label} has the shape {show(blob.shape)}, but the file has {show(values.shape)}.")
    return blob, values.reshape(blob.shape)


def _matched(layer: Layer, arrays: Sequence[Array | None], borrowed: Collection[Blob]) -> Iterator[tuple[Blob, Array]]:
    require(len(arrays) == len(layer.blobs), f"It has {len(layer.blobs)} parameters, but the file has {len(arrays)}.")
    for index, (blob, values) in enumerate(zip(layer.blobs, arrays, strict=True)):
        require(values is not None or blob in borrowed, f"The file lacks its parameter {index}.")
        if values is not None:
            yield fitted(blob, values, f"Its parameter {index}")


def read_weights(wiring: Wiring, path: _files.PathLike, is_hdf5: bool) -> Assignments:
    """The values in the file for the layers that have the same names here. Nothing is changed yet."""
    layers, found = layers_by_name(wiring), Assignments()
    if is_hdf5:
        with _files.reading_hdf5(path) as file:
            data = file.member(file.root, "data")
            for name, layer in layers.items():
                if layer.blobs and file.has(data, name):
                    group = file.member(data, name)
                    keys = map(str, range(max(len(layer.blobs), len(group))))
                    with blaming(layer._culprit):
                        arrays = [_files.floats(file, group, key) if file.has(group, key) else None for key in keys]
                        found += _matched(layer, arrays, wiring.borrowed)
        return found
    for saved in (saved for saved in saved_layers(path) if saved.name in layers):
        with blaming(f"Cannot read {path}"), blaming(layers[saved.name]._culprit):
            found += _matched(layers[saved.name], list(map(saved_values, saved.blobs)), ())
    return found


def assign(assignments: Assignments) -> None:
    for blob, values in assignments:
        blob._take(values)


def _diff(blob: Blob) -> Array:
    return blob._diff.peek().reshape(blob.shape)


def write_weights(wiring: Wiring, name: str, path: _files.PathLike, with_diffs: bool = False) -> None:
    net = caffe_pb2.NetParameter(name=name)
    for link in wiring.links:
        saved = net.layer.add()
        saved.CopyFrom(link.layer._definition)
        del saved.blobs[:]
        saved.blobs.extend(_files.blob_proto(x._peek(), _diff(x) if with_diffs else None) for x in link.layer.blobs)
    _files.write_binary(net, path)


def write_hdf5_weights(wiring: Wiring, path: _files.PathLike, with_diffs: bool = False) -> None:
    with _files.writing_hdf5(path) as file:
        for name, layer in layers_by_name(wiring).items():
            group = file.require_group(f"data/{name}")
            for index, blob in enumerate(layer.blobs):
                if blob not in wiring.borrowed:
                    group[str(index)] = blob._peek()
                if with_diffs:
                    file[f"diff/{name}/{index}"] = _diff(blob)
