"""Reads a sum that is written with the names of figures, such as "(sales - cost) / sales"."""

import re
from collections.abc import Callable

_SIGNS = {
    "+": r"\+|\bplus\b|加上?",
    "-": r" - |[−–]|\bminus\b|[減减][去掉]?|扣[掉除]",
    "*": r"[*×]|\btimes\b|乘以",
    "/": r"[/÷]|\bdivided by\b|\b(?:over|out of) (?:all|(?:the )?total)\b|除以",
    "(": r"\(",
    ")": r"\)",
}
_SIGN = re.compile(f"({'|'.join(_SIGNS.values())})", re.IGNORECASE)
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
MAX_PIECES = 21


def formula_in(text: str, figure: Callable[[str], str]) -> str:
    """Empty if it is no such sum. `figure` gives the formula of a name, or nothing."""
    pieces = [it for it in _SIGN.split(text) if it.strip()]
    signs = [next((sign for sign, it in _SIGNS.items() if re.fullmatch(it, piece, re.I)), "") for piece in pieces]
    if not set(signs) - {"", "(", ")"} or len(pieces) > MAX_PIECES:
        return ""
    is_in_words = any(sign and piece.strip()[0].isalpha() for sign, piece in zip(signs, pieces, strict=True))
    if is_in_words and "(" not in signs and set(signs) & set("+-") and set(signs) & set("*/"):
        return ""  # "a minus b divided by c" is often meant from left to right
    numbers = [it.strip() if _NUMBER.fullmatch(it.strip()) else "" for it in pieces]
    if any(sign == "*" and not any(numbers[max(n - 1, 0) : n + 2]) for n, sign in enumerate(signs)):
        return ""  # "price times quantity" is meant for each row, and not for the two totals
    parts = []
    for piece, sign, number in zip(pieces, signs, numbers, strict=True):
        if not (sign or number or (named := figure(piece.strip()))):
            return ""
        parts.append(sign or number or f"({named})")
    return " ".join(parts)
