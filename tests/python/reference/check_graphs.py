"""Check that TensorFlow 1.15 imports and runs our GraphDefs. From `tests/python`, with TensorFlow 1.15.5's Python:

python -m reference.check_graphs PYTHON_WITH_RTENSOR [TABLE ...]

For each row of each table of ops, rtensor writes the graph with its gradients, and what it computes. TensorFlow must
compute the same from that graph, and must print each forward node as rtensor does when it builds the row itself.
"""

import difflib
import importlib
import os
import pickle
import subprocess
import sys

import numpy as np

from reference import harness

#: Ops that cannot leave the process, and the one op that TensorFlow does not have.
NOT_PORTABLE = {"PyFunc", "PyFuncStateless", "InitializedValue"}


def rows(tables):
    return [row for table in tables for row in harness.cases_of(table)]


def export_row(tf, row):
    """Our side of one row, or `None` if it is about an error."""
    with tf.Graph().as_default() as graph, tf.Session() as session:
        try:
            outputs, feed = harness.build(tf, row)
            nodes = [str(op) for op in graph.get_operations()]
            initializer = tf.global_variables_initializer()
            session.run(initializer)
            values = session.run(outputs, feed)
        except (TypeError, ValueError, IndexError, NotImplementedError, tf.errors.OpError):
            return None
        runs = [([y.name for y in outputs], harness.encode(values))]
        gradients = harness.attempt(harness.weighted_gradients, tf, outputs, values, list(feed))
        if isinstance(gradients, list):
            gradients = [gradient for gradient in gradients if gradient is not None]
            runs.append(([y.name for y in gradients], harness.encode(harness.attempt(session.run, gradients, feed))))
        return {
            "graph": graph.as_graph_def(add_shapes=True).SerializeToString(),
            "nodes": nodes,
            "initializer": initializer.name,
            "feed": [x.name for x in feed],
            "runs": runs,
        }


def agree(ours, theirs, tolerance):
    if (ours.get("dtype"), ours.get("shape")) != (theirs.get("dtype"), theirs.get("shape")):
        return False
    if not ours.get("dtype", "").startswith(("float", "complex")):
        return ours == theirs
    tolerance = max(tolerance, 4e-3) if ours["dtype"] == "float16" else tolerance
    return np.allclose(ours["items"], theirs["items"], tolerance, tolerance / 10, equal_nan=True)


def faults_in_running(tf, row, graph_def, exported):
    with tf.Graph().as_default(), tf.Session(config=tf.ConfigProto(inter_op_parallelism_threads=-1)) as session:
        try:
            tf.import_graph_def(graph_def, name="")
            session.run(exported["initializer"])
            for names, expected in exported["runs"]:
                found = harness.encode(session.run(names, dict(zip(exported["feed"], row.operands.values()))))
                for name, ours, theirs in zip(names, expected, found):
                    if not agree(ours, theirs, row.tolerance):
                        yield f"{name} is {theirs}, but ours is {ours}"
        except (ValueError, tf.errors.OpError) as error:
            yield f"{type(error).__name__}: {str(error).splitlines()[0]}"


def faults_in_nodes(tf, row, exported):
    with tf.Graph().as_default() as graph:
        if isinstance(harness.attempt(harness.build, tf, row), dict):
            return  # rtensor accepts more here than TensorFlow does
    for ours, op in zip(exported["nodes"], graph.get_operations()):
        if ours != str(op):
            words = difflib.ndiff(*(" ".join(text.split()).split(" attr ") for text in (ours, str(op))))
            yield f"{op.type}: " + " ".join(line for line in words if line[0] in "+-")


def check(python, tables):
    tf = importlib.import_module("tensorflow")
    command = [python, "-m", "reference.check_graphs", "--export", *tables]
    environment = dict(os.environ, PYTHONPATH=str(harness.FOLDER.parents[2]), RTENSOR_JIT="never")
    exports = pickle.loads(subprocess.run(command, stdout=subprocess.PIPE, env=environment, check=True).stdout)
    checked = failed = 0
    for row, exported in zip(rows(tables), exports):
        graph_def = exported and tf.GraphDef.FromString(exported["graph"])
        if exported and NOT_PORTABLE.isdisjoint(node.op for node in graph_def.node):
            faults = [*faults_in_running(tf, row, graph_def, exported), *faults_in_nodes(tf, row, exported)]
            checked, failed = checked + 1, failed + bool(faults)
            for fault in faults:
                print(f"{row.id}\n    {fault}")
    print(f"{failed} of {checked} graphs failed. {len(exports) - checked} rows are errors, or are not portable.")
    return bool(failed)


def main(first, *tables):
    tables = tables or harness.tables("ops")
    if first != "--export":
        sys.exit(check(first, tables))
    tf = importlib.import_module("rtensor")
    pickle.dump([export_row(tf, row) for row in rows(tables)], sys.stdout.buffer, protocol=4)


if __name__ == "__main__":
    main(*sys.argv[1:])
