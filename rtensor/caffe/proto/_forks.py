"""The settings that forks of Caffe added, under the names that their prototxts use.

Forks gave one number to different fields, so those that they added to Caffe's own messages are numbered from 9001 here.
Caffe and its forks skip them in a file of weights.
"""

from rtensor._formats.protos.schema import declare, enum, message
from rtensor.caffe.proto import _settings  # noqa: F401 (it declares FillerParameter)

#: Those of `LayerParameter`.
FORK_FIELDS = (
    "NormalizeParameter norm_param = 9001", "PermuteParameter permute_param = 9002",
    "PriorBoxParameter prior_box_param = 9003", "DetectionOutputParameter detection_output_param = 9004",
    "ROIPoolingParameter roi_pooling_param = 9005", "PSROIPoolingParameter psroi_pooling_param = 9006",
    "ProposalParameter proposal_param = 9007", "SmoothL1LossParameter smooth_l1_loss_param = 9008",
    "UpsampleParameter upsample_param = 9009", "BNParameter bn_param = 9010", "InterpParameter interp_param = 9011",
    "ShuffleChannelParameter shuffle_channel_param = 9012", "ReLU6Parameter relu6_param = 9013",
    "DenseImageDataParameter dense_image_data_param = 9014", "ReorgParameter reorg_param = 9015",
    "YoloDetectionOutputParameter yolo_detection_output_param = 9016",
    "Yolov3DetectionOutputParameter yolov3_detection_output_param = 9017", "SeLuParameter selu_param = 9018",
    "SeLuDropoutParameter selu_dropout_param = 9019",
)  # fmt: skip

FORK_SETTINGS = declare(
    message(
        "BNParameter", enum("BNMode", LEARN=0, INFERENCE=1), enum("Engine", DEFAULT=0, CAFFE=1, CUDNN=2),
        "FillerParameter scale_filler = 1", "FillerParameter shift_filler = 2", "BNMode bn_mode = 3",
        "FillerParameter slope_filler = 4", "FillerParameter bias_filler = 5", "float momentum = 6 [default = 0.9]",
        "float eps = 7 [default = 1e-05]", "bool frozen = 8", "Engine engine = 9",
    ),
    message(
        "DenseImageDataParameter", "string source = 1", "uint32 batch_size = 2", "uint32 rand_skip = 3",
        "bool shuffle = 4", "uint32 new_height = 5", "uint32 new_width = 6", "bool is_color = 7 [default = true]",
        "string root_folder = 9", "bool mirror = 10", "uint32 crop_width = 11", "uint32 crop_height = 12",
    ),
    message(
        "DetectionOutputParameter", "uint32 num_classes = 1", "bool share_location = 2 [default = true]",
        "int32 background_label_id = 3", "NonMaximumSuppressionParameter nms_param = 4",
        "SaveOutputParameter save_output_param = 5", "PriorBoxParameter.CodeType code_type = 6 [default = CORNER]",
        "int32 keep_top_k = 7 [default = -1]", "bool variance_encoded_in_target = 8", "float confidence_threshold = 9",
        "bool visualize = 10", "float visualize_threshold = 11", "string save_file = 12", "bool clip = 13",
    ),
    message(
        "InterpParameter", "int32 height = 1", "int32 width = 2", "int32 zoom_factor = 3 [default = 1]",
        "int32 shrink_factor = 4 [default = 1]", "int32 pad_beg = 5", "int32 pad_end = 6", "bool use_blob_size = 7",
    ),
    message(
        "NonMaximumSuppressionParameter", "float nms_threshold = 1 [default = 0.3]", "int32 top_k = 2",
        "float eta = 3 [default = 1]",
    ),
    message(
        "NormalizeParameter", "bool across_spatial = 1 [default = true]", "FillerParameter scale_filler = 2",
        "bool channel_shared = 3 [default = true]", "float eps = 4 [default = 1e-10]",
    ),
    message("PermuteParameter", "repeated uint32 order = 1"),
    message(
        "PriorBoxParameter", enum("CodeType", CORNER=1, CENTER_SIZE=2, CORNER_SIZE=3), "repeated float min_size = 1",
        "repeated float max_size = 2", "repeated float aspect_ratio = 3", "bool flip = 4 [default = true]",
        "bool clip = 5", "repeated float variance = 6", "uint32 img_size = 7", "uint32 img_h = 8", "uint32 img_w = 9",
        "float step = 10", "float step_h = 11", "float step_w = 12", "float offset = 13 [default = 0.5]",
        "bool faceboxes = 9001",
    ),
    message(
        "ProposalParameter", "uint32 feat_stride = 1 [default = 16]", "uint32 base_size = 2 [default = 16]",
        "uint32 min_size = 3 [default = 16]", "repeated float ratio = 4", "repeated float scale = 5",
        "uint32 pre_nms_topn = 6 [default = 6000]", "uint32 post_nms_topn = 7 [default = 300]",
        "float nms_thresh = 8 [default = 0.7]",
    ),
    message("PSROIPoolingParameter", "float spatial_scale = 1", "int32 output_dim = 2", "int32 group_size = 3"),
    message("ReLU6Parameter", "float negative_slope = 1"),
    message("ReorgParameter", "uint32 stride = 1", "bool reverse = 2"),
    message(
        "ResizeParameter", enum("Resize_mode", WARP=1, FIT_SMALL_SIZE=2, FIT_LARGE_SIZE_AND_PAD=3),
        enum("Pad_mode", CONSTANT=1, MIRRORED=2, REPEAT_NEAREST=3),
        enum("Interp_mode", LINEAR=1, AREA=2, NEAREST=3, CUBIC=4, LANCZOS4=5), "float prob = 1 [default = 1]",
        "Resize_mode resize_mode = 2", "uint32 height = 3", "uint32 width = 4", "Pad_mode pad_mode = 5",
        "repeated float pad_value = 6", "repeated Interp_mode interp_mode = 7", "uint32 height_scale = 8",
        "uint32 width_scale = 9",
    ),
    message(
        "ROIPoolingParameter", "uint32 pooled_h = 1", "uint32 pooled_w = 2", "float spatial_scale = 3 [default = 1]",
    ),
    message(
        "SaveOutputParameter", "string output_directory = 1", "string output_name_prefix = 2",
        "string output_format = 3", "string label_map_file = 4", "string name_size_file = 5",
        "uint32 num_test_image = 6", "ResizeParameter resize_param = 7",
    ),
    message(
        "SeLuDropoutParameter", "float dropout_ratio = 1 [default = 0.1]", "float alpha = 2 [default = -1.75809934]",
    ),
    message("SeLuParameter", "float lambda = 1 [default = 1.050700987]", "float alpha = 2 [default = 1.67326324]"),
    message("ShuffleChannelParameter", "uint32 group = 1 [default = 1]"),
    message("SmoothL1LossParameter", "float sigma = 1 [default = 1]"),
    message(
        "UpsampleParameter", "uint32 scale = 1 [default = 2]", "uint32 scale_h = 2", "uint32 scale_w = 3",
        "bool pad_out_h = 4", "bool pad_out_w = 5", "uint32 upsample_h = 6", "uint32 upsample_w = 7",
    ),
    message(
        "YoloDetectionOutputParameter", "uint32 side = 1 [default = 13]", "uint32 num_classes = 2 [default = 20]",
        "uint32 num_box = 3 [default = 5]", "uint32 coords = 4 [default = 4]",
        "float confidence_threshold = 5 [default = 0.01]", "float nms_threshold = 6 [default = 0.45]",
        "repeated float biases = 7", "string label_map_file = 8",
    ),
    message(
        "Yolov3DetectionOutputParameter", "uint32 num_classes = 1 [default = 20]", "uint32 num_box = 2 [default = 3]",
        "float confidence_threshold = 3 [default = 0.01]", "float nms_threshold = 4 [default = 0.45]",
        "repeated float biases = 5", "repeated uint32 anchors_scale = 6", "uint32 mask_group_num = 7 [default = 2]",
        "repeated uint32 mask = 8",
    ),
    # The names of SSD's classes, which its scripts read with these messages.
    message("LabelMapItem", "string name = 1", "int32 label = 2", "string display_name = 3"),
    message("LabelMap", "repeated LabelMapItem item = 1"),
    package="caffe", syntax="proto2",
)  # fmt: skip
