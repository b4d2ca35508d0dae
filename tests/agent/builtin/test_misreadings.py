"""Questions whose words resemble a header, a value or a title that doesn't answer them."""

import pytest

from tests.workspaces import ask, values, write

FILES = {
    "bills": {
        "vendor payments.csv": """Paid On,Amount,Unit,Counterparty,Tag,Vendor Payment
2026-01-05,70,Oak Clinic,Acme,Supplies,EFT
2026-01-06,60,Oak Clinic,Acme,Rent,EFT
2026-01-09,100,Elm Clinic,Bolt,Supplies,EFT
2026-02-11,2,Harbour,Acme,Rent,EFT
2026-02-12,5,Ridge,Cog,Fuel,EFT
"""
    },
    "desks": {
        "floor plan.csv": """Floor,Inspectorate,Shared Desk,Trial Tenant,Vacancy
One,Food,NA,No,Vacant
One,Food,NA,Unknown,NA
Two,Fire,NA,Pledged,Vacant
Two,Water,NA,Paid,NA
Two,Water,NA,No,Vacant
"""
    },
    "orders": {
        "orders.csv": """Order ID,Date,Region,Status,Amount
A1,2026-04-01,North,Cancelled,10
A2,2026-04-02,North,Shipped,200
A3,2026-04-03,South,Shipped,30
A4,2026-04-04,North,Shipped,400
"""
    },
    "shops": {"spend.csv": "Date,Supplier,Amount\n2026-01-05,Brown Paint,7\n2026-01-05,Acme,1\n2026-01-06,Acme,2\n"},
    "kit": {"equipment.csv": "item,qty,room\nStool,4,Hall\nStool,2,Loft\nEasel,1,Hall\n"},
    "gifts": {
        "捐款明細.csv": """日期,科目,對象,收入金額
2026-01-05,企業贊助收入,青山,100
2026-01-06,企業贊助收入,青山,250
2026-02-09,個人贊助收入,海風,300
"""
    },
    "grants": {
        "體育補助.csv": "地區,類別,對象,補助金額\n東區,競技,青山企業社,40\n東區,休閒,海風,60\n西區,競技,河岸,100\n"
    },
    "accounts": {
        "results.csv": """Year,Side,Heading,Budget,Actual
2024,revenue,Rates,200,210
2024,expense,Roads,90,80
2025,revenue,Rates,280,300
2025,expense,Roads,100,110
2025,expense,Parks,30,20
"""
    },
    "statement": {
        "statement.csv": """Date,Details,Dr/Cr,Amount
2026-01-05,Stall,Credit,500
2026-01-06,Flour,Debit,120
2026-02-06,Gas,Debit,80
"""
    },
    "trade": {
        "貿易.csv": "年度,別,國家,金額\n2024,進口,日本,100\n2025,進口,美國,70\n2025,出口,美國,300\n2025,出口,日本,10\n"
    },
    "takings": {
        "donations.csv": """Date,Donor,Type,Amount
2026-01-05,Ann Lee,Donation,500
2026-01-06,Bo Fund,Grant,1200
2026-02-09,Ann Lee,Donation,90
"""
    },
    "flats": {
        "flat sales.csv": """Date,Block,Unit,Price,Floor Area
2026-01-05,East,1204,700,50
2026-02-06,West,310,450,80
2026-03-09,West,702,350,40
"""
    },
    "stalls": {
        "market.csv": """Vendor,Date,Time,Day,Week
Pita Van,2026-04-01,noon,Wednesday,14
Pita Van,2026-04-08,noon,Wednesday,15
Soup Cart,2026-04-09,noon,Thursday,15
Pita Van,2026-04-15,evening,Wednesday,16
"""
    },
    "outlets": {
        "visits.csv": "Trade Account,Account #,City\nCorner Shop,K12,Leeds\nMill Bar,K31,Leeds\nDeli,K40,York\n"
    },
    "cheques": {
        "cash book.csv": """Date,Amount,Cheque Number,Cheque Cashed
2026-01-05,5,,
2026-01-06,7,c01,Yes
2026-01-07,9,c02,No
2026-01-08,4,,
"""
    },
    "pay": {"staff.csv": "Name,Job Title,Salary\nAl Roe,Nurse,30\nBo Poe,Nurse,32\nCy Doe,Nurse,31\nDi Loe,Vet,60\n"},
    "assets": {"assets.csv": "item,location,value\nStool,Hall,5\nEasel,Hall,40\nPiano,Loft,900\n"},
    "payments": {"payments.csv": "Date,Payee,Amount\n2026-01-05,Acme,70\n2026-01-06,Acme,60\n2026-01-09,Bolt,100\n"},
    "pupils": {"學生.csv": "班級,男生人數,女生人數\n甲,20,25\n乙,32,23\n"},
    "books": {"books.csv": "Date,Type,Amount\n2026-01-05,Income,500\n2026-01-06,Expense,120\n2026-02-06,Expense,80\n"},
    "works": {"projects.csv": "Year,Title,Team,Cost\n2025,Pond,Parks,5\n2025,Path,Parks,7\n2025,Bridge,Roads,90\n"},
    "card": {"card spend.csv": "Date,Merchant,Transaction Amount\n2026-01-05,Acme,7\n2026-01-06,Bolt,9\n"},
    "heats": {"t.csv": "Driver,Country,Location of Race\nAl,Italy,Monza\nBo,Italy,Monza\nCy,Peru,Lima\n"},
    "ledger": {
        "收支明細.csv": """日期,收支,項目,金額
2026-01-05,收入,會費,500
2026-01-06,支出,場地,120
2026-02-06,支出,餐費,8
2026-02-07,支出,餐費,9
"""
    },
    "repairs": {
        "repairs.csv": """Intake Date,Date Collected,Bike,Price
2026-01-05,2026-01-09,Tourer,70
2026-01-06,2026-01-06,Racer,60
2026-02-09,2026-02-19,Tourer,100
"""
    },
    "loans": {
        "register.csv": """Date,Borrower,Loan Type,Loan Value
2026-01-05,Al Roe,a Loan,500
2026-01-06,Al Roe,a Loan-In-Kind,30
2026-01-09,Cy Doe,a Loan,100
2026-02-09,Al Roe,a Bridging Advance,7
2026-02-11,Al Roe,a Loan,9
"""
    },
    "levies": {
        "房屋稅稅源.csv": """地區,項目,類別,數值,日期
青山市,房屋稅稅源-戶數,住家,12,2026-01-01
青山市,房屋稅稅源-戶數,店面,3,2026-01-01
青山市,房屋稅稅源-核定稅額,住家,7000,2026-01-01
青山市,房屋稅稅源-核定稅額,店面,5000,2026-01-01
"""
    },
    "talks": {"講座統計.csv": "名稱,場次\n東區親子閱讀中心,3\n西區親子閱讀中心,5\n親子閱讀示範中心,20\n河岸書屋,100\n"},
}


@pytest.mark.parametrize(
    ("table", "question", "figures"),
    [
        ("bills", "How many vendor payments are Rent?", [2]),
        ("orders", "How many orders were over 100, and what do they add up to?", [2, 600]),
        ("orders", "How many orders were over 100, and how much?", [2, 600]),
        ("orders", "How many orders were over 100 and what was their total amount?", [2, 600]),
        ("orders", "Which region has the highest amount, and how many orders there?", [610, 3]),
        ("bills", "What was the total spend on the payments in January?", [230]),
        ("bills", "Which counterparty was used most often?", [3, 1]),
        ("kit", "How many stools do we have?", [6]),
        ("gifts", "企業贊助收入是多少？", [350]),
        ("gifts", "2026年1月捐款多少？", [350]),
        ("gifts", "2026年1月有幾筆捐款？", [2]),
        ("talks", "河岸書屋辦了幾場？", [100]),
        ("talks", "親子閱讀中心加起來辦了幾場？", [28]),
    ],
)
def test_it_is_answered_in_full(tmp_path, table, question, figures):
    found = values(ask(write(tmp_path, FILES[table]), question))
    assert (found[0], found[-1]) == (figures[0], figures[-1])


def test_what_a_share_is_taken_among_is_its_whole(tmp_path):
    assert "40%" in ask(write(tmp_path, FILES["grants"]), "東區的補助金額裡，競技的占幾成？")["text"]


def test_one_figure_is_not_shown_as_the_label_of_another(tmp_path):
    assert "237 | 5" in ask(write(tmp_path, FILES["bills"]), "Vendor payments in 2026")["text"]


def test_a_part_divided_by_all_is_its_share(tmp_path):
    found = ask(write(tmp_path, FILES["orders"]), "What is cancelled orders divided by all orders?")
    assert "25%" in found["text"]


@pytest.mark.parametrize(
    ("table", "question"),
    [
        ("bills", "Top 2 vendors by amount"),
        ("bills", "Which clinic spent the most?"),
        ("bills", "Which supplier did we spend the most with?"),
        ("bills", "Total amount by vendor"),
        ("bills", "Spend by clinic"),
        ("bills", "How many companies did we pay?"),
        ("bills", "Average payment per vendor"),
        ("bills", "How many clinics bought from Acme?"),
        ("shops", "How much was spent on paint?"),
        ("gifts", "捐款金額前三名的公司"),
        ("bills", "What did Harbour buy?"),
        ("desks", "Which desks are vacant?"),
        ("desks", "How many desks are vacant?"),
        ("desks", "How many vacancies are there?"),
        ("desks", "How many tenants are there?"),
        ("desks", "How many inspectors are there?"),
        ("orders", "Count and sum of amount by region"),
        ("orders", "Which regions have no cancelled orders?"),
        ("orders", "What is cancelled orders divided by last year?"),
        ("grants", "企業的補助金額是多少？"),
        ("gifts", "誰捐最多？"),
        ("accounts", "Which year had the highest actual?"),
        ("takings", "Who gave the biggest donation?"),
        ("flats", "What is the biggest unit?"),
        ("heats", "What number of races took place in Italy?"),
        ("stalls", "How many weeks did Pita Van come?"),
        ("card", "What are total sales?"),
        ("gifts", "有多少人捐款？"),
        ("repairs", "How many days does it usually take us to collect after an intake?"),
        ("repairs", "How many days does a repair take?"),
        ("loans", "How many loans-in-kind were there?"),
        ("levies", "青山市的房屋稅稅額總共多少？"),
        ("levies", "店面佔房屋稅稅額的比例是多少？"),
    ],
)
def test_it_is_not_answered_with_something_else(tmp_path, table, question):
    assert ask(write(tmp_path, FILES[table]), question)["status"] != "answered"


@pytest.mark.parametrize(
    ("table", "question", "said", "unsaid"),
    [
        ("accounts", "What were our total expenses in 2025?", "130", "430"),
        ("accounts", "Actual revenue by year", "300", "430"),
        ("accounts", "Total actual in 2025", "expense: 130", "430"),
        ("accounts", "What was the revenue in 2025?", "300", "430"),
        ("statement", "How much did we spend?", ": 200", "net"),
        ("statement", "How much did we receive?", ": 500", "net"),
        ("books", "How much did we pay?", ": 200", "Income"),
        ("takings", "Which donor gave the most?", "Bo Fund has", "number of rows"),
        ("takings", "What is the average donation?", "295", "Grant"),
        ("flats", "Which block has the highest price?", "East has", "total"),
        ("works", "Which team has the most projects?", "Parks has", "cost"),
        ("trade", "2025年金額是多少？", "310", "380"),
        ("takings", "Total donations", "590", "1,790"),
        ("flats", "What is the total value of flat sales?", "1,500", "×"),
        ("flats", "What did unit 1204 go for?", "700", "Rows"),
        ("stalls", "How many times did Pita Van come?", ": 3", "different"),
        ("stalls", "How many days did Pita Van come?", ": 3", "different"),
        ("books", "How many expenses were over 100?", ": 1 ", ": 2 "),
        ("ledger", "哪個項目支出最多？", "場地的", "筆數"),
        ("ledger", "2026年1月收支是多少？", "380", "筆數"),
        ("accounts", "Budget vs actual in 2025", "130", "430"),
        ("outlets", "Which accounts are in Leeds?", "Corner Shop", "Deli"),
        ("cheques", "Which cheques are not cashed?", "There is 1", "blank"),
        ("pay", "Which job pays the most?", "Vet has", "total"),
        ("assets", "What is the cheapest asset?", "Stool", "Lowest value:"),
        ("payments", "Payments between 50 and 80 total", "130", "Rows"),
        ("pupils", "男生人數和女生人數加起來是多少？", "100", "假設"),
        ("loans", "What was the total value of Roe loans in January 2026?", "530", "Kind"),
    ],
)
def test_what_the_asker_left_unsaid_is_taken_from_the_data(tmp_path, table, question, said, unsaid):
    found = ask(write(tmp_path, FILES[table]), question)
    assert found["status"] == "answered" and said in found["text"] and unsaid not in found["text"]
