from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.connectors.documents.helpers import read

SPELLINGS = [
    "Effective {d.day} {d:%B %Y}. Replaces the version effective 2 May 1999.",
    "Written 3 March 1999. This policy takes effect on {d:%b}. {d.day}, {d.year}.",
    "**Effective date:** {d:%Y-%m-%d}",
    "生效日期：{d.year}年{d.month}月{d.day}日",
    "## 附則\n本辦法自民國{roc}年{d.month}月{d.day}日起實施。",
    "施行日期：{roc}/{d:%m/%d}",
    "| Owner | Effective |\n|-|-|\n| finance | {d:%d-%b-%Y} |",
    "## Scope\nAll staff.\n## Effective date\n{d.day} {d:%B %Y}",
    "Last updated {d:%Y/%m/%d}. Next review: 1 June 2099.",
]


@pytest.mark.parametrize("spelling", SPELLINGS)
@given(day=st.dates(date(2011, 1, 1), date(2029, 12, 31)))
def test_a_stated_date_is_read_in_any_spelling(spelling, day):
    assert read("a 2001-01.md", "# Policy\n\n" + spelling.format(d=day, roc=day.year - 1911)).date == day


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.md", "---\ndate: 2025-02-03\neffective_date: '2026-01-01'\n---\n# Policy\nText", date(2026, 1, 1)),
        ("a.md", "# Review, October 2025\nText", date(2025, 10, 1)),
        ("a.md", "# 辦法\n中華民國一百十五年三月二十一日修訂", date(2026, 3, 21)),
        ("a.md", "# 辦法\n2025年12月1日公告，自2026年1月1日起生效，取代2024年1月1日生效之版本。", date(2026, 1, 1)),
        ("minutes_20260304.md", "# Minutes\nText", date(2026, 3, 4)),
        ("a.md", "# Policy\nEffective 25/04/2026", date(2026, 4, 25)),
        ("a 2020-01.md", "# Policy\nEffective 03/04/2026", None),
        ("a.md", "# Policy\nEffective 1 May 2026 in Oslo. Effective 1 June 2026 in Rome.", None),
        ("a.md", "# Notes\nSales have fallen since March 2026.", None),
        ("a.md", "# Notes\n## Oslo\nThe new rent is effective 1 May 2026.", None),
        ("a.md", "# Notes\nEffective 31 February 2026", None),
    ],
)
def test_where_the_date_comes_from(name, text, expected):
    assert read(name, text).date == expected


def test_hints():
    assert read("a.md", "Effective 03/04/2026", date_order="dmy").date == date(2026, 4, 3)
    assert read("a.md", "Text", date=date(2020, 1, 2)).date == date(2020, 1, 2)
