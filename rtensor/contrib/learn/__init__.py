"""`tf.contrib.learn`: the older estimators, readers of data, and the vocabulary for text."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.contrib.learn import datasets as datasets, preprocessing as preprocessing
    from rtensor.contrib.learn._canned import (
        DNNClassifier as DNNClassifier, DNNLinearCombinedClassifier as DNNLinearCombinedClassifier,
        DNNLinearCombinedRegressor as DNNLinearCombinedRegressor, DNNRegressor as DNNRegressor,
        LinearClassifier as LinearClassifier, LinearRegressor as LinearRegressor,
    )
    from rtensor.contrib.learn._estimator import (
        Estimator as Estimator, MetricSpec as MetricSpec, ModelFnOps as ModelFnOps, NotFittedError as NotFittedError,
        RunConfig as RunConfig, SKCompat as SKCompat,
        infer_real_valued_columns_from_input as infer_real_valued_columns_from_input,
    )

__all__ = ["ModeKeys"]


class ModeKeys:
    """What a graph is built for."""

    TRAIN, EVAL, INFER = "train", "eval", "infer"


declare_names(__name__)
