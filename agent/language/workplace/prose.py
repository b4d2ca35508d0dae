"""What a stretch of a document holds, and where: given words, the subjects it speaks of, figures of each kind."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

from agent.language.figures import FOOTNOTE_MARK
from agent.language.numbers import whole_number
from agent.language.tokens import Key, key
from agent.language.workplace.vocabulary import Sense, vocabulary
from connectors.text import has_han, stems

Want = Literal["duration", "time", "frequency", "figure", "count", "money", "bound", "deadline", "person"]
MAX_TOKENS = 9
_SIGNS = str.maketrans(dict.fromkeys("$£€¥", " dollar ") | dict.fromkeys("%％", " percent "))
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3})")
_PENCE = re.compile(r"(?<=\d)p\b")
_LIST_MARK = re.compile(r"^\s*[(（]?(?:\d{1,2}|[一二三四五六七八九十]+)(?:[、)）]|\.\s|(?:\.\d{1,2})+\.?\s(?![a-z%]))")
_CLOCK = re.compile(r"\d:\d\d|\d ?[ap]\.?m\b|\d(?:st|nd|rd|th)\b|\d[-/]\d+[-/]\d|[\d一二三四五六七八九十] ?[時點號]")


@dataclass(frozen=True)
class Wanted:
    """The kind of answer that a question asks for."""

    kind: Want
    counted: tuple[str, ...] = ()  # the names of the thing or the unit in "how many …"
    is_timed: bool = False  # "how much leave" asks for a period, and "how much is shipping" doesn't


class Quantity(NamedTuple):
    number: int
    unit: str  # a stem


@lru_cache(maxsize=4_000)
def prose(text: str) -> "Prose":
    return Prose(text)


class Prose:
    """Places are ranges of tokens."""

    def __init__(self, text: str) -> None:
        self.text = text
        plain = _THOUSANDS.sub("", _LIST_MARK.sub("", FOOTNOTE_MARK.sub("", text)))
        self._plain = _PENCE.sub(" pence", plain).translate(_SIGNS)
        self.words = stems(self._plain)
        self.is_row = " | " in text

    @cached_property
    def phrases(self) -> list[tuple[range, Sense]]:
        """Those of the vocabulary, the longest first where two overlap."""
        known, found, taken = vocabulary().by_stem, [], set[int]()
        for size in range(MAX_TOKENS, 0, -1):
            for start in range(len(self.words) - size + 1):
                place = range(start, start + size)
                if (sense := known.get(self.words[start : place.stop])) and taken.isdisjoint(place):
                    found.append((place, sense))
                    taken.update(place)
        return found

    def places(self, names: Iterable[str]) -> list[range]:
        """Leaves out a name that is part of something else, as "holiday" is of "public holiday"."""
        wholes = [place for place, sense in self.phrases if "indivisible" in sense.kinds]
        found = self._places(map(_stems, names))
        return [it for it in found if not any(it != whole and set(it) <= set(whole) for whole in wholes)]

    def shows(self, kind: str) -> list[range]:
        return self._places(vocabulary().shows[kind])

    def answers(self, wanted: Wanted, *, ahead: bool = True) -> list[range]:
        """Where it gives that kind of answer. Without `ahead`, a period of notice is not a duration."""
        match wanted.kind:
            case "duration" if any(prose(unit).shows("age") for unit in wanted.counted):
                return self._before(self.shows("age"))
            case "duration":
                periods = self._periods() + ([] if wanted.counted else self._before(self.shows("length")))
                return [it for it in periods if ahead or not self.is_marked(it, "ahead")] + self.shows("duration")
            case "time":
                clock = self.numbers if _CLOCK.search(self.text) else []
                return clock + self._periods() + self.shows("time")
            case "frequency":
                return self.shows("frequency")
            case "count":
                return self.counts(wanted.counted) + self.shows("count")
            case "money":
                return self.shows("money") + (self.numbers if self.is_row else [])
            case "figure":
                periods = [] if self.is_row else self._periods()
                figures = [it for it in self.numbers if self._is_figure(it) and not any(it.start in p for p in periods)]
                lengths = self.answers(Wanted("duration"), ahead=ahead) if wanted.is_timed else []
                return figures + [it for it in lengths if not self.is_marked(it, "within")] + self.shows("figure")
            case "bound":
                return self.answers(Wanted("figure")) + self.answers(Wanted("time")) + self.shows("count")
            case "deadline":
                times = self.answers(Wanted("time"))
                return times if self.shows("deadline") else self.deadlines
            case "person":
                names = [range(1)] if re.search(r"\S [A-Z][a-z]+ [A-Z][a-z]|\w@\w", self.text) else []
                return self._people() + names + ([range(1)] if self.is_row else [])

    @cached_property
    def deadlines(self) -> list[range]:
        """The times by which something is due. "By" or "before" alone proves nothing."""
        times = self.answers(Wanted("time")) + self.shows("duration")
        before, after = self.shows("due_by"), self.shows("due_after")
        marked = [it for it in times if any(0 <= it.start - word.stop <= 2 for word in before)]
        marked += [it for it in times if any(0 <= word.start - it.stop <= 2 for word in after)]
        return marked + self.shows("at_once")

    @cached_property
    def denied_limits(self) -> list[range]:
        """Where it says that there is none, as in "no fixed maximum" but not in "not limited to"."""
        limits = [it for it in self.shows("limit") if self.words[it.stop : it.stop + 1] != ("to",)]
        denials = [it for it in self.shows("denial") if it.start not in {at.start for at in self.shows("ceiling")}]
        return [range(no.start, it.stop) for no in denials for it in limits if 0 <= it.start - no.stop <= 2]

    def is_marked(self, place: range, kind: str) -> bool:
        """Whether a word of that kind stands next to it, as "within" may to a period."""
        return not self.is_row and any(
            0 <= it.start - place.stop <= 1 or it.stop == place.start for it in self.shows(kind)
        )

    def is_charged(self, place: range) -> bool:
        """As annual leave is in "it counts as annual leave", which is a rule on something else."""
        return any(it.stop == place.start for it in self.shows("charging"))

    def counts(self, names: Iterable[str]) -> list[range]:
        """The figures that count something of those names."""
        return self._before(self.places(names))

    @cached_property
    def numbers(self) -> list[range]:
        """Without the numbers of articles and steps."""
        runs: list[range] = []
        for n, word in enumerate(self.words):
            if word[0].isdigit() or (word,) in vocabulary().shows["number"]:
                is_same = runs and runs[-1].stop == n and has_han(word) and has_han(self.words[n - 1])
                runs.append(range(runs.pop().start if is_same else n, n + 1))
        labelled = {it.stop for it in self.shows("ordinal")}
        return [it for it in runs if it.start not in labelled]

    def quantities(self) -> Iterator[Quantity]:
        """Its lengths of time. In "2 to 5 years", both numbers are years."""
        for place in self.numbers:
            units = [it for it in self.shows("unit") if 0 <= it.start - place.stop <= 2]
            if units and len(self.words[place.start]) < 10:
                number = whole_number("".join(self.words[place.start : place.stop]))
                yield Quantity(number, self.words[min(it.start for it in units)])

    def _is_figure(self, number: range) -> bool:
        """Chinese numerals are part of many ordinary words, and so is "one" of sentences with no figure."""
        word = self.words[number.start]
        if not has_han(word):
            return word != "one"
        return len(number) > 1 or any(number.stop == it.start or it.stop == number.start for it in self.shows("money"))

    def _people(self) -> list[range]:
        typed, people = key(self._plain), vocabulary().people
        places = (range(n, n + size) for size in range(1, MAX_TOKENS) for n in range(len(typed) - size + 1))
        return [it for it in places if typed[it.start : it.stop] in people]

    def _periods(self) -> list[range]:
        # 三個月 is three months, but 三月 is March.
        return [
            it
            for it in self._before(self.shows("unit"))
            if self.is_row or self.words[it.stop - 1] != "月" or self.words[it.stop - 2] == "个"
        ]

    def _before(self, nouns: list[range]) -> list[range]:
        """Each number with the noun that follows it. In a row, the noun is in the column's header."""
        if self.is_row:
            return self.numbers if nouns else []
        return [
            range(number.start, noun.stop)
            for number in self.numbers
            for noun in nouns
            if 0 <= noun.start - number.stop <= (1 if has_han(self.words[noun.start]) else 2)
            and not any(number.stop <= it.start < noun.start for it in self.shows("per"))
        ]

    def _places(self, phrases: Iterable[Key]) -> list[range]:
        return [
            range(start, start + len(phrase))
            for phrase in phrases
            for start in (self._starts.get(phrase[0], ()) if phrase else ())
            if self.words[start : start + len(phrase)] == phrase
        ]

    @cached_property
    def _starts(self) -> dict[str, list[int]]:
        starts: dict[str, list[int]] = {}
        for n, word in enumerate(self.words):
            starts.setdefault(word, []).append(n)
        return starts


_stems = lru_cache(maxsize=10_000)(stems)
