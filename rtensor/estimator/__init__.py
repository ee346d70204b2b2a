"""`tf.estimator`: training, evaluation and prediction around a `model_fn`, and the canned models."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.estimator import experimental as experimental, export as export, inputs as inputs
    from rtensor.estimator._config import RunConfig as RunConfig
    from rtensor.estimator._estimator import Estimator as Estimator
    from rtensor.estimator._exporters import (
        BestExporter as BestExporter, Exporter as Exporter, FinalExporter as FinalExporter,
        LatestExporter as LatestExporter,
    )
    from rtensor.estimator._parsing import (
        classifier_parse_example_spec as classifier_parse_example_spec,
        regressor_parse_example_spec as regressor_parse_example_spec,
    )
    from rtensor.estimator._schedule import (
        EvalSpec as EvalSpec, TrainSpec as TrainSpec, train_and_evaluate as train_and_evaluate,
    )
    from rtensor.estimator._warm_start import WarmStartSettings as WarmStartSettings
    from rtensor.estimator.canned.baseline import (
        BaselineClassifier as BaselineClassifier, BaselineEstimator as BaselineEstimator,
        BaselineRegressor as BaselineRegressor,
    )
    from rtensor.estimator.canned.combined import (
        DNNLinearCombinedClassifier as DNNLinearCombinedClassifier,
        DNNLinearCombinedEstimator as DNNLinearCombinedEstimator,
        DNNLinearCombinedRegressor as DNNLinearCombinedRegressor,
    )
    from rtensor.estimator.canned.dnn import (
        DNNClassifier as DNNClassifier, DNNEstimator as DNNEstimator, DNNRegressor as DNNRegressor,
    )
    from rtensor.estimator.canned.linear import (
        LinearClassifier as LinearClassifier, LinearEstimator as LinearEstimator, LinearRegressor as LinearRegressor,
    )
    from rtensor.estimator.extenders import add_metrics as add_metrics
    from rtensor.estimator.heads.base import Head as Head
    from rtensor.estimator.heads.classes import (
        BinaryClassHead as BinaryClassHead, MultiClassHead as MultiClassHead, MultiLabelHead as MultiLabelHead,
    )
    from rtensor.estimator.heads.multi import MultiHead as MultiHead
    from rtensor.estimator.heads.regression import (
        LogisticRegressionHead as LogisticRegressionHead, PoissonRegressionHead as PoissonRegressionHead,
        RegressionHead as RegressionHead,
    )
    from rtensor.estimator.spec import EstimatorSpec as EstimatorSpec, ModeKeys as ModeKeys
    from rtensor.train.hooks import (
        FeedFnHook as FeedFnHook, FinalOpsHook as FinalOpsHook, GlobalStepWaiterHook as GlobalStepWaiterHook,
        LoggingTensorHook as LoggingTensorHook, NanLossDuringTrainingError as NanLossDuringTrainingError,
        NanTensorHook as NanTensorHook, SecondOrStepTimer as SecondOrStepTimer, SessionRunArgs as SessionRunArgs,
        SessionRunContext as SessionRunContext, SessionRunHook as SessionRunHook, SessionRunValues as SessionRunValues,
        StopAtStepHook as StopAtStepHook,
    )
    from rtensor.train.saving_hooks import (
        CheckpointSaverHook as CheckpointSaverHook, CheckpointSaverListener as CheckpointSaverListener,
        ProfilerHook as ProfilerHook, StepCounterHook as StepCounterHook, SummarySaverHook as SummarySaverHook,
    )
    from rtensor.train.warm_starts import VocabInfo as VocabInfo

declare_names(__name__)
