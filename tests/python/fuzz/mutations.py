"""Ways to damage a file: by bytes, by words of text, and by fields of a message. Each takes a `random.Random`."""

import math
import re
from contextlib import suppress

from google.protobuf import text_format
from google.protobuf.message import DecodeError, Message

from rtensor._formats.protos.text import from_text

NUMBERS = [0, 1, 2, 3, 7, -1, -2, 20, 21, 65, 101, 2**31 - 1, -(2**31), 2**32 - 1, 2**40, 2**63 - 1, -(2**63)]
FLOATS = [0.0, -1.0, 0.5, 1e30, math.inf, math.nan]
TEXTS = ["", "^", ":", "a:1", "a:b:9", "^a", "../a", "/", "\0", "\x1b[2J", "é", "\n", "a" * 300, "_Arg", "_Unbound"]
WORDS = [b"{", b"}", b'"', b"\\", b"\\U", b"#", b"-1", b"1e999", b"9" * 30, b"[", b"[a.b]", b",", b"\r", b"\xff", b"\0"]


def of_bytes(data, random):
    start = random.randrange(len(data) + 1)
    end = start + random.choice([0, 1, 1, 1, 4, 8, len(data)])
    fillings = [b"", random.randbytes(1), b"\xff" * 9, b"\0" * (end - start), data[start:end] * 2, random.choice(WORDS)]
    return data[:start] + random.choice(fillings) + data[end:]


def in_place(data, random):
    """For a file full of offsets and zeros: a few bytes change near some that are in use, and nothing moves."""
    runs = [match.span() for match in re.finditer(rb"[^\0]+", data)]
    if not runs or random.random() < 0.03:
        return of_bytes(data, random)
    start = max(random.randrange(*random.choice(runs)) + random.choice([0, 0, 0, -2, -1, 1, 2, 4]), 0)
    width = random.choice([1, 1, 1, 2, 4, 8])
    old = int.from_bytes(data[start : start + width], "little")
    new = random.choice(
        [old + 1, old - 1, old ^ 1 << random.randrange(8), random.choice(NUMBERS), random.getrandbits(64)]
    )
    return (data[:start] + (new % 256**width).to_bytes(width, "little") + data[start + width :])[: len(data)]


def of_words(data, random):
    words = re.split(rb"(\W)", data)
    words[random.randrange(len(words))] = random.choice(random.choice([WORDS, words]))
    return b"".join(words)


def _places(message):
    """Each message within this one with each field that it has set, and those fields that it could have set."""
    pending, used, unused = [message], [], []
    for inner in pending:
        present = dict(inner.ListFields())
        for field in inner.DESCRIPTOR.fields:
            (used if field in present else unused).append((inner, field))
        for field, value in present.items():
            pending += [item for item in _items(value) if isinstance(item, Message)] if field.message_type else []
    return used, unused


def _items(value):
    if isinstance(value, Message | str | bytes | int | float):
        return [value]
    return [value[key] for key in sorted(value)] if hasattr(value, "keys") else list(value)


def _odd_value(field, random):
    if field.message_type:
        return None
    if field.enum_type:
        return random.choice(field.enum_type.values).number
    if field.cpp_type == field.CPPTYPE_STRING:
        return random.choice(TEXTS).encode()
    return random.choice(FLOATS if field.cpp_type in (field.CPPTYPE_FLOAT, field.CPPTYPE_DOUBLE) else NUMBERS)


def change_a_field(message, random):
    """Drop, add or replace one value. A new one is odd, or is what the same field has elsewhere."""
    used, unused = _places(message)
    owner, field = random.choice(used if used and random.random() < 0.8 else unused or used)
    others = [item for other, same in used if same is field for item in _items(getattr(other, field.name))]
    new = random.choice(others) if others and random.random() < 0.5 else _odd_value(field, random)
    if isinstance(new, Message):
        new = type(new).FromString(new.SerializePartialToString())
    with suppress(OverflowError, TypeError, ValueError):  # the field cannot hold it
        _put(owner, field.name, new, random)


def _put(owner, name, new, random):
    old = getattr(owner, name)
    if hasattr(old, "keys"):
        key = random.choice([*sorted(old), "T", "N", "shape", "dtype", "_class", "_output_shapes", "_refusal"])
        if new is None:
            old.pop(key, None)
        elif isinstance(new, Message):
            old[key].CopyFrom(new)
        else:
            old[key] = new
    elif hasattr(old, "append"):
        position = random.randrange(len(old) + 1)
        del old[position : position + random.randrange(2)]
        if new is not None:
            old.insert(position, new)
    elif isinstance(old, Message):
        owner.ClearField(name) if new is None else old.CopyFrom(new)
    else:
        setattr(owner, name, new)


def of_binary(kind):
    """For a file that is a serialized message of this kind."""

    def mutate(data, random):
        if random.random() < 0.9:
            with suppress(DecodeError):
                change_a_field(message := kind.FromString(data), random)
                return message.SerializePartialToString(deterministic=True)
        return of_bytes(data, random)

    return mutate


def of_text(kind):
    """For a file that is a message of this kind as text."""

    def mutate(data, random):
        if random.random() < 0.7:
            with suppress(ValueError):
                change_a_field(message := from_text(data.decode(), kind), random)
                return text_format.MessageToString(message).encode()
        return random.choice([of_bytes, of_words])(data, random)

    return mutate
