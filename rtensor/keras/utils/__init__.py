"""`tf.keras.utils`."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.keras.engine.topology import get_source_inputs as get_source_inputs
    from rtensor.keras.utils._arrays import normalize as normalize, to_categorical as to_categorical
    from rtensor.keras.utils.downloads import get_file as get_file
    from rtensor.keras.utils.hdf5_matrix import HDF5Matrix as HDF5Matrix
    from rtensor.keras.utils.models import (
        convert_all_kernels_in_model as convert_all_kernels_in_model, multi_gpu_model as multi_gpu_model,
    )
    from rtensor.keras.utils.plots import model_to_dot as model_to_dot, plot_model as plot_model
    from rtensor.keras.utils.progress import Progbar as Progbar
    from rtensor.keras.utils.sequences import (
        GeneratorEnqueuer as GeneratorEnqueuer, OrderedEnqueuer as OrderedEnqueuer, Sequence as Sequence,
        SequenceEnqueuer as SequenceEnqueuer,
    )
    from rtensor.keras.utils.serialization import (
        CustomObjectScope as CustomObjectScope, custom_object_scope as custom_object_scope,
        deserialize_keras_object as deserialize_keras_object, get_custom_objects as get_custom_objects,
        serialize_keras_object as serialize_keras_object,
    )

declare_names(__name__)
