"""Array types, and cheap noise. All chance comes from `random`, so that one seed fixes a batch."""

import random
from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

cv2.setNumThreads(1)


def chance(share: float) -> bool:
    return random.random() < share


def log_uniform(low: float, high: float) -> float:
    return float(low * (high / low) ** random.random())


@cache
def _noise_table(grain: int) -> Array:
    rows, columns = 1100, 4200
    coarse = np.random.default_rng(grain).standard_normal((rows // grain + 1, columns // grain + 1), dtype="f")
    table: Array = cv2.resize(coarse, (columns, rows), interpolation=cv2.INTER_CUBIC)
    return table


def noise(shape: tuple[int, ...], grain: int) -> Array:
    """Noise of deviation about 1, in blobs that are `grain` pixels across. It must not be written to."""
    table = _noise_table(grain)
    y, x = random.randint(0, table.shape[0] - shape[0]), random.randint(0, table.shape[1] - shape[1])
    return table[y : y + shape[0], x : x + shape[1]]


def paste(canvas: Array, ink: Array, x: int, y: int) -> None:
    """Adds ink to a canvas. What falls outside is lost."""
    top, left = max(0, y), max(0, x)
    bottom, right = min(canvas.shape[0], y + ink.shape[0]), min(canvas.shape[1], x + ink.shape[1])
    if top < bottom and left < right:
        place = canvas[top:bottom, left:right]
        np.maximum(place, ink[top - y : bottom - y, left - x : right - x], out=place)


def scaled(image: Array, across: float, down: float) -> Array:
    size = max(1, round(image.shape[1] * across)), max(1, round(image.shape[0] * down))
    if min(across, down) < 0.6:  # a blur and a linear resize are several times as fast as INTER_AREA
        image = cv2.blur(image, (max(1, int(0.5 / across) * 2 + 1), max(1, int(0.5 / down) * 2 + 1)))
    resized: Array = cv2.resize(image, size, interpolation=cv2.INTER_LINEAR)
    return resized
