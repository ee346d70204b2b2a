"""`tf.contrib.predictor`: a SavedModel as a function."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from rtensor._engine.core.graph import Graph
from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.runtime.session import Session
from rtensor.saved_model.loader import load
from rtensor.saved_model.signature_constants import DEFAULT_SERVING_SIGNATURE_DEF_KEY
from rtensor.saved_model.tag_constants import SERVING

__all__ = ["from_saved_model"]


class Predictor:
    """A function from a dictionary of inputs to one of outputs."""

    def __init__(self, session: Session, input_names: Mapping[str, str], output_names: Mapping[str, str]) -> None:
        self.session, self.graph = session, session.graph
        self.feed_tensors = {key: self.graph.get_tensor_by_name(name) for key, name in input_names.items()}
        self.fetch_tensors = {key: self.graph.get_tensor_by_name(name) for key, name in output_names.items()}

    def __call__(self, input_dict: Mapping[str, Any]) -> Any:
        if unexpected := input_dict.keys() - self.feed_tensors.keys():
            raise ValueError(f"Got unexpected keys in input_dict: {unexpected}. It takes {set(self.feed_tensors)}.")
        feeds = {self.feed_tensors[key]: value for key, value in input_dict.items() if value is not None}
        return self.session.run(self.fetch_tensors, feeds)

    def __repr__(self) -> str:
        return f"Predictor with feed tensors {self.feed_tensors} and fetch_tensors {self.fetch_tensors}"


def from_saved_model(
    export_dir: Any,
    signature_def_key: str | None = None,
    signature_def: Any = None,
    input_names: Mapping[str, str] | None = None,
    output_names: Mapping[str, str] | None = None,
    tags: str | None = None,
    graph: Graph | None = None,
    config: Any = None,
) -> Predictor:
    """The function of one signature, by default that for serving, or between named tensors. Commas part the `tags`."""
    if (input_names is None) != (output_names is None):
        raise ValueError("input_names and output_names must be given together.")
    if sum(choice is not None for choice in (signature_def_key, signature_def, input_names)) > 1:
        raise ValueError("Give at most one of signature_def_key, signature_def, and input_names with output_names.")
    session = Session(graph=graph or Graph(), config=config)
    signatures = load(session, (tags or SERVING).split(","), export_dir).signature_def
    if input_names is not None and output_names is not None:
        return Predictor(session, input_names, output_names)
    if signature_def is None:
        key = signature_def_key or DEFAULT_SERVING_SIGNATURE_DEF_KEY
        signature_def = signatures.get(key) or signatures.get(f"default_input_alternative:{key}")
        if signature_def is None:
            raise ValueError(f"The SavedModel has no signature {key!r}. It has {sorted(signatures)}.")
    sides = signature_def.inputs, signature_def.outputs
    return Predictor(session, *({key: info.name for key, info in side.items()} for side in sides))


declare_names(__name__)
