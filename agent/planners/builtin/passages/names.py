"""Finds in a search's hits what a tracker might call something: an acronym written out, or a project's name."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby, takewhile

from agent.language.lexicon import lexicon
from agent.language.tokens import key, tidy
from agent.planners.builtin.acronyms import acronym_in, with_initials
from agent.planners.builtin.passages.quotes import heading_of, lines_of
from connectors.documents.model import Document
from connectors.documents.sentences import sentences
from connectors.text import TOKEN, has_han, mentions, stems

_QUOTES = {"「": "」", "『": "』", "“": "”", '"': '"'}


@dataclass(frozen=True)
class Lead:
    name: str
    document: Document
    expansion: str = ""  # of the acronym, if that is how the name was found
    sentence: str = ""  # that names it, otherwise


def written_out(name: str, documents: Sequence[Document]) -> list[Lead]:
    """The name with its acronym replaced by words that stand beside it and have those initials."""
    if not (acronym := acronym_in(name)):
        return []
    leads = [
        Lead(name.replace(acronym, f" {words} ", 1).strip().replace("  ", " "), document, words)
        for document in documents
        for passage in document.passages
        for line in lines_of(passage)
        if acronym.upper() in TOKEN.findall(text := f"{heading_of(document, passage)}. {line}")
        for words in with_initials(acronym.lower(), text)
        if not any(words in it and _denies(it.partition(words)[0], ()) for it in sentences(text))
    ]
    return _distinct(leads)


def projects_for(
    subject: Sequence[str], rivals: Sequence[str], documents: Sequence[Document], known: Sequence[str]
) -> list[Lead]:
    """Projects named where the subject is spoken of, the latest documents first. `rivals` are its siblings."""
    leads = []
    for document in sorted(documents, key=lambda it: it.date or date.max, reverse=True):
        for passage in document.passages:
            under_heading = _speaks_of(heading_of(document, passage), subject)
            for line in lines_of(passage):
                on_subject = under_heading
                for sentence in sentences(line):
                    if _speaks_of(sentence, subject):
                        on_subject = not (lexicon().cued("project", sentence) and _denies(sentence, (*subject, *known)))
                    elif _speaks_of(sentence, rivals):
                        on_subject = False
                    names = _projects_in(sentence, subject, known) if on_subject else []
                    leads += [Lead(name, document, sentence=sentence.strip()) for name in names]
    return _distinct(leads)


def _projects_in(sentence: str, subject: Sequence[str], known: Sequence[str]) -> list[str]:
    names = [name for name in known if mentions(sentence, name)] or list(_named(tidy(sentence)))
    others = [name for name in names if key(name) not in map(key, subject)]
    return [name for name in others if not _denies(sentence.partition(name)[0], subject)]


def _denies(text: str, names: Sequence[str]) -> bool:
    for name in names:  # a name may hold such a word, as "No Show" does
        text = text.replace(name, " ")
    return lexicon().cued("rejection", text)


def _speaks_of(text: str, subject: Sequence[str]) -> bool:
    return any(mentions(text, name) for name in subject)


def _named(sentence: str) -> Iterator[str]:
    """The name in a sentence that introduces a project: quoted, capitalised, or after "is" in Chinese."""
    cues = [(at, word) for word in lexicon().phrases["project"] if (at := sentence.lower().find(word)) >= 0]
    if not cues or not any(mentions(sentence, word) for _, word in cues):
        return
    at, word = min(cues)
    after = sentence[at + len(word) :]
    for opening, closing in _QUOTES.items():
        if (quoted := after.partition(opening)[2].partition(closing)[0]) and closing in after.partition(opening)[2]:
            yield quoted.strip(" .,")
            return
    if titles := _titles(after):
        yield titles[-1] if after.lstrip().startswith("for ") else titles[0]
    elif has_han(word):
        rests = (after.removeprefix(cue) for cue in lexicon().phrases["names_project"] if after.startswith(cue))
        if name := "".join(takewhile(str.isalnum, next(rests, "").strip())):
            yield name


def _titles(text: str) -> list[str]:
    """Runs of two or more capitalised words, up to the first comma."""
    words = re.findall(r"[A-Za-z0-9][A-Za-z0-9&'-]*|&|[^\sA-Za-z0-9]", text.partition(",")[0])
    inner = [n for n, word in enumerate(words[1:-1], 1) if word in ("and", "of", "&") and words[n + 1][0].isupper()]
    runs = groupby(
        enumerate(words), key=lambda it: it[1][0].isupper() or (it[0] in inner and words[it[0] - 1][0].isupper())
    )
    titles = [[word for _, word in run] for capitalised, run in runs if capitalised]
    return [" ".join(title) for title in titles if len(title) > 1]


def _distinct(leads: list[Lead]) -> list[Lead]:
    first: dict[tuple[str, ...], Lead] = {}
    for lead in leads:
        first.setdefault(stems(lead.name), lead)
    return list(first.values())
