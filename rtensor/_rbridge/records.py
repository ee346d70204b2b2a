"""What R saves in place of a handle, and the way back. `R/records.R` is the other side.

A record is a kind and some parts. A part is plain data or another object, for which R saves another record. The kinds
and their parts are a file format, whose version `R/records.R` states.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

import rtensor as tf
from rtensor._engine.core.eager import EagerTensor
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.static import Array
from rtensor._engine.ops import seeds
from rtensor._engine.runtime.transactions import with_snapshot
from rtensor._engine.variables.eager import EagerVariable
from rtensor._formats.checkpoints.bundle import SaverDef
from rtensor._rbridge import names, session_state, snapshots
from rtensor._rbridge.learnt_values import holds_learnt_values
from rtensor._rbridge.objective import Objective
from rtensor._rbridge.packing import as_bytes, packed, unpacked
from rtensor.train.saver import Saver

Record = tuple[Any, ...]

#: Objects that many handles may lead to, and that a file must hold only once.
_shared: weakref.WeakValueDictionary[str, Any] = weakref.WeakValueDictionary()


@dataclass
class Contents:
    """Stands for a shared object, without keeping it alive. R has one handle for each `key`, and writes that once."""

    key: str


def describe(subject: Any) -> Record:
    match subject:
        case tf.Graph() | tf.Session() | EagerVariable():
            _shared[key := str(id(subject))] = subject
            return "shared", Contents(key)
        case Contents(key):
            return _contents(_shared[key])
        case Objective():
            return subject.record()
        case EagerTensor():
            return "eager tensor", packed(subject._value)
        case tf.Variable():
            return "variable", subject.graph, subject.name
        case tf.Tensor() | tf.Operation():
            return "element", subject.graph, subject.name
        case tf.IndexedSlices():
            return "slices", subject.values, subject.indices, subject.dense_shape
        case tf.DType():
            return "dtype", subject.name
        case tf.Dimension():
            return "size", subject.value
        case tf.TensorShape():
            return "shape", tuple(subject.as_list()) if subject else None
        case Saver() if subject.saver_def and not subject._eager_variables:
            return "saver", subject.saver_def.SerializeToString()
        case ModuleType() | type() if name := names.public_name(subject):
            return "name", name
    if holds_learnt_values(subject):
        raise ValueError(
            f"The values in this {type(subject).__name__} would be lost. Save it to a file of its own, as a "
            "checkpoint, an HDF5 file or a caffemodel, and leave it out of what R saves."
        )
    return "lost", f"objects of the class {type(subject).__name__} cannot be saved"


def _contents(subject: Any) -> Record:
    if isinstance(subject, tf.Graph):
        return "graph", *snapshots.snapshot(subject)
    if isinstance(subject, EagerVariable):
        return "eager variable", packed(subject._value), subject._shared_name, subject.trainable
    if subject._master:
        raise ValueError("The variables of a session on a cluster are on its workers. Use tf$train$Saver.")
    state = subject._state
    values = with_snapshot(state.store, _packed_values)
    return "session", subject.graph, values, state._threads, subject._closed, session_state.saved(subject)


def _packed_values(values: Mapping[Operation, Array]) -> dict[str, Any]:
    """An unseeded op starts afresh, so that `set.seed()` rules wherever the session is read."""
    return {op.name: packed(x) for op, x in values.items() if not seeds.is_unseeded(op)}


def _session(
    graph: tf.Graph, values: Mapping[str, bytes], threads: int, is_closed: bool, resources: Any = ()
) -> tf.Session:
    config = tf.ConfigProto(intra_op_parallelism_threads=threads, allow_soft_placement=True)
    session = tf.Session(graph=graph, config=config)
    for name in values:
        op, array = graph.get_operation_by_name(name), unpacked(values[name])
        if array.dtype != (op.outputs[0].dtype._numpy if op.type == "VariableV2" else np.uint64):
            raise ValueError(op._blame(f"was saved with a value of the wrong dtype, {array.dtype}"))
        session._state.store.values[op] = array
    session_state.restore(session, dict(resources))
    if is_closed:
        session.close()
    return session


def _variable(graph: tf.Graph, name: str) -> Any:
    """A MetaGraph describes only the variables that are in a collection. Any other comes back as its tensor."""
    tensor = graph.get_tensor_by_name(name)
    return graph._variables.get(tensor.op, tensor)


def _eager_tensor(data: bytes) -> EagerTensor:
    array = unpacked(data)
    return EagerTensor(array, tf.as_dtype(array.dtype))


def _eager_variable(data: bytes, name: str, trainable: bool) -> tf.Variable:
    if not tf.executing_eagerly():
        raise RuntimeError("An eager variable needs eager mode. Call tfe_enable_eager_execution() first.")
    return tf.Variable(_eager_tensor(data), trainable, name=name)


_BUILDERS: dict[str, Callable[..., Any]] = {
    "shared": lambda contents: contents,
    "member": getattr,
    "name": names.named,
    "graph": snapshots.restore,
    "session": _session,
    "element": tf.Graph.as_graph_element,
    "variable": _variable,
    "slices": tf.IndexedSlices,
    "eager tensor": _eager_tensor,
    "eager variable": _eager_variable,
    "objective": Objective.from_record,
    "dtype": tf.as_dtype,
    "size": tf.Dimension,
    "shape": tf.TensorShape,
    "saver": lambda data: Saver.from_proto(SaverDef.FromString(as_bytes(data))),
}


def rebuild(kind: str, *parts: Any) -> Any:
    return _BUILDERS[kind](*parts)
