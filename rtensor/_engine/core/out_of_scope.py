"""The parts of TensorFlow that rtensor leaves out on purpose, and what a user who asks for one is told."""

import re

_PARTS = {
    r"(python\.|contrib\.)?keras": "Most of Keras is",
    r"contrib\.(boosted_trees|tensor_forest)|estimator\.BoostedTrees\w+": "Boosted trees and forests are",
    r"(contrib\.learn|estimator)\.\w+(Classifier|Regressor|Estimator)|contrib\.factorization": "Canned estimators are",
}


def remark(path: str) -> str:
    """A sentence to append to the error for the missing `tf.<path>`, if it is left out on purpose."""
    part = next((part for pattern, part in _PARTS.items() if re.match(rf"({pattern})\b", path)), None)
    return f" {part} out of rtensor's scope, which is graphs, sessions and an Estimator's model_fn." if part else ""
