"""What a program for a GPU is made of, and the CUDA source of its launches.

A launch costs some microseconds, however little it does. So stages in a row that need only one block share a launch,
with a barrier between them; and so do whole branches and loops of such stages.
"""

from __future__ import annotations

import functools
import hashlib
from collections.abc import Iterable, Sequence
from importlib import resources
from typing import NamedTuple, TypeAlias

from rtensor._engine.backend import cublas
from rtensor._engine.compiler.cuda.nests import THREADS
from rtensor._engine.compiler.cuda.translation import translate
from rtensor._engine.compiler.kernel import DECLINED, NEXT, OWN, Kernel
from rtensor._engine.passes.graph import Node
from rtensor._engine.passes.turns import Turns
from rtensor._engine.passes.views import View

#: The word of the frame that holds the number of the branch to take. A loop goes on while it is 0.
CHOICE = OWN
#: The arguments of a launch have 4 KB. Any more stay in memory, and are passed by their address.
MOST_WORDS = 500
#: A launch runs at most this many kernels, so that it ends before Ctrl-C, or a display's watchdog, waits long.
_MOST_CALLS = 50_000
#: A loop whose turns are known is written out up to this many launches, so that the host need not check between turns.
_MOST_UNROLLED = 4096
BARRIER = "__syncthreads();"


def has_tiles(kernel: Kernel) -> bool:
    """Such a kernel takes all threads of its block, and so much shared memory that it needs a launch of its own."""
    return "multiply_tile" in kernel.text()


class Call(NamedTuple):
    """A kernel in a launch."""

    statements: str
    arguments: Sequence[object]
    #: In C: which threads run it.
    condition: str

    @classmethod
    def of(cls, kernel: Kernel, commits: bool) -> Call:
        """One that `commits` changes a variable, and so does nothing once a kernel has declined."""
        text = kernel.text()
        conditions = ["threadIdx.x == 0"] * ("%thread" not in text and not has_tiles(kernel))
        return cls(translate(text), kernel.arguments, " && ".join(conditions + ["!has_declined(frame)"] * commits))

    @property
    def words(self) -> int:
        return sum(1 + isinstance(item, View) for item in self.arguments)


class Launch(NamedTuple):
    nodes: Sequence[Node]
    blocks: int
    #: Calls, and lines of C around them.
    code: Sequence[Call | str]
    #: The most calls that it makes, with its loops; or 0 if it shares with no other.
    calls: int

    @property
    def words(self) -> int:
        return sum(item.words for item in self.code if isinstance(item, Call))


class Multiply(NamedTuple):
    nodes: Sequence[Node]
    product: cublas.Product
    views: Sequence[View]  # the result, and then the operands


class Repeat(NamedTuple):
    """A loop that the host runs."""

    body: list[Item]


class Choose(NamedTuple):
    """Branches that the host chooses among."""

    bodies: list[list[Item]]


Item: TypeAlias = Launch | Multiply | Repeat | Choose


def _joined(items: Sequence[Item], code: Sequence[Call | str] = (), turns: int = 1) -> Launch | None:
    """One launch that does the work of these, if they can share one. It has their code in turn, or else `code`."""
    launches = [item for item in items if isinstance(item, Launch) and item.calls]
    calls = turns * sum(launch.calls for launch in launches)
    if len(launches) < len(items) or calls > _MOST_CALLS or sum(launch.words for launch in launches) > MOST_WORDS:
        return None
    code = code or [line for launch in launches for line in (BARRIER, *launch.code)][1:]
    return Launch([node for launch in launches for node in launch.nodes], 1, code, max(calls, 1))


def append(items: list[Item], item: Item) -> None:
    if items and (joined := _joined([items[-1], item])):
        items[-1] = joined
    else:
        items.append(item)


def branches(bodies: list[list[Item]]) -> Item:
    code: list[Call | str] = ["switch (chosen(frame)) {"]
    for number, body in enumerate(bodies):
        if not (whole := _joined(body)):
            return Choose(bodies)
        code += [f"case {number}:", *whole.code, "break;"]
    return _joined([item for body in bodies for item in body], [*code, "}"]) or Choose(bodies)


def loop(body: list[Item], turns: Turns) -> list[Item]:
    if whole := _joined(body):
        most = _MOST_CALLS // whole.calls
        code = [f"for (int left = {most}; left > 0 && chosen(frame) == 0; left--) {{", *whole.code, BARRIER, "}"]
        if turns.most is not None and (bounded := _joined(body, code, turns.most)):
            return [bounded]
        return [Repeat([whole._replace(code=code)])]
    is_straight = all(isinstance(item, Launch | Multiply) for item in body)
    if is_straight and turns.exact is not None and turns.exact * len(body) <= _MOST_UNROLLED:
        return body * turns.exact
    return [Repeat(body)]


def all_items(items: Iterable[Item]) -> Iterable[Item]:
    for item in items:
        yield item
        for body in [item.body] if isinstance(item, Repeat) else item.bodies if isinstance(item, Choose) else []:
            yield from all_items(body)


def source_of(launch: Launch) -> tuple[str, str]:
    """The name of a launch's `__global__` function, and its source. It takes the words and the frame."""
    lines, start = [], 0
    for item in launch.code:
        if isinstance(item, Call):
            function = f"[](ptr arguments, ptr frame, i64 task) {{{item.statements}\n}}"
            lines.append(f"if ({item.condition or 'true'}) {function}(ptr(all + {start}), frame, blockIdx.x);")
            start += item.words
        else:
            lines.append(item)
    count, first = (max(start, 1), "words.at") if start <= MOST_WORDS else (1, "(i64*)words.at[0]")
    rest = "\n".join([f"(const Words<{count}> words, ptr frame) {{", f"const i64* const all = {first};", *lines, "}"])
    name = f"launch_{hashlib.sha256(rest.encode()).hexdigest()[:32]}"
    return name, f'extern "C" __global__ void __launch_bounds__(THREADS, 2) {name}{rest}'


@functools.cache
def preamble() -> str:
    numbers = f"constexpr int THREADS = {THREADS}, NEXT = {NEXT}, CHOICE = {CHOICE}, DECLINED = {DECLINED};"
    headers = (resources.files(__package__).joinpath(name).read_text("utf-8") for name in ("prelude.cuh", "tiles.cuh"))
    return "\n".join([numbers, *headers])
