"""Rows as a chart or a table. Slack draws both itself, with the reader's fonts, so any script shows."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

from agent.answer.wording import PERIODS, local_name
from agent.language.wording.voice import Voice, sentence, written
from agent.results import Rows, Style, is_number
from agent.tools.measures import AGGREGATE
from asktrail.slack.blocks import PART_BYTES, Block, File, Part, clip, paragraphs, size, small_print
from audit.spreadsheet import csv_line
from config.settings import Settings
from connectors.text import Glossary

TABLE_ROWS, TABLE_COLUMNS, CELL_CHARS = 20, 20, 100
CHART_POINTS, LABEL_CHARS, TITLE_CHARS = 20, 20, 50
SHOWN_CELL_CHARS = 400  # of one row, so that a wide one still fits


def chart(rows: Rows, say: Voice, settings: Settings) -> Part | None:
    """For one figure by one group, unless a label would be cut or a row left out."""
    scope = rows.scope
    if not scope or len(rows.columns) != 2 or rows.truncated or not 2 <= len(rows.rows) <= CHART_POINTS:
        return None
    local = partial(local_name, say.language, Glossary(settings.glossary))
    labels = [say("blank") if label is None else local(str(label)) for label, _ in rows.rows]
    if len(set(labels)) < len(labels) or any(not label or clip(label, LABEL_CHARS) != label for label in labels):
        return None
    if not all(is_number(value) and math.isfinite(value) for _, value in rows.rows):
        return None
    style, (group, measure) = scope.style, _headers(rows, say, settings)
    values = [round(value * (100 if style.percent else 1), 6) for _, value in rows.rows]
    points = [{"label": label, "value": value} for label, value in zip(labels, values, strict=True)]
    unit = "%" if style.percent else (style.prefix + style.suffix).strip()
    drawing = {
        "type": "line" if scope.order == "time" else "bar",
        "series": [{"name": clip(measure, LABEL_CHARS), "data": points}],
        "axis_config": {"categories": labels} | ({"y_label": clip(unit, TITLE_CHARS)} if unit else {}),
    }
    title = clip(sentence(say("chart_title", measure=measure, group=group)), TITLE_CHARS)
    figures = [f"{label}: {clip(written(row[1], style), 30)}" for label, row in zip(labels, rows.rows, strict=True)]
    return Part({"type": "data_visualization", "title": title, "chart": drawing}, "\n".join([title, *figures]))


def table(rows: Rows, say: Voice, settings: Settings) -> tuple[list[Part], File | None]:
    """With the rows as a file too, if anything had to be left out."""
    if not rows.rows:
        return paragraphs(say("no_result_rows")), None
    whole = [_headers(rows, say, settings), *(_cells(row, rows) for row in rows.rows[:TABLE_ROWS])]
    chars = min(CELL_CHARS, SHOWN_CELL_CHARS // min(len(rows.columns), TABLE_COLUMNS))
    shown = [[clip(cell, chars) or "–" for cell in row[:TABLE_COLUMNS]] for row in whole]
    while len(shown) > 1 and size(_text(shown)) > PART_BYTES:
        shown.pop()
    is_cut = len(shown) <= len(rows.rows) or len(rows.columns) > TABLE_COLUMNS
    is_cut = is_cut or any(clip(cell, chars) != clip(cell, chars + 2) for row in whole for cell in row)
    aligned = [any(is_number(row[n]) for row in rows.rows[:TABLE_ROWS]) for n in range(len(shown[0]))]
    block: Block = {
        "type": "table",
        "rows": [[{"type": "raw_text", "text": cell} for cell in row] for row in shown],
        "column_settings": [{"align": "right"} if right else {"is_wrapped": True} for right in aligned],
    }
    parts = [Part(block, _text(shown))] if len(shown) > 1 else []
    counts = {"shown": len(shown) - 1, "total": f"{rows.total:,}", "attached": f"{len(rows.rows):,}"}
    if not is_cut:
        return parts + (small_print(say("first_rows", **counts)) if rows.truncated else []), None
    # Without the byte order mark, Excel misreads anything but ASCII.
    content = "\ufeff" + "".join(map(csv_line, [rows.columns, *rows.rows]))
    note = small_print(say("first_rows_attached" if rows.truncated else "rows_attached", **counts))
    return parts + note, {"name": "rows.csv", "content": content}


def _headers(rows: Rows, say: Voice, settings: Settings) -> list[str]:
    """A metric's columns in words. Those of free SQL stay as the query named them."""
    if not rows.scope:
        return list(rows.columns)
    glossary, name = Glossary(settings.glossary), rows.scope.metric

    def local(*names: str) -> str:
        return local_name(say.language, glossary, *names).replace("_", " ")

    if match := AGGREGATE.fullmatch(name):
        measure = say(match[1], local(match[3] or match[2]))
    else:
        measure = local(name, *(settings.metrics[name].synonyms if name in settings.metrics else []))
    return [*(say(column) if column in PERIODS else local(column) for column in rows.columns[:-1]), measure]


def _cells(row: Sequence[Any], rows: Rows) -> list[str]:
    """Only a metric is known to be a quantity: any other whole number may be a year or a code."""
    cells = ["" if cell is None else written(cell, Style()) if isinstance(cell, float) else str(cell) for cell in row]
    return [*cells[:-1], written(row[-1], rows.scope.style)] if rows.scope and row[-1] is not None else cells


def _text(rows: list[list[str]]) -> str:
    return "\n".join(" | ".join(row) for row in rows)
