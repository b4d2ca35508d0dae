"""A recorded run in the terminal."""

from collections.abc import Iterator, Sequence
from zoneinfo import ZoneInfo

from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text

from agent.language.figures import is_number
from asktrail.actions.wording import change_in_words, voice
from asktrail.cli.answer_view import drawn
from asktrail.cli.terminal import call_text, grid, outcome_text, plain, show
from asktrail.review.cells import Cell
from asktrail.review.story import Moment, Step, Story
from asktrail.review.words import english as words
from audit.queries.runs import RunSummary
from audit.trail.records import ActionChanged, Check, Delivery, Feedback, ModelCall, Stopped

FIRST_ROWS = 8
FIRST_DOCUMENTS = 2
LISTED_FACTS = 40
QUOTE_CHARS = 300
USED = "bold green"


def show_story(
    story: Story, run: RunSummary | None, thread: Sequence[RunSummary], edited: Sequence[int], zone: ZoneInfo
) -> None:
    """A run whose start is missing has no summary."""
    asked, status = story.asked, run.status if run else ""
    when = f"{story.time.astimezone(zone):%Y-%m-%d %H:%M:%S %Z}"
    about = [asked.asker or "no asker", asked.front_door, when, f"as of {asked.today}" if asked.today else ""]
    show(plain(asked.question, "bold"))
    show(plain(" · ".join(filter(None, [*about, f"thread {asked.thread}" if asked.thread else ""])), "dim"))
    for it in thread:
        if it.run_id != story.run_id:
            when = "earlier" if it.time < story.time else "later"
            show(plain(f"{when} in the thread: {it.run_id[:8]}  {' '.join(it.question.split())[:200]}", "dim"))
    warnings = [*map(words.damage, story.damage), *([words.edited(edited)] if edited else [])]
    warnings += [words.narrowed(asked.only)] if asked.only is not None else []
    for line in [*warnings, *(words.refusals(run, story) if run else ())]:
        show(plain(line, "yellow"))
    used = story.stated | story.inputs
    for moment in story.timeline:
        show()
        for part in _told(moment, story, used):
            show(part)
    if not story.stop:
        show(plain(f"\n{status} · run {story.run_id}\n{words.named('unstopped', status, '')}", "yellow"))


def answer_lines(stop: Stopped) -> Iterator[RenderableType]:
    if not stop.has_parts:
        yield _indented(plain(stop.text))
        return
    yield from map(_indented, drawn(stop.parts, stop.results))
    closing = ((stop.remarks, "italic"), (stop.shortfalls, "yellow"), ([stop.asking], "bold"))
    yield from (_indented(plain(line, style)) for lines, style in closing for line in lines if line)
    yield from [_indented(plain(stop.proposal.text))] if stop.proposal else []


def _told(moment: Moment, story: Story, used: set[str]) -> Iterator[RenderableType]:
    match moment.what:
        case Step() as step:
            outcome = outcome_text(step.seen.outcome or "no result recorded")
            yield plain(f"[{step.n}] ", "dim") + call_text(step.call.tool, step.call.arguments) + plain("  ") + outcome
            yield from map(_indented, _step(step, used, story.cited))
        case ModelCall() as call:
            yield plain(f"model {call.model}: {words.model_use(call)}, {words.duration(call.ms / 1000)}", "dim")
        case Check(passed=True) as check:
            passed = ", ".join(check.checks)
            yield plain(f"checks passed: {passed}" if passed else "no model's wording to check", "green")
        case Check() as check:
            yield plain("checks failed on this draft:", "red")
            yield _indented(plain(f"“{check.draft}”", "dim"))
            yield from (_indented(plain(f"{name}: {it}")) for name, faults in check.checks.items() for it in faults)
        case Stopped() as stop:
            yield from _answer(stop, story)
        case Delivery() as sent:
            yield plain(": ".join(words.delivery(sent)), "yellow" if sent.state in ("failed", "unknown") else "")
        case ActionChanged() as change:
            yield plain(": ".join(filter(None, change_in_words(change, voice("en")))))
            yield from (_indented(plain(it, "italic")) for it in (change.title, change.text, change.url) if it)
        case Feedback() as feedback:
            yield plain(f"Feedback from {feedback.asker}: thumbs {feedback.verdict}")
            yield from [_indented(plain(f"“{feedback.comment}”", "italic"))] if feedback.comment else []


def _step(step: Step, used: set[str], cited: set[str]) -> Iterator[RenderableType]:
    result = step.seen.result
    for origin in step.origins:
        values = [f"“{value}” from [{origin.step}], {words.cell(cell)}" for value, cell in origin.values.items()]
        yield plain(f"← {'; '.join(values) or f'from [{origin.step}]'}", "magenta")
    if len(sql := words.shown(step.call.arguments.get("sql", ""))) > 200:  # the line above cuts it
        yield plain(sql, "dim")
    yield from [plain(result.meaning)] if result.meaning else []
    yield from (plain(f"{name} = {formula}", "dim") for name, formula in result.formulas.items())
    yield from [plain(result.sql, "dim")] if result.sql else []
    if result.documents:
        yield from _quotes(step, used, cited)
    elif step.cells and step.cells[0].kind == "row":
        yield from _rows(step, used)
    elif result.columns and not step.cells:
        yield plain("No rows.")
    else:
        for group in step.groups:
            yield Text(" · ").join(plain(f"{it.name}: ", "dim") + _value(it, step, used) for it in group)
    yield from (plain(line, "yellow") for line in words.caveats(step))
    read = [] if result.documents else [f"{it.source}: {it.location}" for it in step.seen.sources]
    looked = [f"looked in {', '.join(step.seen.reached)}"] if step.seen.reached else []
    if footer := [*(read or looked), *words.extent(step)]:
        yield plain(" · ".join(footer), "dim")


def _rows(step: Step, used: set[str]) -> Iterator[RenderableType]:
    width = max(step.groups, key=len)
    rows = [row for n, row in enumerate(step.groups) if n < FIRST_ROWS or any(it.id in used for it in row)]
    table = grid([it.name for it in width], [])
    for row in rows:
        table.add_row(*(_value(it, step, used) for it in row))
    for column, cell in zip(table.columns, width, strict=True):
        column.justify = "right" if is_number(cell.value) else "left"
    yield table
    if left := len(step.groups) - len(rows):
        yield plain(f"… and {words.counted(left, 'more row')} (--json has them)", "dim")


def _quotes(step: Step, used: set[str], cited: set[str]) -> Iterator[RenderableType]:
    others = []
    for n, (document, passages) in enumerate(zip(step.seen.result.documents, step.groups, strict=True)):
        quoted = [it for it in passages if it.id in used]
        if not (quoted or n < FIRST_DOCUMENTS or document.document in cited):
            others.append(document.document)
            continue
        yield plain(document.title) + plain(f" ({', '.join(filter(None, [document.document, document.date]))})", "dim")
        for it in quoted or passages[:1]:
            text = " ".join(it.value.split())
            text = text if quoted or len(text) <= QUOTE_CHARS else f"{text[:QUOTE_CHARS]}…"
            yield Padding(plain(f"{it.name}{it.name and ': '}“{text}”", "italic"), (0, 0, 0, 2), expand=False)
    if others:
        yield plain(f"also found: {', '.join(others)}", "dim")


def _answer(stop: Stopped, story: Story) -> Iterator[RenderableType]:
    if stop.text:
        yield from (plain("Answer", "bold"), *answer_lines(stop), "")
    if story.facts:
        rows = [[words.shown(it.value), it.label, words.place(it)] for it in story.facts[:LISTED_FACTS]]
        yield from (plain("Where each figure came from", "bold"), _indented(grid(["figure", "of", "at"], rows)))
        if left := len(story.facts) - len(rows):
            yield _indented(plain(f"… and {left:,} more (--json has them)", "dim"))
        yield ""
    ending = [stop.status, stop.stop_reason, stop.planner, words.duration(story.seconds or 0), f"run {story.run_id}"]
    yield plain(" · ".join(filter(None, ending)), "dim")


def _value(cell: Cell, step: Step, used: set[str]) -> Text:
    return plain(words.in_cell(cell, step).replace("\n", "; "), USED if cell.id in used else "")


def _indented(part: RenderableType) -> Padding:
    return Padding(part, (0, 0, 0, 4), expand=False)
