"""The modules of TensorFlow's that are no public namespace, and the names that each has. Paths follow `tensorflow.`.

A word with a colon is a module of rtensor's, and the words after it are names taken from there. `new=old` renames one.
In place of the text, a function may give the names with their values.
"""

from rtensor._engine.core.namespaces import Computed
from rtensor._engine.ops import raw

#: TensorFlow spreads its generated functions over these modules. Here each has them all.
_GENERATED = """
    array bitwise candidate_sampling control_flow ctc data_flow dataset experimental_dataset image io linalg logging
    lookup manip math nn parsing random resource_variable rnn set sparse spectral state stateless_random string summary
    training audio ragged_conversion ragged_math
"""

#: The raw ops that both `nn` and `nn_ops` show.
_RAW_NN_OPS = """
    rtensor.raw_ops: AvgPool AvgPool3D AvgPool3DGrad AvgPoolGrad BatchNormWithGlobalNormalization BiasAdd
    BiasAddGrad BiasAddV1 Conv2D Conv2DBackpropFilter Conv2DBackpropInput Conv3D Conv3DBackpropFilterV2
    Conv3DBackpropInputV2 DataFormatDimMap DataFormatVecPermute DepthwiseConv2dNative
    DepthwiseConv2dNativeBackpropFilter DepthwiseConv2dNativeBackpropInput Dilation2D Elu EluGrad FusedBatchNorm
    FusedBatchNormGrad FusedBatchNormGradV2 FusedBatchNormGradV3 FusedBatchNormV2 FusedBatchNormV3 InTopK InTopKV2
    L2Loss LRN LRNGrad LeakyRelu LeakyReluGrad LogSoftmax MaxPool MaxPool3D MaxPool3DGrad MaxPool3DGradGrad
    MaxPoolGrad MaxPoolGradGrad MaxPoolWithArgmax Relu Relu6 Relu6Grad ReluGrad Selu SeluGrad Softmax
    SoftmaxCrossEntropyWithLogits Softplus SoftplusGrad Softsign SoftsignGrad SparseSoftmaxCrossEntropyWithLogits
    TopK TopKV2
"""


def _data_types() -> dict[str, object]:
    from rtensor._formats.protos.messages import DataType

    return {"DataType": DataType, **dict(DataType.items())}


MODULES: dict[str, str | Computed] = {
    "contrib.cudnn_rnn.python.layers.cudnn_rnn": """
        rtensor.contrib.cudnn_rnn: CudnnGRU CudnnLSTM CudnnRNNRelu CudnnRNNTanh
    """,
    "contrib.cudnn_rnn.python.ops.cudnn_rnn_ops": """
        rtensor.contrib.cudnn_rnn: CudnnCompatibleGRUCell CudnnCompatibleLSTMCell
    """,
    "contrib.eager.python.tfe": """
        rtensor.contrib.eager: EagerVariableStore GradientTape Iterator Network Saver Variable custom_gradient
        enable_eager_execution executing_eagerly gradients_function implicit_gradients implicit_value_and_gradients
        in_eager_mode num_gpus value_and_gradients_function
        run_all_tests_in_graph_and_eager_modes run_test_in_graph_and_eager_modes defun
    """,
    "contrib.keras.api": "rtensor: keras",
    "contrib.slim.python.slim.data.dataset": "rtensor.contrib.slim.dataset: Dataset",
    "contrib.slim.python.slim.data.dataset_data_provider": """
        rtensor.contrib.slim.dataset_data_provider: DatasetDataProvider
    """,
    "contrib.slim.python.slim.data.parallel_reader": """
        rtensor.contrib.slim.parallel_reader: get_data_files parallel_read single_pass_read
    """,
    "contrib.slim.python.slim.data.prefetch_queue": "rtensor.contrib.slim.prefetch_queue: prefetch_queue",
    "contrib.slim.python.slim.data.tfexample_decoder": """
        rtensor.contrib.slim.tfexample_decoder: BackupHandler BoundingBox Image ItemHandler ItemHandlerCallback
        TFExampleDecoder Tensor
    """,
    "contrib.slim.python.slim.evaluation": """
        rtensor.contrib.slim.evaluation: checkpoints_iterator evaluate_once evaluation_loop wait_for_new_checkpoint
    """,
    "contrib.slim.python.slim.learning": """
        rtensor.contrib.slim.learning: clip_gradient_norms create_train_op multiply_gradients train train_step
    """,
    "contrib.slim.python.slim.nets.alexnet": "rtensor.contrib.slim.nets.alexnet: alexnet_v2 alexnet_v2_arg_scope",
    "contrib.slim.python.slim.nets.resnet_utils": """
        rtensor.contrib.slim.nets.resnet_utils: Block conv2d_same resnet_arg_scope stack_blocks_dense subsample
    """,
    "contrib.slim.python.slim.nets.resnet_v1": """
        rtensor.contrib.slim.nets.resnet_v1: bottleneck resnet_arg_scope resnet_v1 resnet_v1_101 resnet_v1_152
        resnet_v1_200 resnet_v1_50 resnet_v1_block
    """,
    "contrib.slim.python.slim.nets.resnet_v2": """
        rtensor.contrib.slim.nets.resnet_v2: bottleneck resnet_arg_scope resnet_v2 resnet_v2_101 resnet_v2_152
        resnet_v2_200 resnet_v2_50 resnet_v2_block
    """,
    "contrib.slim.python.slim.nets.vgg": "rtensor.contrib.slim.nets.vgg: vgg_16 vgg_19 vgg_a vgg_arg_scope",
    "contrib.slim.python.slim.queues": "rtensor.contrib.slim.queues: QueueRunners",
    "core.example.example_pb2": "rtensor.train: Example SequenceExample",
    "core.example.feature_pb2": """
        rtensor.train: BytesList Feature FeatureList FeatureLists Features FloatList Int64List
    """,
    "core.protobuf.queue_runner_pb2": "rtensor._formats.protos.model_messages: QueueRunnerDef",
    "core.protobuf.rewriter_config_pb2": "rtensor._engine.runtime.config: RewriterConfig",
    "python.compat.compat": "rtensor.compat: forward_compatibility_horizon forward_compatible",
    "python.data.ops.iterator_ops": "rtensor.data: Iterator",
    "python.data.ops.readers": """
        rtensor.data: FixedLengthRecordDataset FixedLengthRecordDatasetV1=FixedLengthRecordDataset TFRecordDataset
        TFRecordDatasetV1=TFRecordDataset TextLineDataset TextLineDatasetV1=TextLineDataset
    """,
    "python.eager.def_function": "rtensor: function",
    "python.eager.function": "rtensor._engine.control.tracing: ConcreteFunction defun",
    "python.feature_column.feature_column": """
        rtensor.feature_column: input_layer linear_model make_parse_example_spec
        rtensor._dropin.internals.columns: _DenseColumn=DenseColumn
    """,
    "python.framework.function": "rtensor._engine.control.defun: Defun",
    "python.framework.graph_io": "rtensor.io: write_graph",
    "python.framework.graph_util_impl": """
        rtensor.graph_util: convert_variables_to_constants extract_sub_graph must_run_on_cpu remove_training_nodes
        tensor_shape_from_node_def_name
    """,
    "python.framework.indexed_slices": "rtensor: IndexedSlices",
    "python.framework.meta_graph": """
        rtensor._dropin.internals.meta_graphs: copy_scoped_meta_graph export_scoped_meta_graph import_scoped_meta_graph
        read_meta_graph_file
    """,
    "python.framework.tensor_conversion_registry": "rtensor: register_tensor_conversion_function",
    "python.framework.test_util": """
        rtensor.test: TensorFlowTestCase=TestCase gpu_device_name is_gpu_available
        rtensor.test.modes: deprecated_graph_mode_only run_all_in_graph_and_eager_modes
        run_deprecated_v1=deprecated_graph_mode_only run_in_graph_and_eager_modes run_v1_only run_v2_only
    """,
    "python.keras.activations": """
        rtensor.keras.activations: deserialize elu exponential get hard_sigmoid linear relu selu serialize sigmoid
        softmax softplus softsign tanh
    """,
    "python.keras.backend": """
        rtensor.keras.backend: abs all any arange argmax argmin backend batch_dot batch_flatten batch_get_value
        batch_normalization batch_set_value bias_add binary_crossentropy cast cast_to_floatx categorical_crossentropy
        clear_session clip concatenate constant conv1d conv2d conv2d_transpose conv3d conv3d_transpose cos count_params
        ctc_batch_cost ctc_decode ctc_label_dense_to_sparse cumprod cumsum depthwise_conv2d dot dropout dtype elu
        epsilon equal eval exp expand_dims eye flatten floatx foldl foldr function gather get_graph get_session get_uid
        get_value global_learning_phase_is_set gradients greater greater_equal hard_sigmoid identity image_data_format
        in_test_phase in_top_k in_train_phase int_shape is_keras_tensor is_placeholder is_sparse l2_normalize
        learning_phase learning_phase_scope less less_equal local_conv local_conv1d local_conv2d log logsumexp
        manual_variable_initialization map_fn max maximum mean min minimum moving_average_update name_scope ndim
        normalize_batch_in_training not_equal one_hot ones ones_like permute_dimensions placeholder pool2d pool3d pow
        print_tensor prod random_binomial random_normal random_normal_variable random_uniform random_uniform_variable
        relu repeat repeat_elements reset_uids reshape resize_images resize_volumes reverse rnn round separable_conv1d
        separable_conv2d set_epsilon set_floatx set_image_data_format set_learning_phase set_session set_value shape
        sigmoid sign sin softmax softplus softsign sparse_categorical_crossentropy spatial_2d_padding spatial_3d_padding
        sqrt square squeeze stack std stop_gradient sum switch symbolic_learning_phase tanh temporal_padding tile
        to_dense track_tf_optimizer track_variable transpose truncated_normal unique_object_name update update_add
        update_sub var variable zeros zeros_like
    """,
    "python.keras.constraints": """
        rtensor.keras.constraints: Constraint MaxNorm MinMaxNorm NonNeg RadialConstraint UnitNorm deserialize get
        max_norm maxnorm min_max_norm non_neg nonneg radial_constraint serialize unit_norm unitnorm
    """,
    "python.keras.initializers": """
        rtensor: dtypes
        rtensor.keras.initializers: Constant Identity Initializer Ones Orthogonal RandomNormal RandomUniform
        TruncatedNormal VarianceScaling Zeros constant deserialize get glorot_normal glorot_uniform he_normal he_uniform
        identity lecun_normal lecun_uniform normal ones orthogonal random_normal random_uniform serialize
        truncated_normal uniform zeros GlorotNormal=glorot_normal GlorotUniform=glorot_uniform
    """,
    "python.keras.layers": """
        rtensor.keras.layers: AbstractRNNCell Activation ActivityRegularization Add AdditiveAttention AlphaDropout
        Attention Average AveragePooling1D AveragePooling2D AveragePooling3D AvgPool1D AvgPool2D AvgPool3D
        BatchNormalization Bidirectional Concatenate Conv1D Conv2D Conv2DTranspose Conv3D Conv3DTranspose ConvLSTM2D
        Convolution1D Convolution2D Convolution2DTranspose Convolution3D Convolution3DTranspose Cropping1D Cropping2D
        Cropping3D CuDNNGRU CuDNNLSTM Dense DepthwiseConv2D Dot Dropout ELU Embedding Flatten GRU GRUCell
        GaussianDropout GaussianNoise GlobalAveragePooling1D GlobalAveragePooling2D GlobalAveragePooling3D
        GlobalAvgPool1D GlobalAvgPool2D GlobalAvgPool3D GlobalMaxPool1D GlobalMaxPool2D GlobalMaxPool3D
        GlobalMaxPooling1D GlobalMaxPooling2D GlobalMaxPooling3D Input InputLayer InputSpec LSTM LSTMCell Lambda Layer
        LayerNormalization LeakyReLU LocallyConnected1D LocallyConnected2D Masking MaxPool1D MaxPool2D MaxPool3D
        MaxPooling1D MaxPooling2D MaxPooling3D Maximum Minimum Multiply PReLU Permute RNN ReLU RepeatVector Reshape
        SeparableConv1D SeparableConv2D SeparableConvolution1D SeparableConvolution2D SimpleRNN SimpleRNNCell Softmax
        SpatialDropout1D SpatialDropout2D SpatialDropout3D StackedRNNCells Subtract ThresholdedReLU TimeDistributed
        UpSampling1D UpSampling2D UpSampling3D Wrapper ZeroPadding1D ZeroPadding2D ZeroPadding3D add average concatenate
        deserialize dot maximum minimum multiply serialize subtract
        rtensor.keras.experimental: PeepholeLSTMCell
    """,
    "python.keras.layers.advanced_activations": """
        rtensor.keras.layers: ELU LeakyReLU PReLU ReLU Softmax ThresholdedReLU
    """,
    "python.keras.layers.convolutional": """
        rtensor.keras.layers: AveragePooling1D AveragePooling2D AveragePooling3D Conv1D Conv2D Conv2DTranspose Conv3D
        Conv3DTranspose Convolution1D Convolution2D Convolution2DTranspose Convolution3D Convolution3DTranspose
        Cropping1D Cropping2D Cropping3D DepthwiseConv2D MaxPooling1D MaxPooling2D MaxPooling3D SeparableConv1D
        SeparableConv2D SeparableConvolution1D SeparableConvolution2D UpSampling1D UpSampling2D UpSampling3D
        ZeroPadding1D ZeroPadding2D ZeroPadding3D
        rtensor.keras.layers.convolutions: Conv
    """,
    "python.keras.layers.convolutional_recurrent": """
        rtensor.keras.layers: ConvLSTM2D
        rtensor.keras.layers.conv_lstm: ConvLSTM2DCell
    """,
    "python.keras.layers.core": """
        rtensor.keras.layers: Activation ActivityRegularization Dense Dropout Flatten Lambda Layer Masking Permute
        RepeatVector Reshape SpatialDropout1D SpatialDropout2D SpatialDropout3D
    """,
    "python.keras.layers.cudnn_recurrent": "rtensor.keras.layers: CuDNNGRU CuDNNLSTM",
    "python.keras.layers.dense_attention": "rtensor.keras.layers: AdditiveAttention Attention",
    "python.keras.layers.embeddings": "rtensor.keras.layers: Embedding",
    "python.keras.layers.local": "rtensor.keras.layers: LocallyConnected1D LocallyConnected2D",
    "python.keras.layers.merge": """
        rtensor.keras.layers: Add Average Concatenate Dot Maximum Minimum Multiply Subtract add average concatenate dot
        maximum minimum multiply subtract
        rtensor.keras.layers.merge: _Merge=Merge
    """,
    "python.keras.layers.noise": "rtensor.keras.layers: AlphaDropout GaussianDropout GaussianNoise",
    "python.keras.layers.normalization": "rtensor.keras.layers: BatchNormalization LayerNormalization",
    "python.keras.layers.normalization_v2": "rtensor.keras.layers.v2: BatchNormalization",
    "python.keras.layers.pooling": """
        rtensor.keras.layers: AveragePooling1D AveragePooling2D AveragePooling3D AvgPool1D AvgPool2D AvgPool3D
        GlobalAveragePooling1D GlobalAveragePooling2D GlobalAveragePooling3D GlobalAvgPool1D GlobalAvgPool2D
        GlobalAvgPool3D GlobalMaxPool1D GlobalMaxPool2D GlobalMaxPool3D GlobalMaxPooling1D GlobalMaxPooling2D
        GlobalMaxPooling3D MaxPool1D MaxPool2D MaxPool3D MaxPooling1D MaxPooling2D MaxPooling3D
    """,
    "python.keras.layers.recurrent": """
        rtensor.keras.layers: AbstractRNNCell GRU GRUCell LSTM LSTMCell RNN SimpleRNN SimpleRNNCell StackedRNNCells
        rtensor.keras.layers.cells: DropoutRNNCellMixin PeepholeLSTMCell
    """,
    "python.keras.layers.recurrent_v2": "rtensor.keras.layers.v2: GRU GRUCell LSTM LSTMCell",
    "python.keras.layers.serialization": "rtensor.keras.layers: deserialize serialize",
    "python.keras.layers.wrappers": "rtensor.keras.layers: Bidirectional TimeDistributed Wrapper",
    "python.keras.regularizers": "rtensor.keras.regularizers: L1L2 Regularizer deserialize get l1 l1_l2 l2 serialize",
    "python.layers.utils": """
        rtensor: constant_value=get_static_value nest rtensor.contrib.framework: smart_cond
        rtensor._dropin.internals.keras_helpers: conv_output_length convert_data_format normalize_data_format
        normalize_padding normalize_tuple
        rtensor._dropin.internals.keras_helpers: conv_output_length convert_data_format normalize_data_format
        normalize_padding normalize_tuple
    """,
    "python.lib.io.tf_record": "rtensor.io: TFRecordCompressionType TFRecordOptions TFRecordWriter tf_record_iterator",
    "python.ops.bitwise_ops": """
        rtensor.bitwise: bitwise_and bitwise_or bitwise_xor invert left_shift right_shift
        rtensor.raw_ops: BitwiseAnd BitwiseOr BitwiseXor Invert LeftShift RightShift
    """,
    "python.ops.candidate_sampling_ops": """
        rtensor.random: all_candidate_sampler fixed_unigram_candidate_sampler log_uniform_candidate_sampler
        uniform_candidate_sampler
        rtensor.nn: compute_accidental_hits
    """,
    "python.ops.distributions.bernoulli": "rtensor.distributions: Bernoulli",
    "python.ops.distributions.beta": "rtensor.distributions: Beta",
    "python.ops.distributions.categorical": "rtensor.distributions: Categorical",
    "python.ops.distributions.dirichlet": "rtensor.distributions: Dirichlet",
    "python.ops.distributions.dirichlet_multinomial": "rtensor.distributions: DirichletMultinomial",
    "python.ops.distributions.distribution": "rtensor.distributions: Distribution",
    "python.ops.distributions.exponential": "rtensor.distributions: Exponential",
    "python.ops.distributions.gamma": "rtensor.distributions: Gamma",
    "python.ops.distributions.kullback_leibler": "rtensor.distributions: kl_divergence",
    "python.ops.distributions.laplace": "rtensor.distributions: Laplace",
    "python.ops.distributions.multinomial": "rtensor.distributions: Multinomial",
    "python.ops.distributions.normal": "rtensor.distributions: Normal",
    "python.ops.distributions.student_t": "rtensor.distributions: StudentT",
    "python.ops.distributions.uniform": "rtensor.distributions: Uniform",
    "python.ops.gen_functional_ops": "rtensor._dropin.internals.functional: case",
    "python.ops.gradient_checker": "rtensor.test: compute_gradient compute_gradient_error",
    "python.ops.gradients_util": "rtensor: AggregationMethod",
    "python.ops.image_ops_impl": """
        rtensor.image: ResizeMethodV1=ResizeMethod adjust_brightness adjust_contrast adjust_gamma adjust_hue
        adjust_saturation central_crop convert_image_dtype crop_and_resize_v1=crop_and_resize crop_to_bounding_box
        flip_left_right flip_up_down grayscale_to_rgb image_gradients non_max_suppression non_max_suppression_padded
        pad_to_bounding_box per_image_standardization psnr random_brightness random_contrast random_flip_left_right
        random_flip_up_down random_hue random_saturation resize_bicubic resize_bilinear resize_image_with_crop_or_pad
        resize_image_with_pad_v1=resize_image_with_pad resize_images resize_nearest_neighbor rgb_to_grayscale rgb_to_yiq
        rgb_to_yuv rot90 sobel_edges ssim ssim_multiscale total_variation transpose yiq_to_rgb yuv_to_rgb
        rtensor.io: decode_image is_jpeg
    """,
    "python.ops.linalg.linalg": """
        rtensor.linalg: LinearOperator LinearOperatorBlockDiag LinearOperatorCirculant LinearOperatorCirculant2D
        LinearOperatorCirculant3D LinearOperatorComposition LinearOperatorDiag LinearOperatorFullMatrix
        LinearOperatorIdentity LinearOperatorKronecker LinearOperatorLowRankUpdate LinearOperatorLowerTriangular
        LinearOperatorScaledIdentity LinearOperatorToeplitz LinearOperatorZeros adjoint band_part cholesky
        cholesky_solve det diag diag_part eigh eigvalsh einsum eye inv logdet lstsq lu matrix_exponential=expm
        matrix_rank norm pinv qr set_diag slogdet solve svd tensordot trace transpose triangular_solve
    """,
    "python.ops.linalg.linalg_impl": "rtensor.linalg: adjoint logdet matrix_exponential=expm matrix_rank pinv",
    "python.ops.linalg.linear_operator_adjoint": "rtensor.linalg: LinearOperatorAdjoint",
    "python.ops.linalg.linear_operator_block_diag": "rtensor.linalg: LinearOperatorBlockDiag",
    "python.ops.linalg.linear_operator_circulant": """
        rtensor.linalg: LinearOperatorCirculant LinearOperatorCirculant2D LinearOperatorCirculant3D
    """,
    "python.ops.linalg.linear_operator_composition": "rtensor.linalg: LinearOperatorComposition",
    "python.ops.linalg.linear_operator_diag": "rtensor.linalg: LinearOperatorDiag",
    "python.ops.linalg.linear_operator_full_matrix": "rtensor.linalg: LinearOperatorFullMatrix",
    "python.ops.linalg.linear_operator_householder": "rtensor.linalg: LinearOperatorHouseholder",
    "python.ops.linalg.linear_operator_identity": "rtensor.linalg: LinearOperatorIdentity LinearOperatorScaledIdentity",
    "python.ops.linalg.linear_operator_inversion": "rtensor.linalg: LinearOperatorInversion",
    "python.ops.linalg.linear_operator_kronecker": "rtensor.linalg: LinearOperatorKronecker",
    "python.ops.linalg.linear_operator_low_rank_update": "rtensor.linalg: LinearOperatorLowRankUpdate",
    "python.ops.linalg.linear_operator_lower_triangular": "rtensor.linalg: LinearOperatorLowerTriangular",
    "python.ops.linalg.linear_operator_toeplitz": "rtensor.linalg: LinearOperatorToeplitz",
    "python.ops.linalg.linear_operator_zeros": "rtensor.linalg: LinearOperatorZeros",
    "python.ops.losses.losses_impl": """
        rtensor.losses: Reduction absolute_difference compute_weighted_loss cosine_distance hinge_loss huber_loss
        log_loss mean_pairwise_squared_error mean_squared_error sigmoid_cross_entropy softmax_cross_entropy
        sparse_softmax_cross_entropy
    """,
    "python.ops.losses.util": """
        rtensor.losses: add_loss get_losses get_regularization_loss get_regularization_losses get_total_loss
    """,
    "python.ops.manip_ops": "rtensor: roll",
    "python.ops.metrics_impl": """
        rtensor.metrics: accuracy auc average_precision_at_k false_negatives false_negatives_at_thresholds
        false_positives false_positives_at_thresholds mean mean_absolute_error mean_cosine_distance mean_iou
        mean_per_class_accuracy mean_relative_error mean_squared_error mean_tensor percentage_below precision
        precision_at_k precision_at_thresholds precision_at_top_k recall recall_at_k recall_at_thresholds
        recall_at_top_k root_mean_squared_error sensitivity_at_specificity sparse_average_precision_at_k
        sparse_precision_at_k specificity_at_sensitivity true_negatives true_negatives_at_thresholds true_positives
        true_positives_at_thresholds
        rtensor._dropin.internals.metrics: _aggregate_variable=aggregate_variable
        _remove_squeezable_dimensions=line_up_with_weights _safe_scalar_div=safe_scalar_div metric_variable
    """,
    "python.ops.numerics": "rtensor: add_check_numerics_ops verify_tensor_all_finite",
    "python.ops.partitioned_variables": """
        rtensor: create_partitioned_variables fixed_size_partitioner min_max_variable_partitioner
        variable_axis_size_partitioner
    """,
    "python.ops.resources": "rtensor._dropin.functions: initialize_resources",
    "python.ops.sets": "rtensor.sets: set_difference set_intersection set_size set_union",
    "python.ops.sets_impl": "rtensor.sets: set_difference set_intersection set_size set_union",
    "python.ops.signal.dct_ops": "rtensor.signal: dct idct",
    "python.ops.signal.fft_ops": """
        rtensor.signal: fft fft2d fft3d fftshift ifft ifft2d ifft3d ifftshift irfft irfft2d irfft3d rfft rfft2d rfft3d
    """,
    "python.ops.signal.mel_ops": "rtensor.signal: linear_to_mel_weight_matrix",
    "python.ops.signal.mfcc_ops": "rtensor.signal: mfccs_from_log_mel_spectrograms",
    "python.ops.signal.reconstruction_ops": "rtensor.signal: overlap_and_add",
    "python.ops.signal.shape_ops": "rtensor.signal: frame",
    "python.ops.signal.spectral_ops": "rtensor.signal: inverse_stft inverse_stft_window_fn stft",
    "python.ops.signal.window_ops": "rtensor.signal: hamming_window hann_window",
    "python.ops.sort_ops": "rtensor: argsort sort",
    "python.ops.stateless_random_ops": """
        rtensor.random: stateless_categorical stateless_multinomial stateless_random_normal=stateless_normal
        stateless_random_uniform=stateless_uniform stateless_truncated_normal
    """,
    "python.saved_model.builder_impl": "rtensor.saved_model.builder: SavedModelBuilder",
    "python.saved_model.loader_impl": "rtensor.saved_model: load maybe_saved_model_directory",
    "python.saved_model.main_op_impl": "rtensor.saved_model.main_op: main_op rtensor.saved_model: main_op_with_restore",
    "python.saved_model.signature_def_utils_impl": """
        rtensor.saved_model: build_signature_def classification_signature_def is_valid_signature predict_signature_def
        regression_signature_def
    """,
    "python.saved_model.simple_save": "rtensor.saved_model: simple_save",
    "python.saved_model.utils_impl": "rtensor.saved_model: build_tensor_info get_tensor_from_tensor_info",
    "python.summary.summary_iterator": "rtensor.train: summary_iterator",
    "python.summary.writer.writer": "rtensor.summary: FileWriter",
    "python.summary.writer.writer_cache": "rtensor.summary: FileWriterCache",
    "python.training.device_setter": "rtensor.train: replica_device_setter",
    "python.training.proximal_adagrad": "rtensor.train: ProximalAdagradOptimizer",
    "python.training.proximal_gradient_descent": "rtensor.train: ProximalGradientDescentOptimizer",
    "python.training.queue_runner_impl": "rtensor.train: QueueRunner add_queue_runner start_queue_runners",
    "python.training.slot_creator": """
        rtensor._dropin.internals.slots: create_slot create_slot_with_initializer create_zeros_slot
    """,
    "python.training.training_ops": raw.in_snake_case,
    "core.framework.types_pb2": _data_types,
    **{f"python.ops.gen_{family}_ops": raw.in_snake_case for family in _GENERATED.split()},
    "contrib.estimator.python.estimator.extenders": """
        rtensor.contrib.estimator: add_metrics clip_gradients_by_norm forward_features
    """,
    "contrib.estimator.python.estimator.head": """
        rtensor.contrib.estimator: binary_classification_head logistic_regression_head multi_class_head multi_label_head
        poisson_regression_head regression_head
    """,
    "contrib.estimator.python.estimator.multi_head": "rtensor.contrib.estimator: multi_head",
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
    "contrib.learn.python.learn.estimators.model_fn": "rtensor.contrib.learn: ModeKeys ModelFnOps",
    "contrib.learn.python.learn.preprocessing": """
        rtensor.contrib.learn.preprocessing: CategoricalVocabulary VocabularyProcessor tokenizer
    """,
    "contrib.learn.python.learn.preprocessing.text": """
        rtensor.contrib.learn.preprocessing: VocabularyProcessor tokenizer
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
    "contrib.seq2seq.python.ops.decoder": """
        rtensor.contrib.seq2seq: Decoder dynamic_decode
        rtensor.nn.time_steps: _transpose_batch_time=swap_time
    """,
    "contrib.seq2seq.python.ops.helper": """
        rtensor.contrib.seq2seq: CustomHelper GreedyEmbeddingHelper Helper InferenceHelper SampleEmbeddingHelper
        ScheduledEmbeddingTrainingHelper TrainingHelper
    """,
    "contrib.seq2seq.python.ops.loss": "rtensor.contrib.seq2seq: sequence_loss",
    "contrib.slim.python.slim.data.data_decoder": "rtensor.contrib.slim.data_decoder: DataDecoder",
    "contrib.tpu.python.ops.tpu_ops": "",
    "contrib.tpu.python.tpu.device_assignment": "",
    "contrib.tpu.python.tpu.tpu_config": "rtensor.contrib.tpu: InputPipelineConfig RunConfig TPUConfig",
    "contrib.tpu.python.tpu.tpu_estimator": "rtensor.contrib.tpu: TPUEstimator TPUEstimatorSpec",
    "contrib.tpu.python.tpu.tpu_function": "rtensor._dropin.internals.tpus: get_tpu_context",
    "contrib.training.python.training.hparam": "rtensor.contrib.training: HParams",
    "core.framework.attr_value_pb2": "rtensor: AttrValue NameAttrList",
    "core.framework.function_pb2": "rtensor._formats.protos.messages: FunctionDef FunctionDefLibrary GradientDef",
    "core.framework.step_stats_pb2": "rtensor._formats.protos.traces: DeviceStepStats NodeExecStats StepStats",
    "core.framework.versions_pb2": "rtensor._formats.protos.messages: VersionDef",
    "python.framework.common_shapes": "rtensor: broadcast_shape=broadcast_static_shape",
    "python.tools.optimize_for_inference_lib": "",
    "python.training.checkpoint_state_pb2": "rtensor._formats.checkpoints.checkpoint_state: CheckpointState",
    "python.ops.ragged.ragged_factory_ops": "rtensor.ragged: constant constant_value placeholder",
    "python.ops.ragged.ragged_tensor": "rtensor: RaggedTensor RaggedTensorSpec",
    "python.ops.ragged.ragged_array_ops": "rtensor.ragged: boolean_mask stack_dynamic_partitions",
    "python.ops.ragged.ragged_functional_ops": "rtensor.ragged: map_flat_values",
    "python.ops.ragged.ragged_math_ops": "rtensor.ragged: range",
    "python.ops.ragged.segment_id_ops": "rtensor.ragged: row_splits_to_segment_ids segment_ids_to_row_splits",
    "python.ops.ragged.ragged_tensor_value": "rtensor.ragged: RaggedTensorValue",
    "core.framework.graph_pb2": "rtensor: GraphDef",
    "core.framework.node_def_pb2": "rtensor: NodeDef",
    "core.framework.op_def_pb2": "rtensor._formats.protos.messages: OpDef",
    "core.framework.summary_pb2": "rtensor: HistogramProto Summary SummaryMetadata",
    "core.framework.tensor_pb2": "rtensor._formats.protos.messages: TensorProto",
    "core.framework.tensor_shape_pb2": "rtensor._formats.protos.messages: TensorShapeProto",
    "core.framework.variable_pb2": "rtensor._formats.protos.model_messages: VariableDef",
    "core.protobuf.config_pb2": """
        rtensor: ConfigProto GPUOptions GraphOptions OptimizerOptions RunMetadata RunOptions
        rtensor._dropin.internals.callables: CallableOptions
    """,
    "core.protobuf.meta_graph_pb2": """
        rtensor: MetaGraphDef TensorInfo
        rtensor._formats.protos.model_messages: AssetFileDef CollectionDef SignatureDef
    """,
    "core.protobuf.saved_model_pb2": "rtensor._formats.protos.model_messages: SavedModel",
    "core.protobuf.saver_pb2": "rtensor.train: SaverDef",
    "core.protobuf.struct_pb2": "",
    "core.util.event_pb2": "rtensor: Event LogMessage SessionLog",
    "examples.tutorials.mnist.input_data": "rtensor.contrib.learn.datasets.mnist: read_data_sets",
    "python.autograph.converters.break_statements": "",
    "python.autograph.converters.continue_statements": "",
    "python.autograph.converters.return_statements": "",
    "python.autograph.core.converter": "",
    "python.autograph.core.naming": "",
    "python.autograph.impl.api": "rtensor.autograph.experimental: do_not_convert",
    "python.autograph.pyct.anno": "",
    "python.autograph.pyct.common_transformers.anf": "",
    "python.autograph.pyct.compiler": "",
    "python.autograph.pyct.inspect_utils": "",
    "python.autograph.pyct.parser": "",
    "python.autograph.pyct.qual_names": "",
    "python.autograph.pyct.templates": "",
    "python.autograph.pyct.transformer": "rtensor._dropin.internals.structures: Base=SourceTransformer",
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
        rtensor.data: Dataset DatasetV1=Dataset Options get_legacy_output_classes=get_output_classes
        get_legacy_output_shapes=get_output_shapes get_legacy_output_types=get_output_types make_initializable_iterator
        make_one_shot_iterator
        DatasetV2=Dataset
    """,
    "python.data.util.nest": "",
    "python.distribute.distribution_strategy_context": """
        rtensor.distribute: get_replica_context get_strategy has_strategy in_cross_replica_context
    """,
    "python.distribute.reduce_util": "rtensor.distribute: ReduceOp",
    "python.eager.backprop": "rtensor: GradientTape UnconnectedGradients dtypes logging nest",
    "python.eager.context": """
        rtensor: compat device executing_eagerly in_eager_mode=executing_eagerly
        rtensor._dropin.internals.context: eager_mode graph_mode
    """,
    "python.eager.monitoring": "rtensor._dropin.internals.gauges: BoolGauge",
    "python.estimator.canned": "rtensor.estimator.heads: metric_keys=keys prediction_keys=keys",
    "python.estimator.canned.baseline": "rtensor.estimator: BaselineClassifier BaselineEstimator BaselineRegressor",
    "python.estimator.canned.dnn": """
        rtensor.estimator: DNNClassifier DNNEstimator DNNRegressor
        rtensor.estimator.experimental: dnn_logit_fn_builder
    """,
    "python.estimator.canned.dnn_linear_combined": """
        rtensor.estimator: DNNLinearCombinedClassifier DNNLinearCombinedEstimator DNNLinearCombinedRegressor
    """,
    "python.estimator.canned.head": """
        rtensor.estimator.heads.streaming: LossSpec _Head=StreamingHead
        _binary_logistic_head_with_sigmoid_cross_entropy_loss=binary_head
        _binary_logistic_or_multi_class_head=classifier_head
        _multi_class_head_with_softmax_cross_entropy_loss=multi_class_head _regression_head=regression_head
    """,
    "python.estimator.canned.linear": """
        rtensor.estimator: LinearClassifier LinearEstimator LinearRegressor
        rtensor.estimator.experimental: linear_logit_fn_builder
    """,
    "python.estimator.canned.metric_keys": "rtensor.estimator.heads.keys: MetricKeys",
    "python.estimator.canned.optimizers": "rtensor.estimator.canned.models: get_optimizer_instance",
    "python.estimator.canned.parsing_utils": """
        rtensor.estimator: classifier_parse_example_spec regressor_parse_example_spec
    """,
    "python.estimator.canned.prediction_keys": "rtensor.estimator.heads.keys: PredictionKeys",
    "python.estimator.early_stopping": """
        rtensor.estimator.experimental: make_early_stopping_hook stop_if_higher_hook stop_if_lower_hook
        stop_if_no_decrease_hook stop_if_no_increase_hook
        rtensor.estimator._reports: read_eval_metrics
    """,
    "python.estimator.estimator": """
        rtensor: compat dtypes errors gfile logging model_fn_lib=estimator nest run_config=estimator summary
        rtensor.estimator: Estimator ModeKeys WarmStartSettings
    """,
    "python.estimator.estimator_lib": """
        rtensor.estimator: BaselineClassifier BaselineRegressor DNNClassifier DNNLinearCombinedClassifier
        DNNLinearCombinedRegressor DNNRegressor Estimator EstimatorSpec EvalSpec Exporter FinalExporter LatestExporter
        LinearClassifier LinearRegressor ModeKeys RunConfig TrainSpec VocabInfo WarmStartSettings train_and_evaluate
    """,
    "python.estimator.export.export": """
        rtensor.estimator.export: ServingInputReceiver TensorServingInputReceiver
        build_parsing_serving_input_receiver_fn build_raw_serving_input_receiver_fn
        rtensor.estimator._receivers: SupervisedInputReceiver build_raw_supervised_input_receiver_fn
        build_supervised_input_receiver_fn_from_input_fn
    """,
    "python.estimator.export.export_lib": """
        rtensor.estimator.export: ServingInputReceiver TensorServingInputReceiver
        build_parsing_serving_input_receiver_fn build_raw_serving_input_receiver_fn ClassificationOutput ExportOutput
        PredictOutput RegressionOutput
    """,
    "python.estimator.export.export_output": """
        rtensor.estimator.export: ClassificationOutput ExportOutput PredictOutput RegressionOutput
    """,
    "python.estimator.exporter": "rtensor.estimator: BestExporter Exporter FinalExporter LatestExporter",
    "python.estimator.extenders": "rtensor.estimator: add_metrics",
    "python.estimator.head.base_head": "rtensor.estimator: Head",
    "python.estimator.head.binary_class_head": "rtensor.estimator: BinaryClassHead",
    "python.estimator.head.multi_class_head": "rtensor.estimator: MultiClassHead",
    "python.estimator.head.multi_head": "rtensor.estimator: MultiHead",
    "python.estimator.head.multi_label_head": "rtensor.estimator: MultiLabelHead",
    "python.estimator.head.regression_head": """
        rtensor.estimator: LogisticRegressionHead PoissonRegressionHead RegressionHead
    """,
    "python.estimator.inputs.numpy_io": "rtensor.estimator.inputs: numpy_input_fn",
    "python.estimator.inputs.pandas_io": "rtensor.estimator.inputs: pandas_input_fn",
    "python.estimator.mode_keys": "rtensor.estimator: ModeKeys",
    "python.estimator.model_fn": "rtensor: logging nest rtensor.estimator: EstimatorSpec ModeKeys",
    "python.estimator.run_config": "rtensor: logging rtensor.estimator: RunConfig rtensor.estimator._config: TaskType",
    "python.estimator.training": "rtensor.estimator: EvalSpec TrainSpec train_and_evaluate",
    "python.feature_column.feature_column_lib": """
        rtensor.feature_column: bucketized_column categorical_column_with_hash_bucket categorical_column_with_identity
        categorical_column_with_vocabulary_file categorical_column_with_vocabulary_list crossed_column embedding_column
        indicator_column numeric_column shared_embedding_columns weighted_categorical_column input_layer linear_model
        make_parse_example_spec sequence_categorical_column_with_hash_bucket sequence_categorical_column_with_identity
        sequence_categorical_column_with_vocabulary_file sequence_categorical_column_with_vocabulary_list
        sequence_numeric_column
        rtensor.feature_column.columns: CategoricalColumn=CategoryColumn DenseColumn=VectorColumn FeatureColumn=Column
        rtensor.feature_column.numeric: BucketizedColumn NumericColumn
        rtensor.feature_column.categories: CrossedColumn HashedCategoricalColumn IdentityCategoricalColumn
        VocabularyFileCategoricalColumn VocabularyListCategoricalColumn WeightedCategoricalColumn
        rtensor.feature_column._vectors: EmbeddingColumn IndicatorColumn
    """,
    "python.feature_column.feature_column_v2": """
        rtensor.feature_column: bucketized_column categorical_column_with_hash_bucket categorical_column_with_identity
        categorical_column_with_vocabulary_file categorical_column_with_vocabulary_list crossed_column embedding_column
        indicator_column numeric_column shared_embedding_columns weighted_categorical_column
        make_parse_example_spec_v2=make_parse_example_spec
        rtensor.feature_column.columns: CategoricalColumn=CategoryColumn DenseColumn=VectorColumn FeatureColumn=Column
        rtensor.feature_column.numeric: BucketizedColumn NumericColumn
        rtensor.feature_column.categories: CrossedColumn HashedCategoricalColumn IdentityCategoricalColumn
        VocabularyFileCategoricalColumn VocabularyListCategoricalColumn WeightedCategoricalColumn
        rtensor.feature_column._vectors: EmbeddingColumn IndicatorColumn
    """,
    "python.feature_column.sequence_feature_column": """
        rtensor.feature_column: sequence_categorical_column_with_hash_bucket sequence_categorical_column_with_identity
        sequence_categorical_column_with_vocabulary_file sequence_categorical_column_with_vocabulary_list
        sequence_numeric_column
    """,
    "python.estimator.util": "rtensor._dropin.internals.inspection: fn_args",
    "python.framework.composite_tensor": "rtensor._engine.core.specs: CompositeTensor",
    "python.framework.constant_op": "rtensor: constant_v1=constant dtypes rtensor._dropin.functions: constant",
    "python.framework.device": "rtensor: DeviceSpec",
    "python.framework.device_spec": "rtensor: DeviceSpecV1=DeviceSpec",
    "python.framework.dtypes": """
        rtensor: DType as_dtype bfloat16 bool complex128 complex64 double float16 float32 float64 half int16 int32 int64
        int8 qint16 qint32 qint8 quint16 quint8 resource string uint16 uint32 uint64 uint8 variant
        rtensor._dropin.functions: float16_ref float32_ref float64_ref int32_ref int64_ref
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
        rtensor._engine.core.errors: OperatorNotAllowedInGraphError
    """,
    "python.framework.graph_util": """
        rtensor.graph_util: convert_variables_to_constants extract_sub_graph must_run_on_cpu remove_training_nodes
        tensor_shape_from_node_def_name
    """,
    "python.framework.importer": "rtensor: compat errors import_graph_def",
    "python.framework.op_def_registry": "rtensor._dropin.internals.op_defs: get_registered_ops",
    "python.framework.ops": """
        rtensor: Graph GraphKeys IndexedSlices NoGradient NotDifferentiable Operation RegisterGradient Tensor
        add_to_collection add_to_collections app colocate_with compat container control_dependencies convert_to_tensor
        device disable_eager_execution disable_tensor_equality dtypes enable_eager_execution enable_tensor_equality
        errors get_collection get_collection_ref get_default_graph get_default_session init_scope logging name_scope
        no_gradient op_scope register_tensor_conversion_function reset_default_graph
        rtensor._dropin.functions: convert_to_tensor_or_indexed_slices internal_convert_to_tensor
        rtensor._engine.core.conversion: register_dense_tensor_like_type
        rtensor._dropin.internals.context: inside_function
        rtensor._engine.core.modes: executing_eagerly_outside_functions
        rtensor._dropin.internals.graphs: _TensorLike _as_graph_element=as_graph_element
        _get_graph_from_inputs=get_graph_from_inputs convert_n_to_tensor is_dense_tensor_like prepend_name_scope
        strip_name_scope uid
        rtensor._engine.core.eager: EagerTensor
        rtensor._formats.graphs.stored_collections: register_proto_function
        rtensor._engine.ops.indexed_slices: IndexedSlicesValue
        rtensor._dropin.internals.statistics: OpStats get_stats_for_node_def
    """,
    "python.framework.random_seed": "rtensor: get_seed set_random_seed",
    "python.framework.smart_cond": "rtensor.contrib.framework: smart_cond smart_constant_value",
    "python.framework.sparse_tensor": """
        rtensor: SparseTensor SparseTensorValue convert_to_tensor_or_sparse_tensor dtypes
    """,
    "python.framework.tensor_shape": """
        rtensor: Dimension TensorShape as_dimension=Dimension as_shape=TensorShape compat dimension_at_index
        dimension_value dtypes
        rtensor._dropin.functions: matrix scalar unknown_shape vector
    """,
    "python.framework.tensor_spec": "rtensor: TensorSpec rtensor._dropin.internals.bounded_specs: BoundedTensorSpec",
    "python.framework.tensor_util": """
        rtensor: MakeNdarray=make_ndarray compat constant_value=get_static_value dtypes is_tensor make_tensor_proto nest
        rtensor._dropin.internals.constants: constant_value_as_shape
    """,
    "python.framework.type_spec": "rtensor: BatchableTypeSpec=TypeSpec TypeSpec",
    "python.keras": """
        rtensor.keras: Input Model Sequential activations applications backend callbacks constraints datasets
        initializers layers losses metrics models optimizers preprocessing regularizers utils __version__
    """,
    "python.keras.applications": """
        rtensor.keras.applications: DenseNet121 DenseNet169 DenseNet201 InceptionResNetV2 InceptionV3 MobileNet
        MobileNetV2 NASNetLarge NASNetMobile ResNet50 VGG16 VGG19 Xception densenet imagenet_utils inception_resnet_v2
        inception_v3 mobilenet mobilenet_v2 nasnet resnet resnet_v2 vgg16 vgg19 xception
    """,
    "python.keras.applications.densenet": """
        rtensor.keras.applications.densenet: DenseNet121 DenseNet169 DenseNet201 decode_predictions preprocess_input
    """,
    "python.keras.applications.imagenet_utils": """
        rtensor.keras.applications.imagenet_utils: decode_predictions preprocess_input
    """,
    "python.keras.applications.inception_resnet_v2": """
        rtensor.keras.applications.inception_resnet_v2: InceptionResNetV2 decode_predictions preprocess_input
    """,
    "python.keras.applications.inception_v3": """
        rtensor.keras.applications.inception_v3: InceptionV3 decode_predictions preprocess_input
    """,
    "python.keras.applications.mobilenet": """
        rtensor.keras.applications.mobilenet: MobileNet decode_predictions preprocess_input
    """,
    "python.keras.applications.mobilenet_v2": """
        rtensor.keras.applications.mobilenet_v2: MobileNetV2 decode_predictions preprocess_input
    """,
    "python.keras.applications.nasnet": """
        rtensor.keras.applications.nasnet: NASNetLarge NASNetMobile decode_predictions preprocess_input
    """,
    "python.keras.applications.resnet": """
        rtensor.keras.applications.resnet: ResNet101 ResNet152 ResNet50 decode_predictions preprocess_input
    """,
    "python.keras.applications.resnet_v2": """
        rtensor.keras.applications.resnet_v2: ResNet101V2 ResNet152V2 ResNet50V2 decode_predictions preprocess_input
    """,
    "python.keras.applications.vgg16": "rtensor.keras.applications.vgg16: VGG16 decode_predictions preprocess_input",
    "python.keras.applications.vgg19": "rtensor.keras.applications.vgg19: VGG19 decode_predictions preprocess_input",
    "python.keras.applications.xception": """
        rtensor.keras.applications.xception: Xception decode_predictions preprocess_input
    """,
    "python.keras.callbacks": """
        rtensor.keras.callbacks: BaseLogger CSVLogger Callback EarlyStopping History LambdaCallback
        LearningRateScheduler ModelCheckpoint ProgbarLogger ReduceLROnPlateau RemoteMonitor TensorBoard TerminateOnNaN
        rtensor.keras.callbacks.callback: CallbackList
    """,
    "python.keras.callbacks_v1": "rtensor.keras.callbacks: TensorBoard",
    "python.keras.datasets": "rtensor.keras.datasets: boston_housing cifar10 cifar100 fashion_mnist imdb mnist reuters",
    "python.keras.datasets.boston_housing": "rtensor.keras.datasets.boston_housing: load_data",
    "python.keras.datasets.cifar100": "rtensor.keras.datasets.cifar100: load_data",
    "python.keras.datasets.imdb": "rtensor.keras.datasets.imdb: get_word_index load_data",
    "python.keras.datasets.reuters": "rtensor.keras.datasets.reuters: get_word_index load_data",
    "python.keras.datasets.cifar10": "rtensor.keras.datasets.cifar10: load_data",
    "python.keras.datasets.fashion_mnist": "rtensor.keras.datasets.fashion_mnist: load_data",
    "python.keras.datasets.mnist": "rtensor.keras.datasets.mnist: load_data",
    "python.keras.engine": """
        rtensor.keras.layers: Input InputLayer InputSpec Layer
        rtensor.keras.utils: get_source_inputs
    """,
    "python.keras.engine.base_layer": """
        rtensor.keras.layers: InputSpec Layer
        rtensor.keras.engine.node: KerasHistory
        rtensor.keras.engine.op_layers: AddLoss AddMetric TensorFlowOpLayer
    """,
    "python.keras.engine.input_layer": "rtensor.keras.layers: Input InputLayer",
    "python.keras.engine.input_spec": "rtensor.layers: InputSpec",
    "python.keras.engine.network": "rtensor.keras.engine.network: Network",
    "python.keras.engine.node": "rtensor.keras.engine.node: Node",
    "python.keras.engine.sequential": "rtensor.keras: Sequential",
    "python.keras.engine.training": "rtensor.keras: Model",
    "python.keras.models": """
        rtensor.keras: Input
        rtensor.keras.models: Model Sequential clone_model load_model model_from_config model_from_json model_from_yaml
        save_model
    """,
    "python.keras.utils.conv_utils": """
        rtensor._dropin.internals.keras_helpers: conv_output_length convert_data_format deconv_output_length
        normalize_data_format normalize_padding normalize_tuple
    """,
    "python.keras.utils.layer_utils": """
        rtensor.keras.utils: convert_all_kernels_in_model get_source_inputs
        rtensor.keras.engine.summaries: count_params print_summary
    """,
    "python.keras.losses": """
        rtensor.keras.losses: BinaryCrossentropy CategoricalCrossentropy CategoricalHinge CosineSimilarity Hinge Huber
        KLD KLDivergence LogCosh Loss MAE MAPE MSE MSLE MeanAbsoluteError MeanAbsolutePercentageError MeanSquaredError
        MeanSquaredLogarithmicError Poisson SparseCategoricalCrossentropy SquaredHinge binary_crossentropy
        categorical_crossentropy categorical_hinge cosine_proximity cosine_similarity deserialize get hinge kld
        kullback_leibler_divergence logcosh mae mape mean_absolute_error mean_absolute_percentage_error
        mean_squared_error mean_squared_logarithmic_error mse msle poisson serialize sparse_categorical_crossentropy
        squared_hinge
        rtensor.keras.losses.classes: LossFunctionWrapper
        rtensor.keras.losses.functions: huber_loss
    """,
    "python.keras.metrics": """
        rtensor.keras.metrics: AUC Accuracy BinaryAccuracy BinaryCrossentropy CategoricalAccuracy
        CategoricalCrossentropy CategoricalHinge CosineSimilarity FalseNegatives FalsePositives Hinge KLDivergence
        LogCoshError MAE MAPE MSE MSLE Mean MeanAbsoluteError MeanAbsolutePercentageError MeanIoU MeanRelativeError
        MeanSquaredError MeanSquaredLogarithmicError MeanTensor Metric Poisson Precision Recall RootMeanSquaredError
        SensitivityAtSpecificity SparseCategoricalAccuracy SparseCategoricalCrossentropy SparseTopKCategoricalAccuracy
        SpecificityAtSensitivity SquaredHinge Sum TopKCategoricalAccuracy TrueNegatives TruePositives binary_accuracy
        binary_crossentropy categorical_accuracy categorical_crossentropy cosine_proximity deserialize get hinge
        kullback_leibler_divergence mae mape mean_absolute_error mean_absolute_percentage_error mean_squared_error
        mean_squared_logarithmic_error mse msle poisson serialize sparse_categorical_accuracy
        sparse_categorical_crossentropy sparse_top_k_categorical_accuracy squared_hinge top_k_categorical_accuracy
        rtensor.keras.metrics.accuracies: accuracy
        rtensor.keras.metrics.means: MeanMetricWrapper
    """,
    "python.keras.optimizer_v2.adadelta": "rtensor.keras.optimizers: Adadelta",
    "python.keras.optimizer_v2.adagrad": "rtensor.keras.optimizers: Adagrad",
    "python.keras.optimizer_v2.adam": "rtensor.keras.optimizers: Adam",
    "python.keras.optimizer_v2.adamax": "rtensor.keras.optimizers: Adamax",
    "python.keras.optimizer_v2.ftrl": "rtensor.keras.optimizers: Ftrl",
    "python.keras.optimizer_v2.gradient_descent": "rtensor.keras.optimizers: SGD",
    "python.keras.optimizer_v2.learning_rate_schedule": """
        rtensor.keras.optimizers.rates: CosineDecay CosineDecayRestarts ExponentialDecay InverseTimeDecay
        LearningRateSchedule LinearCosineDecay NoisyLinearCosineDecay PiecewiseConstantDecay PolynomialDecay
        deserialize serialize
    """,
    "python.keras.optimizer_v2.nadam": "rtensor.keras.optimizers: Nadam",
    "python.keras.optimizer_v2.optimizer_v2": "rtensor.keras.optimizers.optimizer: OptimizerV2",
    "python.keras.optimizer_v2.rmsprop": "rtensor.keras.optimizers: RMSProp=RMSprop RMSprop",
    "python.keras.optimizers": """
        rtensor.keras.optimizers: deserialize get serialize
        rtensor.keras.optimizers.legacy: Adadelta Adagrad Adam Adamax Nadam Optimizer RMSprop SGD TFOptimizer
        adadelta=Adadelta adagrad=Adagrad adam=Adam adamax=Adamax nadam=Nadam rmsprop=RMSprop sgd=SGD
    """,
    "python.keras.preprocessing": "rtensor.keras.preprocessing: image sequence text",
    "python.keras.preprocessing.image": """
        rtensor.keras.preprocessing.image: DirectoryIterator ImageDataGenerator Iterator NumpyArrayIterator
        apply_affine_transform apply_brightness_shift apply_channel_shift array_to_img img_to_array load_img
        random_brightness random_channel_shift random_rotation random_shear random_shift random_zoom save_img
    """,
    "python.keras.preprocessing.text": """
        rtensor.keras.preprocessing.text: Tokenizer hashing_trick one_hot text_to_word_sequence
    """,
    "python.keras.preprocessing.sequence": """
        rtensor.keras.preprocessing.sequence: TimeseriesGenerator make_sampling_table pad_sequences skipgrams
    """,
    "python.keras.saving": """
        rtensor.keras.models: load_model model_from_config model_from_json model_from_yaml save_model
    """,
    "python.keras.saving.hdf5_format": """
        rtensor.keras.saving.hdf5: load_weights_from_hdf5_group load_weights_from_hdf5_group_by_name
        save_weights_to_hdf5_group
    """,
    "python.keras.saving.save": "rtensor.keras.models: load_model save_model",
    "python.keras.utils": """
        rtensor.keras.utils: CustomObjectScope GeneratorEnqueuer HDF5Matrix OrderedEnqueuer Progbar Sequence
        SequenceEnqueuer convert_all_kernels_in_model custom_object_scope deserialize_keras_object get_custom_objects
        get_file get_source_inputs model_to_dot multi_gpu_model normalize plot_model serialize_keras_object
        to_categorical
    """,
    "python.keras.utils.data_utils": """
        rtensor.keras.utils: GeneratorEnqueuer OrderedEnqueuer Sequence SequenceEnqueuer get_file
        rtensor.keras.utils.downloads: validate_file
    """,
    "python.keras.utils.io_utils": """
        rtensor.keras.utils: HDF5Matrix
        rtensor.keras.utils.io: ask_to_proceed_with_overwrite
    """,
    "python.keras.utils.multi_gpu_utils": "rtensor.keras.utils: multi_gpu_model",
    "python.keras.utils.vis_utils": "rtensor.keras.utils: model_to_dot plot_model",
    "python.keras.wrappers.scikit_learn": """
        rtensor.keras.wrappers.scikit_learn: BaseWrapper KerasClassifier KerasRegressor
    """,
    "python.keras.utils.losses_utils": """
        rtensor.keras.losses.weighting: ReductionV2 compute_weighted_loss reduce_weighted_loss
    """,
    "python.keras.utils.np_utils": "rtensor.keras.utils: normalize to_categorical",
    "python.keras.utils.generic_utils": """
        rtensor.keras.utils: CustomObjectScope Progbar custom_object_scope deserialize_keras_object get_custom_objects
        serialize_keras_object
        rtensor.keras.utils.serialization: has_arg serialize_keras_class_and_config
        rtensor.keras.engine.naming: to_snake_case=snake_case
        rtensor._dropin.internals.keras_helpers: is_all_none make_batches object_list_uid slice_arrays to_list
        validate_kwargs
    """,
    "python.keras.utils.tf_utils": """
        rtensor._dropin.internals.structures: register_symbolic_tensor_type
        rtensor._dropin.internals.graphs: get_reachable_from_inputs
        rtensor._dropin.internals.keras_helpers: are_all_symbolic_tensors constant_value convert_shapes
        is_symbolic_tensor is_tensor_or_tensor_list is_tensor_or_variable maybe_init_scope shape_type_conversion
        smart_cond
    """,
    "python.layers.base": "rtensor: dtypes nest rtensor.layers: InputSpec Layer",
    "python.layers.convolutional": """
        rtensor.layers: Conv1D Conv2D Conv2DTranspose Conv3D Conv3DTranspose Convolution1D=Conv1D Convolution2D=Conv2D
        Convolution2DTranspose=Conv2DTranspose Convolution3D=Conv3D Convolution3DTranspose=Conv3DTranspose
        Deconv2D=Conv2DTranspose Deconv3D=Conv3DTranspose Deconvolution2D=Conv2DTranspose
        Deconvolution3D=Conv3DTranspose SeparableConv1D SeparableConv2D SeparableConvolution2D=SeparableConv2D conv1d
        conv2d conv2d_transpose conv3d conv3d_transpose convolution1d=conv1d convolution2d=conv2d
        convolution2d_transpose=conv2d_transpose convolution3d=conv3d convolution3d_transpose=conv3d_transpose
        deconv2d=conv2d_transpose deconv3d=conv3d_transpose deconvolution2d=conv2d_transpose
        deconvolution3d=conv3d_transpose separable_conv1d separable_conv2d separable_convolution2d=separable_conv2d
    """,
    "python.layers.core": """
        rtensor.layers: Dense Dropout Flatten FullyConnected=Dense dense dropout flatten fully_connected=dense
    """,
    "python.layers.normalization": """
        rtensor.layers: BatchNorm=BatchNormalization BatchNormalization batch_norm=batch_normalization
        batch_normalization
    """,
    "python.layers.pooling": """
        rtensor.layers: AveragePooling1D AveragePooling2D AveragePooling3D AvgPool2D=AveragePooling2D
        MaxPool2D=MaxPooling2D MaxPooling1D MaxPooling2D MaxPooling3D average_pooling1d average_pooling2d
        average_pooling3d avg_pool2d=average_pooling2d max_pool2d=max_pooling2d max_pooling1d max_pooling2d
        max_pooling3d
    """,
    "python.lib.io.file_io": """
        rtensor: compat errors
        rtensor._dropin.functions: read_file_to_string write_string_to_file
        rtensor.gfile: FileIO=GFile copy=Copy create_dir=MkDir delete_file=Remove delete_recursively=DeleteRecursively
        file_exists=Exists get_matching_files=Glob is_directory=IsDirectory list_directory=ListDirectory
        recursive_create_dir=MakeDirs rename=Rename stat=Stat walk=Walk
        rtensor.io.gfile: copy_v2=copy create_dir_v2=mkdir delete_file_v2=remove delete_recursively_v2=rmtree
        file_exists_v2=exists get_matching_files_v2=glob is_directory_v2=isdir list_directory_v2=listdir
        recursive_create_dir_v2=makedirs rename_v2=rename stat_v2=stat walk_v2=walk
    """,
    "python.module.module": "rtensor: Module",
    "python.ops.array_ops": """
        rtensor: batch_gather batch_to_space batch_to_space_nd bitcast boolean_mask broadcast_dynamic_shape
        broadcast_static_shape broadcast_to check_numerics concat constant depth_to_space diag diag_part dtypes
        edit_distance ensure_shape expand_dims extract_image_patches fill gather gather_nd guarantee_const identity
        identity_n invert_permutation matrix_band_part matrix_diag matrix_diag_part matrix_set_diag matrix_transpose
        meshgrid nest newaxis one_hot ones ones_like pad parallel_stack placeholder placeholder_with_default rank repeat
        required_space_to_batch_paddings reshape reverse reverse_sequence reverse_v2 scatter_nd searchsorted
        sequence_mask setdiff1d shape shape_n size slice space_to_batch space_to_batch_nd space_to_depth sparse_mask
        sparse_placeholder split squeeze stack stop_gradient strided_slice tensor_scatter_add tensor_scatter_sub
        tensor_scatter_update tile transpose unique unique_with_counts unravel_index unstack where where_v2 zeros
        zeros_like
        rtensor._dropin.functions: prevent_gradient shape_internal
        rtensor._dropin.internals.generated: scatter_nd_non_aliasing_add strided_slice_grad
        rtensor._engine.ops.array_helpers: batch_gather_nd
        rtensor.raw_ops: BatchToSpace BatchToSpaceND Bitcast BroadcastArgs BroadcastGradientArgs BroadcastTo
        CheckNumerics Concat ConcatOffset ConcatV2 ConjugateTranspose DepthToSpace Diag DiagPart EditDistance
        EnsureShape ExpandDims ExtractImagePatches FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars
        FakeQuantWithMinMaxVarsPerChannel Fill Gather GatherNd GatherV2 GuaranteeConst Identity IdentityN
        InvertPermutation ListDiff LowerBound MatrixBandPart MatrixDiag MatrixDiagPart MatrixSetDiag MirrorPad
        MirrorPadGrad OneHot OnesLike Pack Pad PadV2 Placeholder PlaceholderV2 PlaceholderWithDefault PreventGradient
        Rank RefIdentity Reshape ResourceStridedSliceAssign Reverse ReverseSequence ReverseV2 ScatterNd
        ScatterNdNonAliasingAdd Shape ShapeN Size Slice Snapshot SpaceToBatch SpaceToBatchND SpaceToDepth Split SplitV
        Squeeze StopGradient StridedSlice StridedSliceAssign StridedSliceGrad TensorScatterAdd TensorScatterSub
        TensorScatterUpdate Tile Transpose Unique UniqueWithCounts Unpack UnravelIndex UpperBound Where ZerosLike
        rtensor.image: extract_image_patches_v2=extract_patches
    """,
    "python.ops.check_ops": """
        rtensor: assert_equal assert_greater assert_greater_equal assert_integer assert_less assert_less_equal
        assert_near assert_negative assert_non_negative assert_non_positive assert_none_equal assert_positive
        assert_proper_iterable assert_rank assert_rank_at_least assert_rank_in assert_same_float_dtype assert_scalar
        assert_type compat dtypes ensure_shape errors is_non_decreasing is_numeric_tensor is_strictly_increasing
        rtensor.debugging: assert_shapes
    """,
    "python.ops.clip_ops": """
        rtensor: clip_by_average_norm clip_by_global_norm clip_by_norm clip_by_value dtypes global_norm
    """,
    "python.ops.cond_v2": "rtensor._dropin.internals.functional: cond_v2",
    "python.ops.confusion_matrix": """
        rtensor.math: confusion_matrix_v1=confusion_matrix
        rtensor._dropin.internals.metrics: confusion_matrix remove_squeezable_dimensions
    """,
    "python.ops.control_flow_ops": """
        rtensor: Assert case compat cond dtypes errors group logging nest no_op switch_case tuple while_loop
        rtensor._dropin.functions: with_dependencies
        rtensor._dropin.internals.constants: _case_helper=case_helper
        rtensor.raw_ops: NoOp
    """,
    "python.ops.control_flow_util": """
        rtensor._dropin.internals.context: GraphOrParentsInXlaContext=is_in_xla_context InXlaContext=is_in_xla_context
        IsInCond=is_in_cond IsInWhileLoop=is_in_while_loop
    """,
    "python.ops.ctc_ops": "rtensor.nn: ctc_beam_search_decoder ctc_beam_search_decoder_v2 ctc_greedy_decoder ctc_loss",
    "python.ops.custom_gradient": """
        rtensor: custom_gradient grad_pass_through recompute_grad
        rtensor._dropin.internals.differentiation: get_dependent_variables
    """,
    "python.ops.data_flow_ops": """
        rtensor: FIFOQueue PaddingFIFOQueue QueueBase RandomShuffleQueue TensorArray dynamic_partition dynamic_stitch
        python_io
        rtensor._dropin.internals.generated: parallel_dynamic_stitch
        rtensor.raw_ops: DynamicPartition DynamicStitch FIFOQueueV2 PaddingFIFOQueueV2 ParallelDynamicStitch
        QueueCloseV2 QueueDequeueManyV2 QueueDequeueUpToV2 QueueDequeueV2 QueueEnqueueManyV2 QueueEnqueueV2
        QueueIsClosedV2 QueueSizeV2 RandomShuffleQueueV2
        rtensor.contrib.staging: StagingArea
    """,
    "python.ops.distributions.util": """
        rtensor._dropin.functions: gen_new_seed
        rtensor.contrib.distributions: fill_triangular fill_triangular_inverse
    """,
    "python.ops.embedding_ops": """
        rtensor: dtypes logging
        rtensor.nn: embedding_lookup embedding_lookup_sparse safe_embedding_lookup_sparse
        rtensor._dropin.functions: safe_embedding_lookup_sparse_v2
    """,
    "python.ops.functional_ops": """
        rtensor: compat dtypes foldl foldr nest scan
        rtensor._dropin.internals.functional: For If While partitioned_call
    """,
    "python.ops.gradient_checker_v2": "rtensor._dropin.internals.gradient_checks: compute_gradient max_error",
    "python.ops.gradients": """
        rtensor: AggregationMethod GradientTape UnconnectedGradients custom_gradient gradients hessians
    """,
    "python.ops.gradients_impl": """
        rtensor: UnconnectedGradients dtypes gradients hessians
        rtensor._dropin.internals.differentiation: _hessian_vector_product=hessian_vector_product
    """,
    "python.ops.histogram_ops": "rtensor: histogram_fixed_width histogram_fixed_width_bins",
    "python.ops.image_ops": """
        rtensor: dtypes nn
        rtensor.image: ResizeMethod ResizeMethodV1=ResizeMethod adjust_brightness adjust_contrast adjust_gamma
        adjust_hue adjust_saturation central_crop convert_image_dtype crop_and_resize crop_and_resize_v1=crop_and_resize
        crop_to_bounding_box decode_and_crop_jpeg decode_bmp decode_gif decode_image decode_jpeg decode_png
        draw_bounding_boxes encode_jpeg encode_png extract_jpeg_shape flip_left_right flip_up_down grayscale_to_rgb
        hsv_to_rgb image_gradients is_jpeg non_max_suppression non_max_suppression_padded pad_to_bounding_box
        per_image_standardization psnr random_brightness random_contrast random_flip_left_right random_flip_up_down
        random_hue random_saturation resize_area resize_bicubic resize_bilinear resize_image_with_crop_or_pad
        resize_image_with_pad_v1=resize_image_with_pad resize_images resize_nearest_neighbor rgb_to_grayscale rgb_to_hsv
        rgb_to_yiq rgb_to_yuv rot90 sample_distorted_bounding_box sobel_edges ssim ssim_multiscale total_variation
        transpose yiq_to_rgb yuv_to_rgb
        rtensor.raw_ops: AdjustContrastv2 AdjustHue AdjustSaturation CropAndResize DecodeBmp DecodeGif DecodeJpeg
        DecodePng EncodeJpeg EncodePng HSVToRGB NonMaxSuppression NonMaxSuppressionV2 NonMaxSuppressionV3 RGBToHSV
        ResizeArea ResizeBicubic ResizeBicubicGrad ResizeBilinear ResizeBilinearGrad ResizeNearestNeighbor
        ResizeNearestNeighborGrad
    """,
    "python.ops.init_ops": """
        rtensor: Constant=constant_initializer GlorotNormal=glorot_normal_initializer
        GlorotUniform=glorot_uniform_initializer Ones=ones_initializer Orthogonal=orthogonal_initializer
        RandomNormal=random_normal_initializer RandomUniform=random_uniform_initializer
        TruncatedNormal=truncated_normal_initializer UniformUnitScaling=uniform_unit_scaling_initializer
        VarianceScaling=variance_scaling_initializer Zeros=zeros_initializer constant_initializer dtypes
        glorot_normal_initializer glorot_uniform_initializer ones_initializer orthogonal_initializer
        random_normal_initializer random_uniform_initializer truncated_normal_initializer
        uniform_unit_scaling_initializer variance_scaling_initializer zeros_initializer
        rtensor.keras.initializers: Initializer
        rtensor.contrib.framework: convolutional_delta_orthogonal convolutional_orthogonal_1d
        convolutional_orthogonal_2d convolutional_orthogonal_3d
        rtensor.initializers: Identity=identity he_normal he_uniform identity_initializer=identity lecun_normal
        lecun_uniform
    """,
    "python.ops.io_ops": """
        rtensor: FixedLengthRecordReader IdentityReader ReaderBase TFRecordReader TextLineReader WholeFileReader dtypes
        matching_files python_io read_file write_file
        rtensor.raw_ops: FixedLengthRecordReaderV2 IdentityReaderV2 MatchingFiles MergeV2Checkpoints ReadFile
        ReaderNumRecordsProducedV2 ReaderNumWorkUnitsCompletedV2 ReaderReadUpToV2 ReaderReadV2 ReaderResetV2 RestoreV2
        SaveSlices SaveV2 ShardedFilename TFRecordReaderV2 TextLineReaderV2 WholeFileReaderV2 WriteFile
        rtensor._dropin.internals.generated: restore_v2 save_v2
    """,
    "python.ops.linalg.linear_operator": "rtensor.linalg: LinearOperator",
    "python.ops.linalg.linear_operator_addition": "rtensor._engine.linear_operators.algebra: add_operators",
    "python.ops.linalg.linear_operator_util": """
        rtensor._engine.linear_operators.batches: broadcast_matrix_batch_dims cholesky_solve_with_broadcast
        matrix_solve_with_broadcast matrix_triangular_solve_with_broadcast
    """,
    "python.ops.linalg_ops": """
        rtensor: cholesky cholesky_solve dtypes eye matrix_determinant matrix_inverse matrix_solve matrix_solve_ls
        matrix_triangular_solve norm qr self_adjoint_eig self_adjoint_eigvals svd
        rtensor.linalg: log_matrix_determinant=slogdet lu
        rtensor.raw_ops: Cholesky LogMatrixDeterminant Lu MatrixDeterminant MatrixExponential MatrixInverse MatrixSolve
        MatrixSolveLs MatrixTriangularSolve Qr SelfAdjointEigV2 Svd
    """,
    "python.ops.list_ops": "",
    "python.ops.logging_ops": """
        rtensor: Assert Print dtypes nest print_v2=print
        rtensor.raw_ops: AudioSummaryV2 HistogramSummary ImageSummary MergeSummary PrintV2 ScalarSummary TensorSummaryV2
    """,
    "python.ops.lookup_ops": """
        rtensor: compat dtypes tables_initializer
        rtensor.contrib.lookup: FastHashSpec HashTable HasherSpec KeyValueTensorInitializer TextFileIndex
        TextFileInitializer index_table_from_file index_table_from_tensor index_to_string_table_from_file
        index_to_string_table_from_tensor
        rtensor.raw_ops: HashTableV2 InitializeTableFromTextFileV2 LookupTableExportV2 LookupTableFindV2
        LookupTableImportV2 LookupTableSizeV2
        rtensor.lookup: StaticHashTableV1=StaticHashTable StaticVocabularyTableV1=StaticVocabularyTable
    """,
    "python.ops.losses.losses": """
        rtensor: dtypes nn
        rtensor.losses: Reduction absolute_difference add_loss compute_weighted_loss cosine_distance get_losses
        get_regularization_loss get_regularization_losses get_total_loss hinge_loss huber_loss log_loss
        mean_pairwise_squared_error mean_squared_error sigmoid_cross_entropy softmax_cross_entropy
        sparse_softmax_cross_entropy
    """,
    "python.ops.map_fn": "rtensor: map_fn",
    "python.ops.math_ops": """
        rtensor: abs accumulate_n acos acosh add add_n angle arg_max arg_min argmax argmin asin asinh atan atan2 atanh
        betainc bincount bincount_v1=bincount cast ceil compat complex conj cos cosh count_nonzero cross cumprod cumsum
        digamma div div_no_nan divide dtypes equal erf erfc exp expm1 floor floor_div floor_mod=floormod floordiv
        floormod graph_util greater greater_equal igamma igammac imag is_finite is_inf is_nan less less_equal lgamma
        lin_space linspace log log1p log_sigmoid logging logical_and logical_not logical_or logical_xor matmul maximum
        minimum mod multiply neg=negative negative nest not_equal polygamma pow range real real_div=realdiv realdiv
        reciprocal reduce_all reduce_all_v1=reduce_all reduce_any reduce_any_v1=reduce_any reduce_logsumexp
        reduce_logsumexp_v1=reduce_logsumexp reduce_max reduce_max_v1=reduce_max reduce_mean reduce_mean_v1=reduce_mean
        reduce_min reduce_min_v1=reduce_min reduce_prod reduce_prod_v1=reduce_prod reduce_sum reduce_sum_v1=reduce_sum
        rint round rsqrt saturate_cast scalar_mul segment_max segment_mean segment_min segment_prod segment_sum sigmoid
        sign sin sinh sparse_segment_mean sparse_segment_sqrt_n sparse_segment_sum sqrt square squared_difference
        subtract tan tanh tensordot to_complex128 to_complex64 to_double to_float to_int32 to_int64 trace truediv
        truncate_div=truncatediv truncate_mod=truncatemod truncatediv truncatemod unsorted_segment_max
        unsorted_segment_mean unsorted_segment_min unsorted_segment_prod unsorted_segment_sqrt_n unsorted_segment_sum
        zeta
        rtensor.math: bessel_i0e bessel_i1e multiply_no_nan next_after=nextafter nextafter polyval reciprocal_no_nan
        reduce_euclidean_norm reduce_std reduce_variance xdivy xlogy
        rtensor._dropin.internals.generated: approximate_equal sparse_segment_mean_grad
        sparse_segment_mean_with_num_segments sparse_segment_sqrt_n_grad sparse_segment_sqrt_n_with_num_segments
        sparse_segment_sum_with_num_segments
        rtensor.linalg: matvec
        rtensor._engine.ops.array_helpers: reduced_shape
        rtensor._dropin.internals.differentiation: _as_indexed_slices=as_indexed_slices
        rtensor.raw_ops: Abs AccumulateNV2 Acos Acosh Add AddN AddV2 All Angle Any ArgMax ArgMin Asin Asinh Atan Atan2
        Atanh BatchMatMul BatchMatMulV2 BesselI0e BesselI1e Betainc Bincount Bucketize Cast Ceil Complex ComplexAbs Conj
        Cos Cosh Cross Cumprod Cumsum Digamma Div DivNoNan Equal Erf Erfc EuclideanNorm Exp Expm1 Floor FloorDiv
        FloorMod Greater GreaterEqual HistogramFixedWidth Igamma IgammaGradA Igammac Imag Inv InvGrad IsFinite IsInf
        IsNan Less LessEqual Lgamma LinSpace Log Log1p LogicalAnd LogicalNot LogicalOr MatMul Max Maximum Mean Min
        Minimum Mod Mul MulNoNan Neg NextAfter NotEqual Polygamma Pow Prod Range Real RealDiv Reciprocal ReciprocalGrad
        Rint Round Rsqrt RsqrtGrad SegmentMax SegmentMean SegmentMin SegmentProd SegmentSum Select SelectV2 Sigmoid
        SigmoidGrad Sign Sin Sinh SparseSegmentMean SparseSegmentMeanGrad SparseSegmentMeanWithNumSegments
        SparseSegmentSqrtN SparseSegmentSqrtNGrad SparseSegmentSqrtNWithNumSegments SparseSegmentSum
        SparseSegmentSumWithNumSegments Sqrt SqrtGrad Square SquaredDifference Sub Sum Tan Tanh TanhGrad TruncateDiv
        TruncateMod UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd UnsortedSegmentSum Xdivy Xlogy Zeta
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
    "python.ops.nn": f"""
        rtensor: dtypes graph_util logging nest
        rtensor.nn: all_candidate_sampler atrous_conv2d atrous_conv2d_transpose avg_pool avg_pool1d avg_pool2d
        avg_pool3d avg_pool_v2 batch_norm_with_global_normalization batch_normalization bias_add
        bidirectional_dynamic_rnn compute_accidental_hits conv1d conv1d_transpose conv2d conv2d_backprop_filter
        conv2d_backprop_input conv2d_transpose conv3d conv3d_transpose conv3d_v1=conv3d conv_transpose convolution crelu
        ctc_beam_search_decoder ctc_beam_search_decoder_v2 ctc_greedy_decoder ctc_loss depthwise_conv2d
        depthwise_conv2d_native depthwise_conv2d_native_backprop_filter depthwise_conv2d_native_backprop_input
        dilation2d dilation2d_v1=dilation2d dropout dynamic_rnn elu embedding_lookup embedding_lookup_sparse erosion2d
        fixed_unigram_candidate_sampler fused_batch_norm in_top_k l2_loss l2_normalize leaky_relu
        local_response_normalization log_poisson_loss log_softmax log_uniform_candidate_sampler lrn max_pool max_pool1d
        max_pool2d max_pool3d max_pool_v2 max_pool_with_argmax_v1=max_pool_with_argmax moments nce_loss
        normalize_moments pool raw_rnn relu relu6 relu_layer rnn_cell safe_embedding_lookup_sparse sampled_softmax_loss
        selu separable_conv2d sigmoid sigmoid_cross_entropy_with_logits softmax softmax_cross_entropy_with_logits
        softmax_cross_entropy_with_logits_v2
        softmax_cross_entropy_with_logits_v2_helper=softmax_cross_entropy_with_logits_v2 softplus softsign
        sparse_softmax_cross_entropy_with_logits static_rnn sufficient_statistics swish tanh top_k
        uniform_candidate_sampler weighted_cross_entropy_with_logits weighted_moments xw_plus_b zero_fraction
        rtensor.linalg: normalize
        {_RAW_NN_OPS}
    """,
    "python.ops.nn_impl": """
        rtensor: dtypes
        rtensor.nn: batch_norm_with_global_normalization batch_normalization depthwise_conv2d fused_batch_norm
        l2_normalize log_poisson_loss moments nce_loss normalize_moments relu_layer sampled_softmax_loss
        separable_conv2d sigmoid_cross_entropy_with_logits sufficient_statistics swish
        weighted_cross_entropy_with_logits weighted_moments zero_fraction
        rtensor.compat.v2.nn: l2_normalize_v2=l2_normalize moments_v2=moments nce_loss_v2=nce_loss
        sampled_softmax_loss_v2=sampled_softmax_loss
        rtensor.nn._sampled_losses: _compute_sampled_logits=compute_sampled_logits
        rtensor.linalg: normalize
    """,
    "python.ops.nn_ops": f"""
        rtensor: dtypes graph_util logging
        rtensor.nn.dilation: Convolution
        rtensor.nn: atrous_conv2d atrous_conv2d_transpose avg_pool avg_pool1d avg_pool2d avg_pool3d avg_pool_v2 bias_add
        conv1d conv1d_transpose conv2d conv2d_backprop_filter conv2d_backprop_input conv2d_transpose conv3d
        conv3d_transpose conv3d_v1=conv3d conv_transpose convolution crelu depthwise_conv2d_native
        depthwise_conv2d_native_backprop_filter depthwise_conv2d_native_backprop_input dilation2d
        dilation2d_v1=dilation2d dropout elu erosion2d in_top_k l2_loss leaky_relu local_response_normalization
        log_softmax lrn max_pool max_pool1d max_pool2d max_pool3d max_pool_v2
        max_pool_with_argmax_v1=max_pool_with_argmax pool relu relu6 selu softmax softmax_cross_entropy_with_logits
        softmax_cross_entropy_with_logits_v2
        softmax_cross_entropy_with_logits_v2_helper=softmax_cross_entropy_with_logits_v2 softplus softsign
        sparse_softmax_cross_entropy_with_logits top_k xw_plus_b
        rtensor._dropin.internals.generated: data_format_dim_map data_format_vec_permute max_pool_with_argmax
        rtensor.compat.v2.nn: conv1d_v2=conv1d conv2d_transpose_v2=conv2d_transpose conv2d_v2=conv2d
        conv3d_transpose_v2=conv3d_transpose convolution_v2=convolution dropout_v2=dropout log_softmax_v2=log_softmax
        softmax_v2=softmax
        {_RAW_NN_OPS}
        rtensor._dropin.internals.generated: conv3d_backprop_filter_v2 conv3d_backprop_input_v2
        rtensor._dropin.functions: Convolution
    """,
    "python.ops.parallel_for.control_flow_ops": "rtensor._engine.control.mapping: pfor vectorized_map",
    "python.ops.parallel_for.gradients": "rtensor._engine.control.mapping: batch_jacobian jacobian",
    "python.ops.parsing_ops": """
        rtensor: FixedLenFeature FixedLenSequenceFeature VarLenFeature decode_compressed decode_csv decode_json_example
        decode_raw_v1=decode_raw dtypes parse_example parse_single_example parse_single_sequence_example parse_tensor
        serialize_tensor string_to_number
        rtensor.io: SparseFeature parse_sequence_example
        rtensor._engine.ops.string_parts: decode_raw=decode_raw_v2
        rtensor.raw_ops: DecodeCSV DecodeCompressed DecodeJSONExample DecodePaddedRaw DecodeRaw ParseTensor
        SerializeTensor StringToNumber
    """,
    "python.ops.random_ops": """
        rtensor: dtypes multinomial random_crop random_gamma random_normal random_poisson random_shuffle random_uniform
        truncated_normal
        rtensor.distributions.truncated: parameterized_truncated_normal
        rtensor.raw_ops: Multinomial RandomGamma RandomGammaGrad RandomPoissonV2 RandomShuffle RandomStandardNormal
        RandomUniform RandomUniformInt TruncatedNormal
        rtensor.random: categorical
    """,
    "python.ops.resource_variable_ops": """
        rtensor._dropin.internals.variables: BaseResourceVariable=ResourceVariable ResourceVariable is_resource_variable
        rtensor.raw_ops: AssignAddVariableOp AssignSubVariableOp AssignVariableOp ReadVariableOp ResourceGather
        ResourceGatherNd ResourceScatterAdd ResourceScatterDiv ResourceScatterMax ResourceScatterMin ResourceScatterMul
        ResourceScatterSub ResourceScatterUpdate VarHandleOp VarIsInitializedOp VariableShape
        rtensor._dropin.internals.generated: assign_add_variable_op assign_sub_variable_op assign_variable_op
        read_variable_op resource_gather resource_gather_nd resource_scatter_add resource_scatter_div
        resource_scatter_max resource_scatter_min resource_scatter_mul resource_scatter_sub resource_scatter_update
        var_handle_op var_is_initialized_op
    """,
    "python.ops.rnn": """
        rtensor: dtypes nest
        rtensor.nn: bidirectional_dynamic_rnn dynamic_rnn raw_rnn rnn_cell_impl=rnn_cell static_bidirectional_rnn
        static_rnn
        rtensor.nn.time_steps: _transpose_batch_time=swap_time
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
        rtensor.nn.cell_base: LayerRNNCell _zero_state_tensors=zero_state_tensors
    """,
    "python.ops.script_ops": "rtensor: compat eager_py_func=py_function nest numpy_function py_func",
    "python.ops.sparse_ops": """
        rtensor: compat dtypes sparse_add sparse_concat sparse_fill_empty_rows sparse_maximum sparse_merge
        sparse_minimum sparse_reduce_max sparse_reduce_max_sparse sparse_reduce_sum sparse_reduce_sum_sparse
        sparse_reorder sparse_reset_shape sparse_reshape sparse_retain sparse_slice sparse_softmax sparse_split
        sparse_tensor_dense_matmul sparse_tensor_to_dense sparse_to_dense sparse_to_indicator sparse_transpose
        rtensor.sparse: from_dense sparse_cross=cross sparse_cross_hashed=cross_hashed sparse_expand_dims=expand_dims
        sparse_eye=eye
        rtensor._engine.ops.sparse_reductions: sparse_dense_cwise_add
        rtensor.raw_ops: SparseAdd SparseDenseCwiseDiv SparseDenseCwiseMul SparseFillEmptyRows SparseReorder
        SparseReshape SparseSoftmax SparseTensorDenseAdd SparseTensorDenseMatMul SparseToDense
        rtensor.math: unary_op=bessel_i1e
    """,
    "python.ops.special_math_ops": "rtensor: einsum lbeta logging rtensor.math: bessel_i0 bessel_i1",
    "python.ops.standard_ops": """
        rtensor: AUTO_REUSE AggregationMethod Assert Constant=constant_initializer FIFOQueue FixedLenFeature
        FixedLenSequenceFeature FixedLengthRecordReader GlorotNormal=glorot_normal_initializer
        GlorotUniform=glorot_uniform_initializer GradientTape IdentityReader Ones=ones_initializer
        Orthogonal=orthogonal_initializer PaddingFIFOQueue Print QueueBase RandomNormal=random_normal_initializer
        RandomShuffleQueue ReaderBase SparseFeature TFRecordReader TensorArray TextLineReader UnconnectedGradients
        UniformUnitScaling=uniform_unit_scaling_initializer VarLenFeature Variable VariableAggregation VariableScope
        VariableSynchronization VariableV1=Variable VarianceScaling=variance_scaling_initializer WholeFileReader
        Zeros=zeros_initializer abs accumulate_n acos acosh add add_check_numerics_ops add_n all_variables angle arg_max
        arg_min argmax argmin argsort as_string asin asinh assert_equal assert_greater assert_greater_equal
        assert_integer assert_less assert_less_equal assert_near assert_negative assert_non_negative assert_non_positive
        assert_none_equal assert_positive assert_proper_iterable assert_rank assert_rank_at_least assert_rank_in
        assert_same_float_dtype assert_scalar assert_type assign assign_add assign_sub atan atan2 atanh batch_gather
        batch_to_space batch_to_space_nd betainc bincount bincount_v1=bincount bitcast boolean_mask
        broadcast_dynamic_shape broadcast_static_shape broadcast_to case cast ceil check_numerics cholesky
        cholesky_solve clip_by_average_norm clip_by_global_norm clip_by_norm clip_by_value compat complex concat cond
        conj constant constant_initializer cos cosh count_nonzero count_up_to cross cumprod cumsum custom_gradient
        decode_base64 decode_compressed decode_csv decode_json_example decode_raw decode_raw_v1=decode_raw
        depth_to_space diag diag_part digamma div div_no_nan divide dtypes dynamic_partition dynamic_stitch
        edit_distance encode_base64 ensure_shape equal erf erfc exp expand_dims expm1 extract_image_patches eye fill
        floor floor_div floor_mod=floormod floordiv floormod foldl foldr gather gather_nd get_local_variable
        get_variable get_variable_scope global_norm global_variables global_variables_initializer
        glorot_normal_initializer glorot_uniform_initializer gradients graph_util greater greater_equal group
        guarantee_const hessians histogram_fixed_width histogram_fixed_width_bins identity identity_n igamma igammac
        imag initialize_all_variables initialize_local_variables initialize_variables invert_permutation is_finite
        is_inf is_nan is_non_decreasing is_numeric_tensor is_strictly_increasing is_variable_initialized lbeta less
        less_equal lgamma lin_space linspace local_variables local_variables_initializer log log1p log_sigmoid logging
        logical_and logical_not logical_or logical_xor make_template matching_files matmul matrix_band_part
        matrix_determinant matrix_diag matrix_diag_part matrix_inverse matrix_set_diag matrix_solve matrix_solve_ls
        matrix_transpose matrix_triangular_solve maximum meshgrid minimum mod model_variables moving_average_variables
        multinomial multiply neg=negative negative nest newaxis no_op no_regularizer norm not_equal one_hot ones
        ones_initializer ones_like orthogonal_initializer pad parallel_stack parse_example parse_single_example
        parse_single_sequence_example parse_tensor placeholder placeholder_with_default polygamma pow py_func python_io
        qr random_crop random_gamma random_normal random_normal_initializer random_poisson random_shuffle random_uniform
        random_uniform_initializer range rank read_file real real_div=realdiv realdiv reciprocal reduce_all
        reduce_all_v1=reduce_all reduce_any reduce_any_v1=reduce_any reduce_join reduce_logsumexp
        reduce_logsumexp_v1=reduce_logsumexp reduce_max reduce_max_v1=reduce_max reduce_mean reduce_mean_v1=reduce_mean
        reduce_min reduce_min_v1=reduce_min reduce_prod reduce_prod_v1=reduce_prod reduce_sum reduce_sum_v1=reduce_sum
        regex_replace repeat report_uninitialized_variables required_space_to_batch_paddings reshape reverse
        reverse_sequence reverse_v2 rint roll round rsqrt saturate_cast scalar_mul scan scatter_add scatter_div
        scatter_max scatter_min scatter_mul scatter_nd scatter_nd_add scatter_nd_sub scatter_nd_update scatter_sub
        scatter_update searchsorted segment_max segment_mean segment_min segment_prod segment_sum self_adjoint_eig
        self_adjoint_eigvals sequence_mask serialize_tensor setdiff1d shape shape_n sigmoid sign sin sinh size slice
        sort space_to_batch space_to_batch_nd space_to_depth sparse_add sparse_concat sparse_fill_empty_rows sparse_mask
        sparse_maximum sparse_merge sparse_minimum sparse_placeholder sparse_reduce_max sparse_reduce_max_sparse
        sparse_reduce_sum sparse_reduce_sum_sparse sparse_reorder sparse_reset_shape sparse_reshape sparse_retain
        sparse_segment_mean sparse_segment_sqrt_n sparse_segment_sum sparse_slice sparse_softmax sparse_split
        sparse_tensor_dense_matmul sparse_tensor_to_dense sparse_to_dense sparse_to_indicator sparse_transpose split
        sqrt square squared_difference squeeze stack stop_gradient strided_slice string_join string_split string_strip
        string_to_hash_bucket_fast string_to_number string_to_number_v1=string_to_number substr substr_deprecated=substr
        subtract svd tables_initializer tan tanh tensor_scatter_add tensor_scatter_sub tensor_scatter_update tensordot
        tile to_complex128 to_complex64 to_double to_float to_int32 to_int64 trace trainable_variables transpose truediv
        truncate_div=truncatediv truncate_mod=truncatemod truncated_normal truncated_normal_initializer truncatediv
        truncatemod tuple uniform_unit_scaling_initializer unique unique_with_counts unravel_index unsorted_segment_max
        unsorted_segment_mean unsorted_segment_min unsorted_segment_prod unsorted_segment_sqrt_n unsorted_segment_sum
        unstack variable_scope variables_initializer variance_scaling_initializer vectorized_map
        verify_tensor_all_finite where where_v2 while_loop write_file zeros zeros_initializer zeros_like zeta
        rtensor.math: bessel_i0 bessel_i0e bessel_i1 bessel_i1e multiply_no_nan next_after=nextafter nextafter polyval
        reciprocal_no_nan reduce_euclidean_norm reduce_std reduce_variance unary_op=bessel_i1e xdivy xlogy
        rtensor.raw_ops: Abs AccumulateNV2 Acos Acosh Add AddN AddV2 All Angle Any ArgMax ArgMin AsString Asin Asinh
        Atan Atan2 Atanh BatchMatMul BatchMatMulV2 BatchToSpace BatchToSpaceND BesselI0e BesselI1e Betainc Bincount
        Bitcast BroadcastArgs BroadcastGradientArgs BroadcastTo Bucketize Cast Ceil CheckNumerics Cholesky Complex
        ComplexAbs Concat ConcatOffset ConcatV2 Conj ConjugateTranspose Cos Cosh Cross Cumprod Cumsum DecodeBase64
        DecodeCSV DecodeCompressed DecodeJSONExample DecodePaddedRaw DecodeRaw DepthToSpace Diag DiagPart Digamma Div
        DivNoNan DynamicPartition DynamicStitch EditDistance EncodeBase64 EnsureShape Equal Erf Erfc EuclideanNorm Exp
        ExpandDims Expm1 ExtractImagePatches FIFOQueueV2 FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars
        FakeQuantWithMinMaxVarsPerChannel Fill FixedLengthRecordReaderV2 Floor FloorDiv FloorMod Gather GatherNd
        GatherV2 Greater GreaterEqual GuaranteeConst HistogramFixedWidth IdentityN IdentityReaderV2 Igamma IgammaGradA
        Igammac Imag Inv InvGrad InvertPermutation IsFinite IsInf IsNan Less LessEqual Lgamma LinSpace ListDiff Log
        Log1p LogMatrixDeterminant LogicalAnd LogicalNot LogicalOr LowerBound Lu MatMul MatchingFiles MatrixBandPart
        MatrixDeterminant MatrixDiag MatrixDiagPart MatrixExponential MatrixInverse MatrixSetDiag MatrixSolve
        MatrixSolveLs MatrixTriangularSolve Max Maximum Mean MergeV2Checkpoints Min Minimum MirrorPad MirrorPadGrad Mod
        Mul MulNoNan Multinomial Neg NextAfter NotEqual OneHot OnesLike Pack Pad PadV2 PaddingFIFOQueueV2
        ParallelDynamicStitch ParseTensor Placeholder PlaceholderV2 PlaceholderWithDefault Polygamma Pow PreventGradient
        Prod Qr QueueCloseV2 QueueDequeueManyV2 QueueDequeueUpToV2 QueueDequeueV2 QueueEnqueueManyV2 QueueEnqueueV2
        QueueIsClosedV2 QueueSizeV2 RandomGamma RandomGammaGrad RandomPoissonV2 RandomShuffle RandomShuffleQueueV2
        RandomStandardNormal RandomUniform RandomUniformInt Range Rank ReadFile ReaderNumRecordsProducedV2
        ReaderNumWorkUnitsCompletedV2 ReaderReadUpToV2 ReaderReadV2 ReaderResetV2 Real RealDiv Reciprocal ReciprocalGrad
        ReduceJoin RefIdentity Reshape ResourceStridedSliceAssign RestoreV2 Reverse ReverseSequence ReverseV2 Rint Round
        Rsqrt RsqrtGrad SaveSlices SaveV2 ScatterNd ScatterNdNonAliasingAdd SegmentMax SegmentMean SegmentMin
        SegmentProd SegmentSum Select SelectV2 SelfAdjointEigV2 SerializeTensor Shape ShapeN ShardedFilename Sigmoid
        SigmoidGrad Sign Sin Sinh Size Slice Snapshot SpaceToBatch SpaceToBatchND SpaceToDepth SparseAdd
        SparseDenseCwiseDiv SparseDenseCwiseMul SparseFillEmptyRows SparseReorder SparseReshape SparseSegmentMean
        SparseSegmentMeanGrad SparseSegmentMeanWithNumSegments SparseSegmentSqrtN SparseSegmentSqrtNGrad
        SparseSegmentSqrtNWithNumSegments SparseSegmentSum SparseSegmentSumWithNumSegments SparseSoftmax
        SparseTensorDenseAdd SparseTensorDenseMatMul SparseToDense Split SplitV Sqrt SqrtGrad Square SquaredDifference
        Squeeze StaticRegexFullMatch StaticRegexReplace StopGradient StridedSlice StridedSliceAssign StridedSliceGrad
        StringFormat StringJoin StringLength StringLower StringSplit StringSplitV2 StringStrip StringToHashBucketFast
        StringToNumber StringUpper Sub Substr Sum Svd TFRecordReaderV2 Tan Tanh TanhGrad TensorScatterAdd
        TensorScatterSub TensorScatterUpdate TextLineReaderV2 Tile Transpose TruncateDiv TruncateMod TruncatedNormal
        Unique UniqueWithCounts Unpack UnravelIndex UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd
        UnsortedSegmentSum UpperBound Where WholeFileReaderV2 WriteFile Xdivy Xlogy ZerosLike Zeta
        rtensor.initializers: Identity=identity he_normal he_uniform identity_initializer=identity lecun_normal
        lecun_uniform
        rtensor.image: extract_image_patches_v2=extract_patches
        rtensor.debugging: assert_shapes
        rtensor.linalg: log_matrix_determinant=slogdet lu matvec
        rtensor.io: parse_sequence_example
        rtensor.random: categorical stateless_categorical stateless_multinomial stateless_random_normal=stateless_normal
        stateless_random_uniform=stateless_uniform stateless_truncated_normal
        rtensor.sparse: from_dense sparse_cross=cross sparse_cross_hashed=cross_hashed sparse_expand_dims=expand_dims
        sparse_eye=eye
        rtensor.strings: regex_full_match string_format=format string_length=length string_lower=lower
        string_upper=upper
    """,
    "python.ops.state_ops": """
        rtensor: Variable assign assign_add assign_sub batch_scatter_update count_up_to is_variable_initialized
        scatter_add scatter_div scatter_max scatter_min scatter_mul scatter_nd_add scatter_nd_sub scatter_nd_update
        scatter_sub scatter_update
        rtensor.raw_ops: Assign AssignAdd AssignSub CountUpTo IsVariableInitialized ResourceCountUpTo
        ResourceScatterNdAdd ResourceScatterNdSub ResourceScatterNdUpdate ScatterAdd ScatterDiv ScatterMax ScatterMin
        ScatterMul ScatterNdAdd ScatterNdSub ScatterNdUpdate ScatterSub ScatterUpdate VariableV2
    """,
    "python.ops.string_ops": """
        rtensor: as_string decode_base64 dtypes encode_base64 reduce_join regex_replace string_join string_split
        string_strip string_to_hash_bucket_fast string_to_number string_to_number_v1=string_to_number substr
        substr_deprecated=substr
        rtensor.strings: regex_full_match string_format=format string_length=length string_lower=lower
        string_upper=upper
        rtensor.raw_ops: AsString DecodeBase64 EncodeBase64 ReduceJoin StaticRegexFullMatch StaticRegexReplace
        StringFormat StringJoin StringLength StringLower StringSplit StringSplitV2 StringStrip StringToHashBucketFast
        StringUpper Substr
    """,
    "python.ops.summary_ops_v2": """
        rtensor.contrib.summary: SummaryWriter always_record_summaries audio create_file_writer eval_dir flush generic
        graph histogram image initialize never_record_summaries record_summaries_every_n_global_steps scalar
        should_record_summaries summary_writer_initializer_op
        rtensor.compat.v2.summary: create_file_writer_v2=create_file_writer create_noop_writer record_if write
        rtensor.compat.v2.summary.experimental: get_step set_step summary_scope write_raw_pb
        rtensor.summary: all_v2_summary_ops
    """,
    "python.ops.template": "rtensor: make_template rtensor._engine.variables.scopes: Template",
    "python.ops.tensor_array_ops": "rtensor: TensorArray dtypes logging",
    "python.ops.unconnected_gradients": "rtensor: UnconnectedGradients",
    "python.ops.variable_scope": """
        rtensor: AUTO_REUSE VariableAggregation VariableScope VariableSynchronization disable_resource_variables dtypes
        enable_resource_variables get_local_variable get_variable get_variable_scope logging no_regularizer
        resource_variables_enabled variable=Variable variable_creator_scope
        variable_creator_scope_v1=variable_creator_scope variable_scope
        rtensor._dropin.internals.variables: _pure_variable_scope=pure_variable_scope
        rtensor.contrib.eager: EagerVariableStore
        rtensor._engine.variables.partitioned: _PartitionInfo=PartitionInfo
        rtensor._engine.variables.sharing: _VariableStore=VariableStore _get_default_variable_store=current_store
    """,
    "python.ops.variables": """
        rtensor: VariableAggregation VariableAggregationV2=VariableAggregation VariableSynchronization
        VariableV1=Variable all_variables assert_variables_initialized compat dtypes global_variables
        global_variables_initializer initialize_all_variables initialize_local_variables initialize_variables
        is_variable_initialized local_variables local_variables_initializer logging model_variables
        moving_average_variables report_uninitialized_variables trainable_variables variables_initializer
        rtensor._dropin.internals.variables: RefVariable
        rtensor._engine.variables.partitioned: PartitionedVariable
        rtensor._engine.variables.version_2: Variable=VariableV2
    """,
    "python.ops.weights_broadcast_ops": "rtensor.nn.weights: assert_broadcastable=check_weights broadcast_weights",
    "python.ops.while_v2": "rtensor._dropin.internals.functional: while_loop=while_v2",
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
        Benchmark
    """,
    "python.platform.tf_logging": """
        rtensor: get_logger
        rtensor.logging: DEBUG ERROR FATAL INFO WARN debug error fatal flush get_verbosity info log log_every_n
        log_first_n log_if set_verbosity vlog warn warning
    """,
    "python.pywrap_tensorflow": """
        rtensor.train: NewCheckpointReader
        rtensor._dropin.internals.constants: TF_TryEvaluateConstant_wrapper=try_evaluate_constant
        rtensor._dropin.internals.events: EventsWriter
    """,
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
    "python.saved_model.nested_structure_coder": "",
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
    "python.tf2": "rtensor._dropin.internals.context: enabled=is_v2_enabled",
    "python.tools.freeze_graph": "rtensor: MetaGraphDef app gfile graph_util rtensor._dropin.freezing: freeze_graph",
    "python.tools.inspect_checkpoint": "rtensor: app flags rtensor._dropin.functions: print_tensors_in_checkpoint_file",
    "python.tpu.ops.tpu_ops": "",
    "python.tpu.tpu_config": "rtensor.contrib.tpu: InputPipelineConfig RunConfig TPUConfig",
    "python.tpu.tpu_estimator": "rtensor.contrib.tpu: TPUEstimator TPUEstimatorSpec",
    "python.tpu.tpu_feed": "",
    "python.tpu.tpu_function": "rtensor._dropin.internals.tpus: get_tpu_context",
    "python.training.adadelta": "rtensor.train: AdadeltaOptimizer",
    "python.training.adagrad": "rtensor.train: AdagradOptimizer",
    "python.training.adam": "rtensor.train: AdamOptimizer",
    "python.training.basic_session_run_hooks": """
        rtensor: SessionLog Summary dtypes errors gfile logging
        rtensor.train: CheckpointSaverHook CheckpointSaverListener FeedFnHook FinalOpsHook GlobalStepWaiterHook
        LoggingTensorHook ProfilerHook
        NanLossDuringTrainingError NanTensorHook SecondOrStepTimer SessionRunArgs StepCounterHook StopAtStepHook
        SummarySaverHook
        rtensor.summary: SummaryWriterCache=FileWriterCache
    """,
    "python.training.checkpoint_management": """
        rtensor.train: CheckpointManager checkpoint_exists generate_checkpoint_state_proto get_checkpoint_mtimes
        get_checkpoint_state latest_checkpoint remove_checkpoint update_checkpoint_state
        rtensor._dropin.functions: meta_graph_filename
    """,
    "python.training.checkpoint_utils": """
        rtensor: gfile logging
        rtensor.train: init_from_checkpoint list_variables load_checkpoint load_variable
        rtensor.train.evaluation: checkpoints_iterator wait_for_new_checkpoint
    """,
    "python.training.coordinator": "rtensor: compat errors logging rtensor.train: Coordinator",
    "python.training.evaluation": """
        rtensor.train.evaluation: _StopAfterNEvalsHook=StopAfterNEvalsHook _evaluate_once=evaluate_once
        _get_or_create_eval_step=get_or_create_eval_step
    """,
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
        rtensor._dropin.internals.hooked_sessions: _HookedSession=HookedSession
    """,
    "python.training.moving_averages": """
        rtensor: dtypes
        rtensor.train: ExponentialMovingAverage
        rtensor.train.moving_averages: assign_moving_average weighted_moving_average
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
    "python.training.server_lib": "rtensor.train: ClusterSpec Server",
    "python.training.session_run_hook": """
        rtensor.train: SessionRunArgs SessionRunContext SessionRunHook SessionRunValues
    """,
    "python.training.supervisor": "rtensor: SessionLog Summary dtypes logging rtensor.train: Supervisor",
    "python.training.sync_replicas_optimizer": "rtensor.train: SyncReplicasOptimizer",
    "python.training.tracking.base": """
        rtensor._dropin.internals.tracking: no_automatic_dependency_tracking_scope
        rtensor.train.object_graphs: Trackable=Holder
    """,
    "python.training.tracking.data_structures": "rtensor._engine.variables.module: NoDependency",
    "python.training.tracking.tracking": "rtensor.train.object_graphs: AutoTrackable=Holder",
    "python.training.tracking.util": "rtensor.train: CheckpointV1=Checkpoint",
    "python.training.training": """
        rtensor: dtypes errors logging summary
        rtensor.train: AdadeltaOptimizer AdagradDAOptimizer AdagradOptimizer AdamOptimizer BytesList Checkpoint
        CheckpointSaverHook CheckpointSaverListener ChiefSessionCreator ClusterSpec Coordinator Example
        ExponentialMovingAverage Feature FeatureList FeatureLists Features FeedFnHook FinalOpsHook FloatList
        FtrlOptimizer GradientDescentOptimizer Int64List LoggingTensorHook MomentumOptimizer MonitoredSession
        MonitoredTrainingSession NanLossDuringTrainingError NanTensorHook NewCheckpointReader Optimizer
        ProximalAdagradOptimizer ProximalGradientDescentOptimizer QueueRunner RMSPropOptimizer Saver SaverDef Scaffold
        SecondOrStepTimer SequenceExample Server SessionCreator SessionRunArgs SessionRunContext SessionRunHook
        SessionRunValues SingularMonitoredSession StepCounterHook StopAtStepHook SummarySaverHook Supervisor
        WorkerSessionCreator add_queue_runner assert_global_step batch batch_join checkpoint_exists cosine_decay
        cosine_decay_restarts create_global_step exponential_decay export_meta_graph generate_checkpoint_state_proto
        get_checkpoint_mtimes get_checkpoint_state get_global_step get_or_create_global_step global_step
        import_meta_graph init_from_checkpoint input_producer inverse_time_decay latest_checkpoint limit_epochs
        linear_cosine_decay list_variables load_checkpoint load_variable match_filenames_once natural_exp_decay
        noisy_linear_cosine_decay piecewise_constant polynomial_decay queue_runner range_input_producer
        replica_device_setter shuffle_batch shuffle_batch_join slice_input_producer start_queue_runners
        string_input_producer summary_iterator update_checkpoint_state write_graph
    """,
    "python.training.training_util": """
        rtensor: dtypes logging
        rtensor.train: assert_global_step create_global_step get_global_step get_or_create_global_step global_step
        write_graph
    """,
    "python.training.warm_starting_util": "rtensor.train: VocabInfo warm_start",
    "python.util.all_util": "rtensor._dropin.internals.exports: make_all remove_undocumented reveal_undocumented",
    "python.util.compat": """
        rtensor.compat: as_bytes as_str as_str_any as_text bytes_or_text_types complex_types integral_types path_to_str
        real_types
    """,
    "python.util.deprecation": """
        rtensor: logging
        rtensor._dropin.internals.deprecation: deprecated deprecated_arg_values deprecated_args
        deprecated_argument_lookup deprecated_endpoints rewrite_argument_docstring silence
    """,
    "python.util.dispatch": """
        rtensor._dropin.internals.dispatch: OpDispatcher add_dispatch_list add_dispatch_support dispatch
        dispatch_for_types
    """,
    "python.util.function_utils": "rtensor._dropin.internals.inspection: fn_args has_kwargs",
    "python.util.lazy_loader": "rtensor._dropin.internals.exports: LazyLoader",
    "python.util.nest": """
        rtensor.nest: assert_same_structure flatten flatten_up_to is_nested is_sequence map_structure
        map_structure_up_to pack_sequence_as
        rtensor._dropin.internals.structures: _is_namedtuple=is_namedtuple get_traverse_shallow_structure
        rtensor._engine.core.nest: assert_shallow_structure flatten_dict_items flatten_with_joined_string_paths
        flatten_with_tuple_paths map_structure_with_paths map_structure_with_tuple_paths yield_flat_paths
    """,
    "python.util.tf_contextlib": "rtensor._dropin.internals.decorators: contextmanager",
    "python.util.tf_decorator": "rtensor._dropin.internals.decorators: TFDecorator make_decorator unwrap",
    "python.util.tf_export": "rtensor._dropin.internals.exports: api_export estimator_export keras_export tf_export",
    "python.util.tf_inspect": """
        inspect: FullArgSpec currentframe getdoc getframeinfo getmembers getmodule getmro stack
        rtensor._dropin.internals.inspection: ArgSpec getargspec getcallargs getfile getfullargspec getsource
        getsourcefile getsourcelines isbuiltin isclass isframe isfunction isgenerator isgeneratorfunction ismethod
        ismodule isroutine
        _inspect=inspect
    """,
}
