"""What trackers' own words for a status mean."""

import re
from functools import cache, lru_cache
from typing import get_args

from connectors.projects.model import Category
from connectors.projects.vocabulary import entries, means, unaccented
from connectors.text import TOKEN, fold, has_han

# Lists are often named for a period too: "Done this week", "Q3 done", "本週完成".
_PERIOD = re.compile(
    r"(?<![a-z])(?:this|last|in(?= \d)|week|month|quarter|year|sprint|[qh](?=\d)|fy|jan(?:uary)?|feb(?:ruary)?"
    r"|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?)(?![a-z])"
    r"|\d+|[本上今去]?[周月季年]"
)


@lru_cache(maxsize=1024)
def category_of(word: str) -> Category | None:
    """None for a word that doesn't say. Only whole names count: "Almost done" is not done."""
    if says_blocked(word) or "%" in fold(word):
        return "in_progress"
    name = _PERIOD.sub(" ", unaccented(word))
    # A name may be given in both languages: "已完成 Done".
    halves = ("".join(token for token in TOKEN.findall(name) if has_han(token) == han) for han in (True, False))
    meanings = {_listed(half) for half in halves if half}
    return _listed(name) or (meanings.pop() if len(meanings) == 1 else None)


def says_blocked(*words: str) -> bool:
    return any(
        _mark("blocked").search(word) and not _mark("not_blocked").search(word) for word in map(unaccented, words)
    )


def is_open(category: Category) -> bool:
    return category in ("to_do", "in_progress")


def _listed(name: str) -> Category | None:
    return next((category for category in get_args(Category) if means(name, "statuses", category)), None)


@cache
def _mark(meaning: str) -> re.Pattern[str]:
    return re.compile("|".join(entries("marks", meaning)))
