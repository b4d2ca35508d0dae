"""An Office file's parts, and the links between them."""

import io
import posixpath
import re
import zipfile
from collections import Counter
from functools import cached_property
from typing import Any, TypeAlias
from urllib.parse import unquote

from lxml import etree

from connectors.documents import limits
from connectors.documents.problems import Problem
from connectors.documents.reading.blocks import Block
from connectors.outcomes import Outcome, SourceError
from connectors.sources.files.archives import check_archive
from connectors.sources.files.listing import check_size

Element: TypeAlias = Any  # of lxml, which has no types
R = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"
STRICT = re.compile(rb'(?<==")http://purl\.oclc\.org/ooxml/(\w+)/')  # the same markup under other names
ONLY_PICTURES = "it holds pictures but no text"


class Package:
    def __init__(self, data: bytes) -> None:
        check_archive(data)
        self.archive = zipfile.ZipFile(io.BytesIO(data))
        self.names = {name.lower(): name for name in self.archive.namelist()}
        self.unread = Counter[str]()  # what a reader of the file sees and we can't read, by its key in problems.toml
        self._parts: dict[str, Part] = {}
        self._expanded = 0

    def read(self, name: str) -> bytes:
        entry = self.archive.getinfo(self.names[name.lower()])
        self._expanded += entry.file_size
        check_size(self._expanded, limits.MAX_MARKUP_BYTES, "its text, once expanded,")
        return self.archive.read(entry)

    def part(self, name: str) -> "Part":
        return self._parts.setdefault(name.lower(), Part(self, name))

    def main(self) -> "Part":
        return self.part("").linked("officeDocument")[0]

    def problems(self, blocks: list[Block]) -> tuple[Problem, ...]:
        if any("media/" in name or "pictures/" in name for name in self.names) and not any(
            block.text for block in blocks
        ):
            raise SourceError(Outcome.MALFORMED, ONLY_PICTURES)
        return tuple(Problem(key, times=times) for key, times in self.unread.items())


class Part:
    def __init__(self, package: Package, name: str) -> None:
        self.package, self.name = package, name

    @cached_property
    def root(self) -> Element:
        data = STRICT.sub(rb"http://schemas.openxmlformats.org/\1/2006/", self.package.read(self.name))
        parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
        return etree.fromstring(data, parser)

    def linked(self, kind: str) -> list["Part"]:
        return [part for own, part in self._links.values() if own == kind]

    def target(self, element: Element, attribute: str = "id") -> "Part | None":
        """The part that the element points to. Nothing outside the file is followed."""
        return self._links.get(element.get(R + attribute, ""), ("", None))[1]

    @cached_property
    def _links(self) -> dict[str, tuple[str, "Part"]]:
        folder, file = posixpath.split(self.name)
        listing, links = posixpath.join(folder, "_rels", f"{file}.rels"), {}
        for link in self.package.part(listing).root if listing.lower() in self.package.names else ():
            name = posixpath.normpath(posixpath.join(folder, unquote(link.get("Target", "")))).lstrip("/")
            if link.get("TargetMode") != "External" and name.lower() in self.package.names:
                links[link.get("Id", "")] = link.get("Type", "").rpartition("/")[2], self.package.part(name)
        return links


def name_of(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def is_true(value: str | None) -> bool:
    return value in ("1", "true", "on")


def whole(text: str | None, default: int = 0) -> int:
    return int(text) if text and re.fullmatch(r"-?[0-9]{1,12}", text) else default


def chosen(alternatives: Element) -> list[Element]:
    """Newer markup comes with a stand-in for older programs. One of the two is shown."""
    new, old = alternatives.find("{*}Choice"), alternatives.find("{*}Fallback")
    is_known = new is not None and next(new.iter("{*}drawing", "{*}sp", "{*}graphicFrame"), None) is not None
    shown = new if is_known or old is None else old
    return [] if shown is None else list(shown)
