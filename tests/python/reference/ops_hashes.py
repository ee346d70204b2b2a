"""Hashes of strings, and strings joined by segment."""

import numpy as np

from reference.harness import case, floats, strings

TEXTS = strings([b"", b"a", b"eight by", b"more than sixteen bytes \xff"])

CASES = [
    case("tf.strings.to_hash_bucket(x, 1000003)", x=TEXTS),
    case("tf.strings.to_hash_bucket_strong(x, 1000003, [98765, -132])", x=TEXTS),
    case("tf.fingerprint(x)", x=TEXTS),
    case("tf.fingerprint(x)", x=TEXTS.reshape(2, 2)),
    case("tf.fingerprint(x)", smooth=False, x=floats(2, 3)),
    case("tf.strings.unsorted_segment_join(x, i, 3, '-')", x=TEXTS, i=np.int32([2, 0, 2, 2])),
    case("tf.strings.unsorted_segment_join(x, i, 2)", x=TEXTS.reshape(2, 2), i=np.int32([1, 1])),
    case("tf.strings.unsorted_segment_join(x, i, 2)", x=TEXTS, i=np.int32([2, 0, 1, 1])),
]
