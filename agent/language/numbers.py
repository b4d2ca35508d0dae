"""Whole numbers and proportions, in digits or in words."""

import re
from collections.abc import Iterator

_ENGLISH = "one two three four five six seven eight nine ten eleven twelve".split()
_TEENS = "thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_CHINESE = "一二三四五六七八九"
_DIGITS = {word: n for words in (_ENGLISH + _TEENS, _CHINESE) for n, word in enumerate(words, 1)} | {"两": 2}
_DIGITS |= {word: 10 * n for n, word in enumerate(_TENS, 2)}
_POWERS = {"十": 10, "百": 100, "千": 1_000, "hundred": 100}
COUNT = rf"[1-9]\d{{0,3}}|{'|'.join(_ENGLISH)}|[{_CHINESE}]?十[{_CHINESE}]?|[{_CHINESE}两]"
SPELLED = (
    rf"\b(?:(?:{'|'.join(_TENS)})(?:[- ](?:{'|'.join(_ENGLISH[:9])}))?|{'|'.join(_TEENS + _ENGLISH)})(?: hundred)?\b"
    r"|\b(?:half a|(?<!of )a)(?: hundred\b|(?= (?:thousand|million|billion)\b))"
    rf"|(?:百分之)?[{_CHINESE}两十][{_CHINESE}两十百千零]{{0,8}}"
)
_PARTS = {"half": 2, "一半": 2, "半数": 2, "半成": 20, "third": 3, "quarter": 4, "fifth": 5, "tenth": 10}
_MULTIPLES = {"double": 2, "doubled": 2, "twice": 2, "triple": 3, "tripled": 3, "翻倍": 2, "halved": 0.5}
_PROPORTION = re.compile(
    rf"\b(?P<some>{COUNT}) (?:in|out of) (?:every )?(?P<all>{'|'.join(_ENGLISH)}|twenty)\b"
    rf"|(?P<whole>{COUNT})分之(?P<part>{COUNT})"
    rf"|\b(?P<count>a|one|two|three|four)[ -](?P<kind>third|fifth|tenth|quarter(?=s? of))s?\b(?![ -]quarter)"
    rf"|(?P<word>\b(?:half|{'|'.join(_MULTIPLES)})\b|一半|半数|半成|翻倍)"
)


def proportions_in(text: str) -> Iterator[tuple[int, int, float]]:
    """Where each stands in a text that is in lower case, and its value."""
    for it in _PROPORTION.finditer(text):
        if word := it["word"]:
            value = _MULTIPLES.get(word) or 1 / _PARTS[word]
        elif it["kind"]:
            value = _DIGITS.get(it["count"], 1) / _PARTS[it["kind"]]
        else:
            value = whole_number(it["some"] or it["part"]) / whole_number(it["all"] or it["whole"])
        yield it.start(), it.end(), value


def spelled_number(text: str) -> float:
    """The value of a match of SPELLED."""
    total = digits = 0
    for word in re.findall(r"[a-z]+|[^a-z]", text.removeprefix("百分之")):
        if word in _POWERS:
            total, digits = total + (digits or 1) * _POWERS[word], 0
        else:
            digits += _DIGITS.get(word, 0)
    return float(total + digits or text.endswith("a")) / (2 if text.startswith("half") else 1)


def whole_number(text: str) -> int:
    """The value of a match of COUNT."""
    return int(text if text.isdecimal() else spelled_number(text))
