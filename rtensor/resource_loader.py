"""`tf.resource_loader`: the files that lie beside a module."""

import os
import sys
from pathlib import Path

from rtensor._engine.core.namespaces import declare_names

__all__ = ["get_data_files_path", "get_path_to_datafile", "readahead_file_path"]


def _callers_folder() -> str:
    return str(Path(sys._getframe(2).f_code.co_filename).parent)


def get_data_files_path() -> str:
    """The folder of the calling module."""
    return _callers_folder()


def get_path_to_datafile(path: str) -> str:
    """A path that starts from the folder of the calling module."""
    return os.path.join(_callers_folder(), path)


def readahead_file_path(path: str, readahead: str = "128M") -> str:
    """The path as it is. Only Google's own file system takes such a hint."""
    return path


declare_names(__name__)
