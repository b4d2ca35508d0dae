"""An answer's parts reach Slack in order, each once, with its labels as text."""

import pytest

from asktrail.slack.messages.markup import escape
from tests.fakes.model import call, together
from tests.fakes.slack_blocks import leaves, live_markup
from tests.workspaces import as_csv

LABELS = ["Booking.com", "{x}", "<!channel>", "*b*", "_i_ :smile:", "R&D", "香港分店"]


@pytest.fixture
def vendors(office):
    file = office.workspace.folder / "support/vendors.csv"
    rows = [(label, 1_000 + 7 * n, 2019 + n) for n, label in enumerate(LABELS)]
    file.write_text(as_csv([("vendor", "net_weight", "year"), *rows]), "utf-8")
    yield
    file.unlink()


def by(*groups, metric="request_count"):
    return call("query_metric", metric=metric, group_by=groups)


def kinds(message):
    return [block["type"] for block in message["blocks"]]


def test_text_a_chart_a_reading_and_a_basis_come_in_order(office, user, model):
    parts = [
        {"cite": "1.1", "text": "{market} had {request_count}."},
        {"show": 1},
        {"cite": "2.1", "text": "There were {request_count} in all."},
        {"text": "The gap may be seasonal."},
    ]
    model.script = [together(by("market"), by()), call("answer", parts=parts)]
    answer = office.ask(user, "How many requests did each market have?")
    assert kinds(answer)[:3] == ["rich_text", "rich_text", "data_visualization"]
    finding, title, total, reading, basis = list(leaves(answer["blocks"]))[:5]
    assert (finding, total) == tuple(
        {"type": "text", "text": it} for it in ("Hong Kong had 1,640 [1].", "There were 3,240 in all [2].")
    )
    assert title["text"].startswith("Request count by market")
    assert (reading["text"], reading["style"]) == ("The gap may be seasonal.†", {"italic": True})
    assert (basis["type"], "Request count" in basis["text"]) == ("plain_text", True)
    assert answer.shown.count("Taiwan: 1,280") == answer["text"].count("Taiwan: 1,280") == 1


def test_each_further_table_has_a_message_and_a_file_of_its_own(office, slack, user, model):
    lookups = together(by("month", "market"), by("month", "channel"), by("market", "channel"))
    model.script = [lookups, call("answer", parts=[{"show": step} for step in (1, 2, 3)])]
    question = slack.dm(user, "How do the requests break down?")
    office.settle()
    *pages, first, second = slack.replies_to(question)
    headers = [[[it["text"] for it in table["rows"][0]] for table in page.blocks("table")] for page in pages]
    assert [[it[:2] for it in page] for page in headers] == [
        [["month", "market"]],
        [["month", "channel"]],
        [["market", "channel"]],
    ]
    assert [kinds(page)[:2] for page in pages] == [["rich_text", "table"]] * 3
    assert [bool(page.buttons) for page in pages] == [False, False, True]
    files = [slack.files[it["files"][0]["id"]]["content"].decode("utf-8-sig").split()[0] for it in (first, second)]
    assert files == ["month,market,request_count", "month,channel,request_count"]
    assert slack.refusals == []


def assert_only_text(answer, labels):
    assert [it for it in live_markup(answer) if not it.startswith("<https://a.example.com/runs/")] == []
    marked_up = "".join(it["text"] for it in leaves(answer["blocks"]) if it["type"] == "mrkdwn")
    for label in labels:
        assert label in answer.shown and escape(label) in answer["text"] and escape(label) not in marked_up
    assert (answer["mrkdwn"], answer["parse"]) == (False, "none")


def test_labels_come_through_a_chart_whole_under_headers_in_words(office, user, vendors):
    answer = office.ask(user, "What is the total net weight by vendor?")
    [chart] = answer.blocks("data_visualization")
    assert (chart["title"], chart["chart"]["axis_config"]["categories"]) == ("Total net weight by vendor", LABELS[::-1])
    assert_only_text(answer, LABELS)


def test_labels_come_through_a_table_whole_and_a_year_is_no_quantity(office, user, model, vendors):
    model.script = [call("query_tables", sql="FROM vendors"), call("answer", parts=[{"show": 1}])]
    answer = office.ask(user, "List the vendors")
    header, *rows = ([cell["text"] for cell in row] for row in answer.blocks("table")[0]["rows"])
    assert (header, rows[0]) == (["vendor", "net weight", "year"], ["Booking.com", "1,000", "2019"])
    assert [row[0] for row in rows] == LABELS
    assert_only_text(answer, LABELS)


@pytest.mark.parametrize("label", LABELS)
def test_a_label_comes_through_a_sentence_and_its_basis_whole(office, user, model, vendors, label):
    lookup = call("query_metric", metric="sum(vendors.net_weight) as n", group_by="vendor", filters={"vendor": [label]})
    model.script = [lookup, call("answer", parts=[{"cite": "1.1", "text": "{vendor} had {n}."}])]
    answer = office.ask(user, "What did that vendor weigh?")
    finding, basis = list(leaves(answer["blocks"]))[:2]
    assert finding["text"] == f"{label} had {1_000 + 7 * LABELS.index(label):,} [1]."
    assert (basis["type"], basis["emoji"], label in basis["text"]) == ("plain_text", False, True)
    assert_only_text(answer, [label])
