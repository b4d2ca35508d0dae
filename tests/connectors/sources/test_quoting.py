from hypothesis import given
from hypothesis import strategies as st

from connectors.sources.atlassian.conventions import any_text, one_of
from tests.fakes.atlassian import Query, has_words

texts = st.lists(st.sampled_from([*'"\\()~,*?:/-.\n aZ1書', " OR ", " NOT ", "ORDER BY"])).map("".join)


def clauses(query):
    found = []
    Query(query, lambda *clause: found.append(clause))
    return found


@given(st.lists(texts, min_size=1))
def test_values_come_out_as_they_went_in(values):
    assert clauses(one_of("labels", values)) == [("labels", "in", values)]


@given(texts)
def test_a_phrase_is_one_clause_with_no_operators(text):
    [(field, operator, [words])] = clauses(any_text("summary", [f"{text} shelf"]))
    assert (field, operator) == ("summary", "~")
    assert has_words(f"{text} shelf", words, indexes_chinese=True)
