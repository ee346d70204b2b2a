"""Where the names of TensorFlow's internal modules are in rtensor. Paths start after `tensorflow.`."""

#: The modules under `python` that scripts import, by the public namespace that has their names.
_INTERNAL = {
    "": """
        client.session eager.backprop eager.context framework.constant_op framework.dtypes framework.importer
        framework.ops framework.random_seed framework.smart_cond framework.sparse_tensor framework.tensor_shape
        framework.tensor_util layers.utils ops.array_ops ops.check_ops ops.clip_ops ops.control_flow_ops
        ops.data_flow_ops ops.functional_ops ops.gen_array_ops ops.gen_math_ops ops.gradients ops.gradients_impl
        ops.init_ops ops.io_ops ops.linalg_ops ops.logging_ops ops.math_ops ops.parsing_ops ops.random_ops
        ops.script_ops ops.sparse_ops ops.special_math_ops ops.standard_ops ops.state_ops ops.string_ops
        ops.tensor_array_ops ops.variable_scope ops.variables pywrap_tensorflow tools.inspect_checkpoint
        util.deprecation
    """,
    "app": "platform.app",
    "compat": "util.compat",
    "contrib.lookup": "ops.lookup_ops",
    "data": "data data.ops.dataset_ops",
    "errors": "framework.errors framework.errors_impl",
    "estimator": "estimator.estimator estimator.model_fn estimator.run_config",
    "flags": "platform.flags",
    "gfile": "platform.gfile",
    "keras": "keras",
    "graph_util": "framework.graph_util",
    "image": "ops.image_ops",
    "layers": "layers.base layers.convolutional layers.core layers.normalization layers.pooling",
    "logging": "platform.tf_logging",
    "losses": "ops.losses.losses",
    "metrics": "ops.metrics",
    "nest": "util.nest",
    "nn": "ops.embedding_ops ops.gen_nn_ops ops.nn ops.nn_impl ops.nn_ops ops.rnn",
    "nn.rnn_cell": "ops.rnn_cell ops.rnn_cell_impl",
    "saved_model": "saved_model",
    "summary": "summary.summary",
    "test": "platform.googletest platform.test",
    "train": """
        training.adadelta training.adagrad training.adam training.basic_session_run_hooks training.checkpoint_utils
        training.coordinator training.ftrl training.gradient_descent training.input training.learning_rate_decay
        training.momentum training.monitored_session training.optimizer training.queue_runner training.rmsprop
        training.saver training.session_run_hook training.supervisor training.training training.training_util
    """,
}
_DECODING = "attention_wrapper basic_decoder beam_search_decoder decoder helper loss"
PUBLIC_HOMES = {f"python.{module}": home for home, modules in _INTERNAL.items() for module in modules.split()}
PUBLIC_HOMES |= {f"core.framework.{name}_pb2": "" for name in ("attr_value", "graph", "node_def", "summary", "tensor")}
PUBLIC_HOMES |= {
    **{
        f"contrib.layers.python.layers{part}": "contrib.layers"
        for part in ("", ".initializers", ".layers", ".regularizers")
    },
    **{f"contrib.rnn.python.ops.{part}": "contrib.rnn" for part in ("core_rnn_cell", "rnn_cell")},
    **{f"contrib.seq2seq.python.ops.{part}": "contrib.seq2seq" for part in _DECODING.split()},
    "contrib.framework.python.ops": "contrib.framework",
    "contrib.learn.python.learn": "contrib.learn",
    "contrib.learn.python.learn.datasets": "contrib.learn.datasets",
    "contrib.learn.python.learn.datasets.base": "contrib.learn.datasets.base",
    "contrib.learn.python.learn.datasets.mnist": "contrib.learn.datasets.mnist",
    "contrib.learn.python.learn.preprocessing": "contrib.learn.preprocessing",
    "contrib.training.python.training.hparam": "contrib.training",
    "core.protobuf.config_pb2": "",
    "core.protobuf.meta_graph_pb2": "",
    "core.protobuf.saver_pb2": "train",
    "core.util.event_pb2": "",
    "examples.tutorials.mnist.input_data": "contrib.learn.datasets.mnist",
}

#: Internal modules of TensorFlow's that have a counterpart here.
COUNTERPARTS = {
    "python.client.device_lib": "compat.devices",
    "python.client.timeline": "_formats.protos.traces",
    "python.lib.io.file_io": "_dropin.file_io",
    "python.tools.freeze_graph": "_dropin.freezing",
    "python.training.moving_averages": "train.moving_averages",
}


def public_home(module: str) -> str:
    """The public path of a module. Under `python`, the modules of two packages have their public names."""
    is_mirrored = module.startswith(("python.keras.", "python.saved_model."))
    return PUBLIC_HOMES.get(module, module.removeprefix("python.") if is_mirrored else module)
