"""The workloads of `statistical.py` as PyTorch's users write them."""

import torch
from statistical import LEAP_SIZE, LEAPS, counts_data, kalman_data, leapfrog_data, process_data
from workloads_torch import train


def kalman():
    def loss(p, observation, series):
        transition, q, r = p[0], p[1].exp().diag(), p[2].exp().diag()
        mean, cov, total = q.new_zeros(4, 1), torch.eye(4, dtype=q.dtype), 0
        for y in series:
            mean, cov = transition @ mean, transition @ cov @ transition.T + q
            error, cross = y - observation @ mean, observation @ cov
            spread = cross @ observation.T + r
            gain = torch.linalg.solve(spread, cross).T
            total = total + spread.logdet() + (error * torch.linalg.solve(spread, error)).sum()
            mean, cov = mean + gain @ error, cov - gain @ cross
        return 0.5 * total

    return train(loss, *kalman_data(), 1e-5)


def leapfrog():
    position, momentum, groups, x, y = map(torch.as_tensor, leapfrog_data())

    def energy(q):
        mean, log_tau, slope, log_sigma, effects = q[0], q[1], q[2], q[3], q[4:]
        fitted = (mean + log_tau.exp() * effects).index_select(0, groups) + slope * x
        return (0.5 * ((y - fitted) * (-log_sigma).exp()).square() + log_sigma).sum() + 0.5 * q.square().sum()

    def step():
        q, p = position, momentum
        for _ in range(LEAPS):
            middle = q.add(p, alpha=0.5 * LEAP_SIZE).requires_grad_()
            p = p.sub(torch.autograd.grad(energy(middle), middle)[0], alpha=LEAP_SIZE)
            q = middle.detach().add(p, alpha=0.5 * LEAP_SIZE)
        return (energy(q) + 0.5 * p.square().sum()).item()

    return step


def process():
    def loss(p, x, y):
        z = x * (-p[0]).exp()
        squares = z.square().sum(1, keepdim=True)
        distances = torch.addmm(squares + squares.T, z, z.T, alpha=-2)
        factor = torch.linalg.cholesky((p[1] - 0.5 * distances).exp() + p[2].exp() * torch.eye(len(x), dtype=x.dtype))
        white = torch.linalg.solve_triangular(factor, y, upper=False)
        return 0.5 * white.square().sum() + factor.diagonal().log().sum()

    return train(loss, *process_data(), 1e-5)


def counts():
    def loss(p, x, groups, y):
        slopes, effects, log_scale, log_size = p
        log_mean, size = x @ slopes + effects.index_select(0, groups), log_size.exp()
        ways = (y + size).lgamma() - size.lgamma() - (y + 1).lgamma()
        fits = ways + size * log_size + y * log_mean - (size + y) * (size + log_mean.exp()).log()
        return (0.5 * (effects * (-log_scale).exp()).square() + log_scale).sum() - fits.sum()

    return train(loss, *counts_data(), 1e-5)
