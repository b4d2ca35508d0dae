"""An evaluation's results, and what changed since the last one."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from agent.answer.answer import Answer
from asktrail.evaluation.cases import Case, CasesError
from asktrail.evaluation.judge import Verdict

COSTS = ("model_calls", "tool_calls", "input_tokens", "output_tokens", "seconds")


class Score(BaseModel):
    """What is kept of a case between runs. It holds nothing of the answer, since CI stores it in the open."""

    verdict: Verdict
    digest: str  # of the case as it was written
    model_calls: int
    tool_calls: int
    input_tokens: int
    output_tokens: int
    seconds: float


class LastRun(BaseModel):
    model: str | None
    scores: dict[str, Score]


def score(case: Case, verdict: Verdict, answers: Sequence[Answer], seconds: float) -> Score:
    return Score(
        verdict=verdict,
        digest=hashlib.sha256(case.model_dump_json(exclude_defaults=True).encode()).hexdigest()[:16],
        model_calls=sum(it.account.usage["model_calls"] for it in answers),
        tool_calls=sum(len(it.steps) for it in answers),
        input_tokens=sum(it.account.usage["input_tokens"] for it in answers),
        output_tokens=sum(it.account.usage["output_tokens"] for it in answers),
        seconds=round(seconds, 2),
    )


def totals(scores: Sequence[Score]) -> dict[str, Any]:
    verdicts = Counter(it.verdict for it in scores)
    costs = {name: round(sum(getattr(it, name) for it in scores), 2) for name in COSTS}
    return {"cases": len(scores)} | {name: verdicts[name] for name in get_args(Verdict)} | costs


def shortcomings(total: dict[str, Any], min_right: float, max_wrong: int) -> Iterator[str]:
    if total["error"]:
        yield f"the model did not answer {total['error']} of the cases"
    if total["wrong"] > max_wrong:
        yield f"{total['wrong']} wrong, and --max-wrong is {max_wrong}"
    if total["right"] / total["cases"] < min_right:
        yield f"{total['right']} of {total['cases']} right, and --min-right is {min_right:g}"


def compared(last: LastRun, scores: dict[str, Score], written: Sequence[str]) -> dict[str, Any]:
    """`written` names every case in the file, run or not. Totals cover the cases that both runs have."""
    changes = [
        {"id": name, "was": was and was.verdict, "now": now.verdict, "edited": bool(was and was.digest != now.digest)}
        for name, now in scores.items()
        if not (was := last.scores.get(name)) or was.verdict != now.verdict
    ]
    gone = sorted(last.scores.keys() - set(written))
    changes += [{"id": name, "was": last.scores[name].verdict, "now": None, "edited": False} for name in gone]
    shared = [name for name in scores if name in last.scores]
    was_total, now_total = (totals([run[name] for name in shared]) for run in (last.scores, scores))
    return {"model": last.model, "was": was_total, "now": now_total, "changes": changes}


def read_last(file: Path) -> LastRun | None:
    """Also makes its folder, so that a bad path is found before any tokens are spent."""
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        return LastRun.model_validate_json(file.read_bytes()) if file.exists() else None
    except OSError as error:
        raise CasesError(f"{file} can't be used to keep the last run: {error.strerror}.") from None
    except ValidationError:
        raise CasesError(f"{file} holds no earlier run, and was left as it is. Remove it or name another.") from None


def write_last(file: Path, run: LastRun) -> None:
    scratch = file.with_name(f".{file.name}.{os.getpid()}")
    try:
        scratch.write_text(run.model_dump_json(indent=1), "utf-8")
        scratch.replace(file)
    finally:
        scratch.unlink(missing_ok=True)
