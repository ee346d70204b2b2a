"""With this folder first on Python's path, `import caffe` finds rtensor.caffe. The commands in `bin` run this file."""

import importlib
import sys
from pathlib import Path

if (_home := str(Path(__file__).resolve().parents[3])) not in sys.path:
    sys.path.append(_home)  # the folder that holds rtensor, which need not be installed

if __name__ == "__main__":
    sys.exit(importlib.import_module("rtensor.caffe.commands").main(sys.argv[1:]))

del sys.modules[__name__]
importlib.import_module("rtensor.caffe").use_as_caffe()
