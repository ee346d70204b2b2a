"""`tf.strings`."""

from rtensor._engine.core.missing import missing_name
from rtensor._engine.ops.string_parts import reduce_join, split
from rtensor._engine.ops.string_parts import string_join as join
from rtensor._engine.ops.strings import as_string, length, lower, regex_full_match, regex_replace, substr, upper
from rtensor._engine.ops.strings import string_strip as strip
from rtensor._engine.ops.strings import string_to_hash_bucket_fast as to_hash_bucket_fast
from rtensor._engine.ops.strings import string_to_number as to_number

__all__ = [
    "as_string",
    "join",
    "length",
    "lower",
    "reduce_join",
    "regex_full_match",
    "regex_replace",
    "split",
    "strip",
    "substr",
    "to_hash_bucket_fast",
    "to_number",
    "upper",
]

__getattr__ = missing_name(__name__)
