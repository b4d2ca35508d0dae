"""Nobody receives what they may not read at that moment, whatever happened since it was worked out."""

import random
from collections import Counter
from contextlib import closing
from urllib.parse import unquote_plus

import pytest

from asktrail.schedules.delivery import courier
from asktrail.schedules.status import overview
from connectors.sandbox.runner import Sandbox
from tests.access.deliveries import ANN, BOB, CAT, FIGURES, PEOPLE, Firm, Killed
from tests.asktrail.slack.harness import hurry
from tests.fakes.server import Reply
from tests.fakes.slack import FakeSlack

WAGES, NOTICES, WAGE = "select * from wages", "select * from notices", "722002"
QUESTIONS = ("Total wage by site", "Total views by site")
RATE_LIMITED = Reply({"ok": False, "error": "ratelimited"}, 429, {"Retry-After": "0"})
PLACES = (*PEOPLE, "#general", "out/{}.csv", "board/{}.md", "payroll/{}.csv")


@pytest.fixture(scope="module")
def sandbox():
    with closing(Sandbox()) as shared:
        yield shared


@pytest.fixture
def firm(tmp_path, sandbox, monkeypatch):
    hurry(monkeypatch)
    with FakeSlack() as slack, closing(Firm(tmp_path, slack, sandbox, monkeypatch)) as made:
        yield made


def remove_bob(settings):
    settings["groups"]["managers"].remove(BOB)


def limit_rows(settings):
    settings["tables"]["wages"] = {"source": "payroll", "row_readers": {ANN: "all", BOB: "site = 'north'"}}


def hide_column(settings):
    settings["tables"]["wages"] = {"source": "payroll", "column_readers": {"wage": [ANN]}}


def reuse_name(settings):
    settings["sources"]["payroll"] = {"type": "files", "path": "spare"}


def drop_source(settings):
    del settings["sources"]["payroll"]


LOSSES = [remove_bob, limit_rows, hide_column, reuse_name, drop_source]


@pytest.mark.parametrize("is_old", [False, True])
def test_a_resumed_schedule_does_not_go_to_recipients_that_were_added(firm, is_old):
    firm.schedule("pay", [ANN], sql=WAGES)
    firm.restart()
    firm.due("pay")
    firm.work_until("before send 0")
    if is_old:
        firm.queue.forget("grounds", "schedule", "rows")
    firm.schedule("pay", ["#general", CAT, "board/pay.csv", ANN], sql=WAGES)
    firm.restart()
    firm.work()
    assert [WAGE in firm.shown(it) for it in ("#general", CAT, ANN)] == [False, False, True]
    assert not (firm.folder / "board/pay.csv").exists()


@pytest.mark.parametrize("loss", LOSSES)
def test_a_resumed_schedule_is_held_back_from_one_who_lost_access_and_the_owner_hears(firm, loss):
    firm.schedule("pay", [BOB], sql=WAGES)
    firm.restart()
    firm.due("pay")
    firm.work_until("before send 0")
    loss(firm.settings)
    firm.restart()
    firm.work()
    assert firm.shown(BOB) == ""
    assert f"Not delivered to {BOB}: access to payroll changed" in firm.shown(ANN)
    run_id = overview(firm.workspace)[0].last.run_id
    assert firm.workspace.trail.events(run_id)[-1].data["state"] == "failed"


def test_losing_a_source_that_a_result_does_not_rest_on_holds_nothing_back(firm):
    firm.schedule("news", [BOB], sql=NOTICES)
    firm.restart()
    firm.due("news")
    firm.work_until("before send 0")
    remove_bob(firm.settings)
    firm.restart()
    firm.work()
    assert "611002" in firm.shown(BOB)


def test_a_reason_that_quotes_a_source_is_held_back_too(firm):
    (firm.folder / "payroll/wages.csv").write_text("site,wage\n" + "north,2\n" * 30 + f"south,{WAGE} or so\n")
    firm.schedule("pay", ["out/pay.csv"], BOB, sql="select * from wages where wage > 100", when="rows")
    firm.restart()
    firm.due("pay")
    firm.work_until("before close")
    remove_bob(firm.settings)
    firm.restart()
    firm.work()
    assert WAGE in overview(firm.workspace)[0].last.reason
    for text in (firm.shown(BOB), (firm.folder / "out/pay.csv.could-not-check").read_text()):
        assert "reason is left out" in text and WAGE not in text


@pytest.mark.parametrize(("loss", "is_old"), [*((it, False) for it in LOSSES), (remove_bob, True), (None, True)])
def test_a_resumed_answer_is_held_back_from_one_who_lost_access(firm, loss, is_old):
    firm.ask(BOB, QUESTIONS[0])
    firm.work_until("before deliver")
    if is_old:
        firm.queue.forget("grounds")
    if loss:
        loss(firm.settings)
    firm.restart()
    firm.work()
    assert (WAGE in firm.shown(BOB), "held it back" in firm.shown(BOB)) == (not loss, bool(loss))


@pytest.mark.parametrize("change", ["no longer public", "shared", "a guest", None])
def test_a_resumed_answer_in_a_channel(firm, change):
    firm.ask(CAT, QUESTIONS[1], firm.slack.general)
    firm.work_until("before deliver")
    firm.settings["sources"]["board"]["public"] = change != "no longer public"
    firm.slack.channels[firm.slack.general]["is_ext_shared"] = change == "shared"
    firm.slack.users[firm.users[CAT]]["is_restricted"] = change == "a guest"
    firm.restart()
    firm.work()
    assert ("611002" in firm.shown("#general")) == (not change)


@pytest.mark.parametrize("is_schedule", [True, False])
def test_access_that_ends_while_slack_makes_us_wait(firm, monkeypatch, is_schedule):
    answer, refused = firm.slack.answer, []

    def busy_once(request):
        if WAGE not in text_of(request) or refused:
            return answer(request)
        refused.append(request)
        remove_bob(firm.settings)
        firm.reload()
        return RATE_LIMITED

    monkeypatch.setattr(firm.slack, "answer", busy_once)
    firm.schedule("pay", [BOB], sql=WAGES)
    firm.reload()
    firm.due("pay") if is_schedule else firm.ask(BOB, QUESTIONS[0])
    firm.work()
    assert refused and WAGE not in firm.shown(BOB)


def test_the_steps_of_an_answer_are_shown_only_while_its_sources_are_open(firm):
    asked = firm.ask(BOB, QUESTIONS[0])
    firm.work()
    for _ in range(2):
        firm.press_steps(asked)
        firm.work()
        firm.settings["groups"]["managers"] = [ANN]
        firm.reload()
    assert ["query_metric" in it for it in firm.slack.told(firm.users[BOB])] == [True, False]


def text_of(request):
    body = request.body.decode(errors="replace")
    return (body if body.startswith("{") else unquote_plus(body)).replace(",", "")


def may_read(settings, reader, table, site):
    """Worked out from the file's own words, with none of the product's code."""
    home, column, _ = FIGURES[table]
    source, rule = settings["sources"][home], settings["tables"].get(table, {})
    if source["path"] != home:
        return False
    if reader == "#general":
        return source.get("public", False)
    if "/" in reader:  # a file, which everyone who reads the source around it can open
        around = [it for it in settings["sources"].values() if reader.startswith(it["path"] + "/")]
        people = [person for it in around for person in PEOPLE if "readers" not in it or is_manager(settings, person)]
        return all(may_read(settings, person, table, site) for person in people)
    return (
        ("readers" not in source or is_manager(settings, reader))
        and reader in rule.get("column_readers", {}).get(column, PEOPLE)
        and rule.get("row_readers", {reader: "all"}).get(reader) in ("all", f"site = '{site}'")
    )


def is_manager(settings, person):
    return person in settings["groups"]["managers"]


def edit(firm, chance):
    settings, table = firm.settings, chance.choice(list(FIGURES))
    home, column, _ = FIGURES[table]
    some = chance.sample(PEOPLE, chance.randint(1, 3))
    match chance.choice(["group", "group", "source", "source", "rule", "schedule", "recipients", "recipients"]):
        case "group":
            settings["groups"]["managers"] = some
        case "source":
            access = chance.choice([{}, {"public": True}, {"public": True}, {"readers": ["managers"]}])
            path = "spare" if home == "payroll" and chance.random() < 0.15 else home
            settings["sources"][home] = {"type": "files", "path": path} | access
            settings["tables"].pop(table, None)
        case "rule":
            rows = {it: chance.choice(["all", "site = 'north'", "site = 'south'"]) for it in some}
            rule = chance.choice([{"row_readers": rows}, {"column_readers": {column: some}}])
            settings["tables"][table] = {"source": home} | rule
            settings["sources"][home].pop("public", None)
        case kind:
            name = chance.choice(["one", "two"])
            to = [it.format(name) for it in chance.sample(PLACES, chance.randint(1, 3))]
            asks = chance.choice([{"sql": WAGES}, {"sql": NOTICES}, *({"question": it} for it in QUESTIONS)])
            if kind == "recipients" and (old := settings["schedules"].get(name)):
                firm.schedule(name, to, old["as"], **{key: old[key] for key in ("sql", "question") if key in old})
            else:
                firm.schedule(name, to, some[0], when=chance.choice(["always", "changed"]), **asks)


@pytest.mark.parametrize("seed", range(4))
def test_restarts_edits_and_deliveries_in_any_order(firm, monkeypatch, seed):
    chance, slack, seen, leaks = random.Random(seed), firm.slack, Counter(), []
    readers = {slack.direct_channel(user): email for email, user in firm.users.items()} | {slack.general: "#general"}
    answer, replace_file = slack.answer, courier.replace_file

    def receives(reader, text):
        for table, (_, _, cells) in FIGURES.items():
            for site in (site for site, figure in cells.items() if str(figure) in text):
                seen["figures"] += 1
                if not may_read(firm.settings, reader, table, site):
                    leaks.append((reader, table, site, str(firm.settings)))

    def edit_live():
        edit(firm, chance)
        firm.reload()

    def slack_receives(request):
        text = text_of(request)
        if request.path.startswith("/api/chat.") and "Looking into it" not in text:
            if chance.random() < 0.2:
                edit_live()
                return RATE_LIMITED
            (reader,) = (it for channel, it in readers.items() if channel in text)
            receives(reader, text)
        return answer(request)

    def file_receives(path, text):
        receives(path.relative_to(firm.folder).as_posix(), text.replace(",", ""))
        replace_file(path, text)

    def between_steps(_):
        if (luck := chance.random()) < 0.1:
            raise Killed
        if luck < 0.25:
            edit_live()

    monkeypatch.setattr(slack, "answer", slack_receives)
    monkeypatch.setattr(courier, "replace_file", file_receives)
    firm.queue.between_steps = between_steps
    firm.schedule("one", [ANN, BOB, "payroll/one.csv"], sql=WAGES)
    firm.schedule("two", ["#general", CAT, "board/two.md"], question=QUESTIONS[1])
    firm.reload()
    for _ in range(15):
        for name in firm.settings["schedules"]:
            firm.due(name)
        firm.ask(chance.choice(PEOPLE), chance.choice(QUESTIONS), chance.choice([None, slack.general]))
        while firm.queue.waiting:
            try:
                firm.work(chance.choice)
            except Killed:
                seen["restarts"] += 1
                edit(firm, chance)
                firm.restart()
    assert leaks == []
    assert seen["figures"] >= 5 and seen["restarts"] >= 5, seen
