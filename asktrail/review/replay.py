"""Runs a recorded run's steps again with no planner, as its asker under their present access."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import partial

from agent.answer.checks.evidence import CONVERSIONS
from agent.direct import Lookups
from agent.language.figures import is_number
from agent.results import Call, Result
from agent.run import Run
from agent.tools.documents import HITS
from agent.tools.toolbox import TOOLS
from asktrail.cli.sources import LOADING_SECONDS
from asktrail.request import Request
from asktrail.review.cells import Cell, numbers_in
from asktrail.review.findings import Finding, Recheck
from asktrail.review.story import Fact, Step, Story, story_of
from asktrail.review.words import english as words
from asktrail.workspace import Workspace
from audit.state.memories import as_they_stood
from audit.trail.records import Stopped
from audit.trail.writer import Event
from connectors.outcomes import Kind, Outcome

COMPARABLE = (Outcome.OK, Outcome.NOT_FOUND, Outcome.AMBIGUOUS)
_OPERAND = re.compile(r"\d*\.?\d+(?:e[-+]?\d+)?")


class NotReplayable(Exception):
    """The message says why."""


@dataclass(frozen=True)
class Rerun:
    step: int
    tool: str
    old: str  # outcome
    new: str  # empty if it was not run
    reason: str  # why its result could not be compared, in whole or in part


@dataclass(frozen=True)
class Replay:
    run_id: str
    replay_of: str
    asker: str
    facts: list[Finding]
    differences: list[Finding]  # in the steps' results, beyond the facts
    steps: list[Rerun]

    @property
    def summary(self) -> str:
        counts = Counter[str](it.state for it in self.facts)
        names = {"same": "same", "changed": "changed", "gone": "gone", "could_not_check": "could not be checked"}
        parts = ", ".join(f"{counts[state]:,} {name}" for state, name in names.items() if counts[state])
        said = [f"{words.counted(len(self.facts), 'fact')}: {parts}." if parts else "The run has no facts to compare."]
        said += [f"{words.counted(len(self.differences), 'other difference')}."] if self.differences else []
        if moved := sum(it.new not in ("", it.old) for it in self.steps):
            said.append(f"{words.counted(moved, 'step')} ended differently.")
        if unchecked := sum(bool(it.reason) for it in self.steps):
            said.append(f"{words.counted(unchecked, 'step')} could not be checked in full.")
        return " ".join(said)


def replay(workspace: Workspace, story: Story) -> Replay:
    start = story.start
    if not (start and start.today):
        raise NotReplayable("Its start can't be read, so whose access applies is unknown. Run `asktrail audit verify`.")
    if start.front_door == "replay":
        raise NotReplayable("That run is itself a replay. Replay the run that it names.")
    events: list[Event] = []
    only = None if start.only is None else frozenset(start.only)
    request = Request(
        f"asktrail audit replay {story.run_id}",
        "replay",
        start.asker,
        today=start.today,
        watch=events.append,
        only=only,
        as_taught=as_they_stood(story.stop.memories if story.stop else ()),
    )
    compared: dict[int, Recheck] = {}
    with workspace.run(request, "none", LOADING_SECONDS) as run:
        lookups = Lookups(run.with_memories())
        for old in story.steps.values():
            if old.call.tool != "ask_user":
                compared[old.n] = _again(old, story, compared, lookups, events)
        result = _report(run.id, story, compared)
        unchecked = [bool(it.reason) for it in result.steps]
        status = "unanswered" if all(unchecked) else "partial" if any(unchecked) else "answered"
        run.record(Stopped(status=status, stop_reason="final_answer", text=result.summary, replay_of=story.run_id))
    return result


def _again(old: Step, story: Story, earlier: dict[int, Recheck], lookups: Lookups, events: list[Event]) -> Recheck:
    call = Call(old.call.tool, old.call.arguments)
    if call.tool == "calculate":
        expression = _with_present_figures(str(old.call.arguments.get("expression")), story, earlier)
        if expression is None:
            return Recheck(old, Step(old.call), [], "it may rest on figures that changed or could not be checked")
        call = Call(call.tool, {"expression": expression})
    since = len(events)
    result = _run(call, story.asked.planner, len(old.groups), lookups)
    [new] = story_of([events[0], *events[since:]]).steps.values()
    return _compared(old, new, [it for it in story.facts if it.step == old.n], result, lookups.run)


def _run(call: Call, planner: str, hits: int, lookups: Lookups) -> Result:
    """Direct commands and fixed queries have bounds of their own, so they run the way that they ran then."""
    given = call.as_object()
    if call.tool == "list_tables":
        return lookups.tables()
    if call.tool == "query_tables" and planner != "model":
        return lookups.sql(str(given.get("sql")))
    if call.tool == "search_documents" and planner == "none":
        k = given.get("k")
        return lookups.search(str(given.get("query")), k if isinstance(k, int) else max(hits, HITS))
    return lookups.call(call, after_loading=call.tool in TOOLS and TOOLS[call.tool].kind is Kind.TABLES)


def _compared(old: Step, new: Step, facts: list[Fact], result: Result, run: Run) -> Recheck:
    compare = partial(Recheck, old, new, facts)
    gaps = [f"{gap.item or gap.source}: {words.state(gap.outcome)[0].lower()}" for gap in result.gaps]
    if result.outcome not in COMPARABLE:
        return compare("; ".join(gaps) or result.message or words.state(result.outcome)[0].lower())
    if not old.seen.outcome or (old.call.tool == "list_tables" and not old.seen.result.columns):
        return compare("the trail holds no result to compare with")
    known = {gap.source for gap in old.seen.result.could_not_check}
    lost = [_why_lost(name, run) for name in old.seen.reached if name not in (*result.reached, *known)]
    lost = [*(it for gap, it in zip(result.gaps, gaps, strict=True) if gap.source not in known), *filter(None, lost)]
    newly_filtered = set(result.filtered) - set(old.seen.result.only_the_askers_rows_of)
    lost += [f"some rows of {table} are now closed to the asker" for table in sorted(newly_filtered)]
    if lost and old.call.tool in TOOLS and TOOLS[old.call.tool].kind is Kind.TABLES:
        return compare("; ".join(dict.fromkeys(lost)))  # any figure may have counted what is now out of reach
    doubts = [*lost, *gaps, *(f"{gap.item} could not be read" for gap in result.unread)]
    if not compare().is_unchanged:
        doubts += [f"some rows of {table} are closed to the asker" for table in result.filtered]
        doubts += ["it may be hidden from the asker"] if new.seen.result.may_be_hidden else []
        doubts += ["the result is cut short"] if new.seen.result.truncated else []
        doubts += ["several now match"] if result.outcome is Outcome.AMBIGUOUS else []
    return compare(incomplete="; ".join(dict.fromkeys(doubts)))


def _why_lost(name: str, run: Run) -> str:
    source = run.sources.listed.get(name)
    if not source:
        return f"{name}: no longer in the settings"
    return "" if source.readable else f"{name}: no permission"


def _with_present_figures(expression: str, story: Story, earlier: dict[int, Recheck]) -> str | None:
    """The same sum of the same numbers would prove nothing. None if an operand's present value isn't certain."""
    values = [pair for it in earlier.values() for pair in it.values]
    if all(finding.state == "same" for _, finding in values) and not any(it.additions() for it in earlier.values()):
        return expression
    asked = {value for _, held in numbers_in(story.asked.question) for value in held}
    old_counts = {it.old.row_count for it in earlier.values() if it.old.row_count != it.new.row_count}
    present = {}
    for text in _OPERAND.findall(expression):
        if float(text) in old_counts:  # no cell holds a count of rows
            return None
        holders = [(cell, it) for cell, it in values if float(text) in _figures(cell)]
        is_constant = float(text) in CONVERSIONS | asked
        if all(it.state == "same" for _, it in holders) and (holders or is_constant):
            present[text] = text
            continue
        now = {it.new if is_number(it.new) and (it.new >= 0) == (it.old >= 0) else None for _, it in holders}
        if is_constant or len(now) != 1 or (new := now.pop()) is None:
            return None
        present[text] = repr(abs(new))
    return _OPERAND.sub(lambda match: present[match[0]], expression)


def _figures(cell: Cell) -> list[float]:
    if cell.kind == "passage":
        return [value for _, held in numbers_in(cell.value) for value in held]
    return [abs(cell.value)] if is_number(cell.value) else []


def _report(run_id: str, story: Story, compared: dict[int, Recheck]) -> Replay:
    values = [pair for it in compared.values() for pair in it.values]
    if story.asked.planner == "none" and not story.facts:  # a direct command showed all of its result
        facts, differences = [finding for _, finding in values], []
    else:
        facts = [
            compared[it.step].fact(it)
            if it.step in compared
            else Finding(it.step, it.label, "could_not_check", it.value, reason="its step is not on the trail")
            for it in story.facts
        ]
        stated = {it.cell.id for it in story.facts if it.cell and it.cell.kind != "passage"}
        differences = [it for cell, it in values if it.state in ("changed", "gone") and cell.id not in stated]
    differences += [each for it in compared.values() for each in (*it.additions(), *it.formulas())]
    steps = [
        Rerun(n, it.old.call.tool, it.old.seen.outcome, it.new.seen.outcome, it.shortfall) for n, it in compared.items()
    ]
    return Replay(run_id, story.run_id, story.asked.asker, facts, differences, steps)
