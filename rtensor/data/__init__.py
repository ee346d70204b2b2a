"""`tf.data`. The folder also holds the rest of input: parsing, queues, readers and their runners."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.data import experimental as experimental
    from rtensor.data._file_datasets import (
        FixedLengthRecordDataset as FixedLengthRecordDataset, TFRecordDataset as TFRecordDataset,
        TextLineDataset as TextLineDataset,
    )
    from rtensor.data._options import Options as Options
    from rtensor.data._specs import DatasetSpec as DatasetSpec
    from rtensor.data._structure import (
        get_output_classes as get_output_classes, get_output_shapes as get_output_shapes,
        get_output_types as get_output_types,
    )
    from rtensor.data.dataset import Dataset as Dataset
    from rtensor.data.iterators import (
        Iterator as Iterator, make_initializable_iterator as make_initializable_iterator,
        make_one_shot_iterator as make_one_shot_iterator,
    )

declare_names(__name__)
