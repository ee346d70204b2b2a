"""Effective samples per second of greta 0.3.1, on rtensor and on TensorFlow 1.15.

    python benchmarks/greta.py 'env R_LIBS=... RETICULATE_PYTHON=... /path/to/Rscript' [MODEL...]

The first argument starts an Rscript whose greta has the real tensorflow package. The `Rscript` on the path must have
greta on rtensor, as docs/installing.md describes. Both Pythons need TensorFlow Probability 0.7.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile

import numpy as np
import peers

MODELS = ["linear", "logistic", "hierarchical", "multivariate"]
PHASES = {"first": "`mcmc()`", "later": "`extra_samples()`"}


def measure(rscript, model):
    with tempfile.TemporaryDirectory() as cache:
        environment = dict(os.environ, RTENSOR_CACHE_DIR=cache)
        environment.pop("PYTHONDONTWRITEBYTECODE", None)  # every installed package has its bytecode
        command = [*rscript, peers.FOLDER / "greta.R", model]
        process = subprocess.run(command, env=environment, capture_output=True, text=True)
    if process.returncode:
        sys.exit(f"{shlex.join(rscript)} failed on {model}:\n{process.stderr}")
    return json.loads(process.stdout.splitlines()[-1])


def agree(ours, theirs):
    """Whether every mean and standard deviation is the same to within five Monte Carlo errors."""
    error = np.sqrt(sum(np.square(run["sd"]) / run["effective"] for run in (ours, theirs)))
    return all(np.all(abs(np.subtract(ours[key], theirs[key])) < 5 * error) for key in ("mean", "sd"))


def rate(run, clock="seconds"):
    return np.median(run["effective"]) / run[clock]


def main(reference, *models):
    rows = []
    for model in models or MODELS:
        results = measure(["Rscript"], model), measure(shlex.split(reference), model)
        for phase, label in PHASES.items():
            ours, theirs = (result[phase] for result in results)
            if not agree(ours, theirs):
                sys.exit(f"The posteriors of {model} disagree:\n{ours}\n{theirs}")
            figures = (f"{rate(run):,.0f} ({run['seconds']:.2f} s)" for run in (ours, theirs))
            ratios = (f"{rate(ours, clock) / rate(theirs, clock):.1f}x" for clock in ("seconds", "cpu_seconds"))
            rows.append([f"{model}, {label}", *figures, *ratios])
    peers.print_table(["effective samples per second", "rtensor", "TensorFlow 1.15", "ratio", "by CPU time"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
