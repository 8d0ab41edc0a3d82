"""Words in the scripts that the recogniser names but does not read."""

import random
from functools import cache

import numpy as np
import wordfreq

from .alphabet import SCRIPTS
from .arrays import Array, chance
from .fonts import BASELINE, EM, LEFT, Font, Library
from .typeset import Line, joined, trimmed

_EUROPEAN = r"^(liberation|dejavus|free(serif|sans|mono)|noto(sans|serif)-|roboto-(regular|bold)|opensans-regular|linlibertine_r)"
# For each source: its script, how often it is drawn, the names of its fonts, and wordfreq's
# language or else the range of its letters.
_SOURCES: dict[str, tuple[str, float, str, str | range]] = {
    "ru": ("cyrillic", 12, _EUROPEAN + "|^pt|^cmun(rm|ss|tt|ti)|oldstandard", "ru"),
    "uk": ("cyrillic", 4, _EUROPEAN, "uk"),
    "el": ("greek", 10, _EUROPEAN + "|gfsdidot", "el"),
    "zh": ("han", 11, "wqy|uming", "zh"),
    "ja": ("kana", 6, "ipaex|wqy|dotgothic", "ja"),
    "ko": ("hangul", 8, "nanum|wqy", "ko"),
    "ar": ("arabic", 7, r"noto.*arabic|dejavusans(-bold)?\.|freeserif\.", "ar"),
    "he": ("hebrew", 7, r"noto.*hebrew|dejavusans\.|liberation(sans|serif)-regular", "he"),
    "hi": ("indic", 6, r"noto.*devanagari|freeserif\.", "hi"),
    "bn": ("indic", 1, "noto.*bengali", "bn"),
    "ta": ("indic", 1, "noto.*tamil-", "ta"),
    "th": ("thai", 4, r"noto.*thai-|tlwgtypist\.|freeserif\.", range(0xE01, 0xE3A)),
    "ka": ("other", 1, "noto.*georgian", range(0x10D0, 0x10F1)),
    "hy": ("other", 1, "noto.*armenian", range(0x561, 0x587)),
    "am": ("other", 0.5, "noto.*ethiopic", range(0x1200, 0x1248)),
    "te": ("indic", 0.5, "noto.*telugu", range(0xC15, 0xC29)),
}


@cache
def _words(language: str) -> list[str]:
    words = list(wordfreq.get_frequency_dict(language, "small"))[:8000]
    if language == "ja":  # its other words are Han
        return [w for w in words if all("ぁ" <= c <= "ヿ" for c in w)]
    return [w for w in words if min(w) > "ͯ"]


def _on_its_side(ink: Array, advance: float) -> Array:
    side = int(advance)
    cell, top = np.zeros((len(ink), side), "B"), BASELINE - int(0.86 * side)
    cell[top : top + side] = np.rot90(ink[top : top + side, LEFT : LEFT + side])
    return cell


class Foreign:
    def __init__(self, library: Library, but: tuple[str, ...] = ()) -> None:
        self.fonts = {name: library.named(source[2]) for name, source in _SOURCES.items() if source[0] not in but}

    def pick(self) -> tuple[str, Font]:
        name = random.choices(list(self.fonts), [_SOURCES[name][1] for name in self.fonts])[0]
        return name, random.choice(self.fonts[name])

    def word(self, name: str, font: Font, variant: bool) -> Line:
        """The variant is capitals, or for Chinese and Japanese a column, which lies on its side."""
        script, _, _, source = _SOURCES[name]
        if isinstance(source, str):
            words = _words(source)
            word = words[int(len(words) * random.random() ** 2)]
        else:
            word = "".join(map(chr, random.choices(source, k=random.randint(2, 8))))
        if script in ("cyrillic", "greek"):
            word = word.upper() if variant else word.title() if chance(0.2) else word
        if script in ("han", "kana") and chance(0.12):
            word += random.choice("，。、")
        word = "".join(c for c in word if c in font.letters)
        ink = font.draw(word)[0]
        if variant and word and script in ("han", "kana"):
            ink = np.hstack([_on_its_side(*font.glyph(c)) for c in word])
        return trimmed(ink, None, SCRIPTS.index(script))

    def gap(self, name: str) -> int:
        return random.randint(2, 5) if name in ("zh", "ja", "th") else int(EM * random.uniform(0.28, 0.6))

    def line(self, words: int) -> Line:
        (name, font), variant = self.pick(), chance(0.12)
        return joined([self.word(name, font, variant) for _ in range(words)], self.gap(name))
