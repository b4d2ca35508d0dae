"""A run in the terminal: its steps as they happen, then the answer."""

from collections.abc import Iterator, Sequence
from datetime import tzinfo

from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.status import Status
from rich.table import Table
from rich.text import Text

from agent.answer.answer import Answer, laid_out
from agent.language.figures import is_number
from agent.language.wording.voice import Voice
from agent.results import Citation
from asktrail.cli.terminal import call_text, grid, outcome_text, plain, show
from audit.trail.records import Called, Observed, Part, Shown, read
from audit.trail.writer import Event

BAR_WIDTH = 30


class LiveSteps:
    """A spinner names what is running; each step leaves a line when it ends."""

    def __init__(self) -> None:
        self._console = Console(highlight=False)
        self._calls: dict[int, Called] = {}
        self.spinner = Status("", console=self._console)

    def __call__(self, event: Event) -> None:
        match read(event) if event.type in (Called.event, Observed.event) else None:
            case Called() as call:
                self._calls[call.step] = call
                self.spinner.update(call_text(call.tool, call.arguments))
            case Observed() as seen:
                self._console.print(step_line(self._calls[seen.step], seen.outcome))
                self.spinner.update("")

    def indexing(self, done: int, total: int) -> None:
        filled = BAR_WIDTH * done // max(total, 1)
        self.spinner.update(plain(f"Reading files {'━' * filled}{'┄' * (BAR_WIDTH - filled)} {done:,}/{total:,}"))


def step_line(call: Called, outcome: str) -> Text:
    origin = "".join(f" ← [{n}]" for n in call.derived_from)
    line = plain(f"[{call.step}] ", "dim") + call_text(call.tool, call.arguments) + plain(origin, "dim")
    return line + plain("  ") + outcome_text(outcome or "no result recorded")


def show_answer(answer: Answer, zone: tzinfo, thread: str | None) -> None:
    say = Voice(answer.language)
    blocks = list(drawn(answer.parts, answer.results))
    blocks += [plain("\n".join(answer.remarks), "italic")] if answer.remarks else []
    blocks += [plain("\n".join(answer.shortfalls), "yellow")] if answer.shortfalls else []
    if proposal := answer.proposal:
        how = "".join(f"\nasktrail action {it} {proposal.id}" for it in ("approve", "reject") if proposal.id)
        blocks.append(plain(proposal.text) + plain(how, "dim"))
    if answer.asking:
        how = say("reply_in_thread", thread) if thread else say("reply_without_thread")
        blocks.append(plain(answer.asking, "bold") + plain(f"\n{how}", "dim"))
    footer = [source_line(n, cited, say, zone) for n, cited in answer.sources]
    footer.append(f"{answer.status} · {answer.account.planner} · run {answer.run_id}")
    for n, block in enumerate([*blocks, plain("\n".join(footer), "dim")]):
        if n or answer.steps:
            show()
        show(block)


def drawn(parts: Sequence[Part], results: Sequence[Shown]) -> Iterator[RenderableType]:
    """The lines that belong together, and each result under its title."""
    lines: list[Text] = []
    for part, shown in laid_out(parts, results):
        if lines and (shown or (part.basis and lines[-1].style != "dim")):
            yield Group(*lines)
            lines = []
        if shown:
            more = [plain(f"  {shown.more}", "dim")] if shown.more else []
            yield Group(plain(part.text, "dim"), Padding(_picture(shown), (0, 2), expand=False), *more)
        else:
            lines.append(plain(part.text, "dim" if part.basis else "italic" if part.reading else ""))
    if lines:
        yield Group(*lines)


def source_line(step: int, cited: Citation, say: Voice, zone: tzinfo | None) -> str:
    retrieved = say("retrieved", f"{cited.retrieved_at.astimezone(zone):%Y-%m-%d %H:%M %Z}")
    return f"[{step}] {cited.source}: {cited.location}, {retrieved}"


def _picture(shown: Shown) -> Table:
    """Bars for one positive figure per group; otherwise the rows."""
    values = [row[-1] for row in shown.rows]
    if not (shown.chart and all(is_number(it) and it >= 0 for it in values) and max(values)):
        table = grid(shown.headers, shown.cells)
        for n, column in enumerate(table.columns):
            column.justify = "right" if any(is_number(row[n]) for row in shown.rows) else "left"
        return table
    table = Table.grid(padding=(0, 2))
    table.add_column(overflow="fold")
    table.add_column(justify="right")
    for value, (*labels, figure) in zip(values, shown.cells, strict=True):
        table.add_row(
            plain(" / ".join(labels)), plain(figure), plain("█" * round(BAR_WIDTH * value / max(values)), "cyan")
        )
    return table
