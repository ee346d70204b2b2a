"""The types of op that a graph holds."""

#: No user's graph holds these.
INTERNAL = {"_CheckedIndices", "_CheckedOrder", "_DenseHashTable", "_Resample", "_TensorListErase"}


def op_types(graph):
    ops = graph.get_operations()
    for op in ops:  # a dataset's function has ops of its own
        ops += getattr(op._attrs.get("function"), "ops", [])
    return {op.type for op in ops}
