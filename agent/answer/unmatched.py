"""The words of a run that matched nothing. The trail keeps them, since they are what the glossary lacks."""

from agent.results import Step
from agent.run import Draft

MAX_TERMS, MAX_CHARS = 10, 100


def unmatched_terms(draft: Draft, steps: list[Step]) -> dict[str, list[str]]:
    # A name that the planner had to guess again counts, even if a later step found what was meant.
    guessed = [it for step in steps if (it := step.result.missing) and it.reason in ("metric", "table", "value")]
    terms = {
        "not_understood": draft.unknown_words,
        "not_found": [it.what for it in (*guessed, *draft.missing) if it.reason not in ("rows", "period")],
    }
    return {
        key: list(dict.fromkeys(it[:MAX_CHARS] for it in found))[:MAX_TERMS] for key, found in terms.items() if found
    }
