"""Reads Jira's CSV export, whose columns vary with the site, its language and its age."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from zoneinfo import ZoneInfo

from connectors.outcomes import Outcome, SourceError
from connectors.projects.dates import Moments, read_dates
from connectors.projects.jira import KEY, Issue, categorise, standing
from connectors.projects.model import WorkItem
from connectors.projects.statuses import is_open, says_blocked
from connectors.text import TOKEN, fold

# A field's headers, the preferred one first. Chinese is in Simplified characters, which is what `fold` gives.
_HEADERS = {
    "key": "issue key, work item key, key, 问题关键字, 事务密钥, 议题索引键, 议题金钥, 议题键值, 问题键值, 关键字",
    "id": "issue id, work item id, 问题id, 事务id, 议题id",
    "name": "summary, 摘要, 概要",
    "type": "issue type, work type, work item type, type, 问题类型, 事务类型, 议题类型, 工作类型",
    "status": "status, 状态",
    "category": "status category, 状态类别",
    "resolution": "resolution, 解决结果, 解决方案, 解决方式",
    "resolved": "resolved, resolution date, 已解决",
    "parent": "parent key, parent, parent id, epic link, parent link, 父项, 父级, 父系, 史诗链接, 史诗连结",
    "parent_name": "parent summary, epic link summary, 父项摘要",
    "alias": "epic name, 史诗名称",
    "project": "project name, space name, project, space, 专案名称, 项目名称, 专案, 项目",
    "project_lead": "project lead, space owner, space lead, 专案负责人, 项目主管",
    "project_description": "project description, space description, 专案描述, 项目描述",
    "owner": "assignee, 经办人, 受托人, 负责人",
    "description": "description, 描述, 说明",
    "labels": "labels, 标签",
    "versions": "fix versions, fix version/s, fix version, 修复的版本, 修复版本, 修正版本",
    "flagged": "flagged, 已标记",
    "created": "created, 已建立, 建立日期, 已创建, 创建日期",
    "start": "start date, target start, 开始日期",
    "due": "due date, due, target end, 到期日, 截止日期",
    "updated": "updated, 已更新, 更新日期",
}
_DATES = ("created", "start", "due", "updated")
_CUSTOM = re.compile(r"(?:custom field|自定义字段|自订栏位)\s*\((.*)\)")
_COMMON = {"key", "type", "关键字", "工作类型"}
HEADER_WITHIN = 30  # lines


@dataclass(frozen=True)
class Layout:
    delimiter: str
    skip: int  # lines above the header
    header: list[str]
    columns: dict[str, list[int]]


def find_layout(text: str) -> Layout | None:
    """None unless the text starts as a Jira export does."""
    for skip, line in enumerate(islice(io.StringIO(text, newline=""), HEADER_WITHIN)):
        if not re.search("summary|摘要|概要", line, re.IGNORECASE):
            continue
        for delimiter in ",;\t|":
            try:
                header = next(_reader(line, delimiter))
            except csv.Error:
                continue
            columns = _columns(header)
            # Key, Summary, Status and Type could head any list, so one header must be in Jira's own words.
            own = {_plain(header[i]) for field in ("key", "id", "type") for i in columns.get(field, [])} - _COMMON
            if own and {"key", "name", "status"} <= columns.keys():
                return Layout(delimiter, skip, header, columns)
    return None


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
        records.extend(_reader(text, layout.delimiter, layout.skip + 1, strict=True))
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
        id=_as_id(row.first("id")),
        parent=_as_id(row.first("parent")),
        parent_name=row.first("parent_name"),
        alias=row.first("alias"),
        project_lead=row.first("project_lead"),
        project_description=row.first("project_description"),
        updated=updated or datetime.min,
    )


def _as_id(text: str) -> str:
    """Undoes what a spreadsheet does to a number, such as 10,001 or 10001.0. Other text is kept."""
    digits = re.sub(r"[,.\s']", "", re.sub(r"[.,]00?$", "", text))
    return fold(digits) if digits.isdecimal() else text


def _reader(text: str, delimiter: str, skip: int = 0, strict: bool = False) -> Iterator[list[str]]:
    lines = islice(io.StringIO(text, newline=""), skip, None)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _columns(header: list[str]) -> dict[str, list[int]]:
    positions: dict[str, list[int]] = {}
    for index, name in enumerate(header):
        positions.setdefault(_plain(name), []).append(index)
    # A custom field may share a built-in one's name, so it counts only where Jira itself uses one.
    columns = {}
    for field, names in _HEADERS.items():
        spellings = dict.fromkeys(map(_plain, names.split(",")))
        custom = field in ("parent", "alias", "flagged", "start", "due")
        found = [i for name in spellings for i in positions.get(name, []) if custom or not _is_custom(header[i])]
        if found:
            columns[field] = found
    return columns


def _is_custom(header: str) -> bool:
    return bool(_CUSTOM.fullmatch(fold(header).strip()))


def _plain(header: str) -> str:
    return "".join(TOKEN.findall(_CUSTOM.sub(r"\1", fold(header))))
