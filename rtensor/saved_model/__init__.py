"""`tf.saved_model`: a folder with a model's graphs, variables and files, and the signatures by which it is served."""

from rtensor._engine.core.missing import missing_name as _missing_name
from rtensor.saved_model import (
    builder,
    constants,
    loader,
    main_op,
    signature_constants,
    signature_def_utils,
    tag_constants,
    utils,
)
from rtensor.saved_model.builder import SavedModelBuilder as Builder
from rtensor.saved_model.builder import simple_save
from rtensor.saved_model.constants import *
from rtensor.saved_model.loader import contains_saved_model, load, maybe_saved_model_directory
from rtensor.saved_model.main_op import main_op_with_restore
from rtensor.saved_model.signature_constants import *
from rtensor.saved_model.signature_def_utils import *
from rtensor.saved_model.tag_constants import *
from rtensor.saved_model.utils import *

__getattr__ = _missing_name(__name__)
