"""Finds the periods that a text names, in English and Chinese, as exact dates."""

import re
from dataclasses import dataclass, replace
from datetime import date
from functools import lru_cache
from itertools import pairwise

from agent.language.calendars import Calendar, Period, whole_months
from agent.language.period_pieces import Piece, pieces_in
from agent.language.tokens import lowered

_SAME_PERIOD = re.compile(r"[\s,-]*(?:of|in|'s|的)?\s*")
_RANGE = re.compile(r"\s*(?:\.\.|to|through|thru|until|till|[-–—~到至])\s*")
_FROM = re.compile(r"(?:\bfrom |\bbetween |从\s*|自\s*)$")
_SINCE = re.compile(r"(?:\bsince (?:the (?:start|beginning) of )?|自从\s*)$")
_ONWARDS = re.compile(r"\s*(?:以来|至今|迄今|到现在|到目前为止|到目前|起|onwards?\b|to date\b)")
_CHANGE = re.compile(
    r"compar|chang|differ|gr[oe]w|increas|decreas|declin|\b(?:(?:go(?:ing|ne)?|went) (?:up|down)|rise|rose|fall|fell)\b"
    r"|\b(?:drop|jump|why\b|drove\b)|为什么|变化|成长|增加|减少|涨|跌"
)


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    period: Period


@lru_cache(maxsize=256)  # a run reads its question and its draft many times
def find_periods(text: str, calendar: Calendar) -> tuple[Mention, ...]:
    text = lowered(text)
    pieces = _share_years(_join_years(pieces_in(text, calendar), text), text)
    mentions = []
    for piece in pieces:
        try:
            mentions.append(Mention(piece.start, piece.end, _dates(piece, calendar)))
        except (ValueError, OverflowError):  # 31 February: left as words that nobody accounts for
            continue
    return tuple(_open_ended(mention, text, calendar.today) for mention in _join_ranges(mentions, text))


def _join_years(pieces: list[Piece], text: str) -> list[Piece]:
    joined: list[Piece] = []
    for piece in pieces:
        if joined and _SAME_PERIOD.fullmatch(text[joined[-1].end : piece.start]):
            last = joined[-1]
            year, part = (last, piece) if last.is_year else (piece, last)
            if year.is_year and part.lacks_year:
                joined[-1] = replace(_in_year(part, year), start=last.start, end=piece.end)
                continue
        joined.append(piece)
    return joined


def _share_years(pieces: list[Piece], text: str) -> list[Piece]:
    """`Q2 and Q3 2025` and `2025 figures for Q3` each name their year once."""
    bare = [piece for piece in pieces if piece.lacks_year]
    dated = [piece for piece in pieces if piece.year]
    if not bare or len(dated) != 1:
        return pieces
    (giver,) = dated
    if giver.is_year and re.search(r"\b(?:vs|versus|and|than|compared?|(?:up|down) on)\b|[和跟与比]", text):
        return pieces
    shared = []
    for piece in pieces:
        if piece is giver and giver.is_year:
            piece = replace(_in_year(bare[0], giver), start=giver.start, end=giver.end)
        elif piece.lacks_year and (piece.month, piece.months, piece.day) != (giver.month, giver.months, giver.day):
            piece = _in_year(piece, giver)
            if piece.month > giver.month and _RANGE.fullmatch(text[piece.end : giver.start] or "?"):
                piece = replace(piece, year=(giver.year or 0) - 1)  # November to January
            elif piece.month < giver.month and _RANGE.fullmatch(text[giver.end : piece.start] or "?"):
                piece = replace(piece, year=(giver.year or 0) + 1)
        shared.append(piece)
    return shared


def _in_year(part: Piece, year: Piece) -> Piece:
    return replace(part, year=year.year, fiscal=part.fiscal or year.fiscal)


def _dates(piece: Piece, calendar: Calendar) -> Period:
    if piece.fixed:
        return piece.fixed
    if piece.year is None:
        period = _dates(
            replace(piece, year=calendar.year or calendar.today.year, fiscal=piece.fiscal or calendar.fiscal), calendar
        )
        if calendar.year or period.start <= calendar.today:
            return period
        return _dates(replace(piece, year=calendar.today.year - 1), calendar)
    if piece.day is not None:
        first = date(piece.year, piece.month, piece.day)
        return Period(first, first.replace(day=piece.last_day or piece.day))
    if not piece.fiscal:
        return whole_months(piece.year, piece.month, piece.months)
    starts = calendar.fiscal_year_starts
    month = piece.month + (12 * (piece.month < starts) if piece.months == 1 else starts - 1)
    return replace(whole_months(piece.year, month, piece.months), fiscal_year=piece.year)


def _join_ranges(mentions: list[Mention], text: str) -> list[Mention]:
    joined = mentions[:1]
    for first, last in pairwise(mentions):
        between, opener = text[first.end : last.start], _FROM.search(text[: first.start])
        is_range = _RANGE.fullmatch(between) or (between == " and " and opener and "between" in opener[0])
        # "The change from Q2 to Q3" compares two periods; it is not one long one.
        if is_range and (".." in between or not _CHANGE.search(text)) and first.period.start <= last.period.end:
            start = opener.start() if opener else first.start
            joined[-1] = Mention(start, last.end, Period(first.period.start, last.period.end))
        else:
            joined.append(last)
    return joined


def _open_ended(mention: Mention, text: str, today: date) -> Mention:
    since, onwards = _SINCE.search(text[: mention.start]), _ONWARDS.match(text, mention.end)
    if not (since or onwards) or mention.period.start > today:
        return mention
    opener = since or _FROM.search(text[: mention.start])
    start, end = opener.start() if opener else mention.start, onwards.end() if onwards else mention.end
    return Mention(start, end, Period(mention.period.start, today))
