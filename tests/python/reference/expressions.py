"""For rules about functions whose ops are not TensorFlow's: only values, gradients and failures are compared."""

import numpy as np

from reference.harness import attempt, leaves, weighted_gradients


def _parts(tf, result):
    if isinstance(result, (tf.SparseTensor, tf.IndexedSlices)):
        return [result.indices, result.values, result.dense_shape]
    if isinstance(result, tf.RaggedTensor):
        return [result.flat_values, *result.nested_row_splits]
    return [result]


def evaluate(tf, expressions, gradients=True, **operands):
    """For each line: its values and its gradients with respect to the float32 operands, or that it fails."""
    fed = {name: tf.placeholder(x.dtype, x.shape) for name, x in operands.items() if isinstance(x, np.ndarray)}
    feed = {tensor: operands[name] for name, tensor in fed.items()}
    session, names = tf.Session(), dict(operands, tf=tf, np=np, **fed)

    def observe(expression):
        outputs = [part for result in leaves(eval(expression, names)) for part in _parts(tf, result)]
        values = session.run(outputs, feed)
        inputs = [fed[name] for name in sorted(fed) if gradients and fed[name].dtype == tf.float32]
        slopes = [x for x in weighted_gradients(tf, outputs, values, inputs) if x is not None]
        return values + session.run(slopes, feed)

    seen = {line.strip(): attempt(observe, line.strip()) for line in expressions.strip().splitlines()}
    return {line: "fails" if isinstance(found, dict) else found for line, found in seen.items()}
