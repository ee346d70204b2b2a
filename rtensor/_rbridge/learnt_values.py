"""Finding the objects that R must refuse to save, because a dead handle in their place would lose what they learnt."""

from typing import Any

import rtensor as tf
from rtensor._engine.variables.eager import EagerVariable
from rtensor.caffe import Blob, Layer, Net, Solver
from rtensor.keras.engine.layer import Layer as KerasLayer
from rtensor.keras.engine.network import Network
from rtensor.train.slots import SlotOwner

_MODELS = (Layer, Net, Solver, KerasLayer, tf.train.Checkpoint, tf.train.MonitoredSession, SlotOwner)


def holds_learnt_values(subject: Any) -> bool:
    """Whether values that a saved session would not have lie in this object, as in a Caffe net or an eager layer."""

    def contents(item: Any) -> list[Any]:
        if isinstance(item, dict | list | tuple):
            return list(item.values() if isinstance(item, dict) else item)
        return [vars(item)] if isinstance(item, _MODELS) else []

    found, pending = set(), [subject]
    while pending:
        item = pending.pop()
        if isinstance(item, EagerVariable | Blob) or (isinstance(item, tf.Session) and not item._closed):
            return True
        if isinstance(item, Network) and item.built and item.weights:  # they lie in Keras's own session
            return True
        if id(item) not in found:
            found.add(id(item))
            pending += contents(item)
    return False
