"""What each recogniser can write, and what it can tell apart without reading it."""

import string
from dataclasses import dataclass
from functools import cached_property

_ACCENTED = (
    "àáâãäåæçèéêëìíîïðñòóôõöøùúûüýþÿāăąćčďđēėęěğģīįķĺļľłńņňōőœŕřśşšţťūůűųźżžșțəħġċ"
    "ĩũơưạảấầẩẫậắằẳẵặẹẻẽếềểễệỉịọỏốồổỗộớờởỡợụủứừửữựỳỵỷỹ"
)
CURRENCIES = "$€£¥¢₩₱₺₽₴₹₪₫₦฿"
TICKS = "☐☑☒✓✗"
SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
REDACTION = "█"
SIGNS = "¡¿«»‹›“”‘’„‚—–§¶°•·†‡©®™±×÷≤≥→µ½¼¾‰ºª"

_ASCII = " " + string.printable[:94]
_MARKS = SIGNS + CURRENCIES + TICKS + SUPERSCRIPTS + REDACTION
_CYRILLIC = "абвгдежзийклмнопрстуфхцчшщъыьэюяёєіїґўђјљњћџѓќѕ"
_GREEK = "αβγδεζηθικλμνξοπρστυφχψωάέήίόύώϊϋ"

# Letters that are printed alike are one class. The engine spells each word in one script, from the same pairs.
LOOK_ALIKES = {
    "cyrillic": dict(zip("АВЕКМНОРСТХІЈЅаеорсухіјѕ", "ABEKMHOPCTXIJSaeopcyxijs", strict=True)),
    "greek": dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΥΧοΓΠΦΪμ", "ABEZHIKMNOPTYXoГПФЇµ", strict=True)),
}


@dataclass
class Alphabet:
    # printed is all that may be drawn.
    printed: str
    # scripts are those that it reads, which it calls "latin" when it names a script.
    scripts: tuple[str, ...]

    def folded(self, text: str) -> str:
        return text.translate(self._folding)

    @cached_property
    def _folding(self) -> dict[int, str]:
        return {ord(a): b for script in self.scripts for a, b in LOOK_ALIKES.get(script, {}).items()}

    @cached_property
    def classes(self) -> dict[str, int]:
        """Class 0 is CTC's blank."""
        return {letter: i + 1 for i, letter in enumerate(dict.fromkeys(self.folded(self.printed)))}


LATIN = Alphabet(_ASCII + _ACCENTED + "ßı" + _ACCENTED.upper() + "İ" + _MARKS, ("latin",))
CYRILLIC_GREEK = Alphabet(
    _ASCII + _CYRILLIC + _CYRILLIC.upper() + _GREEK + _GREEK.upper() + "ςΐ№" + _MARKS, ("latin", "cyrillic", "greek")
)
PRINTED = frozenset(LATIN.printed + CYRILLIC_GREEK.printed)

# "inverted" is Latin print that stands on its head, and "other" any script that is not named.
SCRIPTS = (
    "latin",
    "inverted",
    "cyrillic",
    "greek",
    "han",
    "kana",
    "hangul",
    "arabic",
    "hebrew",
    "indic",
    "thai",
    "other",
)
NO_SCRIPT = -100
