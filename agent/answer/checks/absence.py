"""Takes out of a model's draft whatever it says about a part that has no evidence. Code says those things."""

import re
from dataclasses import replace

from agent.answer.checks.figures import MARKER, cited_steps, figures_in
from agent.answer.checks.statements import SENTENCE
from agent.answer.gaps import failed_kinds
from agent.catalog.linker import names_closed_metric
from agent.language.lexicon import lexicon
from agent.language.tokens import key
from agent.results import Data, Missing, Passages, Projects
from agent.run import Draft, Run
from connectors.outcomes import Kind
from connectors.text import mentions, stems

_PAUSE = re.compile(r"((?<!\d),|,(?!\d)|[;，；—]|\s(?:and|but|so|though)\s|(?<=\])\s)")


def with_evidence_only(draft: Draft, run: Run) -> Draft:
    draft = replace(draft, missing=(*draft.missing, *_claimed_missing(draft.text, run)))
    kinds = failed_kinds(run.steps, draft.missing)
    if _names_closed_metric(run.question, run):
        kinds.add(Kind.TABLES)
    if not kinds:
        return draft
    pruner = _Pruner(run, draft.missing, kinds)
    return replace(draft, text="\n".join(filter(None, map(pruner.line, draft.text.splitlines()))))


def _claimed_missing(text: str, run: Run) -> list[Missing]:
    """ "There is no such policy", citing a search that found other things, is a search in vain."""
    steps = [
        step
        for sentence in SENTENCE.findall(text)
        if lexicon().cued("nonexistence", sentence)
        for step in run.steps
        if step.n in cited_steps(sentence) and isinstance(step.result.data, Passages)
        if not _is_documented(sentence, [step.result.data])
    ]
    return [
        Missing(Kind.DOCUMENTS, "passage", str(next(iter(it.call.as_object().values()))), it.result.reached)
        for it in steps
    ]


def _names_closed_metric(text: str, run: Run) -> bool:
    return bool(run.catalog.out_of_reach) and names_closed_metric(run.link(text), run.catalog)


def _is_documented(claim: str, cited: list[Data | None]) -> bool:
    """Whether a cited passage itself denies something, in much the same words."""
    words = {word for word in stems(MARKER.sub("", claim)) if key(word) not in lexicon().roles}
    passages = [
        passage for data in cited if isinstance(data, Passages) for it in data.documents for passage in it.passages
    ]
    return any(
        lexicon().cued("negation", line) and 2 * len(words & set(stems(f"{passage.section} {line}"))) >= len(words)
        for passage in passages
        for line in passage.text.splitlines()
    )


class _Pruner:
    """`kinds` are those of the lookups that came to nothing."""

    def __init__(self, run: Run, missing: tuple[Missing, ...], kinds: set[Kind]) -> None:
        self.run, self.kinds = run, kinds
        self.good = {step.n: step.result.data for step in run.steps if step.is_evidence}
        self.unfound = [it.what for it in missing if it.reason in ("project", "value")]

    def line(self, line: str) -> str:
        """Keeps the sentences that hold a figure, or lead up to a citation of a good step."""
        kept = []
        for match in SENTENCE.finditer(line):
            cites = cited_steps(match[0]) or cited_steps(line[match.end() :])[:1]
            is_data = bool(figures_in(match[0], self.run.calendar)) or match[0].rstrip("* ").endswith((":", "：", "|"))
            if is_data or self.good.keys() & cites:
                kept.append(self._sentence(match[0], [self.good[n] for n in cites if n in self.good]))
        return "".join(kept).strip()

    def _sentence(self, sentence: str, cited: list[Data | None]) -> str:
        pieces = _PAUSE.split(sentence)
        clauses, pauses = pieces[::2], ["", *pieces[1::2]]
        worded = [n for n, clause in enumerate(clauses) if MARKER.sub("", clause).strip(" .。")]
        last_cited = max(
            (n for n, it in enumerate(clauses) if self.good.keys() & cited_steps(it)), default=len(clauses)
        )
        kept = [n for n in worded if self._stays(clauses[n], cited, is_uncited=n > last_cited)]
        if kept == worded or not kept:
            return sentence if kept else ""
        said = "".join((pauses[n] if n != kept[0] else " ") + clauses[n] for n in kept).rstrip(" .。")
        lost = "".join(f" [{n}]" for n in cited_steps(sentence) if n in self.good and n not in cited_steps(said))
        return said + lost + ("。" if self.run.language == "zh" else ".")

    def _stays(self, clause: str, cited: list[Data | None], *, is_uncited: bool) -> bool:
        if (own := cited_steps(clause)) and not self.good.keys() & own:
            return False
        is_quoted = any(isinstance(it, Passages) for it in cited)
        tracked = [project.name for it in cited if isinstance(it, Projects) for project in it.projects]
        if not is_quoted and (
            _names_closed_metric(clause, self.run)
            or any(mentions(clause, it) and not any(mentions(name, it) for name in tracked) for it in self.unfound)
        ):
            return False
        if lexicon().cued("absence", clause) and _is_documented(clause, cited):
            return True
        # A document may name a project, but only a tracker gives its status.
        roles = ("status",) if is_quoted else ("project", "status", "fixing")
        if Kind.PROJECTS in self.kinds and not tracked and any(lexicon().cued(role, clause) for role in roles):
            return False
        is_of_items = tracked and not lexicon().cued("project", clause) and self._is_of_items(clause)
        denies = lexicon().cued("absence", clause) and not is_of_items
        return not (is_uncited or denies) or bool(figures_in(clause, self.run.calendar))

    def _is_of_items(self, clause: str) -> bool:
        """Whether it is "not started" or "nothing is blocked", which the status check reads."""
        states = [phrase for name, phrases in lexicon().claims.items() if name.startswith("is_") for phrase in phrases]
        return lexicon().cued("overdue", clause) or any(mentions(clause, phrase) for phrase in states)
