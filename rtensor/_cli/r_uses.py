"""The names of TensorFlow's that an R script uses. It reads the text, so it needs no R."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rtensor._cli.names import Use

_NAME = r"(?:[A-Za-z.][\w.]*+|`[^`\n]*+`)"
_TOKEN = re.compile(
    rf"""
      \#[^\n]*+
    | [rR](?P<quote>["'])(?P<dashes>-*+)[(\[{{] .*? (?:[)\]}}](?P=dashes)(?P=quote)|\Z)
    | "(?:[^"\\]|\\.)*+"? | '(?:[^'\\]|\\.)*+'?
    | (?:(?P<target>{_NAME}) [ \t]*+ (?:<-|=(?!=)) [ \t]*+)?
      (?:(?:tensorflow|rtensor)::)? (?P<chain>{_NAME} (?:[ \t]*+ \$ \s*+ {_NAME})*+)
      (?P<last>(?=[ \t]*+(?:[\n;\#]|\Z)))?
    | [$@] \s*+ {_NAME}
    """,
    re.VERBOSE | re.DOTALL,
)


def uses(source: bytes) -> Iterator[Use]:
    """It follows `tf$...`, and assignments such as `slim <- tf$contrib$slim`."""
    text = source.decode("utf-8-sig", "replace").replace("\r\n", "\n")
    aliases, line, position = {"tf": "tensorflow"}, 1, 0
    for token in _TOKEN.finditer(text):
        root, *parts = (name.strip().strip("`") for name in (token["chain"] or "").split("$"))
        if root in aliases:
            line, position = line + text.count("\n", position, token.start()), token.start()
            path = ".".join([aliases[root], *parts])
            if token["target"] and token["last"] is not None:
                aliases[token["target"]] = path
            if parts:
                yield Use(line, path)
