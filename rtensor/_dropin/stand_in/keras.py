"""With this folder first on Python's path, `import keras` is left to rtensor."""

import importlib
import sys
from pathlib import Path

if (_home := str(Path(__file__).parents[3])) not in sys.path:
    sys.path.append(_home)  # the folder that holds rtensor, which need not be installed

del sys.modules[__name__]
importlib.import_module("rtensor").use_as_tensorflow()
importlib.import_module(__name__)
