"""What the recogniser can write, and what it can tell apart without reading it."""

import string

_ACCENTED = (
    "àáâãäåæçèéêëìíîïðñòóôõöøùúûüýþÿāăąćčďđēėęěğģīįķĺļľłńņňōőœŕřśşšţťūůűųźżžșțəħġċ"
    "ĩũơưạảấầẩẫậắằẳẵặẹẻẽếềểễệỉịọỏốồổỗộớờởỡợụủứừửữựỳỵỷỹ"
)
CURRENCIES = "$€£¥¢₩₱₺₽₴₹₪₫₦฿"
TICKS = "☐☑☒✓✗"
SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
REDACTION = "█"
SIGNS = "¡¿«»‹›“”‘’„‚—–§¶°•·†‡©®™±×÷≤≥→µ½¼¾‰ºª"

ALPHABET = "".join(
    dict.fromkeys(
        " "
        + string.printable[:94]
        + _ACCENTED
        + "ßı"
        + _ACCENTED.upper()
        + "İ"
        + SIGNS
        + CURRENCIES
        + TICKS
        + SUPERSCRIPTS
        + REDACTION
    )
)
# Class 0 is CTC's blank.
CLASS = {letter: i + 1 for i, letter in enumerate(ALPHABET)}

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
