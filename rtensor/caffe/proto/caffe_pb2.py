"""The messages of Caffe 1.0, of its master branch and of its forks, with their defaults."""

from typing import TYPE_CHECKING, Any

from rtensor._engine.core.namespaces import declare_names
from rtensor._formats.protos.schema import declare, enum, message
from rtensor.caffe.proto._forks import FORK_FIELDS, FORK_SETTINGS
from rtensor.caffe.proto._settings import SETTINGS

TRAIN, TEST = 0, 1

_FILES = declare(
    enum("Phase", TRAIN=TRAIN, TEST=TEST),
    message(
        "BlobProto", "int32 num = 1", "int32 channels = 2", "int32 height = 3", "int32 width = 4",
        "repeated float data = 5 [packed = true]", "repeated float diff = 6 [packed = true]", "BlobShape shape = 7",
        "repeated double double_data = 8 [packed = true]", "repeated double double_diff = 9 [packed = true]",
    ),
    message("BlobProtoVector", "repeated BlobProto blobs = 1"),
    message(
        "Datum", "int32 channels = 1", "int32 height = 2", "int32 width = 3", "bytes data = 4", "int32 label = 5",
        "repeated float float_data = 6", "bool encoded = 7",
    ),
    message("NetState", "Phase phase = 1 [default = TEST]", "int32 level = 2", "repeated string stage = 3"),
    message(
        "NetStateRule", "Phase phase = 1", "int32 min_level = 2", "int32 max_level = 3", "repeated string stage = 4",
        "repeated string not_stage = 5",
    ),
    message(
        "ParamSpec", enum("DimCheckMode", STRICT=0, PERMISSIVE=1), "string name = 1", "DimCheckMode share_mode = 2",
        "float lr_mult = 3 [default = 1]", "float decay_mult = 4 [default = 1]",
    ),
    message(
        "LayerParameter", "string name = 1", "string type = 2", "repeated string bottom = 3", "repeated string top = 4",
        "repeated float loss_weight = 5", "repeated ParamSpec param = 6", "repeated BlobProto blobs = 7",
        "repeated NetStateRule include = 8", "repeated NetStateRule exclude = 9", "Phase phase = 10",
        "repeated bool propagate_down = 11", "TransformationParameter transform_param = 100",
        "LossParameter loss_param = 101", "AccuracyParameter accuracy_param = 102",
        "ArgMaxParameter argmax_param = 103", "ConcatParameter concat_param = 104",
        "ContrastiveLossParameter contrastive_loss_param = 105", "ConvolutionParameter convolution_param = 106",
        "DataParameter data_param = 107", "DropoutParameter dropout_param = 108",
        "DummyDataParameter dummy_data_param = 109", "EltwiseParameter eltwise_param = 110",
        "ExpParameter exp_param = 111", "HDF5DataParameter hdf5_data_param = 112",
        "HDF5OutputParameter hdf5_output_param = 113", "HingeLossParameter hinge_loss_param = 114",
        "ImageDataParameter image_data_param = 115", "InfogainLossParameter infogain_loss_param = 116",
        "InnerProductParameter inner_product_param = 117", "LRNParameter lrn_param = 118",
        "MemoryDataParameter memory_data_param = 119", "MVNParameter mvn_param = 120",
        "PoolingParameter pooling_param = 121", "PowerParameter power_param = 122", "ReLUParameter relu_param = 123",
        "SigmoidParameter sigmoid_param = 124", "SoftmaxParameter softmax_param = 125",
        "SliceParameter slice_param = 126", "TanHParameter tanh_param = 127",
        "ThresholdParameter threshold_param = 128", "WindowDataParameter window_data_param = 129",
        "PythonParameter python_param = 130", "PReLUParameter prelu_param = 131", "SPPParameter spp_param = 132",
        "ReshapeParameter reshape_param = 133", "LogParameter log_param = 134", "FlattenParameter flatten_param = 135",
        "ReductionParameter reduction_param = 136", "EmbedParameter embed_param = 137",
        "TileParameter tile_param = 138", "BatchNormParameter batch_norm_param = 139", "ELUParameter elu_param = 140",
        "BiasParameter bias_param = 141", "ScaleParameter scale_param = 142", "InputParameter input_param = 143",
        "CropParameter crop_param = 144", "ParameterParameter parameter_param = 145",
        "RecurrentParameter recurrent_param = 146", "SwishParameter swish_param = 147",
        "ClipParameter clip_param = 148", *FORK_FIELDS,
    ),
    message(
        "V1LayerParameter", enum("LayerType", NONE=0, ABSVAL=35, ACCURACY=1, ARGMAX=30, BNLL=2, CONCAT=3,
        CONTRASTIVE_LOSS=37, CONVOLUTION=4, DATA=5, DECONVOLUTION=39, DROPOUT=6, DUMMY_DATA=32, EUCLIDEAN_LOSS=7,
        ELTWISE=25, EXP=38, FLATTEN=8, HDF5_DATA=9, HDF5_OUTPUT=10, HINGE_LOSS=28, IM2COL=11, IMAGE_DATA=12,
        INFOGAIN_LOSS=13, INNER_PRODUCT=14, LRN=15, MEMORY_DATA=29, MULTINOMIAL_LOGISTIC_LOSS=16, MVN=34, POOLING=17,
        POWER=26, RELU=18, SIGMOID=19, SIGMOID_CROSS_ENTROPY_LOSS=27, SILENCE=36, SOFTMAX=20, SOFTMAX_LOSS=21, SPLIT=22,
        SLICE=33, TANH=23, WINDOW_DATA=24, THRESHOLD=31), enum("DimCheckMode", STRICT=0, PERMISSIVE=1),
        "V0LayerParameter layer = 1", "repeated string bottom = 2", "repeated string top = 3", "string name = 4",
        "LayerType type = 5", "repeated BlobProto blobs = 6", "repeated float blobs_lr = 7",
        "repeated float weight_decay = 8", "ConcatParameter concat_param = 9",
        "ConvolutionParameter convolution_param = 10", "DataParameter data_param = 11",
        "DropoutParameter dropout_param = 12", "HDF5DataParameter hdf5_data_param = 13",
        "HDF5OutputParameter hdf5_output_param = 14", "ImageDataParameter image_data_param = 15",
        "InfogainLossParameter infogain_loss_param = 16", "InnerProductParameter inner_product_param = 17",
        "LRNParameter lrn_param = 18", "PoolingParameter pooling_param = 19",
        "WindowDataParameter window_data_param = 20", "PowerParameter power_param = 21",
        "MemoryDataParameter memory_data_param = 22", "ArgMaxParameter argmax_param = 23",
        "EltwiseParameter eltwise_param = 24", "ThresholdParameter threshold_param = 25",
        "DummyDataParameter dummy_data_param = 26", "AccuracyParameter accuracy_param = 27",
        "HingeLossParameter hinge_loss_param = 29", "ReLUParameter relu_param = 30", "SliceParameter slice_param = 31",
        "repeated NetStateRule include = 32", "repeated NetStateRule exclude = 33", "MVNParameter mvn_param = 34",
        "repeated float loss_weight = 35", "TransformationParameter transform_param = 36",
        "TanHParameter tanh_param = 37", "SigmoidParameter sigmoid_param = 38", "SoftmaxParameter softmax_param = 39",
        "ContrastiveLossParameter contrastive_loss_param = 40", "ExpParameter exp_param = 41",
        "LossParameter loss_param = 42", "repeated string param = 1001", "repeated DimCheckMode blob_share_mode = 1002",
    ),
    message(
        "V0LayerParameter", enum("PoolMethod", MAX=0, AVE=1, STOCHASTIC=2), "string name = 1", "string type = 2",
        "uint32 num_output = 3", "bool biasterm = 4 [default = true]", "FillerParameter weight_filler = 5",
        "FillerParameter bias_filler = 6", "uint32 pad = 7", "uint32 kernelsize = 8", "uint32 group = 9 [default = 1]",
        "uint32 stride = 10 [default = 1]", "PoolMethod pool = 11 [default = MAX]",
        "float dropout_ratio = 12 [default = 0.5]", "uint32 local_size = 13 [default = 5]",
        "float alpha = 14 [default = 1]", "float beta = 15 [default = 0.75]", "string source = 16",
        "float scale = 17 [default = 1]", "string meanfile = 18", "uint32 batchsize = 19", "uint32 cropsize = 20",
        "bool mirror = 21", "float k = 22 [default = 1]", "repeated BlobProto blobs = 50",
        "repeated float blobs_lr = 51", "repeated float weight_decay = 52", "uint32 rand_skip = 53",
        "float det_fg_threshold = 54 [default = 0.5]", "float det_bg_threshold = 55 [default = 0.5]",
        "float det_fg_fraction = 56 [default = 0.25]", "uint32 det_context_pad = 58",
        "string det_crop_mode = 59 [default = warp]", "int32 new_num = 60", "int32 new_channels = 61",
        "int32 new_height = 62", "int32 new_width = 63", "bool shuffle_images = 64",
        "uint32 concat_dim = 65 [default = 1]", "HDF5OutputParameter hdf5_output_param = 1001",
    ),
    message(
        "NetParameter", "string name = 1", "repeated V1LayerParameter layers = 2", "repeated string input = 3",
        "repeated int32 input_dim = 4", "bool force_backward = 5", "NetState state = 6", "bool debug_info = 7",
        "repeated BlobShape input_shape = 8", "repeated LayerParameter layer = 100",
    ),
    message(
        "SolverParameter", enum("SnapshotFormat", HDF5=0, BINARYPROTO=1), enum("SolverMode", CPU=0, GPU=1),
        enum("SolverType", SGD=0, NESTEROV=1, ADAGRAD=2, RMSPROP=3, ADADELTA=4, ADAM=5), "string train_net = 1",
        "repeated string test_net = 2", "repeated int32 test_iter = 3", "int32 test_interval = 4", "float base_lr = 5",
        "int32 display = 6", "int32 max_iter = 7", "string lr_policy = 8", "float gamma = 9", "float power = 10",
        "float momentum = 11", "float weight_decay = 12", "int32 stepsize = 13", "int32 snapshot = 14",
        "string snapshot_prefix = 15", "bool snapshot_diff = 16", "SolverMode solver_mode = 17 [default = GPU]",
        "int32 device_id = 18", "bool test_compute_loss = 19", "int64 random_seed = 20 [default = -1]",
        "NetParameter train_net_param = 21", "repeated NetParameter test_net_param = 22", "bool debug_info = 23",
        "string net = 24", "NetParameter net_param = 25", "NetState train_state = 26",
        "repeated NetState test_state = 27", "bool snapshot_after_train = 28 [default = true]",
        "string regularization_type = 29 [default = L2]", "SolverType solver_type = 30 [default = SGD]",
        "float delta = 31 [default = 1e-08]", "bool test_initialization = 32 [default = true]",
        "int32 average_loss = 33 [default = 1]", "repeated int32 stepvalue = 34",
        "float clip_gradients = 35 [default = -1]", "int32 iter_size = 36 [default = 1]",
        "SnapshotFormat snapshot_format = 37 [default = BINARYPROTO]", "float rms_decay = 38 [default = 0.99]",
        "float momentum2 = 39 [default = 0.999]", "string type = 40 [default = SGD]",
        "bool layer_wise_reduce = 41 [default = true]", "repeated string weights = 42",
    ),
    message(
        "SolverState", "int32 iter = 1", "string learned_net = 2", "repeated BlobProto history = 3",
        "int32 current_step = 4",
    ),
    package="caffe", syntax="proto2",
)  # fmt: skip

__all__ = ["TEST", "TRAIN"]

if TYPE_CHECKING:

    def __getattr__(name: str) -> Any: ...


declare_names(__name__, lambda: vars(SETTINGS) | vars(FORK_SETTINGS) | vars(_FILES))
