"""Downloads and pictures over HTTP."""

import requests

from tests.asktrail.exports.files import ALL_LOANS, exports_on_trail, lines, shown_by_model
from tests.asktrail.review.sites import ANN, BOB, BOSS, BY_BRANCH, TOKENS, ask, get, texts


def post(url, email=ANN, **fields):
    return requests.post(url, fields, headers={"Authorization": f"Bearer {TOKENS[email]}"}, timeout=60)


def test_a_colleague_gets_the_files_and_each_is_on_the_trail_but_a_look_at_the_chart_is_not(sites):
    workspace = sites.workspace()
    run_id = ask(workspace, "各分館的借閱量")
    url = f"{sites.serve(workspace)}/exports/{run_id}"
    table, picture, seen = post(url, BOB, format="csv"), post(f"{url}/1", BOB), get(f"{url}/1.svg?theme=dark", BOB)
    assert lines(table.content)[:2] == [["分館", "借閱量"], ["Eastgate", "300"]]
    assert "filename*=UTF-8''%E5%90%84" in table.headers["Content-Disposition"]
    assert seen.headers["Content-Type"] == "image/svg+xml" and "東門（Eastgate）" in seen.content.decode()
    if picture.status_code == 409:  # this machine has no Chinese font
        assert "empty boxes" in picture.text
        picture = post(f"{url}/1", BOB, format="svg")
    assert picture.headers["Content-Disposition"].startswith("attachment")
    assert [(it.to, it.front_door) for it in exports_on_trail(workspace, run_id)] == [(BOB, "web")] * 2


def test_what_is_closed_is_told_apart_from_what_is_not_there(sites):
    workspace = sites.workspace(tables={"loans": {"source": "desk", "readers": ["managers"]}})
    run_id, site = ask(workspace, BY_BRANCH, BOSS), sites.serve(workspace)
    url = f"{site}/exports/{run_id}"
    assert {it.status_code for it in (post(url, format="csv"), post(f"{url}/1"), get(f"{url}/1.svg", ANN))} == {403}
    absent = post(f"{site}/exports/none", format="csv"), get(f"{url}/2.svg"), get(f"{url}/0.svg")
    assert {it.status_code for it in absent} == {404}
    assert {it.status_code for it in (post(url, BOSS, format="pdf"), get(f"{url}/1.svg?theme=red"))} == {400}
    assert requests.get(f"{url}/1.svg", timeout=20).status_code == 401


def test_a_result_that_has_changed_is_sent_only_after_a_warning(sites, model):
    workspace = sites.workspace()
    url = f"{sites.serve(workspace)}/exports/{shown_by_model(workspace, model, 'query_metric', **ALL_LOANS)}"
    file = sites.folder / "desk/loans.csv"
    file.write_bytes(file.read_bytes().replace(b"Eastgate", b"Westgate"))
    held = post(url, format="csv")
    assert (held.status_code, texts(held, "h1")) == (409, ["The result has changed"])
    assert lines(post(url, format="csv", anyway="1").content)[1][1] == "Westgate"


def test_a_character_that_no_font_has_gives_an_svg_and_never_a_png_with_boxes(sites):
    workspace = sites.workspace()
    file = sites.folder / "desk/loans.csv"
    file.write_bytes(file.read_bytes().replace(b"Old Quay", "Quay \U0002ceaa\U0002b81d\U00030edd".encode()))
    url = f"{sites.serve(workspace)}/exports/{ask(workspace, BY_BRANCH)}/1"
    held = post(url)
    assert (held.status_code, texts(held, "main button")) == (409, ["Save as SVG"])
    assert "\U0002ceaa" in post(url, format="svg").content.decode()


def test_an_auditor_sees_the_chart_of_any_run_and_takes_away_only_what_they_may_read(sites):
    workspace = sites.workspace(tables={"loans": {"source": "desk", "readers": [ANN]}})
    url = f"{sites.serve(workspace)}/exports/{ask(workspace, BY_BRANCH)}"
    replies = get(f"{url}/1.svg", BOSS), post(f"{url}/1", BOSS), post(url, BOSS, format="csv")
    assert [it.status_code for it in replies] == [200, 403, 403]
