"""Time zones and durations."""

from datetime import date, datetime, time, timedelta

import pytest

from tests.connectors.tables.sheets import as_xlsx, column, load

TAIPEI = "Asia/Taipei"


def values(sheet):
    return [row[1] for row in sheet.rows]


def told(sheet):
    return [note.key for it in sheet.typed.values() for note in it.notes if note.is_told]


@pytest.mark.parametrize(
    ("header", "hour"),
    {
        "Paid (UTC)": 9,
        "paid_at_utc": 9,
        "PaidUTC": 9,
        "Time GMT": 9,
        "時間（UTC+9）": 0,
        "Paid (GMT-05:00)": 14,
        "Paid (PST)": 16,
        "Paid ET": 13,
        "paid_cet": 7,
        "Paid (Europe/London)": 8,
        "Paid, Pacific Time": 16,
        "付款(日本時間)": 0,
        "Paid (UTC+8)": 1,
        "Paid (CST)": 1,
        "Est. arrival": 1,
        "Outcome": 1,
    }.items(),
)
def test_a_header_names_the_zone(header, hour):
    sheet = column(["2026-07-01 01:00"], header, timezone=TAIPEI)
    assert (values(sheet), sheet.warnings) == ([datetime(2026, 7, 1, hour)], [])
    assert told(sheet) == ["times_moved"] * (hour != 1)


@pytest.mark.parametrize(
    ("title", "hour"),
    {"All times are in UTC": 9, "時區：UTC+9": 0, "Times shown in JST": 0, "Printed 2026-07-02 10:00 UTC": 1}.items(),
)
def test_a_title_names_the_zone(title, hour):
    sheet = load(f"{title}\nname,at,local time\na,2026-07-01 01:00,2026-07-01 01:00\n", timezone=TAIPEI)
    assert sheet.rows == [("a", datetime(2026, 7, 1, hour), datetime(2026, 7, 1, 1))]


def test_a_date_without_a_time_is_not_moved():
    home = "America/Chicago"
    sheet = column(["2026-07-01", "2026-07-02"], "Day (UTC)", timezone=home)
    assert (values(sheet)[0], sheet.notes) == (date(2026, 7, 1), "")
    mixed = column(["2026-07-01", "2026-07-02 01:00"], "Day (UTC)", timezone=home)
    assert values(mixed) == [datetime(2026, 7, 1), datetime(2026, 7, 1, 20)]
    hourly = [["name", "At (UTC)"], *([f"r{hour}", datetime(2026, 7, 1, hour)] for hour in range(3))]
    assert values(load(as_xlsx(s=hourly), timezone=home))[0] == datetime(2026, 6, 30, 19)


@pytest.mark.parametrize(
    ("cell", "hour"),
    {
        "Jan 5, 2026 1:00:00 AM PST": 17,
        "2026-01-05 01:00 CET": 8,
        "2026/1/5 01:00 (JST)": 0,
        "2026-01-05 01:00 GMT+8": 1,
        "2026-01-05 01:00:00 UTC-03:00": 12,
        "2026-01-05 01:00:00 +0900 JST": 0,
        "Mon Jan 05 2026 01:00:00 GMT+0900 (Japan Standard Time)": 0,
        "Mon Jan  5 01:00:00 EST 2026": 14,
        "2026-01-05 01:00 America/New_York": 14,
        "2026-01-05 01:00 CST": 1,
    }.items(),
)
def test_a_cell_names_its_zone(cell, hour):
    sheet = column([cell], timezone=TAIPEI)
    assert (values(sheet), sheet.warnings) == ([datetime(2026, 1, 5, hour)], [])
    assert values(column([cell])) == [datetime(2026, 1, 5, 1)]


def test_letters_of_several_zones_are_settled_or_doubted():
    def first(*zones, **options):
        sheet = column([f"2026-01-05 06:00 {zone}" for zone in zones], **options)
        return values(sheet)[0].strftime("%H:%M"), len(sheet.warnings)

    assert first("CST", "CDT", timezone=TAIPEI) == ("20:00", 0)
    assert first("CST", timezone="America/New_York") == ("07:00", 0)
    assert first("CST", "EST", timezone="Europe/London") == ("12:00", 0)
    assert first("BST", "GMT", timezone=TAIPEI) == ("13:00", 0)
    assert first("IST", timezone="Asia/Kolkata") == ("06:00", 0)
    assert first("IST", timezone=TAIPEI) == first("IST", timezone="Europe/London") == ("06:00", 1)
    assert first("CST", "PST", timezone=TAIPEI) == ("06:00", 1)
    assert first("IST", timezone=TAIPEI, table={"zones": {"v": "Asia/Kolkata"}}) == ("08:30", 0)


@pytest.mark.parametrize("zones", [("PST", "PDT"), ("+01:00", "+02:00"), ("GMT", "BST"), ("CST", "CDT")])
def test_with_no_timezone_one_local_zone_stays_as_written(zones):
    sheet = column([f"2026-01-31 23:00 {zones[0]}", f"2026-07-31 23:00 {zones[1]}"])
    assert (values(sheet), told(sheet)) == ([datetime(2026, 1, 31, 23), datetime(2026, 7, 31, 23)], [])


def test_with_no_timezone_several_zones_meet_in_utc():
    assert [it.hour for it in values(column(["2026-01-05 01:00 PST", "2026-01-05 01:00 MST"]))] == [9, 8]


def test_a_date_apart_from_its_time_is_a_doubt():
    text = "Date,Time (UTC),n\n2026-03-31,17:30,5\n2026-04-02,03:00,9\n"
    assert [note.column for note in load(text, timezone=TAIPEI).warnings] == ["date"]
    assert load(text).warnings == load(text.replace("UTC", "UTC+8"), timezone=TAIPEI).warnings == []


def test_the_setting_overrides_a_header():
    sheet = column(["2026-07-01 01:00"], "at utc", timezone=TAIPEI, table={"zones": {"at_utc": TAIPEI}})
    assert (values(sheet), sheet.notes) == ([datetime(2026, 7, 1, 1)], "")


@pytest.mark.parametrize(
    ("header", "cells", "figures", "unit"),
    [
        ("Hours", ["8:15", "7:30", "-"], [8.25, 7.5, None], "hours"),
        ("Hours on site", ["1h30", "2h15"], [1.5, 2.25], "hours"),
        ("Hours", ["8", "7.5", "6:45"], [8, 7.5, 6.75], "hours"),
        ("Overtime", ["-1:30", "(0:45)", "+2:00"], [-1.5, -0.75, 2], "hours"),
        ("Duration", ["1:30:00", "0:00:36"], [1.5, 0.01], "hours"),
        ("Duration", ["1:30:00", "45:00"], [1.5, 0.75], "hours"),
        ("Time in status", ["1 day, 2:30:00", "0:30:00"], [26.5, 0.5], "hours"),
        ("Duration (min)", ["1:30", "1:00:30"], [1.5, 60.5], "minutes"),
        ("Talk (mm:ss)", ["2:15", "10:30"], [2.25, 10.5], "minutes"),
        ("Break (hh:mm)", ["00:45", "01:00"], [0.75, 1], "hours"),
        ("Lap", ["1:22.5", "1:30.0"], [1.375, 1.5], "minutes"),
        ("v", ["1h 30m", "45m", "2 hrs"], [1.5, 0.75, 2], "hours"),
        ("v", ["PT1H30M", "PT15M"], [1.5, 0.25], "hours"),
        ("Wait time", ["45 min", "5 mins"], [45, 5], "minutes"),
        ("課程", ["2小時30分", "45分鐘", "1小時半"], [2.5, 0.75, 1.5], "小時"),
        ("加班時數", ["2:30", "0:45"], [2.5, 0.75], "小時"),
    ],
)
def test_durations(header, cells, figures, unit):
    sheet = column(cells, header)
    assert (values(sheet), sheet.typed[sheet.names[1]].unit) == (figures, unit)
    assert (len(told(sheet)), sheet.warnings) == (1, [])
    assert values(column(cells, header, table={"types": {sheet.names[1]: "text"}})) == cells


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Start", ["09:30", "13:00"]),
        ("Time", ["09:30:15", "13:00:00"]),
        ("Hour", ["09:00", "10:00"]),
        ("Opening hours", ["09:00", "10:00"]),
        ("Overtime end", ["21:30", "25:00"]),
        ("加班開始", ["18:30", "19:00"]),
        ("Lunch", ["12:30", "13:00"]),
        ("UTC offset", ["-05:00", "+08:00"]),
        ("Score", ["25:21", "31:29"]),
        ("Duration", ["39.998", "1:47.066", "1:50.100"]),
        ("Terms", ["30 days", "60 days"]),
        ("Length", ["5m", "7m"]),
        ("評分", ["5分", "4分"]),
    ],
)
def test_what_is_no_duration(header, cells):
    sheet = column(cells, header)
    assert (values(sheet), sheet.notes) == (cells, "")


def test_hours_or_minutes_is_a_doubt_that_the_unit_settles():
    assert "`units`" in column(["12:30", "3:15"], "Duration").warnings[0].text
    for unit, figure in {"hours": 12.5, "minutes": 12.5, "seconds": 750}.items():
        sheet = column(["12:30", "3:15"], "Duration", table={"units": {"duration": unit}})
        assert (values(sheet)[0], sheet.typed["duration"].unit, sheet.warnings) == (figure, unit, [])
    assert column(["1d 2h", "3h"], "Logged").warnings


def test_a_long_column_is_judged_as_a_short_one():
    assert column([*["8"] * 300, "7:30"], "hours")["hours"][-1] == 7.5
    assert column([*["8:15:00"] * 300, "130:30:00", "1:00:00"])["v"][-2] == 130.5
    assert column(["8:15:00"] * 300)["v"][0] == "8:15:00"


def test_spans_in_a_workbook():
    rows = [["name", "Spent", "Hours", "Start"], ["a", timedelta(hours=30.5), 1.5, time(9, 30)]]
    rows += [["b", timedelta(hours=-2), 0.25, time(10)]]
    sheet = load(as_xlsx(formats={"C2": "h:mm", "C3": "h:mm"}, s=rows))
    assert (sheet.rows, sheet.warnings) == ([("a", 30.5, 36, "09:30:00"), ("b", -2, 6, "10:00:00")], [])


def test_a_total_of_durations_is_left_out_and_a_word_is_kept():
    assert load("name,hours\na,1:20\nb,37:30\nc,2:10\nTotal,41:00\n")["name"] == ["a", "b", "c"]
    sheet = column(["8:00", "sick", "7:30"], "hours")
    assert (sheet["hours"], sheet["hours_text"][1], len(sheet.warnings)) == ([8, None, 7.5], "sick", 1)
