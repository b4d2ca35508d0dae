"""A schedule's result as a Markdown, CSV or JSON file."""

import json
import re
import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from agent.answer.answer import Answer, laid_out
from agent.results import Rows
from asktrail.cli.answer_view import source_line
from asktrail.schedules.checks.changes import labelled
from asktrail.schedules.checks.findings import findings_of, steps_used
from asktrail.schedules.wording import voice
from audit.safe_csv import csv_line
from audit.safe_text import inert
from config.settings import Settings

_MARKUP = re.compile(r"[\\`*<>|&~]|\](?=[(\[]|:.)|(?<!\w)_|_(?!\w)|^[#+=-]|(?<=^\d)\.(?= )")


@dataclass(frozen=True)
class Report:
    name: str
    time: datetime  # in the workspace's zone
    asked: str
    answer: Answer
    changes: list[str]
    is_fixed: bool  # a query that was written beforehand

    @property
    def tables(self) -> list[Rows]:
        return [step.result.data for step in steps_used(self.answer) if isinstance(step.result.data, Rows)]

    @property
    def whole(self) -> Rows | None:
        """A fixed query's result, of which its answer shows only the first rows."""
        return self.tables[0] if self.is_fixed and self.tables else None

    def as_text(self, suffix: str) -> str:
        return {".md": _markdown, ".csv": _csv, ".json": _json}[suffix.lower()](self)


def shared_files(settings: Settings, folder: Path) -> dict[Path, list[str]]:
    """Each file that several schedules write, with their names."""
    writers = defaultdict(list)
    for name, schedule in settings.schedules.items():
        for path in dict.fromkeys(schedule.files(folder)):
            writers[path].append(name)
    return {path: names for path, names in writers.items() if len(names) > 1}


def clashes(settings: Settings, folder: Path) -> list[str]:
    return [
        f"{' and '.join(names)} share the file {path.name}, so each replaces the other's report; give each its own"
        for path, names in shared_files(settings, folder).items()
    ]


def replace_file(path: Path, text: str) -> None:
    """A reader finds the old file or the new one, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        # Without the mark, spreadsheets misread a CSV's Chinese.
        encoding = "utf-8-sig" if path.suffix.lower() == ".csv" else "utf-8"
        scratch.write_text(inert(text), encoding, errors="replace", newline="")
        if path.exists():
            scratch.chmod(path.stat().st_mode)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def _markdown(report: Report) -> str:
    answer, say = report.answer, voice(report.answer.language)
    blocks = [f"# {_escaped(report.name)}", f"{report.time:%Y-%m-%d %H:%M %Z} · {_escaped(report.asked)}"]
    if report.changes:
        blocks += [f"## {say('schedule_changes')}", "\n".join(f"- {_escaped(line)}" for line in report.changes)]
        blocks.append(f"## {say('schedule_answer')}")
    blocks += _parts(report)
    blocks += map(_escaped, [*answer.remarks, *answer.shortfalls])
    sources = [source_line(n, cited, say, report.time.tzinfo) for n, cited in answer.sources]
    blocks.append("\n".join(f"- {_escaped(line)}" for line in [*sources, f"run {answer.run_id}"]))
    return "\n\n".join(filter(None, blocks)) + "\n"


def _parts(report: Report) -> Iterator[str]:
    for part, shown in laid_out(report.answer.parts, report.answer.results):
        yield f"*{_escaped(part.text)}*" if part.reading else _escaped(part.text)
        if shown and (whole := report.whole):
            yield _table(whole.columns, [["" if it is None else str(it) for it in row] for row in whole.rows])
        elif shown:
            yield from (_table(shown.headers, shown.cells), _escaped(shown.more))


def _table(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(map(_escaped, row)) + " |" for row in [headers, *rows]]
    lines.insert(1, "|" + "---|" * len(headers))
    return "\n".join(lines)


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def _csv(report: Report) -> str:
    findings = findings_of(report.answer)
    # A table's headings would not say which periods it compares.
    if len(steps_used(report.answer)) == 1 and report.tables and not any(it.is_derived for it in findings):
        lines = [list(report.tables[0].columns), *report.tables[0].rows]
    else:
        lines = [["label", "value"], *(list(pair) for it in findings for pair in labelled(it))]
    return "".join(map(csv_line, lines))


def _json(report: Report) -> str:
    tables = [{"columns": rows.columns, "rows": rows.rows, "truncated": rows.truncated} for rows in report.tables]
    heading = {"schedule": report.name, "time": report.time.isoformat(timespec="seconds")}
    content = {"answer": report.answer.as_json(), "changes": report.changes, "tables": tables}
    return json.dumps(heading | content, ensure_ascii=False, default=str, indent=2) + "\n"
