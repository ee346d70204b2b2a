"""Writing an estimator's graphs as a SavedModel."""

from __future__ import annotations

import contextlib
import itertools
import os
import tempfile
import time
from collections.abc import Iterator, Mapping
from typing import Any

from rtensor import gfile, logging
from rtensor._engine.core.errors import NotFoundError
from rtensor._engine.core.scopes import GraphKeys, add_to_collection, control_dependencies, get_collection
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.constants import constant
from rtensor._engine.runtime.session import Session
from rtensor.estimator._receivers import named
from rtensor.estimator.export import PredictOutput
from rtensor.estimator.spec import EstimatorSpec, ModeKeys
from rtensor.saved_model.builder import SavedModelBuilder
from rtensor.saved_model.signature_constants import DEFAULT_SERVING_SIGNATURE_DEF_KEY
from rtensor.saved_model.signature_def_utils import build_signature_def
from rtensor.saved_model.tag_constants import SERVING
from rtensor.saved_model.utils import build_tensor_info
from rtensor.train.saver import Saver


def _serving_signatures(spec: EstimatorSpec, receiver: Any) -> dict[str, Any]:
    """A signature for each output and each set of inputs that suits it."""
    outputs = dict(spec.export_outputs or {DEFAULT_SERVING_SIGNATURE_DEF_KEY: PredictOutput(spec.predictions)})
    if len(outputs) == 1:
        outputs[DEFAULT_SERVING_SIGNATURE_DEF_KEY] = next(iter(outputs.values()))
    if DEFAULT_SERVING_SIGNATURE_DEF_KEY not in outputs:
        raise ValueError(f"Of several export_outputs, one must be named '{DEFAULT_SERVING_SIGNATURE_DEF_KEY}'.")
    others = getattr(receiver, "receiver_tensors_alternatives", None) or {}
    inputs = {"": receiver.receiver_tensors} | {f"{name}:": tensors for name, tensors in others.items()}
    signatures = {}
    for (prefix, tensors), (name, output) in itertools.product(inputs.items(), outputs.items()):
        try:
            signatures[f"{prefix}{name}"] = output.as_signature_def(named(tensors, "input"))
        except ValueError as error:
            logging.warning("The export leaves out the signature '%s%s'. %s", prefix, name, error)
    return signatures


def _supervised_signatures(spec: EstimatorSpec, receiver: Any) -> dict[str, Any]:
    def prefixed(prefix: str, key: Any) -> str:
        key = "/".join(key) if isinstance(key, tuple) else key
        return key if key.startswith(prefix) else f"{prefix}/{key}"

    predictions = {} if spec.predictions is None else named(spec.predictions, "predictions")
    outputs = {"loss": spec.loss} | {prefixed("predictions", key): x for key, x in predictions.items()}
    for key, (value, update) in spec.eval_metric_ops.items():
        if not isinstance(update, Tensor):
            with control_dependencies([update]):
                update = constant([], name="metric_op_wrapper")
        outputs |= {f"{prefixed('metrics', key)}/value": value, f"{prefixed('metrics', key)}/update_op": update}
    inputs, outputs = (
        {key: build_tensor_info(x) for key, x in side.items()}
        for side in (named(receiver.receiver_tensors, "input"), outputs)
    )
    method = "training" if spec.mode == ModeKeys.TRAIN else "eval"
    return {spec.mode: build_signature_def(inputs, outputs, f"tensorflow/supervised/{method}")}


def add_graph(builder: SavedModelBuilder, spec: EstimatorSpec, receiver: Any, checkpoint: Any, is_first: bool) -> None:
    """Add the default graph. The first one brings the variables."""
    is_serving = spec.mode == ModeKeys.PREDICT
    signatures = (_serving_signatures if is_serving else _supervised_signatures)(spec, receiver)
    if spec.mode == ModeKeys.TRAIN:
        add_to_collection("saved_model_train_op", spec.train_op)
    with Session() as session:
        saver = spec.scaffold.saver or Saver(sharded=True)
        try:
            saver.restore(session, checkpoint)
        except NotFoundError as error:
            raise ValueError(f"The checkpoint lacks a variable of the mode {spec.mode!r}: {error.message}") from error
        parts = [SERVING if is_serving else spec.mode], signatures, get_collection(GraphKeys.ASSET_FILEPATHS)
        main_op = spec.scaffold.local_init_op or spec.scaffold.default_local_init_op()
        if is_first:
            builder.add_meta_graph_and_variables(session, *parts, main_op=main_op, saver=saver)
        else:
            builder.add_meta_graph(*parts, main_op=main_op, saver=saver)


@contextlib.contextmanager
def drafted(base: str) -> Iterator[str]:
    """A path to build a model at. A server that watches `base` must never see half of one."""
    gfile.MakeDirs(base)
    with tempfile.TemporaryDirectory(prefix="temp-", dir=base) as scratch:
        yield os.path.join(scratch, "model")


def publish(draft: str, base: str, extras: Mapping[str, Any]) -> bytes:
    """Move a model to a folder that is named after the time, and sorts after all others there. Return its path."""
    for name, source in extras.items():
        gfile.MakeDirs(os.path.dirname(target := os.path.join(draft, "assets.extra", name)))
        gfile.Copy(source, target)
    taken = [int(name) + 1 for name in os.listdir(base) if len(name) == 10 and name.isdecimal()]
    gfile.Rename(draft, folder := os.path.join(base, str(max([int(time.time()), *taken]))))
    return os.fsencode(folder)
