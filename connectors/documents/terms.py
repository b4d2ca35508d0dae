"""The words that the index holds, and those that a query asks for."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import pairwise

from connectors.text import HAN, Glossary, fold, has_han, stems

STOP_WORDS = """a about after again all also am an and any anyone anything are as at be because been before being both
but by can could d did didn do does doesn don during each for from get give had has have he her here him his how i if in
into is isn it its just know let ll m many may me might more most much must my need no nor not of on or other our please
re s shall she should show so some such t tell than that the their them then there these they this those to us ve very
want was we were what when where whether which while who whom whose why will with would you your"""
CHINESE_STOP_WORDS = """為什麼 為甚麼 怎麼樣 有沒有 是不是 告訴我 什麼 甚麼 怎麼 怎樣 如何 為何
哪一個 哪一 哪些 哪個 哪裡 哪 請問 是否 多少 多久 我們 你們 他們 可以 一下 關於 嗎 呢 誰"""
# Also parts of real words, so they rank, but prove nothing.
CHINESE_PARTICLES = "的了是在有和與及或於為被把之其這那個何幾我你要會能請都也就"
# These name the kind of text that is wanted, not its subject.
KIND_WORDS = """policy rule guide guideline procedure process document doc page wiki note definition define mean meaning
stand explain information info detail project initiative improvement plan status cause reason current latest company say
政策 規定 辦法 流程 文件 說明 定義 意思 縮寫 專案 改善 計畫 計劃 進度 原因 目前 現在 最新 公司"""
MAX_WORDS = 100
_SPELT_LIKE_STOP_WORDS = re.compile(r"(?<![A-Za-z])(IT|US|WHO)(?![A-Za-z])")
_TYPED = re.compile(rf"[{HAN}]+|[^\W_{HAN}]+")

Term = tuple[str, ...]  # spellings that count as one; each is stems joined by spaces


def indexed(text: str) -> str:
    """The text as stems with one space between them."""
    return " ".join(filter(None, map(_stemmed, text.split())))


@lru_cache(maxsize=100_000)
def _stemmed(word: str) -> str:
    return " ".join(stems(_SPELT_LIKE_STOP_WORDS.sub(r"\g<1>0", word)))


@dataclass(frozen=True)
class Word:
    """An English word or a Chinese character of the query."""

    stem: str
    terms: tuple[Term, ...]  # a passage has the word when it has any of these
    share: float  # of one ordinary word; 0 for one that says nothing about the subject
    name: bool = False


@dataclass(frozen=True)
class Query:
    terms: dict[Term, float]  # with their weights in ranking
    subject: list[Word]


PAIR_WEIGHT = 0.3  # two English words next to each other, on top of each alone
CHARACTER_WEIGHT = 0.5  # a Chinese character, on top of the pairs that it is in


def parse(text: str, glossary: Glossary) -> Query:
    runs = list(_runs(text))
    words = [word for run in runs for word in run][:MAX_WORDS]
    terms = {term: 1.0 for word in words for term in word.terms}
    extras: dict[Term, float] = {}
    for run in runs:
        extras |= {(f"{a.stem} {b.stem}",): PAIR_WEIGHT for a, b in pairwise(run[:MAX_WORDS]) if a in words}
    extras |= {(word.stem,): CHARACTER_WEIGHT for word in words if has_han(word.stem)}
    for group in glossary.groups_in(text):
        term = tuple(dict.fromkeys(filter(None, map(indexed, group))))
        named = any(spelling[0].isupper() for spelling in group if spelling)
        for spelling in term:
            for span in _spans(words, [stem for stem in spelling.split() if stem not in _stop_words()]):
                terms.pop((spelling,), None)
                extras.pop((spelling,), None)
                terms[term] = 1.0
                for n in span:
                    kept = tuple(each for each in words[n].terms if each != (spelling,))
                    words[n] = replace(words[n], terms=(*kept, term), name=words[n].name or named)
    subject = [word for word in words if word.share] or [replace(word, share=1) for word in words]
    terms = {term: 1.0 for word in subject for term in word.terms} | terms
    return Query(extras | terms, list(dict.fromkeys(subject)))


def _runs(text: str) -> Iterator[list[Word]]:
    """The query's words, in runs that stop words break."""
    run: list[Word] = []
    for typed in _TYPED.findall(unicodedata.normalize("NFKC", text[:10_000])):
        if has_han(typed):
            yield run
            run = []
            yield from (_chinese(part) for part in _chinese_stops().split(fold(typed)) if part)
        elif (stem := indexed(typed)) and (stem not in _stop_words() or _is_label(typed, text)):
            run.append(Word(stem, ((stem,),), float(stem not in _kind_words()), typed[0].isupper()))
        else:
            yield run
            run = []
    yield run


def _is_label(typed: str, text: str) -> bool:
    """Whether a word that is spelt like a stop word is an acronym."""
    return (
        typed not in ("AND", "OR", "NOT")
        and typed.isupper()
        and len(typed) > 1
        and (typed == text or not text.isupper())
    )


def _chinese(text: str) -> list[Word]:
    """With no spaces to go by, every two neighbours might be a word."""
    plain = re.sub("|".join(filter(has_han, _kind_words())), lambda kind: " " * len(kind[0]), text)
    plain = re.sub(f"[{fold(CHINESE_PARTICLES)}]", " ", plain) if len(text) > 2 else plain
    words = []
    for n, character in enumerate(text):
        pairs = [(" ".join(text[start : start + 2]),) for start in (n - 1, n) if 0 <= start < len(text) - 1]
        words.append(Word(character, tuple(pairs) or ((character,),), 0.5 * (plain[n] != " ")))
    return words


def _spans(words: list[Word], wanted: list[str]) -> list[range]:
    found = [word.stem for word in words]
    return [range(n, n + len(wanted)) for n in range(len(words)) if wanted and found[n : n + len(wanted)] == wanted]


@cache
def _stop_words() -> frozenset[str]:
    return frozenset(stems(STOP_WORDS))


@cache
def _chinese_stops() -> re.Pattern[str]:
    return re.compile("|".join(fold(CHINESE_STOP_WORDS).split()))


@cache
def _kind_words() -> frozenset[str]:
    return frozenset(fold(word) if has_han(word) else indexed(word) for word in KIND_WORDS.split())
