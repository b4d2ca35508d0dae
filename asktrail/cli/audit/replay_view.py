"""A replay in the terminal."""

from os.path import commonprefix

from rich.console import Group
from rich.table import Table

from asktrail.cli.audit.story_view import answer_lines
from asktrail.cli.terminal import call_text, grid, outcome_text, plain, show
from asktrail.review.findings import Finding
from asktrail.review.replay import Replay
from asktrail.review.story import Story
from asktrail.review.words import english as words

LISTED = 40
VALUE_CHARS = 120
STYLES = {"same": "green", "could_not_check": "red"}


def show_replay(replay: Replay, story: Story) -> None:
    show(plain(story.asked.question, "bold"))
    whose = f"with the present access of {replay.asker}" if replay.asker else "with no asker"
    show(plain(f"run {replay.replay_of} again, {whose}, as of {story.asked.today}\n", "dim"))
    if story.stop and story.stop.text:
        show(Group(plain("The answer then", "bold"), *answer_lines(story.stop), ""))
    for it in replay.steps:
        now = outcome_text(it.new) if it.new else plain("not run", "red")
        outcomes = now if it.old == it.new else outcome_text(it.old or "no result") + plain(" → ") + now
        call = call_text(it.tool, story.steps[it.step].call.arguments)
        show(plain(f"[{it.step}] ", "dim") + call + plain("  ") + outcomes)
        if it.reason:
            show(plain(f"    {it.reason}", "yellow"))
    for heading, findings in (("fact", replay.facts), ("other difference", replay.differences)):
        if findings:
            show()
            show(_table(heading, findings, {it.reason for it in replay.steps}))
        if len(findings) > LISTED:
            show(plain(f"… and {len(findings) - LISTED:,} more (--json has them)", "dim"))
    show(plain(f"\n{replay.summary}", "bold"))
    if replay.differences or any(it.state in ("changed", "gone") for it in replay.facts):
        show(plain("The steps kept their recorded inputs. Asked afresh, the question may take other steps.", "dim"))
    show(plain(f"recorded as run {replay.run_id}", "dim"))


def _table(heading: str, findings: list[Finding], told: set[str]) -> Table:
    listed = findings if len(findings) <= LISTED else sorted(findings, key=lambda it: it.state == "same")[:LISTED]
    rows = []
    for it in listed:
        old, new = (" ".join(words.shown(value).split()) for value in (it.old, it.new))
        alike = len(commonprefix([old, new])) if it.state == "changed" else 0  # noqa: RUF071
        state = it.state.replace("could_not_check", "could not be checked")
        state += "" if it.reason in ("", *told) else f": {it.reason}"
        values = [_excerpt(text, alike) for text in (old, new)]
        rows.append([f"[{it.step}]", it.label, *values, plain(state, STYLES.get(it.state, "yellow"))])
    return grid(["step", heading, "then", "now", ""], rows)


def _excerpt(text: str, differs_at: int) -> str:
    start = max(differs_at - VALUE_CHARS // 3, 0) if len(text) > VALUE_CHARS else 0
    return f"{'…' * bool(start)}{text[start : start + VALUE_CHARS]}{'…' * (len(text) > start + VALUE_CHARS)}"
