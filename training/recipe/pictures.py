"""What the detector may take for a line, and is none. The recogniser learns to read it as nothing, and in no other script."""

import random

import cv2
import numpy as np

from .arrays import Array, chance, log_uniform, noise
from .fonts import ROWS


def _bar_code(width: int) -> Array:
    return np.repeat(noise((1, width), random.choice((2, 3))) > 0, ROWS, 0) * 255.0


def _square_code(width: int) -> Array:
    cell = round(log_uniform(2, 12))
    modules = noise((ROWS // cell + 1, width // cell + 1), 1) > 0
    return np.kron(modules, np.full((cell, cell), 255.0))[:ROWS, :width]


def _blots(width: int) -> Array:
    blots: Array = (noise((ROWS, width), random.choice((3, 5, 16))) - random.uniform(-0.5, 2)) * 300
    return blots


def _photograph(width: int) -> Array:
    tones = sum(noise((ROWS, width), grain) * random.random() for grain in (2, 5, 16, 40))
    return np.asarray(110 + 60 * tones)


def _rules(width: int) -> Array:
    ink, pitch = np.zeros((ROWS, width)), random.choice((1, 1, 1, 4, 7, 16))
    for _ in range(random.choice((1, 1, 2, 3))):
        y = random.randint(18, 55)
        ink[y : y + random.randint(1, 4), np.arange(width) % pitch <= pitch // 2] = 255
    for _ in range(random.choice((0, 0, 1, 3, 12))):
        x = random.randrange(width)
        ink[random.randint(0, 40) :, x : x + random.randint(1, 3)] = 255
    return ink


def _graph(width: int) -> Array:
    ink, x = np.zeros((ROWS, width), "B"), np.arange(0, width + 9, random.randint(2, 9))
    y = np.cumsum(noise((1, len(x)), 1)[0]) * random.uniform(1, 5)
    points = np.stack([x, y - y.mean() + ROWS / 2], 1).astype("i")
    cv2.polylines(ink, [points], False, (255,), random.randint(1, 4))
    if chance(0.3):  # hatched below
        area = cv2.fillPoly(np.zeros_like(ink), [np.vstack([points, [(width, ROWS), (0, ROWS)]]).astype("i")], (255,))
        ink |= area * (np.indices(ink.shape).sum(0) % random.randint(4, 9) < 2)
    return ink


def _ornament(width: int) -> Array:
    side = random.randint(4, 22)
    tile = np.zeros((side, side), "B")
    for _ in range(random.randint(1, 3)):
        a, b = ((random.randrange(side), random.randrange(side)) for _ in range(2))
        if chance(0.6):
            cv2.line(tile, a, b, (255,), random.randint(1, 3))
        else:
            cv2.circle(tile, a, random.randint(2, side), (255,), random.choice((1, 2, -1)))
    tile = np.pad(tile, ((0, side), (0, side)), "symmetric")
    ink = np.tile(tile, (ROWS // len(tile) + 1, width // len(tile) + 1))[:ROWS, :width]
    if chance(0.6):
        ink[: random.randint(12, 26)], ink[random.randint(44, 58) :] = 0, 0
    return ink


def not_text() -> Array:
    """Ink that is ROWS high."""
    kind = random.choice((_bar_code, _square_code, _blots, _photograph, _rules, _rules, _graph, _ornament, _ornament))
    return np.clip(kind(round(log_uniform(30, 300))), 0, 255).astype("B")
