"""A shown result as a chart or a table. Slack draws both itself, with the reader's fonts, so any script shows."""

import math
from collections.abc import Sequence

from agent.language.figures import is_number
from agent.language.wording.voice import Voice, sentence
from asktrail.slack.blocks import PART_BYTES, Block, File, Part, clip, size, small_print
from audit.records import Shown
from audit.spreadsheet import csv_line

TABLE_ROWS, TABLE_COLUMNS, CELL_CHARS = 20, 20, 100
CHART_POINTS, LABEL_CHARS, TITLE_CHARS = 20, 20, 50
SHOWN_CELL_CHARS = 400  # of one row, so that a wide one still fits


def picture(shown: Shown, say: Voice) -> list[Part]:
    drawn = chart(shown, say)
    return [drawn] if drawn else table(shown, say)


def chart(shown: Shown, say: Voice) -> Part | None:
    """For one figure by one group, unless a label would be cut or a row left out."""
    if not shown.chart or len(shown.headers) != 2 or not len(shown.cells) == shown.total_rows <= CHART_POINTS:
        return None
    labels, values = [label for label, _ in shown.cells], [value for _, value in shown.rows]
    if len(set(labels)) < len(labels) or any(not label or clip(label, LABEL_CHARS) != label for label in labels):
        return None
    if not all(is_number(value) and math.isfinite(value) for value in values):
        return None
    (group, measure), scale = shown.headers, 100 if shown.unit == "%" else 1
    points = [{"label": label, "value": round(value * scale, 6)} for label, value in zip(labels, values, strict=True)]
    drawing = {
        "type": shown.chart,
        "series": [{"name": clip(measure, LABEL_CHARS) or "–", "data": points}],
        "axis_config": {"categories": labels} | ({"y_label": clip(shown.unit, TITLE_CHARS)} if shown.unit else {}),
    }
    title = clip(sentence(say("chart_title", measure=measure, group=group)), TITLE_CHARS)
    figures = "\n".join(f"{label}: {clip(figure, 30)}" for label, figure in shown.cells)
    return Part({"type": "data_visualization", "title": title, "chart": drawing}, figures)


def table(shown: Shown, say: Voice) -> list[Part]:
    """With its `rows` as a file too, if anything in them had to be left out."""
    whole = [shown.headers, *shown.cells[:TABLE_ROWS]]
    chars = min(CELL_CHARS, SHOWN_CELL_CHARS // min(len(shown.headers), TABLE_COLUMNS))
    kept = [[clip(cell, chars) or "–" for cell in row[:TABLE_COLUMNS]] for row in whole]
    while len(kept) > 1 and size(_text(kept)) > PART_BYTES:
        kept.pop()
    is_cut = len(kept) <= len(shown.rows) or len(shown.headers) > TABLE_COLUMNS
    is_cut = is_cut or any(clip(cell, chars) != clip(cell, chars + 2) for row in whole for cell in row)
    aligned = [any(is_number(row[n]) for row in shown.rows[:TABLE_ROWS]) for n in range(len(kept[0]))]
    block: Block = {
        "type": "table",
        "rows": [[{"type": "raw_text", "text": cell} for cell in row] for row in kept],
        "column_settings": [{"align": "right"} if right else {"is_wrapped": True} for right in aligned],
    }
    parts = [Part(block, _text(kept))] if len(kept) > 1 else []
    return [*parts, _attached(shown, len(kept) - 1, say)] if is_cut else parts + small_print(shown.more)


def _attached(shown: Shown, drawn: int, say: Voice) -> Part:
    """The file is named for its step, since an answer may have several."""
    # Without the byte order mark, Excel misreads anything but ASCII.
    content = "\ufeff" + "".join(map(csv_line, [shown.columns, *shown.rows]))
    file: File = {"name": f"rows-{shown.step}.csv", "content": content}
    counts = {"shown": drawn, "total": f"{shown.total_rows:,}", "attached": f"{len(shown.rows):,}"}
    (note,) = small_print(
        say("first_rows_attached" if shown.total_rows > len(shown.rows) else "rows_attached", **counts)
    )
    return Part(note.block, note.text, file)


def _text(rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(" | ".join(row) for row in rows)
