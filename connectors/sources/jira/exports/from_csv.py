"""Reads the issues in Jira's CSV export."""

import csv
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from config.sources import ReadingSettings
from connectors.outcomes import Outcome, SourceError
from connectors.projects.cells import number_in
from connectors.projects.dates import Moments, read_dates
from connectors.projects.model import Cell, WorkItem
from connectors.projects.statuses import is_open, says_blocked
from connectors.projects.vocabulary import means
from connectors.sources.files.decoding import SETTLE
from connectors.sources.jira import sprints
from connectors.sources.jira.exports.layout import Layout, find_layout, read_records
from connectors.sources.jira.exports.unknown_columns import account_for
from connectors.sources.jira.meanings import KEY, Issue, categorise, standing
from connectors.text import fold

_DATES = ("created", "start", "due", "updated")
_MAY_BE_DATE = re.compile(r"\d:\d\d|/.+/|\d{4}(?!\.)|\d-[^\W\d]+-\d")  # unlike the versions 1.2.30 and 2030.1.2
_NO_HEADER = (
    "it looks like a Jira export, but no key, summary and status were found among its headers;"
    f" export those with Jira's language set to English, or {SETTLE}"
)
_SCIENTIFIC = re.compile(r"([1-9])[.,]?([0-9]*)E\+([0-9]{1,2})", re.IGNORECASE)


def read_issues(text: str, settings: ReadingSettings, timezone: ZoneInfo) -> tuple[list[Issue], list[str]]:
    """The issues, and what is in doubt about them."""
    layout = find_layout(text)
    if layout is None:
        raise SourceError(Outcome.MALFORMED, _NO_HEADER)
    records = _records(text, layout)
    layout, doubts = account_for(layout, records)
    rows = list(_rows(records, layout, text.endswith(("\n", "\r")), doubts))
    usual = [row.first(field) for row in rows for field in _DATES]
    moments = read_dates(usual, settings.dates, timezone)

    def other_dates(texts: list[str]) -> Moments:
        """The usual dates may settle the order of a column, but a column in doubt doesn't cost the whole file."""
        for context in ([], usual):
            with suppress(SourceError):
                return read_dates([*texts, *context], settings.dates, timezone)
        return {}

    moments = other_dates([row.first("resolved") for row in rows]) | moments
    doubts += _unread("dates", rows, (*_DATES, "resolved"), lambda value: value in moments)
    doubts += _unread("story points", rows, ("points",), lambda value: number_in(value, settings.decimal) is not None)
    days: dict[str, Moments] = {}
    for name in layout.custom:
        texts = [row.custom[name] for row in rows if name in row.custom]
        days[name] = other_dates(texts) if all(map(_MAY_BE_DATE.search, texts)) else {}
    issues = [_issue(row, moments, days, settings.decimal) for row in rows]
    if unknown := _unknown_statuses(rows):
        names = ", ".join(repr(name[:40]) for name in unknown[:5])
        advice = "export it in English" if "category" in layout.columns else "export the Status Category column too"
        doubts.append(f"the status {names} may or may not mean done; {advice}")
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
    custom: dict[str, str]

    def all(self, field: str) -> list[str]:
        return self.values.get(field, [])

    def first(self, field: str) -> str:
        return next(iter(self.all(field)), "")

    def unless_blank(self, field: str) -> str:
        """Empty for a word such as Unassigned."""
        return "" if (text := self.first(field)) and means(text, "blanks", field) else text

    @property
    def progress(self) -> tuple[str, str, str, bool]:
        """All that says whether it is done."""
        resolved = bool(self.first("resolved").strip("-–"))
        return self.first("status"), self.first("category"), self.first("resolution"), resolved


def _records(text: str, layout: Layout) -> list[list[str]]:
    records: list[list[str]] = []
    try:
        records.extend(read_records(text, layout.delimiter, layout.skip + 1, strict=True))
    except csv.Error:
        reason = f"row {layout.skip + 2 + len(records)} is cut off or has a stray quotation mark"
        raise SourceError(Outcome.MALFORMED, reason) from None
    return records


def _rows(records: list[list[str]], layout: Layout, ends_line: bool, doubts: list[str]) -> Iterator[_Row]:
    first = layout.skip + 2  # as a spreadsheet numbers rows
    last = None if ends_line else first + len(records) - 1
    header = list(map(_tidied, layout.header))
    odd = []
    for number, raw in enumerate(records, first):
        cells = list(map(_tidied, raw))
        if cells == header:  # exports joined end to end
            continue
        # Some programs drop a row's trailing blanks, but a short last row with no line end was cut off.
        cut_off = number == last and len(cells) < len(header)
        whole = not any(cells[len(header) :]) and not cut_off
        cells += [""] * (len(header) - len(cells))
        values, custom = (
            {field: filled for field, found in columns.items() if (filled := [cells[i] for i in found if cells[i]])}
            for columns in (layout.columns, layout.custom)
        )
        row = _Row(values, {name: ", ".join(dict.fromkeys(texts)) for name, texts in custom.items()})
        if whole and KEY.fullmatch(row.first("key")) and row.first("status"):
            yield row
        elif sum(map(bool, cells)) > 1 or KEY.fullmatch(row.first("key")):
            odd.append(number)  # neither a blank row nor a footnote
    if odd:
        doubts.append(f"{len(odd)} of its rows can't be read as issues and are left out, the first being row {odd[0]}")


def _tidied(cell: str) -> str:
    return cell.replace("\u00a0", " ").strip()


def _unread(what: str, rows: list[_Row], fields: tuple[str, ...], is_read: Callable[[str], bool]) -> list[str]:
    filled = ((row.first("key"), row.first(field)) for row in rows for field in fields)
    unread = [(key, value) for key, value in filled if value.strip("-–") and not is_read(value)]
    return [f"{len(unread)} of its {what} can't be read, such as {value[:40]!r} in {key}" for key, value in unread[:1]]


def _unknown_statuses(rows: list[_Row]) -> list[str]:
    """Having no resolution shows that an issue is open only in a file where the finished ones all have one."""
    finished = [row for row in rows if not is_open(categorise(*row.progress) or "to_do")]
    if finished and all(categorise("", "", *row.progress[2:]) for row in finished):
        return []
    return list(dict.fromkeys(row.first("status") for row in rows if not categorise(*row.progress)))


def _issue(row: _Row, moments: Moments, days: dict[str, Moments], decimal: str | None) -> Issue:
    created, start, due, updated, resolved = (moments.get(row.first(field)) for field in (*_DATES, "resolved"))
    status, category = standing(*row.progress)
    labels = tuple(dict.fromkeys(label for cell in row.all("labels") for label in re.split(r"\s*[,;]\s*", cell)))
    flagged = bool(row.unless_blank("flagged"))
    item = WorkItem(
        key=row.first("key").upper(),
        name=row.first("name"),
        type=row.first("type"),
        status=status,
        category=category,
        project=row.first("project"),
        owner=row.unless_blank("owner"),
        description=row.first("description"),
        labels=labels,
        versions=tuple(dict.fromkeys(row.all("versions"))),
        blocked=is_open(category) and (flagged or says_blocked(status, *labels)),
        created=created and created.date(),
        start=start and start.date(),
        due=due and due.date(),
        updated=updated and updated.date(),
        tracker="jira",
        priority=row.first("priority"),
        sprints=sprints.by_name(row.all("sprint")),
        points=number_in(row.first("points"), decimal),
        resolved=resolved and resolved.date(),
        reporter=row.first("reporter"),
        components=tuple(dict.fromkeys(row.all("components"))),
        custom=tuple(
            Cell(name, text, number_in(text, decimal), days[name][text].date() if text in days[name] else None)
            for name, text in row.custom.items()
        ),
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
