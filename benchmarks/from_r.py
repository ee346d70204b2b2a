"""Time rtensor from R, against TensorFlow 1.15 through reticulate and against R itself. `make bench-r` runs this."""

import json
import math
import os
import subprocess
import sys
import tempfile

import peers


def measure(engine):
    with tempfile.TemporaryDirectory() as cache:
        variables = {"RETICULATE_PYTHON": str(peers.python_of(engine)), "RTENSOR_CACHE_DIR": cache}
        command = ["Rscript", peers.FOLDER / "from_r.R", peers.module_of(engine)]
        process = subprocess.run(command, env={**os.environ, **variables}, capture_output=True, text=True)
    if process.returncode:
        sys.exit(f"{peers.NAMES[engine]} failed:\n{process.stderr}")
    return json.loads(process.stdout.splitlines()[-1])


def main():
    ours, theirs = measure("rtensor"), measure("tf1")
    for first, second in ((ours["linear_value"], theirs["linear_value"]), (ours["first_value"], ours["hand_value"])):
        if not math.isclose(first, second, rel_tol=1e-5):
            sys.exit(f"The results disagree: {first} and {second}.")
    labels = {"linear_us": "`linear` step, µs"}
    for dtype in ("float32", "float64"):
        labels[f"{dtype}_ms"] = f"feeding 60000 x 784 as {dtype}, ms"
        labels[f"{dtype}_mib"] = "the memory that NumPy takes for that, MiB"
    rows = [[label, f"{ours[key]:,.1f}", f"{theirs[key]:,.1f}"] for key, label in labels.items()]
    peers.print_table(["from R", "rtensor", "TensorFlow 1.15"], rows)
    print(f"The `linear` step is {theirs['linear_us'] / ours['linear_us']:.1f} times as fast.\n")

    labels = {"hand": "vectorised R", "first": "`as_objective`, compiling included", "again": "`as_objective`, again"}
    rows = [
        [label, f"{ours[f'{key}_s']:.2f}", str(ours[f"{key}_calls"]), f"{ours['hand_s'] / ours[f'{key}_s']:.1f}x"]
        for key, label in labels.items()
    ]
    peers.print_table(["`optim()` on `likelihood`", "seconds", "evaluations", "speed"], rows)


if __name__ == "__main__":
    main()
