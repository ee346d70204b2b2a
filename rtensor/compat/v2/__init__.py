"""`tf.compat.v2`: TensorFlow 2's spelling of what rtensor has.

Importing it turns on TensorFlow 2's behaviour, eager mode included, unless the program has chosen graph mode or has
begun to build a graph. If the program has imported `tensorflow` it changes nothing, as in TensorFlow 1.15: libraries
import it whatever the mode.
"""

import sys as _sys
from typing import TYPE_CHECKING

from rtensor._engine.core import defaults as _defaults
from rtensor._engine.core import modes as _modes
from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor import (
        AggregationMethod as AggregationMethod, Assert as Assert, DType as DType, DeviceSpec as DeviceSpec,
        GradientTape as GradientTape, Graph as Graph, IndexedSlices as IndexedSlices,
        IndexedSlicesSpec as IndexedSlicesSpec, Module as Module, Operation as Operation, OptionalSpec as OptionalSpec,
        RaggedTensor as RaggedTensor, RaggedTensorSpec as RaggedTensorSpec, RegisterGradient as RegisterGradient,
        SparseTensor as SparseTensor, SparseTensorSpec as SparseTensorSpec, Tensor as Tensor,
        TensorArray as TensorArray, TensorArraySpec as TensorArraySpec, TensorShape as TensorShape,
        TensorSpec as TensorSpec, TypeSpec as TypeSpec, UnconnectedGradients as UnconnectedGradients,
        VariableAggregation as VariableAggregation, VariableSynchronization as VariableSynchronization,
        __version__ as __version__, abs as abs, acos as acos, acosh as acosh, add as add, add_n as add_n,
        argsort as argsort, as_dtype as as_dtype, as_string as as_string, asin as asin, asinh as asinh, atan as atan,
        atan2 as atan2, atanh as atanh, audio as audio, bfloat16 as bfloat16, bitcast as bitcast, bitwise as bitwise,
        bool as bool, broadcast_dynamic_shape as broadcast_dynamic_shape,
        broadcast_static_shape as broadcast_static_shape, broadcast_to as broadcast_to, cast as cast,
        clip_by_global_norm as clip_by_global_norm, clip_by_norm as clip_by_norm, clip_by_value as clip_by_value,
        compat as compat, complex as complex, complex128 as complex128, complex64 as complex64, concat as concat,
        config as config, constant as constant, constant_initializer as constant_initializer,
        control_dependencies as control_dependencies, cos as cos, cosh as cosh, cumsum as cumsum,
        custom_gradient as custom_gradient, divide as divide, double as double, dtypes as dtypes,
        dynamic_partition as dynamic_partition, dynamic_stitch as dynamic_stitch, edit_distance as edit_distance,
        einsum as einsum, enable_v2_behavior as enable_v2_behavior, ensure_shape as ensure_shape, equal as equal,
        errors as errors, executing_eagerly as executing_eagerly, exp as exp, expand_dims as expand_dims, eye as eye,
        fill as fill, fingerprint as fingerprint, float16 as float16, float32 as float32, float64 as float64,
        floor as floor, foldl as foldl, foldr as foldr, function as function, get_logger as get_logger,
        get_static_value as get_static_value, grad_pass_through as grad_pass_through, greater as greater,
        greater_equal as greater_equal, group as group, guarantee_const as guarantee_const, half as half,
        histogram_fixed_width as histogram_fixed_width, histogram_fixed_width_bins as histogram_fixed_width_bins,
        identity as identity, identity_n as identity_n, import_graph_def as import_graph_def, init_scope as init_scope,
        int16 as int16, int32 as int32, int64 as int64, int8 as int8, is_tensor as is_tensor, less as less,
        less_equal as less_equal, linspace as linspace, logical_and as logical_and, logical_not as logical_not,
        logical_or as logical_or, make_ndarray as make_ndarray, make_tensor_proto as make_tensor_proto,
        map_fn as map_fn, matmul as matmul, matrix_square_root as matrix_square_root, maximum as maximum,
        meshgrid as meshgrid, minimum as minimum, multiply as multiply, name_scope as name_scope, negative as negative,
        nest as nest, newaxis as newaxis, no_gradient as no_gradient, no_op as no_op, norm as norm,
        not_equal as not_equal, numpy_function as numpy_function, one_hot as one_hot, ones as ones,
        ones_initializer as ones_initializer, parallel_stack as parallel_stack, pow as pow, print as print,
        py_function as py_function, qint16 as qint16, qint32 as qint32, qint8 as qint8, quantization as quantization,
        queue as queue, quint16 as quint16, quint8 as quint8, ragged as ragged, range as range, rank as rank,
        realdiv as realdiv, recompute_grad as recompute_grad,
        register_tensor_conversion_function as register_tensor_conversion_function, repeat as repeat,
        required_space_to_batch_paddings as required_space_to_batch_paddings, reshape as reshape, resource as resource,
        reverse as reverse, roll as roll, round as round, saturate_cast as saturate_cast, scalar_mul as scalar_mul,
        scan as scan, scatter_nd as scatter_nd, searchsorted as searchsorted, sequence_mask as sequence_mask,
        sets as sets, shape_n as shape_n, sigmoid as sigmoid, sign as sign, signal as signal, sin as sin, sinh as sinh,
        slice as slice, sort as sort, space_to_batch_nd as space_to_batch_nd, sparse as sparse, split as split,
        sqrt as sqrt, square as square, stack as stack, stop_gradient as stop_gradient, strided_slice as strided_slice,
        string as string, subtract as subtract, switch_case as switch_case, tan as tan, tanh as tanh,
        tensor_scatter_nd_add as tensor_scatter_nd_add, tensor_scatter_nd_sub as tensor_scatter_nd_sub,
        tensor_scatter_nd_update as tensor_scatter_nd_update, tensordot as tensordot, test as test, tile as tile,
        timestamp as timestamp, truediv as truediv, truncatediv as truncatediv, truncatemod as truncatemod,
        uint16 as uint16, uint32 as uint32, uint64 as uint64, uint8 as uint8, unique as unique,
        unique_with_counts as unique_with_counts, unravel_index as unravel_index, unstack as unstack,
        variant as variant, vectorized_map as vectorized_map, version as version, zeros as zeros,
        zeros_initializer as zeros_initializer,
    )
    from rtensor import __git_version__ as __git_version__, autograph as autograph, distribute as distribute
    from rtensor._engine.core.respelling import respelled as _respelled
    from rtensor._engine.ops import logic as _logic
    from rtensor._engine.variables import version_2 as _version_2
    from rtensor.compat import v1 as _v1
    from rtensor.compat.v2 import (
        debugging as debugging, linalg as linalg, math as math, nn as nn, optimizers as optimizers, random as random,
        keras as keras, summary as summary,
    )
    from rtensor.compat.v2.debugging import (
        assert_equal as assert_equal, assert_greater as assert_greater, assert_less as assert_less,
        assert_rank as assert_rank,
    )

    _REDUCTION = "input_tensor axis keepdims name"
    where = _logic.where_v2
    argmax = _respelled(_v1.argmax, "input axis output_type name")
    argmin = _respelled(_v1.argmin, "input axis output_type name")
    boolean_mask = _respelled(_v1.boolean_mask, "tensor mask axis name")
    case = _v1.case
    cond = _respelled(_v1.cond, "pred true_fn false_fn name", strict=True)
    convert_to_tensor = _respelled(_v1.convert_to_tensor, "value dtype dtype_hint name")
    device = _respelled(_v1.device, "device_name:device_name_or_function")
    gather = _respelled(_v1.gather, "params indices validate_indices axis batch_dims name")
    gather_nd = _respelled(_v1.gather_nd, "params indices batch_dims name")
    gradients = _respelled(
        _v1.gradients, "ys xs grad_ys name gate_gradients aggregation_method stop_gradients unconnected_gradients",
    )
    hessians = _respelled(_v1.hessians, "ys xs gate_gradients aggregation_method name")
    ones_like = _respelled(_v1.ones_like, "input:tensor dtype name")
    pad = _respelled(_v1.pad, "tensor paddings mode constant_values name")
    random_normal_initializer = _respelled(_v1.random_normal_initializer, "mean stddev seed", stddev=0.05)
    random_uniform_initializer = _respelled(
        _v1.random_uniform_initializer, "minval maxval seed", minval=-0.05, maxval=0.05,
    )
    reduce_all = _respelled(_v1.reduce_all, _REDUCTION, keepdims=False)
    reduce_any = _respelled(_v1.reduce_any, _REDUCTION, keepdims=False)
    reduce_logsumexp = _respelled(_v1.reduce_logsumexp, _REDUCTION, keepdims=False)
    reduce_max = _respelled(_v1.reduce_max, _REDUCTION, keepdims=False)
    reduce_mean = _respelled(_v1.reduce_mean, _REDUCTION, keepdims=False)
    reduce_min = _respelled(_v1.reduce_min, _REDUCTION, keepdims=False)
    reduce_prod = _respelled(_v1.reduce_prod, _REDUCTION, keepdims=False)
    reduce_sum = _respelled(_v1.reduce_sum, _REDUCTION, keepdims=False)
    reverse_sequence = _respelled(_v1.reverse_sequence, "input seq_lengths seq_axis batch_axis name")
    shape = _respelled(_v1.shape, "input out_type name")
    size = _respelled(_v1.size, "input out_type name")
    squeeze = _respelled(_v1.squeeze, "input axis name")
    transpose = _respelled(_v1.transpose, "a perm conjugate name")
    tuple = _respelled(_v1.tuple, "tensors control_inputs name")
    while_loop = _respelled(
        _v1.while_loop,
        "cond body loop_vars shape_invariants parallel_iterations back_prop swap_memory maximum_iterations name",
        return_same_structure=True,
    )
    zeros_like = _respelled(_v1.zeros_like, "input:tensor dtype name")
    Variable = _version_2.VariableV2

declare_names(__name__)

_may_be_eager = _defaults.switches.eager or (_defaults.switches.eager is None and not _modes.has_begun_a_graph())
if _may_be_eager and "tensorflow" not in _sys.modules:
    _modes.enable_v2_behavior()
