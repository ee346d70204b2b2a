"""Regular expressions as TensorFlow's engine, RE2, reads and applies them, on Python's `re`."""

from __future__ import annotations

import functools
import itertools
import re
import string
import sys
import unicodedata

from rtensor._engine.core.errors import Refusal

_VISIBLE = string.digits + string.ascii_letters + string.punctuation
#: RE2 reads UTF-8, but its classes are ASCII.
_CLASSES = {
    "d": string.digits,
    "s": " \t\n\f\r",
    "w": string.digits + string.ascii_letters + "_",
    "alnum": string.digits + string.ascii_letters,
    "alpha": string.ascii_letters,
    "ascii": "".join(map(chr, range(128))),
    "blank": " \t",
    "cntrl": "".join(map(chr, [*range(32), 127])),
    "digit": string.digits,
    "graph": _VISIBLE,
    "lower": string.ascii_lowercase,
    "print": _VISIBLE + " ",
    "punct": string.punctuation,
    "space": string.whitespace,
    "upper": string.ascii_uppercase,
    "word": string.digits + string.ascii_letters + "_",
    "xdigit": string.hexdigits,
}
_NAMED = rf"\[:(?P<negated>\^?)(?P<name>{'|'.join(name for name in _CLASSES if name[1:])}):\]"
_ESCAPE = r"\\x\{(?P<code>[0-9A-Fa-f]{1,6})\}|\\[pP](?P<category>\{.*?\}|.)|\\."
_IN_BRACKETS = re.compile(rf"{_NAMED}|{_ESCAPE}|[\[&|~]", re.DOTALL)
_BRACKETS = rf"\[\^?(?P<members>\]?(?:{_NAMED}|\\.|[^]\\])*+)\]"
_TOKEN = re.compile(rf"\\Q(?P<quoted>.*?)(?:\\E|\Z)|{_ESCAPE}|\$|\{{,|{_BRACKETS}", re.DOTALL)
_SPELLED_OTHERWISE = {"{,": r"\{,", r"\z": r"\Z", r"\b": r"(?a:\b)", r"\B": r"(?a:\B)"}


def _members(name: str, is_negated: bool) -> str:
    """A class, as it stands between brackets."""
    if not is_negated:
        return re.escape(_CLASSES[name])
    return re.escape("".join(item for item in _CLASSES["ascii"] if item not in _CLASSES[name])) + r"\x80-\U0010ffff"


@functools.cache
def _categories() -> list[tuple[str, str]]:
    """Each range of characters that have one general category, such as `Lu`, as it stands between brackets."""
    ranges, first = [], 0
    for category, run in itertools.groupby(map(unicodedata.category, map(chr, range(sys.maxunicode + 1)))):
        last = first + len(list(run)) - 1
        ranges.append(
            ("" if category == "Cn" else category, rf"\U{first:08x}-\U{last:08x}")
        )  # `C` lacks the unassigned
        first = last + 1
    return ranges


def _escaped_class(token: re.Match[str]) -> str | None:
    """The members of a class such as `\\d` or `\\p{L}`, if the token is one."""
    if token["code"]:
        return rf"\U{token['code']:0>8}"
    if token["category"]:
        name, is_negated = token["category"].strip("{^}"), (token[0][1] == "P") != ("^" in token[0])
        if not (name and any(category.startswith(name) for category, _ in _categories())):
            raise re.error(f"{token[0]} is no general category of Unicode, and scripts are not supported")
        return "".join(members for category, members in _categories() if category.startswith(name) != is_negated)
    letter = token[0].removeprefix("\\")
    return _members(letter.lower(), letter.isupper()) if token[0][1:] and letter.lower() in ("d", "s", "w") else None


def _within_brackets(token: re.Match[str]) -> str:
    if token["name"]:
        return _members(token["name"], bool(token["negated"]))
    if members := _escaped_class(token):
        return members
    return token[0] if token[0][1:] else re.escape(token[0])  # `re` keeps these marks for operations on sets


def _translated(token: re.Match[str], is_multiline: bool) -> str:
    if token["quoted"] is not None:
        return re.escape(token["quoted"])
    if token["members"] is not None:
        return f"[{'^' * token[0].startswith('[^')}{_IN_BRACKETS.sub(_within_brackets, token['members'])}]"
    if members := _escaped_class(token):
        return f"[{members}]"
    if token[0] == "$" and not is_multiline:
        return r"\Z"  # `re` would also match before a last newline
    return _SPELLED_OTHERWISE.get(token[0], token[0])


@functools.lru_cache(256)
def compiled(pattern: str) -> re.Pattern[str]:
    is_multiline = bool(re.search(r"\(\?[isU]*m", pattern))
    try:
        return re.compile(_TOKEN.sub(lambda token: _translated(token, is_multiline), pattern))
    except re.error as error:
        raise Refusal(f"cannot use the pattern {pattern!r}: {error.msg}") from None


@functools.lru_cache(256)
def _template(rewrite: str, groups: int) -> str:
    def escape(match: re.Match[str]) -> str:
        if match[1] == "\\":
            return match[0]
        if not (match[1].isdecimal() and int(match[1]) <= groups):
            raise Refusal(f"got {match[0]} in 'rewrite', where only \\\\ and \\0 to \\{groups} have a meaning")
        return rf"\g<{match[1]}>"

    return re.sub(r"\\(.?)", escape, rewrite)


def replaced(text: str, pattern: str, rewrite: str, replace_global: bool) -> str:
    """Unlike `re.sub`, it passes over an empty match where the last one ended: ".*" matches a text once."""
    regex = compiled(pattern)
    template, last_end = _template(rewrite, regex.groups), -1

    def replacement(match: re.Match[str]) -> str:
        nonlocal last_end
        is_repeat, last_end = match.end() == last_end, match.end()
        return "" if is_repeat else match.expand(template)

    return regex.sub(replacement, text, 0 if replace_global else 1)
