"""Why a document, or a part of it, could not be read. The sentences are in problems.toml."""

import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Literal, NamedTuple

from connectors.outcomes import Gap

Language = Literal["en", "zh"]


class Problem(NamedTuple):
    key: str
    names: tuple[str, ...] = ()  # the first few pages or tags that have it, or else the cause in English
    times: int = 1

    @staticmethod
    def refused(why: str) -> "Problem":
        """Of the whole file."""
        return Problem("refused", (why,))


@dataclass(frozen=True)
class UnreadDocument(Gap):
    problems: tuple[Problem, ...] = ()  # which `detail` gives in English
    is_partly_read: bool = False  # the rest of it was searched


def is_partly_read(gap: Gap) -> bool:
    return isinstance(gap, UnreadDocument) and gap.is_partly_read


def worded(problems: Iterable[Problem], language: Language = "en") -> str:
    return _sentences()["semicolon"][language].join(_worded(it, language) for it in problems)


def _worded(problem: Problem, language: Language) -> str:
    sentences, (key, names, times) = _sentences(), problem
    listed = sentences["comma"][language].join(names)
    if names and times > len(names):
        listed = sentences["more"][language].format(names=listed, more=times - len(names))
    sentence = sentences[key].get(f"{language}_many" if times > 1 else language, sentences[key][language])
    return sentence.format(names=listed, times=times)


@cache
def _sentences() -> dict[str, dict[str, str]]:
    return tomllib.loads(files(__package__).joinpath("problems.toml").read_text("utf-8"))
