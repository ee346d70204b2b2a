"""A solver's state in `.solverstate` files, binary or HDF5."""

from __future__ import annotations

import operator
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rtensor._engine.core.static import Array
from rtensor._formats.paths import stored_name
from rtensor.caffe import _files
from rtensor.caffe._errors import blaming, require
from rtensor.caffe.proto import caffe_pb2


class State(NamedTuple):
    iter: int
    current_step: int
    #: The path of the weights.
    learned_net: str
    history: Sequence[Array]


def write_state(state: State, path: str) -> None:
    if not _files.is_hdf5(path):
        fields = state._asdict() | {"history": map(_files.blob_proto, state.history)}
        _files.write_binary(caffe_pb2.SolverState(**fields), path)
        return
    with _files.writing_hdf5(path) as file:
        file["iter"], file["current_step"] = np.array([[state.iter], [state.current_step]], np.int32)
        file["learned_net"] = np.array(os.fsencode(state.learned_net), f"S{len(os.fsencode(state.learned_net)) + 1}")
        file.create_group("history").update({str(index): values for index, values in enumerate(state.history)})


def read_state(path: _files.PathLike) -> State:
    if not _files.is_hdf5(path):
        saved = _files.read_binary(caffe_pb2.SolverState, path)
        with blaming(f"Cannot read {path}"):
            require(saved.HasField("iter"), "It holds no solver's state.")
            history = list(map(_files.blob_values, saved.history))
            return State(saved.iter, saved.current_step, stored_name(saved.learned_net), history)
    with _files.reading_hdf5(path) as file:
        root, group = file.root, file.member(file.root, "history")

        def value(name: str, kinds: str) -> Any:
            return file.array(file.dataset(root, name, kinds)).item()

        iteration, step = (operator.index(value(name, "iuf")) for name in ("iter", "current_step"))
        weights = stored_name(value("learned_net", "OS")) if file.has(root, "learned_net") else ""
        return State(iteration, step, weights, [_files.floats(file, group, str(n)) for n in range(len(group))])
