"""The messages that hold the settings of each type of layer. Fields from 9001 on are those of forks."""

from rtensor._formats.protos.schema import declare, enum, message

_ENGINE = enum("Engine", DEFAULT=0, CAFFE=1, CUDNN=2)

SETTINGS = declare(
    message("BlobShape", "repeated int64 dim = 1 [packed = true]"),
    message(
        "FillerParameter", enum("VarianceNorm", FAN_IN=0, FAN_OUT=1, AVERAGE=2), "string type = 1 [default = constant]",
        "float value = 2", "float min = 3", "float max = 4 [default = 1]", "float mean = 5",
        "float std = 6 [default = 1]", "int32 sparse = 7 [default = -1]",
        "VarianceNorm variance_norm = 8 [default = FAN_IN]",
    ),
    message(
        "TransformationParameter", "float scale = 1 [default = 1]", "bool mirror = 2", "uint32 crop_size = 3",
        "string mean_file = 4", "repeated float mean_value = 5", "bool force_color = 6", "bool force_gray = 7",
    ),
    message(
        "LossParameter", enum("NormalizationMode", FULL=0, VALID=1, BATCH_SIZE=2, NONE=3), "int32 ignore_label = 1",
        "bool normalize = 2", "NormalizationMode normalization = 3 [default = VALID]",
        "bool weight_by_label_freqs = 9001", "repeated float class_weighting = 9002",
    ),
    message(
        "AccuracyParameter", "uint32 top_k = 1 [default = 1]", "int32 axis = 2 [default = 1]", "int32 ignore_label = 3",
    ),
    message("ArgMaxParameter", "bool out_max_val = 1", "uint32 top_k = 2 [default = 1]", "int32 axis = 3"),
    message(
        "BatchNormParameter", "bool use_global_stats = 1", "float moving_average_fraction = 2 [default = 0.999]",
        "float eps = 3 [default = 1e-05]",
    ),
    message(
        "BiasParameter", "int32 axis = 1 [default = 1]", "int32 num_axes = 2 [default = 1]",
        "FillerParameter filler = 3",
    ),
    message("ClipParameter", "required float min = 1", "required float max = 2"),
    message("ConcatParameter", "uint32 concat_dim = 1 [default = 1]", "int32 axis = 2 [default = 1]"),
    message("ContrastiveLossParameter", "float margin = 1 [default = 1]", "bool legacy_version = 2"),
    message(
        "ConvolutionParameter", _ENGINE, "uint32 num_output = 1", "bool bias_term = 2 [default = true]",
        "repeated uint32 pad = 3", "repeated uint32 kernel_size = 4", "uint32 group = 5 [default = 1]",
        "repeated uint32 stride = 6", "FillerParameter weight_filler = 7", "FillerParameter bias_filler = 8",
        "uint32 pad_h = 9", "uint32 pad_w = 10", "uint32 kernel_h = 11", "uint32 kernel_w = 12", "uint32 stride_h = 13",
        "uint32 stride_w = 14", "Engine engine = 15", "int32 axis = 16 [default = 1]", "bool force_nd_im2col = 17",
        "repeated uint32 dilation = 18",
    ),
    message("CropParameter", "int32 axis = 1 [default = 2]", "repeated uint32 offset = 2"),
    message(
        "DataParameter", enum("DB", LEVELDB=0, LMDB=1), "string source = 1", "float scale = 2 [default = 1]",
        "string mean_file = 3", "uint32 batch_size = 4", "uint32 crop_size = 5", "bool mirror = 6",
        "uint32 rand_skip = 7", "DB backend = 8 [default = LEVELDB]", "bool force_encoded_color = 9",
        "uint32 prefetch = 10 [default = 4]",
    ),
    message(
        "DropoutParameter", "float dropout_ratio = 1 [default = 0.5]", "bool scale_train = 9001 [default = true]",
        "bool sample_weights_test = 9002",
    ),
    message(
        "DummyDataParameter", "repeated FillerParameter data_filler = 1", "repeated uint32 num = 2",
        "repeated uint32 channels = 3", "repeated uint32 height = 4", "repeated uint32 width = 5",
        "repeated BlobShape shape = 6",
    ),
    message(
        "EltwiseParameter", enum("EltwiseOp", PROD=0, SUM=1, MAX=2), "EltwiseOp operation = 1 [default = SUM]",
        "repeated float coeff = 2", "bool stable_prod_grad = 3 [default = true]",
    ),
    message("ELUParameter", "float alpha = 1 [default = 1]"),
    message(
        "EmbedParameter", "uint32 num_output = 1", "uint32 input_dim = 2", "bool bias_term = 3 [default = true]",
        "FillerParameter weight_filler = 4", "FillerParameter bias_filler = 5",
    ),
    message("ExpParameter", "float base = 1 [default = -1]", "float scale = 2 [default = 1]", "float shift = 3"),
    message("FlattenParameter", "int32 axis = 1 [default = 1]", "int32 end_axis = 2 [default = -1]"),
    message("HDF5DataParameter", "string source = 1", "uint32 batch_size = 2", "bool shuffle = 3"),
    message("HDF5OutputParameter", "string file_name = 1"),
    message("HingeLossParameter", enum("Norm", L1=1, L2=2), "Norm norm = 1 [default = L1]"),
    message(
        "ImageDataParameter", "string source = 1", "float scale = 2 [default = 1]", "string mean_file = 3",
        "uint32 batch_size = 4 [default = 1]", "uint32 crop_size = 5", "bool mirror = 6", "uint32 rand_skip = 7",
        "bool shuffle = 8", "uint32 new_height = 9", "uint32 new_width = 10", "bool is_color = 11 [default = true]",
        "string root_folder = 12",
    ),
    message("InfogainLossParameter", "string source = 1", "int32 axis = 2 [default = 1]"),
    message(
        "InnerProductParameter", "uint32 num_output = 1", "bool bias_term = 2 [default = true]",
        "FillerParameter weight_filler = 3", "FillerParameter bias_filler = 4", "int32 axis = 5 [default = 1]",
        "bool transpose = 6",
    ),
    message("InputParameter", "repeated BlobShape shape = 1"),
    message("LogParameter", "float base = 1 [default = -1]", "float scale = 2 [default = 1]", "float shift = 3"),
    message(
        "LRNParameter", enum("NormRegion", ACROSS_CHANNELS=0, WITHIN_CHANNEL=1), _ENGINE,
        "uint32 local_size = 1 [default = 5]", "float alpha = 2 [default = 1]", "float beta = 3 [default = 0.75]",
        "NormRegion norm_region = 4 [default = ACROSS_CHANNELS]", "float k = 5 [default = 1]", "Engine engine = 6",
    ),
    message(
        "MemoryDataParameter", "uint32 batch_size = 1", "uint32 channels = 2", "uint32 height = 3", "uint32 width = 4",
    ),
    message(
        "MVNParameter", "bool normalize_variance = 1 [default = true]", "bool across_channels = 2",
        "float eps = 3 [default = 1e-09]",
    ),
    message("ParameterParameter", "BlobShape shape = 1"),
    message(
        "PoolingParameter", enum("PoolMethod", MAX=0, AVE=1, STOCHASTIC=2), enum("RoundMode", CEIL=0, FLOOR=1), _ENGINE,
        "PoolMethod pool = 1 [default = MAX]", "uint32 kernel_size = 2", "uint32 stride = 3 [default = 1]",
        "uint32 pad = 4", "uint32 kernel_h = 5", "uint32 kernel_w = 6", "uint32 stride_h = 7", "uint32 stride_w = 8",
        "uint32 pad_h = 9", "uint32 pad_w = 10", "Engine engine = 11", "bool global_pooling = 12",
        "RoundMode round_mode = 13 [default = CEIL]", "bool ceil_mode = 9001 [default = true]",
    ),
    message("PowerParameter", "float power = 1 [default = 1]", "float scale = 2 [default = 1]", "float shift = 3"),
    message("PReLUParameter", "FillerParameter filler = 1", "bool channel_shared = 2"),
    message(
        "PythonParameter", "string module = 1", "string layer = 2", "string param_str = 3",
        "bool share_in_parallel = 4",
    ),
    message(
        "RecurrentParameter", "uint32 num_output = 1", "FillerParameter weight_filler = 2",
        "FillerParameter bias_filler = 3", "bool debug_info = 4", "bool expose_hidden = 5",
    ),
    message(
        "ReductionParameter", enum("ReductionOp", SUM=1, ASUM=2, SUMSQ=3, MEAN=4),
        "ReductionOp operation = 1 [default = SUM]", "int32 axis = 2", "float coeff = 3 [default = 1]",
    ),
    message("ReLUParameter", _ENGINE, "float negative_slope = 1", "Engine engine = 2"),
    message("ReshapeParameter", "BlobShape shape = 1", "int32 axis = 2", "int32 num_axes = 3 [default = -1]"),
    message(
        "ScaleParameter", "int32 axis = 1 [default = 1]", "int32 num_axes = 2 [default = 1]",
        "FillerParameter filler = 3", "bool bias_term = 4", "FillerParameter bias_filler = 5",
    ),
    message("SigmoidParameter", _ENGINE, "Engine engine = 1"),
    message(
        "SliceParameter", "uint32 slice_dim = 1 [default = 1]", "repeated uint32 slice_point = 2",
        "int32 axis = 3 [default = 1]",
    ),
    message("SoftmaxParameter", _ENGINE, "Engine engine = 1", "int32 axis = 2 [default = 1]"),
    message(
        "SPPParameter", enum("PoolMethod", MAX=0, AVE=1, STOCHASTIC=2), _ENGINE, "uint32 pyramid_height = 1",
        "PoolMethod pool = 2 [default = MAX]", "Engine engine = 6",
    ),
    message("SwishParameter", "float beta = 1 [default = 1]"),
    message("TanHParameter", _ENGINE, "Engine engine = 1"),
    message("ThresholdParameter", "float threshold = 1"),
    message("TileParameter", "int32 axis = 1 [default = 1]", "int32 tiles = 2"),
    message(
        "WindowDataParameter", "string source = 1", "float scale = 2 [default = 1]", "string mean_file = 3",
        "uint32 batch_size = 4", "uint32 crop_size = 5", "bool mirror = 6", "float fg_threshold = 7 [default = 0.5]",
        "float bg_threshold = 8 [default = 0.5]", "float fg_fraction = 9 [default = 0.25]", "uint32 context_pad = 10",
        "string crop_mode = 11 [default = warp]", "bool cache_images = 12", "string root_folder = 13",
    ),
    package="caffe", syntax="proto2",
)  # fmt: skip
