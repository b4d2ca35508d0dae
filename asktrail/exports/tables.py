"""Lays out the results that an answer rests on as tables."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from agent.language.wording.voice import Voice, sentence
from agent.tools.observations import ITEM_NAME_CHARS
from asktrail.exports.sheet import Sheet
from asktrail.review.story import Step, Story
from audit.trail.records import Column, Observed, Seen, Shown

PROJECT_FIELDS = ("name", "key", "status", "owner", "due", "updated", "done", "total", "overdue", "blocked")
ITEM_FIELDS = ("key", "name", "status", "owner", "due")
ITEM_LISTS = ("open_items", "overdue_items", "blocked_items")


def exported_steps(story: Story) -> list[Step]:
    """Those that the answer shows, and then those that it only cites. Empty if there is nothing to export."""
    if not (stop := story.stop):
        return []
    shown = [it.step for it in stop.results]
    cited = [*(it.step for part in stop.parts for it in part.pieces), *(it.step for it in stop.sources)]
    steps = (story.steps[n] for n in dict.fromkeys([*shown, *cited]) if n in story.steps)
    return [it for it in steps if it.seen.outcome == "ok" and _holds_table(it.seen.result)]


def top_of(step: Step, story: Story) -> int | None:
    """How many rows were asked for, where the query gave more."""
    tops = [it.layout.top if it.layout else 0 for it in _shown(step, story)]
    return max(tops) if tops and all(tops) else None


def is_whole(seen: Seen, top: int | None) -> bool:
    """Whether the trail holds all that is to be exported."""
    if seen.documents:  # a search has no whole, so what is exported is what the answer cites
        return True
    if seen.projects:
        return not seen.truncated and all(map(_lists_every_item, seen.projects))
    return not seen.truncated or (top is not None and top <= len(rows_in(seen)))


def rows_in(seen: Seen) -> Sequence[Sequence[Any]]:
    return seen.rows if isinstance(seen.rows, Sequence) else ()


def sheets_of(step: Step, seen: Observed, story: Story, say: Voice) -> Iterator[Sheet]:
    """`seen` is the step's own result, or the one that it gave when it was run again."""
    result = seen.result
    if result.documents:
        yield _passages(step, story, say)
    elif result.projects:
        yield from (replace(it, sources=seen.sources) for it in _projects(result.projects, say) if it.rows)
    elif result.expression:
        yield _named("calculation", ("expression", "value"), [[result.expression, result.value]], say)
    else:
        yield _rows(step, seen, story, say)


def _holds_table(seen: Seen) -> bool:
    is_query = bool(seen.columns) and not seen.table  # a table's description has columns too
    return bool(is_query or seen.documents or seen.projects or seen.expression)


def _shown(step: Step, story: Story) -> list[Shown]:
    return [it for it in story.stop.results if it.step == step.n] if story.stop else []


def _rows(step: Step, seen: Observed, story: Story, say: Voice) -> Sheet:
    result, shown = seen.result, _shown(step, story)
    columns = list(seen.layout.columns) if seen.layout else []
    if len(columns) != len(result.columns):  # an earlier release recorded only their names
        columns = [Column(it) for it in result.columns]
    rows = rows_in(result)[: top_of(step, story)]
    if units := next((it.units for it in columns if it.units), ()):
        columns.append(Column(say("column_unit")))
        rows = [
            [*row, say("fraction") if unit == "%" else unit or None] for row, unit in zip(rows, units, strict=False)
        ]
    meaning = sentence(shown[0].meaning if shown else result.meaning)
    return Sheet(say("sheet_result"), meaning, columns, rows, seen.sources, result.sql or _own_sql(step))


def _own_sql(step: Step) -> str:
    return str(step.call.arguments.get("sql", ""))


def _passages(step: Step, story: Story, say: Voice) -> Sheet:
    found = [(it, passage) for it in step.seen.result.documents for passage in it.passages]
    pieces = [it for part in story.stop.parts for it in part.pieces] if story.stop else []
    cited = {it.row for it in pieces if it.step == step.n and it.row}
    found = [it for n, it in enumerate(found, 1) if n in cited or not cited]
    rows = [[it.title, it.document, it.date or None, at.section or None, at.page, at.text] for it, at in found]
    sheet = _named("passages", ("title", "document", "date", "section", "page", "text"), rows, say)
    sources = [it for it in step.seen.sources if it.location in {document.document for document, _ in found}]
    return replace(sheet, sources=sources, notes=[say("scanned")] * any(at.ocr for _, at in found))


def _projects(projects: Sequence[dict[str, Any]], say: Voice) -> list[Sheet]:
    items = []
    for project in projects:
        listed = [{_identity(it): it for it in project.get(name, ())} for name in ITEM_LISTS]
        still_open, overdue, blocked = listed
        for key, item in (overdue | blocked | still_open).items():
            flags = (say("yes" if key in it else "no") for it in (overdue, blocked))
            items.append([project.get("name"), *map(item.get, ITEM_FIELDS), *flags])
    return [
        _named("projects", PROJECT_FIELDS, [list(map(it.get, PROJECT_FIELDS)) for it in projects], say),
        _named("items", ("project", *ITEM_FIELDS, "overdue", "blocked"), items, say),
    ]


def _identity(item: dict[str, Any]) -> tuple[Any, Any]:
    return item.get("key"), item.get("name")


def _lists_every_item(project: dict[str, Any]) -> bool:
    is_counted = all(len(project.get(f"{it}_items", ())) == project.get(it) for it in ("overdue", "blocked"))
    names = (it.get("name", "") for name in ITEM_LISTS for it in project.get(name, ()))
    return is_counted and not project.get("more_open_items") and all(len(it) < ITEM_NAME_CHARS for it in names)


def _named(name: str, fields: Sequence[str], rows: Sequence[Sequence[Any]], say: Voice) -> Sheet:
    return Sheet(say(f"sheet_{name}"), say(f"meaning_{name}"), [Column(say(f"column_{it}")) for it in fields], rows)
