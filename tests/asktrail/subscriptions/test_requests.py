import random

import pytest

from asktrail.subscriptions.requests import Change, Limit, Show, Subscribe, Unclear, limit_of, recognise

TIMED = {
    "send me this every Monday": "0 9 * * 1",
    "Could you please send this to me every Friday at 5pm?": "0 17 * * 5",
    "send me this weekly": "0 9 * * 1",
    "send it on Mondays and Thursdays at 8:30": "30 8 * * 1,4",
    "send me this every morning": "0 9 * * *",
    "every weekday at 5, send me this": "0 17 * * 1-5",
    "send me this daily at 05:15": "15 5 * * *",
    "send me this every day at 12am": "0 0 * * *",
    "send me this every Sunday evening": "0 18 * * 7",
    "send me this on the 15th of every month": "0 9 15 * *",
    "send me this at the end of each month": "0 9 L * *",
    "subscribe to this quarterly": "0 9 1 1,4,7,10 *",
    "send me this once a week": "0 9 * * 1",
    "每週一早上九點寄給我": "0 9 * * 1",
    "請每天下午 3 點半把這個傳給我": "30 15 * * *",
    "每週一、三、五寄給我": "0 9 * * 1,3,5",
    "每週一三點寄給我": "0 15 * * 1",
    "我想每週收到這個": "0 9 * * 1",
    "每週一次寄給我": "0 9 * * 1",
    "每個星期天晚上八點十五分寄給我": "15 20 * * 7",
    "每月5號寄給我": "0 9 5 * *",
    "每個月底寄給我": "0 9 L * *",
    "每個工作日中午寄給我": "0 12 * * 1-5",
    "每周五发给我": "0 9 * * 5",
}
WATCHED = {
    "tell me when it changes": ("changed", ""),
    "let me know if anything changes": ("changed", ""),
    "有變動時通知我": ("changed", ""),
    "alert me if it goes above 500": (Limit(">", 500), ""),
    "tell me if it drops below -1.5%": (Limit("<", -1.5, 0.01), ""),
    "notify me when it reaches NT$1.2m": (Limit("reaches", 1.2, 1e6, "nt$"), ""),
    "alert me if it's at least 1,000 hours": (Limit(">=", 1000, 1, "hours"), ""),
    "alert me if it falls below zero": (Limit("<", 0), ""),
    "alert me if daily sales in Taiwan go over 5k": (Limit(">", 5, 1e3), "daily sales in Taiwan"),
    "低於 100 時通知我": (Limit("<", 100), ""),
    "如果東門的借閱量超過三百萬就告訴我": (Limit(">", 300, 1e4), "東門的借閱量"),
    "不超過 20 件時提醒我": (Limit("<=", 20, 1, "件"), ""),
}
UNCLEAR = [
    "send me this every other Monday",
    "send me this every 2 weeks",
    "send this to bob@example.com every Monday",
    "email this to Bob every Monday",
    "send me this every Monday except holidays",
    "send me this every Monday for Taiwan",
    "send me this every Monday at 9 UTC",
    "send me this on the 31st of every month",
    "send me this on the first Monday of every month",
    "send me this every day at 25:00",
    "send me this every morning at 5pm",
    "email me this in Slack every day",
    "alert me if it drops by 10%",
    "tell me when it changes by 10%",
    "alert me if it goes above 500 or below 100",
    "alert me if it goes above .5",
    "alert me if it goes above 1,5",
    "alert me if it goes above last year",
    "subscribe",
    "每兩週寄給我",
    "每隔一週寄給我",
    "超過一百五時通知我",
    "超過一萬五千時通知我",
    "下降 10% 時通知我",
]
QUESTIONS = [
    "tell me when it changed",
    "tell me if it has changed",
    "tell me if it is above 500",
    "tell me if revenue exceeds 500",
    "tell me when the refund policy changes",
    "tell me when it went above 500",
    "tell me the revenue for every Monday",
    "tell me monthly",
    "tell me if sales are over 500 every month",
    "remind me what RCS stands for",
    "I want to get the daily sales",
    "我想看每週的數字",
    "tell me which markets are above 500",
    "let me know the daily sales",
    "send me this week's daily sales",
    "send me the orders placed every Monday",
    "send me this",
    "send me this for each month",
    "show this weekly",
    "list subscriptions",
    "subscriptions",
    "how many people unsubscribe each month?",
    "cancel",
    "end of the month",
    "2",
    "",
    "告訴我低於 100 的市場",
    "告訴我每週的營收",
    "告訴我有沒有變動",
    "告訴我每天的變化",
    "告訴我每月的數字",
    "每月訂閱",
    "取消訂閱的人數",
    "每週一的借閱量是多少",
    "提醒我 RCS 的意思",
]


@pytest.mark.parametrize(("text", "cron"), TIMED.items())
def test_a_day_and_time(text, cron):
    request = recognise(text)
    assert (request.timing.cron, request.condition, request.language) == (cron, None, "en" if text.isascii() else "zh")


@pytest.mark.parametrize(("text", "meant"), WATCHED.items())
def test_a_condition(text, meant):
    request = recognise(text)
    assert (request.timing, request.condition, request.subject) == (None, *meant)


def test_a_time_a_condition_and_a_place_together():
    request = recognise("email me every Friday if it has changed")
    assert (request.timing.cron, request.condition, request.via) == ("0 9 * * 5", "changed", "email")


@pytest.mark.parametrize("text", UNCLEAR)
def test_what_cannot_be_set_up_as_asked_is_not_set_up_otherwise(text):
    assert isinstance(recognise(text), Unclear)


@pytest.mark.parametrize("text", QUESTIONS)
def test_an_ordinary_question_is_left_alone(text):
    assert recognise(text) is None


def test_listing_and_changing():
    said = [
        "my subscriptions",
        "pause subscription 3",
        "end subscription #12",
        "Unsubscribe",
        "恢復訂閱 2",
        "取消這個訂閱",
    ]
    assert list(map(recognise, said)) == [
        Show("en"),
        Change("en", "paused", 3),
        Change("en", "ended", 12),
        Change("en", "ended"),
        Change("zh", "active", 2),
        Change("zh", "ended"),
    ]


def test_no_added_word_is_dropped():
    chance = random.Random(17)
    for _ in range(2_000):
        text = chance.choice([*TIMED, *WATCHED])
        word = chance.choice(["not", "never", "unless", "Macau", "twice", "不", "沒", "除了", "澳門"])
        at = chance.choice([n for n in range(len(text) + 1) if not text.isascii() or text[n : n + 1] in " "])
        request = recognise(f"{text[:at]} {word} {text[at:]}")
        if isinstance(request, Subscribe):
            assert word in request.subject + getattr(request.condition, "unit", ""), (text, word, at)


def test_any_jumble_of_its_words_is_read_without_a_fault():
    chance = random.Random(18)
    words = [word for text in [*TIMED, *WATCHED, *UNCLEAR] for word in (text.split() if text.isascii() else text)]
    for _ in range(5_000):
        text = " ".join([*chance.choices(words, k=chance.randrange(6)), chance.choice(["通知我", "alert me"])])
        request = recognise(text)
        assert not isinstance(request, Subscribe) or request.timing or request.condition, text


@pytest.mark.parametrize("text", ["", "abc", "5 or 6", "1e9", "nan", "1.2.3", "9" * 400])
def test_a_value_that_is_not_one_number(text):
    assert limit_of(">", text) is None
