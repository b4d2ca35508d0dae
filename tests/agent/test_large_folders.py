"""A folder with many unread files: what is answered before all are read is what would be answered after."""

import io
import random
import time

import pytest
import xlsxwriter
import yaml

from agent.catalog.linker import linker_for
from agent.catalog.narrowing import Narrowing
from agent.catalog.warming import warm_up
from asktrail.request import Request
from asktrail.workspace import Workspace
from config.access import identify
from connectors.deadline import Deadline
from connectors.outcomes import Outcome, SourceError
from connectors.tables.stored import workbook_set
from connectors.tables.stored.cache import TableCache
from connectors.tables.stored.workbook_set import WorkbookSet
from tests.fakes.model import call
from tests.workspaces import TODAY, ask, gaps, outcomes, values, write

FILLERS = ("alder", "birch", "cedar", "elm", "fir", "hazel", "larch", "oak")
HEADER = "Ticket,Gate,Steward,Takings\n"


@pytest.fixture(autouse=True)
def few_are_many(monkeypatch):
    for module in ("agent.catalog.cataloguer", "agent.catalog.warming", "connectors.tables.stored.workbook_set"):
        monkeypatch.setattr(f"{module}.MANY", 3)


@pytest.fixture(autouse=True)
def in_background(monkeypatch):
    """Nothing is read unless a question asks for it. Gives the method that was switched off."""
    real = WorkbookSet.load_in_background
    monkeypatch.setattr(WorkbookSet, "load_in_background", lambda *_: None)
    return real


def drive(folder, files, **settings):
    fillers = {
        f"{it}.csv": f"{it} plot,{it} height\n{it.title()} Row,{n + 1}\nBack,7\n" for n, it in enumerate(FILLERS)
    }
    declared = {"sources": {"drive": {"type": "files", "path": "drive"}}} | settings
    in_drive = {f"drive/{name}": content for name, content in (fillers | files).items()}
    return write(folder, in_drive | {"asktrail.yaml": yaml.safe_dump(declared)})


def takings(*amounts, first=1):
    return HEADER + "".join(f"T{n},Gate {n % 2},Kim,{it}\n" for n, it in enumerate(amounts, first))


def workbook(**tabs):
    with xlsxwriter.Workbook(data := io.BytesIO()) as book:
        for name, text in tabs.items():
            sheet = book.add_worksheet(name)
            for n, line in enumerate(text.splitlines()):
                sheet.write_row(n, 0, [int(it) if it.isdigit() else it for it in line.split(",")])
    return data.getvalue()


def never_in_time(monkeypatch, *names):
    """These files are not reached before the run stops waiting."""
    read = TableCache._read

    def reading(self, entry, book, settings, taken, deadline):
        if book.name in names:
            deadline.end()
            raise SourceError(Outcome.TIMEOUT, "the time limit was reached")
        return read(self, entry, book, settings, taken, deadline)

    monkeypatch.setattr(TableCache, "_read", reading)
    monkeypatch.setattr(workbook_set, "CORES", 1)


def read_all(folder):
    workspace = Workspace(folder)
    run = workspace.preview(Request("", "test", today=TODAY), 600)
    run.await_sources()
    workspace.close()
    return run


@pytest.mark.parametrize("question", ["Total takings in fair", "What are the total takings?"])
def test_only_the_file_that_is_asked_about_is_read_and_the_answer_says_so(tmp_path, question):
    answer = ask(drive(tmp_path, {"fair.xlsx": workbook(Sheet1=takings(40, 61))}), question)
    assert (answer["status"], values(answer)) == ("answered", [101])
    assert "I have read 1 of the 9 files in drive" in answer["text"]
    read_all(tmp_path)
    assert "I have read" not in ask(tmp_path, question, thread=None)["text"]


def test_a_question_in_chinese_finds_its_file(tmp_path):
    answer = ask(drive(tmp_path, {"園遊會.csv": "攤位,門票收入\n甲,40\n乙,61\n".encode("cp950")}), "門票收入總共多少？")
    assert values(answer) == [101]
    assert "9 個檔案目前已讀取 1 個" in answer["text"]


@pytest.mark.parametrize(
    "files",
    [
        {"fair 2026-01.csv": takings(40, 61), "fair 2026-02.xlsx": workbook(Sheet1=takings(5, 17, first=3))},
        {"fair.csv": takings(40, 61), "old/fair final.csv": takings(40, 61, 9)},
        {"fair.csv": takings(40, 61, 13), "misc/scan 7.xlsx": workbook(Sheet1=takings(40, 61, 13, 8))},
        {"fair 2026-01.csv": takings(40, 61), "fair 2026-02.csv": takings(5, 17, first=3), "fair 2026-03.xlsx": b"PK"},
        {
            f"{name}/{name} 2026-0{month}.xlsx": workbook(Detail=text, Other=f"{name} a,{name} b\nx,{month}\n")
            for month in (1, 2)
            for name, text in (("dock", f"Berth,Dues\nA,{month}\nB,4\n"), ("fair", takings(40, month, first=3 * month)))
        },
    ],
    ids=["months", "versions", "a copy by another name", "a damaged month", "wholes of one name"],
)
def test_the_first_answer_is_the_one_that_the_whole_folder_gives(tmp_path, files):
    first = ask(drive(tmp_path, files), "Total takings in fair", thread=None)
    read_all(tmp_path)
    later = ask(tmp_path, "Total takings in fair", thread=None)
    assert "I have read" in first["text"] and first["steps"]
    for view in (values, gaps, lambda it: it["status"], lambda it: [step["arguments"] for step in it["steps"]]):
        assert view(first) == view(later)


def test_a_month_whose_header_is_far_down_is_found_by_its_name(tmp_path):
    files = {"fair Jan.csv": takings(40, 61), "fair Feb.csv": "\n" * 25 + takings(5, 17, first=3)}
    assert values(ask(drive(tmp_path, files), "Total takings")) == [123]


def test_no_total_is_given_while_one_of_its_months_is_unread(tmp_path, monkeypatch):
    never_in_time(monkeypatch, "fair 2026-03")
    files = {f"fair 2026-0{month}.csv": takings(40, month, first=3 * month) for month in (1, 2, 3)}
    answer = ask(drive(tmp_path, files), "Total takings in fair")
    assert (answer["status"], values(answer), gaps(answer)) == ("unanswered", [], [("drive", "unavailable")])
    assert answer["text"].startswith("I am still reading the files in drive, and have read 2 of 11.")


def test_a_word_that_no_first_rows_show_is_waited_for_and_never_called_unknown(tmp_path, monkeypatch):
    drive(tmp_path, {"zoo.csv": "\n" * 25 + "Pen,Feed\nOtters,12\nLynx,30\n"})
    with monkeypatch.context() as patch:
        never_in_time(patch, "birch")
        answer = ask(tmp_path, "Total feed for Otters", thread=None)
    assert "have read 1 of 9" in answer["text"] and "don't know" not in answer["text"]
    assert values(ask(tmp_path, "Total feed for Otters", thread=None)) == [12]


def test_a_model_is_shown_the_fitting_table_and_is_never_told_that_another_is_absent(tmp_path, model, monkeypatch):
    never_in_time(monkeypatch, "alder")
    looks = [call("describe_table", name="oak"), call("query_tables", sql="FROM oak"), call("query_metric", metric="x")]
    model.script = [*looks, "I can't tell."]
    answer = ask(drive(tmp_path, {"fair.csv": takings(40, 61)}), "How did the fair do?")
    assert "Table fair:" in str(model.requests[0].body)
    assert outcomes(answer) == ["unavailable", "unavailable", "invalid_request"]
    assert all("still being read (1 of 9 so far)" in str(it) for it in model.observations(3))
    assert "still reading" in answer["text"] and "found no" not in answer["text"]


def test_a_model_that_asks_for_an_unread_table_gets_it(tmp_path, model):
    model.script = [call("query_metric", metric="sum(oak.oak_height)"), "I can't tell."]
    assert outcomes(ask(drive(tmp_path, {"fair.csv": takings(40, 61)}), "How did the fair do?"))[0] == "ok"


def test_access_rules_hold_from_the_first_question(tmp_path):
    rules = {
        "wages": {"readers": ["boss@example.com"]},
        "fair": {"row_readers": {"kim@example.com": "gate = 'Gate 1'"}},
    }
    drive(tmp_path, {"fair.csv": takings(40, 61), "wages.csv": "Role,Wage\nPorter,73519\n"}, tables=rules)
    answer = ask(tmp_path, "Total takings in fair", asker="kim@example.com", thread=None)
    assert values(answer) == [40] and "I have read 2 of the 10" in answer["text"]
    assert "73,519" not in ask(tmp_path, "Total wage", asker="kim@example.com", thread=None)["text"]


def test_warming_up_reads_everything(tmp_path, monkeypatch, in_background):
    monkeypatch.setattr(WorkbookSet, "load_in_background", in_background)
    workspace = Workspace(drive(tmp_path, {"fair.csv": takings(40, 61)}))
    warm_up(workspace.site(identify(workspace.settings, None)))
    patience = Deadline(120)
    while workbook_set._in_background and patience.remaining:
        time.sleep(0.05)
    never_in_time(monkeypatch, "fair", *FILLERS)
    answer = ask(tmp_path, "Total takings in fair")
    assert values(answer) == [101] and "I have read" not in answer["text"]


def test_the_catalog_that_is_kept_on_disk_follows_the_files_the_cache_and_the_asker(tmp_path):
    rules = {"fair": {"row_readers": {"kim@example.com": "gate = 'Gate 1'", "lee@example.com": "true"}}}
    read_all(drive(tmp_path, {"fair.csv": takings(40, 61)}, tables=rules))

    def total(asker="lee@example.com"):
        return values(ask(tmp_path, "Total takings in fair", asker=asker, thread=None))

    assert [total(), total("kim@example.com"), total(), total("kim@example.com")] == [[101], [40], [101], [40]]
    for ending in ("arrow", "pickle"):
        kept = list(Workspace(tmp_path).home.rglob(f"*.{ending}"))
        assert kept
        for path in kept:
            path.write_bytes(path.read_bytes()[:-9])
        assert total() == [101]
    write(tmp_path, {"drive/fair.csv": takings(40, 62)})
    assert total() == [102]


def test_among_many_tables_a_workbook_of_several_tabs_is_found_by_its_name(tmp_path, monkeypatch):
    monkeypatch.setattr("agent.planners.builtin.reading.lattice.lattice.FEW_TABLES", 3)
    monkeypatch.setattr("agent.planners.builtin.reading.lattice.lattice.LIKELY_TABLES", 2)
    files = {f"{it} hire.csv": f"{it} van,Discount\nA,1\nB,2\n" for it in FILLERS[:3]}
    files["zinc schedule.xlsx"] = workbook(Detail="Lot,Discount\nA,40\nB,61\n", Sites="Yard,Bays\nA,1\nB,2\n")
    read_all(drive(tmp_path, files))
    assert values(ask(tmp_path, "Total discount in zinc schedule")) == [101]


def test_a_text_links_to_a_narrowed_catalog_as_it_does_to_the_whole(tmp_path, monkeypatch):
    names = ["Cities", "St. Ives Quay", "(Boxes)", "ＡＢＣ shop", "臺北市", "Día 7", "_x9", "Pies", "東門", "Glass"]
    files = {
        "ShopOrders2026.csv": "Order #,Opened at,Place,金額 Amount\n"
        + "".join(f"{n},2026-01-0{n % 9 + 1},{it},{n}\n" for n, it in enumerate(names)),
        "staff_list.csv": "MemberID,Overtime hours,Branch\n1,2,Eastgate\n2,3,Pies\n",
    }
    settings = {
        "glossary": {"Eastgate": ["東門"], "Branch": ["分館"]},
        "metrics": {"tall": {"table": "oak", "sql": "1"}},
    }
    run = read_all(drive(tmp_path, files, **settings))
    monkeypatch.setattr("agent.catalog.narrowing.MANY_TABLES", 0)
    words = [
        *names,
        *"city box pie abc 台北 台北市 order orders shop no opened member overtime 金額 amount tall".split(),
    ]
    words += ["Eastgate", "分館", "staff", "St", "glasses", "Oak Row", "back", "height", "x9", "id"]
    whole, narrowing, chance = linker_for(run.catalog), Narrowing(run.catalog), random.Random(1)
    for text in [*words, *(" ".join(chance.sample(words, 3)) for _ in range(100))]:
        assert narrowing.linker_for(text).link(text, run.calendar) == whole.link(text, run.calendar), text
