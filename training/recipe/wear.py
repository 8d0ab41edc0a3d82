"""What presses, copiers, faxes, scanners and cameras do to ink. Ink runs from 0 to 1."""

import random

import cv2
import numpy as np

from .arrays import Array, chance, log_uniform, noise, scaled


def printed(ink: Array) -> Array:
    """Ink of about 36 pixels an em: spread or starved, and ragged."""
    if chance(0.3):
        return ink
    blur = random.uniform(0.5, 1.4)  # more of it downwards starves the hairlines, such as the bar of an e
    ink = cv2.GaussianBlur(ink, (0, 0), blur, sigmaY=blur * random.choice((1, 1, 1.5)))
    harm = random.random() ** 1.5
    grain = noise(ink.shape, random.choice((2, 3, 5))) * (0.2 * harm) + noise(ink.shape, 16) * random.uniform(0, 0.09)
    level = random.uniform(0.14, 0.52) * float(ink.max())
    ink = np.clip((ink + grain * (0.15 + ink) - level) * random.uniform(2, 8) + 0.4, 0, 1)
    if chance(0.07):  # a thermal head with dead dots
        ink = ink * (noise((1, ink.shape[1]), 2) < random.uniform(1, 1.8))
    if chance(0.03):  # a pin printer or a fax that drops rows
        ink = ink * np.clip(noise((ink.shape[0], 1), 2) + random.uniform(1.3, 2), 0, 1)
    if chance(0.15):  # a worn ribbon, or print that has faded in patches
        ink = ink * np.clip(0.75 + 0.22 * noise(ink.shape, random.choice((3, 16, 40))), 0.2, 1)
    return ink


def stained(ink: Array) -> Array:
    """Specks, a halftone screen or the grain of the paper."""
    if chance(0.08):
        ink = np.maximum(ink, np.clip(3 * (noise(ink.shape, random.choice((2, 3, 5))) - random.uniform(1.9, 3)), 0, 1))
    if chance(0.03):
        screen = np.zeros_like(ink)
        pitch = random.randint(4, 7)
        screen[::pitch, ::pitch] = screen[pitch // 2 :: pitch, pitch // 2 :: pitch] = random.uniform(2, 7)
        ink = np.maximum(ink, np.minimum(1, cv2.blur(screen, (2, 2))) * random.uniform(0.3, 0.9))
    if chance(0.015):  # a tint that a fax has made black and white
        ink = np.maximum(ink, noise(ink.shape, 2) > random.uniform(0.5, 1.3))
    if chance(0.25):
        ink = ink + noise(ink.shape, random.choice((3, 5, 16, 40))) * random.uniform(0, 0.08)
    return ink


def sampled(ink: Array, em: float) -> Array:
    """The ink as a file holds it, perhaps at few dots an inch. `em` is its size now, in pixels."""
    if chance(0.2):  # a fax, or a scanner set to black and white
        scale = random.uniform(17, 32) / em
        ink = scaled(ink, scale, scale * random.choice((1, 1, 0.6)))
        ink, em = (ink > random.uniform(0.3, 0.5) * ink.max()).astype("f"), em * scale
    if chance(0.45):
        scale = min(1, log_uniform(7.5, 22) / em)
        ink, em = scaled(ink, scale, scale), em * scale
    if em > 14 and chance(0.15):
        ink = cv2.GaussianBlur(ink, (0, 0), em * random.uniform(0.015, 0.045))
    return ink


def photographed(ink: Array) -> Array:
    """Grey levels, from 0 to 255."""
    paper = random.uniform(150, 255) if chance(0.5) else 255
    contrast = paper * (random.uniform(0.25, 1) if chance(0.6) else 1)
    grey = paper - contrast * ink
    if chance(0.5):
        grey = grey + noise(ink.shape, 1) * (contrast * random.uniform(0, 0.05))
    levels: Array = np.clip(grey, 0, 255).astype("B")
    if chance(0.3):
        _, data = cv2.imencode(".jpg", levels, (cv2.IMWRITE_JPEG_QUALITY, random.randint(25, 85)))
        levels = np.asarray(cv2.imdecode(data, cv2.IMREAD_GRAYSCALE))
    return levels
