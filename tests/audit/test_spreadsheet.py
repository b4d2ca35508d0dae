import csv
import io
from decimal import Decimal

import pytest

from audit.safe_csv import csv_line


def read_back(*cells):
    (row,) = csv.reader(io.StringIO(csv_line(cells), newline=""))
    return row


@pytest.mark.parametrize(
    "text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "  =1", "\t1", "\r=1", "\ufeff=1", "＝1", "-1\n=2"]
)
def test_what_could_be_a_formula_becomes_text(text):
    assert read_back(text) == [f"'{text}"]


def test_numbers_and_ordinary_text_are_unchanged():
    cells = [-3, -1.5e-9, Decimal("-2.50"), "-1,200.5", "-12%", "a=b", 'say "hi",\nthen go', "香港", ""]
    assert read_back(*cells, None) == [*map(str, cells), ""]
    assert csv_line(["a", 1]) == "a,1\r\n"
