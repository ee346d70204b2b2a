"""From a net as it is written to the net that runs: older forms upgraded, layers chosen, and splits put in."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from rtensor.caffe._errors import CaffeError, blaming, require
from rtensor.caffe._layer import culprit
from rtensor.caffe.proto import caffe_pb2

#: The older names of types that are not simply the newer ones in capitals.
_RENAMED = {
    "ABSVAL": "AbsVal", "ARGMAX": "ArgMax", "BNLL": "BNLL", "HDF5_DATA": "HDF5Data", "HDF5_OUTPUT": "HDF5Output",
    "LRN": "LRN", "MVN": "MVN", "RELU": "ReLU", "SOFTMAX_LOSS": "SoftmaxWithLoss", "TANH": "TanH",
}  # fmt: skip
#: The lists of an older layer that have become a field of each `param`.
_PER_PARAMETER = {"param": "name", "blob_share_mode": "share_mode", "blobs_lr": "lr_mult", "weight_decay": "decay_mult"}


def written_layers(net: Any) -> Sequence[Any]:
    """The layers of a `NetParameter`, in whichever form it has them."""
    require(not (net.layer and net.layers), "It mixes `layer` with the older `layers`. Use only one of them.")
    require(
        not any(old.HasField("layer") for old in net.layers),
        "It has the form `layers { layer {` of 2013. Convert it with Caffe's upgrade_net_proto tools.",
    )
    return net.layer or net.layers  # type: ignore[no-any-return]


def type_of(layer: Any) -> str:
    if isinstance(layer.type, str):
        return layer.type
    name = layer.LayerType.Name(layer.type)
    return _RENAMED.get(name) or str(name.title().replace("_", ""))


def _upgraded(written: Any) -> Any:
    layer = written
    if not isinstance(written.type, str):
        fields = {field.name: value for field, value in written.ListFields() if field.name not in _PER_PARAMETER}
        layer = caffe_pb2.LayerParameter(**fields | {"type": type_of(written)})
        for older, newer in _PER_PARAMETER.items():
            for index, value in enumerate(getattr(written, older)):
                setattr(layer.param[index] if index < len(layer.param) else layer.param.add(), newer, value)
        for settings in (layer.data_param, layer.image_data_param):
            for field in filter(settings.HasField, ("scale", "mean_file", "crop_size", "mirror")):
                setattr(layer.transform_param, field, getattr(settings, field))
    if layer.type == "BatchNorm":
        _freeze(layer, range(3))
    if layer.type == "BN" and keeps_statistics(layer):
        _freeze(layer, range(0 if layer.bn_param.frozen else 2, 4))
    return layer


def keeps_statistics(layer: Any) -> bool:
    """Whether a layer of the type BN is PSPNet's. SegNet's has other settings, and two parameters instead of four."""
    given = {field.name for field, _ in layer.bn_param.ListFields()}
    return bool(given - {"scale_filler", "shift_filler", "bn_mode"}) or len(layer.param) > 2


def _freeze(layer: Any, parameters: range) -> None:
    """Have the solver leave these parameters alone."""
    layer.param.extend(caffe_pb2.ParamSpec() for _ in range(parameters.stop - len(layer.param)))
    for spec in layer.param[parameters.start :]:
        spec.lr_mult = spec.decay_mult = 0


def _mark_faceboxes(layers: Sequence[Any]) -> None:
    """FaceBoxes changed PriorBox, but not its settings. Its nets predict 21 boxes in a cell where SSD would have 3."""
    priors = [layer for layer in layers if layer.type == "PriorBox"]
    if not priors or (first := priors[0].prior_box_param).min_size != [32, 64, 128]:
        return
    heads = {layer.convolution_param.num_output for layer in layers if layer.bottom[:1] == priors[0].bottom[:1]}
    if {21 * 4, 21 * 2} <= heads and not (first.aspect_ratio or first.max_size):  # offsets, and two classes
        for layer in priors:
            layer.prior_box_param.faceboxes = True


def _input_layers(net: Any) -> list[Any]:
    shapes = list(net.input_shape) or [{"dim": net.input_dim[at : at + 4]} for at in range(0, len(net.input_dim), 4)]
    fits = len(shapes) == len(net.input) and len(net.input_dim) % 4 == 0
    require(fits, "Each `input` needs an `input_shape`, or four values of `input_dim`.")
    return [caffe_pb2.LayerParameter(name="input", type="Input", top=net.input, input_param={"shape": shapes})] * bool(
        shapes
    )


def _meets(state: Any, rule: Any) -> bool:
    return (
        (not rule.HasField("phase") or rule.phase == state.phase)
        and (not rule.HasField("min_level") or rule.min_level <= state.level)
        and (not rule.HasField("max_level") or rule.max_level >= state.level)
        and set(rule.stage) <= set(state.stage)
        and set(rule.not_stage).isdisjoint(state.stage)
    )


def chosen_layers(net: Any, origin: str) -> list[Any]:
    """The layers that belong to the net's `state`, in today's form."""
    with blaming(origin):
        layers = _input_layers(net) + list(map(_upgraded, written_layers(net)))
        require(layers, "It defines no layer.")
    chosen = []
    for layer in layers:
        require(not (layer.include and layer.exclude), f"{culprit(layer, origin)}: Give include or exclude, not both.")
        if any(_meets(net.state, rule) for rule in layer.include or layer.exclude) == bool(layer.include):
            layer.phase = layer.phase if layer.HasField("phase") else net.state.phase
            chosen.append(layer)
    _mark_faceboxes(chosen)
    return chosen


def with_splits(layers: Sequence[Any], origin: str) -> list[tuple[Any, bool]]:
    """The layers, with a Split after each top that has several readers; and for each, whether it is such a Split.

    Every blob then has one reader, and so one diff. A loss weight counts as a reader.
    """
    makers: dict[str, tuple[int, int]] = {}  # the layer and the top that last wrote each blob
    sources, readers = [], Counter[tuple[int, int]]()
    for number, layer in enumerate(layers):
        if missing := [name for name in layer.bottom if name not in makers]:
            raise CaffeError(
                f"{culprit(layer, origin)}: Unknown bottom blob {missing[0]!r}: no earlier layer has that top."
            )
        sources.append([makers[name] for name in layer.bottom])
        readers.update(sources[-1])
        readers.update((number, index) for index, weight in enumerate(layer.loss_weight) if weight)
        makers |= {name: (number, index) for index, name in enumerate(layer.top)}

    result = []
    branches: dict[tuple[int, int], Iterator[str]] = {}
    for number, layer in enumerate(layers):
        for index, source in enumerate(sources[number]):
            if source in branches:
                layer.bottom[index] = next(branches[source])
        result.append((layer, False))
        for index, top in enumerate(layer.top):
            if (count := readers[number, index]) > 1:
                name = f"{top}_{layer.name}_{index}_split"
                tops = [f"{name}_{branch}" for branch in range(count)]
                split = caffe_pb2.LayerParameter(name=name, type="Split", bottom=[top], top=tops, phase=layer.phase)
                if any(layer.loss_weight[index : index + 1]):
                    split.loss_weight.extend([layer.loss_weight[index], *[0] * (count - 1)])
                    layer.loss_weight[index] = 0
                branches[number, index] = iter(tops[bool(split.loss_weight) :])
                result.append((split, True))
    return result
