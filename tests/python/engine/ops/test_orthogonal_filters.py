import numpy as np
import pytest

import rtensor as tf


@pytest.mark.parametrize(("kind", "window"), [
    ("delta_orthogonal", (3, 4)), ("orthogonal_1d", (4,)), ("orthogonal_2d", (3, 3)), ("orthogonal_3d", (2, 2, 2)),
])  # fmt: skip
def test_every_frequency_is_scaled_by_the_gain(session, kind, window):
    make = getattr(tf.contrib.framework, f"convolutional_{kind}")(gain=2, seed=1, dtype=tf.float64)
    taps = session.run(make([*window, 3, 5]))
    assert taps.shape == (*window, 3, 5)
    response = np.fft.fftn(taps, [7] * len(window), range(len(window)))
    np.testing.assert_allclose(np.linalg.svd(response, compute_uv=False), 2)
    with pytest.raises(ValueError, match="more inputs than outputs"):
        make([*window, 5, 3])
