"""The tags of Liquid, Jinja, Hugo and MDX, which a site fills in when it is built. Code must be set aside first."""

import re
from collections.abc import Mapping

from connectors.documents.reading.set_aside import Aside
from connectors.text import identifier

# Each of these stops at the next of its own kind, so that unclosed ones don't each cost a pass over the text.
COMMENT = re.compile(
    r"\{%-? *(comment|if false) *-?%\}(?:(?!\{%-? *(?:comment|if|else|elsif|elif)\b).)*?\{%-? *end(?:comment|if) *-?%\}"
    r"|\{\{[<%] *comment *[>%]\}\}(?:(?!\{\{[<%] *comment).)*?\{\{[<%] */comment *[>%]\}\}"
    r"|\{::comment\}(?:(?!\{::).)*?\{:/\w*\}|\{?\{-? ?/\*[^{}]*\*/ ?-?\}\}?|\{# [^{}]* #\}",
    re.S,
)
TAG = re.compile(
    r"\{%-?(?P<statement>(?:[^{%]|%(?!\})|\{(?!%))*?)-?%\}|\{\{[<%](?P<shortcode>[^{}]*?)[>%]\}\}"
    r"|\{\{-?(?P<variable>[^{}]*?)-?\}\}|\{(?P<property>(?:frontMatter|props)\.[\w.]+)\}|^ *-+8<-+ +(?P<snippet>.+)"
    r"|<(?P<component>[A-Z][a-z]\w*)\b[^<>]*/>",
    re.M,
)
TAG_LINE = re.compile(r"^[ \t]*\{%[^{}\n]*%\}[ \t]*\n(?=[ \t]*\|)", re.M)
ASSIGNMENT = re.compile(r"(?:assign|set) +(\w+) *= *(.*)")
LITERAL = re.compile(r""""([^"]*)"|'([^']*)'|(-?\d[\d.]*)""")
OWN_FIELD = re.compile(r"^(?:page\.(?:meta\.)?|frontMatter\.|\$?\.(?:Page\.)?(?:Params\.)?)")
SHOWN_ARGUMENT = re.compile(r"""\b(?:title|header|name|label|text|content|caption)=(?:"([^"]*)"|'([^']*)')""")
BRANCHES = ("if", "unless", "elsif", "elif", "else", "case", "when", "endif", "endunless", "endcase")
INCLUDES = ("include", "include_relative", "include-markdown", "render")
NO_TEXT = re.compile(r"toc|.*contents|figure|im(g|age)|icon|youtube|vimeo|video|br|children|doccardlist", re.I)


class Template:
    def __init__(self, fields: Mapping[str, str], aside: Aside) -> None:
        self._closed: set[str] = set()  # tags that come in pairs around text
        self._values: dict[str, str | None] = dict(fields)
        self._aside = aside

    def fill(self, text: str) -> str:
        if "{" not in text and "8<" not in text and "/>" not in text:
            return text
        text = TAG_LINE.sub("", COMMENT.sub("", text))
        self._closed = set(re.findall(r"\{\{[<%] */ *([\w/-]+)", text)) | set(re.findall(r"\{%-? *end(\w+)", text))
        return TAG.sub(self._shown, text)

    def _shown(self, tag: re.Match[str]) -> str:
        kind = tag.lastgroup or ""
        body = " ".join(tag[kind].split())
        if kind in ("variable", "property"):
            return self._value(body)
        name, _, rest = body.partition(" ")
        if name in BRANCHES:  # which branch is shown depends on the site, so each keeps its condition
            return f" \\[{body}\\] "
        if assigned := ASSIGNMENT.fullmatch(body):
            key, value = identifier(assigned[1]), self._known(assigned[2])
            self._values[key] = None if key in self._values and self._values[key] != value else value
            return ""
        if name == "param":
            return self._value(rest.strip("\"'"))
        shown = " ".join(a or b for a, b in SHOWN_ARGUMENT.findall(rest))
        if name in self._closed or name.startswith(("/", "end")) or NO_TEXT.fullmatch(name):
            return f"{shown} " if shown else ""
        if re.search(r"\b(text|content)=", rest) and shown:
            return shown
        if name not in INCLUDES and (given := re.findall(r"""["']([^"']+)["']""", rest)):
            return self._aside.shown(f"[{name}: {' '.join(given)}]")  # a link or a name, which the site only dresses up
        return self._aside.unknown(rest.partition(" ")[0].strip("\"'") if name in INCLUDES else body)

    def _value(self, expression: str) -> str:
        known = self._known(expression)
        return self._aside.unknown(expression.partition("|")[0].strip()) if known is None else known

    def _known(self, expression: str) -> str | None:
        """A filter may change a value, so one that has any is not known."""
        if literal := LITERAL.fullmatch(expression):
            return literal[literal.lastindex or 0]
        name = OWN_FIELD.sub("", expression)
        return self._values.get(identifier(name)) if re.fullmatch(r"[\w-]+", name) else None
