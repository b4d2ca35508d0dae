"""What a row is, as a manager with no settings and no model meets it."""

import pytest

from agent.planners.model.outline import outline
from agent.results import Step
from agent.tools.observations import observed
from agent.tools.tables import DescribeTable
from tests.agent.query.desks import desk
from tests.workspaces import ask, values, write

BILLS = """Client,InvoiceNo,InvoiceDate,Total,Work,LineAmount
Ash,B-1,2026-04-01,700,Paint,500
Ash,B-1,2026-04-01,700,Sand,200
Elm,B-2,2026-04-03,950,Paint,950
Oak,B-3,2026-04-09,410,Sand,300
Oak,B-3,2026-04-09,410,Wax,110
"""
STAFF = """Name,Department,Birth Date,Hire Date,Status,Salary
Ada,IT,1980-01-05,2020-03-01,Active,100
Ben,IT,1990-02-06,2025-04-01,Terminated,80
Cy,Yard,1985-03-07,2025-05-01,On leave,70
"""
STOCK = "Month,Part,Stock\n" + "".join(f"2026-0{n},Bolt,{n}0\n2026-0{n},Nut,{n}\n" for n in range(1, 5))
UNDATED_STOCK = "Month,Part,Stock\nJan,Bolt,5\nJan,Nut,7\nFeb,Bolt,6\nFeb,Nut,9\n"
BANK = "Date,Payee,Dr/Cr,Amount\n2026-02-01,Ash,CR,900\n2026-02-02,Elm,DR,200\n2026-02-03,Ash,DR,50\n"
FEES = "Member No,Paid on,Amount,Visits\n" + "".join(
    f"M{n},2026-0{month}-0{n},{n}00,{n + month}\n" for n in range(1, 6) for month in range(1, 5)
)
TASKS = """Task ID,Owner,Label,Place
T1,Ada,Paint,Hull
T2,Ada,,
T3,Ben,Sand,Bath
T4,Ben,,
"""
SPEND = """Project,Budget,Date,Cost
Roof,9000,2026-01-03,120
Roof,9000,2026-01-09,340
Roof,9000,2026-02-11,75
Gate,2500,2026-01-20,60
Gate,2500,2026-03-02,410
Path,700,2026-03-09,20
"""


@pytest.mark.parametrize(
    ("name", "text", "question", "figures", "said"),
    [
        ("orders", "order_id,goods\n1,Mug\n1,Jug\n2,Mug\n", "How many orders?", [2], "each order id counts once"),
        ("orders", "order_id,goods\n1,Mug\n1,Jug\n2,Mug\n", "How many rows are in orders?", [3], "counts lines"),
        ("訂單", "訂單編號,品名\nA1,杯\nA1,壺\nA2,杯\n", "有多少訂單？", [2], "只算一次"),
        ("茶舖訂單", "訂單編號,品名\nA1,杯\nA1,壺\nA2,杯\n", "總共有幾筆訂單？", [2], "只算一次"),
        ("銷售明細", "訂單編號,品名\nA1,杯\nA1,壺\nA2,杯\n", "總共有幾筆訂單？", [2], ""),
        ("invoices", BILLS, "What is the invoice total for Oak?", [410], "counted it once for each"),
        (
            "orders",
            "Order No,Date\n1,2026-01-01\n2,2026-01-01\n1,2026-01-02\n",
            "How many orders?",
            [3],
            "can share one",
        ),
        ("export", BILLS, "How many invoices?", [3], ""),
        ("invoices", BILLS, "Total line amount for Oak", [410], ""),
        ("spend", SPEND, "Total budget", [12_200], "once for each project"),
        ("employees", STAFF, "How many employees in each department?", [1, 1], "(status Terminated) are left out"),
        ("employees", STAFF, "How many employees by status?", [1, 1, 1], ""),
        ("employees", STAFF, "How many employees are Terminated?", [1], ""),
        ("employees", STAFF, "Total salary for Ben", [80], ""),
        ("employees", STAFF, "How many employees were hired in 2025?", [2], "are included"),
        (
            "員工",
            "姓名,部門,離職日\n甲,資訊,\n乙,資訊,2026-01-31\n丙,資訊,2026-12-31\n",
            "有多少員工？",
            [2],
            "不含已離職者",
        ),
        ("staff", "Name,Active\nAda,Y\nBen,N\nCy,Y\n", "How many staff?", [2], "left out"),
        ("parts", STOCK, "What is the current stock?", [44], "last date, 2026-04"),
        ("parts", STOCK, "Total stock by quarter", [33, 44], "last date of each period"),
        ("parts", STOCK, "Total stock in February", [22], ""),
        ("bank", BANK, "Total amount for Ash", [850], "count as negative"),
        ("bank", BANK, "Total amount for DR", [250], ""),
        ("expenses", BANK.replace(",900", ",30"), "Total amount", [220], "CR count as negative"),
        (
            "people",
            "First Name,Last Name,Status\nAda,Orr,Active\nAda,Poe,Left\nBen,Orr,Active\n",
            "How many people?",
            [2],
            "left out",
        ),
        ("staff", "Name,Position Status\nAda,Active\nBen,Inactive\n", "How many staff?", [1], "left out"),
        ("moves", "Direction,Qty\nIn,9\nOut,7\n", "Total qty", [2], "Out count as negative"),
        ("staff", "Name,Status\nAda,Active\nBen,Not active\nCy,Non-exempt\n", "How many staff?", [2], "left out"),
        ("員工", "姓名,狀態\n甲,在職\n乙,非在職\n丙,未離職\n丁,已離職\n", "有多少員工？", [2], "不含已離職者"),
        ("parts", STOCK.replace("Stock", "Stock in hand"), "Total stock in hand", [44], "last date"),
        ("parts", STOCK.replace("Stock", "Stock in"), "Total stock in", [110], ""),
        ("parts", UNDATED_STOCK, "Total stock by month", [15, 12], ""),
    ],
)
def test_an_inference_shapes_the_answer_and_is_said_there(tmp_path, name, text, question, figures, said):
    answer = ask(write(tmp_path, {f"{name}.csv": text}), question)
    assert (answer["status"], values(answer)) == ("answered", figures), answer["text"]
    assert said in answer["text"] if said else "Note" not in answer["text"]


@pytest.mark.parametrize(
    ("name", "text", "question", "figure"),
    [
        ("fees", FEES, "Total amount", 6_000),
        ("orders", "Order No,Town,Total\nS1,Ash,50\nS2,Ash,50\nS3,Elm,70\n", "Total for Ash", 100),
        ("payroll", "Name,Status,Gross\nAda,Active,100\nBen,Terminated,80\n", "Total gross", 180),
        ("leases", "Unit,Status,Rent\nA1,Active,100\nB2,Terminated,80\n", "How many leases?", 2),
        ("accounts", "Account,Opened,Balance\nAsh,2020-01-05,10\nElm,2021-03-09,25\n", "Total balance", 35),
        ("till", "Card Type,Amount\nCredit,5\nDebit,7\n", "Total amount", 12),
        ("expenses", "Voucher,Dept,Net\n4029,Yard,1.5\n5807,Yard,2\n", "Total expenses for Yard", 3.5),
        ("marks", "Pupil,Grade,Amount\nAda,C,5\nBen,D,7\n", "Total amount", 12),
        ("staff", "Name,Marital Status\nAda,Married\nBen,Separated\n", "How many staff?", 2),
        ("staff", "Name,Probation End Date\nAda,2020-01-01\nBen,\n", "How many staff?", 2),
        ("calls", "Direction,Cost\nIn,5\nOut,7\n", "Total cost", 12),
        ("sales", "Type,Amount\nCredit,5\nDebit,7\n", "Total amount", 12),
        ("visits", "Page,Desktop,Mobile\nHome,5,7\nHelp,6,9\n", "Total mobile", 16),
        ("bills", "Goods,Flat Rate Fees\nMug,5\nJug,7\n", "Total flat rate fees", 12),
        ("tasks", TASKS, "How many tasks for Paint?", 1),
        ("bank", BANK.replace(",200", ",-200").replace(",50", ",-50"), "Total amount", 650),
        ("order_lines", "Order No,Goods,Qty,Price,Total\nS1,Mug,2,5,10\nS1,Jug,1,10,10\nS2,Mug,7,5,35\n", "Total", 55),
    ],
)
def test_what_only_looks_so_is_taken_as_it_is(tmp_path, name, text, question, figure):
    answer = ask(write(tmp_path, {f"{name}.csv": text}), question)
    assert values(answer) == [figure] and "Note" not in answer["text"], answer["text"]


@pytest.mark.parametrize(
    ("text", "question"),
    [
        (UNDATED_STOCK, "Total stock"),
        ("Month,Headcount\nJan,5\nFeb,7\nMar,6\n", "Total headcount"),
        ("Sales,Store\n500,701\n600,902\n", "Total store"),
        ("Team,Q1 %\nYard,5\nDesk,7\n", "Total q1"),
    ],
)
def test_what_has_no_sum_gets_none(tmp_path, text, question):
    answer = ask(write(tmp_path, {"sheet.csv": text}), question)
    assert (answer["status"], values(answer)) == ("unanswered", []), answer["text"]


def test_a_store_beside_other_figures_is_one_of_them(tmp_path):
    with desk(tmp_path, {"takings": [("goods", "online", "store"), ("Mug", 500, 700), ("Jug", 600, 900)]}) as at:
        assert at.data(metric="sum(store)").rows == [[1_600]]


def test_keys_and_symbols_that_differ_only_by_case_are_counted_apart(tmp_path):
    rows = [("account_id", "unit", "qty"), ("a0B5x7Qz", "m", 1), ("a0B5x7QZ", "M", 20), ("a0B5x7QZ", "kg", 300)]
    with desk(tmp_path, {"deals": rows}) as at:
        assert at.data(metric="count_distinct(account_id)").rows == [[2]]
        assert at.data(metric="sum(qty)", group_by="unit").rows == [["kg", 300], ["M", 20], ["m", 1]]


def test_an_amount_that_may_be_the_orders_or_the_lines_is_said_to_be_open(tmp_path):
    rows = "".join(f"K{n},Seat {seat},{n}10\n" for n in range(1, 6) for seat in "AB")
    answer = ask(write(tmp_path, {"seats.csv": f"Booking No,Seat,Amount\n{rows}"}), "Total amount")
    assert values(answer) == [3_100] and "too much if it should count once for each booking no" in answer["text"]


@pytest.mark.parametrize(
    ("name", "text", "setting", "question", "figure"),
    [
        ("invoices", BILLS, "things: {}", "What is the invoice total for Oak?", 820),
        ("fees", FEES, "things: {member_no: [amount]}", "Total amount", 1_500),
        ("employees", STAFF, "current: {}", "How many employees?", 3),
        ("employees", STAFF, "current: {status: [active]}", "How many employees?", 1),
        ("parts", STOCK, "roles: {stock: amount}", "Total stock", 110),
        ("fees", FEES, "roles: {visits: level}", "Total visits", None),
        ("bank", BANK, "negative: {}", "Total amount", 1_150),
        ("bank", BANK, "negative: {dr_cr: [CR]}", "Total amount", -650),
        ("employees", STAFF, "time: birth_date", "How many employees in 1990?", 1),
    ],
)
def test_a_setting_overrides_each_inference(tmp_path, name, text, setting, question, figure):
    write(tmp_path, {f"{name}.csv": text, "asktrail.yaml": f"tables: {{{name}: {{{setting}}}}}"})
    assert values(ask(tmp_path, question)) == [figure] * (figure is not None)


def rows(text):
    return [line.split(",") for line in text.splitlines()]


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    ledger = "Date,In,Out,Balance\n2026-01-02,500,,500\n2026-01-02,,80,420\n2026-01-05,,20,400\n2026-01-09,35,,435\n"
    sites = "EmpID,Postal Code,Churn Rate,Paid\n1,10115,4%,5\n2,80331,6%,7\n"
    files = {"invoices": BILLS, "employees": STAFF, "parts": STOCK, "bank": BANK, "ledger": ledger, "sites": sites}
    metrics = {"billed": {"table": "invoices", "sql": "sum(total)"}}
    with desk(tmp_path_factory.mktemp("office"), {name: rows(it) for name, it in files.items()}, metrics=metrics) as it:
        yield it


@pytest.mark.parametrize(
    ("metric", "why"),
    [
        ("sum(sites.empid)", "identifies things"),
        ("sum(sites.postal_code)", "identifies things"),
        ("sum(sites.churn_rate)", "means nothing"),
        ("sum(ledger.balance)", "means nothing"),
        ("sum(invoices.total - invoices.lineamount)", "Add two sums"),
    ],
)
def test_a_sum_that_means_nothing_is_refused(office, metric, why):
    assert why in office.refusal(metric=metric)


def test_a_model_is_told_what_a_row_is(office):
    catalog = office.run.catalog
    shown = "\n".join(outline(catalog, list(catalog.tables), []))
    assert "one row for each month and part; " in shown and "several rows for one invoiceno, counted once" in shown
    describe = DescribeTable(name="sites")
    seen = observed(Step(1, 1, describe, describe.run(office.run))).result
    assert seen.notes == ["one row for each empid", "never summed: empid, postal_code, churn_rate"]


def test_what_is_not_refused(office):
    assert office.data(metric=["sum(sites.paid)", "avg(sites.churn_rate)"]).rows == [[12, 0.05]]
    assert office.data(metric=["billed", "median(invoices.total)", "count(invoices.total)"]).rows == [[2_060, 700, 3]]
    assert office.data(metric="count(employees)", with_leavers=True).rows == [[3]]
    assert office.data(columns="employees.name").rows == [["Ada"], ["Cy"]]
    assert office.data(metric="sum(parts.stock)", where="month < '2026-03-01'").rows == [[22]]


@pytest.mark.parametrize(
    ("sql", "said"),
    [
        ("SELECT sum(total) AS t FROM invoices", "gives too much"),
        ("SELECT sum(total) AS t FROM (SELECT DISTINCT invoiceno, total FROM invoices)", ""),
        ("SELECT sum(amount) AS t FROM bank", "not a net figure"),
        ("SELECT sum(stock) AS t FROM parts", "at a point in time"),
        ("SELECT count(*) AS n FROM employees", "are included"),
        ("SELECT count(*) AS n FROM employees WHERE status = 'Active'", ""),
    ],
)
def test_free_sql_is_told_what_it_may_have_missed(office, sql, said):
    notes = " ".join(office.sql(sql).data.notes)
    assert said in notes if said else not notes


def test_rare_blanks_in_a_figure_are_pointed_out(tmp_path, office):
    posts = rows("Post,Salary\nClerk,30\nCook,20\nDriver,\nGuard,40\nNurse,50")
    with desk(tmp_path, {"posts": posts}) as it:
        assert "blank in 1 of the rows" in " ".join(it.data(metric="avg(posts.salary)").notes)
        assert it.data(metric="avg(posts.salary)", filters={"post": ["Clerk", "Cook"]}).notes == ()
        assert it.data(metric="count(posts)").notes == ()
    assert office.data(metric="sum(ledger.out)").notes == ()


ROC = "年度,班別,人數\n112,陶藝,8\n112,書法,45\n111,陶藝,6\n111,書法,30\n"


@pytest.mark.parametrize(
    ("text", "question", "figure"),
    [
        (ROC, "112年度的人數", 53),
        (ROC, "2022年的人數", 36),
        (ROC.replace("年度", "年別"), "民國111年陶藝的人數", 6),
        ("年度,班別,1月,2月\n112,陶藝,8,1\n112,書法,45,2\n111,陶藝,6,4\n", "112年1月的報名", 53),
    ],
)
def test_a_year_column_may_hold_roc_years(tmp_path, text, question, figure):
    assert values(ask(write(tmp_path, {"報名.csv": text}), question)) == [figure]


def test_small_discounts_add_up_if_they_are_called_amounts(tmp_path):
    with desk(tmp_path, {"sold": rows("Item,Discount,Discount Amount\nMug,0.1,0.5\nJug,0.2,0.75")}) as it:
        assert it.data(metric="sum(sold.discount_amount)").rows == [[1.25]]
        assert "means nothing" in it.refusal(metric="sum(sold.discount)")
