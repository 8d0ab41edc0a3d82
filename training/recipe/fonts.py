"""Typefaces, all brought to one visual size."""

import random
import re
import string
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from fontTools.ttLib import TTFont
from PIL import Image, ImageDraw, ImageFont

from .arrays import Array, chance

# EM is the size of all type, in pixels. A font's own em says little about how large it looks, so
# the size is taken from the mean of its capitals' and its small letters' height.
EM = 36
_MEAN_HEIGHT = 0.59 * EM
# A glyph is drawn ROWS high, with its origin at LEFT and BASELINE.
ROWS, BASELINE, LEFT = 2 * EM, 48, 10

_UNFIT = re.compile(
    r"math|symbol|ding|marlett|d050|_k\.|libertine_i\.|thin|hair|ultralight|extralight|integral|size|nonuni"
    r"|variants|ocrb[efx]|small_fonts|_jp|wine/.*(system|fixedsys|courier|ms_sans)|unifont|noto(?!(sans|serif)(mono|display)?-)"
    r"|caps|csc|bebas|cmunui|lmromanunsl|adf.*(sc|cs|script|swash|style)|humor|uming|fanwood.*caps"
)
_HANDWRITTEN = re.compile(r"breip|dkg|dancing|kaushan|kristi|chorus|z003|compagnon-(medium|bold)")
_COMMON = re.compile(
    r"termes|heros|nimbus|liberation|carlito|tahoma|dejavusans\b|schola|c059|p052|oldstandard|lmroman1"
)
_TYPEWRITER = re.compile(
    r"courier|cursor|nimbusmono|freemono|typewriter|typist|cmunt[tb]|lmmono1|compagnon-(roman|light)"
)
_HINTED = re.compile(
    r"(DejaVuSans(Mono|Condensed)?|Liberation(Mono|Sans|SansNarrow)-Regular|tahoma|Terminus.*|Hack-Regular|Anonymous Pro|Inconsolata|Go-Mono|NotoMono-Regular|NanumGothicCoding|Px_IBM_(MDA|VGA8|EGA8))\.[ot]tf"
)
_BITMAP = re.compile(
    r"(5x[78]|6x(9|10|12|13B?)|7x1[34]B?|8x13B?|8x16|9x1[58]B?|10x20|12x24|clR(5x8|6x8|6x10|6x12|7x12))\.pcf\.gz"
)


class Font:
    """An outline font."""

    def __init__(self, path: Path, old_figures: bool = False) -> None:
        self.path = path
        self.features = ["onum"] if old_figures else None
        self.letters = frozenset(map(chr, TTFont(path, lazy=True, fontNumber=0).getBestCmap() or ()))
        self.face = ImageFont.truetype(path, 100)
        heights = [-self.face.getbbox(c, anchor="ls")[1] if c in self.letters else h for c, h in (("H", 70), ("x", 50))]
        self.face = self.face.font_variant(size=100 * _MEAN_HEIGHT / max(30, sum(heights) / 2))
        self.monospaced = self.face.getlength("i") == self.face.getlength("m")
        self.glyphs: dict[str, tuple[Array, float]] = {}
        self.pairs: dict[str, float] = {}

    def glyph(self, text: str) -> tuple[Array, float]:
        """The ink of a letter or a ligature, and its advance."""
        if text not in self.glyphs:
            self.glyphs[text] = self.draw(text)
        return self.glyphs[text]

    def draw(self, text: str) -> tuple[Array, float]:
        advance = self.face.getlength(text, features=self.features)
        image = Image.new("L", (int(advance) + 2 * LEFT + 4, ROWS))
        ImageDraw.Draw(image).text((LEFT, BASELINE), text, 255, self.face, anchor="ls", features=self.features)
        return np.asarray(image), advance

    def kerning(self, pair: str) -> float:
        if pair not in self.pairs:
            self.pairs[pair] = self.face.getlength(pair) - sum(map(self.face.getlength, pair))
        return self.pairs[pair]


class BitmapFont(Font):
    """A font of few pixels, as a till, a terminal or a pin printer has. With `dots`, each pixel is round."""

    def __init__(self, path: Path, size: int, dots: float = 0) -> None:
        self.path, self.dots = path, dots
        self.face = ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)
        self.monospaced = self.face.getlength("i") == self.face.getlength("m")
        self.letters = frozenset(string.printable[:95] + "àáâäçèéêëíîïñóôöùúûüßÄÖÜÉ£¥°")
        self.pixel = _MEAN_HEIGHT / np.mean([self.bitmap(c)[0].any(1).sum() for c in "Hx"])
        self.glyphs, self.pairs = {}, {}

    def bitmap(self, text: str) -> tuple[Array, float]:
        advance = self.face.getlength(text, "1")
        image = Image.new("1", (int(advance) + 2, 48))
        ImageDraw.Draw(image).text((0, 32), text, 1, self.face, anchor="ls")
        return np.asarray(image.convert("L")), advance

    def draw(self, text: str) -> tuple[Array, float]:
        bitmap, advance = self.bitmap(text)
        dot = np.full((8, 8), 1, "B")
        if self.dots:
            dot = (np.hypot(*(np.indices((8, 8)) - 3.5)) <= 4 * self.dots).astype("B")
        large = cv2.resize(
            np.kron(bitmap, dot), None, fx=self.pixel / 8, fy=self.pixel / 8, interpolation=cv2.INTER_AREA
        )
        move = np.array([(1, 0, LEFT), (0, 1, BASELINE - round(32 * self.pixel))], "f")
        return cv2.warpAffine(large, move, (large.shape[1] + 2 * LEFT, ROWS)), advance * self.pixel


class Library:
    """The fonts in a folder of unpacked Debian packages."""

    def __init__(self, folder: Path) -> None:
        files = sorted(p for p in folder.rglob("*") if p.is_file() and not p.is_symlink())
        self.outlines = [p for p in files if p.suffix in (".ttf", ".otf", ".ttc")]
        self.bitmaps: list[Font] = [
            BitmapFont(p, int(re.findall(r"x(\d+)", p.name)[0]), dots)
            for p in files
            if _BITMAP.fullmatch(p.name)
            for dots in (0, 0, 0.8, 1.05)
            if not dots or p.name[0] in "567c"
        ]
        self.bitmaps += [
            BitmapFont(p, size) for p in self.outlines if _HINTED.fullmatch(p.name) for size in (12, 15, 19, 24)
        ]
        self.printed: list[Font] = []
        self.typed: list[Font] = []
        self.written: list[Font] = []
        for path in self.outlines:
            self._add(path, folder)
        self.machine_readable = self.named(r"ocrb\.|ocr-b\.")
        self.signs = self.named(
            "symbola|dejavusans\\.|dejavuserif\\.|freeserif\\.|notosanssymbols2|notosans-regular|notoserif-regular"
        )

    def _add(self, path: Path, folder: Path) -> None:
        name = str(path.relative_to(folder)).lower().replace("fonts-noto", "").replace("/noto/", "/")
        if _UNFIT.search(name):
            return
        font = Font(path)
        if not set(string.ascii_letters + string.digits + ".,-") <= font.letters:
            return
        # Regular weights are most of all print, and a family with dozens of cuts should not crowd out the rest.
        plain = not re.search(r"ital|obl|bold|black|heavy|light|medium|demi|_r[bzi]|-bdita", path.name.lower())
        copies = (4 if plain else 1) * (4 if _COMMON.search(name) else 1)
        if not plain and re.search("junicode|league|inter|karla|jetbrains|switzera", name) and len(path.name) % 3:
            return
        if _HANDWRITTEN.search(name):
            self.written.append(font)
        elif _TYPEWRITER.search(name):
            self.typed += [font] * (6 if plain else 1)
        else:
            self.printed += [font] * copies
            if re.search(
                "texgyre(termes|schola|pagella|bonum)|libertine|lmroman1|garamond|oldstandard|cardo|charis", name
            ):
                self.printed += [Font(path, old_figures=True)] * (2 if plain else 1)

    def named(self, pattern: str) -> list[Font]:
        return [Font(p) for p in self.outlines if re.search(pattern, p.name.lower())]

    def pick(self, letters: str = "") -> Font:
        """A font by chance, with the given letters if one is found soon."""
        groups: Sequence[list[Font]] = (self.printed, self.typed, self.bitmaps, self.written)
        for _ in range(30):
            font = random.choice(random.choices(groups, (69, 15, 14, 2))[0])
            if font.letters.issuperset(letters):
                break
        return font

    def stand_in(self, letter: str) -> Font | None:
        """A font for a sign that the line's own lacks."""
        font = random.choice(self.printed)
        if letter in font.letters and chance(0.7):
            return font
        able = [f for f in self.signs if letter in f.letters]
        return random.choice(able) if able else None
