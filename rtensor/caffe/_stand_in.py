"""Answering `import caffe`."""

import importlib
import sys

_MODULES = ("", ".classifier", ".io", ".net_spec", ".proto", ".proto.caffe_pb2")


def use_as_caffe() -> None:
    """Make `import caffe` find `rtensor.caffe` from now on, in this process."""
    modules = {f"caffe{name}": importlib.import_module(f"rtensor.caffe{name}") for name in _MODULES}
    if sys.modules.get("caffe", modules["caffe"]) is not modules["caffe"]:
        raise RuntimeError("The real Caffe is imported already. Restart Python, and call this before it loads.")
    sys.modules.update(modules)
