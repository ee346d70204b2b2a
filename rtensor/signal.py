"""`tf.signal`: Fourier transforms and spectrograms."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor._engine.ops.fourier import (
        fft as fft, fft2d as fft2d, fft3d as fft3d, ifft as ifft, ifft2d as ifft2d, ifft3d as ifft3d,
    )
    from rtensor._engine.ops.real_fourier import (
        dct as dct, fftshift as fftshift, idct as idct, ifftshift as ifftshift, irfft as irfft, irfft2d as irfft2d,
        irfft3d as irfft3d, rfft as rfft, rfft2d as rfft2d, rfft3d as rfft3d,
    )
    from rtensor._engine.ops.spectrograms import (
        frame as frame, hamming_window as hamming_window, hann_window as hann_window, inverse_stft as inverse_stft,
        inverse_stft_window_fn as inverse_stft_window_fn, linear_to_mel_weight_matrix as linear_to_mel_weight_matrix,
        mfccs_from_log_mel_spectrograms as mfccs_from_log_mel_spectrograms, overlap_and_add as overlap_and_add,
        stft as stft,
    )

declare_names(__name__)
