"""Making a virtual environment answer `import tensorflow`, by installing a small distribution of that name."""

import importlib.metadata
import os
import shlex
import sys
import sysconfig
from importlib.machinery import PathFinder
from pathlib import Path

from rtensor._dropin.finder import METADATA
from rtensor._dropin.views import STAND_INS

_REAL_DISTRIBUTIONS = ("tensorflow", "tensorflow-cpu", "tensorflow-gpu", "tf-nightly")
_INSTALLER = "rtensor\n"
_RECORD = f"{METADATA.name}/RECORD"

_MODULE = '''\
"""A stand-in that leads to rtensor. `rtensor stand-in --undo` removes it."""

import importlib
import sys

import rtensor

del sys.modules[__name__]
rtensor.use_as_tensorflow()
importlib.import_module(__name__)
'''

_CAFFE = """\
import sys

import rtensor.caffe

del sys.modules[__name__]
rtensor.caffe.use_as_caffe()
"""

_START_UP = '''\
"""Restores what Python has removed, which a library may need before it imports tensorflow.

Every Python of this environment runs this, so it loads that one package of rtensor's, and not the engine or NumPy.
"""

import importlib.util
import os
import sys

if rtensor := importlib.util.find_spec("rtensor"):
    name = "rtensor._dropin.removed"
    path = os.path.join(rtensor.submodule_search_locations[0], "_dropin", "removed", "__init__.py")
    if os.path.exists(path):
        sys.modules[name] = importlib.util.module_from_spec(importlib.util.spec_from_file_location(name, path))
        importlib.import_module(f"{name}.restoring").restore()


class KerasFinder:
    """Leaves `import keras` to rtensor, even if tensorflow has not been imported."""

    def find_spec(self, name, path, target=None):
        if name == "keras" and "tensorflow" not in sys.modules:
            importlib.import_module("tensorflow")
            return importlib.util.find_spec(name)


sys.meta_path.insert(0, KerasFinder())
'''


def _caffe_files(site: Path) -> dict[str, str]:
    """The module and the commands, or nothing if a real Caffe has any of their names."""
    files = {"caffe.py": _CAFFE}
    for name in ("caffe", "compute_image_mean", "convert_imageset"):
        path = os.path.relpath(Path(sysconfig.get_path("scripts"), name), site)
        if os.name == "nt":
            # cmd.exe would misread a folder's name that is not ASCII.
            python = os.path.relpath(sys.executable, sysconfig.get_path("scripts"))
            files[f"{path}.cmd"] = f'@"%~dp0{python}" -P -m rtensor caffe {name} %*\n'
        else:
            files[path] = f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -P -m rtensor caffe {name} "$@"\n'
    return {} if any(os.path.lexists(site / path) for path in [*files, "caffe"]) else files


def _files(site: Path) -> dict[str, str]:
    """By their paths from `site-packages`. With the record, pip can replace or remove them."""
    files = {
        f"{METADATA.name}/INSTALLER": _INSTALLER,
        f"{METADATA.name}/METADATA": (METADATA / "METADATA").read_text("utf-8"),
        "tensorflow.py": _MODULE,
        "_tensorflow_start_up.py": _START_UP,
        "tensorflow.pth": "import _tensorflow_start_up\n",
        **_caffe_files(site),
    }
    return {_RECORD: "".join(f"{path},,\n" for path in [_RECORD, *files])} | files


def _is_installed(site: Path) -> bool:
    installer = site / METADATA.name / "INSTALLER"
    return installer.exists() and installer.read_text("utf-8") == _INSTALLER


def _real_tensorflow(site: Path) -> str | None:
    """Where it is installed."""
    folders = [folder for folder in sys.path if Path(folder) != STAND_INS]
    own = site / "tensorflow.py" if _is_installed(site) else None
    for name in _REAL_DISTRIBUTIONS:
        for distribution in importlib.metadata.distributions(name=name, path=folders):
            if distribution.read_text("INSTALLER") != _INSTALLER:
                return str(distribution.locate_file(""))
    spec = PathFinder.find_spec("tensorflow", folders)
    return spec.origin if spec and spec.origin and Path(spec.origin) != own else None


def install() -> str:
    """Returns a line for the user."""
    if sys.prefix == sys.base_prefix and not Path(sys.prefix, "conda-meta").is_dir():
        raise RuntimeError(f"{sys.executable} is not in a virtual environment. Make one, and install rtensor there.")
    site = Path(sysconfig.get_path("purelib"))
    if place := _real_tensorflow(site):
        raise RuntimeError(f"The real TensorFlow is installed, at {place}. Remove it, or use another environment.")
    uninstall()
    (site / METADATA.name).mkdir(exist_ok=True)
    for path, text in _files(site).items():
        (site / path).write_text(text, "utf-8")
        if text.startswith("#!"):
            (site / path).chmod(0o755)
    return f"In {sys.prefix}, tensorflow is now rtensor. To undo this: rtensor stand-in --undo"


def uninstall() -> str:
    """Returns a line for the user."""
    site = Path(sysconfig.get_path("purelib"))
    if not _is_installed(site):
        return f"In {sys.prefix}, rtensor does not stand in for tensorflow. Nothing was changed."
    for line in reversed((site / _RECORD).read_text("utf-8").splitlines()):
        (site / line.removesuffix(",,")).unlink(missing_ok=True)
    (site / METADATA.name).rmdir()
    return f"In {sys.prefix}, tensorflow is no longer rtensor."
