"""How R's files name a class or a module: by its public path, such as `rtensor:train.Saver`."""

from __future__ import annotations

from types import ModuleType
from typing import Any

import rtensor
from rtensor._dropin import public

#: Format 1 named a class by the module that defined it in version 0.1.0. For each namespace, the modules of that time
#: whose classes it has. A module that was public then needs no entry.
_FORMAT_1_MODULES = {
    "": """
        autodiff.gradients autodiff.overrides autodiff.tape control.tensor_array core.device core.dtypes core.graph
        core.operation core.scopes core.shape core.tensor data._examples data._queues data._readers ops._scoping
        ops.indexed_slices ops.sparse_tensor ops.variables runtime.config runtime.session
    """,
    "caffe": """
        caffe._blob caffe._errors caffe._fillers caffe._graph_model caffe._layer caffe._layers.sources caffe._net
        caffe._solver
    """,
    "contrib.distributions": """
        distributions._continuous distributions._counts distributions._discrete distributions._gamma
        distributions._multivariate
    """,
    "contrib.eager": "contrib._network ops._variable_store",
    "contrib.opt": "contrib.opt._lazy_adam contrib.opt._scipy",
    "contrib.rnn": "contrib.rnn._cells contrib.rnn._nas_cell contrib.rnn._wrappers nn._cell_base",
    "contrib.seq2seq": """
        contrib.seq2seq._attention contrib.seq2seq._attention_wrapper contrib.seq2seq._beam_search
        contrib.seq2seq._decoding contrib.seq2seq._helpers
    """,
    "data": "data._dataset data._file_datasets data._iterators data._options",
    "distributions": "distributions._base",
    "errors": "core.errors",
    "estimator": "estimator._config estimator._estimator estimator._schedule estimator._spec",
    "image": "image._resizing",
    "keras.initializers": "ops.initializers",
    "keras.regularizers": "layers._arguments",
    "layers": """
        layers._base layers._convolutions layers._core layers._input_spec layers._normalization layers._pooling
        layers._separable
    """,
    "linalg": "ops.linear_operators",
    "lookup": "data._table_state data._tables",
    "nn.rnn_cell": "nn._cell_wrappers nn._cells",
    "summary": "summary._writer",
    "test": "test._case",
    "train": """
        data._runners distributed._cluster_spec distributed._server train.adam train.adaptive train.gradient_descent
        train.hooks train.monitored train.moving_averages train.object_checkpoints train.optimizer train.proximal
        train.saver train.saving_hooks train.scaffold train.supervisor
    """,
}
_FORMAT_1_HOMES = {module: home for home, modules in _FORMAT_1_MODULES.items() for module in modules.split()}
#: What has another public name than the one that it was defined under, or another home than its neighbours.
_FORMAT_1_EXCEPTIONS = {
    "contrib.layers._initializers": "contrib.slim.initializers",
    "data._file_datasets:CsvDataset": "contrib.data.CsvDataset",
    "data._iterators:EagerIterator": "contrib.eager.Iterator",
    "data._runners": "train.queue_runner",
    "data._tables:HashTable": "contrib.lookup.HashTable",
    "data._tables:HasherSpec": "contrib.lookup.HasherSpec",
    "ops.initializers:GlorotNormal": "glorot_normal_initializer",
    "ops.initializers:GlorotUniform": "glorot_uniform_initializer",
    "ops.initializers:RandomNormal": "random_normal_initializer",
    "ops.initializers:RandomUniform": "random_uniform_initializer",
    "ops.initializers:TruncatedNormal": "truncated_normal_initializer",
    "ops.initializers:UniformUnitScaling": "uniform_unit_scaling_initializer",
}


def public_name(subject: type | ModuleType) -> str | None:
    """`None` for what is internal."""
    if isinstance(subject, ModuleType):
        path = subject.__name__.partition(".")[2]
        return f"rtensor:{path}" if public.namespace(path) is subject else None
    if not str(subject.__module__).startswith("rtensor."):
        return None
    _, dot, inner = subject.__qualname__.partition(".")
    for path, module, _ in public.namespaces(left_out={"tf.compat.v2"}):
        for name, item in public.members(module).items():
            if (getattr(item, inner, None) if inner and isinstance(item, type) else item) is subject:
                return "rtensor:" + f"{path}.{name}{dot}{inner}".removeprefix("tf.")
    return None


def named(name: str) -> Any:
    """What `public_name` or format 1 called so."""
    found: Any = rtensor
    for part in filter(None, _public_path(name).split(".")):
        if part not in dir(found):
            raise ValueError(f"{name} is no public part of rtensor.")
        found = getattr(found, part)
    return found


def _public_path(name: str) -> str:
    module, _, inner = name.partition(":")
    package, _, module = module.partition(".")
    if package != "rtensor":
        raise ValueError(f"{name} is no part of rtensor.")
    return _FORMAT_1_EXCEPTIONS.get(name.removeprefix("rtensor."), f"{_FORMAT_1_HOMES.get(module, module)}.{inner}")
