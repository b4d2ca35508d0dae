"""Chooses between a page's rendered and stored forms, and gives HTML."""

import html
import re

_MACRO = re.compile(r'<ac:(?:structured-)?macro\b[^<>]*?ac:name="([^"]*)"')
_INCLUDES = ("include", "excerpt-include", "multiexcerpt-include")
_DATE = re.compile(r'<time\b[^<>]*?datetime="(\d{4}-\d\d-\d\d)"[^<>]*?(?:/>|>[^<]*</time>)')
_SETTING = re.compile(r'<ac:(?:parameter(?![^<>]*ac:name="title")|task-id|task-uuid|placeholder)\b[^<>]*>[^<]*')
_BARE_LINK = re.compile(r'<ri:page\b[^<>]*?ri:content-title="([^"]*)"[^<>]*/>(?=\s*</ac:link>)')
_BLOCK = re.compile(r"<(/?)ac:(?:task|rich-text-body|plain-text-body|layout-cell)>")


def page_html(rendered: str | None, stored: str | None, *, per_asker: bool) -> str | None:
    """Macros are rendered with our account's rights, so they can show what the reader of the page may not see."""
    macros = _MACRO.findall(stored or "")
    borrows = bool(macros) if per_asker else any(name in _INCLUDES for name in macros)
    markup = rendered if rendered is not None and not borrows else stored and _from_storage(stored)
    return markup and _DATE.sub(r"\1", markup)


def _from_storage(stored: str) -> str:
    before, *sections = stored.split("<![CDATA[")
    for text, _, after in (section.partition("]]>") for section in sections):
        before += html.escape(text) + after
    text = _BARE_LINK.sub(r"\1", _SETTING.sub("", before)).replace("</ac:task-status>", ": ")
    return _BLOCK.sub(r"<\1div>", text)
