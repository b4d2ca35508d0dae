"""Words in a header that tell what its column holds."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import Literal

MAX_CHARS = 3_000  # of a header or a title, since some patterns take time by the square of its length


def spaced(header: str) -> str:
    """As the patterns expect it: `unitPrice` and `Unit_Price` are `unit price`."""
    header = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", unicodedata.normalize("NFKC", header[:MAX_CHARS]))
    return " ".join(header.replace("_", " ").lower().split())


class Pattern:
    """Compiled on first use. Most tables need few of these, and compiling them all takes longer than reading one."""

    def __init__(self, source: str) -> None:
        self._source = source

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        return re.compile(self._source)

    def search(self, text: str) -> re.Match[str] | None:
        return self._compiled.search(text)

    def fullmatch(self, text: str) -> re.Match[str] | None:
        return self._compiled.fullmatch(text)

    def finditer(self, text: str) -> Iterator[re.Match[str]]:
        return self._compiled.finditer(text)


def words(english: str, *patterns: str) -> Pattern:
    """Finds any of the whole words, or of the patterns."""
    return Pattern("|".join([rf"(?<![a-z])(?:{'|'.join(english.split())})(?![a-z])", *patterns]))


_MONEY = words(
    "amounts? amt revenues? sales turnover income costs? cogs expenses? expenditures? spend(?:ing)? profits?"
    " loss(?:es)? earnings ebit(?:da)? opex capex assets? liabilit(?:y|ies) equity debts? cash tax(?:es)? interest"
    " payroll salar(?:y|ies) wages? fees? funding grants? investments? loans? deposits? receivables? payables?"
    " depreciation dividends? capital cap gdp exports? imports? bookings billings arr mrr gmv rent"
    " payments? receipts surplus deficit budget(?:ed)? valuation inventory intake backlog",
    "金額|營收|營業額|收[入益]|銷售額|業績|成本|費|支出|[毛淨獲盈]利|利[潤益息]|損[益失]|盈餘|資[產本金]|負債|權益|現金|稅|薪"
    "|[預決]算|餘額|[產市淨總]值|總[額價]|款|[出進]口",
)
_COUNT = words(
    "count number num qty quantity units volume headcount employees staff ftes? people persons population customers"
    " clients users members subscribers visitors visits passengers households orders transactions stores shops outlets"
    " branches sites locations offices shares items jobs students downloads views accounts deals contracts",
    "[人戶家件筆次台臺輛股張店個]數|數量|銷量|人[口次]|員工|員額|門市|店家|旅客|股$",
    "#",
)
# What no title's scale can mean: a figure for each of something, a proportion, a code or a point in time.
_UNSCALED = words(
    "prices? eps dps arpu aov asp rate ratio pct percent(?:age)? share(?!.capital) multiple index rank(?:ing)?"
    " score rating age days hours weeks months years tenure id no nr code ref zip postcode phone lat(?:itude)?"
    " lon(?:gitude)? notes? founded",
    "^#$|unit cost|^(?:fiscal |financial )?(?:year|yr|fy|quarter|qtr|month|week|day|period|line|row|item|account)$",
    "單價|[股均售]價|價格|率|[佔占]比|比[重例]|百分比|指數|排名|名次|年齡|[天時]數|代[碼號]|[編序]號|附註"
    "|^(?:年度?|年份|年別|月份?|季度?|期別|項次|科目)$",
)
_EACH = words("per each", "%|每|人均")
_PERIODS = re.compile(r"(?:\d\+?|three|six|nine|twelve) ?(?:days|weeks|months|years)")
# Figures that a table in thousands may or may not give in thousands.
UNSURE = words("average avg mean median margin growth yoy", "平均|成長|年增")
# Headers that take their meaning from the title.
NEUTRAL = words(
    "total value actuals? forecast plan(?:ned)? target variance change difference prior previous current ytd"
    " balance net gross other [qh][1-4] fy jan(?:uary)? feb(?:ruary)? mar(?:ch)? apr(?:il)? may june? july? aug(?:ust)?"
    " sep(?:t|tember)? oct(?:ober)? nov(?:ember)? dec(?:ember)?",
    r"(?:19|20)\d\d|(?:this|last) (?:year|month|quarter)|\d ?[年月]|[本上去前今當][年月期季]",
    r"\d\+? ?(?:days|months)|第.季|[一二三四五六七八九十]月|[合總小累]計|實際|目標|差[異額]|增減|其他",
)
LABEL = Pattern(
    r"(?<![a-z])(?:source|channel|code|sku|zip|postcode|type|category|class|group|status|account|store|branch|site|dept"
    r"|department|cent(?:er|re)|location|room|floor|gate|route|grade|size|model|version|product|item|part|customer"
    r"|client|vendor|supplier|campaign|project|order|invoice|ticket|batch|extension|terminal|owner|by)(?: number| #)?$"
    r"|(?:來源|通路|管道|代[碼號]|類[別型]|分類|科目|門市|分店|部門|樓層|房號|型號|料號|尺[寸碼]|年級|客戶|廠商|專案|分機)$"
)
# Common in headers and rare in records.
HEADING = words(
    "name date time year month region area district city country address department dept title position type category"
    " status product item description customer client supplier vendor company employee owner contact phone tel email"
    " gender id no code number amount total price cost revenue sales quantity qty unit currency remarks? notes?"
    " comments? branch store location project order invoice balance salary budget",
    "姓名|名稱|日期|時間|年度|月份|地區|區域|城市|國家|地址|部門|職[稱位]|類[別型]|狀態|[產商]品|品[名項]|項目|說明|客戶|供應商|廠商"
    "|公司$|員工|負責人|電話|信箱|郵件|性別|[編序代]號|代碼|金額|[單總]價|成本|營收|數量|單位|幣別|備註|地點|專案|餘額|薪資|預算",
)


@lru_cache(maxsize=10_000)
def measure_of(header: str) -> Literal["money", "count", "unscaled", ""]:
    """The main noun decides: staff costs and revenue from stores are money, a loan count and a tax rate are not."""
    name = _PERIODS.sub("", re.sub(r"\bno\.? of\b", "number of", spaced(header)))
    if _EACH.search(name):
        return "unscaled"
    for part in (re.split(r" (?:of|from|to|by|for|at|on|in) ", name)[0], name):
        money, count, unscaled = (
            max((it.end() for it in pattern.finditer(part)), default=0) for pattern in (_MONEY, _COUNT, _UNSCALED)
        )
        if last := max(money, count, unscaled):
            return "unscaled" if unscaled == last else "count" if count == last else "money"
    return ""
