"""The data pages, as people with different access see them."""

import pytest

from audit.queries.runs import RunFilter, Runs
from tests.asktrail.review.sites import ANN, BOSS, Sites, follow, get, texts
from tests.workspaces import write

MARKUP = "<b id=planted>x</b>"


@pytest.fixture
def sites(tmp_path):
    with Sites(tmp_path) as made:
        yield made


def listed(url, email, query=""):
    return texts(get(f"{url}/data?{query}", email), ".holdings h2")


def everything(url, email):
    pages = [f"data?tab={it}" for it in ("tables", "metrics", "documents", "projects")] + ["data/tables/loans"]
    return " ".join(get(f"{url}/{it}", email).text for it in pages)


def test_each_kind_of_thing_is_listed_with_its_dates_and_no_run_is_recorded(sites):
    workspace = sites.workspace()
    url = sites.serve(workspace)
    assert listed(url, ANN) == ["Loans 590 rows", "Work items 4 rows"]
    assert texts(get(f"{url}/data", ANN), ".holdings dd")[0] == "2025-01-02 to 2026-05-09"
    assert listed(url, ANN, "tab=metrics") == ["Borrowing Higher is worse"]
    assert listed(url, ANN, "tab=documents") == ["Review", "Terms"]
    assert listed(url, ANN, "find=SHELF") == ["Quiet Shelf Renewal"]
    assert listed(url, ANN, "find=genre") == ["Loans 590 rows"]
    assert not list(Runs(workspace.database).each(RunFilter()))


def test_a_closed_source_shows_only_its_name_and_whom_to_ask(sites):
    url = sites.serve(sites.workspace())
    assert "wage" in everything(url, BOSS).lower()
    assert "wage" not in everything(url, ANN).lower()
    assert texts(get(f"{url}/data", ANN), ".origins li")[-1] == "payroll No permission Ask #people for access."
    closed, absent = (get(f"{url}/data/tables/{it}", ANN) for it in ("wages", "nothing"))
    assert (closed.status_code, texts(closed, "main")) == (404, texts(absent, "main"))


def test_hidden_rows_and_columns_are_said_to_be_hidden_and_never_shown(sites):
    rule = {"source": "desk", "column_readers": {"genre": ["managers"]}, "row_readers": {ANN: "branch = 'Old Quay'"}}
    url = sites.serve(sites.workspace(tables={"loans": rule}))
    page = get(f"{url}/data/tables/loans", ANN)
    assert texts(page, "h1") == ["Loans 90 rows"]
    assert len(texts(page, ".notice.denied")) == 2
    assert [it for it in ("Old Quay", "Millbrook", "genre", "Poetry") if it in everything(url, ANN)] == ["Old Quay"]


def test_a_table_tells_what_a_row_is_its_units_and_joins_in_either_language(sites):
    url = sites.serve(sites.workspace())
    members = "".join(f"M{n:03},{MARKUP} {n % 3}\n" for n in range(30))
    visits = "".join(f"V{n:03},M{n % 30:03},${n}.50\n" for n in range(90))
    files = {"members.csv": f"Member ID,Club\n{members}", "visits.csv": f"Visit ID,Member ID,Fee\n{visits}"}
    write(sites.folder / "desk", files | {"broken.xlsx": "not a workbook"})
    assert "broken.xlsx" in texts(get(f"{url}/data", ANN), ".notice.warn")[0]
    page = get(f"{url}/data/tables/visits", ANN)
    assert texts(page, ".points li")[0] == "There is one row for each Visit ID."
    assert texts(page, ".columns tr:last-child td")[:3] == ["Fee", "Amount", "$"]
    joined = follow(page, "a[href$=members]", ANN)
    assert MARKUP in texts(joined, ".columns tr:last-child")[-1] and not texts(joined, "#planted")
    assert "每個 Visit ID 各有一列。" in get(page.url, ANN, cookies={"asktrail_language": "zh"}).text


def test_a_long_list_comes_in_pages_and_a_bad_address_is_refused(sites):
    url = sites.serve(sites.workspace())
    write(sites.folder, {f"notes/n{n:02}.md": f"# Note {n:02}\n\nText.\n" for n in range(35)})
    last = follow(get(f"{url}/data?tab=documents&find=note%200", ANN), ".tabs a[aria-current]", ANN)
    assert len(texts(last, ".holdings h2")) == 10
    last = follow(get(f"{url}/data?tab=documents", ANN), ".pager a", ANN)
    assert (len(texts(last, ".holdings h2")), texts(last, ".pager a")) == (7, ["Previous"])
    assert [get(f"{url}/data?{it}", ANN).status_code for it in ("tab=run", "page=0")] == [400, 400]


def test_a_column_takes_its_unit_from_a_metric_on_it(sites):
    url = sites.serve(sites.workspace(metrics={"fines": {"table": "loans", "sql": "sum(fine)", "unit": "£"}}))
    assert texts(get(f"{url}/data/tables/loans", ANN), ".columns tr:last-child td")[:3] == ["fine", "Amount", "£"]
