"""The host's processor, through NumPy."""

import numpy as np

NAME = "/job:localhost/replica:0/task:0/device:CPU:0"

#: The array module that kernels receive as `xp`.
xp = np

#: Wraps a function so that overflow and invalid values give Inf and NaN without a warning, as in TensorFlow.
quietly = np.errstate(all="ignore")
