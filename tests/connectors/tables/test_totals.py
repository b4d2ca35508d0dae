import random

import pyarrow as pa
import pytest

from connectors.tables.cleaning.totals.sums import Starts, Sums
from tests.connectors.tables.sheets import as_csv, load

HEADER = "Town,Kind,Units,Share\n"
BODY = "Alby,pear,1712,17%\nBree,plum,2305,24%\nCray,pear,5840,59%\n"
UNITS = [1712, 2305, 5840]


@pytest.mark.parametrize("label", ["Total,", ",", "Grand Total,", "合　計,", "總計,全部", "Shire,", ",TOTAL:"])
@pytest.mark.parametrize("above", [False, True])
def test_a_total_that_adds_up_is_left_out(label, above):
    total = f"{label},9857,100%\n"
    sheet = load(HEADER + (total + BODY if above else BODY + total))
    assert (sheet["units"], sheet.warnings) == (UNITS, [])
    assert "totals of other rows" in sheet.notes


def test_rounding_and_averages():
    assert load(HEADER + BODY + "Total,,9858,\nAverage,,3285.67,\n")["units"] == UNITS


@pytest.mark.parametrize("name", ["Total", "Total Hardware Ltd", "All Saints", "總統食品"])
def test_a_record_may_be_called_total(name):
    sheet = load(HEADER + BODY + f"{name},plum,940,9%\n")
    assert (sheet["units"], sheet.warnings) == ([*UNITS, 940], [])


def test_a_total_that_does_not_add_up_is_a_doubt_that_a_setting_settles():
    stale = HEADER + BODY + "Total,,9000,\n"
    assert load(stale)["units"] == UNITS
    assert "`totals`" in load(stale).warnings[0].text
    assert load(stale, table={"totals": "keep"})["units"] == [*UNITS, 9000]
    unsure = "Town,Units\nAlby,17\nTotal,31\nBree,23\n"
    assert (load(unsure)["units"], len(load(unsure).warnings)) == ([17, 31, 23], 1)
    settled = load(unsure, table={"totals": "drop"})
    assert (settled["units"], settled.warnings) == ([17, 23], [])


def test_a_pivot_table_with_subtotals_below():
    sheet = load("""
        Town,Kind,Units
        Alby,pear,10
        ,plum,20
        Alby Total,,30
        Bree,pear,40
        Bree Total,,40
        Cray,pear,5
        ,plum,15
        Cray Total,,20
        Grand Total,,90
    """)
    assert sheet["town"] == ["Alby", "Alby", "Bree", "Cray", "Cray"]
    assert (sum(sheet["units"]), sheet.warnings) == (90, [])


def test_a_compact_pivot_table_with_unlabelled_subtotals_above():
    sheet = load("""
        Row Labels,Sum of Units
        North,40175
        Alby,17122
        Bree,23053
        East,8814
        Eyam,8814
        South,70317
        Cray,58406
        Dorn,11911
        Grand Total,119306
    """)
    assert sheet["section"] == ["North", "North", "East", "South", "South"]
    assert (sum(sheet["sum_of_units"]), sheet.warnings) == (119306, [])


def test_an_outline_of_three_levels():
    sheet = load("""
        Area,Shire,Town,Units
        North,,,4897.4
        ,Ash,,4017.5
        ,,Alby,1712.2
        ,,Bree,2305.3
        ,Elm,,879.9
        ,,Eyam,879.9
        South,,,7031.7
        ,Oak,,7031.7
        ,,Cray,5840.6
        ,,Dorn,1191.1
    """)
    assert [row[:3] for row in sheet.rows][2:4] == [("North", "Elm", "Eyam"), ("South", "Oak", "Cray")]
    assert len(sheet.rows) == 5


def test_a_statement_keeps_only_its_line_items():
    sheet = load("""
        ,2024,2025
        Income,,
        Fruit,"12,400","13,150"
        Juice,"3,210","4,020"
        Total income,"15,610","17,170"
        Outgoings,,
        Seed,"(2,100)","(2,350)"
        Total outgoings,"(2,100)","(2,350)"
        Gross profit,"13,510","14,820"
        Rent,900,950
        Fuel,415,380
        Overheads,"1,315","1,330"
        Result for the year,"12,195","13,490"
    """)
    assert sheet["column_1"] == ["Fruit", "Juice", "Seed", "Rent", "Fuel"]
    assert sheet["section"][:3] == ["Income", "Income", "Outgoings"]


def test_a_bank_export_keeps_only_its_movements():
    sheet = load("""
        Date,Details,Paid out,Paid in,Balance
        01/03/2025,Opening balance,,,500.00
        03/03/2025,Seed,120.45,,379.55
        14/03/2025,Fuel,60.10,,319.45
        20/03/2025,Refund,,180.55,500.00
        21/03/2025,Seed and fuel,180.55,,319.45
        31/03/2025,Closing balance,,,319.45
        ,Totals,361.10,180.55,
    """)
    assert (sheet["details"], sheet.warnings) == (["Seed", "Fuel", "Refund", "Seed and fuel"], [])


def test_a_government_table_with_totals_first():
    sheet = load("""
        表1 各縣市戶數,,,
        中華民國114年,,,單位：戶
        區域別,戶數,男,女
        總　計,"93,057","120,410","123,731"
        甲市,"41,203","52,118","54,902"
        乙省,"45,731","60,277","60,930"
        　丙縣,"20,114","27,301","27,118"
        　丁縣,"25,617","32,976","33,812"
        戊縣,"6,123","8,015","7,899"
        資料來源：戶政機關,,,
    """)
    assert (sheet["區域別"], sheet.warnings) == (["甲市", "丙縣", "丁縣", "戊縣"], [])


@pytest.mark.parametrize(
    "text",
    [
        "Group,Units\nTotal,9857\nBy size,\nSmall,4017\nLarge,5840\nBy kind,\nPear,7552\nPlum,2305\n",
        "Kind,Year,Units\nTotal,2024,30\nTotal,2025,70\npear,2024,10\npear,2025,30\nplum,2024,20\nplum,2025,40\n",
        "Item,Qty,Units\nSeed,2,120\nFuel,1,60\nSubtotal,,180\nTax,,9\nAmount due,,189\n",
    ],
)
def test_rows_that_count_things_twice_never_pass_silently(text):
    sheet = load(text)
    assert sheet.warnings or sum(sheet["units"]) in (9857, 100, 189)


@pytest.mark.parametrize("seed", range(40))
def test_chance_sums_cost_no_record(seed):
    chance = random.Random(seed)
    top = chance.choice([5, 50, 1000, 100_000])
    rows = []
    for n in range(chance.choice([6, 30, 150])):
        units = chance.randint(1, top)
        rows.append([f"r{n}", chance.choice(["", "late", "late", "early"]), units, f"{units * 12.37:.2f}"])
    sheet = load(as_csv([["name", "remark", "units", "cost"], *rows]))
    assert len(sheet.rows) == len(rows)


def test_subtotals_in_a_long_ledger():
    chance, rows, total = random.Random(1), [], 0
    for group in range(200):
        units = [chance.randint(1, 999) for _ in range(chance.randint(1, 30))]
        rows += [[f"g{group}", f"r{n}", each] for n, each in enumerate(units)] + [[f"g{group} total", "", sum(units)]]
        total += sum(units)
    sheet = load(as_csv([["group", "name", "units"], *rows, ["Total", "", total]]))
    assert (sum(sheet["units"]), sheet.warnings) == (total, [])


def test_quarters_among_months_are_totals():
    sheet = load("Month,Units\nJan,120\nFeb,135\nMar,142\nQ1,397\nApr,151\nMay,149\nJun,166\nQ2,466\nYear,863\n")
    assert (sum(sheet["units"]), sheet.warnings) == (863, [])
    assert len(load("Quarter,Units\nQ1,10\nQ2,20\nQ3,30\nQ4,25\n").rows) == 4


def test_results_are_left_out_and_not_the_lines_that_they_come_from():
    sheet = load("Line,Units\nIncome,120400\nSeed,70100\nGross profit,50300\nRent,9000\nFuel,21415\nNet profit,19885\n")
    assert (sheet["line"], sheet.warnings) == (["Income", "Seed", "Rent", "Fuel"], [])
    assert '"Gross profit", "Net profit"' in sheet.notes


def test_two_breakdowns_of_one_total_are_a_warning():
    assert load("Group,Units\nSmall,4017\nLarge,5840\nTotal,9857\nPear,7552\nPlum,2305\nTotal,9857\n").warnings


def test_repeated_payments_to_a_firm_called_total_stay():
    payments = "".join(f"2025-01-{day},Total Gas,500\n" for day in range(13, 17))
    sheet = load(f"Day,Firm,Units\n2025-01-12,Alby,37\n{payments}Total,,2037\n")
    assert (sum(sheet["units"]), sheet.warnings) == (2037, [])


@pytest.mark.parametrize("size", [300, 3000])
def test_many_records_with_total_in_their_name_stay(size):
    chance = random.Random(3)
    rows = [[chance.choice(["Total Gas", "Alby", "Net One"]), f"k{n % 9}", chance.randint(1, 400)] for n in range(size)]
    sheet = load(as_csv([["firm", "kind", "units"], *rows]))
    assert (len(sheet.rows), sheet.warnings) == (size, [])


@pytest.mark.parametrize(
    "text",
    [
        HEADER + BODY + "Shire,any,9857,100%\n",
        "Town,Units\nAlby,1234.56\nBree,-1234.56\nCray,877.12\nDorn,877.12\nEyam,15\n",
    ],
)
def test_a_row_that_may_add_up_by_chance_stays_with_a_warning(text):
    assert len(load(text).rows) == text.count("\n") - 1
    assert "may be totals" in load(text).warnings[0].text
    assert load(text, table={"totals": "drop"}).warnings == []
    assert len(load(text, table={"totals": "keep"}).rows) == text.count("\n") - 1


def test_a_last_row_with_no_label_that_adds_up_in_few_digits_is_left_out_with_a_warning():
    sheet = load("Town,Units\nAlby,10\nBree,20\nCray,40\n,70\n")
    assert sheet["units"] == [10, 20, 40]
    assert sheet.warnings[0].finding() == "left out row 5 as totals, though they may add up by chance"


def test_a_result_is_named_however_many_totals_come_before_it():
    rows, total = [], 0
    for n in range(30):
        first, second = 1009 + n * n * 37, 2311 + n * 53
        rows += [[f"A{n}", f"seed {n}", first], [f"B{n}", f"fuel {n}", second], [f"T{n}", f"Total {n}", first + second]]
        total += first + second
    sheet = load(as_csv([["code", "line", "units"], *rows, ["Z", "Gross profit", total]]))
    assert sum(sheet["units"]) == total
    assert '"Gross profit"' in sheet.notes


def test_statistics_under_the_records_are_a_doubt():
    text = "Town,Units\nAlby,1712\nBree,2305\nCray,5840\nMedian,2305\nStd dev,2231.9\nMax,5840\n"
    assert '"Median", "Std dev", "Max"' in load(text).warnings[0].text
    assert load(text, table={"totals": "drop"})["units"] == UNITS
    assert load("Name,Units\nAda,1712\nBo,2305\nMax,5840\n").warnings == []


def test_a_name_whose_rows_amount_to_all_the_others_is_a_doubt():
    text = "Kind,Town,Units\nFruit,Alby,4017\nFruit,Bree,6721\n"
    text += "pear,Alby,1712\npear,Bree,5840\nplum,Alby,2305\nplum,Bree,881\n"
    assert '"Fruit"' in load(text).warnings[0].text
    assert sum(load(text, table={"totals": "drop"})["units"]) == 10738


def test_a_whole_among_its_parts_and_theirs_is_a_warning():
    text = "Area,Units\nShire,10738\nNorth,7552\nSouth,3186\nAlby,1712\nBree,2305\nCray,5840\nDorn,881\n"
    assert "add up to a multiple of" in load(text).warnings[0].text


def test_a_group_of_one_row_is_within_the_grand_total():
    sheet = load("""
        Town,Kind,Units
        Alby,pear,1712
        Total for Alby,,1712
        Bree,pear,2305
        Bree,plum,5840
        Total for Bree,,8145
        Total,,9857
    """)
    assert (sheet["units"], sheet.warnings) == (UNITS, [])


@pytest.mark.parametrize("seed", range(20))
def test_looking_up_the_starts_of_a_run_misses_none_that_trying_each_would_find(seed):
    chance = random.Random(seed)
    columns = [[round(chance.uniform(-3, 9), places) * scale for _ in range(60)] for places, scale in ((0, 1), (2, 99))]
    for place in range(5, 60, 6):
        for column in columns:
            column[place] = round(sum(column[place - chance.randint(2, 5) : place]), chance.choice([0, 2]))
    sums = Sums([pa.array(it) for it in columns], {11}, backwards=False)
    starts, agreeing = Starts(sums), 0
    for place in (it for it in range(60) if it != 11):
        found = {start for start in range(place) if sums.agreement(start, place).digits}
        assert found <= starts.of(place)
        agreeing += len(found)
        if found and chance.random() < 0.5:
            sums.take_out(place)
    assert agreeing


def test_a_total_that_misses_its_sum_is_left_out_if_most_of_its_namesakes_add_up():
    years = [(2023, 1712, 2305, 4017), (2024, 1840, 2411, 4251), (2025, 1903, 2520, 4423), (2026, 412, 530, 951)]
    rows = "".join(f"{year},Total,{total}\n{year},Alby,{one}\n{year},Bree,{two}\n" for year, one, two, total in years)
    assert load("Year,Town,Units\n" + rows)["units"] == [it for _, *parts, _ in years for it in parts]
