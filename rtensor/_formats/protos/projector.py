"""The messages that tell TensorBoard's projector which variables are embeddings, and where their labels are."""

from rtensor._formats.protos.schema import declare, message

CONFIG_FILE = "projector_config.pbtxt"

_messages = declare(
    message("SpriteMetadata", "string image_path = 1", "repeated uint32 single_image_dim = 2"),
    message(
        "EmbeddingInfo",
        "string tensor_name = 1",
        "string metadata_path = 2",
        "string bookmarks_path = 3",
        "repeated uint32 tensor_shape = 4",
        "SpriteMetadata sprite = 5",
        "string tensor_path = 6",
    ),
    message(
        "ProjectorConfig",
        "string model_checkpoint_path = 1",
        "repeated EmbeddingInfo embeddings = 2",
        "string model_checkpoint_dir = 3",
    ),
)
SpriteMetadata = _messages.SpriteMetadata
EmbeddingInfo = _messages.EmbeddingInfo
ProjectorConfig = _messages.ProjectorConfig
