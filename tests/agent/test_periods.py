from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.language.calendars import Calendar
from agent.language.periods import find_periods

CALENDAR = Calendar(date(2026, 2, 11), fiscal_year_starts=4)  # a Wednesday


def found(text, calendar=CALENDAR):
    return " ".join(str(mention.period) for mention in find_periods(text, calendar))


@pytest.mark.parametrize(
    ("spellings", "dates"),
    [
        (
            "last quarter|上一季|上季|Q4 2025|2025-Q4|2025Q4|the fourth quarter of last year|去年第四季|Q4",
            "2025-10-01..2025-12-31",
        ),
        ("last month|上個月|January|Jan 2026|2026-01|2026年1月|今年一月|民國115年1月", "2026-01-01..2026-01-31"),
        ("March|last March|March last year|去年3月", "2025-03-01..2025-03-31"),
        ("民國98年|98年|98年度", "2009-01-01..2009-12-31"),
        ("last week|上週|上星期", "2026-02-02..2026-02-08"),
        ("H1 2025|first half of 2025|2025 上半年|from January to June 2025|2025年1月到6月", "2025-01-01..2025-06-30"),
        ("FY2025|FY25|fiscal 2025|this fiscal year|2025 會計年度", "2025-04-01..2026-03-31"),
        ("Q1 FY2025|fiscal Q1 2025", "2025-04-01..2025-06-30"),
        ("year to date|YTD|since January|今年以來", "2026-01-01..2026-02-11"),
        ("the last 3 months|過去三個月|between Nov 2025 and Jan 2026|Nov to Jan 2026", "2025-11-01..2026-01-31"),
        ("4 March 2025|March 4th, 2025|2025/3/4|2025年3月4日", "2025-03-04..2025-03-04"),
        (
            "Q2 and Q3 2024|2024 第二季和第三季|the change from Q2 to Q3 2024",
            "2024-04-01..2024-06-30 2024-07-01..2024-09-30",
        ),
        ("may I see|1,2025|20250|version 2.2025|2025-02-30", ""),
    ],
)
def test_spellings(spellings, dates):
    assert {text: found(text) for text in spellings.split("|")} == dict.fromkeys(spellings.split("|"), dates)


@given(st.dates(date(1990, 1, 1), date(2090, 1, 1)), st.sampled_from(["week", "month", "quarter", "year"]))
def test_last_ends_the_day_before_this_begins_and_a_period_reads_back(today, unit):
    last, this = (find_periods(f"{word} {unit}", Calendar(today))[0].period for word in ("last", "this"))
    assert (this.start - last.end).days == 1 and this.start <= today <= this.end
    assert found(str(last), Calendar(today)) == str(last)
