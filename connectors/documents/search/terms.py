"""The words that the index holds, and those that a query asks for."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import groupby, pairwise

from connectors.documents.search.provisions import mentioned
from connectors.text import HAN, Glossary, fold, has_han, stem, stems

STOP_WORDS = """a about after again all also am an and any anyone anything are as at be because been before being both
but by can could d did didn do does doesn don during each for from get give had has have he her here him his how i if in
into is isn it its just know let ll m many may me might more most much must my need no nor not of on or other our please
re s shall she should show so some such t tell than that the their them then there these they this those to us ve very
want was we were what when where whether which while who whom whose why will with would you your"""
CHINESE_STOP_WORDS = """為什麼 為甚麼 怎麼樣 有沒有 是不是 告訴我 什麼 甚麼 怎麼 怎樣 如何 為何
哪一個 哪一 哪些 哪個 哪裡 哪種 哪 何時 何處 何年 何種 指的是
請問 是否 多少 多久 我們 你們 他們 可以 一下 關於 嗎 呢 誰"""
# Also parts of real words, so they rank, but prove nothing.
CHINESE_PARTICLES = "的了是在有和與及或於為被把之其這那個何幾我你要會能請都也就"
# These name the kind of text that is wanted, not its subject.
KIND_WORDS = """policy rule guide guideline procedure process document doc page wiki note definition define mean meaning
stand explain information info detail project initiative improvement plan status cause reason current latest company say
政策 規定 辦法 流程 文件 說明 定義 意思 縮寫 專案 改善 計畫 計劃 進度 原因 目前 現在 最新 公司"""
PAIR_WEIGHT = 0.2  # two English words next to each other, on top of each alone
PROVISION_WEIGHT = 3.0  # so that a clause comes before those that refer to it
MAX_CHARS = 1_000  # of a query; the rest is ignored
SENTENCE_BREAK = "\n"
_SENTENCES = re.compile(r"\n|[.!?] |[。！？]")
_SPELT_LIKE_STOP_WORDS = re.compile(r"(?<![A-Za-z])(IT|US|WHO)(?![A-Za-z])")
_CAMEL_CASE = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
_THOUSANDS = re.compile(r",(?<=\d,)(?=\d{3}(?!\d))")
_TYPED = re.compile(rf"[{HAN}]+|[^\W_{HAN}]+")

Term = tuple[str, ...]  # spellings that count as one; each is stems joined by spaces


def indexed(text: str) -> str:
    """The text as stems with one space between them."""
    if text.isascii():
        return " ".join(filter(None, map(_stemmed_word, text.split())))
    # Chinese has no spaces, so a long "word" is a sentence, which would only crowd the cache.
    return " ".join(filter(None, [_stemmed_word(it) if len(it) < 20 else _stemmed(it) for it in text.split()]))


def by_sentence(text: str) -> str:
    """As `indexed`, with a space at both ends of each sentence and a break between sentences."""
    return SENTENCE_BREAK.join([f" {indexed(sentence)} " for sentence in _SENTENCES.split(text)])


def unbroken(terms: str) -> str:
    return terms.replace(f" {SENTENCE_BREAK}", "")


def _stemmed(word: str) -> str:
    """`IT` is kept apart from `it` by a digit."""
    runs = _TYPED.findall(fold(_SPELT_LIKE_STOP_WORDS.sub(lambda it: f"{it[0]}0", _THOUSANDS.sub("", word))))
    return " ".join([" ".join(run) if has_han(run) else stem(run) for run in runs])


_stemmed_word = lru_cache(maxsize=100_000)(_stemmed)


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
    provision: Term | None = None  # the numbered clause that it cites


def parse(text: str, glossary: Glossary) -> Query:
    text = unicodedata.normalize("NFKC", _THOUSANDS.sub("", text[:MAX_CHARS]))
    words: list[Word] = []
    pairs: dict[Term, float] = {}
    for run in _runs(text):
        if has_han(run[0]):
            words += _chinese(run[0])
        else:
            words += _english(run)
            pairs |= {(indexed(f"{a} {b}"),): PAIR_WEIGHT for a, b in pairwise(run)}
    for group in glossary.groups_in(text):
        words = _with_other_names(words, group)
    subject = [word for word in words if word.share] or [replace(word, share=1) for word in words]
    terms = pairs | {term: 1.0 for word in words for term in word.terms}
    if not (cited := mentioned(text)):
        return Query(terms, list(dict.fromkeys(subject)))
    # However it is written, the provision itself has every word of its citation.
    own, typed = cited.terms[-1:], indexed(text[cited.start : cited.end]).split()
    subject = [replace(it, terms=(*it.terms, own)) if it.stem in typed else it for it in subject]
    return Query(terms | {own: PROVISION_WEIGHT}, list(dict.fromkeys(subject)), own)


def keywords(text: str) -> list[str]:
    """The words that carry the subject, in the script as typed, for a service's own search."""
    text = unicodedata.normalize("NFKC", text[:MAX_CHARS])
    english = [word for run in _runs(text) if not has_han(run[0]) for word in run]
    filler = " ".join([CHINESE_STOP_WORDS, *filter(has_han, KIND_WORDS.split()), "的"])
    chinese = re.findall(f"[{HAN}]+", re.sub("|".join(f"{filler} {fold(filler)}".split()), " ", text))
    telling = [word for word in english if indexed(word) not in _kind_words()] + chinese
    return list(dict.fromkeys(telling or _TYPED.findall(text)))


def _runs(text: str) -> Iterator[list[str]]:
    """What stands between stop words: English words as typed, or one stretch of Chinese."""

    def matters(typed: str) -> bool:
        acronym = typed.isupper() and len(typed) > 1 and typed not in ("AND", "OR", "NOT") and not text.isupper()
        return not has_han(typed) and (acronym or indexed(typed) not in _stop_words())

    for english, run in groupby(_TYPED.findall(text), matters):
        if english:
            yield list(run)
        else:
            parts = _chinese_stops().split(fold(" ".join(filter(has_han, run))))
            yield from ([stretch] for part in parts for stretch in part.split())


def _english(run: list[str]) -> list[Word]:
    """Compounds are spelt freely: `help desk` finds `helpdesk`, and `HelpDesk` finds both."""
    words = []
    for n, typed in enumerate(run):
        joined = ["".join(run[start : start + 2]) for start in (n - 1, n) if 0 <= start < len(run) - 1]
        spellings = [typed, _CAMEL_CASE.sub(" ", typed), *filter(str.isalpha, joined)]
        term = tuple(dict.fromkeys(map(indexed, spellings)))
        words.append(Word(term[0], (term,), float(term[0] not in _kind_words()), typed[0].isupper()))
    return words


def _with_other_names(words: list[Word], group: tuple[str, ...]) -> list[Word]:
    """Where the query uses one of the group's names, any of them will do."""
    names = tuple(dict.fromkeys(filter(None, map(indexed, group))))
    proper = any(name[:1].isupper() for name in group)
    typed = [word.stem for word in words]
    words = list(words)
    for name in names:
        wanted = [stem for stem in name.split() if stem not in _stop_words()]
        for start in (n for n in range(len(typed)) if typed[n : n + len(wanted)] == wanted):
            for n, word in enumerate(words[start : start + len(wanted)], start):
                own = tuple(term for term in word.terms if term[0] not in names)
                words[n] = replace(word, terms=(*own, names), name=word.name or proper)
    return words


def _chinese(text: str) -> list[Word]:
    """With no spaces to go by, every two neighbours might be a word."""
    plain = re.sub("|".join(filter(has_han, _kind_words())), lambda kind: " " * len(kind[0]), text)
    plain = re.sub(f"[{fold(CHINESE_PARTICLES)}]", " ", plain) if len(text) > 2 else plain
    words = []
    for n, character in enumerate(text):
        pairs = [(" ".join(text[start : start + 2]),) for start in (n - 1, n) if 0 <= start < len(text) - 1]
        words.append(Word(character, tuple(pairs) or ((character,),), 0.5 * (plain[n] != " ")))
    return words


@cache
def _stop_words() -> frozenset[str]:
    return frozenset(stems(STOP_WORDS))


@cache
def _chinese_stops() -> re.Pattern[str]:
    return re.compile("|".join(fold(CHINESE_STOP_WORDS).split()))


@cache
def _kind_words() -> frozenset[str]:
    return frozenset(fold(word) if has_han(word) else indexed(word) for word in KIND_WORDS.split())
