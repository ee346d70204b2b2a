"""Neural networks in graph mode, on any engine with TensorFlow 1's API, and the data that their twins share."""

import itertools

import numpy as np
from workloads import normal

WORDS, WIDTH, HEADS, LENGTH, BLOCKS = 4000, 128, 4, 64, 2
RATE, EPSILON = 1e-5, 1e-3
#: The stride and the channels of each residual block.
SMALL_RESNET = [(1, 16), (1, 16), (2, 32), (1, 32), (2, 64), (1, 64)]
RESNET_18 = [(1, 64), (1, 64), (2, 128), (1, 128), (2, 256), (1, 256), (2, 512), (1, 512)]


def integers(seed, bound, *shape):
    return np.random.RandomState(seed).randint(bound, size=shape).astype(np.int32)


def weights(*shapes):
    """Starting values. A shape of one size is a bias, and a bare number the scale and offset of a normalisation."""
    values = []
    for seed, shape in enumerate(shapes, 100):
        if isinstance(shape, int):
            values += [1 + normal(seed, shape, scale=0.1), normal(seed + 100, shape, scale=0.1)]
        else:
            values.append(normal(seed, *shape, scale=np.prod(shape[:-1]) ** -0.5 if shape[1:] else 0.01))
    return values


def with_biases(*shapes):
    return [x for shape in shapes for x in (shape, shape[-1:])]


def transformer_data():
    attention = [WIDTH, *with_biases((WIDTH, 3 * WIDTH), (WIDTH, WIDTH))]
    feed_forward = [WIDTH, *with_biases((WIDTH, 4 * WIDTH), (4 * WIDTH, WIDTH))]
    shapes = [
        (WORDS, WIDTH),
        (LENGTH, WIDTH),
        *(attention + feed_forward) * BLOCKS,
        WIDTH,
        *with_biases((WIDTH, WORDS)),
    ]
    return weights(*shapes), (integers(0, WORDS, 16, LENGTH), integers(1, WORDS, 16, LENGTH))


def graph_data(nodes=10_000):
    """The weights; the edges in order of rows, their weights, and each node's features and class."""
    edges = np.unique(integers(0, nodes, 10 * nodes, 2), axis=0).astype(np.int64)
    strengths = (1 / np.bincount(edges[:, 0])[edges[:, 0]]).astype(np.float32)
    return weights(*with_biases((128, 64), (64, 16))), (edges, strengths, normal(1, nodes, 128), integers(2, 16, nodes))


def ratings_data(rows=4096):
    """A table for users and one for items; a batch of users, items and ratings."""
    tables = [normal(0, 100_000, 64, scale=0.1), normal(1, 20_000, 64, scale=0.1)]
    return tables, (integers(2, 100_000, rows), integers(3, 20_000, rows), normal(4, rows))


def unet_data():
    channels = [(3, 16), (16, 16), (16, 32), (32, 32), (32, 64), (64, 64), (96, 32), (32, 32), (48, 16), (16, 16)]
    start = weights(*with_biases(*[(3, 3, *pair) for pair in channels], (1, 1, 16, 1)))
    return start, (normal(0, 4, 64, 64, 3), (normal(1, 4, 64, 64, 1) > 0).astype(np.float32))


def resnet_weights(stem, blocks, classes, norms=1):
    """Each convolution has `norms` pairs of vectors after it. A block's projection, if it has one, comes last."""
    kernels = [stem]
    for stride, outward in blocks:
        inward = kernels[-1][-1]
        kernels += [(3, 3, inward, outward), (3, 3, outward, outward)] + [(1, 1, inward, outward)] * (stride > 1)
    shapes = itertools.chain.from_iterable([shape] + [shape[-1]] * norms for shape in kernels)
    return weights(*shapes, *with_biases((kernels[-1][-1], classes)))


def resnet_data():
    return resnet_weights((3, 3, 3, 16), SMALL_RESNET, 10), (normal(0, 32, 32, 32, 3), integers(1, 10, 32))


def inference_data():
    """Each normalisation has a scale, an offset, a variance and a mean."""
    return resnet_weights((7, 7, 3, 64), RESNET_18, 1000, norms=2), normal(0, 1, 224, 224, 3)


def residual_blocks(x, blocks, convolve, relu):
    """`convolve(x, stride)` applies the next convolution with its normalisation."""
    for stride, _ in blocks:
        inner = convolve(relu(convolve(x, stride)), 1)
        x = relu(inner + (convolve(x, stride) if stride > 1 else x))
    return x


def fit(tf, loss, start, data, optimizer=None):
    inputs = [tf.placeholder(x.dtype, (None, *x.shape[1:])) for x in data]
    value = loss(iter([tf.Variable(x) for x in start]), *inputs)
    return [value, (optimizer or tf.train.AdamOptimizer(RATE)).minimize(value)], dict(zip(inputs, data))


def dense(tf, p, x):
    return tf.matmul(x, next(p)) + next(p)


def cross_entropy(tf, logits, classes):
    return tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels=classes, logits=logits))


def convolution(tf, x, kernel, stride=1):
    margin = [int(kernel.shape[0]) // 2] * 2
    return tf.nn.conv2d(x, kernel, stride, "SAME" if stride == 1 else [[0, 0], margin, margin, [0, 0]])


def transformer(tf):
    """A language model of two blocks, 128 wide with 4 heads, on 16 x 64 tokens of 4,000 words, with Adam."""

    def loss(p, tokens, targets):
        def normalised(x):
            mean, variance = tf.nn.moments(x, [-1], keep_dims=True)
            return (x - mean) * tf.rsqrt(variance + EPSILON) * next(p) + next(p)

        def heads(x):
            return tf.transpose(tf.reshape(x, [-1, LENGTH, HEADS, WIDTH // HEADS]), [0, 2, 1, 3])

        x = tf.reshape(tf.gather(next(p), tokens) + next(p), [-1, WIDTH])
        mask = np.triu(np.full((LENGTH, LENGTH), -1e9, np.float32), 1)
        for _ in range(BLOCKS):
            q, k, v = map(heads, tf.split(dense(tf, p, normalised(x)), 3, 1))
            attention = tf.nn.softmax(tf.matmul(q, k, transpose_b=True) * (WIDTH // HEADS) ** -0.5 + mask)
            x += dense(tf, p, tf.reshape(tf.transpose(tf.matmul(attention, v), [0, 2, 1, 3]), [-1, WIDTH]))
            hidden = dense(tf, p, normalised(x))
            x += dense(tf, p, 0.5 * hidden * (1 + tf.erf(hidden * 0.5**0.5)))
        return cross_entropy(tf, dense(tf, p, normalised(x)), tf.reshape(targets, [-1]))

    return fit(tf, loss, *transformer_data())


def graph(tf):
    """Two graph convolutions on 10,000 nodes and 100,000 edges, with Adam."""

    def loss(p, edges, strengths, x, classes):
        nodes = tf.shape(x, out_type=tf.int64)[0]
        adjacency = tf.SparseTensor(edges, strengths, [nodes, nodes])

        def spread(x):
            return tf.sparse_tensor_dense_matmul(adjacency, tf.matmul(x, next(p))) + next(p)

        return cross_entropy(tf, spread(tf.nn.relu(spread(x))), classes)

    return fit(tf, loss, *graph_data())


def embeddings(tf):
    """Matrix factorisation: tables of 100,000 and 20,000 rows of 64, batch 4,096, with Adagrad's sparse updates."""

    def loss(p, users, items, ratings):
        scores = tf.reduce_sum(tf.nn.embedding_lookup(next(p), users) * tf.nn.embedding_lookup(next(p), items), 1)
        return tf.reduce_sum(tf.square(scores - ratings))

    return fit(tf, loss, *ratings_data(), tf.train.AdagradOptimizer(0.001, initial_accumulator_value=0.1))


def unet(tf):
    """A U-Net of three levels with bilinear upsampling, on 4 images of 64 x 64, with Adam."""

    def loss(p, x, masks):
        def twice(x):
            for _ in range(2):
                x = tf.nn.relu(tf.nn.bias_add(convolution(tf, x, next(p)), next(p)))
            return x

        skipped = []
        for _ in range(2):
            skipped.append(twice(x))
            x = tf.nn.max_pool(skipped[-1], 2, 2, "VALID")
        x = twice(x)
        for skip in reversed(skipped):
            x = twice(tf.concat([tf.image.resize_bilinear(x, skip.shape[1:3], half_pixel_centers=True), skip], 3))
        logits = convolution(tf, x, next(p)) + next(p)
        return tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(labels=masks, logits=logits))

    return fit(tf, loss, *unet_data())


def resnet(tf):
    """ResNet-14 with batch normalisation, on 32 images of 32 x 32, with Adam."""

    def loss(p, x, classes):
        def convolve(x, stride):
            return tf.nn.fused_batch_norm(convolution(tf, x, next(p), stride), next(p), next(p), epsilon=EPSILON)[0]

        x = residual_blocks(tf.nn.relu(convolve(x, 1)), SMALL_RESNET, convolve, tf.nn.relu)
        return cross_entropy(tf, dense(tf, p, tf.reduce_mean(x, [1, 2])), classes)

    return fit(tf, loss, *resnet_data())


def inference(tf):
    """A frozen ResNet-18 on one image of 224 x 224. The value is the largest logit."""
    start, image = inference_data()
    p, fed = map(tf.constant, start), tf.placeholder(tf.float32, [None, 224, 224, 3])

    def convolve(x, stride):
        kernel, scale, offset, variance, mean = itertools.islice(p, 5)
        x = convolution(tf, x, kernel, stride)
        return tf.nn.fused_batch_norm(x, scale, offset, mean, variance, EPSILON, is_training=False)[0]

    x = tf.nn.max_pool(tf.nn.relu(convolve(fed, 2)), 3, 2, "SAME")
    x = residual_blocks(x, RESNET_18, convolve, tf.nn.relu)
    return [tf.reduce_max(dense(tf, p, tf.reduce_mean(x, [1, 2])))], {fed: image}


WORKLOADS = {f.__name__: f for f in (transformer, graph, embeddings, unet, resnet, inference)}
