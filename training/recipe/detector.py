"""The detector: its network, its batches and its loss."""

import math
import random
from collections.abc import Callable
from functools import lru_cache
from typing import TypeVar

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from . import pages, wear
from .arrays import Array, chance, noise
from .fonts import Library
from .foreign import Foreign
from .layers import convolution
from .train import Task

# The size of type is given as a share of the way from the least to the most, in pixels, on a log scale.
LEAST_EM, MOST_EM = 3.0, 192.0
_SIDE, _BATCH = 224, 14
# Each step draws one new page, and takes its batch from so many of the latest.
_PAGES, _STYLES = 80, 700

Batch = tuple[Array, Array, Array]
T = TypeVar("T")


class Detector(nn.Module):
    """From grey levels to three maps of logits, at half the size: a line's band, its size, and whether it runs up or down."""

    def __init__(self) -> None:
        super().__init__()
        self.at4 = nn.Sequential(
            nn.Conv2d(1, 16, 6, 4, 1, bias=False), nn.BatchNorm2d(16), nn.ReLU(), convolution(16, 16, 3)
        )
        self.at8 = nn.Sequential(convolution(16, 32, 3, 2), convolution(32, 32, 3))
        self.at16 = nn.Sequential(convolution(32, 48, 3, 2), convolution(48, 48, 3))
        self.at32 = nn.Sequential(convolution(48, 64, 3, 2), convolution(64, 64, 3), convolution(64, 48, 3))
        self.up16, self.up8, self.up4 = convolution(48, 32, 3), convolution(32, 16, 3), convolution(16, 16, 3)
        self.head = nn.Conv2d(16, 12, 1)

    def forward(self, grey: Tensor) -> Tensor:
        def enlarged(x: Tensor) -> Tensor:
            return functional.interpolate(x, scale_factor=2.0)

        at4 = self.at4(2 - grey / 127.5)
        at8 = self.at8(at4)
        at16 = self.at16(at8)
        up = self.up16(at16 + enlarged(self.at32(at16)))
        up = self.up4(at4 + enlarged(self.up8(at8 + enlarged(up))))
        return functional.pixel_shuffle(self.head(up), 2)


def _view(dark: Array, ems: Array) -> Batch:
    """A part of a page, turned and scanned: its grey levels, how much of each map pixel is band, and Area.ems."""
    tilt = random.uniform(-40, 40) if chance(0.05) else random.gauss(0, random.choice((0.3, 1.5, 4)))
    quarters, scale = random.choices(range(4), (82, 7, 4, 7))[0], 0.5 * random.uniform(0.88, 1.2)
    centre = random.uniform(150, pages.SIDE - 150), random.uniform(150, pages.SIDE - 150)
    move = cv2.getRotationMatrix2D(centre, tilt + 90 * quarters, scale)
    move[:, 2] += _SIDE / 2 - np.array(centre)
    ink = (
        cv2.warpAffine(dark, move, (_SIDE, _SIDE), borderValue=(random.choice((0, 0, 0, 120, 255)),)).astype("f") / 255
    )
    if chance(0.25):  # a shadow
        ink = 1 - (1 - ink) * np.clip(0.85 + 0.15 * noise(ink.shape, 120), 0.3, 1)
    grey = wear.photographed(ink)
    ems = cv2.warpAffine(ems, move, (_SIDE, _SIDE), flags=cv2.INTER_NEAREST).reshape(_SIDE // 2, 2, _SIDE // 2, 2)
    count = (ems != 0).sum((1, 3), dtype="f")
    size = ems.sum((1, 3)) / np.maximum(count, 1) * np.float32(scale * (-1) ** quarters)
    return (255 - grey if chance(0.03) else grey), count / 4, size


def loss(network: nn.Module, batch: Batch) -> Tensor:
    grey, band, ems = map(torch.as_tensor, batch)
    maps = network(grey[:, None].float()).float()
    # A line's ends and a lone digit are few pixels, and as important as the middle of a long line.
    crowd = functional.avg_pool2d(functional.avg_pool2d(band[:, None], 4), 5, 1, 2)
    crowd = functional.interpolate(crowd, scale_factor=4.0)[:, 0]
    weight = 1 + 2 * band * (1 - crowd / 0.25).clamp(min=0)
    cost = functional.binary_cross_entropy_with_logits(maps[:, 0], band, weight)
    inside = ems != 0
    size = (ems[inside].abs() / LEAST_EM).log() / math.log(MOST_EM / LEAST_EM)
    cost = cost + 1.5 * (maps[:, 1][inside].sigmoid() - size).abs().sum() / inside.sum().clamp(min=1)
    sideways = functional.binary_cross_entropy_with_logits(
        maps[:, 2][inside], (ems[inside] < 0).float(), reduction="sum"
    )
    return cost + 0.1 * sideways / inside.sum().clamp(min=1)


def _by_number(name: str, kept: int, make: Callable[[], T]) -> Callable[[int], T]:
    """Makes each numbered thing from a seed of its own, whenever it is first needed."""

    @lru_cache(kept)
    def numbered(number: int) -> T:
        state = random.getstate()
        random.seed(f"{name} {number}")
        thing = make()
        random.setstate(state)
        return thing

    return numbered


def task(library: Library, seed: int) -> Task[Batch]:
    network, foreign = Detector().to(memory_format=torch.channels_last), Foreign(library)
    style = _by_number(f"style {seed}", _STYLES, lambda: pages.words_in_one_style(library, foreign))
    page = _by_number(
        f"page {seed}", 2 * _PAGES, lambda: pages.page([style(random.randrange(_STYLES)) for _ in range(3)])
    )

    def batch(step: int) -> Batch:
        views = [_view(*page(step + random.randrange(_PAGES))) for _ in range(_BATCH)]
        grey, band, ems = (np.stack(part) for part in zip(*views, strict=True))
        return grey, band, ems

    random.seed("tests")
    tests = [_view(*page(-1 - i % 20)) for i in range(40)]

    @torch.no_grad()
    def report() -> str:
        grey, band, _ = (torch.as_tensor(np.stack(part)) for part in zip(*tests, strict=True))
        found = network(grey[:, None].float())[:, 0].sigmoid()
        return f"Bands' overlap: {torch.minimum(found, band).sum() / torch.maximum(found, band).sum():.1%}"

    return Task(network, batch, loss, report)
