"""`tf.keras.metrics`."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.keras.losses.functions import (
        binary_crossentropy as binary_crossentropy, categorical_crossentropy as categorical_crossentropy,
        cosine_proximity as cosine_proximity, hinge as hinge,
        kullback_leibler_divergence as kullback_leibler_divergence, mean_absolute_error as mean_absolute_error,
        mean_absolute_percentage_error as mean_absolute_percentage_error, mean_squared_error as mean_squared_error,
        mean_squared_logarithmic_error as mean_squared_logarithmic_error, poisson as poisson,
        sparse_categorical_crossentropy as sparse_categorical_crossentropy, squared_hinge as squared_hinge,
    )
    from rtensor.keras.metrics.accuracies import (
        binary_accuracy as binary_accuracy, categorical_accuracy as categorical_accuracy,
        sparse_categorical_accuracy as sparse_categorical_accuracy,
        sparse_top_k_categorical_accuracy as sparse_top_k_categorical_accuracy,
        top_k_categorical_accuracy as top_k_categorical_accuracy,
    )
    from rtensor.keras.metrics.confusion import (
        AUC as AUC, FalseNegatives as FalseNegatives, FalsePositives as FalsePositives, MeanIoU as MeanIoU,
        Precision as Precision, Recall as Recall, SensitivityAtSpecificity as SensitivityAtSpecificity,
        SpecificityAtSensitivity as SpecificityAtSensitivity, TrueNegatives as TrueNegatives,
        TruePositives as TruePositives,
    )
    from rtensor.keras.metrics.lookup import deserialize as deserialize, get as get, serialize as serialize
    from rtensor.keras.metrics.means import (
        Mean as Mean, MeanRelativeError as MeanRelativeError, MeanTensor as MeanTensor,
        RootMeanSquaredError as RootMeanSquaredError, Sum as Sum,
    )
    from rtensor.keras.metrics.metric import Metric as Metric
    from rtensor.keras.metrics.wrappers import (
        Accuracy as Accuracy, BinaryAccuracy as BinaryAccuracy, BinaryCrossentropy as BinaryCrossentropy,
        CategoricalAccuracy as CategoricalAccuracy, CategoricalCrossentropy as CategoricalCrossentropy,
        CategoricalHinge as CategoricalHinge, CosineSimilarity as CosineSimilarity, Hinge as Hinge,
        KLDivergence as KLDivergence, LogCoshError as LogCoshError, MeanAbsoluteError as MeanAbsoluteError,
        MeanAbsolutePercentageError as MeanAbsolutePercentageError, MeanSquaredError as MeanSquaredError,
        MeanSquaredLogarithmicError as MeanSquaredLogarithmicError, Poisson as Poisson,
        SparseCategoricalAccuracy as SparseCategoricalAccuracy,
        SparseCategoricalCrossentropy as SparseCategoricalCrossentropy,
        SparseTopKCategoricalAccuracy as SparseTopKCategoricalAccuracy, SquaredHinge as SquaredHinge,
        TopKCategoricalAccuracy as TopKCategoricalAccuracy,
    )

    kld = kullback_leibler_divergence
    KLD = kullback_leibler_divergence
    mae = mean_absolute_error
    MAE = mean_absolute_error
    mape = mean_absolute_percentage_error
    MAPE = mean_absolute_percentage_error
    mse = mean_squared_error
    MSE = mean_squared_error
    msle = mean_squared_logarithmic_error
    MSLE = mean_squared_logarithmic_error
    cosine = cosine_proximity

declare_names(__name__)
