"""Time a training step on rtensor and on its peers, check that their values agree, and draw a chart.

python benchmarks/run.py [WORKLOAD ...]
"""

import math
import statistics
import sys

import peers
from workloads import WORKLOADS

CHART = peers.FOLDER.parent / "docs" / "speed.svg"
COLOURS = {"tf1": "#c9842b", "tf2": "#e3b341", "jax": "#5b8fd1", "torch": "#b65c7a", "rtensor": "#2e8b62"}
FIFTH_VALUE = """
import sys, workloads
with workloads.started(workloads.load("rtensor"), sys.argv[1]) as (session, fetches, feed):
    print([session.run(fetches, feed)[0] for _ in range(5)][-1])
"""


def measure(name):
    """For each engine, the figures of this workload. Each runs alone, in a process of its own."""
    results = {}
    for engine in peers.NAMES if name in WORKLOADS else ("rtensor", "tf1"):
        script = [f"workloads_{engine}.py"] if engine in ("jax", "torch") else ["workloads.py", peers.module_of(engine)]
        figures, megabytes = peers.run(engine, *script, name)
        results[engine] = dict(figures[name], megabytes=megabytes)
    values = {engine: figures["value"] for engine, figures in results.items()}
    values["rtensor, compiled at once"] = peers.run("rtensor", "-c", FIFTH_VALUE, name, RTENSOR_JIT="always")[0]
    if not all(math.isclose(value, values["tf1"], rel_tol=1e-4) for value in values.values()):
        sys.exit(f"The engines disagree on {name}: {values}")
    return results


def lead(results, *engines):
    return min(results[engine]["us"] for engine in engines if engine in results) / results["rtensor"]["us"]


def report(results):
    def cells(figures, key, digits):
        return [f"{figures[x][key]:,.{digits * (figures[x][key] < 100)}f}" if x in figures else "" for x in peers.NAMES]

    rows = [
        [name, *cells(figures, "us", 1), f"{lead(figures, *peers.PACKAGES):.1f}x", str(figures["rtensor"]["tier"])]
        for name, figures in results.items()
    ]
    peers.print_table(["µs per step", *peers.NAMES.values(), "against the fastest peer", "tier"], rows)
    peers.print_table(["peak MB", *peers.NAMES.values()], [[n, *cells(x, "megabytes", 0)] for n, x in results.items()])
    shared = [figures for name, figures in results.items() if name in WORKLOADS]
    for label, engines in (
        ("TensorFlow 1.15", ["tf1"]),
        ("TensorFlow 2", ["tf2"]),
        ("the fastest peer", peers.PACKAGES),
    ):
        if shared:
            print(f"Geometric mean: {statistics.geometric_mean(lead(x, *engines) for x in shared):.1f} times {label}.")


def draw(results):
    """A bar for each engine on each workload, on a logarithmic axis from 1 µs."""
    marks, y = [], 12
    for name, figures in results.items():
        marks.append(f'<text x="8" y="{y + 10}" font-weight="bold">{name}</text>')
        for engine in filter(figures.__contains__, COLOURS):
            width = 75 * math.log10(max(figures[engine]["us"], 1.1))
            marks.append(f'<rect x="90" y="{y}" width="{width:.0f}" height="12" fill="{COLOURS[engine]}"/>')
            label = f"{peers.NAMES[engine]}, {figures[engine]['us']:,.0f} µs"
            marks.append(f'<text x="{96 + width:.0f}" y="{y + 10}">{label}</text>')
            y += 14
        y += 10
    marks.append(f'<text x="90" y="{y + 6}">Time per step, on a logarithmic axis. Shorter is better.</text>')
    frame = f'xmlns="http://www.w3.org/2000/svg" width="700" height="{y + 16}" font-family="sans-serif" font-size="11"'
    lines = [f"<svg {frame}>", '<rect width="100%" height="100%" fill="white"/>', *marks, "</svg>", ""]
    CHART.write_text("\n".join(lines), encoding="utf-8")


if __name__ == "__main__":
    measured = {name: measure(name) for name in sys.argv[1:] or [*WORKLOADS, "lstm"]}
    report(measured)
    if not sys.argv[1:]:
        draw(measured)
