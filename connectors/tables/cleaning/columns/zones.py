"""Time zones as cells, headers and titles name them. A zone is an IANA name or an offset such as +08:00."""

import datetime as dt
import re
from collections.abc import Collection, Iterable
from zoneinfo import ZoneInfo

UTC = "+00:00"
# A place, the abbreviations of its winter and summer time, and its offset in winter.
_PLACES = (
    ("America/Los_Angeles", "PST", "PDT", -8),
    ("America/Denver", "MST", "MDT", -7),
    ("America/Chicago", "CST", "CDT", -6),
    ("America/New_York", "EST", "EDT", -5),
    ("America/Halifax", "AST", "ADT", -4),
    ("America/Anchorage", "AKST", "AKDT", -9),
    ("Pacific/Honolulu", "HST", "", -10),
    ("America/Sao_Paulo", "BRT", "", -3),
    ("Europe/London", "GMT", "BST", 0),
    ("Europe/Dublin", "GMT", "IST", 0),
    ("Europe/Lisbon", "WET", "WEST", 0),
    ("Europe/Paris", "CET", "CEST", 1),
    ("Europe/Berlin", "MEZ", "MESZ", 1),
    ("Europe/Athens", "EET", "EEST", 2),
    ("Asia/Jerusalem", "IST", "IDT", 2),
    ("Africa/Johannesburg", "SAST", "", 2),
    ("Europe/Moscow", "MSK", "", 3),
    ("Asia/Riyadh", "AST", "", 3),
    ("Asia/Karachi", "PKT", "", 5),
    ("Asia/Kolkata", "IST", "", 5.5),
    ("Asia/Dhaka", "BST", "", 6),
    ("Asia/Bangkok", "ICT", "", 7),
    ("Asia/Jakarta", "WIB", "", 7),
    ("Asia/Taipei", "CST", "", 8),
    ("Asia/Hong_Kong", "HKT", "", 8),
    ("Asia/Singapore", "SGT", "", 8),
    ("Asia/Kuala_Lumpur", "MYT", "", 8),
    ("Asia/Manila", "PHT", "", 8),
    ("Australia/Perth", "AWST", "", 8),
    ("Asia/Tokyo", "JST", "", 9),
    ("Asia/Seoul", "KST", "", 9),
    ("Australia/Adelaide", "ACST", "ACDT", 9.5),
    ("Australia/Sydney", "AEST", "AEDT", 10),
    ("Pacific/Auckland", "NZST", "NZDT", 12),
)
_SHORT = {"PT": "America/Los_Angeles", "MT": "America/Denver", "CT": "America/Chicago", "ET": "America/New_York"}
_IN_WORDS = {
    r"(?<!asia )(?<!asia-)pacific(?: standard| daylight)? time|\(pacific\)|美西時間|太平洋時間": "America/Los_Angeles",
    r"mountain(?: standard| daylight)? time": "America/Denver",
    r"central(?: standard| daylight)? time": "America/Chicago",
    r"australian eastern \w* ?time|sydney time": "Australia/Sydney",
    r"eastern(?: standard| daylight)? time|\(eastern\)|new york time|美東時間|紐約時間": "America/New_York",
    r"central european(?: summer)? time|中歐時間": "Europe/Paris",
    r"(?:uk|london) time|(?:英國|倫敦)時間": "Europe/London",
    r"(?:taipei|taiwan|beijing|china|hong kong|singapore)(?: standard)? time|(?:[台臺][北灣]|北京|香港)時間": "+08:00",
    r"(?:japan|tokyo|korea)(?: standard)? time|(?:日本|東京|韓國)時間": "+09:00",
    r"universal time|greenwich mean|世界(?:協調|標準)時|協調世界時|格林[威尼]治": UTC,
}
_AREA = r"(?:Africa|America|Asia|Atlantic|Australia|Europe|Pacific|US|Etc)/[A-Za-z_]+(?:/[A-Za-z_]+)?"
_ABBREVIATIONS = "|".join(sorted({name for place in _PLACES for name in place[1:3] if name} | set(_SHORT)))
_OFFSET = r"[-+]\d\d?(?::?\d\d)?"
# After a time in a cell. It runs in Arrow, so it keeps to RE2's syntax.
ZONE = rf"Z|(?:UTC|GMT) ?{_OFFSET}|UTC|[-+]\d\d(?::?\d\d)?|{_ABBREVIATIONS}|{_AREA}"
_UNIVERSAL = re.compile(rf"(?:(?<![A-Za-z])(?i:utc|gmt)|(?<=[a-z])(?:UTC|Utc))(?![A-Za-z])(?: ?{_OFFSET})?")
_STAMP = rf"\d:\d\d(?::\d\d)?(?i: ?[ap]m)? ?\(?(?:{ZONE})(?![A-Za-z])"
_ABOUT_TIMES = re.compile(r"(?i)\b(?:times?|timestamps?|time ?zone|tz|dates?)\b|時[間區]")
_ALSO_WORDS = {"est", "ist", "west", "wet", "ict", "adt", "hst", "pt", "mt", "ct", "et"}


def in_header(header: str) -> str:
    """The zone that a header names, as it is written there."""
    if named := _spelled_out(header := header.replace("（", "(").replace("）", ")")):
        return named
    if offset := re.search(r"[(\[]([-+]\d\d:?\d\d)[)\]]", header):
        return offset[1]
    # "Est. arrival" is an estimate.
    found = re.search(rf"(?i)(?:[(\[]|[^a-z])({_ABBREVIATIONS})(?: ?/ ?[A-Z]{{3,4}}| time)?(?:[)\]]|$)", header)
    found = found or re.match(rf"(?i)({_ABBREVIATIONS})[ _]time", header)
    return found[1].upper() if found and (found[1].isupper() or found[1].lower() not in _ALSO_WORDS) else ""


def in_lines(lines: Iterable[str]) -> str:
    """The zone that a title or a footnote gives for the table. The time of printing has a zone of its own."""
    for line in filter(None, lines):
        line = re.sub(_STAMP, "", line.replace("（", "(").replace("）", ")"))
        named = _spelled_out(line)
        if named and (_ABOUT_TIMES.search(line) or re.search(rf"(?:\(|\bin ){re.escape(named)}", line)):
            return named
        cue = r"(?i:\b(?:times?|timestamps|dates|zone)(?: \w+){0,3}? in |(?:zone|時區) ?[:：]? ?|\()"
        if found := re.search(rf"{cue}({_ABBREVIATIONS})\b", line):
            return found[1]
    return ""


def _spelled_out(text: str) -> str:
    if (area := re.search(_AREA, text)) and _is_known(area[0]):
        return area[0]
    # "(GMT-08:00) Pacific Time" has summer time, so the words come before the offset.
    names = _IN_WORDS if re.search("(?i)time|mean|pacific|eastern|時|格林", text) else ()
    found = next(filter(None, (re.search(words, text, re.I) for words in names)), None)
    found = found or _UNIVERSAL.search(text.replace("−", "-").replace("＋", "+"))
    return found[0] if found else ""


def of_column(written: str, home: str) -> str | None:
    """Over a whole column, PST means the Pacific coast's time, summer included. None if it can't be told."""
    for words, place in _IN_WORDS.items():
        if re.fullmatch(words, written, re.I):
            return place
    zone = of_cell(written, (), home)
    places = (place for place, offset in _meanings(written.upper()) if offset == zone)
    return zone if written.upper() == "GMT" else next(places, zone)


def of_cell(written: str, companions: Collection[str], home: str) -> str | None:
    """`companions` are the other zones written in the column. None if it can't be told."""
    name, others = written.upper(), {other.upper() for other in companions}
    if "/" in written:
        return written if _is_known(written) else None
    if offset := re.search(r"([-+])(\d\d?):?(\d\d)?$", name):
        is_real = int(offset[2]) <= 14 and int(offset[3] or 0) < 60
        return f"{offset[1]}{offset[2]:0>2}:{offset[3] or '00'}".replace("-00:00", UTC) if is_real else None
    if name in ("Z", "UTC", "GMT") or name in _SHORT:
        return _SHORT.get(name, UTC)
    meanings = _meanings(name)
    if name == "PST" and home == "Asia/Manila" and "PDT" not in others:
        return home
    if len(meanings) == 1:
        return meanings[0][1]
    twins = {place for place, *names, _ in _PLACES if others & (set(names) - {name, "GMT"})}
    if paired := [offset for place, offset in meanings if place in twins]:
        return paired[0]
    regions = {_region(place) for other in others - {name} for place, _ in _meanings(other)}
    near = {offset for place, offset in meanings if _region(place) in regions}
    own = {offset for place, offset in meanings if _is_at_home(place, home)}
    # GMT is written all over the world, so it only speaks for British summer time.
    near = set() if name != "BST" and others - {name} == {"GMT"} else near
    settled = near & own if near and own else near or own
    return settled.pop() if len(settled) == 1 else None


def with_summer_time(offsets: Collection[str]) -> list[str]:
    """The places whose clocks move between exactly these offsets."""
    return [
        place
        for place, _, summer, hours in _PLACES
        if summer and {_written(hours), _written(hours + 1)} == set(offsets)
    ]


def _meanings(name: str) -> list[tuple[str, str]]:
    return [(place, _written(hours + names.index(name))) for place, *names, hours in _PLACES if name in names]


def keeps_time_with(zone: str | None, home: str) -> bool:
    return zone is not None and _offsets(zone) == _offsets(home)


def _offsets(zone: str) -> list[str]:
    """In January and in July."""
    if zone[0] in "+-":
        return [zone.replace(":", "")] * 2
    return [f"{dt.datetime(2025, month, 15, tzinfo=ZoneInfo(zone)):%z}" for month in (1, 7)]


def _is_at_home(place: str, home: str) -> bool:
    """Whether the workspace keeps the same clock, or is in the Americas too, where these letters have one meaning."""
    if place == "Europe/Dublin":  # in London, IST is as likely India's
        return place == home
    return keeps_time_with(place, home) or _region(place) == _region(home) == "America"


def _region(place: str) -> str:
    return place.partition("/")[0].replace("US", "America")


def _written(hours: float) -> str:
    return f"{'-' if hours < 0 else '+'}{int(abs(hours)):02}:{int(abs(hours) % 1 * 60):02}"


def _is_known(name: str) -> bool:
    try:
        ZoneInfo(name)
    except (LookupError, ValueError, OSError):
        return False
    return True
