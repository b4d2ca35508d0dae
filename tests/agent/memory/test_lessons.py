import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.memory.lessons import Lesson, lesson_in
from asktrail.memory.requests import Command, recognise

DEFINITIONS = [
    ("Remember that paid is count(t) filter (where a = 1)", "paid", "count(t) filter (where a = 1)"),
    ("Please note that when I say takings, I mean net sales.", "takings", "net sales"),
    ("fyi, around here 'bums on seats' is just another word for attendance", "bums on seats", "attendance"),
    ("From now on treat GMV as gross sales", "GMV", "gross sales"),
    ("Keep in mind that the north means Leeds and York", "north", "Leeds and York"),
    ("Can you remember that ARPU is revenue divided by customers?", "ARPU", "revenue divided by customers"),
    ("define churn rate as cancellations / subscribers", "churn rate", "cancellations / subscribers"),
    ("We call refunds 'givebacks'", "givebacks", "refunds"),
    ("remember: AOV = average order value", "AOV", "average order value"),
    ("Going forward, whenever I ask about my patch I'm talking about Macau", "my patch", "Macau"),
    ("My region is Kowloon", "My region", "Kowloon"),
    ("I look after the Macau market", "my market", "Macau"),
    ("HC stands for headcount, remember that", "HC", "headcount"),
    ("Don't forget that turnover refers to revenue", "turnover", "revenue"),
    ("takings should mean net sales", "takings", "net sales"),
    ("Just so you know, tix is short for tickets", "tix", "tickets"),
    ("Make a note: by 'big deals' we mean deals over 10000", "big deals", "deals over 10000"),
    ("Note for next time: a case is the same thing as a request", "case", "a request"),
    ("Save this definition: yield is output divided by input", "yield", "output divided by input"),
    ("Going forward, treat 'tix' as another word for tickets", "tix", "tickets"),
    ("A big order is any order over 1000", "big order", "order over 1000"),
    ("Backlog means open cases. Keep that in mind.", "Backlog", "open cases"),
    ("請記住，進帳就是淨銷售額", "進帳", "淨銷售額"),
    ("以後我說業績，指的是營收", "業績", "營收"),
    ("幫我記一下：客單價等於營收除以訂單數", "客單價", "營收除以訂單數"),
    ("我們公司把退款叫做回沖", "回沖", "退款"),
    ("北區的意思是台北和新北，記起來", "北區", "台北和新北"),
    ("我負責的市場是澳門", "我的市場", "澳門"),
    ("記得喔，大單是指金額超過一萬的訂單", "大單", "金額超過一萬的訂單"),
    ("把毛利率定義為毛利除以營收", "毛利率", "毛利除以營收"),
    ("所謂人力，就是員工人數", "人力", "員工人數"),
    ("记住，进账就是净销售额", "进账", "净销售额"),
]
DEFAULTS = [
    "Always leave out cancelled orders",
    "In future only include active staff when counting employees",
    "never count test accounts",
    "Cancelled orders should be excluded by default",
    "從現在開始不要算已取消的訂單",
    "以後一律只看在職員工",
    "My default market should be Macau",
    "預設排除測試帳號",
    "以後算訂單都不要包含已取消的",
]
DATES = [
    "Use the ship date for orders from now on",
    "Remember to go by invoice date",
    "訂單以後都用出貨日期來算",
]
CORRECTIONS = [
    "No, that's not right. Exclude the interns",
    "Hmm, that looks too high. Only the open ones should count.",
    "nope, sales means net sales",
    "That number looks off, you should only count paid invoices",
    "不對，只算在職的員工",
    "錯了啦，我說的業績是淨銷售額",
    "這個數字不對，要扣掉已取消的訂單",
]
QUESTIONS = [
    "What does takings mean?",
    "takings means net sales?",
    "Does turnover mean revenue",
    "Do you remember how many orders we had",
    "Remember when sales fell in March?",
    "Can you remember what the refund limit is?",
    "mean order value by region",
    "by means of payment",
    "orders by means of transport",
    "payment means by month",
    "define churn",
    "only Macau",
    "exclude cancelled orders",
    "customers who never order",
    "never ordered products",
    "Which customers always pay late",
    "Save-a-lot is our biggest customer",
    "Note 5 is about leases",
    "My flight is cancelled",
    "my project is blocked",
    "My manager is away, who approves leave?",
    "no orders last month",
    "wrong deliveries by branch",
    "No",
    "No, the total is 500",
    "default rate by month",
    "future orders",
    "進帳是什麼意思",
    "你記得去年的營收是多少嗎",
    "固定資產不算折舊",
    "備註欄是空白的訂單",
    "未來三個月的預算",
    "業務代表的平均年齡",
    "只看澳門",
    "不對帳的客戶",
    "請假規定",
    "預設付款方式",
]


@pytest.mark.parametrize(("sentence", "words", "meaning"), DEFINITIONS)
def test_a_definition_gives_its_words_and_their_meaning(sentence, words, meaning):
    lesson = lesson_in(sentence)
    assert (lesson.keeps, lesson.words, lesson.meaning) == (True, words, meaning)


@pytest.mark.parametrize("sentence", DEFAULTS + DATES)
def test_a_lasting_instruction_is_a_default(sentence):
    lesson = lesson_in(sentence)
    assert lesson.keeps and lesson.form in (("date",) if sentence in DATES else ("only", "without"))


@pytest.mark.parametrize("sentence", CORRECTIONS)
def test_a_correction_asks_for_nothing_to_be_kept(sentence):
    lesson = lesson_in(sentence)
    assert (lesson.corrects, lesson.keeps, lesson.can_be_kept, recognise(sentence)) == (True, False, True, None)


@pytest.mark.parametrize("question", QUESTIONS)
def test_a_question_is_never_taken_for_teaching(question):
    assert (lesson_in(question), recognise(question)) == (None, None)


def test_a_question_may_follow_a_lesson():
    kept = Lesson(
        "definition", "takings", "net sales", True, question="What were takings in May?", wording="definition"
    )
    assert lesson_in("Remember that takings means net sales. What were takings in May?") == kept
    assert not lesson_in("Takings means net sales. What were takings in May?").keeps


@pytest.mark.parametrize(
    ("text", "command"),
    [
        ("Forget memory 12, please.", Command("forget", 12)),
        ("分享記憶 3", Command("share", 3)),
        ("What do you remember?", Command("list")),
        ("你記得什麼？", Command("list")),
        ("Yes, remember that", Command("keep_last")),
        ("記住", Command("keep_last")),
        ("Forget what I told you about takings", Command("forget", words="takings")),
        ("把進帳的定義刪掉", Command("forget", words="进帐")),
        ("Share that with the team", Command("share", is_vague=True)),
    ],
)
def test_commands_in_words(text, command):
    assert recognise(text) == command


PIECES = [
    "remember that ",
    "no, ",
    " means ",
    "always ",
    "only ",
    "記住",
    "是指",
    "一律",
    "x",
    "'",
    ", ",
    ". ",
    "ﬃ",
    "İ",
    "\n",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join))
def test_any_text_is_read_and_what_ends_as_a_question_keeps_nothing_by_itself(text):
    lesson_in(text)
    lesson = lesson_in(f"{text} how many?")
    assert not lesson or lesson.question
