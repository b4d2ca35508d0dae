"""Every value in a recorded result, with an address, and which of them a fact or a later input came from."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from agent.language.figures import is_number
from audit.trail.records import Called, Fact, Seen

# Not a part of a date, a time or a code.
NUMBER = re.compile(r"(?<![A-Za-z\d.,])(?<!\w[-/:])(\d{1,3}(?:,\d{3})+|\d+)(\.\d+)?(?![-/:.,]?\d)(\s?[%％])?")
MAX_INPUT_WORDS = 40


@dataclass(frozen=True)
class Cell:
    kind: Literal["row", "field", "passage", "calculation"]
    step: int
    group: int  # which row, project or document, from 0
    index: int  # which column, field or passage in it
    owner: str  # the row's names, the project's name or the document
    name: str  # of the column, field or section
    value: Any

    @property
    def id(self) -> str:
        return f"cell-{self.step}-{self.group}-{self.index}"

    @property
    def label(self) -> str:
        return ", ".join(filter(None, [self.owner, self.name]))


Groups = list[list[Cell]]


def labels_of(call: Called, result: Seen) -> int | None:
    """How many leading columns name a row. A run that doesn't record it had one measure, in the last column."""
    is_measured = call.tool == "query_metric" and not call.arguments.get("columns")
    return max(len(result.columns) - 1, 0) if is_measured and result.labels is None else result.labels


def cells_of(call: Called, result: Seen) -> Groups:
    """One group for each row, project or document."""
    step = call.step
    if result.documents:
        return [
            [Cell("passage", step, n, at, it.document, part.section, part.text) for at, part in enumerate(it.passages)]
            for n, it in enumerate(result.documents)
        ]
    if result.projects:
        return [
            [Cell("field", step, n, at, str(it.get("name", "")), *field) for at, field in enumerate(_fields(it))]
            for n, it in enumerate(result.projects)
        ]
    if result.expression:
        return [[Cell("calculation", step, 0, 0, "", result.expression, result.value)]]
    if isinstance(result.rows, int) or result.table:
        described = {"rows": result.rows or 0, "columns": "\n".join(result.columns)}
        return [[Cell("field", step, 0, at, result.table, *field) for at, field in enumerate(described.items())]]
    groups, labels = [], labels_of(call, result)
    for n, row in enumerate(result.rows or ()):
        names = _texts(row) if labels is None else [it for it in row[:labels] if it is not None]
        names += [it for name, kept in result.filters.items() if name not in result.columns for it in sorted(kept)]
        owner, columns = ", ".join(map(str, names)), [*result.columns, *"?" * len(row)]
        groups.append([Cell("row", step, n, at, owner, columns[at], value) for at, value in enumerate(row)])
    return groups


def cell_at(groups: Groups, row: int, column: str, value: float | None) -> Cell | None:
    """By an answer's address. None for a count of rows, and for a row that the trail doesn't hold."""
    passages = [cell for group in groups for cell in group] if _is_search(groups) else []
    if not 0 < row <= len(passages or groups):
        return None
    if passages:
        return passages[row - 1]
    named = [it for it in groups[row - 1] if column == ("value" if it.kind == "calculation" else it.name)]
    return min(named, key=lambda it: it.value != value, default=None)  # free SQL may use a name twice


def cell_of(fact: Fact, groups: Groups) -> Cell | None:
    """A fact with no address is placed only if exactly one cell has both its value and its label."""
    if fact.column:
        return cell_at(groups, fact.row, fact.column, fact.value)
    found = [cell for group in groups for cell in group if fact.value is not None and _states(cell, fact, group)]
    return found[0] if len(found) == 1 else None


def named_in(label: str, cell: Cell, row: list[Cell]) -> list[Cell] | None:
    """The cells of its row that the label spells out, such as a name and a year. None if it is another's label."""
    rest, named = label, []
    for other in row:
        if other is not cell and rest.startswith(prefix := f"{other.value}, "):
            rest = rest.removeprefix(prefix)
            named.append(other)
        elif isinstance(other.value, str):
            return None
    return named if rest == cell.name else None


def numbers_in(text: str) -> Iterator[tuple[re.Match[str], tuple[float, ...]]]:
    """Each number in a passage, with the values that it may stand for."""
    for match in NUMBER.finditer(text):
        number = float(match[1].replace(",", "") + (match[2] or ""))
        yield match, (number, number * 0.01) if match[3] else (number,)


def supplied(inputs: list[str], question: str, groups: Groups) -> dict[str, Cell]:
    """The values in a call's inputs that this result holds and the question doesn't, each with its first cell."""
    found: dict[str, Cell] = {}
    given = "\n".join(inputs)
    for cell in (cell for group in groups for cell in group):
        if cell.kind == "passage":
            values = [cell.owner] if cell.owner in inputs else [_shared_words(it, cell.value) for it in inputs]
        else:
            values = [str(cell.value)] if cell.value is not None and _holds(given, str(cell.value)) else []
        for value in values:
            if value and not _holds(question, value):
                found.setdefault(value, cell)
    return {value: cell for value, cell in found.items() if not any(value != it and _holds(it, value) for it in found)}


def _is_search(groups: Groups) -> bool:
    return next((group[0].kind == "passage" for group in groups if group), False)


def _states(cell: Cell, fact: Fact, group: list[Cell]) -> bool:
    if cell.kind == "passage":
        return cell.owner == fact.label and any(fact.value in values for _, values in numbers_in(cell.value))
    if not is_number(cell.value) or cell.value != fact.value:
        return False
    return cell.label == fact.label or (cell.kind == "row" and named_in(fact.label, cell, group) is not None)


def _fields(project: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in project.items():
        yield name, "\n".join(map(_item, value)) if isinstance(value, list) else value


def _item(item: object) -> str:
    if not isinstance(item, dict):
        return str(item)
    due = f"(due {item['due']})" if item.get("due") else ""
    return " ".join(str(part) for part in (item.get("key"), item.get("name"), due) if part)


def _texts(row: Sequence[Any]) -> list[str]:
    return [value for value in row if isinstance(value, str)]


def _holds(text: str, value: str) -> bool:
    """As whole words, in scripts that have them."""
    text, value = text.casefold(), value.casefold().strip()
    pattern = rf"(?<![a-z\d])(?<!\d\.){re.escape(value)}(?![a-z\d]|\.\d)"
    return bool(value) and value in text and re.search(pattern, text) is not None


def _shared_words(given: str, text: str) -> str:
    """The longest run of the given words that stands in the text."""
    words, best = given.split()[:MAX_INPUT_WORDS], ""
    for start in range(len(words)):
        for end in range(start + 1, len(words) + 1):
            if not _holds(text, phrase := " ".join(words[start:end])):
                break
            best = max(best, phrase, key=len)
    return best if any(map(str.isalnum, best)) else ""
