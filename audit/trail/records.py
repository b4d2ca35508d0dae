"""The data of each event as a type, for those who write the trail and those who read it.

Reading never fails. A field that an older release didn't write takes its default. So does an odd one, and it is named.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from datetime import date, datetime
from functools import cache
from typing import Annotated, Any, ClassVar, Literal

from pydantic import (
    AwareDatetime,
    Field,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
)
from pydantic_core import PydanticUseDefault, to_jsonable_python

from audit.trail.events import Event, EventType

_SCALARS = {str, int, float, bool, type(None)}
Count = Annotated[int, Field(ge=0, lt=2**63)]
ShortfallKind = Literal["refused", "absent", "failed", "unconfirmed"]


@dataclass(frozen=True)
class Record:
    event: ClassVar[EventType]
    always: ClassVar[str] = ""  # the fields that are written even when they hold their default

    def as_json(self) -> dict[str, Any]:
        kind: type = type(self)
        own = vars(self)
        return {
            name: it if type(it) in _SCALARS else _plain(it)
            for name, default in _defaults(kind)
            if ((it := own[name]) is not None and (it or default is None)) or default is ...
        }

    @field_validator("*", mode="wrap")
    @classmethod
    def _or_default(cls, value: Any, handler: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Any:
        try:
            return handler(value)
        except ValidationError:
            if value is not None and info.context is not None:
                info.context.append(info.field_name)
            raise PydanticUseDefault from None


@dataclass(frozen=True)
class Started(Record):
    event, always = "run_started", "asker front_door question planner thread today settings"
    asker: str = ""
    front_door: str = ""
    question: str = ""
    planner: str = ""
    thread: str | None = None
    today: date | None = None
    settings: str = ""
    job: str | None = None
    only: Sequence[str] | None = None
    readable: Sequence[str] | None = None  # by its asker, whatever `only` says; none in a run of an older release
    sights: dict[str, list[str]] | None = None  # digests of how much of each of those its asker could see


@dataclass(frozen=True)
class ModelCall(Record):
    event, always = "model_called", "model input_tokens output_tokens ms"
    model: str = ""
    input_tokens: Count = 0
    output_tokens: Count = 0
    ms: Count = 0
    failure: str = ""


@dataclass(frozen=True)
class Called(Record):
    event, always = "tool_called", "step tool arguments derived_from"
    step: Count = 0
    tool: str = ""
    arguments: dict[str, Any] = field(default_factory=dict)
    derived_from: Sequence[int] = ()


@dataclass(frozen=True)
class Cited(Record):
    always = "source location retrieved_at"
    step: Count = 0  # in an answer
    source: str = ""
    location: str = ""
    retrieved_at: AwareDatetime | None = None


@dataclass(frozen=True)
class Unchecked(Record):
    source: str = ""
    outcome: str = ""
    detail: str = ""


@dataclass(frozen=True)
class Passage(Record):
    section: str = ""
    page: int | None = None
    text: str = ""
    ocr: bool = False


@dataclass(frozen=True)
class Document(Record):
    document: str = ""
    title: str = ""
    date: str = ""
    passages: Sequence[Passage] = ()


@dataclass(frozen=True)
class Seen(Record):
    """A step's result, of bounded size. Each tool fills a few of these."""

    step: Count = 0
    outcome: str = ""
    columns: Sequence[str] = ()
    rows: Sequence[Sequence[Any]] | int | None = None  # a number in the description of a table
    labels: Count | None = None  # how many leading columns name a row, where that is known
    truncated: bool = False
    total_rows: Count = 0
    meaning: str = ""
    formulas: dict[str, str] = field(default_factory=dict)  # of the declared metrics, as they then stood
    sql: str = ""
    filters: dict[str, list[str]] = field(default_factory=dict)
    exclude: dict[str, list[str]] = field(default_factory=dict)
    period: str = ""
    data_covers: str = ""
    unit: str = ""
    no_rows_for: Sequence[str] = ()
    notes: Sequence[str] = ()
    table: str = ""
    description: str = ""
    date_column: str = ""
    joins: dict[str, str] = field(default_factory=dict)
    metrics: dict[str, str] = field(default_factory=dict)
    total_columns: Count = 0
    documents: Sequence[Document] = ()
    next_page: Count = 0
    projects: Sequence[dict[str, Any]] = ()
    candidates: Sequence[str] = ()
    total: Count = 0
    expression: str = ""
    value: int | float | None = None
    asked: str = ""
    message: str = ""
    may_be_hidden: bool = False
    could_not_check: Sequence[Unchecked] = ()
    warnings: Sequence[str] = ()
    only_the_askers_rows_of: Sequence[str] = ()


@dataclass(frozen=True)
class Column(Record):
    """What a column of a result is, and how its figures are written."""

    title: str = ""
    role: str = ""  # that of its heading, or "period" for the days, months and so on that a query groups by
    kind: str = ""  # of a figure: a count, a total, an average and so on
    percent: bool = False
    prefix: str = ""
    suffix: str = ""
    decimals: Annotated[int, Field(ge=0, le=30)] | None = None
    is_code: bool = False
    units: Sequence[str] = ()  # of each row, where they differ


@dataclass(frozen=True)
class Layout(Record):
    """What a chart or an export needs to know of a result, beyond its cells."""

    columns: Sequence[Column] = ()
    sort: Count | None = None  # the place of the column that the rows are in order of
    top: Count = 0  # how many rows were asked for, where the query gives more
    periods: Sequence[str] = ()  # the earlier and the later in words, where two are compared on equal terms
    partial: Sequence[str] = ()  # the days, months and so on that are only partly covered
    contributors: Sequence[Count] = ()  # the rows whose shares make up the change in the first row


@dataclass(frozen=True)
class Observed(Record):
    event, always = "tool_observed", "step outcome ms reached sources result"
    step: Count = 0
    outcome: str = ""  # empty if no result is recorded
    ms: Count = 0
    reached: Sequence[str] = ()
    sources: Sequence[Cited] = ()
    result: Seen = field(default_factory=Seen)
    layout: Layout | None = None


@dataclass(frozen=True)
class Check(Record):
    event, always = "answer_checked", "passed checks draft"
    passed: bool = False
    checks: dict[str, list[str]] = field(default_factory=dict)  # each check's faults
    draft: str = ""


@dataclass(frozen=True)
class Piece(Record):
    """A stretch of an answer: plain text, a step's marker if it has a step, or a cell if it has a column too.

    Rows count from 1. A search's passages, through all its documents, and a lookup's projects are rows as well."""

    text: str = ""
    step: Count = 0
    row: Count = 0
    column: str = ""
    value: int | float | None = None  # of a figure

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Part(Record):
    """A line of an answer, or the place where a result is shown."""

    pieces: Sequence[Piece] = ()
    reading: bool = False  # a model's words, which code can't vouch for
    basis: bool = False  # says what a cited query measured
    show: Count = 0  # the step
    offers: str = ""  # the question that this line suggests asking

    @property
    def text(self) -> str:
        return "".join(it.text for it in self.pieces)


@dataclass(frozen=True)
class Shown(Record):
    """A result as an answer shows it. Its rows are the first rows of its step."""

    always = "step meaning sql columns headers rows cells total_rows"
    step: Count = 0
    meaning: str = ""
    sql: str = ""
    columns: Sequence[str] = ()
    headers: Sequence[str] = ()  # the columns in words
    rows: Sequence[Sequence[Any]] = ()
    cells: Sequence[Sequence[str]] = ()  # the rows as they are written
    total_rows: Count = 0
    more: str = ""  # says that rows are left out
    chart: Literal["", "bar", "line"] = ""  # that suits it: of the last column, by the others
    unit: str = ""  # of the chart; with "%", its values are fractions
    layout: Layout | None = None


@dataclass(frozen=True)
class Fact(Record):
    always = "label value step row column"
    label: str = ""
    value: int | float | None = None
    step: Count = 0
    row: Count = 0  # 0 for a count of rows, and in runs from before answers had addresses
    column: str = ""


@dataclass(frozen=True)
class Proposal(Record):
    """A write to a tracker that an answer proposes."""

    id: Count = 0
    text: str = ""  # all of its content, and who may approve it


@dataclass(frozen=True)
class Remembered(Record):
    """A memory as it stood when a run used it."""

    always = "id kind scope words meaning"
    id: Count = 0
    kind: str = ""
    scope: str = ""
    words: str = ""
    meaning: str = ""
    mentions: Sequence[dict[str, str]] = ()
    body: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Stopped(Record):
    """With an answer, its JSON less the steps. A direct command and a replay fill only a few fields."""

    event, always = "run_stopped", "status stop_reason text parts results options facts assumptions gaps sources"
    run_id: str = ""
    planner: str = ""
    status: str = ""
    stop_reason: str = ""
    text: str = ""
    parts: Sequence[Part] = ()
    results: Sequence[Shown] = ()
    remarks: Sequence[str] = ()
    shortfalls: Sequence[str] = ()
    asking: str = ""
    options: Sequence[str] = ()
    facts: Sequence[Fact] = ()
    assumptions: Sequence[str] = ()
    gaps: Sequence[dict[str, Any]] = ()
    sources: Sequence[Cited] = ()
    usage: dict[str, int] = field(default_factory=dict)
    not_understood: Sequence[str] = ()
    not_found: Sequence[str] = ()
    shortfall_kinds: Sequence[ShortfallKind] = ()  # one for each shortfall; none in a run of an older release
    prompt: str = ""  # `asking` without its options
    replay_of: str = ""
    memories: Sequence[Remembered] = ()
    on_memories: Sequence[str] = ()  # those of the remarks, which may speak of sources that no step read
    proposal: Proposal | None = None

    @property
    def has_parts(self) -> bool:
        """If not, there is only its text: it is a replay, or is from before answers had parts."""
        return bool(self.parts or self.remarks or self.shortfalls or self.asking)


@dataclass(frozen=True)
class Delivery(Record):
    event, always = "delivered", "via to public state"
    via: str = ""
    to: str = ""
    public: bool = False
    state: str = ""
    detail: str = ""
    # Of an export, whose `detail` is its format:
    front_door: str = ""
    rows: Count = 0
    rerun: str = ""  # the run that fetched the rows which the trail lacked
    differs: bool = False  # from the answer
    denied: bool = False


@dataclass(frozen=True)
class Feedback(Record):
    event, always = "feedback", "asker verdict"
    asker: str = ""
    verdict: str = ""
    comment: str = ""


@dataclass(frozen=True)
class ActionChanged(Record):
    event, always = "action_changed", "action change"
    action: Count = 0  # 0 for a request that was refused, or that an open issue made needless
    change: str = ""
    by: str = ""
    via: str = ""  # the front door
    outcome: str = ""
    detail: str = ""
    issue: str = ""  # that is commented on, was found open or was written
    url: str = ""
    # Of a proposal:
    source: str = ""
    project: str = ""
    title: str = ""
    text: str = ""
    marker: str = ""
    findings_run: str = ""
    rests_on: Sequence[str] = ()
    replaces: Count = 0


_TYPES: dict[str, type[Record]] = {
    it.event: it for it in (Started, ModelCall, Called, Observed, Check, Stopped, Delivery, Feedback, ActionChanged)
}


def read(event: Event, odd: list[str] | None = None) -> Record:
    """The names of the fields that can't be read are added to `odd`."""
    kind: type = _TYPES.get(event.type, Record)
    odd = [] if odd is None else odd
    try:
        text = json.dumps(event.data, ensure_ascii=False).encode(errors="replace")  # a lone surrogate can't be shown
        return _reader(kind).validate_json(text, context=odd)
    except (ValidationError, RecursionError):
        odd.append("data")
        return _reader(kind).validate_json("{}")


@cache
def _reader(kind: type) -> TypeAdapter[Record]:
    return TypeAdapter(kind)


@cache
def _defaults(kind: Any) -> list[tuple[str, Any]]:
    blank = kind()
    return [(it.name, ... if it.name in kind.always.split() else getattr(blank, it.name)) for it in fields(kind)]


def _plain(value: Any) -> Any:
    if isinstance(value, Record):
        return value.as_json()
    if isinstance(value, list | tuple):
        return [it if type(it) in _SCALARS else _plain(it) for it in value]
    return to_jsonable_python(value) if isinstance(value, dict | date | datetime) else value
