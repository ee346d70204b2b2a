"""Writing an estimator's graph for prediction as a SavedModel."""

from __future__ import annotations

import itertools
import os
import tempfile
import time
from collections.abc import Mapping
from typing import Any

from rtensor import gfile
from rtensor._engine.core.scopes import GraphKeys, get_collection
from rtensor._engine.runtime.session import Session
from rtensor.estimator._spec import EstimatorSpec
from rtensor.estimator.export import PredictOutput
from rtensor.saved_model.builder import SavedModelBuilder
from rtensor.saved_model.signature_constants import DEFAULT_SERVING_SIGNATURE_DEF_KEY
from rtensor.saved_model.tag_constants import SERVING
from rtensor.train.saver import Saver


def _signatures(spec: EstimatorSpec, inputs: Mapping[str, Any]) -> dict[str, Any]:
    outputs = dict(spec.export_outputs or {DEFAULT_SERVING_SIGNATURE_DEF_KEY: PredictOutput(spec.predictions)})
    if len(outputs) == 1:
        outputs[DEFAULT_SERVING_SIGNATURE_DEF_KEY] = next(iter(outputs.values()))
    if DEFAULT_SERVING_SIGNATURE_DEF_KEY not in outputs:
        raise ValueError(f"Of several export_outputs, one must be named '{DEFAULT_SERVING_SIGNATURE_DEF_KEY}'.")
    return {name: output.as_signature_def(inputs) for name, output in outputs.items()}


def write_model(
    base: str, spec: EstimatorSpec, inputs: Mapping[str, Any], checkpoint: Any, extras: Mapping[str, Any], as_text: bool
) -> bytes:
    """Write the default graph into a new folder that is named after the time, and return its path."""
    gfile.MakeDirs(base)
    # A server that watches `base` must never see half a model.
    with Session() as session, tempfile.TemporaryDirectory(prefix="temp-", dir=base) as scratch:
        saver = spec.scaffold.saver or Saver(sharded=True)
        saver.restore(session, checkpoint)
        builder = SavedModelBuilder(draft := os.path.join(scratch, "model"))
        builder.add_meta_graph_and_variables(
            session, [SERVING], _signatures(spec, inputs), get_collection(GraphKeys.ASSET_FILEPATHS),
            main_op=spec.scaffold.local_init_op or spec.scaffold.default_local_init_op(), saver=saver,
        )  # fmt: skip
        builder.save(as_text)
        for name, source in extras.items():
            gfile.MakeDirs(os.path.dirname(target := os.path.join(draft, "assets.extra", name)))
            gfile.Copy(source, target)
        folders = (os.path.join(base, str(second)) for second in itertools.count(int(time.time())))
        gfile.Rename(draft, folder := next(path for path in folders if not gfile.Exists(path)))
    return os.fsencode(folder)
