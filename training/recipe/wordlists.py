"""Word lists for the decoder, from wordfreq. internal/engine/paddle/wordlist reads them, and describes the format."""

import math
import unicodedata
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import wordfreq

from .text import CYRILLIC_GREEK_LANGUAGES, LANGUAGES, letters_of

_WORDS = {
    "en": 130_000,
    "de": 160_000,
    "fr": 90_000,
    "es": 90_000,
    "it": 90_000,
    "pt": 70_000,
    "pl": 70_000,
    "nl": 60_000,
    "ru": 90_000,
    "uk": 60_000,
}
_USUAL_WORDS, _GRAMS, _ORDER = 40_000, 24_000, 4
# A cost is the negative logarithm of a chance, in steps of this many to a unit.
_COST_STEPS = 10
_FULLNESS = 0.82


def _frequencies(language: str) -> dict[str, float]:
    """The commonest runs of letters. A listed word such as "don't" counts for each of its runs."""
    found: dict[str, float] = defaultdict(float)
    letters = {c for c in letters_of(language) if c.isalpha()}
    for word, frequency in wordfreq.get_frequency_dict(language).items():
        for run in unicodedata.normalize("NFC", word).replace("’", "'").split("'"):
            if run and letters.issuperset(run):
                found[run] += frequency
    return dict(sorted(found.items(), key=lambda item: (-item[1], item[0]))[: _WORDS.get(language, _USUAL_WORDS)])


def _grams(words: list[str]) -> dict[str, float]:
    """For the commonest letter n-grams, the chance of the last letter after the others (Witten-Bell)."""
    counts = Counter(
        w[i : i + n] for w in (f"^{w}$" for w in words) for n in range(1, _ORDER + 1) for i in range(len(w) - n + 1)
    )
    del counts["^"]
    totals: Counter[str] = Counter()
    kinds: Counter[str] = Counter()
    for gram, count in counts.items():
        totals[gram[:-1]] += count
        kinds[gram[:-1]] += 1
    chances = {"": 0.01}
    for gram in sorted(counts, key=len):
        before = gram[:-1]
        chances[gram] = (counts[gram] + kinds[before] * chances[gram[1:]]) / (totals[before] + kinds[before])
    return {gram: chances[gram] for gram, _ in counts.most_common(_GRAMS)}


def _fnv1a(key: str) -> int:
    value = 0xCBF29CE484222325
    for byte in key.encode():
        value = (value ^ byte) * 0x100000001B3 & 0xFFFFFFFFFFFFFFFF
    return value


def _table(chances: dict[str, float]) -> bytes:
    slots = [0] * int(len(chances) / _FULLNESS)
    for key, chance in chances.items():
        hashed = _fnv1a(key)
        at = hashed % len(slots)
        while slots[at]:
            at = (at + 1) % len(slots)
        slots[at] = (hashed >> 24 & 0xFFFFFF) << 8 | min(255, max(1, round(-math.log(chance) * _COST_STEPS)))
    return np.array(slots, "<u4").tobytes()


def write(folder: Path) -> None:
    for language in LANGUAGES | CYRILLIC_GREEK_LANGUAGES:
        words = _frequencies(language)
        grams = {"#" + gram: chance for gram, chance in _grams(list(words)[:60_000]).items()}
        (folder / f"{language}.bin").write_bytes(_table(words | grams))
