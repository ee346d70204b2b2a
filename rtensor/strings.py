"""`tf.strings`."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor._engine.control import printing as _printing
    from rtensor._engine.ops import string_parts as _string_parts, strings as _strings
    from rtensor._engine.ops.string_parts import (
        reduce_join as reduce_join, split as split, unsorted_segment_join as unsorted_segment_join,
    )
    from rtensor._engine.ops.strings import (
        as_string as as_string, length as length, lower as lower, regex_full_match as regex_full_match,
        regex_replace as regex_replace, substr as substr, upper as upper,
    )
    from rtensor._engine.ops.unicode import unicode_transcode as unicode_transcode
    from rtensor.ragged.strings import (
        bytes_split as bytes_split, ngrams as ngrams, unicode_decode as unicode_decode,
        unicode_decode_with_offsets as unicode_decode_with_offsets, unicode_encode as unicode_encode,
        unicode_split as unicode_split, unicode_split_with_offsets as unicode_split_with_offsets,
    )

    join = _string_parts.string_join
    strip = _strings.string_strip
    to_hash_bucket_fast = _strings.string_to_hash_bucket_fast
    to_number = _strings.string_to_number
    format = _printing.string_format
    to_hash_bucket = _strings.string_to_hash_bucket
    to_hash_bucket_strong = _strings.string_to_hash_bucket_strong

declare_names(__name__)
