"""Recognises "export that", and finds the answer that it means."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from itertools import pairwise

from agent.language.tokens import lowered, tidy
from asktrail.exports.sheet import Format
from asktrail.exports.tables import exported_steps
from asktrail.review.story import story_of
from asktrail.workspace import Workspace

MAX_CHARS = 120


def export_asked(text: str) -> Format | None:
    """None for anything that could be a question, such as "export sales by month"."""
    if len(text) > MAX_CHARS:
        return None
    roles = [_roles().get(it) for it in _word().findall(lowered(tidy(text)))]
    if None in roles or ("article", "verb") in pairwise(roles):
        return None
    has_format = "csv" in roles or "xlsx" in roles
    # "And export?" follows a question about domestic sales, and "and Excel?" one about Word.
    is_asked = (
        ("filler" in roles or has_format or "linking" not in roles)
        if "verb" in roles
        else has_format and "linking" not in roles
    )
    return ("csv" if "csv" in roles else "xlsx") if is_asked else None


def last_exportable(workspace: Workspace, email: str, thread: str) -> str | None:
    """The run of the thread's latest answer that found anything. Whether they may have it is for `export` to say."""
    for turn in reversed(workspace.threads.history(email, thread)):
        if (events := workspace.trail.events(turn.run_id, even_damaged=True)) and exported_steps(story_of(events)):
            return turn.run_id
    return None


@cache
def _roles() -> dict[str, str]:
    lists = tomllib.loads(files(__package__).joinpath("words.toml").read_text("utf-8"))
    return {lowered(word): role for role, words in lists.items() for word in words}


@cache
def _word() -> re.Pattern[str]:
    chinese = sorted((it for it in _roles() if not it.isascii()), key=len, reverse=True)
    return re.compile("|".join([*chinese, r"[a-z]+(?:'[a-z]+)?", r"\w"]))
