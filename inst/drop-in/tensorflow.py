"""Stands first on Python's path while the R package's drop-in is on, so that `import tensorflow` finds rtensor."""

import importlib
import sys

import rtensor

del sys.modules[__name__]
rtensor.use_as_tensorflow()
sys.modules[__name__] = importlib.import_module(__name__)
