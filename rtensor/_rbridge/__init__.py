"""The one door through which the R package reaches the engine.

R calls `enter` with a verb and arguments in the wire form of `arguments`, and gets an answer in the wire form of
`results`. No exception crosses: a failure is an answer too, which R raises as a classed condition.
"""

import pkgutil
from collections.abc import Callable
from typing import Any

from rtensor._rbridge import arguments, caller, classes, forks, generics, objects, parameters, results, two_meanings
from rtensor._rbridge import numeric_calls as numeric_calls


def _on_first_use(name: str) -> Callable[..., Any]:
    return lambda *args, **kwargs: parameters.call(pkgutil.resolve_name(f"{__name__}.{name}"), *args, **kwargs)


_VERBS: dict[str, Callable[..., Any]] = {
    "call": parameters.call,
    "member": objects.member,
    "set_member": objects.set_member,
    "item": objects.item,
    "set_item": objects.set_item,
    "items": tuple,
    "length": objects.length,
    "text": str,
    "value": objects.value,
    "settled_value": objects.settled_value,
    "are_same": objects.are_same,
    "decimal": objects.decimal,
    "ranks": objects.ranks,
    "exit": objects.exit_context,
    "names": dir,
    "keras_classes": classes.with_keras_classes,
    "dim": generics.dim,
    "generic": generics.apply_generic,
    "unambiguous_generic": two_meanings.apply_generic,
    "extract": two_meanings.extract,
    "iterator": iter,
    "next": objects.next_item,
    "module": objects.module,
    "trace": _on_first_use("tracing.graph:build"),
    "traced_values": _on_first_use("tracing.graph:values_at"),
    "traced_objective": _on_first_use("objective:of_trace"),
    "variable_objective": _on_first_use("variable_objective:of_variables"),
    "assign_variables": _on_first_use("variable_objective:assign"),
    "jacobian": _on_first_use("derivatives.jacobians:jacobian"),
    "train": _on_first_use("training:train_steps"),
    "epochs": objects.epochs,
    "picture": _on_first_use("picture:picture"),
    "parse_flags": _on_first_use("flags:parse_flags"),
    "describe": _on_first_use("records:describe"),
    "rebuild": _on_first_use("records:rebuild"),
    "viewer": _on_first_use("viewer:Viewer"),
}


def enter(verb: str, wires: list[Any], names: list[str]) -> Any:
    """Do `verb` for R. `names` is empty, or has a name for each argument: "" for one that is given by position."""
    caller.forget_origin()
    try:
        positional, named = arguments.read_call(wires, names)
        return results.write(_VERBS[verb](*positional, **named))
    except Exception as error:
        return results.write_error(error)


def connect(locate: Callable[[], tuple[str, int | None]], draw: Callable[[int], bytearray]) -> bytearray:
    """Called once, on R's thread. The result is for `announce_forks` in `src/rtensor.c`.

    `locate` gives the R file and line, or the R call, that is now being served. `draw` gives bytes from R's generator.
    """
    caller.connect(enter.__code__, locate, draw)
    return forks.watch()
