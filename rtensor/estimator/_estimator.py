"""The estimator: each call builds a new graph, and the variables live in checkpoints between calls."""

from __future__ import annotations

import contextlib
import copy
import inspect
import itertools
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Self

from rtensor import logging, metrics, summary
from rtensor._engine.core.counting import advance
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.scopes import GraphKeys, add_to_collection, get_collection
from rtensor._engine.ops.dependencies import group
from rtensor._engine.runtime.config import ConfigProto
from rtensor._formats.paths import local_path
from rtensor.data import Dataset
from rtensor.estimator._config import RunConfig
from rtensor.estimator._reports import report
from rtensor.estimator._warm_start import warm_start_settings
from rtensor.estimator.spec import EstimatorSpec, ModeKeys, call_with, checked_hooks, examples_of
from rtensor.train import checkpoints
from rtensor.train.hooks import FinalOpsHook, LoggingTensorHook, NanTensorHook, SessionRunHook, StopAtStepHook
from rtensor.train.monitored import MonitoredSession, MonitoredTrainingSession, SingularMonitoredSession
from rtensor.train.saver import Saver
from rtensor.train.saving_hooks import CheckpointSaverHook
from rtensor.train.scaffold import Scaffold
from rtensor.train.steps import create_global_step, get_global_step
from rtensor.train.warm_starts import warm_start

#: The ops with which TensorFlow reads the global step for its hooks. Later seeds depend on their number.
_STEP_READ_OPS = 11


class _Initializer(SessionRunHook):
    def __init__(self, op: Any) -> None:
        self._op = op

    def after_create_session(self, session: Any, coord: Any) -> None:
        session.run(self._op)


def check_positive(**counts: int | None) -> None:
    for name, count in counts.items():
        if count is not None and count <= 0:
            raise ValueError(f"Must specify {name} > 0, given: {count}")


class Estimator:
    """Runs `model_fn(features, labels, mode, params, config)`, which may leave out all but the first."""

    def __init__(
        self,
        model_fn: Callable[..., EstimatorSpec],
        model_dir: Any = None,
        config: RunConfig | None = None,
        params: Any = None,
        warm_start_from: Any = None,
    ) -> None:
        if not isinstance(config, RunConfig | None):
            raise ValueError(f"config must be a RunConfig, not {config!r}.")
        names = inspect.signature(model_fn).parameters
        if "features" not in names or (params is not None and "params" not in names):
            raise ValueError(f"model_fn must take `features`, and `params` if any are given, but takes {list(names)}.")
        config = config or RunConfig()
        folders = {local_path(folder) for folder in (model_dir, config.model_dir) if folder is not None}
        if len(folders) > 1:
            raise ValueError(f"The estimator and its RunConfig name different model_dirs: {sorted(folders)}.")
        if not folders:
            folders.add(tempfile.mkdtemp())
            logging.warning("Using temporary folder as model directory: %s", *folders)
        settings = config.session_config or ConfigProto(allow_soft_placement=True)
        self._config = config.replace(model_dir=folders.pop(), session_config=settings)
        self._model_fn, self._params = model_fn, copy.deepcopy(params or {})
        self._warm_start_settings = warm_start_settings(warm_start_from)

    @property
    def model_dir(self) -> str:
        return str(self._config.model_dir)

    @property
    def config(self) -> RunConfig:
        return copy.deepcopy(self._config)

    @property
    def params(self) -> Any:
        return copy.deepcopy(self._params)

    @property
    def model_fn(self) -> Callable[..., EstimatorSpec]:
        """The model as a function of `features, labels, mode, config`."""
        return self._call_model_fn

    def latest_checkpoint(self) -> str | None:
        """The prefix of the newest checkpoint, if there is one."""
        return checkpoints.latest_checkpoint(self.model_dir)

    def get_variable_names(self) -> list[str]:
        """The names in the newest checkpoint."""
        return [name for name, _ in checkpoints.list_variables(self.model_dir)]

    def get_variable_value(self, name: str) -> Any:
        """A variable's value in the newest checkpoint."""
        return checkpoints.load_variable(self.model_dir, name)

    def eval_dir(self, name: str | None = None) -> str:
        """Where `evaluate` writes its summaries."""
        return os.path.join(self.model_dir, f"eval_{name}" if name else "eval")

    def _params_in(self, mode: str) -> Any:
        return self.params

    def _call_model_fn(self, features: Any, labels: Any, mode: str, config: RunConfig) -> EstimatorSpec:
        if labels is not None and "labels" not in inspect.signature(self._model_fn).parameters:
            raise ValueError("model_fn does not take labels, but input_fn returns labels.")
        spec = call_with(
            self._model_fn, features=features, labels=labels, mode=mode, params=self._params_in(mode), config=config
        )
        if not isinstance(spec, EstimatorSpec):
            raise ValueError(f"model_fn should return an EstimatorSpec, not {spec!r}.")
        return spec

    @contextlib.contextmanager
    def _new_graph(self) -> Iterator[None]:
        with Graph().as_default() as graph, graph.device(self._config.device_fn):
            graph.seed = self._config.tf_random_seed
            create_global_step()
            yield

    @contextlib.contextmanager
    def _built(self, input_fn: Callable[..., Any], mode: str, hooks: Any) -> Iterator[tuple[EstimatorSpec, list[Any]]]:
        """A block in a new graph, with the model on its input, and the hooks that a session needs."""
        hooks = list(checked_hooks(hooks))
        with self._new_graph():
            if mode == ModeKeys.TRAIN:
                advance(_STEP_READ_OPS)
            batch = call_with(input_fn, mode=mode, params=self._params_in(mode), config=self.config)
            if isinstance(batch, Dataset):
                iterator = batch.make_initializable_iterator()
                hooks, batch = [_Initializer(iterator.initializer), *hooks], iterator.get_next()
            if isinstance(batch, list | tuple) and len(batch) != 2:
                raise ValueError(f"input_fn should return (features, labels), not {len(batch)} things.")
            features, labels = batch if isinstance(batch, list | tuple) else (batch, None)
            spec = self._call_model_fn(features, None if mode == ModeKeys.PREDICT else labels, mode, self.config)
            if self._warm_start_settings and not self.latest_checkpoint():
                warm_start(*self._warm_start_settings)
            yield spec, hooks

    def train(
        self,
        input_fn: Callable[..., Any],
        hooks: Iterable[SessionRunHook] | None = None,
        steps: int | None = None,
        max_steps: int | None = None,
        saving_listeners: Sequence[Any] | None = None,
    ) -> Self:
        """Train for `steps` more steps, or up to the global step `max_steps`, or until the input runs out."""
        check_positive(steps=steps, max_steps=max_steps)
        stop = [StopAtStepHook(steps, max_steps)] if steps or max_steps else []
        if max_steps and self.latest_checkpoint() and self.get_variable_value(GraphKeys.GLOBAL_STEP) >= max_steps:
            logging.info("Skipping training since max_steps has already saved.")
            return self
        config, loss = self._config, None
        with self._built(input_fn, ModeKeys.TRAIN, hooks) as (spec, hooks):
            if not any(item.op.name == "loss" for item in get_collection(GraphKeys.SUMMARIES)):
                summary.scalar("loss", spec.loss)
            hooks += [*stop, NanTensorHook(spec.loss), *spec.training_hooks, *spec.training_chief_hooks]
            if config.log_step_count_steps:
                logged = {"loss": spec.loss, "step": get_global_step()}
                hooks.append(LoggingTensorHook(logged, config.log_step_count_steps))
            self._add_saving(spec.scaffold, hooks, saving_listeners or ())
            with MonitoredTrainingSession(
                checkpoint_dir=self.model_dir, scaffold=spec.scaffold, hooks=hooks, config=config.session_config,
                save_checkpoint_secs=None, save_summaries_steps=config.save_summary_steps,
                log_step_count_steps=config.log_step_count_steps,
            ) as session:  # fmt: skip
                while not session.should_stop():
                    _, loss = session.run([spec.train_op, spec.loss])
        if loss is None:
            logging.warning("Training made no steps. Is the input empty?")
        logging.info("Loss for final step: %s.", loss)
        return self

    def _add_saving(self, scaffold: Scaffold, hooks: list[Any], listeners: Sequence[Any]) -> None:
        config = self._config
        if not (scaffold.saver or get_collection(GraphKeys.SAVERS)):
            saver = Saver(
                sharded=True, max_to_keep=config.keep_checkpoint_max, defer_build=True, save_relative_paths=True,
                keep_checkpoint_every_n_hours=config.keep_checkpoint_every_n_hours,
            )  # fmt: skip
            add_to_collection(GraphKeys.SAVERS, saver)
        hook = next((hook for hook in hooks if isinstance(hook, CheckpointSaverHook)), None)
        if hook is None and any(every := (config.save_checkpoints_secs, config.save_checkpoints_steps)):
            hooks.insert(0, hook := CheckpointSaverHook(self.model_dir, *every, scaffold=scaffold))
        if hook is not None:
            hook._listeners += [listener for listener in listeners if listener not in hook._listeners]
        elif listeners:
            raise ValueError("saving_listeners need checkpoints: set save_checkpoints_steps or save_checkpoints_secs.")

    def _restored(self, spec: EstimatorSpec, hooks: Iterable[Any], checkpoint: Any) -> MonitoredSession:
        if not (checkpoint := checkpoint or self.latest_checkpoint()):
            logging.info("There is no trained model in %s, so the variables get their first values.", self.model_dir)
        config = self._config.session_config
        return SingularMonitoredSession(hooks, spec.scaffold, config=config, checkpoint_filename_with_path=checkpoint)

    def evaluate(
        self,
        input_fn: Callable[..., Any],
        steps: int | None = None,
        hooks: Iterable[SessionRunHook] | None = None,
        checkpoint_path: Any = None,
        name: str | None = None,
    ) -> dict[str, Any]:
        """The model's metrics, its mean loss and the global step, over `steps` batches or all the input."""
        check_positive(steps=steps)
        with self._built(input_fn, ModeKeys.EVAL, hooks) as (spec, hooks):
            if taken := spec.eval_metric_ops.keys() & {"loss", GraphKeys.GLOBAL_STEP}:
                raise ValueError(f"A metric cannot be named {taken.pop()!r}: the estimator reports that itself.")
            pairs = dict(sorted({**spec.eval_metric_ops, "loss": metrics.mean(spec.loss)}.items()))
            update = group([update for _, update in pairs.values()])
            final = FinalOpsHook({key: value for key, (value, _) in pairs.items()} | {"global_step": get_global_step()})
            if spec.scaffold.local_init_op is not None:
                spec.scaffold.local_init_op = group(spec.scaffold.local_init_op, Scaffold.default_local_init_op())
            with self._restored(spec, [*hooks, *spec.evaluation_hooks, final], checkpoint_path) as session:
                for _ in itertools.islice(iter(session.should_stop, True), steps):
                    session.run(update)
            results: dict[str, Any] = final.final_ops_values
            report(results, self.eval_dir(name), checkpoint_path or self.latest_checkpoint())
        return results

    def predict(
        self,
        input_fn: Callable[..., Any],
        predict_keys: Sequence[str] | None = None,
        hooks: Iterable[SessionRunHook] | None = None,
        checkpoint_path: Any = None,
        yield_single_examples: bool = True,
    ) -> Iterator[Any]:
        """The prediction for each example, or for each batch, until the input runs out."""
        with self._built(input_fn, ModeKeys.PREDICT, hooks) as (spec, hooks):
            wanted = spec.predictions
            if predict_keys:
                keys = [predict_keys] if isinstance(predict_keys, str) else predict_keys
                if not isinstance(wanted, Mapping) or not (wanted := {k: wanted[k] for k in wanted if k in keys}):
                    raise ValueError(f"The predictions have none of the keys {keys}: they are {spec.predictions}.")
            session = self._restored(spec, [*hooks, *spec.prediction_hooks], checkpoint_path)
        with session:  # outside the graph's block, which would stay open in the caller between two predictions
            while not session.should_stop():
                batch = session.run(wanted)
                yield from examples_of(batch) if yield_single_examples else [batch]

    def export_saved_model(
        self,
        export_dir_base: Any,
        serving_input_receiver_fn: Callable[[], Any],
        assets_extra: Mapping[str, Any] | None = None,
        as_text: bool = False,
        checkpoint_path: Any = None,
        experimental_mode: str = ModeKeys.PREDICT,
    ) -> bytes:
        """Write the model for one mode as a SavedModel in a new folder under `export_dir_base`, and return that."""
        if serving_input_receiver_fn is None:
            raise ValueError("An export needs a function that makes its input receiver.")
        receivers = {experimental_mode: serving_input_receiver_fn}
        return self.experimental_export_all_saved_models(
            export_dir_base, receivers, assets_extra, as_text, checkpoint_path
        )

    def experimental_export_all_saved_models(
        self,
        export_dir_base: Any,
        input_receiver_fn_map: Mapping[str, Callable[[], Any]],
        assets_extra: Mapping[str, Any] | None = None,
        as_text: bool = False,
        checkpoint_path: Any = None,
    ) -> bytes:
        """The same, with a graph for each mode that has a receiver. Their tags are "train", "eval" and "serve"."""
        from rtensor.estimator import _serving
        from rtensor.saved_model.builder import SavedModelBuilder

        modes = [mode for mode in (ModeKeys.TRAIN, ModeKeys.EVAL, ModeKeys.PREDICT) if input_receiver_fn_map.get(mode)]
        if not modes:
            raise ValueError(f"No mode to export: input_receiver_fn_map has the keys {list(input_receiver_fn_map)}.")
        if not (checkpoint := checkpoint_path or self.latest_checkpoint() or self._warm_checkpoint()):
            raise ValueError(f"There is no trained model in {self.model_dir}.")
        with _serving.drafted(base := local_path(export_dir_base)) as draft:
            builder = SavedModelBuilder(draft)
            for mode in modes:
                with self._new_graph():
                    receiver = input_receiver_fn_map[mode]()
                    spec = self._call_model_fn(receiver.features, getattr(receiver, "labels", None), mode, self.config)
                    _serving.add_graph(builder, spec, receiver, checkpoint, is_first=mode == modes[0])
            builder.save(as_text)
            return _serving.publish(draft, base, assets_extra or {})

    def _warm_checkpoint(self) -> str | None:
        settings = self._warm_start_settings
        return None if settings is None else checkpoints.load_checkpoint(settings[0])._tensors.prefix

    def export_savedmodel(
        self,
        export_dir_base: Any,
        serving_input_receiver_fn: Callable[[], Any],
        assets_extra: Mapping[str, Any] | None = None,
        as_text: bool = False,
        checkpoint_path: Any = None,
        strip_default_attrs: bool = False,
    ) -> bytes:
        """The old name of `export_saved_model`."""
        return self.export_saved_model(
            export_dir_base, serving_input_receiver_fn, assets_extra, as_text, checkpoint_path
        )
