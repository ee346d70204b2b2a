"""`tf.contrib.learn`: readers of data, and the vocabulary for text."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.contrib.learn import datasets as datasets, preprocessing as preprocessing

__all__ = ["ModeKeys"]


class ModeKeys:
    """What a graph is built for."""

    TRAIN, EVAL, INFER = "train", "eval", "infer"


declare_names(__name__)
