"""The modules of TensorFlow's that are no public namespace, and the names that each has. Paths follow `tensorflow.`.

A word with a colon is a module of rtensor's, and the words after it are names taken from there. `new=old` renames one.
In place of the text, a function may give the names with their values.
"""

from rtensor._engine.core.namespaces import Computed
from rtensor._engine.ops import raw

#: TensorFlow spreads its generated functions over these modules. Here each has them all.
_GENERATED = """
    array candidate_sampling control_flow ctc data_flow dataset experimental_dataset image io linalg logging lookup
    manip math nn parsing random resource_variable rnn sparse spectral state string training
"""

MODULES: dict[str, str | Computed] = {
    **{f"python.ops.gen_{family}_ops": raw.in_snake_case for family in _GENERATED.split()},
    "contrib.framework.python.ops": """
        rtensor.contrib.framework: add_arg_scope add_model_variable arg_scope assert_global_step
        assign_from_checkpoint_fn create_global_step current_arg_scope filter_variables get_global_step
        get_local_variables get_model_variables get_or_create_global_step get_trainable_variables get_unique_variable
        get_variables get_variables_by_name get_variables_by_suffix get_variables_to_restore has_arg_scope
        local_variable model_variable variable
    """,
    "contrib.layers.python.layers": """
        rtensor.contrib.layers: OPTIMIZER_CLS_NAMES OPTIMIZER_SUMMARIES apply_regularization avg_pool2d avg_pool3d
        batch_norm bias_add conv1d conv2d conv2d_transpose conv3d convolution convolution1d convolution2d
        convolution2d_transpose convolution3d dropout embed_sequence flatten fully_connected instance_norm
        l1_l2_regularizer l1_regularizer l2_regularizer layer_norm linear max_pool2d max_pool3d maxout one_hot_encoding
        optimize_loss relu relu6 repeat safe_embedding_lookup_sparse separable_conv2d separable_convolution2d softmax
        stack sum_regularizer unit_norm utils variance_scaling_initializer xavier_initializer xavier_initializer_conv2d
    """,
    "contrib.layers.python.layers.initializers": """
        rtensor.contrib.layers: variance_scaling_initializer xavier_initializer xavier_initializer_conv2d
    """,
    "contrib.layers.python.layers.layers": """
        rtensor.contrib.layers: avg_pool2d avg_pool3d batch_norm bias_add conv1d conv2d conv2d_transpose conv3d
        convolution convolution1d convolution2d convolution2d_transpose convolution3d dropout flatten fully_connected
        layer_norm linear max_pool2d max_pool3d maxout one_hot_encoding relu relu6 repeat separable_conv2d
        separable_convolution2d softmax stack unit_norm utils
    """,
    "contrib.layers.python.layers.regularizers": """
        rtensor.contrib.layers: apply_regularization l1_l2_regularizer l1_regularizer l2_regularizer sum_regularizer
    """,
    "contrib.learn.python.learn": "rtensor.contrib.learn: ModeKeys datasets preprocessing",
    "contrib.learn.python.learn.datasets": """
        rtensor.contrib.learn.datasets: base load_boston load_dataset load_iris mnist
    """,
    "contrib.learn.python.learn.datasets.base": """
        rtensor.contrib.learn.datasets.base: Dataset Datasets load_boston load_csv_with_header load_csv_without_header
        load_iris maybe_download
    """,
    "contrib.learn.python.learn.datasets.mnist": """
        rtensor: dtypes
        rtensor.contrib.learn.datasets.mnist: DataSet dense_to_one_hot extract_images extract_labels load_mnist
        read_data_sets
    """,
    "contrib.learn.python.learn.preprocessing": """
        rtensor.contrib.learn.preprocessing: CategoricalVocabulary VocabularyProcessor tokenizer
    """,
    "contrib.rnn.python.ops.core_rnn_cell": """
        rtensor.contrib.rnn: EmbeddingWrapper InputProjectionWrapper OutputProjectionWrapper RNNCell
    """,
    "contrib.rnn.python.ops.rnn_cell": "rtensor.contrib.rnn: LayerNormBasicLSTMCell NASCell",
    "contrib.seq2seq.python.ops.attention_wrapper": """
        rtensor.contrib.seq2seq: AttentionMechanism AttentionWrapper AttentionWrapperState BahdanauAttention
        LuongAttention hardmax
    """,
    "contrib.seq2seq.python.ops.basic_decoder": "rtensor.contrib.seq2seq: BasicDecoder BasicDecoderOutput",
    "contrib.seq2seq.python.ops.beam_search_decoder": """
        rtensor.contrib.seq2seq: BeamSearchDecoder BeamSearchDecoderOutput BeamSearchDecoderState
        FinalBeamSearchDecoderOutput tile_batch
    """,
    "contrib.seq2seq.python.ops.decoder": "rtensor.contrib.seq2seq: Decoder dynamic_decode",
    "contrib.seq2seq.python.ops.helper": """
        rtensor.contrib.seq2seq: CustomHelper GreedyEmbeddingHelper Helper InferenceHelper SampleEmbeddingHelper
        ScheduledEmbeddingTrainingHelper TrainingHelper
    """,
    "contrib.seq2seq.python.ops.loss": "rtensor.contrib.seq2seq: sequence_loss",
    "contrib.training.python.training.hparam": "rtensor.contrib.training: HParams",
    "core.framework.attr_value_pb2": "rtensor: AttrValue NameAttrList",
    "core.framework.graph_pb2": "rtensor: GraphDef",
    "core.framework.node_def_pb2": "rtensor: NodeDef",
    "core.framework.summary_pb2": "rtensor: HistogramProto Summary SummaryMetadata",
    "core.framework.tensor_pb2": "",
    "core.protobuf.config_pb2": "rtensor: ConfigProto GPUOptions GraphOptions OptimizerOptions RunMetadata RunOptions",
    "core.protobuf.meta_graph_pb2": "rtensor: MetaGraphDef TensorInfo",
    "core.protobuf.saver_pb2": "rtensor.train: SaverDef",
    "core.util.event_pb2": "rtensor: Event SessionLog",
    "examples.tutorials.mnist.input_data": "rtensor.contrib.learn.datasets.mnist: read_data_sets",
    "python.client.device_lib": "rtensor.compat.devices: list_local_devices",
    "python.client.session": """
        rtensor: InteractiveSession Session compat errors logging nest
        rtensor._engine.runtime.composites: register_session_run_conversion_functions
    """,
    "python.client.timeline": "rtensor: logging rtensor._formats.protos.traces: Timeline",
    "python.data": """
        rtensor.data: Dataset FixedLengthRecordDataset Iterator TFRecordDataset TextLineDataset experimental
        make_initializable_iterator make_one_shot_iterator
    """,
    "python.data.ops.dataset_ops": """
        rtensor: dtypes logging
        rtensor.data: Dataset Options make_initializable_iterator make_one_shot_iterator
    """,
    "python.eager.backprop": "rtensor: GradientTape UnconnectedGradients dtypes logging nest",
    "python.eager.context": "rtensor: compat device executing_eagerly",
    "python.estimator.estimator": """
        rtensor: compat dtypes errors gfile logging nest summary
        rtensor.estimator: Estimator ModeKeys
    """,
    "python.estimator.model_fn": "rtensor: logging nest rtensor.estimator: EstimatorSpec ModeKeys",
    "python.estimator.run_config": "rtensor: logging rtensor.estimator: RunConfig",
    "python.framework.constant_op": "rtensor: constant dtypes",
    "python.framework.dtypes": """
        rtensor: DType as_dtype bool complex128 complex64 double float16 float32 float64 half int16 int32 int64 int8
        string uint16 uint32 uint64 uint8 variant
    """,
    "python.framework.errors": """
        rtensor: compat
        rtensor.errors: ABORTED ALREADY_EXISTS AbortedError AlreadyExistsError CANCELLED CancelledError DATA_LOSS
        DEADLINE_EXCEEDED DataLossError DeadlineExceededError FAILED_PRECONDITION FailedPreconditionError INTERNAL
        INVALID_ARGUMENT InternalError InvalidArgumentError NOT_FOUND NotFoundError OK OUT_OF_RANGE OpError
        OutOfRangeError PERMISSION_DENIED PermissionDeniedError RESOURCE_EXHAUSTED ResourceExhaustedError
        UNAUTHENTICATED UNAVAILABLE UNIMPLEMENTED UNKNOWN UnauthenticatedError UnavailableError UnimplementedError
        UnknownError
    """,
    "python.framework.errors_impl": """
        rtensor: compat
        rtensor.errors: ABORTED ALREADY_EXISTS AbortedError AlreadyExistsError CANCELLED CancelledError DATA_LOSS
        DEADLINE_EXCEEDED DataLossError DeadlineExceededError FAILED_PRECONDITION FailedPreconditionError INTERNAL
        INVALID_ARGUMENT InternalError InvalidArgumentError NOT_FOUND NotFoundError OK OUT_OF_RANGE OpError
        OutOfRangeError PERMISSION_DENIED PermissionDeniedError RESOURCE_EXHAUSTED ResourceExhaustedError
        UNAUTHENTICATED UNAVAILABLE UNIMPLEMENTED UNKNOWN UnauthenticatedError UnavailableError UnimplementedError
        UnknownError
    """,
    "python.framework.graph_util": """
        rtensor.graph_util: convert_variables_to_constants extract_sub_graph must_run_on_cpu remove_training_nodes
        tensor_shape_from_node_def_name
    """,
    "python.framework.importer": "rtensor: compat errors import_graph_def",
    "python.framework.ops": """
        rtensor: Graph GraphKeys IndexedSlices NoGradient NotDifferentiable Operation RegisterGradient Tensor
        add_to_collection add_to_collections app colocate_with compat container control_dependencies convert_to_tensor
        device disable_eager_execution disable_tensor_equality dtypes enable_eager_execution enable_tensor_equality
        errors get_collection get_collection_ref get_default_graph get_default_session init_scope logging name_scope
        no_gradient op_scope register_tensor_conversion_function reset_default_graph
        rtensor._dropin.functions: convert_to_tensor_or_indexed_slices internal_convert_to_tensor
        rtensor._engine.core.conversion: register_dense_tensor_like_type
    """,
    "python.framework.random_seed": "rtensor: get_seed set_random_seed",
    "python.framework.smart_cond": "rtensor.contrib.layers.utils: smart_cond",
    "python.framework.sparse_tensor": "rtensor: SparseTensor SparseTensorValue dtypes",
    "python.framework.tensor_shape": """
        rtensor: Dimension TensorShape as_dimension=Dimension as_shape=TensorShape compat dimension_at_index
        dimension_value dtypes
        rtensor._dropin.functions: matrix scalar unknown_shape vector
    """,
    "python.framework.tensor_util": """
        rtensor: compat constant_value=get_static_value dtypes is_tensor make_tensor_proto nest
    """,
    "python.keras": "rtensor.keras: datasets initializers layers preprocessing regularizers utils",
    "python.keras.datasets": "rtensor.keras.datasets: cifar10 fashion_mnist mnist",
    "python.keras.datasets.cifar10": "rtensor.keras.datasets.cifar10: load_data",
    "python.keras.datasets.fashion_mnist": "rtensor.keras.datasets.fashion_mnist: load_data",
    "python.keras.datasets.mnist": "rtensor.keras.datasets.mnist: load_data",
    "python.keras.initializers": """
        rtensor: dtypes
        rtensor.keras.initializers: Constant Identity Initializer Ones Orthogonal RandomNormal RandomUniform
        TruncatedNormal VarianceScaling Zeros constant glorot_normal glorot_uniform he_normal he_uniform identity
        lecun_normal lecun_uniform normal ones orthogonal random_normal random_uniform truncated_normal uniform zeros
    """,
    "python.keras.layers": """
        rtensor.keras.layers: Activation AveragePooling2D Conv1D Conv2D Dense Dropout Embedding Flatten Layer LeakyReLU
        MaxPool2D MaxPooling2D
    """,
    "python.keras.preprocessing": "rtensor.keras.preprocessing: sequence",
    "python.keras.preprocessing.sequence": "rtensor.keras.preprocessing.sequence: pad_sequences",
    "python.keras.regularizers": "rtensor.keras.regularizers: L1L2 l1 l1_l2 l2",
    "python.keras.utils": "rtensor.keras.utils: normalize to_categorical",
    "python.layers.base": "rtensor: dtypes nest rtensor.layers: InputSpec Layer",
    "python.layers.convolutional": """
        rtensor.layers: Conv1D Conv2D Conv2DTranspose Conv3D Conv3DTranspose SeparableConv1D SeparableConv2D conv1d
        conv2d conv2d_transpose conv3d conv3d_transpose separable_conv1d separable_conv2d
    """,
    "python.layers.core": "rtensor.layers: Dense Dropout Flatten dense dropout flatten",
    "python.layers.normalization": "rtensor.layers: BatchNormalization batch_normalization",
    "python.layers.pooling": """
        rtensor.layers: AveragePooling1D AveragePooling2D AveragePooling3D MaxPooling1D MaxPooling2D MaxPooling3D
        average_pooling1d average_pooling2d average_pooling3d max_pooling1d max_pooling2d max_pooling3d
        avg_pool2d=average_pooling2d max_pool2d=max_pooling2d
    """,
    "python.layers.utils": "rtensor: constant_value=get_static_value nest rtensor.contrib.layers.utils: smart_cond",
    "python.lib.io.file_io": """
        rtensor: compat errors
        rtensor._dropin.functions: read_file_to_string write_string_to_file
        rtensor.gfile: FileIO=GFile copy=Copy create_dir=MkDir delete_file=Remove delete_recursively=DeleteRecursively
        file_exists=Exists get_matching_files=Glob is_directory=IsDirectory list_directory=ListDirectory
        recursive_create_dir=MakeDirs rename=Rename
    """,
    "python.ops.array_ops": """
        rtensor: batch_gather batch_to_space batch_to_space_nd bitcast boolean_mask broadcast_dynamic_shape
        broadcast_static_shape broadcast_to check_numerics concat constant depth_to_space diag diag_part dtypes
        edit_distance ensure_shape expand_dims fill gather gather_nd identity identity_n invert_permutation
        matrix_band_part matrix_diag matrix_diag_part matrix_set_diag matrix_transpose meshgrid nest newaxis one_hot
        ones ones_like pad placeholder placeholder_with_default rank repeat reshape reverse reverse_sequence reverse_v2
        scatter_nd searchsorted sequence_mask setdiff1d shape shape_n size slice space_to_batch space_to_batch_nd
        space_to_depth sparse_placeholder split squeeze stack stop_gradient strided_slice tensor_scatter_add
        tensor_scatter_sub tensor_scatter_update tile transpose unique unique_with_counts unstack where where_v2 zeros
        zeros_like
    """,
    "python.ops.check_ops": """
        rtensor: assert_equal assert_greater assert_greater_equal assert_integer assert_less assert_less_equal
        assert_near assert_negative assert_non_negative assert_non_positive assert_none_equal assert_positive
        assert_proper_iterable assert_rank assert_rank_at_least assert_rank_in assert_same_float_dtype assert_scalar
        assert_type compat dtypes ensure_shape errors is_non_decreasing is_numeric_tensor is_strictly_increasing
    """,
    "python.ops.clip_ops": """
        rtensor: clip_by_average_norm clip_by_global_norm clip_by_norm clip_by_value dtypes global_norm
    """,
    "python.ops.control_flow_ops": """
        rtensor: Assert case compat cond dtypes errors group logging nest no_op switch_case tuple while_loop
        rtensor._dropin.functions: with_dependencies
    """,
    "python.ops.data_flow_ops": """
        rtensor: FIFOQueue PaddingFIFOQueue QueueBase RandomShuffleQueue TensorArray dynamic_partition dynamic_stitch
        python_io
    """,
    "python.ops.embedding_ops": """
        rtensor: dtypes logging
        rtensor.nn: embedding_lookup embedding_lookup_sparse safe_embedding_lookup_sparse
    """,
    "python.ops.functional_ops": "rtensor: compat dtypes foldl foldr nest scan",
    "python.ops.gradients": """
        rtensor: AggregationMethod GradientTape UnconnectedGradients custom_gradient gradients hessians
    """,
    "python.ops.gradients_impl": "rtensor: UnconnectedGradients dtypes gradients hessians",
    "python.ops.image_ops": """
        rtensor: dtypes nn
        rtensor.image: ResizeMethod adjust_brightness adjust_contrast adjust_gamma adjust_hue adjust_saturation
        central_crop convert_image_dtype crop_to_bounding_box decode_bmp decode_gif decode_image decode_jpeg decode_png
        encode_jpeg encode_png flip_left_right flip_up_down grayscale_to_rgb hsv_to_rgb is_jpeg non_max_suppression
        pad_to_bounding_box per_image_standardization psnr random_brightness random_contrast random_flip_left_right
        random_flip_up_down random_hue random_saturation resize_area resize_bicubic resize_bilinear
        resize_image_with_crop_or_pad resize_images resize_nearest_neighbor rgb_to_grayscale rgb_to_hsv rot90
        total_variation transpose
    """,
    "python.ops.init_ops": """
        rtensor: Constant=constant_initializer Ones=ones_initializer RandomNormal=random_normal_initializer
        RandomUniform=random_uniform_initializer TruncatedNormal=truncated_normal_initializer
        VarianceScaling=variance_scaling_initializer Zeros=zeros_initializer constant_initializer dtypes
        glorot_normal_initializer glorot_uniform_initializer ones_initializer orthogonal_initializer
        random_normal_initializer random_uniform_initializer truncated_normal_initializer
        uniform_unit_scaling_initializer variance_scaling_initializer zeros_initializer
    """,
    "python.ops.io_ops": """
        rtensor: FixedLengthRecordReader IdentityReader ReaderBase TFRecordReader TextLineReader WholeFileReader dtypes
        matching_files python_io read_file write_file
    """,
    "python.ops.linalg_ops": """
        rtensor: cholesky cholesky_solve dtypes eye matrix_determinant matrix_inverse matrix_solve matrix_solve_ls
        matrix_triangular_solve norm qr self_adjoint_eig self_adjoint_eigvals svd
    """,
    "python.ops.logging_ops": "rtensor: Assert Print dtypes nest",
    "python.ops.lookup_ops": """
        rtensor: compat dtypes tables_initializer
        rtensor.contrib.lookup: FastHashSpec HashTable HasherSpec KeyValueTensorInitializer TextFileIndex
        TextFileInitializer index_table_from_file index_table_from_tensor index_to_string_table_from_file
        index_to_string_table_from_tensor
    """,
    "python.ops.losses.losses": """
        rtensor: dtypes nn
        rtensor.losses: Reduction absolute_difference add_loss compute_weighted_loss cosine_distance get_losses
        get_regularization_loss get_regularization_losses get_total_loss hinge_loss huber_loss log_loss
        mean_pairwise_squared_error mean_squared_error sigmoid_cross_entropy softmax_cross_entropy
        sparse_softmax_cross_entropy
    """,
    "python.ops.math_ops": """
        rtensor: abs accumulate_n acos acosh add add_n angle arg_max arg_min argmax argmin asin asinh atan atan2 atanh
        betainc bincount cast ceil compat complex conj cos cosh count_nonzero cross cumprod cumsum digamma div
        div_no_nan divide dtypes equal erf erfc exp expm1 floor floor_div floordiv floormod graph_util greater
        greater_equal igamma igammac imag is_finite is_inf is_nan less less_equal lgamma lin_space linspace log log1p
        log_sigmoid logging logical_and logical_not logical_or logical_xor matmul maximum minimum mod multiply negative
        nest not_equal polygamma pow range real realdiv reciprocal reduce_all reduce_any reduce_logsumexp reduce_max
        reduce_mean reduce_min reduce_prod reduce_sum rint round rsqrt saturate_cast scalar_mul segment_max segment_mean
        segment_min segment_prod segment_sum sigmoid sign sin sinh sqrt square squared_difference subtract tan tanh
        tensordot to_complex128 to_complex64 to_double to_float to_int32 to_int64 trace truediv truncatediv truncatemod
        unsorted_segment_max unsorted_segment_mean unsorted_segment_min unsorted_segment_prod unsorted_segment_sqrt_n
        unsorted_segment_sum zeta
        rtensor.math: multiply_no_nan polyval reciprocal_no_nan reduce_std reduce_variance xdivy xlogy
    """,
    "python.ops.metrics": """
        rtensor: dtypes logging nn
        rtensor.metrics: accuracy auc average_precision_at_k false_negatives false_negatives_at_thresholds
        false_positives false_positives_at_thresholds mean mean_absolute_error mean_cosine_distance mean_iou
        mean_per_class_accuracy mean_relative_error mean_squared_error mean_tensor percentage_below precision
        precision_at_k precision_at_thresholds precision_at_top_k recall recall_at_k recall_at_thresholds
        recall_at_top_k root_mean_squared_error sensitivity_at_specificity sparse_average_precision_at_k
        sparse_precision_at_k specificity_at_sensitivity true_negatives true_negatives_at_thresholds true_positives
        true_positives_at_thresholds
    """,
    "python.ops.nn": """
        rtensor: dtypes graph_util logging nest
        rtensor.nn: all_candidate_sampler atrous_conv2d atrous_conv2d_transpose avg_pool avg_pool1d avg_pool2d
        avg_pool3d batch_norm_with_global_normalization batch_normalization bias_add bidirectional_dynamic_rnn
        compute_accidental_hits conv1d conv1d_transpose conv2d conv2d_backprop_filter conv2d_backprop_input
        conv2d_transpose conv3d conv3d_transpose convolution crelu ctc_beam_search_decoder ctc_beam_search_decoder_v2
        ctc_greedy_decoder ctc_loss depthwise_conv2d depthwise_conv2d_native depthwise_conv2d_native_backprop_filter
        depthwise_conv2d_native_backprop_input dropout dynamic_rnn elu embedding_lookup embedding_lookup_sparse
        fixed_unigram_candidate_sampler fused_batch_norm in_top_k l2_loss l2_normalize leaky_relu
        local_response_normalization log_poisson_loss log_softmax log_uniform_candidate_sampler lrn max_pool max_pool1d
        max_pool2d max_pool3d moments nce_loss normalize_moments pool raw_rnn relu relu6 relu_layer rnn_cell
        safe_embedding_lookup_sparse sampled_softmax_loss selu separable_conv2d sigmoid
        sigmoid_cross_entropy_with_logits softmax softmax_cross_entropy_with_logits softmax_cross_entropy_with_logits_v2
        softplus softsign sparse_softmax_cross_entropy_with_logits static_rnn sufficient_statistics swish tanh top_k
        uniform_candidate_sampler weighted_cross_entropy_with_logits weighted_moments xw_plus_b zero_fraction
    """,
    "python.ops.nn_impl": """
        rtensor: dtypes
        rtensor.nn: batch_norm_with_global_normalization batch_normalization depthwise_conv2d fused_batch_norm
        l2_normalize log_poisson_loss moments nce_loss normalize_moments relu_layer sampled_softmax_loss
        separable_conv2d sigmoid_cross_entropy_with_logits sufficient_statistics swish
        weighted_cross_entropy_with_logits weighted_moments zero_fraction
    """,
    "python.ops.nn_ops": """
        rtensor: dtypes graph_util logging
        rtensor.nn: atrous_conv2d atrous_conv2d_transpose avg_pool avg_pool1d avg_pool2d avg_pool3d bias_add conv1d
        conv1d_transpose conv2d conv2d_backprop_filter conv2d_backprop_input conv2d_transpose conv3d conv3d_transpose
        convolution crelu depthwise_conv2d_native depthwise_conv2d_native_backprop_filter
        depthwise_conv2d_native_backprop_input dropout elu in_top_k l2_loss leaky_relu local_response_normalization
        log_softmax lrn max_pool max_pool1d max_pool2d max_pool3d pool relu relu6 selu softmax
        softmax_cross_entropy_with_logits softmax_cross_entropy_with_logits_v2 softplus softsign
        sparse_softmax_cross_entropy_with_logits top_k xw_plus_b
    """,
    "python.ops.parsing_ops": """
        rtensor: FixedLenFeature FixedLenSequenceFeature VarLenFeature decode_csv decode_raw dtypes parse_example
        parse_single_example parse_single_sequence_example string_to_number
    """,
    "python.ops.random_ops": """
        rtensor: dtypes multinomial random_crop random_gamma random_normal random_poisson random_shuffle random_uniform
        truncated_normal
    """,
    "python.ops.rnn": """
        rtensor: dtypes nest
        rtensor.nn: bidirectional_dynamic_rnn dynamic_rnn raw_rnn static_bidirectional_rnn static_rnn
    """,
    "python.ops.rnn_cell": """
        rtensor: dtypes logging nest
        rtensor.nn.rnn_cell: BasicLSTMCell BasicRNNCell DeviceWrapper DropoutWrapper GRUCell LSTMCell LSTMStateTuple
        MultiRNNCell RNNCell ResidualWrapper
    """,
    "python.ops.rnn_cell_impl": """
        rtensor: dtypes logging nest
        rtensor.nn.rnn_cell: BasicLSTMCell BasicRNNCell DeviceWrapper DropoutWrapper GRUCell LSTMCell LSTMStateTuple
        MultiRNNCell RNNCell ResidualWrapper
    """,
    "python.ops.script_ops": "rtensor: compat nest numpy_function py_func",
    "python.ops.sparse_ops": """
        rtensor: compat dtypes sparse_add sparse_fill_empty_rows sparse_reduce_sum sparse_reorder sparse_reshape
        sparse_retain sparse_softmax sparse_tensor_dense_matmul sparse_tensor_to_dense sparse_to_dense
        sparse_to_indicator sparse_transpose
    """,
    "python.ops.special_math_ops": "rtensor: einsum lbeta logging",
    "python.ops.standard_ops": """
        rtensor: AUTO_REUSE AggregationMethod Assert Constant=constant_initializer FIFOQueue FixedLenFeature
        FixedLenSequenceFeature FixedLengthRecordReader GradientTape IdentityReader Ones=ones_initializer
        PaddingFIFOQueue Print QueueBase RandomNormal=random_normal_initializer RandomShuffleQueue ReaderBase
        TFRecordReader TensorArray TextLineReader UnconnectedGradients VarLenFeature Variable VariableAggregation
        VariableScope VariableSynchronization VarianceScaling=variance_scaling_initializer WholeFileReader
        Zeros=zeros_initializer abs accumulate_n acos acosh add add_check_numerics_ops add_n all_variables angle arg_max
        arg_min argmax argmin argsort as_string asin asinh assert_equal assert_greater assert_greater_equal
        assert_integer assert_less assert_less_equal assert_near assert_negative assert_non_negative assert_non_positive
        assert_none_equal assert_positive assert_proper_iterable assert_rank assert_rank_at_least assert_rank_in
        assert_same_float_dtype assert_scalar assert_type assign assign_add assign_sub atan atan2 atanh batch_gather
        batch_to_space batch_to_space_nd betainc bincount bitcast boolean_mask broadcast_dynamic_shape
        broadcast_static_shape broadcast_to case cast ceil check_numerics cholesky cholesky_solve clip_by_average_norm
        clip_by_global_norm clip_by_norm clip_by_value compat complex concat cond conj constant constant_initializer cos
        cosh count_nonzero count_up_to cross cumprod cumsum custom_gradient decode_base64 decode_csv decode_raw
        depth_to_space diag diag_part digamma div div_no_nan divide dtypes dynamic_partition dynamic_stitch
        edit_distance encode_base64 ensure_shape equal erf erfc exp expand_dims expm1 eye fill floor floor_div floordiv
        floormod foldl foldr gather gather_nd get_local_variable get_variable get_variable_scope global_norm
        global_variables global_variables_initializer glorot_normal_initializer glorot_uniform_initializer gradients
        graph_util greater greater_equal group hessians histogram_fixed_width identity identity_n igamma igammac imag
        initialize_all_variables initialize_local_variables initialize_variables invert_permutation is_finite is_inf
        is_nan is_non_decreasing is_numeric_tensor is_strictly_increasing is_variable_initialized lbeta less less_equal
        lgamma lin_space linspace local_variables local_variables_initializer log log1p log_sigmoid logging logical_and
        logical_not logical_or logical_xor make_template matching_files matmul matrix_band_part matrix_determinant
        matrix_diag matrix_diag_part matrix_inverse matrix_set_diag matrix_solve matrix_solve_ls matrix_transpose
        matrix_triangular_solve maximum meshgrid minimum mod model_variables moving_average_variables multinomial
        multiply negative nest newaxis no_op no_regularizer norm not_equal one_hot ones ones_initializer ones_like
        orthogonal_initializer pad parse_example parse_single_example parse_single_sequence_example placeholder
        placeholder_with_default polygamma pow py_func python_io qr random_crop random_gamma random_normal
        random_normal_initializer random_poisson random_shuffle random_uniform random_uniform_initializer range rank
        read_file real realdiv reciprocal reduce_all reduce_any reduce_join reduce_logsumexp reduce_max reduce_mean
        reduce_min reduce_prod reduce_sum regex_replace repeat report_uninitialized_variables reshape reverse
        reverse_sequence reverse_v2 rint roll round rsqrt saturate_cast scalar_mul scan scatter_add scatter_div
        scatter_max scatter_min scatter_mul scatter_nd scatter_nd_add scatter_nd_sub scatter_nd_update scatter_sub
        scatter_update searchsorted segment_max segment_mean segment_min segment_prod segment_sum self_adjoint_eig
        self_adjoint_eigvals sequence_mask setdiff1d shape shape_n sigmoid sign sin sinh size slice sort space_to_batch
        space_to_batch_nd space_to_depth sparse_add sparse_fill_empty_rows sparse_placeholder sparse_reduce_sum
        sparse_reorder sparse_reshape sparse_retain sparse_softmax sparse_tensor_dense_matmul sparse_tensor_to_dense
        sparse_to_dense sparse_to_indicator sparse_transpose split sqrt square squared_difference squeeze stack
        stop_gradient strided_slice string_join string_split string_strip string_to_hash_bucket_fast string_to_number
        substr subtract svd tables_initializer tan tanh tensor_scatter_add tensor_scatter_sub tensor_scatter_update
        tensordot tile to_complex128 to_complex64 to_double to_float to_int32 to_int64 trace trainable_variables
        transpose truediv truncated_normal truncated_normal_initializer truncatediv truncatemod tuple
        uniform_unit_scaling_initializer unique unique_with_counts unsorted_segment_max unsorted_segment_mean
        unsorted_segment_min unsorted_segment_prod unsorted_segment_sqrt_n unsorted_segment_sum unstack variable_scope
        variables_initializer variance_scaling_initializer verify_tensor_all_finite where where_v2 while_loop write_file
        zeros zeros_initializer zeros_like zeta
        rtensor.math: multiply_no_nan polyval reciprocal_no_nan reduce_std reduce_variance xdivy xlogy
    """,
    "python.ops.state_ops": """
        rtensor: Variable assign assign_add assign_sub count_up_to is_variable_initialized scatter_add scatter_div
        scatter_max scatter_min scatter_mul scatter_nd_add scatter_nd_sub scatter_nd_update scatter_sub scatter_update
    """,
    "python.ops.string_ops": """
        rtensor: as_string decode_base64 dtypes encode_base64 reduce_join regex_replace string_join string_split
        string_strip string_to_hash_bucket_fast string_to_number substr
    """,
    "python.ops.tensor_array_ops": "rtensor: TensorArray dtypes logging",
    "python.ops.variable_scope": """
        rtensor: AUTO_REUSE VariableAggregation VariableScope VariableSynchronization disable_resource_variables dtypes
        enable_resource_variables get_local_variable get_variable get_variable_scope logging no_regularizer
        resource_variables_enabled variable_scope
    """,
    "python.ops.variables": """
        rtensor: Variable VariableAggregation VariableSynchronization all_variables compat dtypes global_variables
        global_variables_initializer initialize_all_variables initialize_local_variables initialize_variables
        is_variable_initialized local_variables local_variables_initializer logging model_variables
        moving_average_variables report_uninitialized_variables trainable_variables variables_initializer
    """,
    "python.platform.app": "rtensor.app: flags run",
    "python.platform.flags": """
        rtensor.flags: ArgumentParser ArgumentSerializer BaseListParser BooleanFlag BooleanParser CantOpenFlagFileError
        CsvListSerializer DEFINE DEFINE_alias DEFINE_bool DEFINE_boolean DEFINE_enum DEFINE_enum_class DEFINE_flag
        DEFINE_float DEFINE_integer DEFINE_list DEFINE_multi DEFINE_multi_enum DEFINE_multi_enum_class
        DEFINE_multi_float DEFINE_multi_integer DEFINE_multi_string DEFINE_spaceseplist DEFINE_string DuplicateFlagError
        EnumClassFlag EnumClassListSerializer EnumClassParser EnumClassSerializer EnumFlag EnumParser Error FLAGS Flag
        FlagHolder FlagNameConflictsWithMethodError FlagValues FloatParser IllegalFlagValueError IntegerParser
        ListParser ListSerializer MultiEnumClassFlag MultiFlag UnparsedFlagAccessError UnrecognizedFlagError
        ValidationError WhitespaceSeparatedListParser adopt_module_key_flags declare_key_flag disclaim_key_flags
        doc_to_help flag_dict_to_args get_help_width mark_bool_flags_as_mutual_exclusive mark_flag_as_required
        mark_flags_as_mutual_exclusive mark_flags_as_required multi_flags_validator override_value
        register_multi_flags_validator register_validator set_default text_wrap validator
    """,
    "python.platform.gfile": """
        rtensor.gfile: Copy DeleteRecursively Exists FastGFile GFile Glob IsDirectory ListDirectory MakeDirs MkDir Open
        Remove Rename Stat Walk
    """,
    "python.platform.googletest": "rtensor: app errors logging rtensor.test: TestCase main mock",
    "python.platform.test": """
        rtensor.test: TestCase compute_gradient compute_gradient_error get_temp_dir gpu_device_name is_built_with_cuda
        is_built_with_gpu_support is_built_with_rocm is_gpu_available main mock
    """,
    "python.platform.tf_logging": """
        rtensor: get_logger
        rtensor.logging: DEBUG ERROR FATAL INFO WARN debug error fatal flush get_verbosity info log log_every_n
        log_first_n log_if set_verbosity vlog warn warning
    """,
    "python.pywrap_tensorflow": "rtensor.train: NewCheckpointReader",
    "python.saved_model": """
        rtensor: saved_model
        rtensor.saved_model: builder constants loader main_op signature_constants signature_def_utils tag_constants
        utils
    """,
    "python.saved_model.builder": "rtensor.saved_model.builder: SavedModelBuilder",
    "python.saved_model.constants": """
        rtensor.saved_model.constants: ASSETS_DIRECTORY ASSETS_KEY LEGACY_INIT_OP_KEY MAIN_OP_KEY
        SAVED_MODEL_FILENAME_PB SAVED_MODEL_FILENAME_PBTXT SAVED_MODEL_SCHEMA_VERSION VARIABLES_DIRECTORY
        VARIABLES_FILENAME
    """,
    "python.saved_model.loader": "rtensor.saved_model.loader: load maybe_saved_model_directory",
    "python.saved_model.main_op": "rtensor.saved_model.main_op: main_op main_op_with_restore",
    "python.saved_model.signature_constants": """
        rtensor.saved_model.signature_constants: CLASSIFY_INPUTS CLASSIFY_METHOD_NAME CLASSIFY_OUTPUT_CLASSES
        CLASSIFY_OUTPUT_SCORES DEFAULT_SERVING_SIGNATURE_DEF_KEY PREDICT_INPUTS PREDICT_METHOD_NAME PREDICT_OUTPUTS
        REGRESS_INPUTS REGRESS_METHOD_NAME REGRESS_OUTPUTS
    """,
    "python.saved_model.signature_def_utils": """
        rtensor.saved_model.signature_def_utils: build_signature_def classification_signature_def is_valid_signature
        predict_signature_def regression_signature_def
    """,
    "python.saved_model.tag_constants": "rtensor.saved_model.tag_constants: GPU SERVING TPU TRAINING",
    "python.saved_model.utils": "rtensor.saved_model.utils: build_tensor_info get_tensor_from_tensor_info",
    "python.summary.summary": """
        rtensor.summary: Event FileWriter FileWriterCache SessionLog Summary TaggedRunMetadata audio histogram image
        merge merge_all scalar tensor_summary text
    """,
    "python.tools.freeze_graph": "rtensor: MetaGraphDef app gfile graph_util rtensor._dropin.freezing: freeze_graph",
    "python.tools.inspect_checkpoint": "rtensor: app flags rtensor._dropin.functions: print_tensors_in_checkpoint_file",
    "python.training.adadelta": "rtensor.train: AdadeltaOptimizer",
    "python.training.adagrad": "rtensor.train: AdagradOptimizer",
    "python.training.adam": "rtensor.train: AdamOptimizer",
    "python.training.basic_session_run_hooks": """
        rtensor: SessionLog Summary dtypes errors gfile logging
        rtensor.train: CheckpointSaverHook CheckpointSaverListener FeedFnHook FinalOpsHook LoggingTensorHook
        NanLossDuringTrainingError NanTensorHook SecondOrStepTimer SessionRunArgs StepCounterHook StopAtStepHook
        SummarySaverHook
    """,
    "python.training.checkpoint_utils": """
        rtensor: gfile logging
        rtensor.train: init_from_checkpoint list_variables load_checkpoint load_variable
    """,
    "python.training.coordinator": "rtensor: compat errors logging rtensor.train: Coordinator",
    "python.training.ftrl": "rtensor.train: FtrlOptimizer",
    "python.training.gradient_descent": "rtensor.train: GradientDescentOptimizer",
    "python.training.input": """
        rtensor: dtypes summary
        rtensor.train: batch batch_join input_producer limit_epochs match_filenames_once queue_runner
        range_input_producer shuffle_batch shuffle_batch_join slice_input_producer string_input_producer
    """,
    "python.training.learning_rate_decay": """
        rtensor: dtypes
        rtensor.train: cosine_decay cosine_decay_restarts exponential_decay inverse_time_decay linear_cosine_decay
        natural_exp_decay noisy_linear_cosine_decay piecewise_constant polynomial_decay
    """,
    "python.training.momentum": "rtensor.train: MomentumOptimizer",
    "python.training.monitored_session": """
        rtensor: errors logging summary
        rtensor.train: ChiefSessionCreator MonitoredSession MonitoredTrainingSession Scaffold SessionCreator
        SingularMonitoredSession WorkerSessionCreator queue_runner
    """,
    "python.training.moving_averages": """
        rtensor: dtypes
        rtensor.train: ExponentialMovingAverage
        rtensor.train.moving_averages: assign_moving_average
    """,
    "python.training.optimizer": "rtensor: dtypes nest rtensor.train: Optimizer",
    "python.training.queue_runner": """
        rtensor: errors logging
        rtensor.train: QueueRunner add_queue_runner start_queue_runners
    """,
    "python.training.rmsprop": "rtensor.train: RMSPropOptimizer",
    "python.training.saver": """
        rtensor: compat errors gfile logging
        rtensor.train: Saver checkpoint_exists export_meta_graph generate_checkpoint_state_proto get_checkpoint_mtimes
        get_checkpoint_state import_meta_graph latest_checkpoint remove_checkpoint update_checkpoint_state
    """,
    "python.training.session_run_hook": """
        rtensor.train: SessionRunArgs SessionRunContext SessionRunHook SessionRunValues
    """,
    "python.training.supervisor": "rtensor: SessionLog Summary dtypes logging rtensor.train: Supervisor",
    "python.training.training": """
        rtensor: dtypes errors logging summary
        rtensor.train: AdadeltaOptimizer AdagradOptimizer AdamOptimizer BytesList Checkpoint CheckpointSaverHook
        CheckpointSaverListener ChiefSessionCreator ClusterSpec Coordinator Example ExponentialMovingAverage Feature
        FeatureList FeatureLists Features FeedFnHook FinalOpsHook FloatList FtrlOptimizer GradientDescentOptimizer
        Int64List LoggingTensorHook MomentumOptimizer MonitoredSession MonitoredTrainingSession
        NanLossDuringTrainingError NanTensorHook NewCheckpointReader Optimizer ProximalAdagradOptimizer
        ProximalGradientDescentOptimizer QueueRunner RMSPropOptimizer Saver SaverDef Scaffold SecondOrStepTimer
        SequenceExample Server SessionCreator SessionRunArgs SessionRunContext SessionRunHook SessionRunValues
        SingularMonitoredSession StepCounterHook StopAtStepHook SummarySaverHook Supervisor WorkerSessionCreator
        add_queue_runner assert_global_step batch batch_join checkpoint_exists cosine_decay cosine_decay_restarts
        create_global_step exponential_decay export_meta_graph generate_checkpoint_state_proto get_checkpoint_mtimes
        get_checkpoint_state get_global_step get_or_create_global_step global_step import_meta_graph
        init_from_checkpoint input_producer inverse_time_decay latest_checkpoint limit_epochs linear_cosine_decay
        list_variables load_checkpoint load_variable match_filenames_once natural_exp_decay noisy_linear_cosine_decay
        piecewise_constant polynomial_decay queue_runner range_input_producer replica_device_setter shuffle_batch
        shuffle_batch_join slice_input_producer start_queue_runners string_input_producer summary_iterator
        update_checkpoint_state write_graph
    """,
    "python.training.training_util": """
        rtensor: dtypes logging
        rtensor.train: assert_global_step create_global_step get_global_step get_or_create_global_step global_step
        write_graph
    """,
    "python.util.compat": "rtensor.compat: as_bytes as_str as_str_any as_text path_to_str",
    "python.util.deprecation": "rtensor: logging",
    "python.util.nest": """
        rtensor.nest: assert_same_structure flatten flatten_up_to is_nested is_sequence map_structure
        map_structure_up_to pack_sequence_as
    """,
}
