"""What reticulate is given. This needs no R, so it runs on the emulated platforms too."""

import numpy as np
import pytest

from rtensor._rbridge import results


@pytest.mark.parametrize("dtype", [np.int8, np.uint16, np.int32])
def test_integers_cross_as_the_c_type_that_reticulate_keeps_as_integers(dtype):
    written = results.write(np.array([[1, 2], [3, 4]], dtype))
    assert (written.dtype.type, written.tolist()) == (np.intc, [[1, 2], [3, 4]])
