"""Words that only say which table, column or month is meant are no reason to decline."""

import pytest

from asktrail.workspace import Request, Workspace
from tests.workspaces import as_csv, ask, values, write

MONTHS = [f"{n}月" for n in range(1, 13)]
FILES = {
    "fleet/van inventory.csv": [
        ("Van ID", "Depot", "Mileage"),
        ("V1", "Millbrook", 900),
        ("V2", "Millbrook", 400),
        ("V3", "Ash Lane", 700),
    ],
    "enrolled.csv": [("Name", "Pupils"), ("Oak Academy", 300), ("Elm Park Academy", 450), ("Fir Academy", 120)],
    "meters.csv": [("Year", "Month", "kWh"), *((y, m, y - 2000 + m) for y in (2024, 2025) for m in range(1, 13))],
    "cash book.csv": [
        ("Date", "Income", "Expense", "Heading", "Particulars"),
        ("2025-01-05", 500, "", "Dues", "Spring dues"),
        ("2025-01-09", "", 30, "Postage", "Postage"),
        ("2025-02-09", "", 12, "Postage", "Parcel"),
        ("2025-03-02", "", 7, "Postage", "Envelopes"),
        ("2025-03-04", 80, "", "Dues", "Late dues"),
        ("2025-04-04", 20, "", "Dues", "Guest dues"),
    ],
    "crossings.csv": [
        ("Origin", "Destination", "Tonnes"),
        *(("Dover", it, 5) for it in ("Calais", "Ostend", "Dieppe", "Caen", "Brest")),
        ("Calais", "Dover", 9),
    ],
    "歷年本縣各渡船碼頭旅客人數按月統計.csv": [
        ("年別", "碼頭", "鄉鎮", "鄉鎮別", *MONTHS),
        (2024, "東港旅客服務站", "東林鄉", 10010, *[10] * 12),
        (2024, "西灣", "西河鄉", 10020, *range(1, 13)),
    ],
    "收費.csv": [("年度", "月份", "規費"), *((y, m, y + m % 7) for y in (112, 113) for m in range(1, 13))],
    "場館.csv": [("年度", "縣立科學博物館參觀人次", "縣立美術館參觀人次"), (112, 70, 30), (113, 90, 45)],
    "社團.csv": [("名稱", "女", "女比率"), ("圍棋社", 30, "25%"), ("合唱團", 12, "60%")],
    "消防安全抽查辦理情形.csv": [
        ("年度", "場所", "家數"),
        *((year, place, year - n) for year in (111, 112, 113) for place, n in (("旅館", 100), ("義勇消防隊部", 110))),
    ],
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write(tmp_path_factory.mktemp("loose"), {name: as_csv(rows) for name, rows in FILES.items()})


@pytest.mark.parametrize(
    ("question", "figure"),
    [
        ("How many vans do we own?", 3),
        ("How many fleet vans are listed?", 3),
        ("Which van has the highest mileage?", 900),
        ("Total mileage at Mill Brook", 1300),
        ("Total mileage at Ashlane", 700),
        ("Which academy has the most pupils?", 450),
        ("kWh in March 2025", 28),
        ("kWh in Q1 2024", 25 + 26 + 27),
        ("How much went out in 2025?", 49),
        ("How much money came in during 2025?", 600),
        ("Total expense on postage in the accounts", 49),
        ("2024年總共有多少旅客？", 120 + 78),
        ("西灣2024年3月的旅客人數", 3),
        ("各鄉鎮的旅客人數", 120),
        ("113年消防安全抽查一共查了幾家？", 13 + 3),
        ("113年哪個月的規費最高？", 119),
        ("113年科學館有多少人參觀？", 90),
        ("哪個社團的女性比率最高？", 0.6),
        ("111到112年旅館抽查了幾家？", 11 + 12),
    ],
)
def test_it_is_answered(folder, question, figure):
    answer = ask(folder, question, thread=question)
    assert (answer["status"], values(answer)[:1]) == ("answered", [figure]), answer["text"]


def test_a_value_of_two_columns_is_taken_as_the_wider_and_the_answer_says_so(folder):
    assert "'postage' means heading Postage" in ask(folder, "Total expense on postage", thread="wider")["text"]


@pytest.mark.parametrize(
    "question",
    [
        "Total tonnes for Calais",
        "旅館有幾家？",
        "kWh before March 2025",
        "kWh on 3 March 2025",
        "kWh in March 2025 compared with a year ago",
        "What was the highest expense, and what was it for?",
    ],
)
def test_what_would_be_a_guess_is_not_answered(folder, question):
    assert ask(folder, question, thread=question)["status"] in ("unanswered", "needs_input")


@pytest.mark.parametrize(("door", "is_told"), [("cli", True), ("schedule", False), ("eval", False), ("mcp", False)])
def test_an_asker_hears_how_to_teach_a_word_only_where_they_can(folder, door, is_told):
    text = Workspace(folder).ask(Request("Total mileage upriver", door)).as_json()["text"]
    assert "I don't know what “upriver” means" in text
    assert ("Remember that upriver means" in text) == is_told


EVERYDAY = {
    "kayak sales.csv": [
        ("Date", "Seats", "Price"),
        *((f"2025-03-{1 + n // 2:02}", 1 + n % 3, 200_000 * n) for n in range(1, 8)),
    ],
    "stalls.csv": [
        ("Stall", "Sold In The 4 Weeks To 3 May", "Spoiled In The 4 Weeks To 3 May"),
        ("Jam Jar", 40, 1),
        ("Bee Hut", 65, 2),
        ("Pie Cart", 12, 7),
    ],
    "upgrades.csv": [("Upgrade", "Cost"), ("Boiler", 900), ("Lift", 4000), ("Gate", 300)],
    "members.csv": [("Date", "Active Members", "Towels"), *((f"2024-{n:02}-28", 50 + n, 9) for n in range(1, 13))],
    "臺北市志工.csv": [
        ("區別", "志工計", "志工男", "志工女"),
        ("北區", 30, 10, 20),
        ("河濱區", 45, 40, 5),
        ("山腳區", 9, 4, 5),
    ],
    "學生人數.csv": [("學校", "男", "女", "合計"), ("溪口國小", 14, 16, 30), ("嶺頂國小", 30, 25, 55)],
    "小船.csv": [("航線", "乘客"), ("甲線", 12), ("乙線", 7)],
    "租借站.csv": [("年月", "期末站數"), *((f"113年{n}月", 20 + n) for n in range(1, 13))],
}


@pytest.fixture(scope="module")
def everyday(tmp_path_factory):
    files = {name: as_csv(rows) for name, rows in EVERYDAY.items()}
    return write(tmp_path_factory.mktemp("everyday"), files | {"parking.md": "# Parking\n\nBicycles go in the shed.\n"})


@pytest.mark.parametrize(
    ("question", "figure"),
    [
        ("How many kayaks had a price over a million?", 2),
        ("How many kayaks had a price under half a million?", 2),
        ("Average sale price for a 3 seat", 700_000),
        ("Average price of kayaks with 3 seats", 700_000),
        ("Which stall sold the most?", 65),
        ("What is the most expensive upgrade?", 4000),
        ("Active members at the end of 2024", 62),
        ("113年底的站數是多少？", 32),
        ("哪一區的志工最多？", 45),
        ("溪口國小有多少學生？", 30),
        ("小船載了多少乘客？", 19),
        ("哪個學校的學生最多？", 55),
        ("台北市總共有多少志工？", 84),
    ],
)
def test_an_everyday_turn_of_phrase_is_answered(everyday, question, figure):
    answer = ask(everyday, question, thread=question)
    assert (answer["status"], values(answer)[:1]) == ("answered", [figure]), answer["text"]


@pytest.mark.parametrize(
    "question",
    [
        "Total towels at the end of 2024",
        "How many kayaks are there?",
        "How many kayaks had a price over a quarter of a million?",
    ],
)
def test_a_like_phrase_that_means_something_else_is_declined(everyday, question):
    assert ask(everyday, question, thread=question)["status"] == "unanswered"


def test_men_and_women_are_two_figures_with_no_word_between_them(everyday):
    text = ask(everyday, "溪口國小男女各幾人？", thread="pair")["text"]
    assert "14 | 16" in text


def test_who_sold_the_most_things_is_not_ranked_by_money(tmp_path):
    rows = [("Date", "Seller", "Price"), *(("2025-03-01", *it) for it in (("Ann", 5), ("Ann", 6), ("Bo", 90)))]
    answer = ask(write(tmp_path, {"kayak sales.csv": as_csv(rows)}), "Who sold the most kayaks?")
    assert not answer["text"].startswith("Bo")


@pytest.mark.parametrize(
    ("question", "leader"),
    [("What did we spend the most on?", "Coaching"), ("Which expense category overshot its budget the most?", "Kit")],
)
def test_spending_is_ranked_in_a_table_that_lists_income_too(tmp_path, question, leader):
    rows = [
        ("Side", "Category", "Budget", "Actual"),
        ("Income", "Dues", 500, 900),
        ("Income", "Raffle", 50, 40),
        ("Expense", "Coaching", 300, 310),
        ("Expense", "Kit", 100, 180),
    ]
    assert ask(write(tmp_path, {"club.csv": as_csv(rows)}), question)["text"].startswith(leader)


def test_several_unknown_words_are_named_in_a_sentence(everyday):
    text = ask(everyday, "Total price upriver offshore", thread="several")["text"]
    assert "I don't know what “upriver” and “offshore” mean here" in text


def test_a_question_for_a_figure_that_no_passage_answers_names_the_unknown_word(everyday):
    assert "「獨木舟」" in ask(everyday, "獨木舟最高的運費是多少？", thread="figure")["text"]


def test_no_example_adds_up_a_column_that_only_numbers_things(tmp_path):
    rows = [("Hall", "Unit", "Day Number", "Guests"), *(("AB"[n % 2], 100 + n, n, 3 * n) for n in range(1, 30))]
    text = ask(write(tmp_path, {"lettings.csv": as_csv(rows)}), "Total zorbs")["text"]
    assert "total guests" in text
    assert "unit" not in text
    assert "day number" not in text
