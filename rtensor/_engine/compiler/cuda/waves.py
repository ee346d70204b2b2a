"""Putting stages into as few launches as their order allows. A launch costs some microseconds, however little it does.

A wave is one launch. Its first block runs stages of one block each, in turn; its other blocks run stages that depend on
nothing else in the wave. A new stage joins the earliest recent wave that it can.
"""

from __future__ import annotations

from collections.abc import Iterable, Set
from dataclasses import dataclass, field
from typing import NamedTuple

from rtensor._engine.compiler.cuda import launches
from rtensor._engine.compiler.cuda.launches import MOST_WORDS, Item, Launch
from rtensor._engine.passes.graph import Value

#: A stage goes back no further, since its results take memory from then on.
_RECENT = 8
#: A larger stage gains nothing from company, and might lose threads to the registers that its company needs.
_MOST_BLOCKS = 2048


class Effects(NamedTuple):
    """The arrays that a stage uses, and those of them that it changes."""

    used: Set[Value]
    changed: Set[Value]
    #: Variables change only after every other stage has had its chance to decline.
    commits: bool

    def clashes_with(self, other: Effects | None) -> bool:
        if other is None or self.commits != other.commits:
            return True
        return not (self.changed.isdisjoint(other.used) and self.used.isdisjoint(other.changed))


@dataclass
class _Wave:
    #: The number of the program's stage that began it.
    start: int
    #: What the first block runs, and the effects of its stages. Those of a branch or a loop are `None`.
    chain: Launch | None = None
    in_turn: list[Effects | None] = field(default_factory=list)
    others: list[Item] = field(default_factory=list)
    at_once: list[Effects | None] = field(default_factory=list)

    @property
    def parts(self) -> list[Item]:
        return [self.chain, *self.others] if self.chain else self.others

    def take(self, item: Item, effects: Effects | None) -> bool:
        """Add the item, if it can share this launch."""
        if self.parts and not (_fit_one_launch([*self.parts, item]) and _are_apart(effects, self.at_once)):
            return False
        if isinstance(item, Launch) and item.calls:
            if not (chain := launches.in_turn([self.chain, item]) if self.chain else item):
                return False
            self.chain = chain
            self.in_turn.append(effects)
        elif _are_apart(effects, self.in_turn):
            self.others.append(item)
            self.at_once.append(effects)
        else:
            return False
        return True


def _are_apart(effects: Effects | None, others: list[Effects | None]) -> bool:
    return not others or (effects is not None and not any(map(effects.clashes_with, others)))


def _fit_one_launch(items: list[Item]) -> bool:
    fitting = [x for x in items if isinstance(x, Launch) and x.can_share and x.blocks <= _MOST_BLOCKS]
    return len(fitting) == len(items) and sum(launch.words + 1 for launch in fitting) <= MOST_WORDS


class Waves:
    """The work of a program, or of one of its bodies."""

    def __init__(self) -> None:
        self._waves: list[_Wave] = []

    def add(self, item: Item, effects: Effects | None, stage: int) -> int:
        """The result is the number of the first stage that the item may run beside."""
        open_waves = []
        for wave in reversed(self._waves[-_RECENT:]):
            open_waves.append(wave)
            if not _are_apart(effects, wave.in_turn + wave.at_once):
                break
        return self._join(reversed(open_waves), item, effects, stage)

    def add_control(self, items: list[Item], stage: int) -> None:
        """Add what a branch or a loop has become. No stage passes it, and the turns of a loop keep the same code."""
        if len(items) == 1:
            self._join(self._waves[-1:], items[0], None, stage)
        else:
            self._waves += (_Wave(stage, others=[item], at_once=[None]) for item in items)

    def _join(self, waves: Iterable[_Wave], item: Item, effects: Effects | None, stage: int) -> int:
        for wave in waves:
            if wave.take(item, effects):
                return wave.start
        self._waves.append(_Wave(stage))
        self._waves[-1].take(item, effects)
        return stage

    def items(self) -> list[Item]:
        return [launches.side_by_side(wave.parts) for wave in self._waves]
