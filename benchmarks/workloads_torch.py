"""The workloads of `workloads.py` as PyTorch's users write them: eager, with the fused optimisers.

python workloads_torch.py [NAME ...]
"""

import json
import sys

import numpy as np
import torch
from torch.nn import functional
from workloads import LARGE_CNN, LARGE_MLP, WORKLOADS, cnn_layers, labels, layer, measure, normal

on_gpu = compiles = False


def compiled(function):
    """The function, through `torch.compile` if that is the engine."""
    return torch.compile(function, dynamic=False) if compiles else function


def use_gpu():
    """From now on the parameters are on the GPU, and the data goes there at every step. Gives that GPU's name."""
    global on_gpu
    on_gpu = True
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    return torch.cuda.get_device_name()


def placed(tensors):
    return [x.cuda(non_blocking=True) for x in tensors] if on_gpu else tensors


def train(loss, start, data, rate, adam=True):
    params = [value.clone().requires_grad_() for value in placed(map(torch.as_tensor, start))]
    data = [torch.as_tensor(value) for value in data]
    optimizer = (torch.optim.Adam if adam else torch.optim.SGD)(params, rate, fused=True)
    loss, steps = compiled(loss), 0

    def step():
        nonlocal steps
        steps += 1
        optimizer.param_groups[0]["eps"] = 1e-8 / (1 - 0.999**steps) ** 0.5  # where TensorFlow's Adam has it
        optimizer.zero_grad()
        value = loss(params, *placed(data))
        value.backward()
        optimizer.step()
        return value.item()

    return step


def classify(logits, layers, rows, rate, adam=True, columns=784):
    def loss(p, x, y):
        return functional.cross_entropy(logits(p, x), y)

    return train(loss, [x for pair in layers for x in pair], (normal(8, rows, columns), labels(rows)), rate, adam)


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


def convolutional(kernels, matrices, rows, example, pool_every):
    def logits(p, x):
        x, first_dense = x.reshape(-1, *example).permute(0, 3, 1, 2), 2 * len(kernels)
        for count, (w, b) in enumerate(zip(p[:first_dense:2], p[1:first_dense:2]), 1):
            x = functional.conv2d(x, w, b, padding=w.shape[-1] // 2).relu_()
            if count % pool_every == 0:
                x = functional.max_pool2d(x, 2)
        return network(p[first_dense:], x.permute(0, 2, 3, 1).reshape(rows, -1))

    def channels_last(w, b):
        return torch.as_tensor(w).permute(3, 2, 0, 1).contiguous(memory_format=torch.channels_last), b

    return classify(logits, [channels_last(*pair) for pair in kernels] + matrices, rows, 1e-5, columns=np.prod(example))


def cnn():
    return convolutional(*cnn_layers(), 64, (28, 28, 1), pool_every=1)


def large_mlp():
    return classify(network, LARGE_MLP.layers()[1], LARGE_MLP.rows, 1e-5)


def large_cnn():
    return convolutional(*LARGE_CNN.layers(), LARGE_CNN.rows, LARGE_CNN.example, pool_every=2)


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
        (s,) = placed([start])
        for _ in range(10_000):
            s = torch.addcmul(s, s, 1 - s, value=0.0001)
        return s.sum().item()

    return step


if __name__ == "__main__":
    print(json.dumps({name: measure(globals()[name]()) for name in sys.argv[1:] or WORKLOADS}))
