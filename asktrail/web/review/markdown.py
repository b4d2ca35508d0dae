"""Draws a model's Markdown, where the trail holds it as text. Links, pictures and HTML stay text."""

from markdown_it import MarkdownIt
from markupsafe import Markup

# Documents are read with pyromark, which is faster. It has no way to switch off HTML, links and pictures.
_RULES = ["emphasis", "backticks", "escape", "newline", "list", "table", "fence", "heading"]
_PARSER = MarkdownIt("zero", {"breaks": True}).enable(_RULES)


def drawn(text: str) -> Markup:
    tokens = _PARSER.parse(text)
    for it in tokens:
        it.attrs.pop("style", None)  # the page's policy forbids it
        if it.type.startswith("heading"):
            it.tag = "h4"
    return Markup(_PARSER.renderer.render(tokens, _PARSER.options, {}))
