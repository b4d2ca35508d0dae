import random
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from sqlalchemy import event

from audit.queries.filters import FilterError, RunFilter, period
from audit.queries.runs import Runs
from audit.queries.stats import Latency, ModelUse, stats
from config.review import Price
from tests.audit.trails import add_run, alter, at, day, only_sqlite, step, stop

TAIPEI, LONDON = ZoneInfo("Asia/Taipei"), ZoneInfo("Europe/London")
DENIED = "permission_denied"


def found(engine, limit=100, **filter):
    return [run.run_id for run in Runs(engine).find(RunFilter(**filter), limit)]


def sent(to, state="sent"):
    return "delivered", {"via": "slack", "to": to, "state": state}


def test_who_saw_a_source_goes_by_each_step_and_includes_recipients(engine, trail):
    add_run(
        trail,
        "saw",
        step(reached=["Vault"]),
        stop(),
        sent("Bo@example.com"),
        sent("C1", "unknown"),
        sent("C2", "failed"),
    )
    add_run(trail, "denied", step(DENIED, vault=DENIED), step(reached=["shelf"]), stop(), asker="cy@example.com")
    add_run(trail, "both-at-once", step(reached=["shelf"], vault=DENIED), stop(), asker="cy@example.com")
    add_run(trail, "no-hit-there", step(reached=["shelf", "vault"], cited=["shelf"]), stop(), asker="cy@example.com")
    add_run(trail, "pooled", step(reached=["shelf", "vault"], cited=["shelf, vault"]), asker="di@example.com")
    assert found(engine, source="VAULT", outcome="ok") == ["pooled", "saw"]
    assert found(engine, source="vault", outcome="Permission denied") == ["both-at-once", "denied"]
    assert found(engine, source="shelf", outcome=DENIED) == []
    assert found(engine, outcome="not_found") == ["no-hit-there"]
    assert len(found(engine, source="vault")) == 5
    assert Runs(engine).get("sa").recipients == ("Bo@example.com", "C1")
    seen = stats(engine, RunFilter(source="vault"), {}, TAIPEI).seen_by
    assert seen == {"Vault": {"ann@example.com": 1, "bo@example.com": 1, "C1": 1}, "vault": {"di@example.com": 1}}


def test_any_filter_and_any_paging_agree_with_a_plain_search(engine, trail):
    rng, runs = random.Random(2), []
    choices = {
        "asker": ["ann@example.com", "bo@example.com", ""],
        "front_door": ["cli", "slack"],
        "status": ["answered", "partial", "interrupted"],
        "feedback": ["up", "down"],
        "source": ["vault", "shelf"],
        "outcome": ["ok", "timeout"],
        "text": ["red", "blue"],
    }
    for n in range(40):
        it = {name: rng.choice(values) for name, values in choices.items()} | {"time": day(rng.randint(1, 9))}
        news = [step(it["outcome"], [it["source"]])] * rng.randint(1, 12)
        news += [stop(it["status"])] * (it["status"] != "interrupted")
        news += [("feedback", {"verdict": verdict}) for verdict in (rng.choice(["up", "down"]), it["feedback"])]
        add_run(
            trail,
            f"{n:02}",
            *news,
            time=it["time"],
            asker=it["asker"].upper(),
            front_door=it["front_door"],
            question=it["text"],
        )
        runs.append(it | {"id": f"{n:02}"})
    runs.sort(key=lambda it: (it["time"], it["id"]), reverse=True)
    for _ in range(25):
        wanted = {name: rng.choice(choices[name]) for name in rng.sample(list(choices), rng.randint(0, 3))}
        since, until = sorted(map(day, rng.sample(range(1, 11), 2)))
        expected = [it["id"] for it in runs if wanted.items() <= it.items() and since <= it["time"] < until]
        paged = []
        while page := found(engine, 6, **wanted, since=since, until=until, before=paged[-1] if paged else None):
            paged += page
        assert paged == expected


def test_text_is_found_as_typed_in_questions_and_answers_only(engine, trail):
    add_run(trail, "a", stop(text='ÉCOLE said "100%" a\\b/c'), question="香港的\n數量")
    add_run(trail, "b", stop(text="1000 a_b écume"))
    for text in ("école", '"100%"', "a\\B/", "香港的\n數"):
        assert found(engine, text=text) == ["a"]
    assert [found(engine, text=it) for it in ("0%0", "àcole", "builtin", "\0\ud800", "a_b")] == [[], [], [], [], ["b"]]


def test_a_false_row_in_the_index_shows_nobody_anothers_run(engine, trail):
    add_run(trail, "hers", stop())
    alter(engine, "UPDATE run_tags SET tag = 'asker:bo@example.com' WHERE tag = 'asker:ann@example.com'")
    assert found(engine, asker="bo@example.com") == []
    with pytest.raises(FilterError, match="no run"):
        found(engine, asker="bo@example.com", before="hers")


def test_a_slip_is_an_error_that_names_the_choices(engine, trail):
    add_run(trail, "a", step(reached=["Retired"]), asker="desk")
    for fine in (RunFilter(source="retired"), RunFilter(source="NEW"), RunFilter(asker="Desk"), RunFilter(asker="x@y")):
        Runs(engine).check(fine, ["New"])
    for wrong, said in [
        ({"source": "old"}, "new, retired"),
        ({"asker": "ann"}, "whole email"),
        ({"status": "x"}, "partial"),
    ]:
        with pytest.raises(FilterError, match=said):
            Runs(engine).check(RunFilter(**wrong), ["New"])


@only_sqlite
def test_listing_and_showing_do_no_more_work_on_a_long_trail(engine, trail):
    steps = []
    event.listen(engine, "checkout", lambda driver, *_: driver.execute("PRAGMA synchronous = OFF"))
    event.listen(engine, "checkout", lambda driver, *_: driver.set_progress_handler(lambda: steps.append(1), 10))

    def work(first, last):
        for n in range(first, last):
            add_run(trail, f"{n:05}", step(reached=["vault" if n < 3 else "shelf"]), stop(), time=day(1 + (n > 2)))
        steps.clear()
        counts = [
            len(found(engine, 5, **it)) for it in ({}, {"source": "vault"}, {"until": day(2)}, {"before": "00003"})
        ]
        assert (counts, len(trail.events("00003"))) == ([5, 3, 3, 3], 3)
        return len(steps)

    short = work(0, 20)
    assert 0 < work(20, 600) < 1.3 * short


def test_totals(engine, trail):
    def call(model, tokens):
        return "model_called", {"model": model, "input_tokens": tokens, "output_tokens": tokens // 10}

    failed = "model_called", {"model": "paid", "failure": "model_down"}
    add_run(trail, "a", call("paid", 500_000), failed, call("free", 10), step(reached=["shelf"]), time=day(1, 15))
    with at(day(1, 15) + timedelta(seconds=2)):
        trail.record_together("a", [stop(not_found=["Blue  Moon", "blue moon"]), ("feedback", {"verdict": "down"})])
    add_run(trail, "b", *[step(DENIED, vault=DENIED)] * 2, stop("unanswered", not_understood=["zork"]), time=day(1, 16))
    add_run(
        trail, "c", call("other", 10), step(DENIED, vault=DENIED), time=day(2), asker="bo@example.com", only=["shelf"]
    )
    prices = {"paid": Price(input=2, output=10), "free": Price(input=0, output=0)}
    totals = stats(engine, RunFilter(), prices, TAIPEI)
    assert totals.by_day == {date(2020, 1, 1): {"answered": 1}, date(2020, 1, 2): {"unanswered": 1, "interrupted": 1}}
    assert totals.outcomes == {"vault": {DENIED: 3}, "shelf": {"ok": 1}}
    assert totals.denials == {"ann@example.com": {"vault": 1}}
    assert totals.latency == Latency(0, 2000, 2000, 2000)
    assert totals.models["paid"] == ModelUse(2, 1, 500_000, 50_000, 1.5)
    assert (totals.models["free"].cost, totals.models["other"].cost) == (0, None)
    assert (totals.feedback, totals.not_understood) == ({"up": 0, "down": 1}, {"zork": 1})
    assert (totals.runs, totals.by_front_door, totals.not_found) == (3, {"cli": 3}, {"blue moon": 1})
    his = stats(engine, RunFilter(asker="BO@example.com"), prices, TAIPEI)
    assert his.runs == 1
    assert not [word for word in ("ann@", "shelf", "paid", "zork", "moon") if word in str(his)]


@pytest.mark.parametrize(
    ("typed", "start", "end"),
    [
        *((it, "2026-10-31T16", "2026-11-30T16") for it in ("2026-11", "2026/11", "2026年11月", "Last month")),
        *((it, "2026-11-02T16", "2026-11-03T16") for it in ("2026-11-03", " 2026/11/3 ", "2026年11月3日")),
        ("2026-12", "2026-11-30T16", "2026-12-31T16"),
        ("2026", "2025-12-31T16", "2026-12-31T16"),
        ("today", "2026-11-30T16", "2026-12-01T16"),
        ("7d", "2026-11-23T17", "2026-11-23T17"),
        ("2026-11-03 14:00", "2026-11-03T06", "2026-11-03T06"),
        ("2026-11-03T14:00Z", "2026-11-03T14", "2026-11-03T14"),
    ],
)
def test_times_are_read_in_the_workspaces_zone(typed, start, end):
    now = datetime(2026, 11, 30, 17, tzinfo=UTC)  # already December there
    assert [f"{it:%Y-%m-%dT%H}" for it in period(typed, TAIPEI, now)] == [start, end]


@pytest.mark.parametrize(
    "typed",
    ["03/04/2026", "11-03", "3m", "7", "115/11/03", "2026-13", "2026-02-30", "2026-00", "999999w", "2026-10-25 01:30"],
)
def test_a_time_that_is_unclear_is_refused(typed):
    with pytest.raises(FilterError):
        period(typed, LONDON)


def test_both_ends_of_a_typed_period_are_included():
    assert RunFilter.parse(TAIPEI, since="2026-11-01", until="2026-11-30") == RunFilter.parse(TAIPEI, during="2026-11")
    for wrong in (
        {"since": "2026-12", "until": "2026-11"},
        {"during": "2026", "since": "7d"},
        {"during": "2026-11-03 14:00"},
    ):
        with pytest.raises(FilterError):
            RunFilter.parse(TAIPEI, **wrong)


@pytest.mark.parametrize("seq", [4, 5])
def test_a_damaged_run_is_listed_where_it_was_and_so_are_the_rest(engine, trail, seq):
    for number, id in enumerate("abc", 1):
        add_run(trail, id, step(reached=["vault"]), stop(), time=day(number))
    alter(engine, f"UPDATE events SET data = '{{', time = 'noon' WHERE seq = {seq}")
    assert [run.status for run in Runs(engine).find(RunFilter(), 9)] == ["answered", "damaged", "answered"]
    assert found(engine, source="vault", outcome="ok", asker="ann@example.com") == ["c", "b", "a"]
    assert (found(engine, status="damaged"), found(engine, before="b"), found(engine, source="x")) == (["b"], ["a"], [])
    assert stats(engine, RunFilter(), {}, LONDON).by_status == {"answered": 2, "damaged": 1}


def test_signs_are_no_terms_for_the_glossary(engine, trail):
    add_run(trail, "a", stop(not_understood=["<", "zork", "=", "坪效"]))
    assert list(stats(engine, RunFilter(), {}, LONDON).not_understood) == ["zork", "坪效"]


def test_words_are_found_in_any_order_script_and_way_of_writing_a_figure(engine, trail):
    add_run(trail, "1a2b3c4d5e", stop(text="Revenue (Taiwan): NT$75,707,000"), question="How much?", thread="Q3 plan")
    add_run(trail, "zh", stop(text="臺灣的營收：1,2"), question="多少？")
    add_run(trail, "simplified", stop(text="营收"), question="Taiwan")
    wanted = {
        "1a2b3c4d5e": ["Taiwan revenue", "much taiwan", "75707000", "707,000", "1A2B3C", '"how much"', "q3 PLAN"],
        "zh": ["台灣 營收", "台湾　营收"],
        "simplified zh": ["營收", "营收"],
        "": ['"Taiwan revenue"', "Taiwan costs", "1a2b", "12", "營業"],
    }
    for ids, searches in wanted.items():
        assert [sorted(found(engine, text=it)) for it in searches] == [ids.split()] * len(searches)
    assert [found(engine, thread=it) for it in ("Q3 plan", "q3 plan", "Q3", "%")] == [["1a2b3c4d5e"], [], [], []]


def test_any_stretch_of_an_answer_finds_it(engine, trail):
    rng = random.Random(5)
    answers = ["".join(rng.choices("發髮发臺台後乾Éa10,%_/\\'", k=12)) for _ in range(20)]
    for n, answer in enumerate(answers):
        add_run(trail, f"r{n}", stop(text=answer), question="")
    for n, answer in enumerate(answers):
        start = rng.randrange(9)
        assert f"r{n}" in found(engine, text=answer[start : start + 4]), answer[start : start + 4]
