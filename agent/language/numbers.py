"""Small whole numbers, in digits or in words."""

_ENGLISH = "one two three four five six seven eight nine ten eleven twelve".split()
_CHINESE = "一二三四五六七八九"
COUNT = rf"[1-9]\d{{0,3}}|{'|'.join(_ENGLISH)}|[{_CHINESE}]?十[{_CHINESE}]?|[{_CHINESE}两]"


def whole_number(text: str) -> int:
    """The value of a match of COUNT."""
    if text.isdecimal():
        return int(text)
    if text in _ENGLISH:
        return _ENGLISH.index(text) + 1
    if "十" in text:
        tens, ones = text.split("十")
        return 10 * (whole_number(tens) if tens else 1) + (whole_number(ones) if ones else 0)
    return 2 if text == "两" else _CHINESE.index(text) + 1
