"""Check that TensorFlow 1.15 imports and runs our GraphDefs. From `tests/python`, with TensorFlow 1.15.5's Python:

python -m reference.check_graphs PYTHON_WITH_RTENSOR [TABLE ...]

For each row of each table of ops, rtensor writes the graph with its gradients, and what it computes. TensorFlow must
compute the same from that graph. It must also import the graph of each rule, which is where the ops with state are.
Nodes that TensorFlow would itself have written otherwise are listed too, but fail nothing.
"""

import contextlib
import difflib
import importlib
import os
import pickle
import subprocess
import sys

import numpy as np

from reference import control_cases, harness

#: Ops that cannot leave the process, and those that TensorFlow 1.15 builds out of control flow.
NOT_PORTABLE = {"PyFunc", "PyFuncStateless", "InitializedValue", "MatrixExponential"}


def rows(tables):
    """Each row twice: with unknown shapes, other ops take the place of constants."""
    cases = [row for table in tables if table.startswith("ops") for row in harness.cases_of(table)]
    cases += control_cases.RECORDED * ("rules_control" in tables)
    return [(row, declared) for row in cases for declared in ("shapes", "nothing")]


def rules(tables):
    return [item for table in tables if table.startswith("rules") for item in harness.rules_of(table).items()]


def export_rule(tf, rule):
    with tf.Graph().as_default() as graph:
        rule(tf)
        return graph.as_graph_def().SerializeToString()


def export_row(tf, row, declared):
    """Our side of one row, or `None` if it is about an error."""
    with tf.Graph().as_default() as graph, tf.Session() as session:
        try:
            outputs, feed = harness.build(tf, row, declared)
            nodes = [str(op) for op in graph.get_operations()]
            initializer = tf.global_variables_initializer()
            session.run(initializer)
            values = session.run(outputs, feed)
        except (TypeError, ValueError, IndexError, NotImplementedError, tf.errors.OpError):
            return None
        graphs = [graph.as_graph_def(add_shapes=True).SerializeToString()]
        runs = [([y.name for y in outputs], harness.encode(values))]
        gradients = harness.attempt(harness.weighted_gradients, tf, outputs, values, list(feed))
        if isinstance(gradients, list):
            gradients = [gradient for gradient in gradients if gradient is not None]
            runs.append(([y.name for y in gradients], harness.encode(harness.attempt(session.run, gradients, feed))))
        return {
            "graphs": [*graphs, graph.as_graph_def(add_shapes=True).SerializeToString()],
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


def first_line(error):
    return f"{type(error).__name__}: {str(error).splitlines()[0]}"


def faults_in_running(tf, row, declared, exported):
    # The gradients count wherever TensorFlow can compute its own.
    stages = 2 if isinstance(harness.observe_running(tf, row, declared).get("gradients"), list) else 1
    graph_def = tf.GraphDef.FromString(exported["graphs"][stages - 1])
    with tf.Graph().as_default(), tf.Session(config=tf.ConfigProto(inter_op_parallelism_threads=-1)) as session:
        try:
            tf.import_graph_def(graph_def, name="")
            session.run(exported["initializer"])
            for names, expected in exported["runs"][:stages]:
                found = harness.encode(session.run(names, dict(zip(exported["feed"], row.operands.values()))))
                for name, ours, theirs in zip(names, expected, found):
                    if not agree(ours, theirs, row.tolerance):
                        yield f"{name} is {theirs}, but ours is {ours}"
        except (ValueError, tf.errors.OpError) as error:
            yield first_line(error)


def differing_nodes(tf, row, declared, exported):
    if any(row is other for other in control_cases.RECORDED):
        return  # TensorFlow builds Switch and Merge
    with tf.Graph().as_default() as graph:
        if isinstance(harness.attempt(harness.build, tf, row, declared), dict):
            return  # rtensor accepts more here than TensorFlow does
    for ours, op in zip(exported["nodes"], graph.get_operations()):
        if ours != str(op):
            words = difflib.ndiff(*(" ".join(text.split()).split(" attr ") for text in (ours, str(op))))
            yield f"{op.type}: " + " ".join(line for line in words if line[0] in "+-")


def verdict_on_importing(tf, graph_def):
    with tf.Graph().as_default() as graph:
        try:
            tf.import_graph_def(graph_def, name="")
        except (ValueError, tf.errors.OpError) as error:
            return [first_line(error)], []
    pairs = ((node, graph.get_operation_by_name(node.name).op_def.attr) for node in graph_def.node)
    return [], sorted({f"{node.op} lacks {x.name}" for node, attrs in pairs for x in attrs if x.name not in node.attr})


def is_portable(graph_def):
    return NOT_PORTABLE.isdisjoint(node.op for node in graph_def.node)


def verdicts(tf, tables, row_exports, rule_exports):
    """The name, the faults and the harmless differences of each graph that can be checked."""
    for (row, declared), exported in zip(rows(tables), row_exports):
        if exported and is_portable(tf.GraphDef.FromString(exported["graphs"][-1])):
            found = (list(find(tf, row, declared, exported)) for find in (faults_in_running, differing_nodes))
            yield (f"{row.id}, declaring {declared}", *found)
    for (name, _), graph_def in zip(rules(tables), map(tf.GraphDef.FromString, rule_exports)):
        if graph_def.node and is_portable(graph_def):
            yield (name, *verdict_on_importing(tf, graph_def))


def check(python, tables):
    command = [python, "-B", "-m", "reference.check_graphs", "--export", *tables]
    environment = dict(os.environ, PYTHONPATH=str(harness.FOLDER.parents[2]), RTENSOR_JIT="never")
    exports = pickle.loads(subprocess.run(command, stdout=subprocess.PIPE, env=environment, check=True).stdout)
    results = list(verdicts(importlib.import_module("tensorflow"), tables, *exports))
    for name, faults, differences in results:
        if faults or differences:
            print(name, *(f"FAILS: {fault}" for fault in faults), *differences, sep="\n    ")
    failed, differed = (sum(bool(result[column]) for result in results) for column in (1, 2))
    print(f"Of {len(results)} graphs, {failed} failed and {differed} differ in their text.")
    print(f"{sum(map(len, exports)) - len(results)} others are errors, empty or not portable.")
    return bool(failed)


def main(first, *tables):
    tables = tables or [*harness.tables("ops"), *harness.tables("rules")]
    if first != "--export":
        sys.exit(check(first, tables))
    tf = importlib.import_module("rtensor")
    with contextlib.redirect_stdout(sys.stderr):
        of_rows = [export_row(tf, row, declared) for row, declared in rows(tables)]
        of_rules = [export_rule(tf, rule) for _, rule in rules(tables)]
    pickle.dump((of_rows, of_rules), sys.stdout.buffer, protocol=4)


if __name__ == "__main__":
    main(*sys.argv[1:])
