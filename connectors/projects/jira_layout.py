"""Finds the header of Jira's CSV export, whose columns vary with the site, its language and its age."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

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
                header = next(read_records(line, delimiter))
            except csv.Error:
                continue
            columns = _columns(header)
            # Key, Summary, Status and Type could head any list, so one header must be in Jira's own words.
            own = {_plain(header[i]) for field in ("key", "id", "type") for i in columns.get(field, [])} - _COMMON
            if own and {"key", "name", "status"} <= columns.keys():
                return Layout(delimiter, skip, header, columns)
    return None


def read_records(text: str, delimiter: str, skip: int = 0, strict: bool = False) -> Iterator[list[str]]:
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
