"""Telling TensorBoard's projector which variables are embeddings, and where their labels are."""

import os
from typing import Any

from rtensor import gfile
from rtensor._engine.core.namespaces import declare_names
from rtensor._formats.protos.projector import CONFIG_FILE, EmbeddingInfo, ProjectorConfig, SpriteMetadata
from rtensor._formats.protos.text import to_text

__all__ = ["EmbeddingInfo", "ProjectorConfig", "SpriteMetadata", "visualize_embeddings"]


def visualize_embeddings(summary_writer: Any, config: Any) -> None:
    """Write `config` into a writer's folder, or into a folder."""
    folder = summary_writer if isinstance(summary_writer, str | os.PathLike) else summary_writer.get_logdir()
    with gfile.GFile(os.path.join(folder, CONFIG_FILE), "w") as file:
        file.write(to_text(config))


declare_names(__name__)
