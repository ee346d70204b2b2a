"""rtensor runs TensorFlow 1.x programs unchanged: `import rtensor as tf`.

The public names are TensorFlow's: those here and in the modules that TensorFlow has too, such as `train` and `math`.
A name with an underscore is internal.
"""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.ops import operators as _operators  # noqa: F401

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor import (
        app as app, audio as audio, bitwise as bitwise, caffe as caffe, compat as compat, config as config,
        contrib as contrib, data as data, debugging as debugging, distributed as distributed,
        distributions as distributions, dtypes as dtypes, errors as errors, estimator as estimator,
        feature_column as feature_column, flags as flags, gfile as gfile, graph_util as graph_util, image as image,
        initializers as initializers, io as io, keras as keras, layers as layers, linalg as linalg, logging as logging,
        lookup as lookup, losses as losses, manip as manip, math as math, metrics as metrics, nest as nest, nn as nn,
        python_io as python_io, quantization as quantization, queue as queue, ragged as ragged, random as random,
        raw_ops as raw_ops, resource_loader as resource_loader, saved_model as saved_model, sets as sets,
        signal as signal, sparse as sparse, spectral as spectral, strings as strings, summary as summary, test as test,
        train as train, version as version,
    )
    from rtensor import autograph as autograph, distribute as distribute
    from rtensor._dropin.finder import use_as_tensorflow as use_as_tensorflow
    from rtensor._engine.autodiff.custom import (
        custom_gradient as custom_gradient, grad_pass_through as grad_pass_through, recompute_grad as recompute_grad,
    )
    from rtensor._engine.autodiff.eager_calls import py_function as py_function
    from rtensor._engine.autodiff.gradients import (
        AggregationMethod as AggregationMethod, UnconnectedGradients as UnconnectedGradients, gradients as gradients,
    )
    from rtensor._engine.autodiff.overrides import (
        NoGradient as NoGradient, NotDifferentiable as NotDifferentiable, RegisterGradient as RegisterGradient,
        no_gradient as no_gradient,
    )
    from rtensor._engine.autodiff.tape import GradientTape as GradientTape
    from rtensor._engine.control.assertions import (
        Assert as Assert, assert_equal as assert_equal, assert_greater as assert_greater,
        assert_greater_equal as assert_greater_equal, assert_integer as assert_integer, assert_less as assert_less,
        assert_less_equal as assert_less_equal, assert_near as assert_near, assert_negative as assert_negative,
        assert_non_negative as assert_non_negative, assert_non_positive as assert_non_positive,
        assert_none_equal as assert_none_equal, assert_positive as assert_positive,
        assert_proper_iterable as assert_proper_iterable, assert_rank as assert_rank,
        assert_rank_at_least as assert_rank_at_least, assert_rank_in as assert_rank_in,
        assert_same_float_dtype as assert_same_float_dtype, assert_scalar as assert_scalar, assert_type as assert_type,
        is_non_decreasing as is_non_decreasing, is_numeric_tensor as is_numeric_tensor,
        is_strictly_increasing as is_strictly_increasing,
    )
    from rtensor._engine.control.branches import case as case, cond as cond, switch_case as switch_case
    from rtensor._engine.control.functional import foldl as foldl, foldr as foldr, map_fn as map_fn, scan as scan
    from rtensor._engine.control.hessians import hessians as hessians
    from rtensor._engine.control.loops import while_loop as while_loop
    from rtensor._engine.control.mapping import vectorized_map as vectorized_map
    from rtensor._engine.control.printing import Print as Print, print as print
    from rtensor._engine.control.tensor_array import TensorArray as TensorArray
    from rtensor._engine.control.tracing import function as function
    from rtensor._engine.core.conversion import (
        is_tensor as is_tensor, register_tensor_conversion_function as register_tensor_conversion_function,
    )
    from rtensor._engine.core.context import executing_eagerly as executing_eagerly
    from rtensor._engine.core.defaults import get_default_session as get_default_session
    from rtensor._engine.core.device import DeviceSpec as DeviceSpec
    from rtensor._engine.core.dtypes import (
        DType as DType, QUANTIZED_DTYPES as QUANTIZED_DTYPES, as_dtype as as_dtype, bfloat16 as bfloat16, bool as bool,
        complex128 as complex128, complex64 as complex64, double as double, float16 as float16, float32 as float32,
        float64 as float64, half as half, int16 as int16, int32 as int32, int64 as int64, int8 as int8,
        qint16 as qint16, qint32 as qint32, qint8 as qint8, quint16 as quint16, quint8 as quint8, string as string,
        uint16 as uint16, uint32 as uint32, uint64 as uint64, uint8 as uint8, variant as variant,
    )
    from rtensor._engine.core.errors import OpError as OpError
    from rtensor._engine.core.graph import Graph as Graph
    from rtensor._engine.core.modes import (
        disable_eager_execution as disable_eager_execution, disable_resource_variables as disable_resource_variables,
        disable_tensor_equality as disable_tensor_equality, disable_v2_behavior as disable_v2_behavior,
        enable_eager_execution as enable_eager_execution, enable_resource_variables as enable_resource_variables,
        enable_tensor_equality as enable_tensor_equality, enable_v2_behavior as enable_v2_behavior,
        init_scope as init_scope, resource_variables_enabled as resource_variables_enabled,
    )
    from rtensor._engine.core.operation import Operation as Operation
    from rtensor._engine.core.scopes import (
        GraphKeys as GraphKeys, add_to_collection as add_to_collection, add_to_collections as add_to_collections,
        colocate_with as colocate_with, control_dependencies as control_dependencies, device as device,
        get_collection as get_collection, get_collection_ref as get_collection_ref,
        get_default_graph as get_default_graph, name_scope as name_scope, reset_default_graph as reset_default_graph,
    )
    from rtensor._engine.core.shape import Dimension as Dimension, TensorShape as TensorShape
    from rtensor._engine.core.specs import TensorSpec as TensorSpec, TypeSpec as TypeSpec
    from rtensor._engine.core.tensor import Tensor as Tensor
    from rtensor._engine.ops import (
        matrix_roots as _matrix_roots, sparse as _sparse, sparse_algebra as _sparse_algebra,
        sparse_features as _sparse_features, sparse_reductions as _sparse_reductions, sparse_shapes as _sparse_shapes,
        strings as _strings,
    )
    from rtensor._engine.ops.activations import log_sigmoid as log_sigmoid
    from rtensor._engine.ops.arithmetic import (
        add as add, add_n as add_n, div as div, div_no_nan as div_no_nan, divide as divide, floor_div as floor_div,
        floordiv as floordiv, floormod as floormod, maximum as maximum, minimum as minimum, mod as mod,
        multiply as multiply, negative as negative, pow as pow, realdiv as realdiv, scalar_mul as scalar_mul,
        squared_difference as squared_difference, subtract as subtract, truediv as truediv, truncatediv as truncatediv,
        truncatemod as truncatemod,
    )
    from rtensor._engine.ops.array_helpers import (
        batch_scatter_update as batch_scatter_update, guarantee_const as guarantee_const,
        histogram_fixed_width_bins as histogram_fixed_width_bins, parallel_stack as parallel_stack,
        required_space_to_batch_paddings as required_space_to_batch_paddings, unravel_index as unravel_index,
    )
    from rtensor._engine.ops.blocks import (
        batch_to_space as batch_to_space, batch_to_space_nd as batch_to_space_nd, depth_to_space as depth_to_space,
        space_to_batch as space_to_batch, space_to_batch_nd as space_to_batch_nd, space_to_depth as space_to_depth,
    )
    from rtensor._engine.ops.callbacks import numpy_function as numpy_function, py_func as py_func
    from rtensor._engine.ops.casts import (
        angle as angle, bitcast as bitcast, cast as cast, complex as complex, conj as conj, imag as imag, real as real,
        saturate_cast as saturate_cast, to_complex128 as to_complex128, to_complex64 as to_complex64,
        to_double as to_double, to_float as to_float, to_int32 as to_int32, to_int64 as to_int64,
    )
    from rtensor._engine.ops.clipping import (
        clip_by_average_norm as clip_by_average_norm, clip_by_global_norm as clip_by_global_norm,
        clip_by_norm as clip_by_norm, clip_by_value as clip_by_value, global_norm as global_norm,
    )
    from rtensor._engine.ops.clock import timestamp as timestamp
    from rtensor._engine.ops.constants import (
        constant as constant, convert_to_tensor as convert_to_tensor, fill as fill,
        get_static_value as get_static_value, lin_space as lin_space, linspace as linspace,
        ones as ones, ones_like as ones_like, placeholder as placeholder,
        placeholder_with_default as placeholder_with_default, range as range, zeros as zeros, zeros_like as zeros_like,
    )
    from rtensor._engine.ops.contractions import cross as cross, norm as norm, tensordot as tensordot
    from rtensor._engine.ops.counting import (
        bincount as bincount, confusion_matrix as confusion_matrix, histogram_fixed_width as histogram_fixed_width,
    )
    from rtensor._engine.ops.decompositions import (
        cholesky as cholesky, qr as qr, self_adjoint_eig as self_adjoint_eig,
        self_adjoint_eigvals as self_adjoint_eigvals, svd as svd,
    )
    from rtensor._engine.ops.dependencies import (
        group as group, identity as identity, identity_n as identity_n, no_op as no_op, stop_gradient as stop_gradient,
        tuple as tuple,
    )
    from rtensor._engine.ops.distributions import random_gamma as random_gamma, random_poisson as random_poisson
    from rtensor._engine.ops.edit_distance import edit_distance as edit_distance
    from rtensor._engine.ops.einstein import einsum as einsum
    from rtensor._engine.ops.elementary import (
        abs as abs, acos as acos, acosh as acosh, asin as asin, asinh as asinh, atan as atan, atan2 as atan2,
        atanh as atanh, ceil as ceil, cos as cos, cosh as cosh, exp as exp, expm1 as expm1, floor as floor, log as log,
        log1p as log1p, reciprocal as reciprocal, rint as rint, round as round, rsqrt as rsqrt, sigmoid as sigmoid,
        sign as sign, sin as sin, sinh as sinh, sqrt as sqrt, square as square, tan as tan, tanh as tanh,
    )
    from rtensor._engine.ops.finiteness import (
        add_check_numerics_ops as add_check_numerics_ops, check_numerics as check_numerics,
        verify_tensor_all_finite as verify_tensor_all_finite,
    )
    from rtensor._engine.ops.formulas import accumulate_n as accumulate_n
    from rtensor._engine.ops.fourier import (
        fft as fft, fft2d as fft2d, fft3d as fft3d, ifft as ifft, ifft2d as ifft2d, ifft3d as ifft3d,
    )
    from rtensor._engine.ops.gathering import (
        batch_gather as batch_gather, boolean_mask as boolean_mask, gather as gather, gather_nd as gather_nd,
        one_hot as one_hot, scatter_nd as scatter_nd, unsorted_segment_sum as unsorted_segment_sum,
    )
    from rtensor._engine.ops.indexed_slices import IndexedSlices as IndexedSlices
    from rtensor._engine.ops.joining import (
        concat as concat, pad as pad, split as split, stack as stack, tile as tile, unstack as unstack,
    )
    from rtensor._engine.ops.logic import (
        equal as equal, greater as greater, greater_equal as greater_equal, is_finite as is_finite, is_inf as is_inf,
        is_nan as is_nan, less as less, less_equal as less_equal, logical_and as logical_and,
        logical_not as logical_not, logical_or as logical_or, logical_xor as logical_xor, not_equal as not_equal,
        where as where, where_v2 as where_v2,
    )
    from rtensor._engine.ops.matrices import (
        diag as diag, diag_part as diag_part, eye as eye, matrix_band_part as matrix_band_part,
        matrix_diag as matrix_diag, matrix_diag_part as matrix_diag_part, matrix_set_diag as matrix_set_diag,
        trace as trace,
    )
    from rtensor._engine.ops.ordering import (
        arg_max as arg_max, arg_min as arg_min, argmax as argmax, argmin as argmin, argsort as argsort,
        setdiff1d as setdiff1d, sort as sort, unique as unique, unique_with_counts as unique_with_counts,
    )
    from rtensor._engine.ops.partitions import dynamic_partition as dynamic_partition, dynamic_stitch as dynamic_stitch
    from rtensor._engine.ops.products import matmul as matmul
    from rtensor._engine.ops.quantization import (
        fake_quant_with_min_max_args as fake_quant_with_min_max_args,
        fake_quant_with_min_max_args_gradient as fake_quant_with_min_max_args_gradient,
        fake_quant_with_min_max_vars as fake_quant_with_min_max_vars,
        fake_quant_with_min_max_vars_gradient as fake_quant_with_min_max_vars_gradient,
        fake_quant_with_min_max_vars_per_channel as fake_quant_with_min_max_vars_per_channel,
        fake_quant_with_min_max_vars_per_channel_gradient as fake_quant_with_min_max_vars_per_channel_gradient,
    )
    from rtensor._engine.ops.quantized import dequantize as dequantize, quantize as quantize, quantize_v2 as quantize_v2
    from rtensor._engine.ops.random import (
        multinomial as multinomial, random_crop as random_crop, random_normal as random_normal,
        random_shuffle as random_shuffle, random_uniform as random_uniform, truncated_normal as truncated_normal,
    )
    from rtensor._engine.ops.reductions import (
        count_nonzero as count_nonzero, cumprod as cumprod, cumsum as cumsum, reduce_all as reduce_all,
        reduce_any as reduce_any, reduce_logsumexp as reduce_logsumexp, reduce_max as reduce_max,
        reduce_mean as reduce_mean, reduce_min as reduce_min, reduce_prod as reduce_prod, reduce_sum as reduce_sum,
    )
    from rtensor._engine.ops.scatter import (
        scatter_add as scatter_add, scatter_div as scatter_div, scatter_max as scatter_max, scatter_min as scatter_min,
        scatter_mul as scatter_mul, scatter_nd_add as scatter_nd_add, scatter_nd_sub as scatter_nd_sub,
        scatter_nd_update as scatter_nd_update, scatter_sub as scatter_sub, scatter_update as scatter_update,
        tensor_scatter_add as tensor_scatter_add, tensor_scatter_nd_add as tensor_scatter_nd_add,
        tensor_scatter_nd_sub as tensor_scatter_nd_sub, tensor_scatter_nd_update as tensor_scatter_nd_update,
        tensor_scatter_sub as tensor_scatter_sub, tensor_scatter_update as tensor_scatter_update,
    )
    from rtensor._engine.ops.seeds import get_seed as get_seed, set_random_seed as set_random_seed
    from rtensor._engine.ops.segments import (
        segment_max as segment_max, segment_mean as segment_mean, segment_min as segment_min,
        segment_prod as segment_prod, segment_sum as segment_sum, unsorted_segment_max as unsorted_segment_max,
        unsorted_segment_mean as unsorted_segment_mean, unsorted_segment_min as unsorted_segment_min,
        unsorted_segment_prod as unsorted_segment_prod, unsorted_segment_sqrt_n as unsorted_segment_sqrt_n,
    )
    from rtensor._engine.ops.sequences import (
        meshgrid as meshgrid, repeat as repeat, reverse_sequence as reverse_sequence, roll as roll,
        searchsorted as searchsorted, sequence_mask as sequence_mask,
    )
    from rtensor._engine.ops.shape_queries import (
        broadcast_dynamic_shape as broadcast_dynamic_shape, broadcast_static_shape as broadcast_static_shape,
        dimension_at_index as dimension_at_index, dimension_value as dimension_value, ensure_shape as ensure_shape,
        shape_n as shape_n,
    )
    from rtensor._engine.ops.shapes import (
        broadcast_to as broadcast_to, expand_dims as expand_dims, invert_permutation as invert_permutation,
        matrix_transpose as matrix_transpose, rank as rank, reshape as reshape, reverse as reverse,
        reverse_v2 as reverse_v2, shape as shape, size as size, squeeze as squeeze, transpose as transpose,
    )
    from rtensor._engine.ops.slicing import slice as slice, strided_slice as strided_slice
    from rtensor._engine.ops.solves import (
        cholesky_solve as cholesky_solve, matrix_determinant as matrix_determinant, matrix_inverse as matrix_inverse,
        matrix_solve as matrix_solve, matrix_solve_ls as matrix_solve_ls,
        matrix_triangular_solve as matrix_triangular_solve,
    )
    from rtensor._engine.ops.sparse import sparse_placeholder as sparse_placeholder, sparse_to_dense as sparse_to_dense
    from rtensor._engine.ops.sparse_segments import (
        sparse_segment_mean as sparse_segment_mean, sparse_segment_sqrt_n as sparse_segment_sqrt_n,
        sparse_segment_sum as sparse_segment_sum,
    )
    from rtensor._engine.ops.sparse_shapes import (
        convert_to_tensor_or_sparse_tensor as convert_to_tensor_or_sparse_tensor,
    )
    from rtensor._engine.ops.sparse_tensor import SparseTensor as SparseTensor, SparseTensorValue as SparseTensorValue
    from rtensor._engine.ops.special import (
        betainc as betainc, digamma as digamma, erf as erf, erfc as erfc, igamma as igamma, igammac as igammac,
        lbeta as lbeta, lgamma as lgamma, polygamma as polygamma, zeta as zeta,
    )
    from rtensor._engine.ops.state import (
        assign as assign, assign_add as assign_add, assign_sub as assign_sub, count_up_to as count_up_to,
        is_variable_initialized as is_variable_initialized,
    )
    from rtensor._engine.ops.string_parts import (
        decode_raw as decode_raw, reduce_join as reduce_join, string_join as string_join, string_split as string_split,
    )
    from rtensor._engine.ops.strings import (
        as_string as as_string, decode_base64 as decode_base64, encode_base64 as encode_base64,
        regex_replace as regex_replace, string_strip as string_strip, string_to_hash_bucket as string_to_hash_bucket,
        string_to_hash_bucket_fast as string_to_hash_bucket_fast,
        string_to_hash_bucket_strong as string_to_hash_bucket_strong, string_to_number as string_to_number,
        substr as substr,
    )
    from rtensor._engine.runtime import resources as _resources
    from rtensor._engine.runtime.config import (
        ConfigProto as ConfigProto, GPUOptions as GPUOptions, GraphOptions as GraphOptions,
        OptimizerOptions as OptimizerOptions,
    )
    from rtensor._engine.runtime.session import (
        InteractiveSession as InteractiveSession, Session as Session, explain as explain,
    )
    from rtensor._engine.variables._scoping import (
        VariableScope as VariableScope, get_variable_scope as get_variable_scope, variable_scope as variable_scope,
    )
    from rtensor._engine.variables.initializers import (
        constant_initializer as constant_initializer, glorot_normal_initializer as glorot_normal_initializer,
        glorot_uniform_initializer as glorot_uniform_initializer, ones_initializer as ones_initializer,
        orthogonal_initializer as orthogonal_initializer, random_normal_initializer as random_normal_initializer,
        random_uniform_initializer as random_uniform_initializer,
        truncated_normal_initializer as truncated_normal_initializer,
        uniform_unit_scaling_initializer as uniform_unit_scaling_initializer,
        variance_scaling_initializer as variance_scaling_initializer, zeros_initializer as zeros_initializer,
    )
    from rtensor._engine.variables.module import Module as Module
    from rtensor._engine.variables.scopes import (
        create_partitioned_variables as create_partitioned_variables, get_local_variable as get_local_variable,
        get_variable as get_variable, make_template as make_template, no_regularizer as no_regularizer,
    )
    from rtensor._engine.variables.sets import (
        all_variables as all_variables, assert_variables_initialized as assert_variables_initialized,
        global_variables as global_variables, global_variables_initializer as global_variables_initializer,
        initialize_all_variables as initialize_all_variables, initialize_local_variables as initialize_local_variables,
        initialize_variables as initialize_variables, local_variables as local_variables,
        local_variables_initializer as local_variables_initializer, model_variables as model_variables,
        moving_average_variables as moving_average_variables,
        report_uninitialized_variables as report_uninitialized_variables, trainable_variables as trainable_variables,
        variables_initializer as variables_initializer,
    )
    from rtensor._engine.variables.sharing import AUTO_REUSE as AUTO_REUSE
    from rtensor._engine.variables.partitioned import (
        fixed_size_partitioner as fixed_size_partitioner, min_max_variable_partitioner as min_max_variable_partitioner,
        variable_axis_size_partitioner as variable_axis_size_partitioner,
    )
    from rtensor._engine.variables.variable import (
        Variable as Variable, VariableAggregation as VariableAggregation,
        VariableSynchronization as VariableSynchronization, variable_creator_scope as variable_creator_scope,
    )
    from rtensor._formats.graphs.importer import import_graph_def as import_graph_def
    from rtensor._formats.protos.messages import (
        AttrValue as AttrValue, Event as Event, GraphDef as GraphDef, HistogramProto as HistogramProto,
        LogMessage as LogMessage, NameAttrList as NameAttrList, NodeDef as NodeDef, SessionLog as SessionLog,
        Summary as Summary, SummaryMetadata as SummaryMetadata,
    )
    from rtensor._formats.protos.model_messages import MetaGraphDef as MetaGraphDef, TensorInfo as TensorInfo
    from rtensor._formats.protos.tensors import make_ndarray as make_ndarray, make_tensor_proto as make_tensor_proto
    from rtensor._formats.protos.traces import RunMetadata as RunMetadata, RunOptions as RunOptions
    from rtensor.compat._older import (
        convert_to_tensor_or_indexed_slices as convert_to_tensor_or_indexed_slices, sparse_matmul as sparse_matmul,
        variable_op_scope as variable_op_scope,
    )
    from rtensor.compat._scopes import container as container, op_scope as op_scope
    from rtensor.data._single_elements import OptionalSpec as OptionalSpec
    from rtensor.data._specs import (
        IndexedSlicesSpec as IndexedSlicesSpec, SparseTensorSpec as SparseTensorSpec,
        TensorArraySpec as TensorArraySpec,
    )
    from rtensor.data.csv import decode_csv as decode_csv
    from rtensor.data.examples import (
        FixedLenFeature as FixedLenFeature, FixedLenSequenceFeature as FixedLenSequenceFeature,
        SparseFeature as SparseFeature, VarLenFeature as VarLenFeature, parse_example as parse_example,
        parse_single_example as parse_single_example, parse_single_sequence_example as parse_single_sequence_example,
    )
    from rtensor.data.files import matching_files as matching_files, read_file as read_file, write_file as write_file
    from rtensor.data.queues import (
        FIFOQueue as FIFOQueue, PaddingFIFOQueue as PaddingFIFOQueue, PriorityQueue as PriorityQueue,
        QueueBase as QueueBase, RandomShuffleQueue as RandomShuffleQueue,
    )
    from rtensor.data.readers import (
        FixedLengthRecordReader as FixedLengthRecordReader, IdentityReader as IdentityReader, ReaderBase as ReaderBase,
        TFRecordReader as TFRecordReader, TextLineReader as TextLineReader, WholeFileReader as WholeFileReader,
    )
    from rtensor.data.serialized import (
        decode_compressed as decode_compressed, decode_json_example as decode_json_example,
        parse_tensor as parse_tensor, serialize_tensor as serialize_tensor,
    )
    from rtensor.data.serialized_sparse import (
        deserialize_many_sparse as deserialize_many_sparse, serialize_many_sparse as serialize_many_sparse,
        serialize_sparse as serialize_sparse,
    )
    from rtensor.data.tables import (
        initialize_all_tables as initialize_all_tables, tables_initializer as tables_initializer,
    )
    from rtensor.image._patches import (
        extract_image_patches as extract_image_patches, extract_volume_patches as extract_volume_patches,
    )
    from rtensor.logging import get_logger as get_logger
    from rtensor.ragged.tensor import RaggedTensor as RaggedTensor, RaggedTensorSpec as RaggedTensorSpec
    from rtensor.version import (
        GIT_VERSION as GIT_VERSION, GRAPH_DEF_VERSION as GRAPH_DEF_VERSION,
        GRAPH_DEF_VERSION_MIN_CONSUMER as GRAPH_DEF_VERSION_MIN_CONSUMER,
        GRAPH_DEF_VERSION_MIN_PRODUCER as GRAPH_DEF_VERSION_MIN_PRODUCER, VERSION as VERSION,
    )

    __version__ = VERSION
    __git_version__ = GIT_VERSION
    float = float32
    sparse_add = _sparse_algebra.add
    sparse_fill_empty_rows = _sparse_features.fill_empty_rows
    sparse_reduce_sum = _sparse.reduce_sum
    sparse_reorder = _sparse.reorder
    sparse_reshape = _sparse_features.reshape
    sparse_retain = _sparse.retain
    sparse_softmax = _sparse_algebra.softmax
    sparse_tensor_dense_matmul = _sparse.sparse_dense_matmul
    sparse_tensor_to_dense = _sparse.to_dense
    sparse_to_indicator = _sparse.to_indicator
    sparse_transpose = _sparse.transpose
    newaxis = None
    sparse_concat = _sparse_shapes.concat
    sparse_mask = _sparse_shapes.mask
    sparse_merge = _sparse_shapes.merge
    sparse_reset_shape = _sparse_shapes.reset_shape
    sparse_slice = _sparse_shapes.slice
    sparse_split = _sparse_shapes.split
    sparse_maximum = _sparse_reductions.maximum
    sparse_minimum = _sparse_reductions.minimum
    sparse_reduce_max = _sparse_reductions.reduce_max
    sparse_reduce_max_sparse = _sparse_reductions.reduce_max_sparse
    sparse_reduce_sum_sparse = _sparse_reductions.reduce_sum_sparse
    fingerprint = _strings.fingerprints
    resource = _resources.HANDLE
    matrix_square_root = _matrix_roots.sqrtm

declare_names(__name__)
