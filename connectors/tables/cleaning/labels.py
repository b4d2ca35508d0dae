"""Words that sheets use for rows that are not records. A word raises a suspicion; other evidence decides."""

import re

_ALONE = (
    r"(?:grand |sub[- ]?|overall )?totals?|sum|overall|all|average|avg|mean|gesamt|summe|insgesamt|totaal|totale|totalt"
    r"|[總总合小共累] *[計计]|[總总][數数和額额]|加總|全部|平均值?"
)
_RESULT = r"^(?:net|gross) |\b(?:profit|surplus|ebit(?:da)?|operating (?:income|result))\b|淨[利額]|毛利|[利損]益$"
_WITHIN = (
    r"\b(?:sub)?totals?\b|^(?:all|average|sum of) "
    r"|[總总合小共][\s　]*[計计]|總[數額和]|^總|平均"
)

# These also run in Arrow, so they keep to RE2's syntax.
ONLY_TOTAL = re.compile(
    rf"(?i)^[^\w一-龥]*(?:{_ALONE})(?: general| result| *total)?(?: ?\(.*\))?[^\w一-龥]*$".replace(" *", "[ 　]*")
)
TOTAL = re.compile(rf"{ONLY_TOTAL.pattern}|{_WITHIN}|{_RESULT}")
# Says that it is a total, as "Total Gas Ltd" and "Total size" don't.
PLAIN_TOTAL = re.compile(
    rf"{ONLY_TOTAL.pattern}|^totals? (?:for|of|all)\b|\b(?:sub-?)?totals?\W*$|[總总合小]\s*[計计]\W*$"
)
RESULT = re.compile(f"(?i){_RESULT}")
SUBTOTAL = re.compile(r"(?i)sub[- ]?total|小\s*[計计]")
# Totals only where most rows are shorter periods.
PERIOD = (
    r"(?i)^(?:(?:\d{4} ?)?[QH]\d(?: ?\d{4})?|(?:full )?year|annual|ytd|fy ?\d+"
    r"|全年|[上下]半年|第.季|(?:民國)?\d{2,4} ?年度?)$"
)
MONTH_LABEL = r"(?i)\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)|月$"
AVERAGE = re.compile(r"(?i)\b(?:average|avg|mean)\b|平均")
STATISTIC = re.compile(
    r"(?i)(?:median|min(?:imum)?|max(?:imum)?|s\.?d\.?|st(?:andard|d)?\.? ?(?:dev(?:iation)?|err(?:or)?)|sem|%? ?rsd"
    r"|variance|count|n|中位數|標準差|最[大小]值)\W*"
)
BALANCE = re.compile(
    r"(?i)^(?:(?:opening|closing|beginning|ending|starting|previous)(?: \w+)? balance"
    r"|(?:balance )?(?:[bc]/[fd]|(?:brought|carried) forward))"
    r"(?: ?(?:$|[^a-z ])| (?:as|at|on|of|for|from|to|in|per|bal\w*|[bc]/[fd]|brought|carried"
    r"|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*)\b)"
    r"|^(?:期[初末]|[上本]期)(?:餘額|結餘|結存)|^承[前上]頁"
)
UNIT = re.compile(r"[(（\[]([^()（）]+)[)）\]]$")
BREAKDOWN = re.compile(r"(?i)of which\b|其中")
FOOTNOTE = re.compile(
    r"(?i)[*†‡©※#¹²³]|\(?\w{1,2}\) |\[\w{1,2}\]|(?:foot)?notes?\b|sources?\b|fuente|quelle|nb\b|end of |page \d"
    r"|(?:generated|printed|exported|prepared|approved|updated|last updated|copyright|confidential)\b"
    r"|\(?\d+ (?:rows?|records?)|[附備]?[註注]|說\s*明|資料來源|來源|製表|填表|單位"
)
# Headers of columns that comment on a row, and of columns whose text may run on to the next row.
REMARK = re.compile(r"(?i)\b(?:remarks?|comments?|notes?|footnotes?|memo|reason|explanation)\b|[備备附][註注考]|原因")
RUNNING_TEXT = re.compile(
    rf"{REMARK.pattern}|\b(?:desc(?:ription)?|details?|narrat\w+|particulars|transactions?|ref(?:erence)?|text|purpose"
    r"|payee|merchant|counterparty|summary|subject|address|verwendungszweck|buchungstext|libellé|concepto|omschrijving)\b"
    r"|摘要|[說说]明|明細|內容|附言|用途|事由|地址"
)
IDENTIFIER = re.compile(r"(?i)(?:^|_)(?:id|no|nr|code|key|ref|sku|zip|postcode|phone|tel|fax)$|號|代碼|電話|傳真")
