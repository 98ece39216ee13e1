"""Users' text as LaTeX that every engine compiles without a package, and the room that it takes."""

import unicodedata
from functools import cache

from reports.text import one_line

_GREEK = "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi o pi rho varsigma"
_GREEK += " sigma tau upsilon varphi chi psi omega"
_CAPITALS = "A B Gamma Delta E Z H Theta I K Lambda M N Xi O Pi P - Sigma T Upsilon Phi X Psi Omega"
_SYMBOLS = {
    **{chr(0x3B1 + place): name for place, name in enumerate(_GREEK.split())},
    **{chr(0x391 + place): name for place, name in enumerate(_CAPITALS.split())},
    **{"\N{MICRO SIGN}": "mu", "\N{SCRIPT SMALL L}": "ell", "\N{MULTIPLICATION SIGN}": "times"},
    **{"ϵ": "epsilon", "ϕ": "phi", "±": "pm", "≤": "leq", "≥": "geq", "≈": "approx", "∞": "infty"},
    **{"→": "rightarrow", "·": "cdot"},
}
_PLAIN = {
    **{letter: rf"$\{name}$" if len(name) > 1 else name for letter, name in _SYMBOLS.items()},
    **{character: "\\" + character for character in "#$%&_{}"},
    # After a row's closing \\, LaTeX would read these as its options.
    **{character: "{" + character + "}" for character in "[]*ßøØæÆœŒłŁ"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "°": r"$^\circ$",
    "\N{EN DASH}": "--",
    "\N{EM DASH}": "---",
    "\N{MINUS SIGN}": "$-$",
    "\N{RIGHT SINGLE QUOTATION MARK}": "'",
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
_EMS = {
    **dict.fromkeys(" .,:;!'il[]j", 0.33),
    **dict.fromkeys("()Ifrts", 0.43),
    **dict.fromkeys("0123456789", 0.535),
    **dict.fromkeys("mwMW%@#&+-=<>", 0.85) | {"M": 1.0, "W": 1.1, "m": 0.9, "%": 0.9, "#": 0.9},
}


def latex_text(text: object) -> str:
    return "".join(map(_letter, unicodedata.normalize("NFC", one_line(text))))


def ems(text: str) -> float:
    """An upper estimate of its width, in units of the type size."""
    return sum(map(_letter_ems, unicodedata.normalize("NFC", text)))


@cache
def _letter(letter: str) -> str:
    if letter in _PLAIN or letter.isascii():
        return _PLAIN.get(letter, letter)
    base, *marks = list(unicodedata.normalize("NFKD", letter))
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return rf"\{_ACCENTS[marks[0]]}{{{_letter(base)}}}"
    if not marks and base != letter:
        kind = unicodedata.decomposition(letter).partition(" ")[0]
        command = {"<super>": r"\textsuperscript", "<sub>": r"\textsubscript"}.get(kind, "")
        return f"{command}{{{_letter(base)}}}"
    # pdfLaTeX would stop at a letter of another script, so it prints the bare letter, or its number.
    stand_in = base if base.isascii() and base.isalpha() else f"U+{ord(letter):04X}"
    return rf"\ifdefined\Uchar {letter}\else {stand_in}\fi{{}}"


@cache
def _letter_ems(letter: str) -> float:
    if letter.isascii():
        return _EMS.get(letter, 0.84 if letter.isupper() else 0.58)
    return 5.0 if "U+" in _letter(letter) else 1.1
