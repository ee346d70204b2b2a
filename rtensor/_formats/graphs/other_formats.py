"""Recognising the files that are mistaken for TensorFlow's models, so that an error can say what they are."""

import re

from google.protobuf.message import DecodeError

from rtensor._formats.protos.schema import declare, message

#: How each kind of file starts. The first match counts.
_STARTS = {
    rb"....TFL3": "a TensorFlow Lite model",
    rb"version https://git-lfs": "a Git LFS pointer, which `git lfs pull` replaces with the file itself",
    rb"PK\x03\x04.{26}(metadata|config)\.json": "a model in the .keras format of Keras 3",
    rb"PK\x03\x04.{26}[^/]{1,255}/(data\.pkl|version|data/|code/)": "a PyTorch model",
    rb"\x80\x02\x8a\x0al\xfc\x9cF": "a PyTorch model",
    rb"PK\x03\x04": "a zip archive",
    rb"\x1f\x8b\x08": "a gzip archive",
    rb".{257}ustar": "a tar archive",
    rb"\x89HDF\r\n": "an HDF5 file",
    rb"\x93NUMPY": "a NumPy array",
    rb"GGUF": "a GGUF model",
    rb'....\x00{4}\{"': "a safetensors file",
    rb"\x80[\x02-\x05]": "a Python pickle",
    rb'\s*\{.*"(modelTopology|weightsManifest)"': "a TensorFlow.js model",
    rb".{12}\x09.{8}\x1a.brain\.Event": "an event file for TensorBoard",
    rb"(?i)\s*<(!doctype html|html)": "a web page",
}
_LONGEST_START = 4096

_OnnxOutline = declare(
    message("Outline", "int64 ir_version = 1", "bytes graph = 7", "repeated bytes opset_import = 8"), package="onnx"
).Outline


def identify(contents: bytes) -> str | None:
    """What a file is, such as "an ONNX model", if that is known."""
    start = contents[:_LONGEST_START]
    found = next((name for pattern, name in _STARTS.items() if re.match(pattern, start, re.DOTALL)), None)
    return found or ("an ONNX model" if _is_onnx(contents) else None)


def _is_onnx(contents: bytes) -> bool:
    try:
        outline = _OnnxOutline.FromString(contents)
    except DecodeError:
        return False
    return bool(outline.ir_version and outline.graph)
