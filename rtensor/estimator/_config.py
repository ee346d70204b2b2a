"""The settings of an estimator's runs."""

from __future__ import annotations

import copy
from typing import Any

from rtensor._engine.core.errors import reject_unsupported
from rtensor._formats.paths import local_path
from rtensor.train.monitored import UNSET, interval


class TaskType:
    """The roles in a cluster."""

    MASTER, PS, WORKER, CHIEF, EVALUATOR = "master", "ps", "worker", "chief", "evaluator"


class RunConfig:
    """Where and how often an estimator saves, and its seed. By default it saves every 10 minutes."""

    # What scripts ask about the cluster, which is this one process.
    master = evaluation_master = ""
    is_chief, task_type, task_id, num_worker_replicas, num_ps_replicas = True, "worker", 0, 1, 0
    global_id_in_cluster = 0
    service = protocol = train_distribute = eval_distribute = experimental_max_worker_delay_secs = None

    def __init__(
        self,
        model_dir: Any = None,
        tf_random_seed: int | None = None,
        save_summary_steps: int | None = 100,
        save_checkpoints_steps: int | None = UNSET,
        save_checkpoints_secs: float | None = UNSET,
        session_config: Any = None,
        keep_checkpoint_max: int | None = 5,
        keep_checkpoint_every_n_hours: float = 10000,
        log_step_count_steps: int | None = 100,
        train_distribute: Any = None,
        device_fn: Any = None,
        protocol: str | None = None,
        eval_distribute: Any = None,
        experimental_distribute: Any = None,
        experimental_max_worker_delay_secs: float | None = None,
        session_creation_timeout_secs: float = 7200,
    ) -> None:
        reject_unsupported(
            "RunConfig", train_distribute=train_distribute, protocol=protocol, eval_distribute=eval_distribute,
            experimental_distribute=experimental_distribute,
            experimental_max_worker_delay_secs=experimental_max_worker_delay_secs,
        )  # fmt: skip
        self.model_dir = None if model_dir is None else local_path(model_dir)
        self.tf_random_seed, self.session_config, self.device_fn = tf_random_seed, session_config, device_fn
        self.save_summary_steps, self.log_step_count_steps = save_summary_steps, log_step_count_steps
        self.keep_checkpoint_max = keep_checkpoint_max
        self.keep_checkpoint_every_n_hours = keep_checkpoint_every_n_hours
        self.session_creation_timeout_secs = session_creation_timeout_secs
        self._save_every(save_checkpoints_secs, save_checkpoints_steps, (600, None))

    def _save_every(self, secs: Any, steps: Any, default: tuple[Any, Any]) -> None:
        self.save_checkpoints_secs, self.save_checkpoints_steps = interval(secs, steps, default)
        if self.save_checkpoints_secs and self.save_checkpoints_steps:
            raise ValueError("`save_checkpoints_steps` and `save_checkpoints_secs` cannot be both set.")

    def replace(self, **kwargs: Any) -> RunConfig:
        """A copy with other values for some settings."""
        if unknown := kwargs.keys() - vars(self).keys():
            raise ValueError(f"Cannot replace {sorted(unknown)}. The settings are {sorted(vars(self))}.")
        changed = copy.deepcopy(self)
        secs, steps = (kwargs.pop(f"save_checkpoints_{unit}", UNSET) for unit in ("secs", "steps"))
        changed._save_every(secs, steps, (self.save_checkpoints_secs, self.save_checkpoints_steps))
        vars(changed).update(kwargs)
        return changed
