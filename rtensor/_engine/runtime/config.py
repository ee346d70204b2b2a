"""`ConfigProto` and its parts. Fields without a comment are tuning hints, which change no result."""

from dataclasses import dataclass, field
from typing import ClassVar


@dataclass(kw_only=True, slots=True)
class GPUOptions:
    """Which GPUs a session has, and how much of their memory."""

    #: The share of each GPU's memory that the process may take, or 0 for all. Memory is taken only as it is needed.
    per_process_gpu_memory_fraction: float = 0.0
    #: CUDA's numbers of the GPUs that are to be `/gpu:0`, `/gpu:1` and so on, such as "2,0".
    visible_device_list: str = ""
    allow_growth: bool = False
    allocator_type: str = ""
    force_gpu_compatible: bool = False


@dataclass(kw_only=True, slots=True)
class OptimizerOptions:
    """Switches for TensorFlow's graph optimiser."""

    L0: ClassVar[int] = -1
    L1: ClassVar[int] = 0
    OFF: ClassVar[int] = -1
    DEFAULT: ClassVar[int] = 0
    ON_1: ClassVar[int] = 1
    ON_2: ClassVar[int] = 2

    do_common_subexpression_elimination: bool = False
    do_constant_folding: bool = False
    do_function_inlining: bool = False
    opt_level: int = 0
    global_jit_level: int = 0


@dataclass(kw_only=True, slots=True)
class RewriterConfig:
    """Switches for the passes of TensorFlow's Grappler."""

    DEFAULT: ClassVar[int] = 0
    ON: ClassVar[int] = 1
    OFF: ClassVar[int] = 2
    AGGRESSIVE: ClassVar[int] = 3
    NO_MEM_OPT: ClassVar[int] = 1
    MANUAL: ClassVar[int] = 2
    HEURISTICS: ClassVar[int] = 3
    ONE: ClassVar[int] = 1
    TWO: ClassVar[int] = 2

    disable_meta_optimizer: bool = False
    disable_model_pruning: bool = False
    arithmetic_optimization: int = 0
    auto_mixed_precision: int = 0
    constant_folding: int = 0
    debug_stripper: int = 0
    dependency_optimization: int = 0
    function_optimization: int = 0
    implementation_selector: int = 0
    layout_optimizer: int = 0
    loop_optimization: int = 0
    memory_optimization: int = 0
    meta_optimizer_iterations: int = 0
    min_graph_nodes: int = 0
    pin_to_host_optimization: int = 0
    remapping: int = 0
    scoped_allocator_optimization: int = 0
    shape_optimization: int = 0


@dataclass(kw_only=True, slots=True)
class GraphOptions:
    """How TensorFlow prepares a graph."""

    optimizer_options: OptimizerOptions = field(default_factory=OptimizerOptions)
    #: Give each node of `Session.graph_def` the shapes of its outputs.
    rewrite_options: RewriterConfig = field(default_factory=RewriterConfig)
    infer_shapes: bool = False
    place_pruned_graph: bool = False


@dataclass(kw_only=True, slots=True)
class ConfigProto:
    """The settings of a session."""

    #: How many devices of each type there are. With `{"CPU": 2}`, ops may ask for `/cpu:1`. "GPU" is an upper limit.
    device_count: dict[str, int] = field(default_factory=dict)
    #: Run an op on another device if the one that it asks for is not there.
    allow_soft_placement: bool = False
    #: Print each op's device to standard error before its first run.
    log_device_placement: bool = False
    #: The threads that compiled code may use, or 0 for one per core.
    intra_op_parallelism_threads: int = 0
    #: The time limit of each run whose options give none, or 0.
    operation_timeout_in_ms: int = 0
    inter_op_parallelism_threads: int = 0
    device_filters: list[str] = field(default_factory=list)
    use_per_session_threads: bool = False
    gpu_options: GPUOptions = field(default_factory=GPUOptions)
    graph_options: GraphOptions = field(default_factory=GraphOptions)


#: For a session that is given none. `tf.config` changes it.
DEFAULT_CONFIG = ConfigProto()
