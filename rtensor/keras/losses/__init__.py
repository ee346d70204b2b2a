"""`tf.keras.losses`."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.keras.losses.classes import (
        BinaryCrossentropy as BinaryCrossentropy, CategoricalCrossentropy as CategoricalCrossentropy,
        CategoricalHinge as CategoricalHinge, CosineSimilarity as CosineSimilarity, Hinge as Hinge, Huber as Huber,
        KLDivergence as KLDivergence, LogCosh as LogCosh, Loss as Loss, MeanAbsoluteError as MeanAbsoluteError,
        MeanAbsolutePercentageError as MeanAbsolutePercentageError, MeanSquaredError as MeanSquaredError,
        MeanSquaredLogarithmicError as MeanSquaredLogarithmicError, Poisson as Poisson,
        SparseCategoricalCrossentropy as SparseCategoricalCrossentropy, SquaredHinge as SquaredHinge,
    )
    from rtensor.keras.losses.functions import (
        binary_crossentropy as binary_crossentropy, categorical_crossentropy as categorical_crossentropy,
        categorical_hinge as categorical_hinge, cosine_proximity as cosine_proximity, hinge as hinge,
        kullback_leibler_divergence as kullback_leibler_divergence, logcosh as logcosh,
        mean_absolute_error as mean_absolute_error, mean_absolute_percentage_error as mean_absolute_percentage_error,
        mean_squared_error as mean_squared_error, mean_squared_logarithmic_error as mean_squared_logarithmic_error,
        poisson as poisson, sparse_categorical_crossentropy as sparse_categorical_crossentropy,
        squared_hinge as squared_hinge,
    )
    from rtensor.keras.losses.lookup import deserialize as deserialize, get as get, serialize as serialize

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
    cosine_similarity = cosine_proximity

declare_names(__name__)
