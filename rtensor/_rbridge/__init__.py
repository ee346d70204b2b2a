"""The one door through which the R package reaches the engine.

R calls `enter` with a verb and arguments in the wire form of `arguments`, and gets an answer in the wire form of
`results`. No exception crosses: a failure is an answer too, which R raises as a classed condition.
"""

from collections.abc import Callable
from typing import Any

from rtensor._rbridge import arguments, caller, generics, objects, parameters, results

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
    "exit": objects.exit_context,
    "names": dir,
    "dim": generics.dim,
    "generic": generics.apply_generic,
    "extract": generics.extract,
}


def enter(verb: str, wires: list[Any], names: list[str]) -> Any:
    """Do `verb` for R. `names` is empty, or has a name for each argument: "" for one that is given by position."""
    caller.forget_origin()
    try:
        positional, named = arguments.read_call(wires, names)
        return results.write(_VERBS[verb](*positional, **named))
    except Exception as error:
        return results.write_error(error)


def connect(locate: Callable[[], tuple[str, int | None]]) -> None:
    """Called once, on R's thread. `locate` gives the R file and line, or the R call, that is now being served."""
    caller.connect(enter.__code__, locate)
