"""Telling TensorBoard's projector which variables are embeddings, and where their labels are."""

import os
from typing import Any

from rtensor import gfile
from rtensor._engine.core.namespaces import declare_names
from rtensor._formats.protos.schema import declare, message
from rtensor._formats.protos.text import to_text

__all__ = ["EmbeddingInfo", "ProjectorConfig", "SpriteMetadata", "visualize_embeddings"]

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


def visualize_embeddings(summary_writer: Any, config: Any) -> None:
    """Write `config` into a writer's folder, or into a folder."""
    folder = summary_writer if isinstance(summary_writer, str | os.PathLike) else summary_writer.get_logdir()
    with gfile.GFile(os.path.join(folder, "projector_config.pbtxt"), "w") as file:
        file.write(to_text(config))


declare_names(__name__)
