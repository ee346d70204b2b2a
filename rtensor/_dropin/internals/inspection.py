"""`tf_inspect` and `function_utils`: Python's `inspect`, which sees through the decorators of `tf_decorator`."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

from rtensor._dropin.internals.decorators import unwrap


class ArgSpec(NamedTuple):
    args: list[str]
    varargs: str | None
    keywords: str | None
    defaults: tuple[Any, ...] | None


def getfullargspec(obj: Any) -> inspect.FullArgSpec:
    """The signature that the outermost decorator presents, or else the target's."""
    decorators, target = unwrap(obj)
    for spec in (each.decorator_argspec for each in decorators if each.decorator_argspec is not None):
        return spec if isinstance(spec, inspect.FullArgSpec) else inspect.FullArgSpec._make([*spec, [], None, {}])
    spec = inspect.getfullargspec(target)
    # TensorFlow's functions have no annotations, and libraries compare signatures with their own.
    is_ours = (getattr(target, "__module__", None) or "").partition(".")[0] == "rtensor"
    return spec._replace(annotations={}) if is_ours else spec


def getargspec(obj: Any) -> ArgSpec:
    """`getfullargspec` in Python 2's form. The keywords that a `partial` binds count as defaults."""
    if not isinstance(obj, functools.partial):
        return ArgSpec(*getfullargspec(obj)[:4])
    names, varargs, keywords, defaults = getargspec(obj.func)
    given = dict(zip(reversed(names), reversed(defaults or ()), strict=False)) | obj.keywords
    names = names[len(obj.args) :]
    first = next((index for index, name in enumerate(names) if name in given), len(names))
    if lacking := [name for name in names[first:] if name not in given]:
        raise ValueError(f"ArgSpec cannot describe {obj!r}: {lacking} have no default, but follow some that do.")
    return ArgSpec(names, varargs, keywords, tuple(given[name] for name in names[first:]) or None)


def getcallargs(*func_and_positional: Any, **named: Any) -> dict[str, Any]:
    """The value of each parameter in a call of the first argument with the others."""
    function, *positional = func_and_positional
    spec = getfullargspec(function)
    if inspect.ismethod(function):
        positional.insert(0, function.__self__)
    defaults = dict(zip(reversed(spec.args), reversed(spec.defaults or ()), strict=False))
    unnamed = [name for name in spec.args if name not in named]
    return defaults | (spec.kwonlydefaults or {}) | dict(zip(unnamed, positional, strict=False)) | named


def _of_target(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    @functools.wraps(function, updated=())
    def see_through(object: Any) -> Any:
        return function(unwrap(object)[1])

    del see_through.__wrapped__
    return see_through


getfile = _of_target(inspect.getfile)
getsource = _of_target(inspect.getsource)
getsourcefile = _of_target(inspect.getsourcefile)
getsourcelines = _of_target(inspect.getsourcelines)
isbuiltin = _of_target(inspect.isbuiltin)
isclass = _of_target(inspect.isclass)
isframe = _of_target(inspect.isframe)
isfunction = _of_target(inspect.isfunction)
isgenerator = _of_target(inspect.isgenerator)
isgeneratorfunction = _of_target(inspect.isgeneratorfunction)
ismethod = _of_target(inspect.ismethod)
ismodule = _of_target(inspect.ismodule)
isroutine = _of_target(inspect.isroutine)


def fn_args(fn: Any) -> tuple[str, ...]:
    """The names of the positional parameters that a call of `fn` can still give."""
    if isinstance(fn, functools.partial):
        return tuple(name for name in fn_args(fn.func)[len(fn.args) :] if name not in fn.keywords)
    is_bound = inspect.ismethod(fn) or not (isroutine(fn) or isclass(fn))
    names = getfullargspec(fn).args
    return tuple(names[1:] if is_bound else names)


def has_kwargs(fn: Any) -> bool:
    """Whether `fn` takes any keyword."""
    return getfullargspec(fn).varkw is not None
