"""A list item's number, in the styles that Word names."""

DIGITS = "零一二三四五六七八九"
ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}
SERIES = {
    "ideographTraditional": "甲乙丙丁戊己庚辛壬癸",
    "ideographZodiac": "子丑寅卯辰巳午未申酉戌亥",
    "ideographEnclosedCircle": "㊀㊁㊂㊃㊄㊅㊆㊇㊈㊉",
    "decimalEnclosedCircle": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳",
    "decimalEnclosedCircleChinese": "①②③④⑤⑥⑦⑧⑨⑩",
    "chicago": "*†‡§",
}
PATTERNS = {"decimalZero": "{:02}", "decimalEnclosedParen": "({})", "decimalEnclosedFullstop": "{}.", "none": ""}
CARDINALS = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
CARDINALS += " seventeen eighteen nineteen"
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
ORDINALS = {"one": "first", "two": "second", "three": "third", "five": "fifth", "eight": "eighth", "nine": "ninth"}
ORDINALS |= {"twelve": "twelfth"}


def numeral(number: int, style: str) -> str:
    """A style that is unknown, or has no way to write the number, gives digits."""
    if style in PATTERNS or not 0 < number < 4_000:
        return PATTERNS.get(style, "{}").format(number)
    if number <= len(SERIES.get(style, "")):
        return SERIES[style][number - 1]
    match style:
        case "lowerLetter" | "upperLetter" | "lowerRoman" | "upperRoman":
            letters = _roman(number) if "Roman" in style else chr(97 + (number - 1) % 26) * ((number + 25) // 26)
            return letters.upper() if style.startswith("upper") else letters
        case "taiwaneseCounting" | "chineseCounting" if number < 100:
            return _chinese(number)
        case "taiwaneseCounting" | "chineseCounting" | "taiwaneseDigital" | "ideographDigital":
            return "".join(DIGITS[int(digit)] for digit in str(number)).replace("零", "〇")
        case "taiwaneseCountingThousand" | "chineseCountingThousand" | "japaneseCounting":
            return _chinese(number)
        case "ideographLegalTraditional" | "chineseLegalSimplified":
            formal = "壹貳參肆伍陸柒捌玖拾佰仟" if "Traditional" in style else "壹贰叁肆伍陆柒捌玖拾佰仟"
            return _chinese(number, short=False).translate(str.maketrans(f"{DIGITS[1:]}十百千", formal))
        case "ordinal":
            return f"{number}{'th' if 10 < number % 100 < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"
        case "cardinalText" | "ordinalText" if number < 100:
            return _english(number, style == "ordinalText").capitalize()
    return str(number)


def _roman(number: int) -> str:
    letters = ""
    for sign, value in ROMAN.items():
        times, number = divmod(number, value)
        letters += sign * times
    return letters


def _chinese(number: int, *, short: bool = True) -> str:
    places = zip(f"{number:04}", ["千", "百", "十", ""], strict=True)
    text = "".join(DIGITS[int(digit)] + (unit if digit != "0" else "") for digit, unit in places)
    text = text.strip("零").replace("零零", "零")
    return text[1:] if short and text.startswith("一十") else text


def _english(number: int, is_ordinal: bool) -> str:
    tens, units = divmod(number, 10) if number > 19 else (0, number)
    words = TENS.split()[tens - 2 : tens - 1] * bool(tens) + CARDINALS.split()[units - 1 : units]
    if is_ordinal:
        words[-1] = ORDINALS.get(words[-1]) or f"{words[-1]}th".replace("yth", "ieth")
    return "-".join(words)
