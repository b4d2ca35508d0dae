"""Words what was not found and what could not be checked, keeping the two apart."""

from collections.abc import Iterable, Mapping

from agent.catalog.backlog import StillReading
from agent.catalog.sources import Source
from agent.catalog.withheld import Withheld, are_rows
from agent.language.lexicon import Language
from agent.language.wording.voice import Voice
from agent.results import Missing
from connectors.documents.problems import UnreadDocument, is_partly_read, worded
from connectors.outcomes import Gap, Outcome


def missing_sentence(missing: Missing, language: Language) -> str:
    say = Voice(language)
    what, within = missing.what[:200], missing.within.replace("_", " ")
    if missing.reason == "period":
        what, within = (say("dates", start=text[:10], end=text[-10:]) for text in (what, within))
    elif missing.reason in ("history", "whole_period"):
        within = say("dates", start=within[:10], end=within[-10:])
    if not missing.sources:
        return say(f"no_sources_{missing.kind}", what=what)
    where = say.join(missing.sources)
    if missing.reason in ("value", "rows", "period") and any(map(are_rows, missing.unread)):
        where = say("readable_part", where)
    said = [say(f"missing_{missing.reason}", what=what, within=within, sources=where)]
    said += [say("may_be_hidden")] if missing.may_be_hidden else []
    said += [say("near", say.join(missing.near))] if missing.near else []
    return say.join(said, "space")


def gap_sentences(gaps: Iterable[Gap], sources: Mapping[str, Source], language: Language) -> list[str]:
    say = Voice(language)
    sentences = []
    for gap in gaps:
        if gap.outcome is Outcome.NOT_FOUND and not gap.detail:
            continue  # worded from what was missing
        source = sources.get(gap.source)
        reason = _reason(gap, say)
        if source and source.kept_from_model:
            sentences.append(say("kept_from_model", gap.source))
            continue
        if isinstance(gap, StillReading):
            said = [say("still_reading", source=gap.source, read=f"{gap.read:,}", files=f"{gap.files:,}")]
        elif isinstance(gap, Withheld):
            said = [say(f"withheld_{gap.part}", source=gap.source, table=gap.item)]
            said += [say("rule_broken", say(f"rule_{gap.fault}"))] if gap.fault else []
        elif is_partly_read(gap):
            said = [say("could_not_check_part", item=say("quoted", gap.item), reason=reason)]
        elif source and len(source.kinds) == 1 and not gap.item:
            said = [say("could_not_check_kind", kind=say(f"kind_{source.kinds[0]}"), source=gap.source, reason=reason)]
        else:
            said = [
                say(
                    "could_not_check",
                    source=say("quoted", gap.item) if gap.item else say("source", gap.source),
                    reason=reason,
                )
            ]
        if source and source.contact and gap.outcome is Outcome.PERMISSION_DENIED:
            said.append(say("contact", source.contact))
        sentences.append(say.join(said, "space"))
    return list(dict.fromkeys(sentences))


def unread_sentence(gap: Gap, say: Voice) -> str:
    """A note on one file, beside an answer that was found all the same."""
    if is_partly_read(gap):
        return say("partly_read", item=gap.item, why=say.aside(_reason(gap, say)))
    return say("unread", item=gap.item)


def _reason(gap: Gap, say: Voice) -> str:
    if isinstance(gap, UnreadDocument):
        return worded(gap.problems, say.language).rstrip(".")
    return say(gap.outcome) + say.aside(gap.detail.rstrip("."))
