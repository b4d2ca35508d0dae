"""A run in the terminal: its steps as they happen, then the answer."""

from typing import Any
from zoneinfo import ZoneInfo

from rich.console import Console, RenderableType
from rich.status import Status
from rich.table import Table
from rich.text import Text

from agent.answer.answer import Answer
from agent.language.wording.voice import Voice, source_line, written
from agent.results import Rows
from asktrail.terminal import call_text, grid, outcome_text, plain, show
from audit.trail import Event

BAR_WIDTH = 30
MAX_ROWS = 12


class LiveSteps:
    """A spinner names what is running; each step leaves a line when it ends."""

    def __init__(self) -> None:
        self._console = Console(highlight=False)
        self._calls: dict[int, dict[str, Any]] = {}
        self.spinner = Status("", console=self._console)

    def __call__(self, event: Event) -> None:
        if event.type == "tool_called":
            self._calls[event.data["step"]] = event.data
            self.spinner.update(call_text(event.data["tool"], event.data["arguments"]))
        elif event.type == "tool_observed":
            self._console.print(step_line(self._calls[event.data["step"]], event.data))
            self.spinner.update("")

    def indexing(self, done: int, total: int) -> None:
        filled = BAR_WIDTH * done // max(total, 1)
        self.spinner.update(plain(f"Indexing documents {'━' * filled}{'┄' * (BAR_WIDTH - filled)} {done:,}/{total:,}"))


def step_line(call: dict[str, Any], seen: dict[str, Any] | None) -> Text:
    origin = "".join(f" ← [{n}]" for n in call.get("derived_from", []))
    line = plain(f"[{call['step']}] ", "dim") + call_text(call["tool"], call["arguments"]) + plain(origin, "dim")
    return line + plain("  ") + outcome_text(seen["outcome"] if seen else "no result recorded")


def show_answer(answer: Answer, zone: ZoneInfo, thread: str | None) -> None:
    say = Voice(answer.language)
    blocks: list[RenderableType] = [plain(answer.findings)] if answer.findings else []
    blocks += map(_picture, answer.listings[-2:])
    blocks += [plain("\n".join(answer.remarks), "italic")] if answer.remarks else []
    blocks += [plain("\n".join(answer.shortfalls), "yellow")] if answer.shortfalls else []
    if answer.asking:
        how = say("reply_in_thread", thread) if thread else say("reply_without_thread")
        blocks.append(plain(answer.asking, "bold") + plain(f"\n{how}", "dim"))
    footer = [source_line(n, cited, say, zone) for n, cited in answer.sources]
    footer.append(f"{answer.status} · {answer.planner} · run {answer.run_id}")
    for n, block in enumerate([*blocks, plain("\n".join(footer), "dim")]):
        if n or answer.steps:
            show()
        show(block)


def _picture(rows: Rows) -> Table:
    """Bars for one positive figure per group; otherwise the rows."""
    shown = rows.rows[:MAX_ROWS]
    values = [row[-1] for row in shown]
    if rows.scope and all(isinstance(value, int | float) and value >= 0 for value in values) and max(values):
        table = Table.grid(padding=(0, 2))
        table.add_column(overflow="fold")
        table.add_column(justify="right")
        for row in shown:
            bar = plain("█" * round(BAR_WIDTH * row[-1] / max(values)), "cyan")
            label = " / ".join("–" if cell is None else str(cell) for cell in row[:-1])
            table.add_row(plain(f"  {label}"), plain(written(row[-1], rows.scope.style)), bar)
    else:
        table = grid(rows.columns, shown)
    if rows.total > len(shown):
        table.add_row(plain(f"  … +{rows.total - len(shown):,}", "dim"))
    return table
