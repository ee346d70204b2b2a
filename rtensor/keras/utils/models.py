"""Utilities that take a whole model."""

from __future__ import annotations

from typing import Any

import numpy as np

from rtensor._engine.core import nest
from rtensor._engine.core.scopes import device, name_scope
from rtensor._engine.ops.shapes import shape
from rtensor.keras import backend, layers
from rtensor.keras.engine.cloning import clone_model
from rtensor.keras.engine.model import Model


def convert_all_kernels_in_model(model: Any) -> None:
    """Flip the kernels of the convolutions, between Theano's convention and TensorFlow's."""
    kinds = layers.Conv1D, layers.Conv2D, layers.Conv3D, layers.Conv2DTranspose
    kernels = [layer.kernel for layer in model.layers if type(layer) in kinds]
    values = (np.flip(x, tuple(range(x.ndim - 2))) for x in backend.batch_get_value(kernels))
    backend.batch_set_value(list(zip(kernels, values, strict=True)))


def _share(batch: Any, number: int, count: int) -> Any:
    size = shape(batch)[0] // count
    return batch[number * size : None if number == count - 1 else (number + 1) * size]


def multi_gpu_model(model: Any, gpus: Any, cpu_merge: bool = True, cpu_relocation: bool = False) -> Any:
    """A model that gives each GPU a share of the batch. `gpus` is their count, or a list of their numbers."""
    numbers = list(gpus) if isinstance(gpus, list | tuple) else list(range(gpus))
    present = [x.name for x in backend.get_session().list_devices()]
    if len(numbers) < 2 or not all(any(name.endswith(f":GPU:{n}") for name in present) for n in numbers):
        raise ValueError(f"multi_gpu_model needs two GPUs or more. It was given {gpus}, and the devices are {present}.")
    if cpu_relocation:
        with device("/cpu:0"):
            model = clone_model(model)
    replicas = []
    for place, number in enumerate(numbers):
        with device(f"/gpu:{number}"), name_scope(f"replica_{number}"):
            share = layers.Lambda(_share, arguments={"number": place, "count": len(numbers)})
            replicas.append(nest.flatten(model(nest.map_structure(share, model.input))))
    with device("/cpu:0" if cpu_merge else f"/gpu:{numbers[0]}"):
        outputs = zip(model.output_names, zip(*replicas, strict=True), strict=True)
        return Model(model.inputs, [layers.concatenate(list(parts), axis=0, name=name) for name, parts in outputs])
