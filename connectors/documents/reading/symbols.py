"""Symbol fonts draw a tick where other fonts have a letter."""

TICKED, UNTICKED = "☑", "☐"
BLANK = "____"  # a place in a form that nobody filled in


def _codes(**by_code: str) -> dict[int, str]:
    return {int(code[1:], 16): sign for code, sign in by_code.items()}


DINGBATS = {
    "wingdings": _codes(xFE="☑", xFD="☒", x78="☒", xFC="✓", xFB="✗", x6E="■", x6C="●", xA1="○", x6D="○", xA4="◉")
    | _codes(xE0="→", xE8="→", xF0="→", xDF="←", xE7="←", xE1="↑", xE9="↑", xE2="↓", xEA="↓")
    | dict.fromkeys(b"\xa8opqr", UNTICKED)
    | dict(zip(range(0x81, 0x95), "①②③④⑤⑥⑦⑧⑨⑩" * 2, strict=True)),
    "wingdings 2": _codes(x52="☑", x51="☒", x53="☒", x54="☒", x50="✓", x4F="✗", xA2="■", x98="●", x99="○", x9D="◉")
    | dict.fromkeys(b"\xa3*05", UNTICKED)
    | dict(zip(range(0x6A, 0x74), "①②③④⑤⑥⑦⑧⑨⑩", strict=True)),
    "wingdings 3": {},
    "webdings": _codes(x61="✓", x72="✗", x63="☐", x67="■", x6E="●"),
}
SYMBOL = (
    dict(zip(range(0x41, 0x5B), "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ", strict=True))
    | dict(zip(range(0x61, 0x7B), "αβχδεφγηιϕκλμνοπθρστυϖωξψζ", strict=True))
    | _codes(xA0="€", xA2="′", xA3="≤", xA5="∞", xAC="←", xAE="→", xB0="°", xB1="±", xB3="≥", xB4="×", xB7="•")
    | _codes(xB8="÷", xB9="≠", xBB="≈", xD2="®", xD3="©", xD4="™", xD6="√", xD7="·", xE5="∑")
)


def as_drawn(text: str, font: str) -> str:
    """A dingbat that only decorates becomes a space. Office may add 0xF000 to a symbol's code."""
    font = font.lower()
    if font != "symbol" and font not in DINGBATS:
        return text

    def drawn(letter: str) -> str:
        code = ord(letter) - 0xF000 if "\uf000" <= letter <= "\uf0ff" else ord(letter)
        if code > 0xFF:
            return letter
        return (
            SYMBOL.get(code, chr(code) if code < 0x7F else " ") if font == "symbol" else DINGBATS[font].get(code, " ")
        )

    return "".join(map(drawn, text))


def box_in(bullet: str) -> str:
    """A list's bullet says something only if it is a check box or a mark."""
    return bullet if bullet in tuple("☑☒☐□✓✔✗✘") else ""
