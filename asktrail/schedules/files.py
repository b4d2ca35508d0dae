"""A schedule's result as a Markdown, CSV or JSON file."""

import json
import re
import uuid
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from agent.answer.answer import Answer
from agent.language.wording.voice import Voice, source_line, written
from agent.results import Rows
from asktrail.schedules.changes import labelled
from asktrail.schedules.findings import findings_of, steps_used
from audit.spreadsheet import csv_line

_MARKUP = re.compile(r"[\\`*<>|&~]|\](?=[(:\[])|(?<!\w)_|_(?!\w)|^[#+=-]|(?<=^\d)\.(?= )")


@dataclass(frozen=True)
class Report:
    name: str
    time: datetime  # in the workspace's zone
    asked: str
    answer: Answer
    changes: list[str]

    @property
    def tables(self) -> list[Rows]:
        return [step.result.data for step in steps_used(self.answer) if isinstance(step.result.data, Rows)]

    def as_text(self, suffix: str) -> str:
        return {".md": _markdown, ".csv": _csv, ".json": _json}[suffix.lower()](self)


def replace_file(path: Path, text: str) -> None:
    """A reader finds the old file or the new one, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        # Without the mark, spreadsheets misread a CSV's Chinese.
        encoding = "utf-8-sig" if path.suffix.lower() == ".csv" else "utf-8"
        scratch.write_text(text, encoding, errors="replace", newline="")
        if path.exists():
            scratch.chmod(path.stat().st_mode)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def _markdown(report: Report) -> str:
    answer, say = report.answer, Voice(report.answer.language)
    blocks = [f"# {_escaped(report.name)}", f"{report.time:%Y-%m-%d %H:%M %Z} · {_escaped(report.asked)}"]
    blocks += map(_escaped, answer.findings.splitlines())
    if report.changes:
        blocks += [f"## {say('schedule_changes')}", "\n".join(f"- {_escaped(line)}" for line in report.changes)]
    blocks += [_table(rows) for rows in report.tables if len(rows.rows) > 1]
    blocks += map(_escaped, [*answer.remarks, *answer.shortfalls])
    sources = [source_line(n, cited, say, report.time.tzinfo) for n, cited in answer.sources]
    blocks.append("\n".join(f"- {_escaped(line)}" for line in [*sources, f"run {answer.run_id}"]))
    return "\n\n".join(filter(None, blocks)) + "\n"


def _table(rows: Rows) -> str:
    cells = [["" if cell is None else str(cell) for cell in row] for row in rows.rows]
    if scope := rows.scope:
        for shown, row in zip(cells, rows.rows, strict=True):
            shown[-1] = shown[-1] and written(row[-1], scope.style)
    lines = ["| " + " | ".join(map(_escaped, row)) + " |" for row in [list(rows.columns), *cells]]
    lines.insert(1, "|" + "---|" * len(rows.columns))
    return "\n".join(lines)


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def _csv(report: Report) -> str:
    if len(steps_used(report.answer)) == 1 and report.tables:
        lines = [list(report.tables[0].columns), *report.tables[0].rows]
    else:
        lines = [["label", "value"], *(list(pair) for it in findings_of(report.answer) for pair in labelled(it))]
    return "".join(map(csv_line, lines))


def _json(report: Report) -> str:
    tables = [{"columns": rows.columns, "rows": rows.rows, "truncated": rows.truncated} for rows in report.tables]
    heading = {"schedule": report.name, "time": report.time.isoformat(timespec="seconds")}
    content = {"answer": report.answer.as_json(), "changes": report.changes, "tables": tables}
    return json.dumps(heading | content, ensure_ascii=False, default=str, indent=2) + "\n"
