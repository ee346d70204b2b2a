"""`tf.estimator.experimental`."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.estimator._in_memory import InMemoryEvaluatorHook as InMemoryEvaluatorHook
    from rtensor.estimator._receivers import (
        build_raw_supervised_input_receiver_fn as build_raw_supervised_input_receiver_fn,
    )
    from rtensor.estimator._stopping import (
        make_early_stopping_hook as make_early_stopping_hook,
        make_stop_at_checkpoint_step_hook as make_stop_at_checkpoint_step_hook,
        stop_if_higher_hook as stop_if_higher_hook, stop_if_lower_hook as stop_if_lower_hook,
        stop_if_no_decrease_hook as stop_if_no_decrease_hook, stop_if_no_increase_hook as stop_if_no_increase_hook,
    )
    from rtensor.estimator.canned.kmeans import KMeans as KMeans
    from rtensor.estimator.canned.logits import (
        call_logit_fn as call_logit_fn, dnn_logit_fn_builder as dnn_logit_fn_builder,
        linear_logit_fn_builder as linear_logit_fn_builder,
    )

declare_names(__name__)
