"""Signatures: what a model takes and gives, by names that do not depend on its graph."""

from collections.abc import Mapping
from typing import Any

from rtensor._engine.core import dtypes
from rtensor._engine.core.namespaces import declare_names
from rtensor._formats.protos.model_messages import SignatureDef
from rtensor.saved_model import signature_constants as names
from rtensor.saved_model.utils import build_tensor_info

__all__ = [
    "build_signature_def",
    "classification_signature_def",
    "is_valid_signature",
    "predict_signature_def",
    "regression_signature_def",
]

#: The methods that take serialized examples, with the outputs that each may have.
_OUTPUTS = {
    names.REGRESS_METHOD_NAME: {names.REGRESS_OUTPUTS: dtypes.float32},
    names.CLASSIFY_METHOD_NAME: {
        names.CLASSIFY_OUTPUT_CLASSES: dtypes.string,
        names.CLASSIFY_OUTPUT_SCORES: dtypes.float32,
    },
}


def build_signature_def(
    inputs: Mapping[str, Any] | None = None, outputs: Mapping[str, Any] | None = None, method_name: str | None = None
) -> Any:
    """A SignatureDef, from dictionaries of TensorInfo."""
    return SignatureDef(inputs=inputs, outputs=outputs, method_name=method_name)


def _signature(inputs: Mapping[str, Any], outputs: Mapping[str, Any], method_name: str, needs: str) -> Any:
    sides = (
        {key: build_tensor_info(x) for key, x in (side or {}).items() if x is not None} for side in (inputs, outputs)
    )
    signature = build_signature_def(next(sides), next(sides), method_name)
    if not is_valid_signature(signature):
        raise ValueError(f"A signature for {method_name} needs {needs}.")
    return signature


def predict_signature_def(inputs: Mapping[str, Any], outputs: Mapping[str, Any]) -> Any:
    """The signature for any tensors, by name."""
    return _signature(inputs, outputs, names.PREDICT_METHOD_NAME, "at least one input and one output")


def regression_signature_def(examples: Any, predictions: Any) -> Any:
    """The signature from serialized examples to numbers."""
    inputs, outputs = {names.REGRESS_INPUTS: examples}, {names.REGRESS_OUTPUTS: predictions}
    return _signature(inputs, outputs, names.REGRESS_METHOD_NAME, "string examples and float32 predictions")


def classification_signature_def(examples: Any, classes: Any, scores: Any) -> Any:
    """The signature from serialized examples to classes, scores or both."""
    outputs = {names.CLASSIFY_OUTPUT_CLASSES: classes, names.CLASSIFY_OUTPUT_SCORES: scores}
    needs = "string examples, and string classes or float32 scores"
    return _signature({names.CLASSIFY_INPUTS: examples}, outputs, names.CLASSIFY_METHOD_NAME, needs)


def is_valid_signature(signature_def: Any) -> bool:
    """Whether the signature has the inputs and outputs that its method calls for."""
    if signature_def is None or not (signature_def.inputs and signature_def.outputs):
        return False
    if signature_def.method_name not in _OUTPUTS:
        return bool(signature_def.method_name == names.PREDICT_METHOD_NAME)
    inputs = {key: info.dtype for key, info in signature_def.inputs.items()}
    allowed = _OUTPUTS[signature_def.method_name]
    fits = all(allowed.get(key) == info.dtype for key, info in signature_def.outputs.items())
    return fits and inputs == {names.CLASSIFY_INPUTS: dtypes.string}


declare_names(__name__)
