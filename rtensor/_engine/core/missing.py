"""What a user is told about a name that rtensor does not have."""

import re
from collections.abc import Container

#: Names that TensorFlow itself dropped at 1.0.
_RENAMED = {
    "mul": "multiply",
    "sub": "subtract",
    "neg": "negative",
    "pack": "stack",
    "unpack": "unstack",
    "select": "where",
    "batch_matmul": "matmul",
    "inv": "reciprocal",
}

_OUT_OF_SCOPE = {
    r"contrib\.(boosted_trees|tensor_forest)|estimator\.BoostedTrees\w+": "Boosted trees and forests are",
    r"contrib\.factorization": "Factorisation models are",
}


def remark(path: str) -> str:
    """A sentence to append to the error for the missing `tf.<path>`, if it is left out on purpose."""
    part = next((part for pattern, part in _OUT_OF_SCOPE.items() if re.match(rf"({pattern})\b", path)), None)
    return f" {part} out of rtensor's scope." if part else ""


def complaint(module: str, name: str, declared: Container[str]) -> str:
    """The text for a name that this module lacks, with the module as scripts spell it."""
    owner = re.sub(r"^(rtensor|tensorflow)\b(?!.*\.(python|core)\b)", "tf", module).replace("tf.caffe", "caffe")
    text = f"rtensor does not provide {owner}.{name}." + remark(f"{module}.{name}".partition(".")[2])
    if name in _RENAMED and _RENAMED[name] in declared:
        text += f" TensorFlow 1.0 renamed it to {owner.removesuffix('.compat.v1')}.{_RENAMED[name]}."
    return text
