"""Saying which layer of a prototxt has a field or a value that only some fork of Caffe knows."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any

from google.protobuf import text_format

from rtensor.caffe._errors import NEEDS_FORK
from rtensor.caffe._outline import OUTLINE

_UNKNOWN = re.compile(r'(?:Message|Enum) type "caffe\.([\w.]+)" has no (?:field|value) named [^\n]*')


def _as_far_as_it_parses(text: str, message: Any, skips_unknown: bool) -> Any:
    with suppress(text_format.ParseError, RecursionError):
        text_format.Merge(text.replace("\r", "\n"), message, allow_unknown_field=skips_unknown)
    return message


def explained(complaint: str, text: str, kind: Any) -> str:
    """The parser's complaint about a text. If that is of an unknown name, it gains the layer and the likely cause."""
    if not (unknown := _UNKNOWN.search(complaint)):
        return complaint
    place = ""
    if kind.__name__ == "NetParameter" and unknown[1] not in ("NetParameter", "NetState", "BlobShape", "Phase"):
        # The parser stops in the layer at fault, whose name may be yet to come.
        stopped = _as_far_as_it_parses(text, kind(), skips_unknown=False)
        outline = _as_far_as_it_parses(text, OUTLINE.NetParameter(), skips_unknown=True)
        pairs = list(zip([*stopped.layer, *stopped.layers], [*outline.layer, *outline.layers], strict=False))
        place = f"Layer {pairs[-1][1].name!r}: " if pairs else ""
    return f"{complaint.partition(': ')[0]}: {place}{unknown[0].rstrip('.')}. {NEEDS_FORK}"
