"""What `rtensor inspect` and `rtensor check` say about Caffe's files. Neither opens data or runs a Python layer."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from google.protobuf import text_format

from rtensor._formats.paths import stored_name
from rtensor._formats.terminal import in_columns
from rtensor.caffe import _files, _snapshots
from rtensor.caffe._definitions import chosen_layers, type_of, with_splits, written_layers
from rtensor.caffe._errors import NEEDS_FORK, CaffeError, blaming, require, show
from rtensor.caffe._layer import Blobs, culprit, layer_type_list
from rtensor.caffe._saved_layers import saved_layers, saved_values
from rtensor.caffe._solver import net_definitions, solver_type
from rtensor.caffe._updates import check_settings
from rtensor.caffe._wiring import Wiring
from rtensor.caffe.proto import caffe_pb2

SUFFIXES = (".prototxt", ".caffemodel", ".caffemodel.h5", ".solverstate", ".solverstate.h5", ".binaryproto")

#: Only their files, or their code, can tell the shapes of their tops.
_OPAQUE = frozenset({"Data", "DenseImageData", "HDF5Data", "ImageData", "Python"})
#: Every solver file has one of these fields, and no net has.
_SOLVER_FIELD = re.compile(r"\b(base_lr|lr_policy|net|train_net)\s*:")
_COMMENT_OR_STRING = re.compile(r"""#.*|"[^"\n]*"|'[^'\n]*'""")


def describe(path: _files.PathLike) -> str:
    """The contents of a file, in a few lines or a table."""
    name = Path(path).name.removesuffix(".h5")
    if name.endswith(".binaryproto"):
        with blaming(str(path)):
            values = _files.blob_values(_files.read_binary(caffe_pb2.BlobProto, path))
        mean = sum(values.ravel().tolist()) / (values.size or math.nan)
        return f"A blob of shape {show(values.shape)}, with a mean of {mean:g}."
    if name.endswith(".solverstate"):
        state = _snapshots.read_state(path)
        return (
            f"A solver at iteration {state.iter}, with {len(state.history)} blobs of history, for {state.learned_net}."
        )
    if name.endswith(".caffemodel"):
        shapes = dict(_saved_shapes(path))
        rows = [(layer, " ".join(map(show, own))) for layer, own in shapes.items() if own]
        total = sum(math.prod(shape) for own in shapes.values() for shape in own)
        return _table(f"Weights: {total:,} parameters in {len(rows)} layers.", [("layer", "parameters"), *rows])
    if _is_solver(path):
        settings, _ = _files.read_definition(caffe_pb2.SolverParameter, path)
        with blaming(str(path)):
            return f"A solver of type {solver_type(settings)}.\n{text_format.MessageToString(settings).rstrip()}"
    return _describe_net(*_files.read_definition(caffe_pb2.NetParameter, path))


def problems(path: _files.PathLike) -> list[str]:
    """What stands in the way of using a file: nothing, if the list is empty."""
    if not str(path).endswith(".prototxt"):
        describe(path)
        return []
    if _is_solver(path):
        settings, origin = _files.read_definition(caffe_pb2.SolverParameter, path)
        try:
            with blaming(origin):
                check_settings(settings, solver_type(settings))
                nets = net_definitions(settings)
        except CaffeError as error:
            return [str(error)]
    else:
        nets = _in_each_phase(*_files.read_definition(caffe_pb2.NetParameter, path))
    return list(dict.fromkeys(problem for net, origin in nets for problem in _net_problems(net, origin)))


def _in_each_phase(net: Any, origin: str) -> list[tuple[Any, str]]:
    """The net in each phase that has layers of its own, with the stages that the first of them asks for."""
    rules = [rule for layer in (*net.layer, *net.layers) for rule in layer.include if rule.HasField("phase")]
    nets = []
    for phase, stages in {rule.phase: rule.stage for rule in reversed(rules)}.items():
        nets.append((_copy(net), origin))
        nets[-1][0].state.MergeFrom(caffe_pb2.NetState(phase=phase, stage=stages))
    return nets or [(net, origin)]


def _is_solver(path: _files.PathLike) -> bool:
    return bool(_SOLVER_FIELD.search(_COMMENT_OR_STRING.sub("", _files.read_text(path))))


def _saved_shapes(path: _files.PathLike) -> Iterator[tuple[str, list[tuple[int, ...]]]]:
    if _files.is_hdf5(path):
        with _files.reading_hdf5(path) as file:
            shapes: dict[str, list[tuple[int, ...]]] = {}
            data, names = file.member(file.root, "data"), list[str]()
            data.visit(names.append)
            for name in (name for name in names if hasattr(data[name], "shape")):
                shapes.setdefault(name.rpartition("/")[0], []).append(data[name].shape)
            yield from shapes.items()
        return
    for layer in saved_layers(path):  # a name that is not UTF-8 comes as bytes
        with blaming(f"Layer {layer.name!r} in {path}"):
            yield stored_name(layer.name), [saved_values(blob).shape for blob in layer.blobs]


def _copy(net: Any) -> Any:
    return caffe_pb2.NetParameter.FromString(net.SerializeToString())


def _net_problems(net: Any, origin: str) -> list[str]:
    try:
        layers = chosen_layers(_copy(net), origin)
        found = [
            f"{culprit(x, origin)}: rtensor has no layer of this type. {NEEDS_FORK}"
            for x in layers
            if x.type not in layer_type_list()
        ]
        found += [
            f"{culprit(x, origin)}: rtensor reads LMDB, not LevelDB."
            for x in layers
            if x.type == "Data" and x.data_param.backend != x.data_param.LMDB
        ]
        with_splits(layers, origin)
        if not found and _OPAQUE.isdisjoint(layer.type for layer in layers):
            Wiring(net, origin, allow_python_layers=False)
    except CaffeError as error:
        return [str(error)]
    return found


def _describe_net(net: Any, origin: str) -> str:
    require(net.layer or net.layers or net.input, f"{origin} defines no layer.")
    heading = f"A net{f' called {net.name!r}' * bool(net.name)}, with {len(written_layers(net))} layers"
    if not _OPAQUE.isdisjoint(map(type_of, written_layers(net))) or _net_problems(_copy(net), origin):
        rows = [(x.name, type_of(x), " ".join(x.bottom), " ".join(x.top)) for x in written_layers(net)]
        return _table(f"{heading}.", [("layer", "type", "bottoms", "tops"), *rows])
    wiring = Wiring(net, origin, allow_python_layers=False)
    rows = [
        (layer._definition.name, layer.type, _shapes(top), _shapes(layer.blobs))
        for layer, _, top, *_ in wiring.links
        if layer.type != "Split"
    ]
    total = sum(blob.count for blob, _ in wiring.parameters)
    return _table(f"{heading} and {total:,} parameters.", [("layer", "type", "tops", "parameters"), *rows])


def _shapes(blobs: Blobs) -> str:
    return " ".join(show(blob.shape) for blob in blobs)


def _table(heading: str, rows: Sequence[Sequence[str]]) -> str:
    return "\n".join([heading, *in_columns(rows)])
