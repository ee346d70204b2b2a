"""The names of a SavedModel's files and collections."""

from rtensor._engine.core.namespaces import declare_names
from rtensor._formats.graphs.saved_models import ASSETS_DIRECTORY as ASSETS_DIRECTORY
from rtensor._formats.graphs.saved_models import ASSETS_KEY as ASSETS_KEY
from rtensor._formats.graphs.saved_models import SAVED_MODEL_FILENAME_PB as SAVED_MODEL_FILENAME_PB
from rtensor._formats.graphs.saved_models import SAVED_MODEL_FILENAME_PBTXT as SAVED_MODEL_FILENAME_PBTXT
from rtensor._formats.graphs.saved_models import VARIABLES_DIRECTORY as VARIABLES_DIRECTORY
from rtensor._formats.graphs.saved_models import VARIABLES_FILENAME as VARIABLES_FILENAME

__all__ = [
    "ASSETS_DIRECTORY", "ASSETS_KEY", "LEGACY_INIT_OP_KEY", "MAIN_OP_KEY", "SAVED_MODEL_FILENAME_PB",
    "SAVED_MODEL_FILENAME_PBTXT", "SAVED_MODEL_SCHEMA_VERSION", "VARIABLES_DIRECTORY", "VARIABLES_FILENAME",
]  # fmt: skip

LEGACY_INIT_OP_KEY = "legacy_init_op"
MAIN_OP_KEY = "saved_model_main_op"
SAVED_MODEL_SCHEMA_VERSION = 1


declare_names(__name__)
