"""The workloads of `networks.py` as PyTorch's users write them, with channels last in memory."""

import networks
import torch
from networks import BLOCKS, EPSILON, HEADS, LENGTH, RATE, RESNET_18, SMALL_RESNET, WIDTH, residual_blocks
from torch.nn import functional
from workloads_torch import compiled, train


def parameter(value):
    value = torch.as_tensor(value)
    return value.permute(3, 2, 0, 1).contiguous(memory_format=torch.channels_last) if value.dim() == 4 else value


def batch(value):
    value = torch.as_tensor(value)
    return value.permute(0, 3, 1, 2) if value.dim() == 4 else value if value.is_floating_point() else value.long()


def fit(loss, start, data):
    return train(lambda p, *data: loss(iter(p), *data), map(parameter, start), map(batch, data), RATE)


def dense(p, x):
    matrix = next(p)
    return torch.addmm(next(p), x, matrix)


def convolution(x, kernel, bias=None, stride=1):
    return functional.conv2d(x, kernel, bias, stride, kernel.shape[-1] // 2)


def transformer():
    def loss(p, tokens, targets):
        def normalised(x):
            return functional.layer_norm(x, [WIDTH], next(p), next(p), EPSILON)

        x = (functional.embedding(tokens, next(p)) + next(p)).view(-1, WIDTH)
        for _ in range(BLOCKS):
            q, k, v = dense(p, normalised(x)).view(-1, LENGTH, 3, HEADS, WIDTH // HEADS).permute(2, 0, 3, 1, 4)
            mixed = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
            x = x + dense(p, mixed.transpose(1, 2).reshape(-1, WIDTH))
            x = x + dense(p, functional.gelu(dense(p, normalised(x))))
        return functional.cross_entropy(dense(p, normalised(x)), targets.ravel())

    return fit(loss, *networks.transformer_data())


class FixedProduct(torch.autograd.Function):
    """A sparse matrix times a dense one, with the transpose made once."""

    @staticmethod
    def forward(context, matrix, transposed, x):
        context.transposed = transposed
        return matrix @ x

    @staticmethod
    def backward(context, upstream):
        return None, None, context.transposed @ upstream


def graph():
    start, (edges, strengths, *data) = networks.graph_data()
    adjacency = torch.sparse_coo_tensor(edges.T, strengths, [len(data[0])] * 2)
    matrices = adjacency.to_sparse_csr(), adjacency.T.to_sparse_csr()

    def loss(p, x, classes):
        def spread(x):
            return FixedProduct.apply(*matrices, x @ next(p)) + next(p)

        return functional.cross_entropy(spread(spread(x).relu_()), classes)

    return fit(loss, start, data)


def embeddings():
    tables, data = networks.ratings_data()
    tables, (users, items, ratings) = [parameter(x).requires_grad_() for x in tables], map(batch, data)
    optimizer = torch.optim.Adagrad(tables, 0.001, initial_accumulator_value=0.1, eps=0)

    def step():
        optimizer.zero_grad()
        left, right = (functional.embedding(ids, table, sparse=True) for ids, table in zip((users, items), tables))
        value = functional.mse_loss((left * right).sum(1), ratings, reduction="sum")
        value.backward()
        optimizer.step()
        return value.item()

    return step


def unet():
    def loss(p, x, masks):
        def twice(x):
            for _ in range(2):
                x = convolution(x, next(p), next(p)).relu_()
            return x

        skipped = []
        for _ in range(2):
            skipped.append(twice(x))
            x = functional.max_pool2d(skipped[-1], 2)
        x = twice(x)
        for skip in reversed(skipped):
            x = twice(torch.cat([functional.interpolate(x, skip.shape[2:], mode="bilinear"), skip], 1))
        return functional.binary_cross_entropy_with_logits(convolution(x, next(p), next(p)), masks)

    return fit(loss, *networks.unet_data())


def resnet():
    def loss(p, x, classes):
        def convolve(x, stride):
            x = convolution(x, next(p), stride=stride)
            return functional.batch_norm(x, None, None, next(p), next(p), training=True, eps=EPSILON)

        x = residual_blocks(convolve(x, 1).relu_(), SMALL_RESNET, convolve, torch.relu_)
        return functional.cross_entropy(dense(p, x.mean((2, 3))), classes)

    return fit(loss, *networks.resnet_data())


def inference():
    start, image = networks.inference_data()
    start, image, folded = list(map(parameter, start)), batch(image), []
    for first in range(0, len(start) - 2, 5):  # each normalisation goes into its convolution
        kernel, scale, offset, variance, mean = start[first : first + 5]
        scale = scale * (variance + EPSILON).rsqrt()
        folded += [kernel * scale.view(-1, 1, 1, 1), offset - mean * scale]
    folded += start[-2:]

    @compiled
    def run(x):
        p = iter(folded)

        def convolve(x, stride):
            return convolution(x, next(p), next(p), stride)

        x = functional.max_pool2d(convolve(x, 2).relu_(), 3, 2, ceil_mode=True)
        return dense(p, residual_blocks(x, RESNET_18, convolve, torch.relu_).mean((2, 3))).max()

    return torch.no_grad()(lambda: run(image).item())
