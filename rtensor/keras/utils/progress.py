"""The progress bar."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterable
from typing import Any

import numpy as np

Values = Iterable[tuple[str, Any]] | None


class Progbar:
    """Shows the way to `target`, with the means of named values, or for `stateful_metrics` the latest.

    With `verbose=1` it is redrawn at most every `interval` seconds, and with 2 there is one line at the end.
    """

    def __init__(
        self,
        target: int | None,
        width: int = 30,
        verbose: int = 1,
        interval: float = 0.05,
        stateful_metrics: Iterable[str] | None = None,
        unit_name: str = "step",
    ) -> None:
        self.target, self.width, self.verbose, self.interval = target, width, verbose, interval
        self.stateful_metrics, self.unit_name = set(stateful_metrics or ()), unit_name
        #: For each name, a weighted sum and its weight.
        self._values: dict[str, tuple[Any, int]] = {}
        self._seen_so_far = self._drawn_width = 0
        self._start, self._next_drawing = time.monotonic(), 0.0

    def add(self, n: int, values: Values = None) -> None:
        """Advance by `n`."""
        self.update(self._seen_so_far + n, values)

    def update(self, current: int, values: Values = None) -> None:
        """Advance to `current`. The values are means since the last update."""
        weight, self._seen_so_far = current - self._seen_so_far, current
        for name, value in values or ():
            if name in self.stateful_metrics:
                self._values[name] = value, 1
            else:
                total, count = self._values.get(name, (0, 0))
                self._values[name] = total + value * weight, count + weight
        is_done = self.target is not None and current >= self.target
        if is_done or (self.verbose == 1 and time.monotonic() >= self._next_drawing):
            self._draw(is_done)

    def finish(self, current: int, values: Values = None) -> None:
        """End the line, even short of the target, with these values in place of the means."""
        self._seen_so_far = current
        self._values |= {name: (value, 1) for name, value in values or ()}
        self._draw(is_done=True)

    def _draw(self, is_done: bool) -> None:
        now, current, target = time.monotonic(), self._seen_so_far, self.target
        elapsed, self._next_drawing = now - self._start, now + self.interval
        count = f"{current:7d}/Unknown" if target is None else f"{int(current):{len(str(int(target)))}d}/{int(target)}"
        values = "".join(f" - {name}: {_mean(*entry)}" for name, entry in self._values.items())
        if self.verbose == 1:
            line = f"{count}{self._bar()} - {self._timing(elapsed, is_done)}{values}"
            erase = "\b" * self._drawn_width
            sys.stdout.write(f"{erase}\r{line.ljust(self._drawn_width)}" + "\n" * is_done)
            self._drawn_width = len(line)
        elif self.verbose == 2:
            sys.stdout.write(f"{count} - {elapsed:.0f}s{values}\n")
        sys.stdout.flush()

    def _bar(self) -> str:
        if not self.target:
            return ""
        filled = min(int(self.width * self._seen_so_far / self.target), self.width)
        tip = "=" if self._seen_so_far >= self.target else ">"
        return f" [{(tip.rjust(filled, '=') if filled else '').ljust(self.width, '.')}]"

    def _timing(self, elapsed: float, is_done: bool) -> str:
        each = elapsed / self._seen_so_far if self._seen_so_far else 0
        if self.target is None or is_done:
            scale, unit = (1, "s") if each >= 1 or not each else (1e3, "ms") if each >= 1e-3 else (1e6, "us")
            return f"{elapsed:.0f}s {each * scale:.0f}{unit}/{self.unit_name}"
        minutes, seconds = divmod(int(each * (self.target - self._seen_so_far)), 60)
        if minutes >= 60:
            return f"ETA: {minutes // 60}:{minutes % 60:02d}:{seconds:02d}"
        return f"ETA: {minutes}:{seconds:02d}" if minutes else f"ETA: {seconds}s"


def _mean(total: Any, count: int) -> str:
    if isinstance(total, str):
        return total
    mean = np.mean(total) / max(count, 1)
    return f"{mean:.4f}" if abs(mean) > 1e-3 else f"{mean:.4e}"
