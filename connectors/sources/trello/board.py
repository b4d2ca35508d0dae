"""A Trello board as work items. An export and the API's nested reply have the same shape."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from datetime import date, datetime
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from pydantic import AwareDatetime, BaseModel, BeforeValidator, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

from connectors.outcomes import Outcome, SourceError
from connectors.projects.cells import cell_of
from connectors.projects.model import Cell, WorkItem
from connectors.projects.source import Entry
from connectors.projects.statuses import category_of, is_open, says_blocked
from connectors.projects.vocabulary import means
from connectors.text import fold

Text = Annotated[str, BeforeValidator(lambda value: "" if value is None else value)]
Moment = Annotated[AwareDatetime | None, BeforeValidator(lambda value: value or None)]


class _Named(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel, serialize_by_alias=True, str_strip_whitespace=True, coerce_numbers_to_str=True
    )

    id: Text = ""
    name: Text = ""
    closed: bool | None = None  # archived


class _Member(_Named):
    full_name: Text = ""
    username: Text = ""


class _CheckItem(_Named):
    state: Annotated[Literal["complete", "incomplete"], BeforeValidator(lambda value: str(value).lower())]
    due: Moment = None
    id_member: Text = ""


class _Checklist(_Named):
    id_card: Text = ""
    check_items: list[_CheckItem] = []


class _Option(_Named):
    value: dict[str, Text] | None = None  # by its type: text, number, date or checked


class _CustomField(_Named):
    options: list[_Option] | None = None


class _CustomValue(_Option):
    id_custom_field: Text = ""
    id_value: Text = ""  # of the option chosen


class _Page(_Named):
    desc: Text = ""
    short_link: Text = ""
    url: Text = ""
    date_last_activity: Moment = None

    @property
    def key(self) -> str:
        return self.short_link or self.id or self.name


class _Card(_Page):
    id_list: str
    id_members: list[str] = []
    id_labels: list[str] = []
    labels: list[_Named] = []
    checklists: list[_Checklist] = []
    start: Moment = None
    due: Moment = None
    due_complete: bool | None = None
    is_template: bool | None = None
    custom_field_items: list[_CustomValue] | None = None


class Board(_Page):
    lists: list[_Named]
    cards: list[_Card]
    checklists: list[_Checklist] = []
    labels: list[_Named] = []
    members: list[_Member] = []
    custom_fields: list[_CustomField] | None = None

    @property
    def last_activity(self) -> float:
        moments = (page.date_last_activity for page in (self, *self.cards))
        return max((moment.timestamp() for moment in moments if moment), default=0)


def read_board(text: str) -> Board:
    try:
        return Board.model_validate_json(text)
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"]))
        reason = ": ".join(filter(None, [where, fault["msg"]]))
        raise SourceError(Outcome.MALFORMED, f"it is not a whole Trello board export ({reason})") from None


def board_entries(
    board: Board, location: str, retrieved_at: datetime, timezone: ZoneInfo, done_lists: Collection[str] | None = None
) -> list[Entry]:
    """With `done_lists`, those lists and no others mean done."""
    items = list(_items(board, timezone, done_lists))
    cards = tuple(item.key for item in items if not item.parent)
    whole = WorkItem(board.key, board.name, "Board", "Archived" if board.closed else "", "in_progress")
    entries = [Entry(item, location, retrieved_at, is_project=not item.parent) for item in items]
    return [*entries, Entry(replace(whole, description=board.desc), location, retrieved_at, True, members=cards)]


def _items(board: Board, timezone: ZoneInfo, done_lists: Collection[str] | None) -> Iterator[WorkItem]:
    lists = {it.id: it for it in board.lists}
    labels = {it.id: it for it in board.labels}
    people = {it.id: it.full_name or it.username for it in board.members}
    checklists = defaultdict(list)
    for checklist in board.checklists:
        checklists[checklist.id_card].append(checklist)
    for card in board.cards:
        if card.is_template:
            continue
        if card.id_list not in lists:
            raise SourceError(Outcome.MALFORMED, f"the card {card.name[:60]!r} is in a list that the board lacks")
        worn = [label.name for label in card.labels or map(labels.get, card.id_labels) if label and label.name]
        item = replace(
            _card(card, lists[card.id_list], tuple(worn), timezone, done_lists),
            project=board.name,
            owner=", ".join(filter(None, map(people.get, card.id_members))),
        )
        yield _with_fields(item, list(_cells(card, board, timezone)))
        steps = (step for checklist in card.checklists or checklists[card.id] for step in checklist.check_items)
        for number, step in enumerate(steps, 1):
            done = step.state == "complete"
            yield WorkItem(
                key=f"{item.key}-{number}",
                name=step.name,
                type="Checklist item",
                status="Complete" if done else "Incomplete",
                category="done" if done else "to_do",
                parent=item.key,
                project=board.name,
                owner=people.get(step.id_member, ""),
                due=_day(step.due, timezone),
                url=card.url,
                tracker="trello",
            )


def _card(
    card: _Card, column: _Named, labels: tuple[str, ...], timezone: ZoneInfo, done_lists: Collection[str] | None
) -> WorkItem:
    status, category = column.name, category_of(column.name) or "in_progress"
    if done_lists is not None:
        is_done = fold(status) in (fold(name.strip()) for name in done_lists)
        category = "done" if is_done else "in_progress" if category == "done" else category
    if is_open(category) and card.due_complete:
        status, category = f"{status} (marked complete)", "done"
    elif is_open(category) and (card.closed or column.closed):
        status, category = "Archived", "cancelled"  # put away unfinished
    return WorkItem(
        key=card.key,
        name=card.name,
        type="Card",
        status=status,
        category=category,
        description=card.desc,
        labels=labels,
        blocked=is_open(category) and says_blocked(status, *labels),
        start=_day(card.start, timezone),
        due=_day(card.due, timezone),
        updated=_day(card.date_last_activity, timezone),
        url=card.url,
        tracker="trello",
    )


def _cells(card: _Card, board: Board, timezone: ZoneInfo) -> Iterator[Cell]:
    filled = {it.id_custom_field: it for it in card.custom_field_items or ()}
    for field in board.custom_fields or ():
        if own := filled.get(field.id):
            value = own.value or next((it.value for it in field.options or () if it.id == own.id_value), None)
            if texts := [text for text in (value or {}).values() if text]:
                yield cell_of(field.name, texts, timezone)


def _with_fields(item: WorkItem, cells: list[Cell]) -> WorkItem:
    """Trello has no priority, sprint or points of its own, so boards add them as custom fields."""
    priority, sprint = (
        next((it for it in cells if means(it.field, "headers", name)), None) for name in ("priority", "sprint")
    )
    points = next((it for it in cells if it.number is not None and means(it.field, "headers", "points")), None)
    return replace(
        item,
        priority=priority.text if priority else "",
        sprints=(sprint.text,) if sprint else (),
        points=points.number if points else None,
        custom=tuple(it for it in cells if it not in (priority, sprint, points)),
    )


def _day(moment: datetime | None, timezone: ZoneInfo) -> date | None:
    try:
        return moment.astimezone(timezone).date() if moment else None
    except OverflowError:
        raise SourceError(Outcome.MALFORMED, f"the date {moment} is out of range") from None
