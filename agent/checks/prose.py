"""Takes out of a draft what only code may say: links, mentions, and anything about a part that has no evidence."""

import re

from agent.checks.figures import MARKER, cited_steps, figures_in
from agent.language.lexicon import lexicon
from agent.results import Passages, Projects
from agent.run import Run
from connectors.outcomes import Kind

_LABELLED = re.compile(r"!?\[([^\[\]\n]*)\]\([^()\s]*[./:][^()\n]*\)|<[a-z]+:[^<>|\n]*\|([^<>\n]*)>", re.IGNORECASE)
_ADDRESS = re.compile(
    r"<?(?:\b[a-z][a-z0-9+]{1,15}://|\b(?:mailto|tel|data|javascript):(?=\S)|\bwww\.)[!-;=?-~]*[\w/=#]>?"
    r"|(?<![\w@./-])(?:[a-z0-9-]+\.)+(?:[a-z]{2,}[/?][\w/?=&%#~+.-]*\w|(?:com|net|org|io|co|ai|app|dev|ly|example)\b)"
    r"|<[!@#][^<>\n]*>|(?<![\w.])@(?:channel|here|everyone)\b",
    re.IGNORECASE | re.ASCII,
)
_SENTENCE = re.compile(
    r"((?:^ *\d\d?\. )?.+?(?:(?:[。！？!?]|\.(?=\s|$|\[))(?:[”」\"')]|\s*\[[\d, ]+\])*|$))(\s*)", re.MULTILINE
)
_PAUSE = re.compile(r"((?<!\d),|,(?!\d)|[;，；—]|\s(?:and|but|so|though)\s|(?<=\])\s)")


def without_links(text: str) -> str:
    return _ADDRESS.sub("[…]", _LABELLED.sub(lambda it: it[1] or it[2] or "", text))


def evidenced(text: str, kinds: set[Kind], run: Run) -> str:
    """Keeps what leads up to a citation of a good step. `kinds` are those of the lookups that came to nothing."""
    lines = []
    for line in text.splitlines():
        kept = ""
        for match in _SENTENCE.finditer(line):
            cites = cited_steps(match[1]) or cited_steps(line[match.end() :])[:1]
            is_data = bool(figures_in(match[1], run.calendar)) or match[1].rstrip("* ").endswith((":", "：", "|"))
            if is_data or any(n in _good(run) for n in cites):
                kept += (clean := _without_absence(match[1], kinds, run)) and clean + match[2]
        lines += [kept.rstrip()] if kept else []
    return "\n".join(lines)


def _good(run: Run) -> set[int]:
    return {step.n for step in run.steps if step.is_evidence}


def _without_absence(sentence: str, kinds: set[Kind], run: Run) -> str:
    pieces = _PAUSE.split(sentence)
    clauses, pauses = pieces[::2], ["", *pieces[1::2]]
    cited = [run.steps[n - 1].result.data for n in cited_steps(sentence) if n in _good(run)]
    last_good = max((n for n, it in enumerate(clauses) if set(cited_steps(it)) & _good(run)), default=len(clauses))
    untracked = Kind.PROJECTS in kinds and not any(isinstance(it, Projects) for it in cited)

    def stays(n: int, clause: str) -> bool:
        if (own := set(cited_steps(clause))) and not own & _good(run):
            return False
        about_projects = untracked and any(lexicon().cued(role, clause) for role in ("project", "status", "fixing"))
        is_documented = any(isinstance(it, Passages) for it in cited) and not lexicon().cued("status", clause)
        doubtful = n > last_good or lexicon().cued("absence", clause) or (about_projects and not is_documented)
        return not doubtful or (bool(figures_in(clause, run.calendar)) and not about_projects)

    kept = [n for n, clause in enumerate(clauses) if stays(n, clause) and MARKER.sub("", clause).strip(" .。")]
    if len(kept) == len([it for it in clauses if MARKER.sub("", it).strip(" .。")]):
        return sentence
    if not kept:
        return ""
    said = "".join((pauses[n] if n != kept[0] else "") + clauses[n] for n in kept).strip().rstrip(".。")
    lost = [n for n in cited_steps(sentence) if n in _good(run) and n not in cited_steps(said)]
    return said + "".join(f" [{n}]" for n in lost) + ("。" if run.language == "zh" else ".")
