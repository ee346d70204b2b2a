"""`tf.contrib.tpu`, for programs such as BERT's that use it with `use_tpu=False`. It then is a plain estimator."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from rtensor import estimator
from rtensor._engine.core.errors import reject_unsupported
from rtensor._engine.core.namespaces import declare_names
from rtensor.estimator import ModeKeys
from rtensor.train import Optimizer

__all__ = ["CrossShardOptimizer", "InputPipelineConfig", "RunConfig", "TPUConfig", "TPUEstimator", "TPUEstimatorSpec"]


class CrossShardOptimizer(Optimizer):
    """Sums another optimiser's gradients over the shards of a TPU. Without one, it is that optimiser."""

    def __init__(
        self,
        opt: Optimizer,
        reduction: str = "weighted_mean",
        name: str = "CrossShardOptimizer",
        group_assignment: Any = None,
    ) -> None:
        super().__init__(False, name)
        self._opt = opt

    def compute_gradients(self, loss: Any, var_list: Any = None, **kwargs: Any) -> Any:  # type: ignore[override]
        return self._opt.compute_gradients(loss, var_list, **kwargs)

    def apply_gradients(self, grads_and_vars: Any, global_step: Any = None, name: str | None = None) -> Any:
        return self._opt.apply_gradients(grads_and_vars, global_step, name)

    def get_slot(self, var: Any, name: str) -> Any:
        return self._opt.get_slot(var, name)

    def get_slot_names(self) -> list[str]:
        return self._opt.get_slot_names()

    def variables(self) -> list[Any]:
        return self._opt.variables()


class InputPipelineConfig:
    """The ways to feed a TPU."""

    PER_SHARD_V1, PER_HOST_V1, PER_HOST_V2, BROADCAST, SLICED = range(1, 6)


class TPUConfig(NamedTuple):
    """Settings that have no effect without a TPU."""

    iterations_per_loop: int = 2
    num_shards: int | None = None
    num_cores_per_replica: int | None = None
    per_host_input_for_training: Any = True
    tpu_job_name: str | None = None
    initial_infeed_sleep_secs: float | None = None
    input_partition_dims: Any = None
    eval_training_input_configuration: int = InputPipelineConfig.PER_HOST_V1
    experimental_host_call_every_n_steps: int = 1


class RunConfig(estimator.RunConfig):
    """`tf.estimator.RunConfig`, with a `tpu_config`."""

    def __init__(
        self,
        tpu_config: Any = None,
        evaluation_master: Any = None,
        master: Any = None,
        cluster: Any = None,
        **kwargs: Any,
    ) -> None:
        reject_unsupported("tpu.RunConfig", evaluation_master=evaluation_master, master=master or None, cluster=cluster)
        super().__init__(**kwargs)
        self.tpu_config, self.cluster = tpu_config or TPUConfig(), cluster


class TPUEstimatorSpec(NamedTuple):
    """An `EstimatorSpec` with functions in place of its metrics and its scaffold."""

    mode: str
    predictions: Any = None
    loss: Any = None
    train_op: Any = None
    eval_metrics: Any = None  # a function, and a list or a dictionary of its arguments
    export_outputs: Any = None
    scaffold_fn: Callable[[], Any] | None = None
    host_call: Any = None
    training_hooks: Any = None
    evaluation_hooks: Any = None
    prediction_hooks: Any = None

    def as_estimator_spec(self) -> estimator.EstimatorSpec:
        reject_unsupported("TPUEstimatorSpec", host_call=self.host_call)
        measure, tensors = self.eval_metrics or (dict, ())
        return estimator.EstimatorSpec(
            self.mode, self.predictions, self.loss, self.train_op,
            eval_metric_ops=measure(**tensors) if isinstance(tensors, Mapping) else measure(*tensors),
            export_outputs=self.export_outputs, scaffold=self.scaffold_fn and self.scaffold_fn(),
            training_hooks=self.training_hooks, evaluation_hooks=self.evaluation_hooks,
            prediction_hooks=self.prediction_hooks,
        )  # fmt: skip


class TPUEstimator(estimator.Estimator):
    """An estimator that tells its input and its model the batch size of each mode, as `params["batch_size"]`."""

    def __init__(
        self,
        model_fn: Any = None,
        model_dir: Any = None,
        config: RunConfig | None = None,
        params: Any = None,
        use_tpu: bool = True,
        train_batch_size: int | None = None,
        eval_batch_size: int | None = None,
        predict_batch_size: int | None = None,
        batch_axis: Any = None,
        eval_on_tpu: bool = True,
        export_to_tpu: bool = True,
        export_to_cpu: bool = True,
        warm_start_from: Any = None,
        embedding_config_spec: Any = None,
        export_saved_model_api_version: Any = None,
    ) -> None:
        if use_tpu:
            raise NotImplementedError("rtensor has no TPU. Pass use_tpu=False to train on this machine.")
        reject_unsupported(
            "TPUEstimator", batch_axis=batch_axis, export_to_cpu=not export_to_cpu,
            embedding_config_spec=embedding_config_spec, export_saved_model_api_version=export_saved_model_api_version,
        )  # fmt: skip

        @functools.wraps(model_fn)
        def plain_model_fn(**arguments: Any) -> Any:
            spec = model_fn(**arguments)
            return spec.as_estimator_spec() if isinstance(spec, TPUEstimatorSpec) else spec

        super().__init__(plain_model_fn, model_dir, config, params, warm_start_from)
        self._batch_sizes = {
            ModeKeys.TRAIN: train_batch_size,
            ModeKeys.EVAL: eval_batch_size,
            ModeKeys.PREDICT: predict_batch_size,
        }

    def _params_in(self, mode: str) -> Any:
        params, size = self.params, self._batch_sizes[mode]
        for name, value in ({"use_tpu": False} | ({} if size is None else {"batch_size": size})).items():
            if isinstance(params, dict):
                params[name] = value
            else:
                setattr(params, name, value)
        return params


declare_names(__name__)
