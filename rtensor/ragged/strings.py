"""The functions of `tf.strings` that cut each string into any number of parts, or join such parts."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rtensor._engine.core.dtypes import int32, string
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.values import one_of
from rtensor._engine.ops import constants, joining, logic, shapes, string_parts, unicode
from rtensor._engine.ops.build import apply, create
from rtensor._engine.ops.gathering import gather
from rtensor.ragged._joining import concat
from rtensor.ragged.choosing import boolean_mask
from rtensor.ragged.tensor import RaggedTensor, as_ragged, as_values, deepened, ranges, rank_of, split


def in_parts(texts: Any, cut: Callable[[Any], Any]) -> Any:
    """One more axis, for the parts of each string. `cut` gives a ragged or a sparse matrix for a vector."""
    texts = as_values(texts, string)
    if (rank := rank_of(texts)) == 0:
        return in_parts(texts[None], cut).values
    if rank > 1:
        return (rows := as_ragged(texts)).with_values(in_parts(rows.values, cut))
    parts = cut(texts)
    return parts if isinstance(parts, RaggedTensor) else RaggedTensor.from_sparse(parts)


def bytes_split(input: Any, name: str | None = None) -> Any:
    """The single bytes of each string."""
    with name_scope(name, "StringsByteSplit"):
        return in_parts(input, lambda texts: string_parts.string_split(texts, ""))


def _decoded(input: Any, input_encoding: str, errors: str, replacement_char: int, **attrs: Any) -> tuple[Any, Any]:
    """The code points and the offsets."""
    offsets = []

    def cut(texts: Any) -> RaggedTensor:
        settings = attrs | unicode.error_attrs(errors, replacement_char)
        splits, codes, starts = create(
            "UnicodeDecodeWithOffsets", texts, input_encoding=input_encoding, **settings
        ).outputs
        offsets.append(starts)
        return split(codes, splits)

    codes = in_parts(input, cut)
    return codes, codes.with_flat_values(offsets[0]) if isinstance(codes, RaggedTensor) else offsets[0]


def unicode_decode_with_offsets(
    input: Any,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = 65533,
    replace_control_characters: bool = False,
    name: str | None = None,
) -> tuple[Any, Any]:
    """The code points of each string, and the byte at which each starts."""
    with name_scope(name, "UnicodeDecodeWithOffsets"):
        return _decoded(
            input, input_encoding, errors, replacement_char, replace_control_characters=replace_control_characters
        )


def unicode_decode(
    input: Any,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = 65533,
    replace_control_characters: bool = False,
    name: str | None = None,
) -> Any:
    """The code points of each string."""
    options = errors, replacement_char, replace_control_characters
    return unicode_decode_with_offsets(input, input_encoding, *options, name or "UnicodeDecode")[0]


def unicode_encode(
    input: Any, output_encoding: str, errors: str = "replace", replacement_char: int = 65533, name: str | None = None
) -> Any:
    """A string of the code points along the last axis."""
    attrs = unicode.error_attrs(errors, replacement_char)
    attrs["output_encoding"] = one_of("output_encoding", output_encoding, *unicode.ENCODINGS)
    with name_scope(name, "UnicodeEncode"):
        codes = as_values(input, int32)
        if rank_of(codes) == 0:
            raise ValueError("The code points must have rank 1 or more.")
        if not isinstance(codes, RaggedTensor):
            count = shapes.shape(codes)[-1]
            starts = constants.range(apply("Prod", shapes.shape(codes)[:-1], 0) + 1) * count
            texts = apply("UnicodeEncode", shapes.reshape(codes, [-1]), starts, **attrs)
            return shapes.reshape(texts, shapes.shape(codes)[:-1])
        if rank_of(codes) > 2:
            return codes.with_values(unicode_encode(codes.values, **attrs))
        return apply("UnicodeEncode", codes.values, codes.row_splits, **attrs)


def unicode_split_with_offsets(
    input: Any, input_encoding: str, errors: str = "replace", replacement_char: int = 65533, name: str | None = None
) -> tuple[Any, Any]:
    """The characters of each string, and the byte at which each starts."""
    with name_scope(name, "UnicodeSplitWithOffsets"):
        codes, offsets = _decoded(input, input_encoding, errors, replacement_char)
        return unicode_encode(shapes.expand_dims(codes, -1), input_encoding, errors, replacement_char), offsets


def unicode_split(
    input: Any, input_encoding: str, errors: str = "replace", replacement_char: int = 65533, name: str | None = None
) -> Any:
    """The characters of each string."""
    return unicode_split_with_offsets(input, input_encoding, errors, replacement_char, name or "UnicodeSplit")[0]


def _windows(words: RaggedTensor, width: int, separator: str, pads: Any, padding_width: int | None) -> RaggedTensor:
    """The n-grams of one width."""
    margin = 0 if pads is None else min(width - 1, padding_width or width)
    if margin:
        left, right = (constants.fill([words.nrows(), margin], pad) for pad in pads)
        words = concat([left, words, right], 1)
    starts = ranges(words.row_starts(), words.row_limits() - (width - 1))
    members = gather(words.values, starts.values[:, None] + list(range(width)))
    return starts.with_values(string_parts.reduce_join(members, 1, separator=separator))


def ngrams(
    data: Any,
    ngram_width: Any,
    separator: str = " ",
    pad_values: Any = None,
    padding_width: int | None = None,
    preserve_short_sequences: bool = False,
    name: str | None = None,
) -> Any:
    """The runs of `ngram_width` neighbours along the last axis, each joined. There may be a list of widths."""
    widths = list(ngram_width) if isinstance(ngram_width, list | tuple) else [ngram_width]
    pads = (pad_values, pad_values) if isinstance(pad_values, str | bytes) else pad_values
    if min(widths) < 1 or (padding_width is not None and (padding_width < 1 or pads is None)):
        raise ValueError("All widths must be positive, and a padding_width needs pad_values.")
    with name_scope(name, "StringNGrams"):
        data = as_values(data, string)
        whole = deepened(data[None] if rank_of(data) == 1 else data, max(rank_of(data) - 1, 1))
        *outer, words = whole._levels()
        parts = [_windows(words, width, separator, pads, padding_width) for width in widths]
        result = concat(parts, 1)
        if preserve_short_sequences:
            margin = 0 if pads is None else padding_width or 0
            is_short = logic.equal(result.row_lengths(), 0) & (words.row_lengths() > 0)
            margins = [constants.fill([words.nrows(), margin], pad) for pad in pads or ("", "")]
            joined = string_parts.reduce_join(concat([margins[0], words, margins[1]], 1), 1, separator=separator)
            result = concat([result, boolean_mask(joined[:, None], is_short[:, None])], 1)
        result = RaggedTensor.from_nested_row_splits(result, [x.row_splits for x in outer], validate=False)
        if isinstance(data, RaggedTensor):
            return result
        return shapes.reshape(result.flat_values, joining.concat([shapes.shape(data)[:-1], [-1]], 0))
