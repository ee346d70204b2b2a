"""Writing a net in Python: `n.fc = layers.InnerProduct(n.data, num_output=10)`, and then `n.to_proto()`."""

from __future__ import annotations

import functools
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from rtensor._engine.core.namespaces import declare_names
from rtensor.caffe.proto import caffe_pb2

__all__ = ["Function", "Layers", "NetSpec", "Parameters", "Top", "assign_proto", "layers", "params", "to_proto"]

#: For each type of layer, the field of a `LayerParameter` with its settings.
_SETTINGS = {
    field.message_type.name.removesuffix("Parameter"): field.name
    for field in caffe_pb2.LayerParameter.DESCRIPTOR.fields
    if field.name.endswith("_param")
}


def assign_proto(proto: Any, name: str, val: Any) -> None:
    """Set a field. A dictionary stands for a message, and one value for a list of one."""
    field = getattr(proto, name)
    if hasattr(field, "extend"):
        for item in val if isinstance(val, list | tuple) else [val]:
            if isinstance(item, Mapping):
                _assign_all(field.add(), item)
            else:
                field.append(item)
    elif isinstance(val, Mapping):
        _assign_all(field, val)
    else:
        setattr(proto, name, val)


def _assign_all(proto: Any, fields: Mapping[str, Any]) -> None:
    for name, value in fields.items():
        assign_proto(proto, name, value)


class Function:
    """A layer: its type, the tops that it reads, and its settings. `ntop` and `in_place` say what tops it has."""

    def __init__(self, type_name: str, inputs: Iterable[Top], params: Mapping[str, Any]) -> None:
        self.type_name, self.inputs, self.params = type_name, tuple(inputs), dict(params)
        for index, top in enumerate(self.inputs):
            if not isinstance(top, Top):
                raise TypeError(f"Input {index} of {type_name} must be the top of a layer, not a {type(top).__name__}.")
        self.ntop = int(self.params.pop("ntop", 1))
        self.in_place = bool(self.params.pop("in_place", False))
        self.tops = tuple(Top(self, index) for index in range(self.ntop))


class Top:
    """One result of a layer."""

    def __init__(self, fn: Function, n: int) -> None:
        self.fn, self.n = fn, n

    def to_proto(self) -> Any:
        return to_proto(self)


def _in_order(ends: Iterable[Top | Function]) -> list[Function]:
    """The layers that `ends` need, each after its inputs."""
    done: dict[Function, None] = {}
    pending = [end.fn if isinstance(end, Top) else end for end in ends][::-1]
    while pending:
        if waiting := [top.fn for top in reversed(pending[-1].inputs) if top.fn not in done]:
            pending += waiting
        else:
            done.setdefault(pending.pop())
    return list(done)


def _net(ends: Iterable[Top | Function], names: dict[Top | Function, str]) -> Any:
    net, numbers = caffe_pb2.NetParameter(), Counter[str]()

    def name_of(item: Top | Function, type_name: str) -> str:
        if item not in names:
            numbers[type_name] += 1
            names[item] = f"{type_name}{numbers[type_name]}"
        return names[item]

    blobs: dict[Top, str] = {}
    for function in _in_order(ends):
        kind, bottoms = function.type_name, [blobs[top] for top in function.inputs]
        tops = bottoms if function.in_place else [name_of(top, kind) for top in function.tops]
        blobs.update(zip(function.tops, tops, strict=False))
        name = name_of(function.tops[0] if function.tops else function, kind)
        layer = net.layer.add(name=name, type=kind, bottom=bottoms, top=tops)
        settings = getattr(layer, _SETTINGS[kind]) if kind in _SETTINGS else layer
        for field, value in function.params.items():
            assign_proto(settings if field in settings.DESCRIPTOR.fields_by_name else layer, field, value)
    return net


def to_proto(*tops: Top | Function) -> Any:
    """The `NetParameter` that computes these tops. Layers are named by their types."""
    return _net(tops, {})


class NetSpec:
    """Tops, under the names of the attributes or keys that they are assigned to."""

    tops: OrderedDict[str, Top | Function]

    def __init__(self) -> None:
        vars(self)["tops"] = OrderedDict()

    def __getattr__(self, name: str) -> Top | Function:
        if name not in vars(self).get("tops", ()):
            raise AttributeError(f"The NetSpec has no top {name!r}.")
        return self.tops[name]

    def __getitem__(self, name: str) -> Top | Function:
        return self.tops[name]

    def __setitem__(self, name: str, value: Top | Function) -> None:
        self.tops[name] = value

    def __delitem__(self, name: str) -> None:
        del self.tops[name]

    def __contains__(self, name: str) -> bool:
        return name in self.tops

    __setattr__ = __setitem__

    def keys(self) -> list[str]:
        return list(self.tops)

    def values(self) -> list[Top | Function]:
        return list(self.tops.values())

    def to_proto(self) -> Any:
        return _net(self.tops.values(), {top: name for name, top in self.tops.items()})


def _call(type_name: str, /, *inputs: Top, **params: Any) -> Top | tuple[Top, ...] | Function:
    function = Function(type_name, inputs, params)
    return function.tops[0] if function.ntop == 1 else function.tops or function


class Layers:
    """Has a function for any type of layer: `layers.Pooling(x, kernel_size=2)`."""

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("_"):
            raise AttributeError(name)
        return functools.partial(_call, name)


class Parameters:
    """Has the constants of each type of layer: `params.Pooling.MAX`."""

    def __getattr__(self, name: str) -> Any:
        return getattr(caffe_pb2, f"{name}Parameter")


layers, params = Layers(), Parameters()


declare_names(__name__)
