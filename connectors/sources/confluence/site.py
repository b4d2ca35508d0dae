"""A live Confluence site.

A few hundred pages are all kept in the index, where search is as good as for files, in any language. Of a larger
site, its own search picks the pages for each query, and they are then read and ranked like any other document.
"""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from itertools import islice, pairwise
from typing import TYPE_CHECKING
from urllib.parse import unquote_plus
from zoneinfo import ZoneInfo

from config.sources import ConfluenceSettings
from connectors.deadline import Deadline
from connectors.documents.search.terms import keywords
from connectors.documents.source import Entry, Selection
from connectors.outcomes import Outcome, SourceError
from connectors.projects.matching import spellings
from connectors.sources.atlassian.conventions import CHINESE_DOUBT, all_of, any_text, one_of, unverified
from connectors.sources.confluence.page_text import page_html
from connectors.text import Glossary, has_han

if TYPE_CHECKING:
    from connectors.sources.confluence.api import ConfluenceApi, Page

MAX_WHOLE = 250  # pages; more would take too long to list for every question
CANDIDATES = 15  # pages read for one query
BATCH = 25  # the most that Cloud renders in one reply
MAX_BATCHES = 4  # of one query's hits, while looking for some that may be shown
MAX_WORDS = 16
CHECKED = 3  # pages that `check` tries to read
PAGES = "type in (page, blogpost)"


class ConfluenceSite:
    """Lives for one question, and so for one asker."""

    _api: "ConfluenceApi"

    def __init__(self, settings: ConfluenceSettings, zone: ZoneInfo, asker: str) -> None:
        self._settings, self._zone, self._asker = settings, zone, asker
        self._scope = ""  # set once the site has let us in
        self._problem: SourceError | None = None
        self._account = ""
        self._whole: Selection | None = None
        self._pages: dict[str, Page] = {}
        self._verdicts: dict[str, bool] = {}  # for the asker; or else, of each page's own restrictions
        self._selected: list[str] = []
        self._bodies: dict[str, Page | None] = {}

    def search(self, query: str, glossary: Glossary, deadline: Deadline) -> Selection:
        if whole := self._open(deadline):
            return whole
        words = keywords(query)[:MAX_WORDS]
        names = [name for group in glossary.groups_in(query) for name in group]
        # With no spaces to go by, any two neighbours might be a word.
        pairs = [first + second for word in words if has_han(word) for first, second in pairwise(word)]
        strict = any_text("text", spellings(" ".join(words), glossary))
        loose = any_text("text", [*words, *names, *pairs][: 2 * MAX_WORDS])
        return self._select([strict, loose], CHINESE_DOUBT if has_han(query) else "")

    def locate(self, document: str, deadline: Deadline) -> Selection:
        if whole := self._open(deadline):
            return whole
        if id := re.search(r"(?:/pages/|/blog/\d{4}/\d\d/\d\d/|pageId=)([0-9]{1,19})\b", document):
            return self._select([f"id = {id[1]}"])
        title = unquote_plus(document.rpartition("/")[2]) if "://" in document else document
        return self._select([any_text("title", [title[:255]])])

    def check(self, deadline: Deadline) -> str:
        """Picks pages and reads one, as a question does."""
        self._asker = self._asker or (self._settings.user or "").lower()
        selection = self._open(deadline) or self._select([PAGES])
        if self._problem:
            raise self._problem
        if not self._pages:
            raise SourceError(Outcome.PERMISSION_DENIED, "the account sees no page; give it View on the spaces")
        if not selection.entries:
            why = "the asker may not view it" if self._account else "it has, or may have, a view restriction"
            raise SourceError(Outcome.PERMISSION_DENIED, f"every page that was tried is withheld: {why}")
        self._read_one(selection.entries[:CHECKED])
        name = self._api.user.display_name or "an unnamed account"
        return f"Confluence as {name}, pages in reach: {self._api.count(self._scope):,}"

    def _read_one(self, entries: Sequence[Entry]) -> None:
        """One page whose macro fails is no fault of the source."""
        for entry in entries[:-1]:
            with suppress(SourceError):
                entry.fetch()
                return
        entries[-1].fetch()

    def _open(self, deadline: Deadline) -> Selection | None:
        """Starts a fetch. Gives every page that may be shown, if there are few enough."""
        from connectors.sources.confluence.api import ConfluenceApi

        self._api = ConfluenceApi(self._settings, deadline, self._api.user if self._scope else None)
        if not self._scope:
            scope = self._visible_scope()
            if self._settings.asker_permissions:  # never whole: each page would cost a check
                self._account = self._account_of(self._asker, scope)
            else:
                self._whole = self._everything(scope)
            self._scope = scope
        return self._whole

    def _account_of(self, email: str, scope: str) -> str:
        if not self._api.is_cloud:
            raise unverified("Confluence Data Center has no such check")
        account = self._api.account_of(email)
        # So that a check which isn't allowed fails whether or not a query finds anything.
        for page in next(self._api.pages(scope, 1)):
            self._api.may_read(account, page.id)
        return account

    def _visible_scope(self) -> str:
        """A search in a space that is absent or hidden just finds nothing."""
        keys = self._settings.spaces or []
        seen = [key for key in keys if self._api.sees_space(key)]
        if unseen := [key for key in keys if key not in seen]:
            detail = f"space {', '.join(unseen)} is absent, or hidden from the account; check `spaces` and `url`"
            self._problem = SourceError(Outcome.NOT_FOUND, detail, may_be_hidden=True)
            if not seen:
                raise self._problem
        return all_of(PAGES, one_of("space", seen) if seen else "")

    def _everything(self, scope: str) -> Selection | None:
        began, total = datetime.now(UTC), self._api.count(scope)
        if not 0 < total <= MAX_WHOLE:
            return None
        pages = {page.id: page for batch in self._api.pages(f"{scope} ORDER BY created DESC", 100) for page in batch}
        if len(pages) < total:
            return None
        self._pages |= pages
        return Selection(self._entries(filter(self._may_show, pages.values())), began, True, self._problem)

    def _select(self, clauses: list[str], doubt: str = "") -> Selection:
        began, found = datetime.now(UTC), dict[str, "Page"]()
        for clause in dict.fromkeys(filter(None, clauses)):
            if len(found) == CANDIDATES:
                break
            for batch in islice(self._api.pages(all_of(self._scope, clause), BATCH), MAX_BATCHES):
                self._pages |= {page.id: page for page in batch}
                shown = (page for page in batch if page.id not in found and self._may_show(page))
                found |= {page.id: page for page in islice(shown, CANDIDATES - len(found))}
                if len(found) == CANDIDATES:
                    break
        return Selection(self._entries(found.values()), began, False, self._problem, doubt)

    def _may_show(self, page: "Page") -> bool:
        """A view restriction holds for everything below it, but only the page that carries it says so."""
        if self._settings.asker_permissions:
            return self._verdict(page.id)
        return "ancestors" not in page.unexpanded and all(self._verdict(it.id) for it in (*page.ancestors, page))

    def _verdict(self, id: str) -> bool:
        if id not in self._verdicts:
            api, account = self._api, self._account
            self._verdicts[id] = api.may_read(account, id) if account else api.is_open(id, self._pages.get(id))
        return self._verdicts[id]

    def _entries(self, shown: Iterable["Page"]) -> list[Entry]:
        pages = list(shown)
        self._selected += [page.id for page in pages if page.id not in self._selected]
        # What a macro shows can change without an edit, so a page is read again each day.
        today = datetime.now(self._zone).date()
        return [
            Entry(
                self._api.address + (page.links.webui or f"/pages/viewpage.action?pageId={page.id}"),
                f"{page.title.replace('/', ' ')}.html",
                f"{page.id} {page.version.number} {today} {self._settings.asker_permissions}",
                partial(self._fetch, page.id),
                title=page.title,
                date=posted.astimezone(self._zone).date() if posted and page.type == "blogpost" else None,
                encoding="utf-8",
            )
            for page in pages
            for posted in [page.history.created_date]
        ]

    def _fetch(self, id: str) -> bytes:
        if id not in self._bodies:
            self._fetch_batch(
                [it for it in self._selected[self._selected.index(id) :] if it not in self._bodies][:BATCH]
            )
        page = self._bodies[id]
        if not page or page.text("export_view") is None:
            page = self._api.with_text(self._pages[id])
        rendered = page.text("export_view") or page.text("view")
        markup = page_html(rendered, page.text("storage"), per_asker=self._settings.asker_permissions)
        if markup is None:
            raise SourceError(Outcome.MALFORMED, "the site sent it without its text")
        return markup.encode(errors="replace")

    def _fetch_batch(self, ids: list[str]) -> None:
        """One page whose macro fails can fail the batch. Its pages are then fetched one by one."""
        self._bodies |= dict.fromkeys(ids)
        try:
            for batch in self._api.with_texts(ids):
                self._bodies |= {page.id: page for page in batch}
        except SourceError as error:
            if error.outcome is Outcome.RATE_LIMITED:
                raise
