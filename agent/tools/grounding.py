"""Keeps a model's asides honest: its questions, assumptions and admissions cite nothing, yet reach the asker."""

import re
from collections.abc import Iterator

from agent.language.figures import Figure, figures_in
from agent.language.periods import find_periods
from agent.run import Run
from agent.tools.provenance import content_of

_LABELLED = re.compile(r"!?\[([^\[\]\n]*)\]\([^()\s]*[./:][^()\n]*\)|<[a-z]+:[^<>|\n]*\|([^<>\n]*)>", re.IGNORECASE)
_LINK = (
    r"<?(?:\b[a-z][a-z0-9+]{1,15}://|\b(?:mailto|tel|data|javascript):(?=\S)|\bwww\.)[!-;=?-~]*[\w/=#]>?"
    r"|(?<![\w@./-])(?:[a-z0-9-]+\.)+[a-z]{2,}[/?][\w/?=&%#~+.-]*\w|<[!@#][^<>\n]*>|(?<![\w.])@(?:channel|here|everyone)\b"
)
_ADDRESS = re.compile(
    rf"{_LINK}|(?<![\w@./-])((?:[a-z0-9-]+\.)+(?:com|net|org|io|co|ai|app|dev|ly|example)\b)", re.I | re.A
)
CUT = "[…]"


def without_links(text: str, known: str | None = None) -> str:
    """Only code may add links and mentions. A bare domain is a name; given `known`, only if it stands there."""

    def kept(it: re.Match[str]) -> str:
        return it[0] if it[1] and (known is None or it[1].lower() in known.lower()) else CUT

    return _ADDRESS.sub(kept, _LABELLED.sub(lambda it: it[1] or it[2] or "", text))


def harmless(text: str, run: Run) -> str:
    """Without links, and without figures from nowhere."""
    text = without_links(text, _known(run))
    for figure in reversed(list(_unfounded(text, run))):
        text = text[: figure.start] + CUT + text[figure.end :]
    return text


def is_grounded(text: str, run: Run) -> bool:
    return not any(_unfounded(text, run))


def _unfounded(text: str, run: Run) -> Iterator[Figure]:
    """Those that are in no result, query or question, and are no date or name of the catalog."""
    if figures := [it for it in figures_in(text) if not it.is_spelled]:
        held = {it.value for it in figures_in(_known(run))}
        named = [range(it.start, it.end) for it in run.link(text) if it.links]
        named += [range(it.start, it.end) for it in find_periods(text, run.calendar)]
        for it in figures:
            is_named = any(it.start in span for span in named)
            if not is_named and not any(it.states(value, in_percent=True) for value in held):
                yield it


def _known(run: Run) -> str:
    queries = (f"{step.call.arguments} {content_of(step)}" for step in run.steps if step.is_evidence)
    return " ".join([run.asked, *queries, *(" ".join(it.result.missing.near) for it in run.steps if it.result.missing)])
