"""The pages of memories and stewards, used as a person would over HTTP."""

import pytest

from agent.language.wording.voice import templates
from audit.trail.records import Delivery
from tests.asktrail.review.sites import ANN, BOB, BOSS, get, links, texts
from tests.asktrail.web.asking import MARKUP, attributes, path_of, run_ids, site_in
from tests.workspaces import loans

QUESTION = "total fine in Eastgate"


@pytest.fixture
def site(tmp_path):
    with site_in(tmp_path) as made:
        made.rewrite(stewards=[BOB])
        yield made


def approve(site, page):
    (digest,) = attributes(site.get(BOB, page), "[name=digest]", "value")
    return site.post(BOB, f"{page}/approve", digest=digest)


def test_a_memory_is_taught_edited_shared_approved_used_and_forgotten(site):
    refused = site.post(ANN, "/memories", sentence=f"penalties means {MARKUP}")
    assert refused.status_code == 422 and texts(refused, "[role=alert]") and not texts(refused, "#planted")
    page = path_of(site.post(ANN, "/memories", sentence="forfeits means borrowing"))
    assert site.get(BOB, page).status_code == site.post(BOB, f"{page}/forget").status_code == 404
    site.post(ANN, f"{page}/share")
    (seen,) = attributes(site.get(BOB, page), "[name=digest]", "value")
    assert site.post(ANN, f"{page}/approve", digest=seen).status_code == 422

    site.post(ANN, f"{page}/edit", meaning="fine")
    assert site.post(BOB, f"{page}/approve", digest=seen).status_code == 422  # not what the steward had read
    approved = approve(site, page)
    assert texts(approved, ".marks .badge") == ["Shared"] and len(texts(approved, ".history li")) == 4

    answered = site.ask(BOSS, "total forfeits")
    assert f"{sum(it[3] for it in loans()):,}" in texts(answered, ".findings")[0]
    assert texts(answered, ".basis a[href*='memories/']") == ["forfeits"]
    assert texts(site.get(BOSS, f"/runs/{run_ids(answered)[0]}"), ".remembered a") == ["forfeits"]
    assert "approved by bob" in site.get(BOSS, "/chain").text
    assert site.post(BOSS, f"{page}/forget").status_code == 422
    assert texts(site.post(BOB, f"{page}/forget"), ".list .lead") == []


def test_a_steward_marks_an_answer_and_sees_what_a_proposal_would_do_to_it(site):
    asked = site.ask(ANN, QUESTION)
    (run_id,) = run_ids(asked)
    assert not links(asked, "a[href*='verify/']")
    assert site.get(ANN, f"/verify/{run_id}").status_code == site.post(ANN, f"/verify/{run_id}").status_code == 403
    assert attributes(site.get(BOB, f"/verify/{run_id}"), "[name=question]", "value") == [QUESTION]
    assert [it.to for it in site.recorded(run_id, Delivery) if it.via == "link"] == [BOB]
    assert links(site.get(BOB, f"/answers/{run_id}"), "a[href*='verify/']")
    assert texts(site.post(BOB, f"/verify/{run_id}", question=QUESTION), ".marks .badge") == ["Verified"]
    assert texts(site.ask(ANN, "total fine in Millbrook"), ".byline .badge") == ["Verified"]
    assert texts(site.ask(ANN, "average fine in Millbrook"), ".byline .badge") == []

    page = path_of(site.post(ANN, "/memories", sentence="only count Poetry loans"))
    site.post(ANN, f"{page}/share")
    poetry = sum(fine for _, place, kind, fine in loans() if (place, kind) == ("one", "popular"))
    assert f"to {poetry:,}" in texts(site.get(BOB, page), ".effect")[0]
    approve(site, page)
    assert texts(site.get(ANN, "/memories?show=verified"), ".list .badge") == ["Out of date"]


def test_the_queue_is_mended_from_its_page(site):
    site.ask(ANN, "total forfeits by branch")
    site.post(ANN, f"/feedback/{run_ids(site.ask(ANN, QUESTION))[0]}", verdict="down", comment=MARKUP)
    assert site.get(ANN, "/queue").status_code == site.post(ANN, "/queue/set-aside").status_code == 403
    queue = site.get(BOB, "/queue")
    assert texts(queue, ".trouble h2") == [QUESTION, "forfeits"] and texts(queue, "blockquote") == [MARKUP]
    assert ANN not in queue.text
    answer, word = attributes(queue, "button[name=item]", "value")

    refused = site.post(BOB, "/queue/define", item=word, words="forfeits", meaning="moonbeams")
    assert refused.status_code == 422 and texts(refused, f"#item-{word} [role=alert]")
    approve(site, path_of(site.post(BOB, "/queue/define", item=word, words="forfeits", meaning="fine")))
    assert texts(site.post(BOB, "/queue/set-aside", item=answer), ".empty h2") == ["Nothing is waiting"]


def test_a_steward_is_shown_nothing_of_a_closed_source(site):
    page = path_of(site.post(BOSS, "/memories", sentence="pay packets means wage"))
    site.post(BOSS, f"{page}/share")
    (run_id,) = run_ids(site.ask(BOSS, "total wage"))
    site.post(BOSS, f"/feedback/{run_id}", verdict="down", comment="73519 is wrong")
    pages = [site.get(BOB, it) for it in ("/memories", "/memories?show=proposed", page, "/queue", f"/verify/{run_id}")]
    assert [it.status_code for it in pages] == [200, 200, 404, 200, 422]
    assert [word for it in pages for word in ("wage", "packets", "73519", "73,519") if word in it.text] == []


def test_the_pages_are_in_chinese_too(site):
    assert templates("zh", "asktrail.web.memories").keys() == templates("en", "asktrail.web.memories").keys()
    assert texts(get(f"{site.url}/queue", BOB, language="zh-TW"), "h1") == ["待辦清單"]
