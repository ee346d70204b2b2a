"""`import keras`: the real Keras 2 if that is installed, and otherwise `tf.keras` under Keras 2's paths."""

from __future__ import annotations

import functools
import importlib
import re
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType

from rtensor._dropin import public
from rtensor._dropin.internal_modules import MODULES
from rtensor._dropin.views import STAND_INS, View, listed
from rtensor._engine.core.namespaces import Loaders

#: From this version on, Keras needs TensorFlow 2.
_FIRST_TOO_NEW = 2, 4
_LAYER_MODULES = """
    advanced_activations convolutional convolutional_recurrent core cudnn_recurrent embeddings local merge noise
    normalization pooling recurrent wrappers
"""
#: Modules of Keras 2 that have all the names of another.
_PARTS = {
    "applications.mobilenetv2": "applications.mobilenet_v2",
    "objectives": "losses",
    "utils.training_utils": "utils.multi_gpu_utils",
    "backend.common": "backend",
    "backend.tensorflow_backend": "backend",
    **{f"layers.{name}": "layers" for name in _LAYER_MODULES.split()},
}
_ENGINE = (
    "rtensor.keras: Input Model rtensor.keras.layers: InputLayer InputSpec Layer rtensor.keras.utils: get_source_inputs"
)
#: The names that Keras 2 has besides TensorFlow's, or in their place. They are written as in `MODULES`.
_NAMES = {
    "": "rtensor.keras.keras_2: __version__=VERSION",
    "backend": """
        rtensor: is_tensor slice
        rtensor.keras.keras_2: image_dim_ordering set_image_dim_ordering
        rtensor.keras.backend: get_variable_shape=int_shape
        rtensor.compat: tf=v1
    """,
    "engine": _ENGINE,
    "engine.saving": """
        rtensor.keras.models: load_model model_from_config model_from_json model_from_yaml save_model
        rtensor.keras.saving.hdf5: load_weights_from_hdf5_group load_weights_from_hdf5_group_by_name
        save_weights_to_hdf5_group
    """,
    "engine.topology": _ENGINE,
    "initializers": "rtensor.keras.initializers: one=Ones zero=Zeros",
    "layers": """
        rtensor.keras.layers: Deconv2D=Conv2DTranspose Deconv3D=Conv3DTranspose Deconvolution2D=Conv2DTranspose
        Deconvolution3D=Conv3DTranspose
    """,
    "losses": "rtensor.keras.keras_2: cosine=cosine_proximity cosine_proximity",
    "metrics": "rtensor.keras.keras_2: cosine=cosine_proximity cosine_proximity",
    "models": "rtensor.keras: Input rtensor.keras.layers: InputLayer Layer",
    "preprocessing.text": "rtensor.keras.preprocessing.text: tokenizer_from_json",
    "utils": "rtensor.keras.engine.summaries: print_summary",
}


def _internal(path: str) -> str:
    return f"python.keras.{path}".rstrip(".")


@functools.cache
def _paths() -> frozenset[str]:
    """Those below `keras` that are no public namespace of `tf.keras`, with the packages above them."""
    prefix = f"{_internal('')}."
    found = {*_PARTS, *_NAMES, *(path.removeprefix(prefix) for path in MODULES if path.startswith(prefix))}
    return frozenset(found | {path.rpartition(".")[0] for path in found})


def _names(path: str) -> Loaders:
    source = _PARTS.get(path, path)
    names = dict(namespace._loaders) if (namespace := public.namespace(f"keras.{source}")) else {}
    for text in MODULES.get(_internal(source), ""), MODULES.get(_internal(path), ""), _NAMES.get(source, ""):
        names |= listed(str(text))
    children = (other.rpartition(".") for other in _paths() if other)
    modules = {name: f"keras.{parent}.{name}".replace("..", ".") for parent, _, name in children if parent == path}
    return names | {name: functools.partial(importlib.import_module, module) for name, module in modules.items()}


def usable_keras() -> ModuleSpec | None:
    """One without metadata is a checkout of its source, or a program's own module."""
    from importlib.metadata import distributions

    # The R package's copy of rtensor may have put its own stand-ins on the path.
    folders = [folder for folder in sys.path if Path(folder).parts[-3:] != STAND_INS.parts[-3:]]
    spec = PathFinder.find_spec("keras", folders)
    if spec is None or spec.origin is None:
        return None
    home = Path(spec.origin).parents[1 if spec.submodule_search_locations else 0]
    versions = (re.findall(r"\d+", found.version)[:2] for found in distributions(name="keras", path=[str(home)]))
    return None if any(tuple(map(int, version)) >= _FIRST_TOO_NEW for version in versions) else spec


class KerasFinder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        root, _, rest = name.partition(".")
        if root != "keras" or (rest and not isinstance(sys.modules.get(root), View)):
            return None
        if not rest and (spec := usable_keras()):
            return spec
        if rest not in _paths() and not public.namespace(f"keras.{rest}"):
            raise ModuleNotFoundError(f"rtensor does not provide the module {name}. The package keras==2.2.4 may.")
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return View(spec.name, _names(spec.name.partition(".")[2]))

    def exec_module(self, module: ModuleType) -> None:
        from rtensor.keras import keras_2

        keras_2.take_over_names()
