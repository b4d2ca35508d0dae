import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from connectors.deadline import Deadline
from connectors.outcomes import Outcome, SourceError
from connectors.projects.tracker import Trackers
from connectors.text import Glossary
from tests.connectors.projects.samples import GARDEN, TODAY, exports, find, table, trackers

EPICS = [
    ("Rose Garden", "", ""),
    ("Rose Garden Planting", "Tell us what grows in North Field.", ""),
    ("Rose Garden Lighting", "", "north-field"),
    ("Irrigation System Upgrade", "Pumps for the US site", ""),
    ("溫室自動灌溉系統", "北區試辦", ""),
    ("Plan B", "", ""),
    ("C++ Port", "", ""),
    ("C# Port", "", ""),
    ("E-mail Reminders", "", ""),
]
GLOSSARY = {"North Field": ["NF", "北區"], "Irrigation": ["watering", "澆水"], "United States": ["US"]}


@pytest.fixture(scope="module")
def held(tmp_path_factory):
    rows = [[name, f"G-{n}", "Epic", "Open", about, label, ""] for n, (name, about, label) in enumerate(EPICS, 1)]
    rows += [["Mend the north gate", "G-20", "Task", "Open", "North Field", "", ""]]
    rows += [["Replace the fences", "G-21", "Epic", "Open", "", "", "Boundary Works"]]
    header = ["Summary", "Issue key", "Issue Type", "Status", "Description", "Labels", "Custom field (Epic Name)"]
    return trackers(tmp_path_factory.mktemp("plans"), {"jira.csv": table(header, *rows)}, GLOSSARY)


@pytest.mark.parametrize(
    ("name", "about", "outcome", "numbers"),
    [
        ("g-2", "", "ok", [2]),
        ("Rose Garden Planting (G-2)", "", "ok", [2]),
        ("ROSE  garden", "", "ok", [1]),
        ("the Rose Garden project", "", "ok", [1]),
        ("planting roses", "", "ok", [2]),
        ("rose", "", "ambiguous", [1, 2, 3]),
        ("watering upgrade", "", "ok", [4]),
        ("澆水 upgrade 專案", "", "ok", [4]),
        ("自動灌溉專案", "", "ok", [5]),
        ("温室灌溉", "", "ok", [5]),
        ("C# port", "", "ok", [8]),
        ("email reminder", "", "ok", [9]),
        ("boundary", "", "ok", [21]),
        ("mend the north gate", "", "ok", [20]),
        ("G-20", "", "ok", [20]),
        ("north gate", "", "not_found", []),
        ("G-200", "", "not_found", []),
        ("ISU", "", "not_found", []),
        ("Rose Garden Expansion", "", "not_found", []),
        ("Plan A", "", "not_found", []),
        ("溫室照明", "", "not_found", []),
        ("溫統", "", "not_found", []),
        ("", "NF", "ok", [2, 3, 5]),
        ("the project", "北區", "ok", [2, 3, 5]),
        ("", "United States", "ok", [4]),
        ("", "South Field", "not_found", []),
        ("rose", "North Field", "ambiguous", [2, 3]),
        ("upgrade", "North Field", "not_found", []),
        ("Plan B", "North Field", "ok", [6]),
    ],
)
def test_finding(held, name, about, outcome, numbers):
    found = find(held, name, about)
    assert (found.outcome, sorted(int(it.key[2:]) for it in found.projects)) == (outcome, numbers)


def test_a_typo_is_a_near_match_and_no_hit(held):
    found = find(held, "Irigation System Upgrade")
    assert (found.outcome, found.near[0]) == (Outcome.NOT_FOUND, "Irrigation System Upgrade")


def test_names_are_of_projects_only(held):
    names = held.names(Deadline(60))
    assert "Plan B" in names
    assert "Mend the north gate" not in names


def test_a_name_past_the_limit_is_refused(held):
    with pytest.raises(SourceError, match="500"):
        find(held, "rose " * 200)


class Source:
    """Runs `before` each time that it is asked."""

    def __init__(self, inner, before):
        self.inner, self.before, self.asked = inner, before, 0

    def entries(self, deadline):
        self.asked += 1
        self.before(self.asked)
        return self.inner.entries(deadline)


@pytest.fixture
def garden(tmp_path):
    return exports(tmp_path, {"jira.csv": GARDEN})


def test_a_failure_is_no_not_found_and_is_tried_again(garden):
    def fail_twice(attempt):
        if attempt <= 2:
            raise SourceError(Outcome.RATE_LIMITED, "slow down")

    held = Trackers({"live": Source(garden, fail_twice)}, Glossary({}), TODAY)
    assert held.names(Deadline(60)) == []
    failed, later = find(held, "rose"), find(held, "rose")
    assert (failed.outcome, [gap.source for gap in failed.gaps]) == (Outcome.RATE_LIMITED, ["live"])
    assert (later.outcome, later.gaps) == (Outcome.OK, ())


def test_a_hung_source_costs_the_others_nothing(garden):
    release = threading.Event()
    held = Trackers({"hung": Source(garden, lambda _: release.wait()), "files": garden}, Glossary({}), TODAY)
    garden.entries(Deadline(60))
    found = held.find("rose", "", Deadline(0.5))
    release.set()
    assert [it.source for it in found.projects] == ["files"]
    assert [(gap.source, gap.outcome) for gap in found.gaps] == [("hung", Outcome.TIMEOUT)]


def test_sources_are_asked_together_and_once_and_a_shared_item_counts_once(garden):
    together = threading.Barrier(2, timeout=30)
    sources = {name: Source(garden, lambda _: together.wait()) for name in ("one", "two")}
    held = Trackers(sources, Glossary({}), TODAY)
    with ThreadPoolExecutor(4) as pool:
        assert {found.outcome for found in pool.map(lambda _: find(held, "rose"), range(8))} == {Outcome.OK}
    assert len(held.table(Deadline(60))[1]) == 5
    assert [source.asked for source in sources.values()] == [1, 1]


@pytest.mark.parametrize(
    ("name", "about", "numbers"),
    [
        ("會員優惠", "", []),
        ("非會員優惠", "", [1]),
        ("優惠", "", [1]),
        ("市場拓展", "", [2]),
        ("授權", "", [3]),
        ("付款", "", []),
        ("", "會員", []),
        ("", "非會員", [1]),
    ],
)
def test_a_negated_chinese_word_is_another_word(tmp_path, name, about, numbers):
    names = ["非會員優惠改版", "南非市場拓展", "未授權與授權帳號盤點", "未付款訂單提醒"]
    rows = [[it, f"G-{n}", "Epic", "Open", it[:3]] for n, it in enumerate(names, 1)]
    held = trackers(tmp_path, {"jira.csv": table(["Summary", "Issue key", "Issue Type", "Status", "Labels"], *rows)})
    assert [int(it.key[2:]) for it in find(held, name, about).projects] == numbers
