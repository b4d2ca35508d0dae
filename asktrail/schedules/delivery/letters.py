"""A schedule's report or warning as an email, in text and in HTML."""

import textwrap
from collections.abc import Sequence
from email import policy
from email.message import EmailMessage
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from agent.answer.answer import laid_out
from agent.language.figures import is_number
from agent.language.wording.voice import Voice
from audit.safe_text import inert
from audit.trail.records import Shown, Stopped

SUBJECT_CHARS = 150


def letter(
    say: Voice, title: str, news: Sequence[str], stop: Stopped | None, about: Sequence[str], site: str | None
) -> EmailMessage:
    """A warning has no `stop`. `about` says why it was sent, and `site` is the web app's address."""
    message = EmailMessage(policy.SMTP.clone(cte_type="7bit"))
    subject = " ".join(inert(title if stop else say("mail_warning", title)).split())
    # The library would decode an encoded word in it, which could hold a line break.
    message["Subject"] = _clean(subject.replace("=?", "= ?")[:SUBJECT_CHARS])
    sources = [f"[{it.step}] {it.source}: {it.location}" for it in stop.sources] if stop else []
    pages = {"mail_open": f"answers/{stop.run_id}"} if stop else {}
    pages |= {"mail_manage": "schedules"}
    links = {say(label): f"{site.rstrip('/')}/{page}" for label, page in pages.items()} if site else {}

    footer = [*about, *(f"{label}: {url}" for label, url in links.items())]
    blocks = [
        [title],
        [textwrap.indent(it, "* " * bool(stop)) for it in news],
        [stop.text] if stop else [],
        sources,
        footer,
    ]
    message.set_content(_clean("\n\n".join("\n".join(it) for it in blocks if it)))

    parts = laid_out(stop.parts, stop.results) if stop else []
    pictures = {n: picture for n, (_, shown) in enumerate(parts) if shown and (picture := _picture(shown, say))}
    values = {"title": title, "news": news, "stop": stop, "parts": parts, "pictures": pictures, "sources": sources}
    message.add_alternative(_clean(_template().render(values, say=say, about=about, links=links)), subtype="html")
    html = list(message.iter_parts())[-1]
    for n, picture in pictures.items():
        html.add_related(
            picture, "image", "png", cid=f"<chart{n}@asktrail>", filename="chart.png", disposition="inline"
        )
    return message


def _picture(shown: Shown, say: Voice) -> bytes | None:
    from asktrail.charts.choice import chart_for
    from asktrail.charts.drawing import MissingFont, png
    from asktrail.charts.painter import NotDrawn

    try:
        return png(chart, say.language, shown.meaning) if (chart := chart_for(shown)) else None
    except (MissingFont, NotDrawn):  # the table has the same figures
        return None


def _clean(text: str) -> str:
    return inert(text).encode(errors="replace").decode()


@cache
def _template() -> Template:
    templates = Environment(loader=PackageLoader("asktrail.schedules", ""), autoescape=True, undefined=StrictUndefined)
    templates.tests["figure"] = is_number
    return templates.get_template("letter.html")
