"""Writing one function in LLVM's text form, with Python's operators.

A `Register` holds one element or a vector of them. Nothing is promoted: a literal takes the dtype of the other
operand, integers wrap, and one element beside a vector is repeated across its lanes. An instruction without effects
is written once, in the outermost loop that has its operands, so LLVM need not run its slow optimiser.
"""

from __future__ import annotations

import functools
import itertools
import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, TypeAlias

from rtensor._engine.core import dtypes
from rtensor._engine.core.dtypes import DType

Index: TypeAlias = "Register | int"
_Method: TypeAlias = "Callable[[Register, Any], Register]"
_MOSTLY_TAKEN = '!{!"branch_weights", i32 2000, i32 1}'


class NotCompilable(Exception):
    """This work stays with NumPy."""


@functools.cache
def type_name(dtype: DType, lanes: int = 1) -> str:
    if dtype not in dtypes.COMPILED:
        raise NotCompilable(f"there is no compiled code for {dtype.name}")
    bits = 1 if dtype.is_bool else 8 * dtype.size
    element = f"i{bits}" if not dtype.is_floating else "float" if bits == 32 else "double"
    return element if lanes == 1 else f"<{lanes} x {element}>"


def _operator(
    on_floats: str, on_signed: str, on_unsigned: str = "", gives_bool: bool = False
) -> tuple[_Method, _Method]:
    """The method for an operator, and the one for its reflected form."""

    def forward(x: Any, y: Any) -> Register:
        x, y = alike(x, y)
        name = on_floats if x.dtype.is_floating else on_unsigned if on_unsigned and x.dtype.is_unsigned else on_signed
        if not name:
            raise NotCompilable(f"there is no such instruction for {x.dtype.name}")
        dtype = dtypes.bool if gives_bool else x.dtype
        return x.code.pure(f"{name} {x}, {y.name}", dtype, x.lanes, x, y)  # type: ignore[no-any-return]

    return forward, lambda y, x: forward(x, y)


class Register:
    """A value in the function. `depth` is the number of blocks around the place where it is defined."""

    __array_ufunc__ = None  # so that a NumPy scalar on the left defers to us

    #: The input from which it was loaded, if it was.
    origin: Pointer | None = None

    def __init__(self, code: Function, name: str, dtype: DType, lanes: int = 1, depth: int = 0) -> None:
        self.code, self.name, self.dtype, self.lanes, self.depth = code, name, dtype, lanes, depth
        self.type = type_name(dtype, lanes)

    def __str__(self) -> str:
        return f"{self.type} {self.name}"

    __add__, __radd__ = _operator("fadd", "add")
    __sub__, __rsub__ = _operator("fsub", "sub")
    __mul__, __rmul__ = _operator("fmul", "mul")
    __truediv__, __rtruediv__ = _operator("fdiv", "")
    __and__, __rand__ = _operator("", "and")
    __or__, __ror__ = _operator("", "or")
    __xor__, __rxor__ = _operator("", "xor")
    __lshift__, __rlshift__ = _operator("", "shl")
    __rshift__, __rrshift__ = _operator("", "ashr", "lshr")
    __lt__, __gt__ = _operator("fcmp olt", "icmp slt", "icmp ult", gives_bool=True)
    __le__, __ge__ = _operator("fcmp ole", "icmp sle", "icmp ule", gives_bool=True)
    __eq__, _ = _operator("fcmp oeq", "icmp eq", gives_bool=True)  # type: ignore[assignment]
    __ne__, _ = _operator("fcmp une", "icmp ne", gives_bool=True)  # type: ignore[assignment]
    #: Towards zero. The divisor must not be 0, nor the quotient overflow.
    quotient, _ = _operator("", "sdiv", "udiv")

    def __neg__(self) -> Register:
        return self.code.pure(f"fneg {self}", self.dtype, self.lanes, self) if self.dtype.is_floating else 0 - self

    def __invert__(self) -> Register:
        return self ^ -1

    def __bool__(self) -> bool:
        raise TypeError("A register has no value while its function is written.")

    def convert(self, instruction: str, dtype: DType) -> Register:
        return self.code.pure(f"{instruction} {self} to {type_name(dtype, self.lanes)}", dtype, self.lanes, self)

    def select(self, yes: Any, no: Any) -> Register:
        """`yes if self else no`, lane by lane."""
        yes, no = (x.spread(max(x.lanes, self.lanes)) for x in alike(yes, no))
        return self.code.pure(f"select {self}, {yes}, {no}", yes.dtype, yes.lanes, self, yes, no)

    def all(self) -> Register:
        """Whether every lane is true."""
        if self.lanes == 1:
            return self
        name = f"i1 @llvm.vector.reduce.and.v{self.lanes}i1"
        self.code.declare(f"{name}({self.type})")
        return self.code.pure(f"call {name}({self})", self.dtype, 1, self)

    def spread(self, lanes: int) -> Register:
        return self if self.lanes == lanes else self.shuffle([0] * lanes)

    def shuffle(self, picks: Sequence[int], other: Register | None = None) -> Register:
        """The given lanes. Those of `other` are numbered after this register's own."""
        other = self if other is None else other
        if len(picks) == 1:
            source = self if picks[0] < self.lanes else other
            lane = f"extractelement {source}, i32 {picks[0] % self.lanes}"
            return source if source.lanes == 1 else self.code.pure(lane, self.dtype, 1, source)
        sources = f"{self._as_vector()}, {other._as_vector()}"
        mask = f"<{len(picks)} x i32> <{', '.join(f'i32 {pick}' for pick in picks)}>"
        return self.code.pure(f"shufflevector {sources}, {mask}", self.dtype, len(picks), self, other)

    def _as_vector(self) -> str:
        """As an operand, with a vector's type even for one lane."""
        if self.lanes > 1:
            return str(self)
        vector = f"<1 x {self.type}>"
        return f"{vector} {self.code.name_of(f'bitcast {self} to {vector}', self.depth)}"


def alike(*operands: Any) -> list[Register]:
    """Registers and literals, as registers with the same lanes. Literals take the dtype of the first register."""
    registers = [x for x in operands if isinstance(x, Register)]
    first, lanes = registers[0], max(x.lanes for x in registers)
    return [
        x.spread(lanes) if isinstance(x, Register) else first.code.constant(x, first.dtype, lanes) for x in operands
    ]


def unsigned(index: Register) -> Register:
    """As such, a negative index is larger than any size, so one comparison checks both bounds."""
    return index.convert("bitcast", dtypes.uint64)


def intrinsic(name: str, *operands: Any) -> Register:
    """A call of `llvm.<name>`, whose operands and result have one type."""
    first, *_ = operands_alike = alike(*operands)
    suffix = f"{'f' if first.dtype.is_floating else 'i'}{8 * first.dtype.size}"
    if first.lanes > 1:
        suffix = f"v{first.lanes}{suffix}"
    return call(f"llvm.{name}.{suffix}", *operands_alike)


def call(name: str, *operands: Register) -> Register:
    """A call of a function without effects, whose result has the type of its operands."""
    first = operands[0]
    first.code.declare(f"{first.type} @{name}({', '.join(x.type for x in operands)})")
    instruction = f"call {first.type} @{name}({', '.join(map(str, operands))})"
    return first.code.pure(instruction, first.dtype, first.lanes, *operands)


def join(items: Sequence[Register]) -> Register:
    """A vector of single elements."""
    code, dtype, lanes = items[0].code, items[0].dtype, len(items)
    if lanes == 1:
        return items[0]
    vector = Register(code, "poison", dtype, lanes)
    for lane, item in enumerate(items):
        vector = code.pure(f"insertelement {vector}, {item}, i32 {lane}", dtype, lanes, vector, item)
    return vector


def concatenate(parts: Sequence[Register]) -> Register:
    if all(part.lanes == 1 for part in parts):
        return join(parts)
    if len(parts) == 1:
        return parts[0]
    x, y = concatenate(parts[: len(parts) // 2]), concatenate(parts[len(parts) // 2 :])
    lanes = max(x.lanes, y.lanes)
    wide_x, wide_y = (z if z.lanes == lanes else z.shuffle([i % z.lanes for i in range(lanes)]) for z in (x, y))
    return wide_x.shuffle([*range(x.lanes), *range(lanes, lanes + y.lanes)], wide_y)


def call_by_lane(name: str, *operands: Register) -> Register:
    """A function of the C library, by its name for doubles."""
    name += "f" * (operands[0].dtype.size == 4)
    return join([call(name, *(x.shuffle([lane]) for x in operands)) for lane in range(operands[0].lanes)])


def interleave(vectors: Sequence[Register]) -> Register:
    """Lane 0 of each, then lane 1 of each, and so on. Their number is a power of two."""
    if len(vectors) == 1:
        return vectors[0]
    x, y = interleave(vectors[::2]), interleave(vectors[1::2])
    return x.shuffle([lane + side for lane in range(x.lanes) for side in (0, x.lanes)], y)


def fold(combine: Callable[[Register, Register], Register], x: Register) -> Register:
    """The lanes of `x` combined into one, half with half."""
    if x.lanes == 1:
        return x
    half = x.lanes // 2
    total = fold(combine, combine(x.shuffle(range(half)), x.shuffle(range(half, 2 * half))))
    return combine(total, x.shuffle([x.lanes - 1])) if x.lanes % 2 else total


class Pointer:
    """The address of an element. What `is_fixed` points to does not change while the function runs."""

    def __init__(self, code: Function, name: str, dtype: DType, depth: int = 0, is_fixed: bool = False) -> None:
        self.code, self.name, self.dtype, self.depth, self.is_fixed = code, name, dtype, depth, is_fixed
        self._stored = dtypes.uint8 if dtype.is_bool else dtype

    @classmethod
    def at(cls, address: Register, dtype: DType, is_fixed: bool = False) -> Pointer:
        name = address.code.name_of(f"inttoptr {address} to ptr", address.depth)
        return cls(address.code, name, dtype, address.depth, is_fixed)

    def __add__(self, index: Index) -> Pointer:
        offset = self.code.index(index)
        depth = max(self.depth, offset.depth)
        name = self.code.name_of(f"getelementptr {type_name(self._stored)}, ptr {self.name}, {offset}", depth)
        return Pointer(self.code, name, self.dtype, depth, self.is_fixed)

    def otherwise(self, other: Pointer, unless: Register) -> Pointer:
        """This address if the condition holds, and else the other."""
        depth = max(self.depth, other.depth, unless.depth)
        name = self.code.name_of(f"select {unless}, ptr {self.name}, ptr {other.name}", depth)
        return Pointer(self.code, name, self.dtype, depth, self.is_fixed and other.is_fixed)

    @property
    def address(self) -> Register:
        name = self.code.name_of(f"ptrtoint ptr {self.name} to i64", self.depth)
        return Register(self.code, name, dtypes.int64, 1, self.depth)

    def __getitem__(self, index: Index) -> Register:
        return (self + index).load()

    def __setitem__(self, index: Index, item: Any) -> None:
        (self + index).store(item)

    def load(self, lanes: int = 1) -> Register:
        instruction = f"load {type_name(self._stored, lanes)}, ptr {self.name}, align 1"
        if self.is_fixed:
            item = Register(self.code, self.code.name_of(instruction, self.depth), self._stored, lanes, self.depth)
            item.origin = self
        else:
            item = self.code.effect(instruction, self._stored, lanes)
        return item != 0 if self.dtype.is_bool else item

    def prefetch(self, is_soon: bool = False) -> None:
        """Start to bring this address, valid or not, into a processor's second cache, or its first if `is_soon`."""
        self.code.declare("void @llvm.prefetch.p0(ptr, i32, i32, i32)")
        self.code.write(f"call void @llvm.prefetch.p0(ptr {self.name}, i32 0, i32 {3 if is_soon else 2}, i32 1)")

    def store(self, item: Any) -> None:
        item = item if isinstance(item, Register) else self.code.constant(item, self.dtype)
        item = item.convert("zext", self._stored) if self.dtype.is_bool else item
        self.code.write(f"store {item}, ptr {self.name}, align 1")


class Cell:
    """A variable, which LLVM keeps in a register."""

    def __init__(self, initial: Register) -> None:
        self._initial = initial
        self._name = initial.code.reserve(initial.type)
        self.value = initial

    @property
    def value(self) -> Register:
        like = self._initial
        return like.code.effect(f"load {like.type}, ptr {self._name}", like.dtype, like.lanes)

    @value.setter
    def value(self, item: Register) -> None:
        item.code.write(f"store {item.spread(self._initial.lanes)}, ptr {self._name}")


class Function:
    """The text of a function so far, and the blocks that are open in it."""

    def __init__(self, result: str, parameters: str) -> None:
        self._header = f"define {result} @function({parameters}) nounwind {{"
        self._ending = "ret void" if result == "void" else "unreachable"
        self._declarations: dict[str, None] = {}
        self._reservations: list[str] = []
        self._blocks: list[list[str]] = [[]]
        self._names: list[dict[str, str]] = [{}]  # for each open block, its instructions without effects
        self._numbers = itertools.count()

    def text(self) -> str:
        declarations = (f"declare {declaration}" for declaration in self._declarations)
        return "\n".join([*declarations, self._header, *self._reservations, *self._blocks[0], self._ending, "}"])

    def declare(self, signature: str) -> None:
        self._declarations[signature] = None

    def write(self, line: str) -> None:
        self._blocks[-1].append(line)

    def _fresh(self) -> str:
        return f"n{next(self._numbers)}"

    def name_of(self, instruction: str, depth: int) -> str:
        """The result of an instruction without effects, which is written at `depth` unless it is there already."""
        if instruction not in self._names[depth]:
            name = self._names[depth][instruction] = f"%{self._fresh()}"
            self._blocks[depth].append(f"{name} = {instruction}")
        return self._names[depth][instruction]

    def pure(self, instruction: str, dtype: DType, lanes: int, *operands: Register) -> Register:
        depth = max(x.depth for x in operands)
        return Register(self, self.name_of(instruction, depth), dtype, lanes, depth)

    def effect(self, instruction: str, dtype: DType, lanes: int = 1) -> Register:
        """The result of an instruction that must run here."""
        result = Register(self, f"%{self._fresh()}", dtype, lanes, len(self._blocks) - 1)
        self.write(f"{result.name} = {instruction}")
        return result

    def reserve(self, type: str, alignment: int = 64) -> str:
        """Room on the stack."""
        name = f"%{self._fresh()}"
        self._reservations.append(f"{name} = alloca {type}, align {alignment}")
        return name

    def constant(self, number: Any, dtype: DType, lanes: int = 1) -> Register:
        if dtype.is_floating:
            text = "0x" + struct.pack(">d", dtype._numpy.type(number)).hex()
        else:
            text = str(bool(number)).lower() if dtype.is_bool else str(int(number))
        return Register(self, text if lanes == 1 else f"splat ({type_name(dtype)} {text})", dtype, lanes)

    def index(self, number: Index) -> Register:
        return number if isinstance(number, Register) else self.constant(number, dtypes.int64)

    @contextmanager
    def _block(self, repeats: bool) -> Iterator[Callable[[Register], None]]:
        start, end = self._fresh(), self._fresh()

        def leave_if(condition: Register) -> None:
            self.write(f"br {condition}, label %{end}, label %{(rest := self._fresh())}\n{rest}:")

        self._blocks.append([f"br label %{start}", f"{start}:"])
        self._names.append({})
        yield leave_if
        self._names.pop()
        lines = self._blocks.pop()
        self._blocks[-1] += [*lines, f"br label %{start if repeats else end}", f"{end}:"]

    def block(self) -> AbstractContextManager[Callable[[Register], None]]:
        """It yields the function that skips the rest on a condition."""
        return self._block(repeats=False)

    @contextmanager
    def when(self, condition: Register, rarely: bool = False) -> Iterator[None]:
        """A block that runs only `rarely` is laid out of the way, and gets no registers at the cost of the others."""
        with self.block() as leave_if:
            leave_if(~condition)
            if rarely:
                self._blocks[-1][-1] = self._blocks[-1][-1].replace("\n", f", !prof {_MOSTLY_TAKEN}\n")
            yield

    @contextmanager
    def repeat(self) -> Iterator[Callable[[Register], None]]:
        """A loop. It yields the function that leaves it on a condition."""
        with self._block(repeats=True) as leave_if:
            yield leave_if

    @contextmanager
    def count(self, start: Index, stop: Index, step: Index = 1) -> Iterator[Register]:
        """A loop over `range(start, stop, step)`."""
        if isinstance(start, int) and isinstance(stop, int) and isinstance(step, int) and 0 < stop - start <= step:
            yield self.index(start)
            return
        counter = Cell(self.index(start))
        with self.repeat() as leave_if:
            position = counter.value
            leave_if(position >= stop)
            yield position
            counter.value = position + step
