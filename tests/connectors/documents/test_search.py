import pytest
from hypothesis import given
from hypothesis import strategies as st

from connectors.deadline import Deadline
from connectors.documents.model import Passage, Reading
from connectors.documents.search.index import open_index, prepare
from connectors.documents.search.library import Library
from connectors.documents.search.terms import indexed
from connectors.documents.source import Entry
from connectors.outcomes import Outcome, SourceError
from connectors.text import Glossary, mentions
from tests.connectors.documents.helpers import OFFICE, Source, hits, library

VOCABULARY = st.lists(st.sampled_from(["kiln", "hotel", "lunch", "night", "營收", "加班"]), min_size=1, max_size=9)
TEXTS = st.lists(VOCABULARY.map(" ".join), min_size=1, max_size=6)


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    return library(tmp_path_factory.mktemp("index"), glossary={"Lisbon": ["LIS", "里斯本"], "overtime": ["加班"]})


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("how much can hotels cost?", "travel.md"),
        ("4500", "travel.md"),
        ("nps", "terms.md"),
        ("What does NPS stand for?", "terms.md"),
        ("IT", "terms.md"),
        ("PromoterScore", "terms.md"),
        ("營收", "營運.md"),
        ("台湾的门市", "營運.md"),
        ("請問加班要怎麼申請？", "營運.md"),
        ("overtime", "營運.md"),
        ("里斯本", "notes.md"),
        ("Lisbon improvement project", "notes.md"),
        ("Lisbon troubles", "notes.md"),
        ('"kiln" AND (cracked* OR NOT ^-:{', "notes.md"),
    ],
)
def test_finds_the_one_document(office, query, expected):
    assert hits(office, query) == [expected]


@pytest.mark.parametrize(
    "query",
    [
        "",
        '"',
        "what is it",
        "parental leave policy",
        "night parking permit",
        "Madrid improvement project",
        "如何申請停車位",
    ],
)
def test_finds_nothing_on_what_is_not_held(office, query):
    assert hits(office, query) == []


@given(st.text())
def test_any_query_is_just_text(office, query):
    assert office.search(query, 5, Deadline(60)).gaps == ()


def test_a_hit_has_its_best_three_passages(tmp_path):
    text = "# Log\n" + "".join(f"## Day {n}\nThe kiln was {'cracked' if n == 4 else 'fine'}.\n" for n in range(6))
    (hit,) = library(tmp_path, {"log.md": text}).search("cracked kiln", 5, Deadline(60)).hits
    assert (hit.title, hit.source, len(hit.passages), hit.passages[0].section) == ("Log", "wiki", 3, "Day 4")


def test_words_in_one_sentence_beat_words_apart(tmp_path):
    texts = {"a.md": "Oslo kiln works. Rome pump cracked.", "b.md": "Oslo pump works. Kiln Rome cracked."}
    assert hits(library(tmp_path, texts), "cracked kiln") == ["b.md", "a.md"]
    assert hits(library(tmp_path, texts), "cracked kiln", k=1) == ["b.md"]


WORDS = st.lists(st.sampled_from(["加", "班", "費", "kiln", "7", "。"]), min_size=1, max_size=7).map(" ".join)


@given(old=WORDS, texts=st.lists(WORDS, min_size=1, max_size=5), wanted=WORDS.filter(indexed))
def test_the_index_finds_just_the_passages_that_hold_a_phrase(tmp_path_factory, old, texts, wanted):
    with open_index(tmp_path_factory.mktemp("index") / "index.db", write=True) as index:
        for version in ([old], texts):
            reading = Reading("", None, tuple(Passage(text, "", None) for text in version))
            index.add([prepare(Entry("a.md", "a.md", "1", bytes), reading)])
        found = [index.passage(it).text for it in index.holding((indexed(wanted),))]
    assert found == [text for text in texts if mentions(text, wanted)]


def results(folder, sources, query):
    found = Library(folder, {name: Source(texts) for name, texts in sources.items()}, Glossary({}))
    return [(hit.document, hit.passages) for hit in found.search(query, 9, Deadline(60)).hits]


@given(texts=TEXTS, closed=TEXTS, query=VOCABULARY.map(" ".join))
def test_order_depends_on_the_readable_documents_alone(tmp_path_factory, texts, closed, query):
    documents = [(f"{n}.md", text) for n, text in enumerate(texts)]
    expected = results(tmp_path_factory.mktemp("one"), {"all": dict(documents)}, query)
    folder = tmp_path_factory.mktemp("split")
    results(folder, {"closed": {f"closed{n}.md": text for n, text in enumerate(closed)}}, query)
    assert results(folder, {"a": dict(documents[::2]), "b": dict(documents[1::2])}, query) == expected


@pytest.mark.parametrize("name", ["travel.md", "travel", "TRAVEL POLICY"])
def test_read_by_any_name(office, name):
    assert [passage.section for passage in office.read(name, Deadline(60)).passages] == ["Hotels", "Flights"]


@pytest.mark.parametrize(
    ("name", "outcome", "detail"),
    [
        ("travle policy", Outcome.NOT_FOUND, "travel.md"),
        ("Canteen", Outcome.AMBIGUOUS, "canteen.md, old/canteen.md"),
        ("broken.pdf", Outcome.MALFORMED, "damaged"),
    ],
)
def test_read_failures(tmp_path, name, outcome, detail):
    with pytest.raises(SourceError, match=detail) as raised:
        library(tmp_path, OFFICE | {"old/canteen.md": "# Canteen", "broken.pdf": "no"}).read(name, Deadline(60))
    assert raised.value.outcome is outcome
