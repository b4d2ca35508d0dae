"""One part that a model wrote, with all that has been found in it and said against it."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from agent.answer.cells import Cell, Row
from agent.language.tokens import lowered
from agent.results import Rows, Step
from agent.run import Run
from audit.records import Piece

PERIOD = "(period)"
TAKEN = "\ue000"  # stands in `rest` for each character that is accounted for
_SENTENCE_END = re.compile(r"[.!?](?=\s)|[;。！？；\n]")
_CLAUSE_END = re.compile(
    rf"{_SENTENCE_END.pattern}|[,:，：—()（）]|\b(?:but|while|whereas|though|although|and)\b|但|而"
)


@dataclass(eq=False)
class Mention:
    """A figure is a cell's; a number is the question's or a condition's. A name or period may stand for rows."""

    kind: Literal["figure", "number", "name", "period", "measure", "claim", "text"]
    start: int
    end: int
    cell: Cell | None = None
    piece: Piece | None = None  # what is shown in its place
    is_placeholder: bool = False
    rows: list[Row] = field(default_factory=list)
    keys: set[tuple[str, object]] = field(default_factory=set)  # a name's (column, value); a measure's or claim's own
    value: float = 0  # as it was typed
    is_directed: bool = False  # the words beside it give its sign

    def means(self, *claims: str) -> bool:
        return self.kind == "claim" and any(name in claims for name, _ in self.keys)


@dataclass(eq=False)
class Statement:
    text: str
    run: Run
    steps: list[Step] = field(default_factory=list)  # that it rests on
    rows: list[Row] = field(default_factory=list)  # that it cites
    mentions: list[Mention] = field(default_factory=list)
    faults: dict[str, list[str]] = field(default_factory=dict)
    doubts: list[str] = field(default_factory=list)  # why it is only the model's reading
    assumed: str = ""  # all that the draft says it assumed
    rest: str = ""  # the text, folded, less what is accounted for

    def __post_init__(self) -> None:
        self.rest = lowered(self.text)

    def take(self, mention: Mention) -> None:
        self.rest = self.rest[: mention.start] + TAKEN * (mention.end - mention.start) + self.rest[mention.end :]
        self.mentions = sorted([*self.mentions, mention], key=lambda it: it.start)

    def fault(self, check: str, message: str) -> None:
        self.faults.setdefault(check, []).append(message)

    def doubt(self, about: Mention | str) -> None:
        self.doubts.append(about if isinstance(about, str) else self.said(about))

    def said(self, mention: Mention) -> str:
        return self.text[mention.start : mention.end]

    def of(self, *kinds: str, within: range | None = None) -> list[Mention]:
        return [it for it in self.mentions if it.kind in kinds and (within is None or it.start in within)]

    def clause(self, mention: Mention) -> range:
        return self._around(mention, _CLAUSE_END)

    def sentence(self, mention: Mention) -> range:
        return self._around(mention, _SENTENCE_END)

    def between(self, one: Mention, other: Mention) -> str:
        return self.rest[min(one.end, other.end) : max(one.start, other.start)]

    @cached_property
    def results(self) -> list[Rows]:
        return [it.result.data for it in self.steps if isinstance(it.result.data, Rows)]

    @property
    def rows_used(self) -> list[Row]:
        return list(dict.fromkeys([*self.rows, *(it.cell.row for it in self.mentions if it.cell)]))

    def _around(self, mention: Mention, ends: re.Pattern[str]) -> range:
        marks = [it.span() for it in ends.finditer(self.rest)]
        start = max((end for _, end in marks if end <= mention.start), default=0)
        return range(start, min((start for start, _ in marks if start >= mention.end), default=len(self.rest)))
