"""The built-in planner on questions about rules at work, asked in other words than the handbook's."""

import shutil
from pathlib import Path

import pytest

from tests.workspaces import ask, gaps, write

STAFF = "name,department,salary,overtime\nAda,Sales,410,Yes\nBo,Sales,380,No\nCy,Legal,520,No\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("firm")
    shutil.copytree(Path(__file__).parent / "handbooks", folder / "handbooks")
    return write(folder, {"staff.csv": STAFF})


def alone(folder, question):
    return ask(folder, question, thread=None)


@pytest.mark.parametrize(
    ("question", "says"),
    [
        ("Am I allowed a side job?", "written consent of the managing director"),
        ("Can I roll over unused vacation?", "five unused days"),
        ("How far in advance do I need to book holiday?", "14 days in advance"),
        ("My grandma died. How many days off do I get?", "four paid days"),
        ("Someone on my team is quitting. How much notice do they have to give?", "six weeks"),
        ("How long is paternity leave?", "16 weeks"),
        ("Who signs off on overtime?", "department head"),
        ("Do I need a receipt for a £10 purchase?", "£15"),
        ("How often are laptops replaced?", "every four years"),
        ("What's the mileage rate?", "42p"),
        ("辭職要提前幾天講？", "二十日前"),
        ("出差住飯店一晚可以報多少？", "二千四百元"),
        ("可以兼差嗎？", "書面同意"),
        ("一個月最多可以加班幾小時？", "四十小時"),
    ],
)
def test_a_rule_is_found_from_everyday_words(folder, question, says):
    answer = alone(folder, question)
    assert (answer["status"], says in answer["text"]) == ("answered", True), answer["text"]


@pytest.mark.parametrize(
    ("question", "says", "omits"),
    [
        ("What's the hotel limit in Dublin?", ["£160", "Accommodation"], "£190"),
        ("How many vacation days do I get after 3 years?", ["25", "Annual leave"], "28"),
        ("How many vacation days do I get after 5 years?", ["25", "28"], "22"),
        ("How much holiday do I get?", ["22", "25", "28"], "14 days"),
        ("做滿四年有幾天年假？", ["15 日", "特別休假"], "9 日"),
        ("阿公過世可以請幾天假？", ["五日"], "九日"),
    ],
)
def test_only_the_rows_or_sentences_that_apply_are_quoted_with_their_heading(folder, question, says, omits):
    text = alone(folder, question)["text"]
    assert all(it in text for it in says) and omits not in text, text


@pytest.mark.parametrize(
    "question",
    [
        "Can I bring my dog to the office?",
        "Can I bring my kid to work?",
        "How many sick days do I get?",
        "How many public holidays do we get?",
        "How often are phones replaced?",
        "Do contractors get annual leave?",
        "How many days of annual leave do I have left?",
        "陪產假有幾天？",
        "婚假需要證明嗎？",
        "年終獎金有幾個月？",
        "國外出差住宿費上限多少？",
    ],
)
def test_a_rule_on_something_near_is_no_answer(folder, question):
    answer = alone(folder, question)
    assert (answer["status"], answer["facts"]) == ("unanswered", []), answer["text"]


def test_the_closest_passage_is_shown_as_no_more_than_that(folder):
    answer = alone(folder, "How long is sick leave?")
    assert (answer["status"], answer["sources"], gaps(answer)) == ("unanswered", [], [("files", "not_found")])
    assert "may not answer it" in answer["text"] and "Sickness absence" in answer["text"]


@pytest.mark.parametrize(
    "question",
    [
        "How many people have left?",
        "What's overdue and who owns it?",
        "Who owns it?",
        "What tasks are assigned to me?",
        "Who is on sick leave?",
        "How many laptops do we have?",
        "How much did we spend on hotels?",
        "What's our attrition rate?",
        "What is the salary of the wombats in Sales?",
        "誰在試用期？",
        "哪家門市加班最多？",
    ],
)
def test_a_question_for_the_tables_gets_neither_a_passage_nor_a_failed_search(folder, question):
    answer = alone(folder, question)
    assert not any("handbooks" in it["location"] for it in answer["sources"]), answer["text"]
    assert "no passage" not in answer["text"] and "的文件中找不到" not in answer["text"]


def test_two_questions_in_one_breath_share_their_subject_and_their_quote(folder):
    answer = alone(folder, "病假一年最多幾天？會扣薪嗎？")
    assert (answer["status"], answer["text"].count("三十日，工資折半")) == ("answered", 1), answer["text"]


def test_the_part_of_a_question_that_no_passage_answers_is_named(folder):
    answer = alone(folder, "How long is probation and can it be extended?")
    assert answer["status"] == "partial" and "four months" in answer["text"] and "extended" in answer["text"]


def test_a_follow_up_keeps_the_subject(folder):
    assert "department head" in ask(folder, "Can I work overtime?", "who approves it?")["text"]


def test_a_decline_quotes_whole_chinese_words(folder):
    assert "「員工旅遊補助」" in alone(folder, "員工旅遊補助一年多少錢？")["text"]


def test_two_passages_that_answer_equally_are_both_quoted(tmp_path):
    rules = (
        "# Rules\n\n## North wing\nVisitors may stay for 2 hours.\n\n## South wing\nVisitors may stay for 5 hours.\n"
    )
    text = alone(write(tmp_path, {"rules.md": rules}), "How long can a guest stay?")["text"]
    assert all(it in text for it in ("2 hours", "North wing", "5 hours", "South wing"))


def test_a_sum_in_the_question_gets_the_whole_scale(tmp_path):
    rows = "| Purchase | Approval |\n|---|---|\n| Up to $900 | Manager |\n| Above $900 | VP |\n"
    answer = alone(write(tmp_path, {"rules.md": f"# Rules\n\n{rows}"}), "Who signs off on a $4,000 purchase?")
    assert (answer["status"], "Manager" in answer["text"], "VP" in answer["text"]) == ("answered", True, True)


RULES = """# Rules

## Annual leave
Annual leave accrues with service:

- Fewer than 2 years: 5 hours a month
- 2 to 9 years: 7 hours a month
- 10 years or more: 9 hours a month

## Borrowing annual leave
For example: it is May. You earn 3 annual leave hours a month in the rest of the year.

## Repairs
The call-out fee is $85 a visit. A fee of $9 applies to each call that is out of hours.

## 退休
退休準備金應於三十日內提撥。員工年滿六十二歲者，得申請退休。

## Shifts
Overtime can be approved for stocktaking.

## Extra work
You need a supervisor's approval before working extra hours.

## 第 3 條
員工因生理日不適，得請假，全年未逾三日者不併入病假。

## 第 4 條
員工得依下列規定請病假：

- 未住院者，一年以二十日為限。
- 住院與未住院之病假，二年合計以九十日為限。

## 第 5 條
延長工作時間之工資，依下列標準加給：

- 延長工作時間在二小時以內者，加給二分之一。

## 方案
年費為9,600元。
"""


@pytest.mark.parametrize(
    ("question", "says", "omits"),
    [
        ("How much vacation do I earn after 4 years?", "7 hours", "3 annual"),
        ("How much vacation do I earn after 2 years?", "7 hours", "5 hours"),
        ("What is the call-out fee?", "$85", "may not answer"),
        ("年費是多少？", "9,600", "未必"),
        ("幾歲可以退休？", "六十二歲", "這一段也有關"),
        ("Who approves overtime?", "supervisor", "stocktaking"),
        ("病假一年幾天？", "二十日", "生理日"),
        ("加班費怎麼算？", "二分之一", "未必"),
    ],
)
def test_the_answer_is_told_from_sentences_that_share_its_words(tmp_path, question, says, omits):
    answer = alone(write(tmp_path, {"rules.md": RULES}), question)
    assert (answer["status"], says in answer["text"], omits in answer["text"]) == ("answered", True, False)


@pytest.mark.parametrize(
    "question", ["What is the fee?", "What is the annual fee?", "月費是多少？", "幾歲要提撥準備金？"]
)
def test_a_price_or_an_age_is_not_taken_from_something_else(tmp_path, question):
    assert alone(write(tmp_path, {"rules.md": RULES}), question)["status"] == "unanswered"


CARE = "員工得請家庭照顧假；其日數併入事假計算，全年以六日為限。"
SICK = "Staff may take sick leave. It counts as annual leave, for up to 6 days."


@pytest.mark.parametrize(
    ("rule", "question", "status"),
    [
        (CARE, "家庭照顧假有幾天？", "answered"),
        (CARE, "事假有幾天？", "unanswered"),
        ("員工得請家庭照顧假；其事假全年以六日為限。", "家庭照顧假有幾天？", "unanswered"),
        ("員工得請家庭照顧假；其他情形全年以六日為限。", "家庭照顧假有幾天？", "unanswered"),
        (SICK, "How long is sick leave?", "answered"),
        (SICK, "How long is annual leave?", "unanswered"),
        ("Sick leave is not annual leave. It lasts up to 6 days.", "How long is annual leave?", "unanswered"),
        ("Staff may take sick leave. It is taken within 6 months.", "How long is sick leave?", "unanswered"),
        ("Staff may take sick leave. It can be taken after 6 months.", "How long is sick leave?", "unanswered"),
    ],
)
def test_a_limit_belongs_to_what_its_sentence_refers_back_to(tmp_path, rule, question, status):
    answer = ask(write(tmp_path, {"rules.md": f"# Rules\n\n{rule}\n"}), question)
    assert answer["status"] == status and (status == "unanswered" or rule in answer["text"]), answer["text"]
