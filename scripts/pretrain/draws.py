"""Random draws, all from torch's global generator."""

import math

import torch
from torch import Tensor


def uniform(low: float, high: float, *shape: int) -> Tensor:
    return low + (high - low) * torch.rand(shape)


def log_uniform(low: float, high: float, *shape: int) -> Tensor:
    return uniform(math.log(low), math.log(high), *shape).exp()


def chance(probability: float, *shape: int) -> Tensor:
    return torch.rand(shape) < probability


def wander(memory: Tensor, regions: int, steps: int, smoothing: Tensor | None = None) -> Tensor:
    """Unit-variance noise that forgets over `memory` steps [groups, 1, 1], and is smooth over `smoothing` steps."""
    length = 2 ** math.ceil(math.log2(steps + 100))
    delay = torch.exp(-2j * math.pi * torch.fft.rfftfreq(length))
    response = 1 / (1 - torch.exp(-1 / memory) * delay)
    if smoothing is not None:
        response = response / (1 - torch.exp(-1 / smoothing) * delay)
    response = response / response.abs().square().mean(-1, keepdim=True).sqrt()
    return torch.fft.irfft(torch.fft.rfft(torch.randn(len(memory), regions, length)) * response)[..., :steps]
