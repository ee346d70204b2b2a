"""`tf.estimator`: training, evaluation and prediction around a `model_fn`."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.estimator import export as export, inputs as inputs
    from rtensor.estimator._config import RunConfig as RunConfig
    from rtensor.estimator._estimator import Estimator as Estimator
    from rtensor.estimator._schedule import (
        EvalSpec as EvalSpec, TrainSpec as TrainSpec, train_and_evaluate as train_and_evaluate,
    )
    from rtensor.estimator._spec import EstimatorSpec as EstimatorSpec, ModeKeys as ModeKeys
    from rtensor.train.hooks import (
        FeedFnHook as FeedFnHook, FinalOpsHook as FinalOpsHook, LoggingTensorHook as LoggingTensorHook,
        NanLossDuringTrainingError as NanLossDuringTrainingError, NanTensorHook as NanTensorHook,
        SecondOrStepTimer as SecondOrStepTimer, SessionRunArgs as SessionRunArgs,
        SessionRunContext as SessionRunContext, SessionRunHook as SessionRunHook, SessionRunValues as SessionRunValues,
        StopAtStepHook as StopAtStepHook,
    )
    from rtensor.train.saving_hooks import (
        CheckpointSaverHook as CheckpointSaverHook, CheckpointSaverListener as CheckpointSaverListener,
        StepCounterHook as StepCounterHook, SummarySaverHook as SummarySaverHook,
    )

declare_names(__name__)
