"""Where the data sets are."""

from pathlib import Path
from typing import Any

from rtensor._engine.core.errors import NotFoundError
from rtensor._engine.core.static import Array

#: Images and labels for training, and then for testing.
Split = tuple[tuple[Array, Array], tuple[Array, Array]]


def located(name: Any, description: str) -> Path:
    """A file or folder of Keras's cache, or an absolute path."""
    if not (path := Path(Path.home(), ".keras", "datasets", name)).exists():
        raise NotFoundError(None, None, f"There is no {path}, and rtensor does not download data. It is {description}.")
    return path
