"""Running a Python script that was written for TensorFlow."""

import os
import sys
from pathlib import Path
from types import ModuleType

from rtensor._dropin.finder import use_as_tensorflow


def run_python_script(path: str, args: list[str]) -> int:
    """Make the script the main program of this process, which has paid for importing rtensor already.

    The stand-ins go on `PYTHONPATH` as well, for the Pythons that the script starts.
    """
    stand_ins = str(Path(__file__).with_name("stand_in"))
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [stand_ins, os.environ.get("PYTHONPATH")]))
    use_as_tensorflow()
    sys.argv[:] = [path, *args]
    sys.path[: 0 if sys.flags.safe_path else 1] = [os.path.dirname(os.path.realpath(path)), stand_ins]
    # Unlike runpy's, this module stays `__main__` for the threads and exit handlers that outlive the last line.
    main = sys.modules["__main__"] = ModuleType("__main__")
    main.__file__ = os.path.abspath(path)
    try:
        exec(compile(Path(path).read_bytes(), main.__file__, "exec"), vars(main))
    except Exception as error:
        frames = error.__traceback__ and error.__traceback__.tb_next  # from the script's first frame on
        sys.excepthook(type(error), error.with_traceback(frames), frames)
        return 1
    return 0
