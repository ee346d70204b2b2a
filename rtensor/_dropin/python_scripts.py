"""Running a Python script or module that was written for TensorFlow."""

import importlib.util
import os
import sys
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from rtensor._dropin.finder import use_as_tensorflow
from rtensor._dropin.python2.loading import LocalModules
from rtensor._dropin.views import STAND_INS, command_variables


def run_python_script(path: str, args: list[str]) -> int:
    """Make the script the main program of this process, which has paid for importing rtensor already."""
    modules = _prepare(os.path.dirname(os.path.realpath(path)), [path, *args])
    return _run_as_main(modules, os.path.abspath(path), None)


def run_python_module(name: str, args: list[str]) -> int:
    """As `python -m` does."""
    modules = _prepare(os.getcwd(), ["-m", *args])
    try:
        spec = _main_spec(name)
    except ImportError as error:
        print(f"rtensor: cannot run {name}: {error}", file=sys.stderr)
        return 1
    sys.argv[0] = str(spec.origin)
    return _run_as_main(modules, str(spec.origin), spec)


def _main_spec(name: str) -> ModuleSpec:
    spec = importlib.util.find_spec(name)
    if spec is None:
        raise ImportError(f"there is no module {name}.")
    if spec.submodule_search_locations is not None:
        return _main_spec(f"{name}.__main__")
    if not str(spec.origin).endswith(".py"):
        raise ImportError("it has no source file.")
    return spec


def _prepare(folder: str, arguments: list[str]) -> LocalModules:
    """The stand-ins go on `PYTHONPATH` as well, for the Pythons that the program starts."""
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(STAND_INS), os.environ.get("PYTHONPATH")]))
    os.environ.update(command_variables())
    use_as_tensorflow()
    sys.argv[:] = arguments
    sys.path[: 0 if sys.flags.safe_path else 1] = [folder, str(STAND_INS)]
    return LocalModules.installed(library_folders=sys.path[1:])


def _run_as_main(modules: LocalModules, path: str, spec: ModuleSpec | None) -> int:
    # Unlike runpy's, this module stays `__main__` for the threads and exit handlers that outlive the last line.
    main = sys.modules["__main__"] = importlib.util.module_from_spec(spec) if spec else ModuleType("__main__")
    main.__name__, main.__file__ = "__main__", path
    loader: Any = spec and spec.loader
    try:
        source = loader.get_data(path) if loader else Path(path).read_bytes()
        exec(modules.compile_main(source, main), vars(main))
    except Exception as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_globals is not vars(main):  # from the program's first frame on
            frames = frames.tb_next
        sys.excepthook(type(error), error.with_traceback(frames), frames)
        return 1
    return 0
