"""One line that a model wrote, with all that has been found in it and said against it."""

import re
from dataclasses import dataclass, field
from typing import Literal

from agent.answer.cells import Cell, Row
from agent.language.lexicon import lexicon
from agent.language.tokens import key, lowered
from agent.results import Rows, Step
from agent.run import Run
from audit.trail.records import Piece

PERIOD = "(period)"  # the column of every date
TAKEN = "\ue000"  # stands in `rest` for each character that is accounted for
SENTENCE_END = re.compile(r"[.!?](?=\s)|[;。]")
_CLAUSE_END = re.compile(rf"{SENTENCE_END.pattern}|[,:—、)]|\b(?:but|while|whereas|though|although|and)\b|但|而")
_LISTED = re.compile(r" ?[件元筆个项次]?[ ,、]*(?:and |[与和及] ?)?(?:[a-z]{0,3}\$)?")
Kind = Literal["figure", "number", "name", "period", "measure", "claim", "text"]


@dataclass(eq=False)
class Mention:
    """A figure is a cell's, and a number is a passage's, a condition's or the question's."""

    kind: Kind
    start: int = 0
    end: int = 0
    keys: set[tuple[str, object]] = field(default_factory=set)  # (column, value); for a measure or claim, (name, None)
    rows: list[Row] = field(default_factory=list)  # that it stands for
    cell: Cell | None = None
    piece: Piece | None = None  # what is shown in its place
    form: str | None = None  # of a placeholder
    value: float = 0  # as it was typed
    is_directed: bool = False  # the words beside it give its sign

    def means(self, *names: str) -> bool:
        return any(name in names for name, _ in self.keys)


@dataclass(eq=False)
class Statement:
    text: str
    run: Run
    assumed: str  # all that the draft says it assumed
    steps: list[Step] = field(default_factory=list)  # that it rests on
    cited: list[Row] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)  # all those of its steps
    mentions: list[Mention] = field(default_factory=list)
    faults: list[tuple[str, str]] = field(default_factory=list)  # the check, and what to mend
    unknown: list[int] = field(default_factory=list)  # where the words are that nothing accounts for
    doubts: list[str] = field(default_factory=list)  # the words that make it only the model's reading

    def __post_init__(self) -> None:
        self.rest = lowered(self.text)  # less what is accounted for

    def take(self, mention: Mention) -> None:
        self.rest = self.rest[: mention.start] + TAKEN * (mention.end - mention.start) + self.rest[mention.end :]
        self.mentions = sorted([*self.mentions, mention], key=lambda it: it.start)

    def rest_on(self, step: Step) -> None:
        self.steps += [step] * (step not in self.steps)

    def deny(self, check: str, message: str, word: Mention | None = None, *, is_certain: bool = True) -> None:
        """What a word claims is never certain in a clause that holds words which nothing accounts for."""
        if is_certain and not (word and any(at in self.clause(word) for at in self.unknown)):
            self.faults.append((check, message))
        else:
            self.doubts.append(message)

    def said(self, mention: Mention) -> str:
        return self.text[mention.start : mention.end]

    def of(self, *kinds: Kind, within: range | None = None) -> list[Mention]:
        return [it for it in self.mentions if it.kind in kinds and (within is None or it.start in within)]

    def claims(self, *names: str, within: range | None = None) -> list[Mention]:
        return [it for it in self.of("claim", within=within) if it.means(*names)]

    def figures(self, within: range | None = None) -> list[tuple[Mention, Cell]]:
        return [(it, it.cell) for it in self.of("figure", within=within) if it.cell]

    def between(self, one: Mention, other: Mention) -> str:
        return self.rest[min(one.end, other.end) : max(one.start, other.start)]

    def touches(self, word: Mention, figure: Mention) -> bool:
        """Whether nothing but words such as "of" and "was" stand between them."""
        gap = self.between(word, figure)
        return not re.search(f"[{TAKEN},;]", gap) and all((each,) in lexicon().linking for each in key(gap))

    def before(self, mention: Mention, chars: int = 10) -> str:
        return self.rest[max(0, mention.start - chars) : mention.start]

    def sentence(self, mention: Mention) -> range:
        return self._around(mention, [it.span() for it in SENTENCE_END.finditer(self.rest)])

    def clause(self, mention: Mention) -> range:
        """A comma or an "and" inside a list of names, or of figures, ends none."""
        pairs = zip(self.mentions, self.mentions[1:], strict=False)
        alike = ((a, b) for a, b in pairs if a.kind == b.kind != "claim")
        lists = [range(a.end, b.start) for a, b in alike if _LISTED.fullmatch(self.between(a, b))]
        ends = (it.span() for it in _CLAUSE_END.finditer(self.rest))
        return self._around(mention, [it for it in ends if not any(it[0] in gap for gap in lists)])

    @property
    def results(self) -> list[Rows]:
        return [it.result.data for it in self.steps if isinstance(it.result.data, Rows)]

    @property
    def used(self) -> list[Row]:
        """The rows that it cites or takes a cell from."""
        return list(dict.fromkeys([*self.cited, *(it.cell.row for it in self.mentions if it.cell)]))

    def _around(self, mention: Mention, ends: list[tuple[int, int]]) -> range:
        start = max((end for _, end in ends if end <= mention.start), default=0)
        return range(start, min((start for start, _ in ends if start >= mention.end), default=len(self.rest)))
