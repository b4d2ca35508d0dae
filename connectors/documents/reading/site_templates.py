"""The tags of Liquid, Jinja, Hugo and MDX, which a site fills in when it is built. Code must be set aside first."""

import re
from collections.abc import Callable, Mapping

from connectors.documents.problems import Problem
from connectors.documents.reading.blocks import Block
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
MOST_NAMED = 3
BRANCHES = ("if", "unless", "elsif", "elif", "else", "case", "when", "endif", "endunless", "endcase")
INCLUDES = ("include", "include_relative", "include-markdown", "render")
NO_TEXT = re.compile(r"toc|.*contents|figure|im(g|age)|icon|youtube|vimeo|video|br|children|doccardlist", re.I)


class Template:
    def __init__(self, fields: Mapping[str, str], hold: Callable[[str], str]) -> None:
        """`hold` gives a stand-in for a mark that is to be shown as it is."""
        self._closed: set[str] = set()  # tags that come in pairs around text
        self._values: dict[str, str | None] = dict(fields)
        self._hold = hold
        self._missing: dict[str, None] = {}

    def fill(self, text: str) -> str:
        if "{" not in text and "8<" not in text and "/>" not in text:
            return text
        text = TAG_LINE.sub("", COMMENT.sub("", text))
        self._closed = set(re.findall(r"\{\{[<%] */ *([\w/-]+)", text)) | set(re.findall(r"\{%-? *end(\w+)", text))
        return TAG.sub(self._shown, text)

    def problems(self, blocks: list[Block]) -> tuple[Problem, ...]:
        """Most missing values are in the addresses of links, where nobody reads them."""
        shown = {name for it in blocks if self._missing for name in re.findall(r"\[([^][]*): \?\]", it.text)}
        names = [name for name in self._missing if name in shown]
        return (Problem("site_value", tuple(names[:MOST_NAMED]), len(names)),) if names else ()

    def _unknown(self, name: str) -> str:
        self._missing[name[:60]] = None
        return self._hold(f"[{name[:60]}: ?]")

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
            return self._hold(f"[{name}: {' '.join(given)}]")  # a link or a name, which the site only dresses up
        return self._unknown(rest.partition(" ")[0].strip("\"'") if name in INCLUDES else body)

    def _value(self, expression: str) -> str:
        known = self._known(expression)
        return self._unknown(expression.partition("|")[0].strip()) if known is None else known

    def _known(self, expression: str) -> str | None:
        """A filter may change a value, so one that has any is not known."""
        if literal := LITERAL.fullmatch(expression):
            return literal[literal.lastindex or 0]
        name = OWN_FIELD.sub("", expression)
        return self._values.get(identifier(name)) if re.fullmatch(r"[\w-]+", name) else None
