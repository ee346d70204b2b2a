"""The workloads of `sequences.py` as PyTorch's users write them, with its fused LSTM.

python sequences_torch.py [NAME ...]
"""

import json
import sys

import numpy as np
import torch
from sequences import (
    FEATURES,
    GRU_ROWS,
    GRU_UNITS,
    UNITS,
    WORKLOADS,
    gru_inputs,
    gru_lengths,
    gru_weights,
    lstm_weights,
    ragged_batches,
)
from torch.nn import functional
from workloads import measure


def train(loss, params, batches, rate=1e-5):
    """A step is a pass of Adam over the batches."""
    optimizer, steps = torch.optim.Adam(params, rate, fused=True), 0
    batches = [list(map(torch.as_tensor, batch)) for batch in batches]

    def update(batch):
        nonlocal steps
        steps += 1
        optimizer.param_groups[0]["eps"] = 1e-8 / (1 - 0.999**steps) ** 0.5  # where TensorFlow's Adam has it
        optimizer.zero_grad()
        value = loss(*batch)
        value.backward()
        optimizer.step()
        return value.item()

    return lambda: np.mean(list(map(update, batches)))


def lstm_lengths():
    gates, _, last = map(torch.as_tensor, lstm_weights())
    i, j, f, o = gates.T.chunk(4)
    lstm, matrix = torch.nn.LSTM(FEATURES, UNITS, batch_first=True), torch.cat([i, f, j, o])
    lstm.load_state_dict(
        {
            "weight_ih_l0": matrix[:, :FEATURES],
            "weight_hh_l0": matrix[:, FEATURES:],
            "bias_ih_l0": torch.zeros(4 * UNITS),
            "bias_hh_l0": torch.tensor([0.0, 1, 0, 0]).repeat_interleave(UNITS),  # the forget gate's constant 1
        }
    )
    lstm.bias_hh_l0.requires_grad_(False)
    params = [lstm.weight_ih_l0, lstm.weight_hh_l0, lstm.bias_ih_l0, last.requires_grad_()]
    return train(lambda x, y: functional.cross_entropy(lstm(x)[0].mean(1) @ last, y), params, ragged_batches())


def gru_fed():
    """PyTorch's own GRU resets after the product, and so is another model."""
    gates, candidate = params = [torch.as_tensor(matrix).requires_grad_() for matrix in gru_weights()]

    def loss(x):
        states = [torch.zeros(GRU_ROWS, GRU_UNITS)]
        for row in x:
            reset, keep = (torch.cat([row, states[-1]], 1) @ gates).sigmoid().chunk(2, 1)
            states.append(torch.lerp((torch.cat([row, reset * states[-1]], 1) @ candidate).tanh(), states[-1], keep))
        return (torch.stack(states[1:]) - 0.5).square().mean()

    return train(loss, params, [(gru_inputs()[:length],) for length in gru_lengths()])


if __name__ == "__main__":
    print(json.dumps({name: measure(globals()[name]()) for name in sys.argv[1:] or WORKLOADS}))
