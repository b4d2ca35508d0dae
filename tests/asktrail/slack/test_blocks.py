"""Whatever the text and rows, a message is within Slack's limits, loses nothing, and mentions nobody."""

from dataclasses import replace
from string import Formatter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.language.wording.voice import templates
from agent.tools.toolbox import TOOLS
from asktrail.slack.messages.blocks import buttons, pack, paragraphs, small_print
from asktrail.slack.messages.markup import escape, plain_text, without_styles
from asktrail.slack.messages.pictures import chart, table
from asktrail.slack.messages.views import voice
from audit.trail.records import Shown
from connectors.outcomes import Outcome
from tests.fakes.slack_blocks import live_markup, refusal

SAY = voice("en")
AWKWARD = ["<!channel>", "<@U1>", "<https://x.example|x>", "https://x.example", "@here", "&", "漢字", "😀", "\n", " "]
snippets = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=5), max_size=6).map("".join)
texts = st.builds(lambda text, times: text * times, snippets, st.sampled_from([1, 30, 900]))
cells = st.none() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | texts


def result(headers, rows, **more):
    return Shown(1, "", "", headers, headers, rows, [list(map(str, row)) for row in rows], len(rows), **more)


def assert_accepted(parts):
    for page in pack(parts)["pages"]:
        for blocks in [*page["forms"], []]:
            assert refusal("chat.update", page["text"], blocks) is None
            assert live_markup({"text": page["text"], "blocks": blocks, "parse": "none"}) == []


@given(texts, texts, texts)
def test_any_text_is_accepted(body, footer, label):
    assert_accepted([*paragraphs(f"{body}."), *small_print(f"{footer}."), buttons("job", {"a": f"1. {label}"})])


@given(st.lists(st.sampled_from(AWKWARD), max_size=6).map("".join), st.integers(1, 900))
def test_splitting_loses_nothing(text, times):
    assert "".join("".join(part.text for part in paragraphs(text * times)).split()) == "".join((text * times).split())


@given(st.lists(cells, min_size=1, max_size=5), st.sampled_from([1, 6]), st.sampled_from([1, 15, 150]))
def test_any_rows_make_a_table_and_what_is_left_out_is_attached(row, wider, height):
    row = row * wider
    parts = table(result([f"c{n}" for n in range(len(row))], [row] * height), SAY)
    assert_accepted(parts)
    if not parts[-1].file:
        shown = parts[0].block["rows"]
        assert (len(shown), len(shown[0])) == (height + 1, len(row))
        assert all(
            len(it["text"]) >= len(" ".join(cell.split())) - 1
            for it, cell in zip(shown[1], row, strict=True)
            if isinstance(cell, str) and cell.isprintable()
        )


@given(
    st.lists(
        st.tuples(st.none() | snippets, st.none() | st.integers() | st.floats()).map(list), min_size=2, max_size=22
    )
)
def test_a_chart_is_accepted_or_not_drawn(data):
    if drawn := chart(result(("kind", "size"), data, chart="bar"), SAY):
        assert_accepted([drawn])


def test_a_chart_gives_percentages_as_such_and_never_shows_a_part_as_the_whole():
    shown = result(("month", "size"), [["2026-01", 0.125], ["2026-02", 0.07]], chart="line", unit="%")
    drawn = chart(shown, SAY).block["chart"]
    assert [point["value"] for point in drawn["series"][0]["data"]] == [12.5, 7]
    assert (drawn["type"], drawn["axis_config"]["y_label"]) == ("line", "%")
    cut = replace(shown, total_rows=3, more="These are the first 2 of 3.")
    assert chart(cut, SAY) is None
    assert table(cut, SAY)[-1].text == cut.more


@given(st.lists(st.sampled_from(["table", "chart", "text"]), max_size=9), st.sampled_from([1, 700, 2_700]))
def test_any_number_of_pictures_is_accepted_in_order_and_each_stays_with_its_title(kinds, chars):
    shown, parts = result(("kind", "size"), [["a", 2], ["b", 1]], chart="bar"), []
    drawn = {"table": table(shown, SAY), "chart": [chart(shown, SAY)], "text": paragraphs("x" * chars)}
    for kind in kinds:
        parts += [replace(paragraphs("Title" * 100)[0], is_title=True), *drawn[kind]]
    assert_accepted(parts := [*paragraphs("Start"), *parts])
    pages = pack(parts)["pages"]
    assert [block for page in pages for block in page["forms"][0]] == [part.block for part in parts]
    assert not any(page["text"].endswith("Title") for page in pages)


@given(snippets.filter(lambda text: "\xa0" not in text))
def test_typed_text_survives_slacks_escaping(text):
    assert plain_text(escape(text), str) == text


def test_both_languages_have_every_sentence():
    def shape(language):
        sentences = templates(language, "asktrail.slack")
        return {name: {field for _, field, *_ in Formatter().parse(text)} - {None} for name, text in sentences.items()}

    assert shape("en") == shape("zh")
    assert {*(f"tool_{it}" for it in TOOLS), *(f"outcome_{it}" for it in Outcome)} <= shape("en").keys()


@pytest.mark.parametrize(
    "blocks",
    [
        [{"type": "section", "text": {"type": "mrkdwn", "text": "x" * 3_001}}],
        [{"type": "table", "rows": [[{"type": "raw_text", "text": ""}]]}],
        [paragraphs("x")[0].block] * 51,
        [{"type": "no such block"}],
    ],
)
def test_the_fake_refuses_what_slack_would(blocks):
    assert refusal("chat.postMessage", "text", blocks) == "invalid_blocks"


@pytest.mark.parametrize("text", ["count(*) or count(*)", "2*3*4", "2 * 3 * 4", "a_b_c", "n &gt; 5", "~struck~"])
def test_marks_that_are_no_style_stay_in_a_question(text):
    assert without_styles(text) == text
