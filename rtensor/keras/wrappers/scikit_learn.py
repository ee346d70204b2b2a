"""`tf.keras.wrappers.scikit_learn`: models as estimators for scikit-learn's pipelines and searches."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np

from rtensor._engine.core.namespaces import declare_names
from rtensor.keras.engine.sequential import Sequential
from rtensor.keras.losses import categorical_crossentropy
from rtensor.keras.utils import to_categorical
from rtensor.keras.utils.serialization import has_arg

__all__ = ["KerasClassifier", "KerasRegressor"]


class BaseWrapper:
    """`build_fn`, or a subclass's `__call__`, gives a compiled model. `sk_params` go to it and the model's methods."""

    _estimator_type: str | None = None

    def __init__(self, build_fn: Any = None, **sk_params: Any) -> None:
        self.build_fn, self.sk_params = build_fn, sk_params
        self.check_params(sk_params)

    def _builder(self) -> Any:
        return self if self.build_fn is None else self.build_fn

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags

        return Tags(estimator_type=self._estimator_type, target_tags=TargetTags(required=True))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model")

    def check_params(self, params: Mapping[str, Any]) -> None:
        """Raise `ValueError` for one that nothing takes."""
        takers = self._builder(), Sequential.fit, Sequential.predict, Sequential.evaluate
        for name in params.keys() - {"nb_epoch"}:
            if not any(has_arg(function, name) for function in takers):
                raise ValueError(f"{name} is not a legal parameter: neither build_fn nor the model takes it.")

    def get_params(self, **params: Any) -> dict[str, Any]:
        return self.sk_params | {"build_fn": self.build_fn}

    def set_params(self, **params: Any) -> Self:
        self.build_fn = params.pop("build_fn", self.build_fn)
        self.check_params(params)
        self.sk_params.update(params)
        return self

    def filter_sk_params(self, fn: Callable[..., Any], override: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """Those that `fn` takes, updated by `override`."""
        return {name: value for name, value in self.sk_params.items() if has_arg(fn, name)} | dict(override or {})

    def _targets(self, y: Any) -> Any:
        return y

    def fit(self, x: Any, y: Any, **kwargs: Any) -> Any:
        """Build a new model and train it. Returns the history."""
        self.model = self._builder()(**self.filter_sk_params(self._builder()))
        return self.model.fit(x, self._targets(y), **copy.deepcopy(self.filter_sk_params(Sequential.fit)) | kwargs)

    def _outputs(self, x: Any, options: Mapping[str, Any]) -> Any:
        return self.model.predict(x, **self.filter_sk_params(Sequential.predict, options))

    def _measures(self, x: Any, y: Any, options: Mapping[str, Any]) -> dict[str, Any]:
        values = self.model.evaluate(x, self._targets(y), **self.filter_sk_params(Sequential.evaluate, options))
        return dict(zip(self.model.metrics_names, values if isinstance(values, list) else [values], strict=True))


class KerasClassifier(BaseWrapper):
    """Targets are labels of any kind, or rows with a column for each class."""

    _estimator_type = "classifier"

    def fit(self, x: Any, y: Any, **kwargs: Any) -> Any:
        if (y := np.asarray(y)).ndim not in (1, 2):
            raise ValueError(f"Invalid shape for y: {y.shape}")
        self.classes_ = np.arange(y.shape[1]) if _has_columns(y) else np.unique(y)
        self.n_classes_ = len(self.classes_)
        return super().fit(x, y, **kwargs)

    def _targets(self, y: Any) -> Any:
        if _has_columns(y := np.asarray(y)):
            return y
        numbers = np.searchsorted(self.classes_, y)
        loss = self.model.loss
        is_categorical = getattr(loss, "fn", loss) in (categorical_crossentropy, "categorical_crossentropy")
        return to_categorical(numbers, self.n_classes_) if is_categorical else numbers

    def predict(self, x: Any, **kwargs: Any) -> Any:
        """The likeliest class of each row."""
        outputs = self._outputs(x, kwargs)
        return self.classes_[outputs.argmax(-1) if outputs.shape[-1] > 1 else (outputs > 0.5).astype(int)]

    def predict_proba(self, x: Any, **kwargs: Any) -> Any:
        """A column for each class, even if the model has one output for two."""
        outputs = self._outputs(x, kwargs)
        return np.hstack([1 - outputs, outputs]) if outputs.shape[1] == 1 else outputs

    def score(self, x: Any, y: Any, **kwargs: Any) -> Any:
        """The accuracy."""
        measures = self._measures(x, y, kwargs)
        if (accuracy := measures.get("acc", measures.get("accuracy"))) is None:
            raise ValueError('The model has no accuracy to give as its score. Compile it with metrics=["accuracy"].')
        return accuracy


def _has_columns(y: Any) -> bool:
    return bool(y.ndim == 2 and y.shape[1] > 1)


class KerasRegressor(BaseWrapper):
    """Targets are numbers."""

    _estimator_type = "regressor"

    def predict(self, x: Any, **kwargs: Any) -> Any:
        """The outputs, without axes of size 1."""
        return np.squeeze(self._outputs(x, kwargs))

    def score(self, x: Any, y: Any, **kwargs: Any) -> Any:
        """The negative of the loss."""
        return -self._measures(x, y, kwargs)["loss"]


declare_names(__name__)
