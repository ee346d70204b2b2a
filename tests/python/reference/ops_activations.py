"""Activations, softmax, losses and biases."""

import numpy as np

from reference.harness import case, floats, fractions

ACTIVATIONS = ("relu", "relu6", "leaky_relu", "elu", "selu", "softplus", "softsign", "crelu")
KINKS = np.float32([-1000, -1, 0, 6, 7, 1000])
FAR = np.float32([[-1000, 0, 1000], [1000, 1000, -1000]])
SHARES = np.float32([[0.25, 0.25, 0.5], [0, 1, 0]])
DENSE = "tf.nn.softmax_cross_entropy_with_logits"
SPARSE = "tf.nn.sparse_softmax_cross_entropy_with_logits"
SIGMOID = "tf.nn.sigmoid_cross_entropy_with_logits"
WEIGHTED = "tf.nn.weighted_cross_entropy_with_logits"

CASES = [
    *(case(f"tf.nn.{name}(x)", x=floats(2, 4, low=-4, high=9)) for name in ACTIVATIONS),
    *(case(f"tf.nn.{name}(x, name='a')", x=KINKS, smooth=False) for name in ACTIVATIONS),
    case("tf.nn.relu(x), tf.nn.relu6(x), tf.nn.leaky_relu(x)", x=np.int32([-3, 2, 9])),
    case("tf.nn.relu(x), tf.nn.selu(x), tf.nn.leaky_relu(x), tf.nn.softplus(x)", x=floats(3, dtype=np.float16)),
    case("tf.nn.relu(x), tf.nn.elu(x), tf.nn.selu(x), tf.nn.relu([-1.0, 1.0])", x=np.float32(-0.5)),
    case("tf.nn.leaky_relu(x, 0.3), tf.nn.leaky_relu(x, -1), tf.nn.leaky_relu(x, 2)", x=floats(4, dtype=np.float64)),
    case("tf.nn.leaky_relu(x, x[0])", x=floats(4)),
    case("tf.nn.swish(x)", x=floats(4)),
    case("tf.nn.swish(x)", x=KINKS, smooth=False),
    case("tf.nn.elu(x)", x=np.int32([1])),
    case("tf.nn.crelu(x, axis=0), tf.math.softplus(x), tf.math.softsign(x)", x=floats(2, 2)),
    case("tf.log_sigmoid(x), tf.math.log_sigmoid(x)", x=floats(4)),
    case("tf.log_sigmoid(x)", x=KINKS, smooth=False),
    *(
        row
        for name in ("softmax", "log_softmax")
        for row in (
            case(f"tf.nn.{name}(x), tf.math.{name}(x[0, 0], name='s')", x=floats(2, 2, 3)),
            case(f"tf.nn.{name}(x, 0), tf.nn.{name}(x, dim=-2, name='s'), tf.nn.{name}(x, 2)", x=floats(2, 2, 3)),
            case(f"tf.nn.{name}(x, k)", x=floats(2, 3), k=np.int32(-2)),
            case(f"tf.nn.{name}(x)", x=FAR, smooth=False),
            case(f"tf.nn.{name}(x)", x=floats(0, 3), smooth=False),
            case(f"tf.nn.{name}(x)", x=np.float32(1)),
        )
    ),
    case("tf.nn.softmax(x)", x=np.float32([[0, -np.inf, 1]]), smooth=False),
    case("tf.reduce_logsumexp(x), tf.math.reduce_logsumexp(x, 1, True), tf.reduce_logsumexp(x, [0])", x=floats(2, 3)),
    case("tf.reduce_logsumexp(x, reduction_indices=1)", x=FAR, smooth=False),
    case("tf.reduce_logsumexp(x, 1)", x=np.float32([[-np.inf, -np.inf], [-np.inf, 1]]), smooth=False),
    case(f"{DENSE}_v2(y, x)", x=floats(2, 3), y=SHARES),
    case(f"{DENSE}_v2(y, x, 0, 'loss')", x=floats(3, 2), y=SHARES.T),
    case(f"{DENSE}_v2(y, x)", x=floats(2, 1, 3), y=SHARES[:, None]),
    case(f"{DENSE}_v2(y, x)", x=floats(3), y=SHARES[0]),
    case(f"{DENSE}_v2(y, x)", x=FAR, y=SHARES, smooth=False),
    case(f"{DENSE}_v2(y, x)", x=floats(2, 3), y=fractions(2, 3), smooth=False),
    case(f"{DENSE}_v2(y, x)", x=floats(2, 3, dtype=np.float16), y=SHARES, smooth=False),
    case(f"{DENSE}_v2([0.5, 0.5, 0], tf.reshape(x, [2, 3]))", x=floats(2, 3)),
    case(f"{DENSE}_v2(y, x)", x=floats(2, 3), y=fractions(2, 2)),
    case(f"{DENSE}(labels=y, logits=x)", x=floats(2, 3), y=np.int32([[0, 1, 0], [1, 0, 0]])),
    case(f"{DENSE}(labels=y, logits=x, dim=0, name='loss')", x=floats(3, 2), y=SHARES.T, smooth=False),
    case(f"{DENSE}(x, y)", x=floats(2, 3), y=SHARES),
    case(f"{DENSE}(logits=x)", x=floats(2, 3)),
    case(f"{SPARSE}(labels=y, logits=x)", x=floats(2, 3), y=np.int32([2, 0])),
    case(f"{SPARSE}(labels=y, logits=x)", x=floats(2, 2, 3), y=np.int32([[2, 0], [1, 1]])),
    case(f"{SPARSE}(labels=y, logits=x)", x=floats(3, dtype=np.float16), y=np.int32(1)),
    case(f"{SPARSE}(labels=y, logits=x)", x=floats(2, 3), y=np.int32([[0, 0, 1], [1, 0, 0]])),
    case(f"{SPARSE}(labels=y, logits=x)", x=floats(2, 3), y=np.int32([0, 1, 2])),
    case(f"{SPARSE}(labels=y, logits=x, name='s')", x=FAR, y=np.int64([0, 1]), smooth=False),
    case(f"{SPARSE}(labels=y, logits=x)", x=floats(2, 3), y=np.int32([0, 3])),
    case(f"{SPARSE}(labels=y, logits=x)", x=floats(2, 3), y=np.int32([0, -1])),
    case(f"{SIGMOID}(labels=y, logits=x)", x=floats(2, 3), y=SHARES),
    case(f"{SIGMOID}(labels=y, logits=x, name='loss')", x=FAR, y=SHARES, smooth=False),
    case(f"{SIGMOID}(labels=y, logits=x)", x=floats(2, 3), y=fractions(2)),
    case(f"{WEIGHTED}(y, x, 3.0), {WEIGHTED}(targets=y, logits=x, pos_weight=y[0])", x=floats(2, 3), y=SHARES),
    case(f"{WEIGHTED}(y, x, 3.0)", x=FAR, y=SHARES, smooth=False),
    case("tf.nn.l2_loss(x), tf.nn.l2_loss(x[0, 0]), tf.nn.l2_loss(x[:0])", x=floats(2, 3)),
    case("tf.nn.bias_add(x, b), tf.nn.bias_add(x[0], [1, 2, 3], name='y')", x=floats(2, 2, 3), b=fractions(3)),
    case("tf.nn.bias_add(x, b, 'NCHW')", x=floats(2, 3, 2, 3), b=fractions(3)),
    case("tf.nn.bias_add(x, b, 'NCW')", x=floats(2, 3, 2), b=fractions(3)),
    case("tf.nn.bias_add(x, b)", x=np.int32([[1, 2]]), b=np.int32([3, 4])),
    case("tf.nn.bias_add(x, b)", x=floats(2, 3), b=fractions(1)),
    case("tf.nn.bias_add(x, b)", x=floats(2, 3), b=fractions(1, 3)),
    case("tf.nn.bias_add(x, b, 'CHWN')", x=floats(2, 3), b=fractions(3)),
    case("tf.nn.xw_plus_b(x, w, b), tf.nn.relu_layer(x, w, b)", x=floats(2, 3), w=floats(3, 2), b=fractions(2)),
]
