"""The base of callbacks, and a list of them that a loop calls as one."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any


class Callback:
    """A subclass overrides the hooks that it needs. `model` and `params` are set before the first is called."""

    validation_data: Any = None
    model: Any = None
    params: Any

    def __init__(self) -> None:
        pass

    def set_params(self, params: dict[str, Any]) -> None:
        self.params = params

    def set_model(self, model: Any) -> None:
        self.model = model

    def _is_idle(self, hook: str) -> bool:
        """Whether a hook is known to do nothing, so that a loop can leave it out."""
        return self._inherits(hook, Callback)

    def _inherits(self, hook: str, owner: type) -> bool:
        return getattr(getattr(self, hook), "__func__", None) is getattr(owner, hook)

    def on_train_begin(self, logs: Any = None) -> None:
        """Called when `fit` starts."""

    def on_train_end(self, logs: Any = None) -> None:
        """Called when `fit` ends."""

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        """Called before each epoch of `fit`. They count from 0."""

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        """Called after each epoch and its validation, with the metrics of both."""

    def on_batch_begin(self, batch: int, logs: Any = None) -> None:
        """The older name of `on_train_batch_begin`."""

    def on_batch_end(self, batch: int, logs: Any = None) -> None:
        """The older name of `on_train_batch_end`."""

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        """Called before each step of `fit`, with the batch's number and size."""
        self.on_batch_begin(batch, logs=logs)

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        """Called after each step of `fit`, with its loss and the epoch's metrics so far."""
        self.on_batch_end(batch, logs=logs)

    def on_test_begin(self, logs: Any = None) -> None:
        """Called when `evaluate` or a validation starts."""

    def on_test_end(self, logs: Any = None) -> None:
        """Called when `evaluate` or a validation ends."""

    def on_test_batch_begin(self, batch: int, logs: Any = None) -> None:
        """Called before each of their steps."""

    def on_test_batch_end(self, batch: int, logs: Any = None) -> None:
        """Called after each of their steps."""

    def on_predict_begin(self, logs: Any = None) -> None:
        """Called when `predict` starts."""

    def on_predict_end(self, logs: Any = None) -> None:
        """Called when `predict` ends."""

    def on_predict_batch_begin(self, batch: int, logs: Any = None) -> None:
        """Called before each step of `predict`."""

    def on_predict_batch_end(self, batch: int, logs: Any = None) -> None:
        """Called after each step of `predict`, with its `outputs`."""


class LambdaCallback(Callback):
    """A callback whose hooks are these functions."""

    def __init__(
        self,
        on_epoch_begin: Any = None,
        on_epoch_end: Any = None,
        on_batch_begin: Any = None,
        on_batch_end: Any = None,
        on_train_begin: Any = None,
        on_train_end: Any = None,
        **kwargs: Any,
    ) -> None:
        hooks = {name: hook for name, hook in locals().items() if name.startswith("on_") and hook is not None}
        vars(self).update(hooks | kwargs)


def _hook_of(callback: Any, name: str) -> Any:
    """The method to call, if any. A callback of the package Keras 2 is not of our class, and may lack some."""

    def is_idle(hook: str) -> bool:
        return callback._is_idle(hook) if isinstance(callback, Callback) else not hasattr(callback, hook)

    if name.startswith("on_train_batch") and is_idle(name):
        name = name.replace("_train", "")
    return None if is_idle(name) else getattr(callback, name)


class CallbackList:
    """Calls each callback in turn. Hooks for batches are looked up once an epoch, and idle ones are left out."""

    def __init__(self, callbacks: Iterable[Any] | None = None, queue_length: int = 10) -> None:
        self.callbacks = list(callbacks or ())
        self.params: dict[str, Any] = {}
        self.model: Any = None
        self._batch_hooks: dict[tuple[str, str], list[Callable[..., Any]]] = {}

    def __iter__(self) -> Iterator[Any]:
        return iter(self.callbacks)

    def append(self, callback: Any) -> None:
        self.callbacks.append(callback)
        self._batch_hooks.clear()

    def set_params(self, params: dict[str, Any]) -> None:
        self.params = params
        self._call("set_params", params)

    def set_model(self, model: Any) -> None:
        self.model = model
        self._call("set_model", model)

    def _call(self, name: str, *arguments: Any) -> None:
        for callback in self.callbacks:
            if hook := getattr(callback, name, None):
                hook(*arguments)
        self._batch_hooks.clear()

    def batch_hooks(self, mode: str, moment: str) -> list[Callable[..., Any]]:
        """What to call with `(batch, logs)` at the "begin" or the "end" of a step of "train", "test" or "predict"."""
        if (hooks := self._batch_hooks.get((mode, moment))) is None:
            found = (_hook_of(callback, f"on_{mode}_batch_{moment}") for callback in self.callbacks)
            hooks = self._batch_hooks[mode, moment] = list(filter(None, found))
        return hooks

    def _call_batch_hook(self, mode: str, hook: str, batch: int, logs: Any = None) -> None:
        logs = {} if logs is None else logs
        for method in self.batch_hooks(mode, hook):
            method(batch, logs)

    def _call_begin_hook(self, mode: str) -> None:
        self._call(f"on_{mode}_begin", None)

    def _call_end_hook(self, mode: str) -> None:
        self._call(f"on_{mode}_end", None)

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._call("on_epoch_begin", epoch, {} if logs is None else logs)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self._call("on_epoch_end", epoch, {} if logs is None else logs)

    def on_train_begin(self, logs: Any = None) -> None:
        self._call("on_train_begin", logs)

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        self._call_batch_hook("train", "begin", batch, logs)

    def on_train_end(self, logs: Any = None) -> None:
        self._call("on_train_end", logs)

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self._call_batch_hook("train", "end", batch, logs)

    def on_test_begin(self, logs: Any = None) -> None:
        self._call("on_test_begin", logs)

    def on_test_batch_begin(self, batch: int, logs: Any = None) -> None:
        self._call_batch_hook("test", "begin", batch, logs)

    def on_test_end(self, logs: Any = None) -> None:
        self._call("on_test_end", logs)

    def on_test_batch_end(self, batch: int, logs: Any = None) -> None:
        self._call_batch_hook("test", "end", batch, logs)

    def on_predict_begin(self, logs: Any = None) -> None:
        self._call("on_predict_begin", logs)

    def on_predict_batch_begin(self, batch: int, logs: Any = None) -> None:
        self._call_batch_hook("predict", "begin", batch, logs)

    def on_predict_end(self, logs: Any = None) -> None:
        self._call("on_predict_end", logs)

    def on_predict_batch_end(self, batch: int, logs: Any = None) -> None:
        self._call_batch_hook("predict", "end", batch, logs)

    on_batch_begin, on_batch_end = on_train_batch_begin, on_train_batch_end
