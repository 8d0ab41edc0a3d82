"""Lines as the recogniser is shown them: drawn ones, and real ones."""

import random
import unicodedata
import zipfile
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from . import pictures, text, wear
from .alphabet import NO_SCRIPT, REDACTION, SCRIPTS, Alphabet
from .arrays import Array, chance, paste, scaled
from .fonts import BASELINE, EM, ROWS, Library
from .foreign import Foreign
from .typeset import Line, Style, joined

# A line is HEIGHT pixels high, and the recogniser takes a step for every STEP columns.
HEIGHT, STEP = 32, 4
# A line's box is about LINE_EMS high, and its middle is MIDDLE_EMS above the baseline. The detector gives the same box.
LINE_EMS, MIDDLE_EMS = 1.36, 0.3
WIDEST, PITCH = 760, 8.4

_TRANSCRIBED = str.maketrans({"ſ": "s", "¬": "-", "ʼ": "’", "\u00a0": " ", "…": "..."})


@dataclass
class Sample:
    # pixels has 0 for paper and 1 for ink.
    pixels: Array
    text: str | None
    # scripts has an index into SCRIPTS for each step.
    scripts: Array


def normalised(grey: Array) -> Array:
    """Paper to 0 and ink to 1, whichever is the darker. The engine does the same to each line."""
    counts = np.cumsum(np.bincount(grey.ravel(), minlength=256))
    dark, paper, light = (int(level) for level in np.searchsorted(counts, counts[-1] * np.array((0.02, 0.5, 0.98))))
    depth = max(light - paper, 30) if light - paper > paper - dark else -max(paper - dark, 30)
    levels = np.clip((np.arange(256, dtype="f") - paper) / depth, -1, 1.5)
    return levels[grey]


def _sample(grey: Array, width: float, words: str | None, scripts: Array) -> Sample:
    steps = max(3, round(min(WIDEST, width) / STEP))
    grey = scaled(grey, steps * STEP / grey.shape[1], HEIGHT / grey.shape[0])
    return Sample(normalised(grey), words, scripts[((np.arange(steps) + 0.5) * len(scripts) / steps).astype(int)])


def _squeezed(width: float, words: str | None) -> float:
    """The engine squeezes a line until its letters are about PITCH columns apart, as far as it can tell."""
    if width < 3 * HEIGHT:
        return width * random.uniform(0.65, 1.15)
    letters = len(words or "")
    wanted = (
        PITCH * letters * random.lognormvariate(0, 0.1)
        if letters and chance(0.7)
        else width * random.uniform(0.6, 0.95)
    )
    return max(min(max(wanted, 0.5 * width), 1.15 * width), 5.5 * letters)


class Drawn:
    """Makes lines from fonts."""

    def __init__(self, library: Library, alphabet: Alphabet, languages: dict[str, float]) -> None:
        self.library, self.languages, self.foreign = library, languages, Foreign(library, alphabet.scripts)
        self.letters = frozenset(alphabet.printed)

    def set(self, wanted: str) -> Line:
        font = self.library.pick("".join(filter(str.isalpha, wanted)))
        if len(wanted) > 15 and chance(0.12) and (cut := wanted.find(" ", random.randint(3, len(wanted) - 5))) > 0:
            parts = self.set(wanted[:cut]), self.set(wanted[cut + 1 :])  # a label and its value
            line = joined(list(parts), int(EM * random.uniform(0.35, 1.2)))
            line.text = f"{parts[0].text} {parts[1].text}".strip()
            return line
        return Style(self.library, font).set(wanted)

    def sentence(self, least: int, most: int, codes: float = 0) -> Line:
        return self.set(text.sentence(random.randint(least, most), text.language_among(self.languages), codes))

    def clean(self, codes: float) -> Line:
        luck = random.random()
        if luck < 0.09:
            line = self.foreign.line(random.randint(1, 5))
            return _inverted(line) if chance(0.2) else line
        if luck < 0.125:
            parts = [self.foreign.line(random.randint(1, 3)), self.sentence(3, 12)]
            return joined(random.sample(parts, 2), int(EM * random.uniform(0.2, 0.6)))
        if luck < 0.15:
            return _inverted(self.sentence(6, 22))
        if luck < 0.19:
            ink = pictures.not_text() if chance(0.85) else _askew(self.sentence(6, 14).ink)
            return Line(ink, "", np.zeros(ink.shape[1], int))
        if luck < 0.194:
            return Style(self.library, random.choice(self.library.machine_readable)).set(text.machine_readable())
        if luck < 0.255 + codes / 2:
            return self.set(text.lone_character())
        return self.sentence(1, 10, codes) if luck < 0.47 + codes / 2 else self.sentence(12, 42, codes)

    def sample(self) -> Sample:
        # In crisp print an O differs from a 0, and the recogniser should go by that. In worn print it has to guess.
        crisp = chance(0.16)
        line = self.clean(0.3 if crisp else 0)
        tall = EM * LINE_EMS * min(1.45, max(0.78, random.lognormvariate(0, 0.1)))
        left, right = (int(EM * random.uniform(0.05, 0.6)) for _ in range(2))
        ink = np.pad(line.ink[:, :3000], ((0, 0), (left, right)))
        scripts = np.pad(line.scripts[:3000], (left, right), constant_values=NO_SCRIPT)
        banded = line.text and REDACTION not in line.text and chance(0.02)
        ink = _framed(_on_a_band(ink, left, right) if banded else _cluttered(ink), tall).astype("f") / 255
        if crisp:
            grey = wear.photographed(scaled(ink, scale := random.uniform(0.5, 1), scale))
        else:
            grey = wear.photographed(wear.sampled(wear.stained(wear.printed(ink)), EM))
        if chance(0.03):
            grey = 255 - grey
        width = _squeezed(len(scripts) * HEIGHT / tall, line.text)
        # The capital of µ, for one, is in no Latin alphabet.
        known = line.text is not None and self.letters.issuperset(line.text)
        return _sample(grey, width, line.text if known else None, scripts)


def _inverted(line: Line) -> Line:
    ink = np.roll(line.ink[::-1, ::-1], round(2 * (BASELINE - MIDDLE_EMS * EM)) - ROWS, 0)
    return Line(ink, None, np.where(line.scripts == 0, SCRIPTS.index("inverted"), line.scripts)[::-1])


def _askew(ink: Array) -> Array:
    """The scraps of a watermark or a stamp that a level box holds."""
    width = ink.shape[1]
    turn = cv2.getRotationMatrix2D(
        (width / 2, ROWS / 2), random.choice((-1, 1)) * random.uniform(22, 60), random.uniform(0.6, 1.5)
    )
    turn[0, 2] -= max(0, width / 2 - 60)
    turned: Array = cv2.warpAffine(ink, turn, (min(width, 120), ROWS))
    return turned


def _on_a_band(ink: Array, left: int, right: int) -> Array:
    """Light print on a dark band that hardly fills the line's box, with paper around it."""
    rows = slice(BASELINE - random.randint(28, 38), BASELINE + random.randint(4, 16))
    columns = slice(random.randint(0, left) * chance(0.7), ink.shape[1] - random.randint(0, right) * chance(0.7))
    band = np.zeros_like(ink)
    band[rows, columns] = 255 - ink[rows, columns]
    return band


def _cluttered(ink: Array) -> Array:
    """Adds what else reaches into a line's box on a page."""
    width, own = ink.shape[1], ink.copy()
    if chance(0.45):  # the lines above and below
        lead = int(EM * random.uniform(1.02, 1.35))
        for y in (lead, -lead):
            if chance(0.8):
                paste(ink, np.roll(own, random.randint(20, 200), 1), 0, y)
    if chance(0.13):  # an underline, or the line of a form
        y, start = BASELINE + random.randint(-1, 10), random.choice((0, 0, random.randint(0, width)))
        dashes = random.choice((1, 1, 1, 1, 9, 14))
        rule = np.arange(start, width) % dashes <= dashes // 3
        ink[y : y + random.randint(1, 3), start:] |= rule.astype("B") * np.uint8(255)
    if chance(0.07):  # a table's rules
        y, x = BASELINE - random.randint(29, 38), random.choice((0, width - 3))
        ink[y : y + random.randint(1, 3)] = 255 * chance(0.6)
        ink[:, x : x + random.randint(1, 3)] = 255
    if chance(0.025):  # struck through
        y, start = BASELINE - random.randint(8, 13), random.randint(0, width // 2)
        ink[y : y + random.randint(1, 3), start : start + random.randint(60, 300)] = 255
    if chance(0.08):  # the other side of the sheet, a watermark or a stamp
        faint = cv2.blur(own[:, ::-1], (3, 3))
        if across := chance(0.6):
            turn = cv2.getRotationMatrix2D(
                (random.uniform(0, width), BASELINE), random.uniform(-50, 50), random.uniform(1.2, 3)
            )
            faint = cv2.warpAffine(own, turn, (width, ROWS))
        paste(
            ink, cv2.convertScaleAbs(faint, alpha=random.uniform(0.1, 0.3 + 0.2 * across)), 0, random.randint(-14, 14)
        )
    if chance(0.02):  # a pen's stroke
        x = random.randint(0, width)
        cv2.line(
            ink,
            (x, 0),
            (x + random.randint(-150, 150), ROWS),
            (random.randint(100, 255),),
            random.randint(1, 2),
            cv2.LINE_AA,
        )
    return ink


def _framed(ink: Array, tall: float) -> Array:
    """Cuts the line's box out, a little askew or bent."""
    width = ink.shape[1]
    top = BASELINE - MIDDLE_EMS * EM - tall / 2 + random.gauss(0, 0.045) * tall
    slope, slant = random.gauss(0, min(0.03, 3.5 / width)), random.gauss(0, 0.03) - 0.2 * chance(0.02)
    move = np.array([(1, slant, -slant * BASELINE), (slope, 1, -top - slope * width / 2)], "f")
    framed: Array = cv2.warpAffine(ink, move, (width, int(tall)))
    return framed


class Real:
    """Real lines: a folder of zips, each with images and a lines.tsv of their names and text."""

    def __init__(self, folder: Path | None, alphabet: Alphabet) -> None:
        self.lines: list[tuple[Array, str]] = []
        self.held_out: list[tuple[Array, str]] = []
        for path in sorted(folder.glob("*.zip")) if folder else ():
            with zipfile.ZipFile(path) as archive:
                for i, row in enumerate(archive.read("lines.tsv").decode().splitlines()):
                    name, words = row.split("\t", 1)
                    words = " ".join(unicodedata.normalize("NFC", words).translate(_TRANSCRIBED).split())
                    if words and set(alphabet.printed) >= set(words):
                        grey = np.asarray(cv2.imdecode(np.frombuffer(archive.read(name), "B"), cv2.IMREAD_GRAYSCALE))
                        (self.lines if i % 30 else self.held_out).append((grey, words))

    def sample(self) -> Sample:
        grey, words = random.choice(self.lines)
        rows, width = grey.shape
        tall = rows * random.uniform(0.85, 1.12)
        slope = random.gauss(0, 1.5 / width)
        move = np.array(
            [(1, random.gauss(0, 0.04), 4), (slope, 1, (tall - rows) / 2 + random.gauss(0, 1) - slope * width / 2)], "f"
        )
        grey = cv2.warpAffine(grey, move, (width + 8, int(tall)), borderValue=(float(np.median(grey[::4, ::4])),))
        if chance(0.6):
            ink = np.clip(normalised(grey), 0, 1) ** random.uniform(0.7, 1.5)
            grey = wear.photographed(wear.sampled(wear.stained(ink), 1.15 * rows / LINE_EMS) if chance(0.6) else ink)
        across = _squeezed(width * HEIGHT / tall, words)
        return _sample(grey, across, words, np.zeros(1, int))

    def tests(self) -> list[Sample]:
        return [
            _sample(grey, grey.shape[1] * HEIGHT / len(grey) * 0.75, words, np.zeros(1, int))
            for grey, words in self.held_out
        ]
