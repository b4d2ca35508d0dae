"""Slack's limits on a message, from its documentation and its SDK. `refusal` gives the error that Slack would."""

import json
import math
import re


class _Invalid(Exception):
    pass


def refusal(method, text, blocks):
    if not text and not blocks:
        return "no_text"
    if len(text) > 40_000 or (method == "chat.update" and len(text.encode()) > 4_000):
        return "msg_too_long"
    kinds = [block.get("type") for block in blocks]
    ids = [block["block_id"] for block in blocks if "block_id" in block]
    try:
        _need(len(blocks) <= 50 and len(set(ids)) == len(ids) and all(len(id) <= 255 for id in ids))
        _need(kinds.count("table") <= 1 and kinds.count("data_visualization") <= 2)
        for block in blocks:
            _BLOCKS[block["type"]](block)
    except (_Invalid, KeyError, TypeError):
        return "invalid_blocks"
    return "msg_blocks_too_long" if sum(len(it["text"]) for it in leaves(blocks)) > 12_000 else None


def leaves(value):
    """Every object that holds text, in order."""
    if isinstance(value, dict) and isinstance(value.get("text"), str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)


def lines(block):
    if block["type"] != "data_visualization":
        return [leaf["text"] for leaf in leaves(block)]
    return [f"{it['label']}: {it['value']:,}" for series in block["chart"]["series"] for it in series["data"]]


def live_markup(message):
    """The mentions and links that Slack would act on."""
    found = re.findall(r"<[^<>]*>", message["text"])
    found += re.findall(r"https?://\S+", message["text"]) if message.get("parse") != "none" else []
    for leaf in leaves(message["blocks"]):
        if leaf["type"] == "mrkdwn":
            found += re.findall(r"<[^<>]*>" if leaf.get("verbatim") else r"<[^<>]*>|https?://\S+|@\w+", leaf["text"])
    return found + re.findall(r'"type": "(user|usergroup|broadcast|link)"', json.dumps(message["blocks"]))


def _need(condition):
    if not condition:
        raise _Invalid


def _fits(text, limit):
    _need(isinstance(text, str) and 0 < len(text.encode("utf-16-le", "surrogatepass")) // 2 <= limit)


def _text(item, limit, kinds=("plain_text", "mrkdwn")):
    _need(item["type"] in kinds and (item["type"] == "mrkdwn" or "verbatim" not in item))
    _need(item["type"] == "plain_text" or "emoji" not in item)
    _fits(item["text"], limit)


def _context(block):
    _need(1 <= len(block["elements"]) <= 10)
    for element in block["elements"]:
        _text(element, 3_000)


def _actions(block):
    elements = block["elements"]
    _need(1 <= len(elements) <= 25 and len({it["action_id"] for it in elements}) == len(elements))
    for button in elements:
        _need(button["type"] == "button")
        _text(button["text"], 75, ["plain_text"])
        _fits(button["action_id"], 255)
        _fits(button["value"], 2_000)


def _input(block):
    _text(block["label"], 2_000, ["plain_text"])
    box = block["element"]
    _need(box["type"] == "plain_text_input" and 1 <= box.get("max_length", 1) <= 3_000)
    _fits(box["action_id"], 255)


def _rich_text(block):
    _need(block["elements"])
    for section in block["elements"]:
        _need(section["type"] in ("rich_text_section", "rich_text_quote") and section["elements"])
        for element in section["elements"]:
            _text(element, 12_000, ["text"])
            _need(element.get("style", {}).keys() <= {"bold", "italic", "strike", "code"})


def _table(block):
    rows = block["rows"]
    _need(1 <= len(rows) <= 100 and all(1 <= len(row) <= 20 for row in rows))
    _need(len(block.get("column_settings", [])) <= 20 and sum(len(it["text"]) for it in leaves(rows)) <= 10_000)
    for cell in (cell for row in rows for cell in row):
        _text(cell, 10_000, ["raw_text"])


def _chart(block):
    _fits(block["title"], 50)
    chart = block["chart"]
    axes, names = chart["axis_config"], [series["name"] for series in chart["series"]]
    _need(chart["type"] in ("bar", "line", "area") and 1 <= len(names) == len(set(names)) <= 6)
    _need(1 <= len(axes["categories"]) == len(set(axes["categories"])) <= 20)
    for label in [*names, *axes["categories"]]:
        _fits(label, 20)
    for title in axes.keys() & {"x_label", "y_label"}:
        _fits(axes[title], 50)
    for series in chart["series"]:
        _need(sorted(point["label"] for point in series["data"]) == sorted(axes["categories"]))
        _need(all(math.isfinite(point["value"]) for point in series["data"]))


_BLOCKS = {
    "section": lambda block: _text(block["text"], 3_000),
    "header": lambda block: _text(block["text"], 150, ["plain_text"]),
    "context": _context,
    "actions": _actions,
    "input": _input,
    "rich_text": _rich_text,
    "table": _table,
    "data_visualization": _chart,
}
