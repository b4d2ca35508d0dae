"""Finds the unit and scale that a header, a title or a footnote states: £m, (in thousands), 單位：新台幣千元."""

import re
import unicodedata
from dataclasses import dataclass

from connectors.tables.cells import CURRENCY_CODES
from connectors.tables.cleaning.columns.numbers import CURRENCIES
from connectors.tables.cleaning.columns.vocabulary import MAX_CHARS, Pattern
from connectors.text import has_han

_WORDS = {10**3: "thousand", 10**5: "lakh", 10**6: "million", 10**7: "crore", 10**9: "billion", 10**12: "trillion"}
_ENGLISH = {
    10**9: r"billions?|bn|bil|bln|mrd|b",
    10**6: r"millions?|mn|mm|mil|mill|mio|mln|m|'?000[,']000'?s?",
    10**3: r"thousands?|thous|ths|tsd|k|(?:x ?1,?|1,?|')?000'?s?",
    10**5: r"lakhs?|lacs?",
    10**7: r"crores?|cr",
    10**12: r"trillions?|tn|trn",
}
_CHINESE = {"百萬": 6, "佰萬": 6, "千萬": 7, "仟萬": 7, "十億": 9, "百万": 6, "千": 3, "仟": 3, "萬": 4, "万": 4}
_CHINESE |= {"億": 8, "亿": 8, "兆": 12}
_SPOKEN = {"$": "dollars", "US$": "US dollars", "NT$": "NT dollars", "HK$": "HK dollars", "£": "pounds", "€": "euros"}
_NAMED = {"us dollar": "USD", "u.s. dollar": "USD", "nt dollar": "TWD", "new taiwan dollar": "TWD", "euro": "EUR"}
_NAMED |= {"pound": "GBP", "sterling": "GBP", "yen": "JPY", "台幣": "TWD", "臺幣": "TWD", "日幣": "JPY", "英鎊": "GBP"}
_MONEY = (
    rf"(?-i:[A-Z]{{0,3}})\$|[£€¥₩₹]|(?:{CURRENCY_CODES})(?: ?\$)?|rs\.?|rm|(?:pounds? )?sterling|pounds?|euros?"
    r"|yen|yuan|rupees?|(?:(?:u\.?s\.?|nt|hk|new taiwan|hong kong|canadian|australian|singapore) )?dollars?"
)
_MONEY_ZH = "新?[台臺]幣|人民幣|美[元金]|港[元幣]|日[圓元幣]|歐元|英鎊"
_COUNTED = "units|people|persons|shares|households|passengers|pieces|pcs"
_MEASURED = "(?:metric )?ton(?:ne)?s|barrels|lit(?:re|er)s|gallons|kg|km|[kmg]wh|sq ?ft|hectares|acres|miles|hours"
_PLAIN = (
    rf"{_MEASURED}|g|t|lbs?|oz|m|cm|mm|ft|ml|l|m2|m3|[km]?w|[kmgt]b|ms|s|secs?|seconds|mins?|minutes|h|hrs|days|°[cf]"
)
_COUNTED_ZH = "人次|[人股戶件台臺輛個張次家筆]"
_MEASURED_ZH = "公?噸|公[斤里頃升尺分克]|平方公尺|立方公尺|坪|度|小時|分鐘|天"
_SCALE = "|".join(_ENGLISH.values())
_IN_ENGLISH = Pattern(
    rf"(?i)(?<![a-z\d,.'])(?P<cue>(?:in|units?:) )?(?:(?P<before>{_MONEY}),? ?(?P<inner>in |\()?)?(?P<scale>{_SCALE})"
    rf"(?:\.? ?(?:of )?(?:(?P<after>{_MONEY})|(?P<noun>{_COUNTED}|{_MEASURED})))?(?![a-z\d&]|[,.]\d|-[a-z])"
)
_IN_CHINESE = Pattern(
    rf"(?<![\d一二兩三四五六七八九十百千萬每數幾上])(?<!\d )(?P<cue>單位 ?[:為]? ?|以)?"
    rf"(?:(?P<before>{_MONEY_ZH}|{_MONEY}) ?)?"
    rf"(?P<scale>{'|'.join(_CHINESE)})(?:(?P<after>元?(?:{_MONEY_ZH})|[元圓])|(?P<noun>{_COUNTED_ZH}|{_MEASURED_ZH}))?"
    r"(?!以[上下內])"
)
_UNSCALED = Pattern(
    rf"(?i)(?:in |units?: ?|單位 ?: ?)?(?:(?P<money>{_MONEY}|(?:{_MONEY_ZH})元?|元)"
    rf"|(?P<noun>{_PLAIN}|{_COUNTED}|{_COUNTED_ZH}|{_MEASURED_ZH}))"
)
_BRACKETED = re.compile(r"[(\[]([^()\[\]]*)[)\]]")


@dataclass(frozen=True)
class Unit:
    written: str
    scale: int = 1
    size: str = ""  # the scale as a word
    of: str = ""  # what is counted, as written after the size
    is_money: bool = False
    currency: str = ""  # its code, where the words leave no doubt
    is_letter: bool = False  # (m) and (K) may be metres and kelvin

    @property
    def words(self) -> str:
        return ("" if has_han(self.size) else " ").join(filter(None, [self.size, self.of]))

    @property
    def is_count(self) -> bool:
        return bool(re.fullmatch(f"{_COUNTED}|{_COUNTED_ZH}", self.of, re.I))


def plain(text: str) -> str:
    text = re.sub("[’‘`´]", "'", text[:MAX_CHARS]).replace("【", "(").replace("】", ")").replace("_", " ")
    return " ".join(unicodedata.normalize("NFKC", text).split())


def in_header(header: str) -> list[Unit]:
    header = re.sub("(?<=[a-z])(?=Thousand|[MB]illion)", " ", plain(header))
    if scaled := _scaled(header, is_header=True):
        return scaled
    parts = [*_BRACKETED.findall(header), *re.split(r" / |, ", header)[1:], *re.findall(r" (in .+)", header)]
    parts += re.findall(rf"(?: |(?<=[^\x00-\x7f]))({CURRENCY_CODES}|usd|eur|gbp|twd|ntd|[$£€])$", header)
    return [*filter(None, map(_unscaled, parts))][:1]


def in_line(line: str) -> list[Unit]:
    """A title or a footnote. In prose, a word such as "million" counts only where it is plainly given as the unit."""
    line = plain(line)
    listed = re.findall(r"(?i)(?:單位|\bunits?) ?: ?([^()]*)", line)
    parts = [part for each in listed for part in re.split("[、,;/ ]", each)] + _BRACKETED.findall(line)
    scaled = _scaled(line, is_header=False)
    unscaled = [unit for unit in map(_unscaled, parts) if unit and (listed or unit.is_money)]
    currencies = [unit for unit in unscaled if unit.is_money and unit.of != "元"]
    if len(scaled) == 1 and len(currencies) == 1 and not scaled[0].currency:  # "Revenue (USD), in thousands"
        scaled = [with_noun(scaled[0], currencies[0])] if not scaled[0].of else scaled
    return scaled + [it for it in unscaled if not scaled or (it not in currencies and it.of not in scaled[0].written)]


def with_noun(scaled: Unit, noun: Unit) -> Unit:
    return Unit(scaled.written, scaled.scale, scaled.size, noun.of, noun.is_money, noun.currency)


def is_unit(text: str) -> bool:
    """Whether the text is a unit and nothing else."""
    text = plain(text).strip("()[] ")
    whole = _IN_ENGLISH.fullmatch(text) or _IN_CHINESE.fullmatch(text)
    return bool(whole or _unscaled(text) or text in ("%", "#"))


def without_units(header: str) -> str:
    return " ".join(_BRACKETED.sub(lambda it: " " if is_unit(it[1]) else it[0], plain(header)).split())


def currency_code(symbol: str) -> str:
    """Empty for $, ¥ and 元, which each stand for several."""
    symbol = symbol.removesuffix("元") if symbol.endswith("幣元") else symbol
    known = CURRENCIES.get(symbol.upper()) or _NAMED.get(symbol.lower().removesuffix("s"), "")
    return "" if symbol == "$" else known or (symbol.upper() if re.fullmatch(CURRENCY_CODES, symbol.upper()) else "")


def _unscaled(text: str) -> Unit | None:
    if not (found := _UNSCALED.fullmatch(text.strip())):
        return None
    if money := found["money"]:
        return Unit(found[0], of=_spoken(money), is_money=True, currency=currency_code(money))
    return Unit(found[0], of=found["noun"])


def _scaled(text: str, *, is_header: bool) -> list[Unit]:
    text = re.sub(rf"\bT({CURRENCY_CODES})\b", r"k\1", text)  # TEUR
    units = []
    for found in (*(() if text.isascii() else _IN_CHINESE.finditer(text)), *_IN_ENGLISH.finditer(text)):
        lead, rest = text[: found.start()], text[found.end() :]
        # "Per thousand" is a rate, and "5 million" an amount.
        is_figure = re.search(
            r"(?i)(?:\bper|\bnearest|\ba|\bone|\bover|\bunder|\btop|(?<![\dA-Z])\d{1,3}|[<>]) $|\S/$", lead
        )
        is_alone = bool(
            re.search(r"(?:^|[(\[]|[:,;/、] ?| [-–—] )$", lead) and re.match(r"\.? ?(?:$|[)\],;/、])", rest)
        )
        if not is_figure and _is_stated(found, is_alone=is_alone, is_header=is_header):
            units.append(_unit(found))
    return units


def _is_stated(found: re.Match[str], *, is_alone: bool, is_header: bool) -> bool:
    scale, money = found["scale"].lower(), found["before"] or found["after"]
    rest = found.string[found.end() :]
    if has_han(scale):
        is_last = not re.match(r"\w", rest)
        return bool(
            is_alone
            or (is_last and (money or found["noun"]))
            or (found["cue"] and (money or "單位" in found[0] + rest))
        )
    if scale[0] in "1x":  # $1,000 is an amount unless it stands by itself, and 1000 is a number
        is_bracketed = is_alone and rest[:1] in (")", "]")
        return is_bracketed if is_header or not found["cue"] else scale.endswith("s") or bool(money)
    if len(scale) <= 2 and scale not in ("mn", "bn"):
        if money or scale not in ("m", "mm", "k", "b"):
            return bool(money)
        if is_header:
            return found.start() > 0 and (is_alone or (not rest and scale in "km"))
        return scale != "b" and found.start() > 1 and (rest[:1] == ")" if is_alone else bool(found["cue"]) and not rest)
    if scale.isalpha() and not scale.endswith("s") and found["after"] and not (is_alone or found["cue"] or is_header):
        return False  # a million dollar deal
    is_word = scale in ("mil", "mill", "bil", "ths", "lac")
    is_last = is_header and not is_word and found.start() > 0 and not re.match(r" ?\w", rest)
    is_cued = found["cue"] and (scale.endswith("s") or not re.match(r" \w", rest))
    is_bare = is_alone and not (is_word and not found.start())
    return bool(money or is_bare or is_last or is_cued or "'" in scale or (found["noun"] and is_header))


def _unit(found: re.Match[str]) -> Unit:
    written, money = found["scale"], found["before"] or found["after"] or ""
    code = currency_code(money.removeprefix("元") or money)
    if has_han(written):
        of = found["noun"] or ("" if not money else "元" if code in ("", "TWD") else money.removeprefix("元"))
        of = {"美金": "美元", "人民幣": "元人民幣", "港幣": "港元", "日幣": "日圓"}.get(of, of)
        return Unit(found[0].removeprefix(found["cue"] or ""), 10 ** _CHINESE[written], written, of, bool(money), code)
    scale = next(scale for scale, pattern in _ENGLISH.items() if re.fullmatch(pattern, written, re.I))
    of = found["noun"] or _spoken(money)
    is_letter = not of and written.lower() in ("m", "mm", "k", "b")
    return Unit(found[0].strip() + ")" * ("(" in found[0]), scale, _WORDS[scale], of, bool(money), code, is_letter)


def _spoken(money: str) -> str:
    if re.fullmatch(CURRENCY_CODES, money.upper()):
        return money.upper()
    return _SPOKEN.get(money.upper()) or re.sub("(?i)dollars?|euros?|pounds?", lambda it: it[0].lower(), money)
