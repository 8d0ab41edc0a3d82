"""Made-up text: words by their frequency, among the numbers, codes and signs that documents hold."""

import random
import string
import unicodedata
from functools import cache
from itertools import accumulate

import wordfreq

from .alphabet import CURRENCIES, CYRILLIC_GREEK, LATIN, REDACTION, SIGNS, SUPERSCRIPTS, TICKS
from .arrays import chance

# How often each language is drawn. The keys are wordfreq's, and each also gets a word list.
LANGUAGES = {"en": 36.0, "de": 9, "fr": 9, "es": 8, "it": 5, "pt": 3.5, "vi": 5, "pl": 2.5, "tr": 2.5, "cs": 2.5}
LANGUAGES |= {"ro": 2, "hu": 1.5, "nl": 1, "sv": 1, "da": 1, "nb": 0.7, "fi": 0.7, "sk": 1, "sh": 1, "sl": 0.5}
LANGUAGES |= {"lt": 1, "lv": 1, "is": 0.7, "ca": 0.5, "id": 0.5, "ms": 0.3, "fil": 0.3}
CYRILLIC_GREEK_LANGUAGES = {"ru": 27.0, "uk": 24, "bg": 7, "mk": 5, "el": 33}

# In a shape, # is a digit, @ a capital and % either.
_AMOUNTS = (
    "#",
    "#",
    "##",
    "##",
    "###",
    "#.##",
    "#.##",
    "##.##",
    "##.##",
    "###.##",
    "#,###",
    "##,###.##",
    "#.###,##",
    "##,##",
    "0.00",
    "#.00",
    "##.00",
    "#0.#0",
)
_SHAPES = (
    *(
        "19##",
        "18##",
        "20##",
        "#.",
        "##.",
        "(#)",
        "(##)",
        "[##]",
        "#)",
        "@.",
        "@.@.",
        "(@)",
        "#.#",
        "#.#.#",
        "##-##",
        "##–##",
    ),
    *("##/##/####", "##/##/##", "#/##/##", "##.##.####", "####-##-##", "##-##-##", "##:##", "##:##:##", "#/#"),
    *("(###)", "###-####", "###-###-####", "+##", "0#-########", "#####", "######", "########", "############"),
    *(
        "@@-####",
        "@#@##",
        "@@####",
        "(######-@)",
        "%%%%%%",
        "%%%%-%%%%",
        "%%%%%%%%%%%",
        "@@@",
        "@@",
        "@/@",
        "@&@",
        "#x",
        "#@",
    ),
)
_UNITS = (
    "%",
    "%",
    "%",
    "°",
    "°C",
    "kg",
    "g",
    "mm",
    "ml",
    "m²",
    "m³",
    "µm",
    "‰",
    "½",
    "¼",
    "¾",
    "th",
    "st",
    "º",
    "ª",
    "'",
    '"',
)
_LONE: tuple[str, ...] = (
    *(
        "I",
        "II",
        "III",
        "IV",
        "VI",
        "VII",
        "XI",
        "XIX",
        "i",
        "ii",
        "iii",
        "&",
        "&",
        "-",
        "-",
        "-",
        "—",
        "—",
        "–",
        ":",
        ":",
        ";",
        "?",
        "!",
    ),
    *(
        "...",
        "*",
        "**",
        "/",
        "=",
        "+",
        "#",
        "@",
        "x",
        "X",
        "×",
        "§",
        "•",
        "•",
        "|",
        "<",
        ">",
        "%",
        "$",
        "No.",
        "N°",
        "Mr.",
        "p.",
        "etc.",
    ),
)
_EXTENSIONS = ("pdf", "pdf", "xls", "xlsx", "html", "xml", "docx", "csv", "jpg", "txt", "zip", "dll", "sql", "yml")
_BRACKETS = (
    "()",
    "()",
    "()",
    "[]",
    '""',
    '""',
    "“”",
    "“”",
    "«»",
    "»«",
    "‘’",
    "''",
    "„“",
    "‚‘",
    "‹›",
    "<>",
    "{}",
    "**",
    "¿?",
    "¡!",
)


def true_spelling(word: str, language: str) -> str:
    """wordfreq folds ς to σ, and ß to ss. After a diphthong or ie it was ß, and these stems have it too."""
    if language == "el" and word.endswith("σ"):
        return word[:-1] + "ς"
    if language == "de":
        for stem in (
            "eiss",
            "iess",
            "auss",
            "äuss",
            "gross",
            "gröss",
            "strass",
            "mäss",
            "fuss",
            "füss",
            "gruss",
            "grüss",
            "spass",
            "stoss",
            "bloss",
            "massn",
        ):
            if stem in word and (stem != "auss" or "ausse" in word):
                word = word.replace(stem, stem.replace("ss", "ß"))
    return word


def letters_of(language: str) -> set[str]:
    if language in LANGUAGES:
        return set(LATIN.printed)
    return {c for c in CYRILLIC_GREEK.printed if not (c.isascii() and c.isalpha())}


@cache
def _vocabulary(language: str) -> tuple[list[str], list[float]]:
    letters = letters_of(language)
    frequencies = wordfreq.get_frequency_dict(language, "small")
    words = [w for w in frequencies if letters.issuperset(w) and w[0].isalpha()]
    # Flatter than real text, so that the model learns letters and leaves words to the decoder.
    weights = (frequencies[w] ** 0.65 * (1 if w.isascii() else 1.6) for w in words)
    return [true_spelling(w, language) for w in words], list(accumulate(weights))


def _word(language: str) -> str:
    words, weights = _vocabulary(language)
    return random.choices(words, cum_weights=weights)[0]


def _filled(shape: str) -> str:
    choices = {"#": string.digits, "@": string.ascii_uppercase, "%": string.digits * 3 + string.ascii_uppercase}
    return "".join(random.choice(choices.get(c, c)) for c in shape)


def _number() -> str:
    luck = random.random()
    if luck < 0.45:
        return _filled(random.choice(_SHAPES))
    if luck < 0.52:  # long runs of one digit
        return "".join(
            random.choice("000011" + string.digits) * random.choice((1, 1, 2, 3, 4, 6, 9))
            for _ in range(random.randint(2, 4))
        )
    amount = _filled(random.choice(_AMOUNTS))
    if luck < 0.66:
        sign = random.choice(CURRENCIES + "$$$$€€£")
        return random.choice((sign + amount, sign + amount, f"{sign} {amount}", amount + sign, f"{amount} {sign}"))
    if luck < 0.74:
        return amount + random.choice(_UNITS)
    return random.choice("--+±#*<>=@~") + amount if luck < 0.79 else amount


def _code() -> str:
    """Letters and digits that are easily taken for each other, with nothing but their shape to go by."""
    letters = random.choice(
        ("OO00II11", "OO00II11SB58Z2QD" + string.ascii_uppercase + string.digits, "Il1i0Oo" + string.ascii_lowercase)
    )
    return random.choice("--/ ").join(
        "".join(random.choices(letters, k=random.randint(2, 7))) for _ in range(random.randint(1, 2))
    )


def machine_readable() -> str:
    """A stretch of the lines at the foot of a passport."""
    names = (_word("en").upper() + "<" * random.choice((1, 1, 2, 2, 9, 20)) for _ in range(2))
    numbers = _filled(random.choice("@#") + "########") + "".join(random.choices(string.ascii_uppercase + "OOOOI", k=3))
    parts = [*names, numbers + _filled("#######@####")]
    return "".join(random.sample(parts, 2))[:44]


def _address() -> str:
    a, b, c = (_word("en") for _ in range(3))
    host = b + random.choice((".com", ".org", ".net", ".de", ".co.uk"))
    return random.choice(
        (
            f"{a}@{host}",
            f"{a}_{c}@{host}",
            f"www.{host}",
            f"https://{host}/{a}",
            f"{a}_{b}_{_filled('##')}.{random.choice(_EXTENSIONS)}",
            f"{a}?{b}=1&{c}",
            f"{a}\\{b}",
            a + b.title(),
            f"<{a}>{b}</{a}>",
            f"{a}({_number()}){random.choice('<>=;')}{b}",
        )
    )


def _oddity(language: str) -> str:
    luck = random.random()
    if luck < 0.38:
        return random.choice(_LONE if language in LANGUAGES else _LONE + ("№",) * 8)
    if luck < 0.48:
        return random.choice(SIGNS + string.punctuation)
    if luck < 0.6:
        return random.choice(TICKS + "☐☐☑")
    if luck < 0.71:
        return _address()
    if luck < 0.77:
        return REDACTION
    if luck < 0.8:
        return random.choice("...**=-") * random.choice((4, 5, 6, 8, 12, 24))
    if luck < 0.82:
        return "".join(
            _filled(random.choice(("@@@@@", "%%%", "####"))) + "<" * random.choice((1, 2, 2, 7)) for _ in range(3)
        )
    letters = random.choice(
        (
            LATIN.printed[1:-1] if language in LANGUAGES else CYRILLIC_GREEK.printed[1:-1],
            string.ascii_letters,
            string.ascii_lowercase,
            "illltfj1I",
        )
    )
    return "".join(random.choices(letters, k=random.randint(1, 5)))


def _upper(word: str, language: str) -> str:
    if language == "el" and len(word) > 1:  # a word in capitals has no accent
        return unicodedata.normalize("NFC", unicodedata.normalize("NFD", word).replace("\u0301", "")).upper()
    return (word.replace("i", "İ") if language == "tr" else word).upper()


def _punctuated(word: str, language: str) -> str:
    luck = random.random()
    if luck < 0.035:
        left, right = tuple(random.choice(_BRACKETS))
        space = " " if left == "«" and chance(0.5) else ""
        word = left + space + word + space + right
    elif luck < 0.075 and language in ("fr", "it", "ca") and word[0] in "aeiouéhAEIOU":
        word = random.choice(("l", "d", "qu", "n", "s", "L", "dell")) + "'" + word
    if chance(0.17):
        mark = random.choice(",,,,,,,,.......;;:::!?")
        word += " " + mark if mark in ";:!?" and chance(0.3) else mark
    if chance(0.006):
        word += "".join(random.choices(SUPERSCRIPTS + "¹²³*†®™", k=random.choice((1, 1, 2))))
    return word


def language_among(shares: dict[str, float]) -> str:
    return random.choices(list(shares), list(shares.values()))[0]


def sentence(length: int, language: str, codes: float = 0) -> str:
    """Text of about so many characters. `codes` is the share of its words that are codes and addresses."""
    capitals, titles = chance(0.24), random.choice((0.08, 0.08, 0.3, 0.9))
    numbers, oddities = random.choice((0.03, 0.03, 0.1, 0.3, 0.8)), random.choice((0.03, 0.03, 0.06, 0.2))
    if length < 6:
        numbers, oddities = 0.5, 0.4
    text = ""
    while len(text) < length:
        if chance(codes):
            token = _code() if chance(0.7) else _address()
        elif chance(numbers):
            token = _punctuated(_number(), language) if chance(0.5) else _number()
        elif chance(oddities):
            token = _oddity(language)
        else:
            token = _word(language if language in LANGUAGES or chance(0.93) else "en")
            if capitals or chance(0.02):
                token = _upper(token, language)
            elif chance(titles):
                token = _upper(token[0], language) + token[1:]
            token = _punctuated(token, language)
        text += (random.choice("------///——..,,::<>=+&_") if chance(0.04) else " ") + token
    text = text[1:] + ("-" if text[-1].isalpha() and chance(0.08) else "")
    return text.replace("'", "’") if chance(0.6) else text


def lone_character() -> str:
    """What stands by itself in a table's cell."""
    return random.choice(string.digits * 4 + string.ascii_uppercase + "IIIOO-----––++++xX*/%$" + TICKS)
