"""The workloads of `workloads.py` as PyTorch's users write them: eager, with the fused optimisers.

python workloads_torch.py [NAME ...]
"""

import json
import sys

import numpy as np
import torch
from torch.nn import functional
from workloads import WORKLOADS, labels, measure, normal


def train(loss, start, data, rate, adam=True):
    params = [torch.as_tensor(value).clone().requires_grad_() for value in start]
    data = [torch.as_tensor(value) for value in data]
    optimizer = (torch.optim.Adam if adam else torch.optim.SGD)(params, rate, fused=True)
    steps = 0

    def step():
        nonlocal steps
        steps += 1
        optimizer.param_groups[0]["eps"] = 1e-8 / (1 - 0.999**steps) ** 0.5  # where TensorFlow's Adam has it
        optimizer.zero_grad()
        value = loss(params, *data)
        value.backward()
        optimizer.step()
        return value.item()

    return step


def classify(logits, layers, rows, rate, adam=True):
    def loss(p, x, y):
        return functional.cross_entropy(logits(p, x), y)

    return train(loss, [x for pair in layers for x in pair], (normal(8, rows, 784), labels(rows)), rate, adam)


def layer(seed, *shape, scale=0.03):
    return normal(seed, *shape, scale=scale), np.zeros(shape[-1], np.float32)


def network(p, x):
    for w, b in zip(p[:-2:2], p[1:-2:2]):
        x = torch.addmm(b, x, w).relu_()
    return torch.addmm(p[-1], x, p[-2])


def linear():
    data, start = np.float32([1, 2, 3]), (np.float32([0.3]), np.float32([0.1]))
    return train(lambda p, x, y: functional.mse_loss(p[0] * x + p[1], y), start, (data, data), 0.001, adam=False)


def glm():
    data = normal(0, 100_000, 50, dtype=np.float64), (normal(1, 100_000) > 0).astype(np.float64)
    return train(lambda p, x, y: functional.binary_cross_entropy_with_logits(x @ p[0], y), [np.zeros(50)], data, 0.01)


def softmax():
    return classify(network, [layer(0, 784, 10, scale=0)], 100, 0.001, adam=False)


def mlp():
    return classify(network, [layer(0, 784, 256), layer(1, 256, 256), layer(2, 256, 10)], 128, 1e-5)


def cnn():
    def logits(p, x):
        x = x.reshape(-1, 28, 28, 1).permute(0, 3, 1, 2)
        for w, b in (p[:2], p[2:4]):
            x = functional.max_pool2d(functional.conv2d(x, w, b, padding=2).relu_(), 2)
        return network(p[4:], x.permute(0, 2, 3, 1).reshape(-1, 3136))

    def channels_last(w, b):
        return torch.as_tensor(w).permute(3, 2, 0, 1).contiguous(memory_format=torch.channels_last), b

    convolutions = [
        channels_last(*layer(0, 5, 5, 1, 32, scale=0.05)),
        channels_last(*layer(1, 5, 5, 32, 64, scale=0.05)),
    ]
    return classify(logits, [*convolutions, layer(2, 3136, 128), layer(3, 128, 10)], 64, 1e-5)


def likelihood():
    def loss(p, x):
        first, second = (torch.exp(-0.5 * ((x - m) / s.exp()).square() - s) for m, s in (p[:2], p[2:4]))
        weight = p[4].sigmoid()
        return -torch.log(weight * first + (1 - weight) * second).mean()

    start = [np.float64(v) for v in (-1.0, 0.1, 1.0, 0.2, 0.3)]
    return train(loss, start, (normal(0, 1_000_000, dtype=np.float64),), 0.001)


def loop():
    start = torch.linspace(0.1, 0.9, 16, dtype=torch.float64)

    @torch.inference_mode()
    def step():
        s = start
        for _ in range(10_000):
            s = torch.addcmul(s, s, 1 - s, value=0.0001)
        return s.sum().item()

    return step


if __name__ == "__main__":
    print(json.dumps({name: measure(globals()[name]()) for name in sys.argv[1:] or WORKLOADS}))
