"""Time a step of each workload on rtensor and on its peers, check that their values agree, and draw a chart.

rtensor has a new process and a cold cache for each workload. A peer runs them all in one process, unless `--memory` is
given. The chart is drawn once every workload has been timed.
"""

import argparse
import json
import math
import statistics
import sys
import time
from pathlib import Path

import peers
from steps import WORKLOADS

CHART = peers.FOLDER.parent / "docs" / "speed.svg"
COLOURS = {"peer": "#9aa5b1", "tf1": "#c9842b", "rtensor": "#2e8b62"}
PEERS = [engine for engine in peers.NAMES if engine != "rtensor"]
#: rtensor compiles during its warm-up, where a peer does so in the first step.
RTENSOR_WARM_S = 3


def options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="WORKLOAD", help=f"by default all: {', '.join(WORKLOADS)}")
    parser.add_argument("--engines", nargs="*", choices=peers.NAMES, default=list(peers.NAMES))
    parser.add_argument("--warm", type=float, default=0.5, help="a peer's seconds of warm-up, after its first steps")
    parser.add_argument("--timed", type=float, default=1, help="the seconds over which the median is taken")
    parser.add_argument("--memory", action="store_true", help="give each workload its own process, for peak memory")
    parser.add_argument("--keep", type=Path, help="a JSON file of figures, to which this run adds its own")
    chosen = parser.parse_args()
    if set(chosen.names) - set(WORKLOADS):
        parser.error(f"the workloads are {', '.join(WORKLOADS)}")
    return chosen


def measure(engine, names, chosen):
    """The figures of each workload that the engine has."""
    is_alone, results = chosen.memory or engine == "rtensor", {}
    seconds = RTENSOR_WARM_S if engine == "rtensor" else chosen.warm, chosen.timed
    for batch in [[name] for name in names] if is_alone else [names]:
        found, megabytes = peers.run(engine, "steps.py", engine, *seconds, *batch)
        results.update({name: dict(x, megabytes=megabytes) if is_alone else x for name, x in found.items()})
    if engine == "rtensor":  # the first steps ran on NumPy, so their value says nothing of compiled code
        for name, figures in peers.run(engine, "steps.py", engine, 0, 0, *names, RTENSOR_JIT="always")[0].items():
            results[name]["compiled_value"] = figures.get("value", math.nan)
    return results


def faults(name, results):
    failed = {engine: figures["error"] for engine, figures in results.items() if "error" in figures}
    yield from (f"{peers.NAMES[engine]} failed on {name}:\n{error}" for engine, error in failed.items())
    values = {f"{engine} {key}": x[key] for engine, x in results.items() for key in x if key.endswith("value")}
    if not all(math.isclose(value, next(iter(values.values())), rel_tol=1e-4) for value in values.values()):
        yield f"The engines disagree on {name}: {values}"


def fastest(figures, engines):
    return min((engine for engine in engines if engine in figures), key=lambda engine: figures[engine]["us"])


def lead(figures, engines):
    return figures[fastest(figures, engines)]["us"] / figures["rtensor"]["us"]


def report(results):
    engines = [engine for engine in peers.NAMES if any(engine in figures for figures in results.values())]
    heading = [peers.NAMES[engine] for engine in engines]

    def cells(figures, key, digits):
        found = (figures.get(engine, {}).get(key) for engine in engines)
        return ["" if x is None else f"{x:,.{digits * (x < 100)}f}" for x in found]

    rows = [
        [name, *cells(x, "us", 1), f"{lead(x, PEERS):.1f}x", str(x["rtensor"]["tier"])] for name, x in results.items()
    ]
    peers.print_table(["µs per step", *heading, "against the fastest peer", "tier"], rows)
    peers.print_table(["peak MB", *heading], [[name, *cells(x, "megabytes", 0)] for name, x in results.items()])
    for label, rivals in [*((peers.NAMES[x], [x]) for x in engines[1:]), ("the fastest peer", PEERS)]:
        leads = [lead(figures, rivals) for figures in results.values() if set(rivals) & set(figures)]
        print(f"Geometric mean over {len(leads)} workloads: {statistics.geometric_mean(leads):.2f} times {label}.")


def draw(results):
    """Bars for TensorFlow 1.15, the fastest peer and rtensor on each workload, on a logarithmic axis from 1 µs."""
    marks, y = [], 12
    for name, figures in results.items():
        marks.append(f'<text x="8" y="{y + 10}" font-weight="bold">{name}</text>')
        for engine in filter(figures.__contains__, dict.fromkeys(["tf1", fastest(figures, PEERS), "rtensor"])):
            width = 75 * math.log10(max(figures[engine]["us"], 1.1))
            colour = COLOURS.get(engine, COLOURS["peer"])
            marks.append(f'<rect x="90" y="{y}" width="{width:.0f}" height="12" fill="{colour}"/>')
            label = f"{peers.NAMES[engine]}, {figures[engine]['us']:,.0f} µs"
            marks.append(f'<text x="{96 + width:.0f}" y="{y + 10}">{label}</text>')
            y += 14
        y += 10
    marks.append(f'<text x="90" y="{y + 6}">Time per step, on a logarithmic axis. Shorter is better.</text>')
    frame = f'xmlns="http://www.w3.org/2000/svg" width="760" height="{y + 16}" font-family="sans-serif" font-size="11"'
    lines = [f"<svg {frame}>", '<rect width="100%" height="100%" fill="white"/>', *marks, "</svg>", ""]
    CHART.write_text("\n".join(lines), encoding="utf-8")


def main():
    chosen = options()
    names = chosen.names or list(WORKLOADS)
    results = json.loads(chosen.keep.read_text()) if chosen.keep and chosen.keep.exists() else {}
    for engine in chosen.engines:
        start = time.perf_counter()
        for name, figures in measure(engine, names, chosen).items():
            results.setdefault(name, {})[engine] = figures
        print(f"{peers.NAMES[engine]} took {time.perf_counter() - start:.0f} s.", file=sys.stderr)
        if chosen.keep:
            chosen.keep.write_text(json.dumps(results, indent=1))
    timed = {name: {engine: x for engine, x in results.get(name, {}).items() if "us" in x} for name in WORKLOADS}
    compared = {name: figures for name, figures in timed.items() if "rtensor" in figures and len(figures) > 1}
    if compared:
        report(compared)
    if len(compared) == len(WORKLOADS):
        draw(compared)
    sys.exit("\n".join(fault for name, figures in results.items() for fault in faults(name, figures)) or None)


if __name__ == "__main__":
    main()
