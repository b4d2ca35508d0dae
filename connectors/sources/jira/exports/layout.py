"""Finds the header of Jira's CSV export, whose columns vary with the site, its language and its age."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from connectors.projects.vocabulary import languages, means, names, plain
from connectors.sources.files.separators import delimiter_of
from connectors.text import has_han

FIELDS = (
    *("key", "id", "name", "type", "status", "category", "resolution", "resolved", "parent", "parent_name", "alias"),
    *("project", "project_lead", "project_description", "owner", "reporter", "priority", "sprint", "points"),
    *("components", "description", "labels", "versions", "flagged", "created", "start", "due", "updated"),
    "other_dates",
)
# A custom field may share a built-in one's name, so it counts only where Jira itself uses one.
_MAY_BE_CUSTOM = ("parent", "alias", "flagged", "start", "due", "sprint", "points")
_BRACKETED = re.compile(r"([^(（]+)[(（](.*)[)）]", re.DOTALL)
CORE = ("core",)
HEADER_WITHIN = 30  # lines


@dataclass(frozen=True)
class Layout:
    delimiter: str
    skip: int  # lines above the header
    header: list[str]
    columns: dict[str, list[int]]
    custom: dict[str, list[int]]  # the other custom fields, by name

    def has_own_name(self, *fields: str) -> bool:
        """Key, Summary, Status and Type could head any list, unlike Issue key."""
        found = (self.header[i] for field in fields for i in self.columns.get(field, []))
        return any(not means(name, "general", "headers") for name in found)

    @property
    def is_english(self) -> bool:
        return plain(self.header[self.columns["name"][0]]) == "summary"

    @property
    def unknown(self) -> list[int]:
        """Columns with brackets are left out: they are custom fields or links."""
        known = {i for found in self.columns.values() for i in found}
        return [i for i, name in enumerate(self.header) if i not in known and not _BRACKETED.fullmatch(name.strip())]


def find_layout(text: str, among: tuple[str, ...] = ()) -> Layout | None:
    """Of the first line that names a key, a summary and a status, in those languages or in any."""
    for skip, line in enumerate(islice(io.StringIO(text, newline=""), HEADER_WITHIN)):
        han, words = has_han(line), plain(line)
        if not any(name in words for name in names("headers", "name", han, among)):
            continue
        delimiter = delimiter_of(text[text.index(line) :])
        try:
            header = next(read_records(line, delimiter))
        except csv.Error:
            continue
        columns, custom = _columns(header, han, among or _languages_of(header))
        if {"key", "name", "status"} <= columns.keys():
            return Layout(delimiter, skip, header, columns, custom)
    return None


def read_records(text: str, delimiter: str, skip: int = 0, strict: bool = False) -> Iterator[list[str]]:
    lines = islice(io.StringIO(text, newline=""), skip, None)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _languages_of(header: list[str]) -> tuple[str, ...]:
    """A word may mean something else in another language: Principal is a parent only in some."""
    own = (it for it in languages() if any(means(name, "headers", "name", (it,)) for name in header))
    return tuple(dict.fromkeys([*CORE, "en", *own, "zh"]))


def _columns(header: list[str], han: bool, among: tuple[str, ...]) -> tuple[dict[str, list[int]], dict[str, list[int]]]:
    custom_names = [_custom_name(name) for name in header]
    positions: dict[str, list[int]] = {}
    for i, name in enumerate(header):
        positions.setdefault(plain(custom_names[i] or name), []).append(i)
    columns = {}
    for field in FIELDS:
        named = (i for name in names("headers", field, han, among) for i in positions.get(name, []))
        if found := [i for i in named if field in _MAY_BE_CUSTOM or not custom_names[i]]:
            columns[field] = found
    used = {i for found in columns.values() for i in found}
    custom: dict[str, list[int]] = {}
    for i, name in enumerate(custom_names):
        if name and i not in used:
            custom.setdefault(name, []).append(i)
    return columns, custom


def _custom_name(header: str) -> str:
    match = _BRACKETED.fullmatch(header.strip())
    return match[2].strip() if match and means(match[1], "headers", "custom") else ""
