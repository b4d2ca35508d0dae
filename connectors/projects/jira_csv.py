"""Reads the issues in Jira's CSV export."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from zoneinfo import ZoneInfo

from connectors.outcomes import Outcome, SourceError
from connectors.projects.dates import Moments, read_dates
from connectors.projects.jira import KEY, Issue, categorise, standing
from connectors.projects.jira_layout import Layout, find_layout, read_records
from connectors.projects.model import WorkItem
from connectors.projects.statuses import is_open, says_blocked
from connectors.text import fold

_DATES = ("created", "start", "due", "updated")
_SCIENTIFIC = re.compile(r"([1-9])[.,]?([0-9]*)E\+([0-9]{1,2})", re.IGNORECASE)


def read_issues(text: str, order: str | None, timezone: ZoneInfo) -> tuple[list[Issue], list[str]]:
    """The issues, and what is in doubt about them."""
    layout = find_layout(text)
    if layout is None:
        raise SourceError(Outcome.MALFORMED, "its header can't be read; set the source's `encoding`")
    doubts: list[str] = []
    rows = list(_rows(text, layout, doubts))
    dated = [(row, row.first(field)) for row in rows for field in _DATES if row.first(field).strip("-–")]
    moments = read_dates((value for _, value in dated), order, timezone)
    if unread := [(row, value) for row, value in dated if value not in moments]:
        row, value = unread[0]
        doubts.append(f"{len(unread)} of its dates can't be read, such as {value[:40]!r} in {row.first('key')}")
    issues = [_issue(row, moments) for row in rows]
    if not layout.columns.keys() & {"category", "resolution", "resolved"}:
        unknown = dict.fromkeys(it.item.status[:40] for it in issues if not categorise(it.item.status, "", ""))
        if unknown:
            names = ", ".join(map(repr, islice(unknown, 5)))
            doubts.append(f"the status {names} may or may not mean done; export the Status Category column too")
    if "id" not in layout.columns and any(it.parent.isdecimal() and not it.parent_name for it in issues):
        doubts.append("its parents are given by id, so children can't be counted; export the Issue id column too")
    if rounded := [row for row in rows if any(_is_rounded(row.first(field)) for field in ("id", "parent"))]:
        doubts.append(
            f"a spreadsheet has rounded the ids in {len(rounded)} of its rows, such as {rounded[0].first('key')}, so"
            " children may be miscounted; export it again"
        )
    return issues, doubts


@dataclass(frozen=True)
class _Row:
    values: dict[str, list[str]]

    def all(self, field: str) -> list[str]:
        return self.values.get(field, [])

    def first(self, field: str) -> str:
        return next(iter(self.all(field)), "")


def _rows(text: str, layout: Layout, doubts: list[str]) -> Iterator[_Row]:
    first = layout.skip + 2  # as a spreadsheet numbers rows
    records: list[list[str]] = []
    try:
        records.extend(read_records(text, layout.delimiter, layout.skip + 1, strict=True))
    except csv.Error:
        reason = f"row {first + len(records)} is cut off or has a stray quotation mark"
        raise SourceError(Outcome.MALFORMED, reason) from None
    last = None if text.endswith(("\n", "\r")) else first + len(records) - 1
    needed = max(index for indexes in layout.columns.values() for index in indexes)
    header = [cell.strip() for cell in layout.header]
    odd = []
    for number, raw in enumerate(records, first):
        cells = [cell.strip() for cell in raw]
        if cells == header:  # exports joined end to end
            continue
        # Some programs drop a row's trailing blanks, but a short last row with no line end was cut off.
        cut_off = number == last and len(cells) < len(header)
        whole = not any(cells[len(header) :]) and not cut_off
        cells += [""] * (needed + 1 - len(cells))
        row = _Row({field: [cells[i] for i in found if cells[i]] for field, found in layout.columns.items()})
        if whole and KEY.fullmatch(row.first("key")) and row.first("status"):
            yield row
        elif sum(map(bool, cells)) > 1 or KEY.fullmatch(row.first("key")):
            odd.append(number)  # neither a blank row nor a footnote
    if odd:
        doubts.append(f"{len(odd)} of its rows can't be read as issues and are left out, the first being row {odd[0]}")


def _issue(row: _Row, moments: Moments) -> Issue:
    created, start, due, updated = (moments.get(row.first(field)) for field in _DATES)
    resolved = bool(row.first("resolved"))
    status, category = standing(row.first("status"), row.first("category"), row.first("resolution"), resolved)
    labels = tuple(dict.fromkeys(label for cell in row.all("labels") for label in re.split(r"\s*[,;]\s*", cell)))
    flagged = fold(row.first("flagged")) not in ("", "no", "false", "0", "none", "否")
    item = WorkItem(
        key=row.first("key").upper(),
        name=row.first("name"),
        type=row.first("type"),
        status=status,
        category=category,
        project=row.first("project"),
        owner="" if row.first("owner").lower() == "unassigned" else row.first("owner"),
        description=row.first("description"),
        labels=labels,
        versions=tuple(dict.fromkeys(row.all("versions"))),
        blocked=is_open(category) and (flagged or says_blocked(status, *labels)),
        created=created and created.date(),
        start=start and start.date(),
        due=due and due.date(),
        updated=updated and updated.date(),
    )
    return Issue(
        item,
        id="" if _is_rounded(row.first("id")) else _as_id(row.first("id")),
        parent=_as_id(row.first("parent")),
        parent_name=row.first("parent_name"),
        alias=row.first("alias"),
        project_lead=row.first("project_lead"),
        project_description=row.first("project_description"),
        updated=updated or datetime.min,
    )


def _is_rounded(text: str) -> bool:
    """1.01E+02 still has every digit of 101, but 1.01E+04 could be any of a hundred ids."""
    match = _SCIENTIFIC.fullmatch(text)
    return match is not None and len(match[2]) < int(match[3])


def _as_id(text: str) -> str:
    """Undoes what a spreadsheet does to a number, such as 10,001, 10001.0 or 1.01E+02. Other text is kept."""
    if (match := _SCIENTIFIC.fullmatch(text)) and not _is_rounded(text):
        return (match[1] + match[2])[: int(match[3]) + 1]
    digits = re.sub(r"[,.\s']", "", re.sub(r"[.,]00?$", "", text))
    return fold(digits) if digits.isdecimal() else text
