"""With this folder first on Python's path, `import caffe` finds rtensor.caffe."""

import importlib
import sys
from pathlib import Path

if (_home := str(Path(__file__).parents[3])) not in sys.path:
    sys.path.append(_home)  # the folder that holds rtensor, which need not be installed

del sys.modules[__name__]
importlib.import_module("rtensor.caffe").use_as_caffe()
