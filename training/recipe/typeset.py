"""Clean lines of type. Glyphs are drawn once and pasted, which is what makes a line cheap."""

import random
from dataclasses import dataclass

import cv2
import numpy as np

from .alphabet import NO_SCRIPT, PRINTED, REDACTION, SUPERSCRIPTS
from .arrays import Array, chance, paste, scaled
from .fonts import BASELINE, EM, LEFT, ROWS, Font, Library

_LIGATURES = {"fi": "ﬁ", "fl": "ﬂ", "ff": "ﬀ"}


@dataclass
class Line:
    """Ink that is ROWS high, and what it says."""

    ink: Array
    # text is None if the recogniser is not meant to read it.
    text: str | None
    # scripts has an index into SCRIPTS for each column.
    scripts: Array


class Style:
    """How one line or paragraph is set."""

    def __init__(self, library: Library, font: Font) -> None:
        self.library, self.font = library, font
        self.typed = font in library.typed and chance(0.7) or chance(0.06)
        self.tracking = EM * random.choice((0, 0, 0, random.uniform(-0.04, 0.03), random.uniform(0, 0.1)))
        self.space = font.glyph(" ")[1] * random.choice((1, 1, random.uniform(0.55, 1.3), random.uniform(1, 2.6)))
        self.space = min(
            max(self.space, 0.95 * font.glyph(" ")[1] if font.monospaced else 0.15 * EM), 1.3 * EM
        ) + 1.5 * max(0, self.tracking)
        if chance(0.025):  # a letter-spaced heading
            self.tracking = EM * random.uniform(0.12, 0.4)
            self.space = font.glyph(" ")[1] + self.tracking * random.uniform(1.3, 2.2)
        # A typewriter's shift is often out of true, and a form may have a box for each letter.
        self.shift = round(EM * random.gauss(-0.08, 0.1)) * (self.typed and chance(0.3))
        self.box = EM * random.uniform(1.0, 2.1) * chance(0.02)
        self.small_capitals = not font.monospaced and chance(0.02)
        self.ligatures = not font.monospaced and self.tracking < 1 and chance(0.6)
        # Old printers and many tills set a thin space before punctuation.
        self.before_mark = EM * random.uniform(0.05, 0.16) * chance(0.12)

    def _glyph(self, letter: str) -> tuple[Array, float] | None:
        if letter == REDACTION:
            width = int(EM * random.uniform(1.5, 5))
            box = np.zeros((ROWS, width + LEFT), "B")
            box[BASELINE - random.randint(27, 36) : BASELINE + random.randint(2, 10), LEFT:] = 255
            return box, width
        if letter in SUPERSCRIPTS and (letter not in self.font.letters or chance(0.7)):
            return _shrunk(
                self.font.glyph(str(SUPERSCRIPTS.index(letter))), random.uniform(0.58, 0.72), random.uniform(0.3, 0.42)
            )
        if letter in "☑☒" and chance(0.5):
            return self._ticked_by_hand(letter)
        if self.small_capitals and letter.islower() and letter.upper() in self.font.letters:
            return _shrunk(self.font.glyph(letter.upper()), 0.78, 0)
        font = self.font if letter in self.font.letters else None if letter.isalpha() else self.library.stand_in(letter)
        return font.glyph(letter) if font else None

    def _ticked_by_hand(self, letter: str) -> tuple[Array, float]:
        side, ink = random.randint(22, 32), np.zeros((ROWS, 2 * EM), "B")
        corner = np.array((LEFT + 2, BASELINE + random.randint(0, 4) - side))
        cv2.rectangle(ink, tuple(corner), tuple(corner + side), (255,), random.randint(1, 2))
        strokes = (
            [[(0.15, 0.5), (0.42, 0.85), (0.95, 0.05)]]
            if letter == "☑"
            else [[(0.1, 0.1), (0.9, 0.9)], [(0.9, 0.1), (0.1, 0.9)]]
        )
        for stroke in strokes:
            points = [corner + side * np.array((random.gauss(x, 0.07), random.gauss(y, 0.07))) for x, y in stroke]
            cv2.polylines(ink, [np.array(points, "i")], False, (255,), random.randint(2, 3), cv2.LINE_AA)
        return ink, side + 6

    def set(self, wanted: str) -> Line:
        """Sets the text, less any letters that the font lacks."""
        placed: list[tuple[Array, int, int]] = []
        x, text, skip = 0.0, "", False
        for i, letter in enumerate(wanted):
            if skip or letter not in PRINTED:
                skip = False
                continue
            if letter == " ":
                if text[-1:].strip():
                    x, text = x + self.space * random.uniform(0.9, 1.1) + self.tracking, text + " "
                continue
            pair = wanted[i : i + 2]
            skip = self.ligatures and not self.small_capitals and _LIGATURES.get(pair, "") in self.font.letters
            glyph = self._glyph(_LIGATURES[pair] if skip else letter)
            if glyph is None:
                continue
            ink, advance = glyph
            if letter in ",;:.!?" and text[-1:].isalpha():
                x += self.before_mark
            if self.ligatures and text[-1:] in "TVWYAPFLr" and letter.isascii() and text:
                x += self.font.kerning(text[-1] + letter)
            if self.box:
                placed.append((_box(round(self.box)), round(x) + LEFT, 0))
                x, advance = x + (self.box - advance) / 2, (self.box + advance) / 2 - self.tracking
            if self.typed:
                ink = cv2.convertScaleAbs(ink, alpha=random.uniform(0.55, 1.25))
                if chance(0.12):  # a clogged type, or one struck too hard
                    ink = cv2.convertScaleAbs(cv2.blur(ink, (4, 4)), alpha=2)
            placed.append(
                (
                    ink,
                    round(x + self.typed * random.gauss(0, 0.7)),
                    round(self.typed * random.gauss(0, 0.8)) + self.shift * letter.isupper(),
                )
            )
            if self.small_capitals and len(letter.upper()) == 1 and letter.upper() in self.font.letters & PRINTED:
                letter = letter.upper()
            x, text = x + advance + self.tracking, text + (pair if skip else letter)
        canvas = np.zeros((ROWS, int(x) + 2 * LEFT + 8), "B")
        for ink, left, top in placed:
            paste(canvas, ink, left, top)
        return trimmed(canvas, text.strip(), 0)


def trimmed(canvas: Array, text: str | None, script: int) -> Line:
    inked = canvas.max(0) > 40
    columns = np.flatnonzero(inked)
    span = slice(columns[0], columns[-1] + 1) if len(columns) else slice(0, 4)
    return Line(canvas[:, span], text if len(columns) else "", np.where(inked[span], script, NO_SCRIPT))


def joined(lines: list[Line], gap: int) -> Line:
    """Lines side by side, with no text to read."""
    ink = [np.pad(line.ink, ((0, 0), (0, gap))) for line in lines]
    scripts = [np.pad(line.scripts, (0, gap), constant_values=NO_SCRIPT) for line in lines]
    return Line(np.hstack(ink)[:, :-gap], None, np.hstack(scripts)[:-gap])


def _box(width: int) -> Array:
    ink = np.zeros((ROWS, width + 2), "B")
    cv2.rectangle(ink, (0, BASELINE - EM), (width, BASELINE + EM // 3), (255,), 2)
    return ink


def _shrunk(glyph: tuple[Array, float], scale: float, rise: float) -> tuple[Array, float]:
    small = scaled(glyph[0], scale, scale)
    ink = np.zeros((ROWS, small.shape[1] + LEFT), "B")
    paste(ink, small, round(LEFT * (1 - scale)), round(BASELINE * (1 - scale) - rise * EM))
    return ink, glyph[1] * scale + 1
