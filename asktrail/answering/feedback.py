"""What a person thought of an answer."""

from asktrail.answering.limits import Refused
from asktrail.cli.options import valid_text
from asktrail.workspace import Workspace
from audit.trail.records import Feedback, read

MAX_COMMENT_CHARS = 2_000


def record_feedback(workspace: Workspace, run_id: str, email: str, verdict: str, comment: str = "") -> None:
    """`verdict` is "up" or "down". The caller has seen to it that the run exists and that this person may see it."""
    feedback, trail = Feedback(email, verdict, valid_text(comment.replace("\r\n", "\n"))), workspace.trail
    if len(feedback.comment) > MAX_COMMENT_CHARS:
        raise Refused("too_long", MAX_COMMENT_CHARS)
    given = (read(event) for event in trail.events(run_id) if event.type == Feedback.event)
    last = next(reversed([it for it in given if isinstance(it, Feedback) and it.asker == email]), None)
    if not (last and last.verdict == verdict and feedback.comment in ("", last.comment)):
        trail.record(run_id, feedback.event, feedback.as_json())
