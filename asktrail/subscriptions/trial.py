"""Makes a schedule of an answer, and runs it once. That proves it can run unattended, and gives the first figures."""

from dataclasses import dataclass, replace
from datetime import date

from agent.language.periods import find_periods
from agent.planners.builtin.conversation import understand
from agent.planners.builtin.goals import Define, Goal, NotUnderstood, Unclear
from agent.planners.builtin.grammar import leans_back
from agent.results import Call
from agent.run import Run
from agent.tools.calculator import Calculate
from agent.tools.toolbox import TOOLS
from asktrail.actions.requests import questions_among, without_offers
from asktrail.request import Request
from asktrail.review.story import Step, Story
from asktrail.schedules.checks.last_run import Memory
from asktrail.schedules.checks.pinning import QUERIES, Choice, Pin, moves, pinned
from asktrail.schedules.checks.running import Ran, answered
from asktrail.schedules.subscription import Earlier, Subscription
from asktrail.subscriptions.replies import Refusal
from asktrail.workspace import Workspace
from audit.state.threads import Turn
from audit.trail.records import ModelCall

MODEL_TURNS = 4  # earlier questions that a model is reminded of
SEARCHED_TURNS = 500
TITLE_CHARS = 200
# A model would look things up differently each time, which a watch would take for a change.
WATCHED_TOOLS = TOOLS.keys() - {Calculate.tool}


@dataclass(frozen=True)
class Trial:
    subscription: Subscription
    ran: Ran
    has_period: bool
    moves: bool  # whether those move with the calendar

    @property
    def is_steady(self) -> bool:
        """Whether each run will make the same lookups."""
        return self.subscription.planner == "builtin" or bool(self.ran.memory.pin)


def try_out(workspace: Workspace, story: Story, draft: Subscription, today: date | None) -> Trial:
    """Gives the draft its title and the earlier questions that it leans on."""
    settings, turns = workspace.settings, _turns_before(workspace, story)
    request = Request(
        draft.question, "schedule", draft.owner, None, today, only=draft.only, job=f"subscribe/{story.run_id}"
    )
    workspace.sandbox.warm()
    with workspace.run(request, draft.planner, settings.limits.seconds, settings) as run:
        then = replace(run, today=story.asked.today or run.today, earlier_turns=turns)
        meant = _leaned_on(then, story, is_builtin=draft.planner == "builtin")
        kept = meant if draft.planner == "builtin" else turns[-MODEL_TURNS:]
        questions = [*(it.question for it in meant), draft.question]
        earlier = tuple(Earlier(question=it.question, options=it.options, sources=it.sources) for it in kept)
        draft = draft.model_copy(update={"earlier": earlier, "title": _title(questions, meant)})
        pin = (
            _pin(story, replace(then, earlier_turns=kept).with_memories(), questions, draft)
            if draft.planner == "model"
            else None
        )
        ran = answered(run, workspace.folder, "", draft, Memory(draft.identity, pin=pin))
        dated = [it for it in questions if find_periods(it, run.calendar)]
        return Trial(draft, ran, bool(dated), all(moves(it, run) for it in dated))


def _turns_before(workspace: Workspace, story: Story) -> list[Turn]:
    """As the run was given them."""
    asked = story.asked
    turns = workspace.threads.history(asked.asker, asked.thread, SEARCHED_TURNS) if asked.thread else []
    ids = [it.run_id for it in turns]
    if asked.thread and story.run_id not in ids:
        raise Refusal("thread_gone")
    before = turns[: ids.index(story.run_id)][-50:] if turns else []
    return without_offers(questions_among(before)) if workspace.settings.writes else before


def _leaned_on(run: Run, story: Story, *, is_builtin: bool) -> list[Turn]:
    """The fewest earlier turns after which the question means what it did."""
    turns = run.earlier_turns if is_builtin else run.earlier_turns[-MODEL_TURNS:]
    suffixes = [turns[n:] for n in range(len(turns), -1, -1)]
    meaning, queried = _goals(run) if turns else None, any(it.call.tool in QUERIES for it in story.steps.values())
    # The built-in planner takes words that it can't place for a search, which is not what a model's query means.
    if meaning and (is_builtin or not (queried and any(isinstance(it, Define) for it in meaning))):
        return next((it for it in suffixes if _goals(replace(run, earlier_turns=it)) == meaning), turns)
    if is_builtin:
        return turns
    return next((it for it in suffixes if _names_its_subject(it[0].question if it else run.question, run)), turns)


def _goals(run: Run) -> list[Goal] | None:
    try:
        return understand(run.with_memories())
    except (NotUnderstood, Unclear):
        return None


def _names_its_subject(question: str, run: Run) -> bool:
    spans = run.link(question)
    return not leans_back(spans) and any(it.linked(kind) for it in spans for kind in ("metric", "table", "project"))


def _title(questions: list[str], turns: list[Turn]) -> str:
    """A reply such as "2" is given as the option that it picked."""
    offered = [{}, *({str(n): it for n, it in enumerate(turn.options, 1)} for turn in turns)]
    title = " ".join(" → ".join(map(lambda asked, its: its.get(asked.strip(), asked), questions, offered)).split())
    return title if len(title) <= TITLE_CHARS else f"…{title[1 - TITLE_CHARS :]}"


def _pin(story: Story, run: Run, meant: list[str], draft: Subscription) -> Pin | None:
    """Of the very lookups whose results the owner saw."""
    stop = story.stop
    if not stop or stop.status != "answered":
        return None
    used = {it.step for it in stop.sources} | {it.step for it in stop.facts}
    choices = [
        Choice(Call(it.call.tool, it.call.arguments), bool(it.call.derived_from), _saw_rows(story, it))
        for it in story.steps.values()
        if it.n in used
    ]
    return pinned(choices, stop.assumptions, run, meant, WATCHED_TOOLS if draft.when == "changed" else QUERIES)


def _saw_rows(story: Story, step: Step) -> bool:
    """Whether a query had been made before the model's turn that made this call."""
    queried = seen = False
    for moment in story.timeline:
        if moment.what is step:
            break
        seen = seen or (queried and isinstance(moment.what, ModelCall))
        queried = queried or (isinstance(moment.what, Step) and moment.what.call.tool in QUERIES)
    return seen
