"""What trackers' own words for a status mean."""

import re

from connectors.projects.model import Category
from connectors.text import TOKEN, fold, has_han

# Chinese is listed in Simplified characters, which is what `fold` gives.
_WORDS: dict[Category, str] = {
    "to_do": """to do, todo, new, open, reopened, backlog, selected for development, ready, ready for development,
        not started, planned, proposed, ideas, inbox, up next, next, later, draft, triage,
        待办, 待办事项, 待处理, 未开始, 尚未开始, 未启动, 开放, 打开, 开启, 新建, 重新打开, 重新开启, 规划中""",
    "in_progress": """in progress, indeterminate, doing, started, active, ongoing, in development, development,
        review, in review, under review, code review, testing, in testing, qa, in qa, uat, on hold, paused, pending,
        waiting, waiting for customer, waiting for support, work in progress, wip, escalated,
        进行中, 处理中, 正在进行, 执行中, 开发中, 测试中, 审核中, 审查中, 待审核, 待验收, 暂停, 已暂停, 搁置""",
    "done": """done, complete, completed, closed, resolved, finished, fixed, released, shipped, deployed, launched,
        完成, 已完成, 完毕, 已解决, 已关闭, 关闭, 结案, 已结案, 已结束, 已上线, 已发布""",
    "cancelled": """cancelled, canceled, won't do, won't fix, will not do, not doing, not planned, declined, rejected,
        duplicate, cannot reproduce, can't reproduce, invalid, obsolete, abandoned, dropped, withdrawn, out of scope,
        取消, 已取消, 不做, 不处理, 不予处理, 不会执行, 不执行, 不修复, 不会修复, 不予修复, 重复, 无法重现, 已拒绝,
        作废, 已作废, 放弃, 已放弃""",
}
_MEANINGS = {"".join(TOKEN.findall(word)): meaning for meaning, words in _WORDS.items() for word in words.split(",")}
# Lists are often named for a period too: "Done this week", "Q3 done", "本週完成".
_PERIOD = re.compile(
    r"(?<![a-z])(?:this|last|in(?= \d)|week|month|quarter|year|sprint|[qh](?=\d)|fy|jan(?:uary)?|feb(?:ruary)?"
    r"|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?)(?![a-z])"
    r"|\d+|[本上今去]?[周月季年]"
)
_BLOCKED = re.compile(r"(?<![a-z])(?:blocked|impediment|impeded)|受阻|阻塞|阻碍|障碍(?!者)|卡住|卡关")
_NOT_BLOCKED = re.compile(r"(?:not|non|no longer|was)[\W_]*blocked|[未无不]受?[阻障卡]|解除|排除")


def category_of(word: str) -> Category | None:
    """None for a word that doesn't say. Only whole names count: "Almost done" is not done."""
    if says_blocked(word) or "%" in fold(word):
        return "in_progress"
    tokens = TOKEN.findall(_PERIOD.sub(" ", fold(word)))
    # A name may be given in both languages: "已完成 Done".
    halves = ("".join(token for token in tokens if has_han(token) == han) for han in (True, False))
    meanings = {_MEANINGS.get(half) for half in halves if half}
    return meanings.pop() if len(meanings) == 1 else None


def says_blocked(*words: str) -> bool:
    return any(_BLOCKED.search(word) and not _NOT_BLOCKED.search(word) for word in map(fold, words))


def is_open(category: Category) -> bool:
    return category in ("to_do", "in_progress")
