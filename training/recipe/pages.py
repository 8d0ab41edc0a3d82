"""Made-up pages for the detector: paragraphs, tables, forms and pictures, with the place and size of each line."""

import random
import string
from dataclasses import dataclass

import cv2
import numpy as np

from . import text, wear
from .arrays import Array, chance, log_uniform, noise, paste, scaled
from .fonts import BASELINE, EM, Library
from .foreign import Foreign
from .lines import MIDDLE_EMS
from .typeset import Style

# A page is drawn at twice the size at which the detector sees it.
SIDE = 1024
# The detector marks a band along the middle of each line, this many ems thick.
BAND_EMS = 0.42
_CAPITAL_EMS = 0.69


@dataclass
class Words:
    """Ink in one style, to be set at any size."""

    words: list[Array]
    cells: list[Array]
    initials: list[Array]
    # space is in ems.
    space: float


def words_in_one_style(library: Library, foreign: Foreign) -> Words:
    style = Style(library, library.pick() if chance(0.8) else random.choice(library.bitmaps))
    language = text.language_among(text.LANGUAGES)
    initials = [Style(library, style.font).set(random.choice(string.ascii_uppercase)).ink for _ in range(3)]
    cells = [style.set(text.lone_character() if chance(0.55) else text.sentence(3, language)).ink for _ in range(10)]
    cells += [style.set(random.choice("---–—+++×*☐☐☑☒✓")).ink for _ in range(random.choice((0, 1, 3, 8)))]
    if chance(0.16):
        (name, font), variant = foreign.pick(), chance(0.15)
        return Words(
            [foreign.word(name, font, variant).ink for _ in range(24)], cells, initials, foreign.gap(name) / EM
        )
    # A dash that stands by itself looks like a rule, and takes many examples to learn.
    signs = random.choices("———––--:;?!»*+=", k=random.choice((0, 2, 4, 6)))
    lines = [style.set(word) for word in text.sentence(190, language).split() + signs]
    return Words([line.ink for line in lines if line.text], cells, initials, style.space / EM + 0.08)


class Area:
    """A rectangle of a page."""

    def __init__(self, width: int, height: int) -> None:
        self.width, self.height = width, height
        self.ink = np.zeros((height, width), "B")
        # ems has, in each line's band, the size of its type. It is negative if the line runs up or down.
        self.ems = np.zeros((height, width), "f")

    def write(self, words: list[Array], x: float, baseline: float, em: float, gap: float) -> float:
        """Sets scaled words in a line, and returns where it ends."""
        start, top = x, round(baseline - BASELINE * em / EM)
        for word in words:
            paste(self.ink, word, round(x), top)
            x += word.shape[1] + gap
        x -= gap
        middle, spare = baseline - MIDDLE_EMS * em, max(0, 0.5 * em - (x - start)) / 2
        rows = slice(max(0, round(middle - BAND_EMS * em / 2)), max(0, round(middle + BAND_EMS * em / 2)))
        if words:
            self.ems[rows, max(0, round(start - spare)) : max(0, round(x + spare))] = em
        return x

    def rule(self, x0: float, y0: float, x1: float, y1: float, dashed: bool = False) -> None:
        thickness = random.choice((1, 2, 2, 3, 4))
        if not dashed:
            cv2.line(self.ink, (int(x0), int(y0)), (int(x1), int(y1)), (255,), thickness)
            return
        pitch = random.randint(6, 18)
        dash = random.choice((0, pitch // 2))
        for x in range(int(x0), int(x1), pitch):
            cv2.line(self.ink, (x, int(y0)), (x + dash, int(y0)), (255,), max(2, thickness))


def _sized(inks: list[Array], em: float, stretch: float) -> list[Array]:
    return [scaled(ink, em / EM * stretch, em / EM) for ink in inks]


def _stretch() -> float:
    """Tills print narrow, and at double height or width."""
    return (
        random.choice((log_uniform(0.45, 0.85), log_uniform(0.55, 0.85), log_uniform(1.1, 2)))
        if chance(0.36)
        else random.uniform(0.85, 1.12)
    )


def _fitting(words: list[Array], room: float, gap: float) -> list[Array]:
    line, misses = [], 0
    while misses < 3:
        word = random.choice(words)
        if word.shape[1] > room:
            misses += 1
        else:
            line.append(word)
            room -= word.shape[1] + gap
    return line


def _paragraphs(area: Area, style: Words, em: float) -> None:
    words, space = _sized(style.words, em, _stretch()), min(1.0, style.space) * em
    columns = random.randint(1, max(1, int(area.width / (11 * em))))
    gutter, justified = em * random.uniform(1.1, 3), chance(0.6)
    if not justified:
        gutter += em
    width = (area.width - gutter * (columns - 1)) / columns
    lead, centred = em * random.choice((1.0, 1.08, 1.15, 1.2, 1.2, 1.3, 1.5, 2.1)), chance(0.1)
    for column in range(columns):
        left, y = column * (width + gutter), em * random.choice((1, 1, random.uniform(1, 2)))
        if column and chance(0.2):
            area.rule(left - gutter / 2, 0, left - gutter / 2, area.height)
        beside, inset = 0, 0.0  # the lines that are left to stand beside a drop cap, and its room
        while y < area.height - 0.3 * em:
            if not beside and not centred and width > 9 * em and y + 3 * lead < area.height and chance(0.035):
                beside = random.choice((2, 2, 3, 3, 4))
                size = em + (beside - 1) * lead / _CAPITAL_EMS
                initial = _sized([random.choice(style.initials)], size, 1)
                inset = (
                    area.write(initial, left, y + (beside - 1) * lead, size, 0) - left + em * random.uniform(0.1, 0.5)
                )
            last, indent = (chance(0.17) or centred) and not beside, inset if beside else 2 * em * chance(0.1)
            beside = max(0, beside - 1)
            line = _fitting(words, (width - indent) * (random.uniform(0.1, 0.9) if last else 1), space)
            spare = width - indent - sum(w.shape[1] for w in line)
            gap = min(1.45 * em, spare / max(1, len(line) - 1)) if justified and not last else space
            end = area.write(line, left + indent + centred * (spare - gap * len(line)) / 2, y, em, gap)
            if chance(0.04):
                area.rule(left + indent, y + 0.15 * em, end, y + 0.15 * em)
            y += lead * (2 if last and chance(0.3) else 1)


def _table(area: Area, style: Words, em: float) -> None:
    stretch = _stretch()
    words, cells = _sized(style.words, em, stretch), _sized(style.cells, em, stretch)
    across, down, dashed = random.choice((0, 0, 0.2, 1)), chance(0.35), chance(0.2)
    lead, x = em * (random.uniform(1.3, 2.4) if across == 1 else random.choice((1.1, 1.2, 1.3, 1.6, 2))), 0.0
    rows = np.arange(1.2 * em, area.height - 0.4 * em, lead).tolist()
    for y in rows:
        if chance(across):
            area.rule(0, y - 0.3 * em - lead / 2, area.width, y - 0.3 * em - lead / 2, dashed)
    while x < area.width - 2 * em:
        numbers, margin = chance(0.6), em * (random.uniform(0.35, 1) if down else random.uniform(0.85, 2))
        width = min(area.width - x, em * (random.uniform(1, 5) if numbers else random.uniform(5, 16)))
        align, filled = random.choice((0, 0.5, 1) if numbers else (0, 0, 0.5)), random.choice((1, 1, 0.8, 0.4))
        if down:
            area.rule(x - margin / 2, 0, x - margin / 2, area.height)
        for y in rows:
            gap = min(0.8, style.space) * em
            line = _fitting(cells, width, gap)[:1] if numbers else _fitting(words, width * random.uniform(0.4, 1), gap)
            if chance(filled):
                area.write(line, x + align * (width + gap - sum(w.shape[1] + gap for w in line)), y, em, gap)
        x += width + margin * (1 if down else 2)


def _comb(area: Area, cells: list[Array], x: float, baseline: float, em: float) -> float:
    """A row of boxes with a character in each of the first, which are one line. It returns where the row ends."""
    pitch, boxes = em * random.uniform(1.0, 1.7), random.randint(4, 14)
    letters = [c for c in cells if c.shape[1] < 0.85 * pitch]
    top, bottom = baseline - em * random.uniform(0.9, 1.1), baseline + em * random.uniform(0.3, 0.45)
    padded = []
    for letter in random.choices(letters, k=random.randint(2, boxes)) if letters else ():
        spare = round(pitch) - letter.shape[1]
        padded.append(np.pad(letter, ((0, 0), (spare // 2, spare - spare // 2))))
    area.write(padded, x, baseline, em, 0)
    end = x + boxes * round(pitch)
    for y in (top, bottom)[chance(0.2) :]:
        area.rule(x, y, end, y)
    for left in range(int(x), int(end) + 1, round(pitch)):
        cv2.line(area.ink, (left, int(top)), (left, int(bottom)), (255,), 2)
    return end


def _form(area: Area, style: Words, em: float) -> None:
    words, y = _sized(style.words + style.cells, em, _stretch()), 1.3 * em
    while y < area.height - 0.5 * em:
        x = em * random.uniform(0, 5) * chance(0.5)
        while x < area.width:
            if chance(0.06):
                x = _comb(area, _sized(style.cells + style.initials, em, 1), x, y, em) + em * random.uniform(2, 6)
                continue
            line = _fitting(words, min(area.width - x, em * random.uniform(2, 14)), style.space * em)
            end = area.write(line, x, y + random.gauss(0, 0.1) * em, em, min(1.0, style.space) * em)
            after, luck = end + em * random.uniform(1.9, 10), random.random()
            if luck < 0.35:  # a blank to fill in, or dot leaders
                area.rule(
                    x if chance(0.5) else end + 0.3 * em, y + 0.12 * em, after - 0.4 * em, y + 0.12 * em, chance(0.3)
                )
            elif luck < 0.45:
                cv2.rectangle(
                    area.ink, (int(x - 0.4 * em), int(y - 1.1 * em)), (int(after - em), int(y + 0.45 * em)), (255,), 2
                )
            x = after
        y += em * random.uniform(1.55, 4)


def _picture(area: Area) -> None:
    shape, luck = area.ink.shape, random.random()
    if luck < 0.45:  # a photograph
        tones = sum(noise(shape, grain) * random.random() ** 2 for grain in (3, 5, 16, 40, 120))
        edges = (noise(shape, random.choice((16, 40, 120))) > random.gauss(0, 1)) * random.uniform(-2, 2)
        area.ink[:] = np.clip(random.uniform(60, 200) + 60 * (tones + edges), 0, 255)
    elif luck < 0.7:  # a bar code, or a square one
        cell, rows, square = random.randint(2, 9), random.randint(50, 300), chance(0.3)
        code = noise((rows // cell if square else 1, rows // cell if square else 300), 1) > 0
        bars = np.kron(code, np.full((cell if square else rows, cell), 255, "B"))[:1000, :1000]
        paste(area.ink, (bars * np.clip(1 + 0.3 * noise(bars.shape, 5) * chance(0.5), 0, 1)).astype("B"), 10, 10)
        return
    for _ in range(random.choice((0, 3, 10, 30))):  # a drawing or a chart
        a, b = ((random.randrange(area.width), random.randrange(area.height)) for _ in range(2))
        shade, thickness, luck = (
            (random.randint(0, 255) if chance(0.5) else 255,),
            random.choice((1, 2, 3, 6)),
            random.random(),
        )
        if luck < 0.3:
            cv2.line(area.ink, a, b, shade, thickness)
        elif luck < 0.55:
            cv2.rectangle(area.ink, a, b, shade, random.choice((thickness, thickness, -1)))
        elif luck < 0.8:
            cv2.circle(area.ink, a, int(log_uniform(8, 150)), shade, random.choice((thickness, -1)))
        else:
            cv2.polylines(area.ink, [(a + np.cumsum(noise((150, 2), 5) * 5, 0)).astype("i")], False, shade, thickness)


def _divided(x: int, y: int, width: int, height: int, depth: int) -> list[tuple[int, int, int, int]]:
    if depth == 0 or min(width, height) < 200 or chance(0.15):
        return [(x, y, width, height)]
    if chance(0.72):
        cut = random.randint(70, height - 70)
        return _divided(x, y, width, cut - 8, depth - 1) + _divided(x, y + cut, width, height - cut, depth - 1)
    cut = random.randint(95, width - 60)
    return _divided(x, y, cut - 45, height, depth - 1) + _divided(x + cut, y, width - cut, height, depth - 1)


def page(styles: list[Words]) -> tuple[Array, Array]:
    """How dark each pixel is, and Area.ems."""
    whole, ground = Area(SIDE, SIDE), np.zeros((SIDE, SIDE), "f")
    strength, usual = np.ones((SIDE, SIDE), "f"), 2 * log_uniform(5.5, 26)
    for x, y, width, height in _divided(0, 0, SIDE, SIDE, 3):
        sideways = chance(0.06)
        area, luck = Area(height, width) if sideways else Area(width, height), random.random()
        em = usual * random.uniform(0.9, 1.15) if chance(0.75) else 2 * log_uniform(6, 80)
        place = np.s_[y : y + height, x : x + width]
        if luck < 0.12:
            _picture(area)
            ground[place] = (np.rot90(area.ink) if sideways else area.ink) / 255
            continue
        if luck < 0.9:
            random.choices((_paragraphs, _table, _form), (5, 3, 2.5))[0](area, random.choice(styles), em)
        turns = random.choice((1, 3)) * sideways
        whole.ink[place], whole.ems[place] = (
            np.rot90(area.ink, turns),
            np.rot90(area.ems, turns) * (-1 if sideways else 1),
        )
        if chance(0.07):  # light on dark
            ground[place], strength[place] = (shade := random.uniform(0.45, 1)), -shade
        elif chance(0.12):  # a tint, a screen or a pale picture
            ground[place] = random.uniform(0.05, 0.35) + noise(
                (height, width), random.choice((2, 3, 40))
            ) * random.uniform(0, 0.16)
        elif chance(0.06):  # a tint that a fax has made black and white
            ground[place] = noise((height, width), 2) > random.uniform(0.2, 1.2)
        elif chance(0.12):
            strength[place] = random.uniform(0.3, 0.7)
    return _worn(whole.ink, usual, ground, strength), whole.ems


def _worn(clean: Array, em: float, ground: Array, strength: Array) -> Array:
    ink = clean.astype("f") / 255
    if chance(0.6):
        ink = cv2.GaussianBlur(ink, (0, 0), max(0.5, em / 36 * random.uniform(0.5, 1.3)))
        ink = np.clip(
            (ink * (1 + noise(ink.shape, 3) * random.uniform(0, 0.25)) - random.uniform(0, 0.25))
            * random.uniform(1, 3),
            0,
            1,
        )
    if chance(0.2):
        ink = ink * np.clip(0.75 + 0.25 * noise(ink.shape, random.choice((16, 120))), 0.3, 1)
    if chance(0.12):  # a thermal head with dead dots
        ink = ink * (noise((1, SIDE), 2) < random.uniform(0.5, 1.5))
    dark = ground + strength * ink
    if chance(0.25):  # the other side of the sheet
        dark = dark + cv2.blur(np.roll(clean[:, ::-1], random.randint(0, 99), 0), (5, 5)) * np.float32(
            random.uniform(0.04, 0.2) / 255
        )
    if chance(0.16):  # a watermark or a stamp
        turn = cv2.getRotationMatrix2D(
            (SIDE / 2, SIDE / 2), random.choice((-1, 1)) * random.uniform(18, 55), random.uniform(1.1, 4)
        )
        mark = cv2.dilate(cv2.warpAffine(clean, turn, (SIDE, SIDE)), np.ones((random.randint(1, 4),) * 2, "B"))
        dark = dark + (1 - dark) * mark * np.float32(random.uniform(0.08, 0.42) / 255)
    if chance(0.15):  # a copier's dirt
        dirt = noise(ink.shape, random.choice((2, 3, 5))) + 0.7 * noise(ink.shape, 120) > random.uniform(2.4, 3.6)
        dark = np.maximum(dark, dirt * np.float32(random.uniform(0.5, 1)))
    for _ in range(random.choice((0, 0, 0, 2, 8))):  # punched holes, blots and pen strokes
        at = random.randrange(SIDE), random.randrange(SIDE)
        if chance(0.5):
            cv2.polylines(
                dark, [(at + np.cumsum(noise((60, 2), 16) * 7, 0)).astype("i")], False, (random.uniform(0.4, 1),), 2
            )
        else:
            cv2.circle(dark, at, int(log_uniform(1, 14)), (1,), -1)
    levels: Array = (np.clip(wear.stained(dark), 0, 1) * 255).astype("B")
    return np.asarray(cv2.GaussianBlur(levels, (0, 0), random.uniform(0.6, 1.1)))
