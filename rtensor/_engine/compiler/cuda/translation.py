"""A kernel's LLVM IR as a function in CUDA C, line by line. It covers what `compiler/ir.py` writes for single elements.

So both devices compute every formula from the same instructions, and round alike.
"""

from __future__ import annotations

import functools
import re
import struct
from collections.abc import Callable

_OPERATORS = {
    **dict.fromkeys(("add", "fadd"), "+"), **dict.fromkeys(("sub", "fsub"), "-"), **dict.fromkeys(("mul", "fmul"), "*"),
    **dict.fromkeys(("fdiv", "sdiv", "udiv"), "/"), **dict.fromkeys(("ashr", "lshr"), ">>"),
    "shl": "<<", "and": "&", "or": "|", "xor": "^",
}  # fmt: skip
_COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<="}
_SIGNED = {"sdiv", "ashr", "slt", "sle", "sext", "sitofp"}


def _operand(kind: str, text: str) -> str:
    if text.startswith("%"):
        return text[1:]
    if kind == "float":  # which LLVM spells with the bits of a double
        return f"bitcast<float>(0x{struct.pack('>f', *struct.unpack('>d', bytes.fromhex(text[2:]))).hex()}u)"
    if kind == "double":
        return f"bitcast<double>({text}ull)"
    return text if kind == "i1" else f"{kind}({int(text) % 2**64}ull)"


def _read_by(name: str, kind: str, text: str) -> str:
    """An operand as this instruction reads it."""
    return f"signed_{kind}({_operand(kind, text)})" if name in _SIGNED else _operand(kind, text)


def _arithmetic(name: str, kind: str, x: str, y: str) -> tuple[str, str]:
    # C would widen short integers to `int`, which must not overflow.
    left = f"i32({_operand(kind, x)})" if kind in ("i8", "i16") and name not in _SIGNED else _read_by(name, kind, x)
    return kind, f"{left} {_OPERATORS[name]} {_read_by(name, kind, y)}"


def _comparison(name: str, kind: str, x: str, y: str) -> tuple[str, str]:
    return "i1", f"{_read_by(name, kind, x)} {_COMPARISONS[name[-2:]]} {_read_by(name, kind, y)}"


def _conversion(name: str, kind: str, x: str, target: str) -> tuple[str, str]:
    casts = {"bitcast": f"bitcast<{target}>", "inttoptr": "in_global_memory", "fptosi": f"signed_{target}"}
    return target, f"{casts.get(name, target)}({_read_by(name, kind, x)})"


def _call(kind: str, name: str, operands: str) -> tuple[str, str]:
    if name.startswith("llvm."):  # CUDA overloads these for both floats
        name = name.split(".")[1].replace("fmuladd", "fma")
    return kind, f"{name}({', '.join(_operand(*item.split()) for item in operands.split(', ') if item)})"


#: From the parts of an instruction to the type of its result, and its expression.
_RULES: dict[str, Callable[..., tuple[str, str]]] = {
    r"getelementptr (\w+), ptr %(\w+), i64 (\S+)": lambda kind, base, index: (
        "ptr", f"{base} + signed_i64({_operand('i64', index)}) * signed_i64(sizeof({kind}))",
    ),
    r"load (\w+), ptr %(\w+).*": lambda kind, place: (kind, f"*({kind}*){place}"),
    r"store (\w+) (\S+), ptr %(\w+).*": lambda kind, x, place: ("void", f"*({kind}*){place} = {_operand(kind, x)}"),
    r"br label %(\w+)": lambda label: ("void", f"goto {label}"),
    r"br i1 (\S+), label %(\w+), .*": lambda test, label: ("void", f"if ({_operand('i1', test)}) goto {label}"),
    r"(\w+:)": lambda label: ("void", label),
    r"[if]cmp (\w+) (\w+) (\S+), (\S+)": _comparison,
    r"select i1 (\S+), (\w+) (\S+), \w+ (\S+)": lambda test, kind, yes, no: (
        kind, f"{_operand('i1', test)} ? {_operand(kind, yes)} : {_operand(kind, no)}",
    ),
    r"fneg (\w+) (\S+)": lambda kind, x: (kind, f"-{_operand(kind, x)}"),
    r'call (\w+) @"?([^"(]+)"?\((.*)\)': _call,
    r"(\w+) (\w+) (\S+) to (\w+)": _conversion,
    r"(\w+) (\w+) (\S+), (\S+)": _arithmetic,
}  # fmt: skip
_PATTERNS = [(re.compile(pattern), rule) for pattern, rule in _RULES.items()]


@functools.lru_cache(1024)
def translate(text: str) -> str:
    """The statements of the function, which see `arguments`, `frame` and `task`."""
    declarations, statements = ["const i64 thread = threadIdx.x;"] * ("%thread" in text), []
    for line in text[text.index("{\n") + 2 : text.rindex("\nret")].splitlines():
        name, _, instruction = line.removeprefix("%").rpartition(" = ")
        if reserved := re.match(r"alloca (\w+)", instruction):
            declarations += [f"{reserved[1]} {name}_cell;", f"const ptr {name} = ptr(&{name}_cell);"]
            continue
        kind, expression = next(
            rule(*x.groups()) for pattern, rule in _PATTERNS if (x := pattern.fullmatch(instruction))
        )
        declarations += [f"{kind} {name};"] * bool(name)  # before all else, since no `goto` may skip one
        statements.append(f"{name} = {expression};" if name else f"{expression};")
    return "\n  ".join(["", *declarations, *statements])
