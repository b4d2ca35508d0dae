"""One table of an export, whatever kind of file it goes into."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from agent.language.lexicon import Language
from agent.language.wording.voice import Voice
from audit.trail.records import Cited, Column

Format = Literal["csv", "xlsx"]
MAX_ROWS = 250_000  # of one result


class CantExport(Exception):
    """Its message is for the person. A page may want it in another language than the answer's."""

    def __init__(self, say: Voice, sentence: str, *values: object) -> None:
        super().__init__(say(sentence, *values))
        self._say, self._sentence, self._values = say, sentence, values

    def said_in(self, language: Language) -> str:
        return replace(self._say, language=language)(self._sentence, *self._values)


@dataclass(frozen=True)
class Sheet:
    name: str  # short enough for a tab
    meaning: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Any]]
    sources: Sequence[Cited] = ()
    sql: str = ""
    notes: Sequence[str] = ()


def without_noise(cell: Any) -> Any:
    """A spreadsheet keeps 15 digits, and those after them depend on the order of adding."""
    return float(f"{cell:.15g}") if isinstance(cell, float) else cell
