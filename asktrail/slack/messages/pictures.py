"""A shown result as a chart or a table. Slack draws both itself, with the reader's fonts, so any script shows."""

from collections.abc import Sequence
from dataclasses import replace

from agent.language.figures import is_number
from agent.language.wording.voice import Voice, sentence
from asktrail.charts.choice import chart_for
from asktrail.slack.messages.blocks import PART_BYTES, Block, File, Part, clip, size, small_print
from audit.safe_csv import csv_line
from audit.trail.records import Shown

TABLE_ROWS, TABLE_COLUMNS, CELL_CHARS = 20, 20, 100
CHART_POINTS, LABEL_CHARS, TITLE_CHARS = 20, 20, 50
SHOWN_CELL_CHARS = 400  # of one row, so that a wide one still fits


def picture(shown: Shown, say: Voice) -> list[Part]:
    """A chart of one series that holds every cell needs no table."""
    if not (described := chart_for(shown)) or not (drawn := chart(shown, say)):
        return table(shown, say)
    notes = small_print(" ".join(described.notes(say.language)))
    if described.has_every_column and len(described.series) == 1:
        return [drawn, *notes]
    return [*table(shown, say), replace(drawn, text=drawn.block["title"]), *notes]


def chart(shown: Shown, say: Voice) -> Part | None:
    """Unless a label would be cut or a row left out. Slack has no waterfall, and can't leave a gap."""
    drawn = chart_for(shown)
    if not drawn or drawn.kind == "waterfall" or drawn.has_gaps or drawn.cut or len(shown.rows) < shown.total_rows:
        return None
    labels, scale = list(drawn.categories), 100 if drawn.style.percent else 1
    names = [it.name for it in drawn.series] if drawn.series[1:] else [clip(drawn.measure, LABEL_CHARS) or "–"]
    if len(labels) > CHART_POINTS or any(not it or clip(it, LABEL_CHARS) != it for it in (*labels, *names)):
        return None
    if len(set(names)) < len(names):
        return None
    series, figures = [], []
    for name, it in zip(names, drawn.series, strict=True):
        points = [(label, point) for label, point in zip(labels, it.points, strict=True) if point]
        data = [{"label": label, "value": round(point.value * scale, 6)} for label, point in points]
        series.append({"name": name, "data": data})
        figures += [f"{name}, " * (len(names) > 1) + f"{label}: {clip(point.text, 30)}" for label, point in points]
    unit = drawn.style.unit
    drawing = {
        "type": "line" if drawn.kind == "lines" else "bar",
        "series": series,
        "axis_config": {"categories": labels} | ({"y_label": clip(unit, TITLE_CHARS)} if unit else {}),
    }
    subject = say("chart_title", measure=drawn.measure, group=drawn.by) if drawn.by else drawn.measure
    title = clip(sentence(subject), TITLE_CHARS) or "–"
    part = Part({"type": "data_visualization", "title": title, "chart": drawing}, "\n".join(figures))
    return part if size(part.text) <= PART_BYTES else None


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
