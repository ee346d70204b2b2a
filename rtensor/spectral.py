"""`tf.spectral`: Fourier transforms."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor._engine.ops.fourier import (
        fft as fft, fft2d as fft2d, fft3d as fft3d, ifft as ifft, ifft2d as ifft2d, ifft3d as ifft3d,
    )
    from rtensor._engine.ops.real_fourier import (
        dct as dct, idct as idct, irfft as irfft, irfft2d as irfft2d, irfft3d as irfft3d, rfft as rfft,
        rfft2d as rfft2d, rfft3d as rfft3d,
    )

declare_names(__name__)
