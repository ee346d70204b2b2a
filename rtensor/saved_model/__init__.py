"""`tf.saved_model`: a folder with a model's graphs, variables and files, and the signatures by which it is served."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor._formats.graphs.saved_models import (
        ASSETS_DIRECTORY as ASSETS_DIRECTORY, ASSETS_KEY as ASSETS_KEY,
        SAVED_MODEL_FILENAME_PB as SAVED_MODEL_FILENAME_PB, SAVED_MODEL_FILENAME_PBTXT as SAVED_MODEL_FILENAME_PBTXT,
        VARIABLES_DIRECTORY as VARIABLES_DIRECTORY, VARIABLES_FILENAME as VARIABLES_FILENAME,
    )
    from rtensor.saved_model import (
        builder as _builder, builder as builder, constants as constants, loader as loader, main_op as main_op,
        signature_constants as signature_constants, signature_def_utils as signature_def_utils,
        tag_constants as tag_constants, utils as utils,
    )
    from rtensor.saved_model.builder import simple_save as simple_save
    from rtensor.saved_model.constants import (
        LEGACY_INIT_OP_KEY as LEGACY_INIT_OP_KEY, MAIN_OP_KEY as MAIN_OP_KEY,
        SAVED_MODEL_SCHEMA_VERSION as SAVED_MODEL_SCHEMA_VERSION,
    )
    from rtensor.saved_model.loader import (
        contains_saved_model as contains_saved_model, load as load,
        maybe_saved_model_directory as maybe_saved_model_directory,
    )
    from rtensor.saved_model.main_op import main_op_with_restore as main_op_with_restore
    from rtensor.saved_model.signature_constants import (
        CLASSIFY_INPUTS as CLASSIFY_INPUTS, CLASSIFY_METHOD_NAME as CLASSIFY_METHOD_NAME,
        CLASSIFY_OUTPUT_CLASSES as CLASSIFY_OUTPUT_CLASSES, CLASSIFY_OUTPUT_SCORES as CLASSIFY_OUTPUT_SCORES,
        DEFAULT_SERVING_SIGNATURE_DEF_KEY as DEFAULT_SERVING_SIGNATURE_DEF_KEY, PREDICT_INPUTS as PREDICT_INPUTS,
        PREDICT_METHOD_NAME as PREDICT_METHOD_NAME, PREDICT_OUTPUTS as PREDICT_OUTPUTS,
        REGRESS_INPUTS as REGRESS_INPUTS, REGRESS_METHOD_NAME as REGRESS_METHOD_NAME,
        REGRESS_OUTPUTS as REGRESS_OUTPUTS,
    )
    from rtensor.saved_model.signature_def_utils import (
        build_signature_def as build_signature_def, classification_signature_def as classification_signature_def,
        is_valid_signature as is_valid_signature, predict_signature_def as predict_signature_def,
        regression_signature_def as regression_signature_def,
    )
    from rtensor.saved_model.tag_constants import GPU as GPU, SERVING as SERVING, TPU as TPU, TRAINING as TRAINING
    from rtensor.saved_model.utils import (
        build_tensor_info as build_tensor_info, get_tensor_from_tensor_info as get_tensor_from_tensor_info,
    )

    Builder = _builder.SavedModelBuilder

declare_names(__name__)
