"""Roots of matrices, sums in logarithms, sound, and the rarer ways to choose among boxes."""

import numpy as np

from reference.harness import case, complexes, floats, fractions

NEAR_IDENTITY = floats(2, 3, 3) / 4 + np.eye(3, dtype=np.float32) * 2
BOXES, SCORES = fractions(12, 4), fractions(12, seed=1)
FOR_CLASSES = {"s": fractions(2, 6, 3, seed=2), "smooth": False}
COMBINED = "list(tf.image.combined_non_max_suppression(b, s, {}))"

CASES = [
    case("tf.linalg.sqrtm(x)", x=NEAR_IDENTITY, tolerance=1e-4),
    case("tf.linalg.sqrtm(x)", x=floats(2, 3)),
    case("tf.linalg.logm(x)", x=complexes(2, 2, 2), tolerance=1e-4),
    case("tf.math.cumulative_logsumexp(x)", x=floats(3, 2)),
    case("tf.math.cumulative_logsumexp(x, -1, reverse=True)", x=floats(2, 3)),
    case("tf.math.cumulative_logsumexp(x, 1, exclusive=True)[:, 1:]", x=floats(2, 3), smooth=False),
    case("tf.audio.encode_wav(x, r)", x=floats(3, 2), r=np.int32(8000), smooth=False),
    *(
        case(f"list(tf.audio.decode_wav(tf.audio.encode_wav(x, 50), {sizes}))", x=floats(3, 2) / 2, smooth=False)
        for sizes in ("-1, -1", "3, 5", "1, 2")
    ),
    case("tf.audio.decode_wav(x)[0]", x=np.array(b"RIFF", object)),
    case(
        "tf.image.non_max_suppression_overlaps(o, s, 4, 0.6)",
        o=fractions(6, 6) + np.eye(6, dtype="f"),
        s=fractions(6),
        smooth=False,
    ),
    case("tf.image.non_max_suppression_with_scores(b, s, 5, 0.3)", b=BOXES, s=SCORES, smooth=False),
    case("tf.image.non_max_suppression_with_scores(b, s, 9, 1.0, 0.2, 0.1)", b=BOXES, s=SCORES, smooth=False),
    case(COMBINED.format("2, 5, 0.1"), b=fractions(2, 6, 3, 4) * 2, **FOR_CLASSES),
    case(COMBINED.format("3, 12, 0.2, 0.5, False, False"), b=fractions(2, 6, 1, 4) * 2, **FOR_CLASSES),
]
