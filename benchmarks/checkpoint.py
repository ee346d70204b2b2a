"""The memory and time that saving and restoring 1 GB take, on Linux: python benchmarks/checkpoint.py [tensorflow]"""

import importlib
import re
import sys
import tempfile
import time
from pathlib import Path


def megabytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6


def report(label, action):
    Path("/proc/self/clear_refs").write_text("5")  # starts the peak afresh
    resident, start = megabytes("VmRSS"), time.process_time()
    action()
    print(f"{label:12}{megabytes('VmHWM') - resident:6.0f} MB more{time.process_time() - start:6.1f} s of CPU")


def main(engine="rtensor"):
    tf = importlib.import_module(engine)
    variable = tf.Variable(tf.ones([250_000_000]))
    saver = tf.train.Saver()
    with tf.Session() as session, tempfile.TemporaryDirectory() as folder:
        session.run(variable.initializer)
        for label in ("save", "save over it"):
            report(label, lambda: saver.save(session, f"{folder}/model", write_meta_graph=False))
        report("restore", lambda: saver.restore(session, f"{folder}/model"))


if __name__ == "__main__":
    main(*sys.argv[1:])
