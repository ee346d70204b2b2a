"""`tf.train`: optimisers, schedules and checkpoints."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor._formats.checkpoints.bundle import SaverDef as SaverDef
    from rtensor._formats.protos.examples import (
        BytesList as BytesList, Example as Example, Feature as Feature, FeatureList as FeatureList,
        FeatureLists as FeatureLists, Features as Features, FloatList as FloatList, Int64List as Int64List,
        SequenceExample as SequenceExample,
    )
    from rtensor.data.files import match_filenames_once as match_filenames_once
    from rtensor.data.filtered_batches import (
        maybe_batch as maybe_batch, maybe_batch_join as maybe_batch_join, maybe_shuffle_batch as maybe_shuffle_batch,
        maybe_shuffle_batch_join as maybe_shuffle_batch_join,
    )
    from rtensor.data.producers import (
        batch as batch, batch_join as batch_join, input_producer as input_producer, limit_epochs as limit_epochs,
        range_input_producer as range_input_producer, shuffle_batch as shuffle_batch,
        shuffle_batch_join as shuffle_batch_join, slice_input_producer as slice_input_producer,
        string_input_producer as string_input_producer,
    )
    from rtensor.data.runners import (
        Coordinator as Coordinator, QueueRunner as QueueRunner, add_queue_runner as add_queue_runner,
        start_queue_runners as start_queue_runners,
    )
    from rtensor.distributed.cluster_spec import (
        ClusterSpec as ClusterSpec, replica_device_setter as replica_device_setter,
    )
    from rtensor.distributed.server import Server as Server
    from rtensor.distributed.sync_replicas import SyncReplicasOptimizer as SyncReplicasOptimizer
    from rtensor.train import experimental as experimental, queue_runner as queue_runner
    from rtensor.train.adam import AdamOptimizer as AdamOptimizer
    from rtensor.train.adaptive import (
        AdadeltaOptimizer as AdadeltaOptimizer, AdagradOptimizer as AdagradOptimizer,
        RMSPropOptimizer as RMSPropOptimizer,
    )
    from rtensor.train.checkpoints import (
        NewCheckpointReader as NewCheckpointReader, checkpoint_exists as checkpoint_exists,
        generate_checkpoint_state_proto as generate_checkpoint_state_proto,
        get_checkpoint_mtimes as get_checkpoint_mtimes, get_checkpoint_state as get_checkpoint_state,
        init_from_checkpoint as init_from_checkpoint, latest_checkpoint as latest_checkpoint,
        list_variables as list_variables, load_checkpoint as load_checkpoint, load_variable as load_variable,
        remove_checkpoint as remove_checkpoint, update_checkpoint_state as update_checkpoint_state,
    )
    from rtensor.train.evaluation import checkpoints_iterator as checkpoints_iterator
    from rtensor.train.gradient_descent import (
        GradientDescentOptimizer as GradientDescentOptimizer, MomentumOptimizer as MomentumOptimizer,
    )
    from rtensor.train.graph_files import summary_iterator as summary_iterator, write_graph as write_graph
    from rtensor.train.hooks import (
        FeedFnHook as FeedFnHook, FinalOpsHook as FinalOpsHook, GlobalStepWaiterHook as GlobalStepWaiterHook,
        LoggingTensorHook as LoggingTensorHook, NanLossDuringTrainingError as NanLossDuringTrainingError,
        NanTensorHook as NanTensorHook, SecondOrStepTimer as SecondOrStepTimer, SessionRunArgs as SessionRunArgs,
        SessionRunContext as SessionRunContext, SessionRunHook as SessionRunHook, SessionRunValues as SessionRunValues,
        StopAtStepHook as StopAtStepHook,
    )
    from rtensor.train.looper import LooperThread as LooperThread
    from rtensor.train.meta_graphs import export_meta_graph as export_meta_graph, import_meta_graph as import_meta_graph
    from rtensor.train.monitored import (
        MonitoredSession as MonitoredSession, MonitoredTrainingSession as MonitoredTrainingSession,
        SingularMonitoredSession as SingularMonitoredSession,
    )
    from rtensor.train.moving_averages import ExponentialMovingAverage as ExponentialMovingAverage
    from rtensor.train.object_checkpoints import Checkpoint as Checkpoint, CheckpointManager as CheckpointManager
    from rtensor.train.optimizer import Optimizer as Optimizer
    from rtensor.train.proximal import (
        AdagradDAOptimizer as AdagradDAOptimizer, FtrlOptimizer as FtrlOptimizer,
        ProximalAdagradOptimizer as ProximalAdagradOptimizer,
        ProximalGradientDescentOptimizer as ProximalGradientDescentOptimizer,
    )
    from rtensor.train.saver import Saver as Saver
    from rtensor.train.saving_hooks import (
        CheckpointSaverHook as CheckpointSaverHook, CheckpointSaverListener as CheckpointSaverListener,
        ProfilerHook as ProfilerHook, StepCounterHook as StepCounterHook, SummarySaverHook as SummarySaverHook,
    )
    from rtensor.train.scaffold import (
        ChiefSessionCreator as ChiefSessionCreator, Scaffold as Scaffold, SessionCreator as SessionCreator,
        WorkerSessionCreator as WorkerSessionCreator,
    )
    from rtensor.train.schedules import (
        cosine_decay as cosine_decay, cosine_decay_restarts as cosine_decay_restarts,
        exponential_decay as exponential_decay, inverse_time_decay as inverse_time_decay,
        linear_cosine_decay as linear_cosine_decay, natural_exp_decay as natural_exp_decay,
        noisy_linear_cosine_decay as noisy_linear_cosine_decay, piecewise_constant as piecewise_constant,
        piecewise_constant_decay as piecewise_constant_decay, polynomial_decay as polynomial_decay,
    )
    from rtensor.train.session_manager import SessionManager as SessionManager, basic_train_loop as basic_train_loop
    from rtensor.train.steps import (
        assert_global_step as assert_global_step, create_global_step as create_global_step,
        get_global_step as get_global_step, get_or_create_global_step as get_or_create_global_step,
        global_step as global_step,
    )
    from rtensor.train.supervisor import Supervisor as Supervisor
    from rtensor.train.warm_starts import VocabInfo as VocabInfo, warm_start as warm_start

declare_names(__name__)
