"""Which verified answers a proposed definition would change, worked out before it is approved."""

from dataclasses import dataclass

from agent.planners.verified.meanings import meaning_of
from agent.planners.verified.question import Verified
from agent.run import Run
from asktrail.memory.managing import LOADING_SECONDS
from asktrail.stewards.figures import Outcome, outcome_of
from asktrail.stewards.outdated import asked_afresh, readable, still_holds
from asktrail.stewards.steward import Steward
from audit.state.memories import Memory

RERUN = 10  # of the changed answers; the rest are only named


@dataclass(frozen=True)
class Effect:
    verified: Memory
    said: str


@dataclass(frozen=True)
class Effects:
    changed: list[Effect]
    checked: int  # those that the steward may read, and that are current


def effects_of(proposed: Memory, steward: Steward) -> Effects:
    now, then = (steward.workspace.preview(steward.request("", trying=it), LOADING_SECONDS) for it in ((), (proposed,)))
    current = [it for it in readable(now) if still_holds(it, now)]
    changed = [it for it in current if not still_holds(it, then)]
    return Effects(
        [_effect(it, proposed, steward, (now, then), n < RERUN) for n, it in enumerate(changed)], len(current)
    )


def _effect(memory: Memory, proposed: Memory, steward: Steward, runs: tuple[Run, Run], is_rerun: bool) -> Effect:
    verified, say = Verified.of(memory), steward.say
    old, new = (meaning_of(verified.calls, asked_afresh(memory, it)) for it in runs)
    if old == new:
        return Effect(memory, say("effect_words"))
    if not is_rerun:
        return Effect(memory, say("effect_query"))
    requests = (steward.request(memory.words, verified.day, it) for it in ((), (proposed,)))
    before, after = (outcome_of(memory, steward.workspace, it) for it in requests)
    if not (before and after):
        return Effect(memory, say("effect_broken"))
    if before.figures != after.figures:
        return Effect(memory, say("effect_figures", _said(before, steward), _said(after, steward)))
    if before.rows != after.rows:
        return Effect(memory, say("effect_other_rows"))
    return Effect(memory, say("effect_same_figures"))


def _said(outcome: Outcome, steward: Steward) -> str:
    return steward.say.join((it.text + steward.say.aside(it.label) for it in outcome.figures), "semicolon")
