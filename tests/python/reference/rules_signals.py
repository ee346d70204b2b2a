"""Real Fourier transforms and spectrograms; patches and measures of images; batches of sequence examples."""

import numpy as np

from reference.expressions import evaluate
from reference.harness import floats, fractions


def _shifted(seen):
    """Each array with twice its largest magnitude added, since a transform's rounding errors are relative to that."""

    def shift(x):
        x = np.asarray(x)
        size = 2 * np.abs(x).max(initial=0) if x.dtype.kind in "fc" else None
        return x if size is None else (x + size * (1 + 1j if x.dtype.kind == "c" else 1)).astype(x.dtype)

    return {key: x if x == "fails" else list(map(shift, x)) for key, x in seen.items()}


def real_transforms(tf):
    lines = """
        [tf.signal.rfft(x), tf.signal.rfft(x, [8]), tf.signal.irfft(tf.signal.rfft(x), [5])]
        tf.signal.irfft2d(tf.signal.rfft2d(x, [2, 6]))
        tf.signal.irfft3d(tf.signal.rfft3d(np.arange(12, dtype="f").reshape(2, 2, 3)) ** 2, [2, 2, 3]) + x[0, 0]
        [tf.signal.dct(x, kind, norm=norm) for kind, norm in ((1, None), (2, None), (3, None), (2, "ortho"))]
        [tf.signal.idct(x, norm="ortho"), tf.signal.dct(x, n=7), tf.signal.fftshift(x), tf.signal.ifftshift(x, [1])]
    """
    return _shifted(evaluate(tf, lines, x=floats(2, 5)))


def real_transforms_that_cut(tf):
    """TensorFlow has no gradients for these."""
    lines = """
        [tf.signal.rfft(x, [4]), tf.signal.rfft2d(x, [4, 3])]
        [tf.signal.irfft(tf.signal.rfft(x) ** 2, n) for n in (None, [5], [2], [9])]
    """
    return _shifted(evaluate(tf, lines, gradients=False, x=floats(2, 5)))


def spectrograms(tf):
    lines = """
        [tf.signal.hann_window(n, periodic) for n in (1, 4, 5) for periodic in (True, False)]
        [tf.signal.hamming_window(4), tf.signal.frame(x, 4, 3), tf.signal.frame(x, 4, 3, True, 7)]
        [tf.signal.frame(x, 2, 1, True, axis=0), tf.signal.overlap_and_add(tf.signal.frame(x, 4, 2), 3)]
        [tf.signal.stft(x, 6, 2), tf.signal.stft(x, 4, 3, 6, None, pad_end=True)]
        tf.signal.inverse_stft(tf.signal.stft(x, 6, 2), 6, 2, window_fn=tf.signal.inverse_stft_window_fn(2))
        [tf.signal.linear_to_mel_weight_matrix(4, 9), tf.signal.mfccs_from_log_mel_spectrograms(x)]
    """
    return _shifted(evaluate(tf, lines, x=floats(2, 11)))


def windows_of_images(tf):
    lines = """
        [tf.image.extract_patches(x, [1, 2, 3, 1], [1, 2, 1, 1], [1, 2, 1, 1], way) for way in ("SAME", "VALID")]
        tf.nn.max_pool_with_argmax(x, [1, 3, 2, 1], [1, 2, 2, 1], "SAME")
        tf.nn.max_pool_with_argmax(x, [1, 2, 2, 1], [1, 2, 2, 1], "VALID", include_batch_in_index=True)
        [f(x, k, [1, 1, 2, 1], [1, 2, 1, 1], "SAME") for f in (tf.nn.dilation2d, tf.nn.erosion2d)]
        tf.image.crop_and_resize(x, [[0.1, 0.2, 0.8, 1.2]], [1], [2, 3])
    """
    return evaluate(tf, lines, x=floats(2, 3, 4, 2), k=floats(2, 3, 2, seed=1) / 7)


def measures_of_images(tf):
    lines = """
        [f(x[0, 0]) for f in (tf.image.rgb_to_yiq, tf.image.yiq_to_rgb, tf.image.rgb_to_yuv, tf.image.yuv_to_rgb)]
        [tf.image.sobel_edges(x[:1, :3, :3]), tf.image.image_gradients(x[:1, :3, :3])]
        [tf.image.ssim(x, x * x, 1, 3), tf.image.ssim_multiscale(x, x * x, 1, (0.4, 0.6), 2)]
        tf.image.ssim(x, x, 1)
        tf.image.non_max_suppression_padded([[0.0, 0, 1, 1], [0, 0, 1, 0.9]], [0.1, 0.2], 3, 0.5, 0.0, True)
        [tf.image.extract_jpeg_shape(picture), tf.image.decode_and_crop_jpeg(picture, [1, 2, 3, 2])]
        tf.strings.format("{} and {}", [tf.range(9), tf.constant("b")])
    """
    picture = tf.image.encode_jpeg(tf.fill([5, 4, 1], tf.constant(128, tf.uint8)))
    return _shifted(evaluate(tf, lines, gradients=False, x=fractions(2, 5, 4, 3), picture=picture))


def features_in_several_parts(tf):
    def numbers(*values):
        return tf.train.Feature(int64_list={"value": values})

    def example(*steps):
        context = {"feature": {"at": numbers(3, 1), "n": numbers(len(steps), 7)}}
        lists = {"feature_list": {"s": tf.train.FeatureList(feature=[numbers(*step) for step in steps])}}
        return tf.train.SequenceExample(context=context, feature_lists=lists).SerializeToString()

    lines = """
        tf.parse_example(texts, {"a": tf.SparseFeature("at", "n", tf.int64, 5)})["a"]
        tf.parse_single_example(texts[0], {"a": tf.SparseFeature(["at", "at"], "n", tf.int64, [5, 4])})["a"]
        [list(x.values()) for x in parse(texts, {"n": tf.FixedLenFeature([2], tf.int64)}, {"s": pairs})]
        [list(x.values()) for x in parse(texts, None, {"s": tf.VarLenFeature(tf.int64)})]
        parse(texts, None, {"absent": pairs})[1]["absent"]
        tf.raw_ops.DecodePaddedRaw(input_bytes=["a", "bcdef"], fixed_length=4, out_type=tf.uint8)
    """
    texts, pairs = [example([1, 2]), example([3, 4], [5, 6])], tf.FixedLenSequenceFeature([2], tf.int64)
    return evaluate(tf, lines, texts=texts, pairs=pairs, parse=tf.io.parse_sequence_example)
