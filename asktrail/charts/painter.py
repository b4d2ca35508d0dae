"""Runs the chart library in a child process. It holds the interpreter's lock, so it would stall a whole server."""

import atexit
import json
import os
import subprocess
import threading
from base64 import b64encode
from functools import cache, lru_cache
from html import escape, unescape
from typing import Literal

from connectors.outcomes import SourceError
from connectors.processes.children import end, pipes_to_parent, spawn

SECONDS = 30
FOR_FONTS = ("HOME", "FONTCONFIG_FILE", "XDG_DATA_HOME", "WINDIR")
NO_GLYPH = "\U0010fffd"


class NotDrawn(Exception):
    """The library failed, or took too long."""


class _Painter:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._child: subprocess.Popen[bytes] | None = None
        atexit.register(self._end)

    def ask(self, request: bytes) -> bytes:
        with self._lock:
            if not self._child or self._child.poll() is not None:
                self._end()
                variables = {name: os.environ[name] for name in FOR_FONTS if name in os.environ}
                self._child = spawn(__name__, "the chart library", **variables)
            child, patience = self._child, threading.Timer(SECONDS, self._child.kill)
            assert child.stdin and child.stdout
            patience.start()
            try:
                child.stdin.write(request + b"\n")
                child.stdin.flush()
                return child.stdout.readline()
            finally:
                patience.cancel()

    def _end(self) -> None:
        if self._child:
            end(self._child)


_painter = _Painter()


@lru_cache(maxsize=64)
def paint(form: Literal["svg", "png"], source: str) -> str | None:
    """An SVG from Vega-Lite, or a PNG in base 64 from an SVG. None if no font has some character of the PNG."""
    try:
        reply = _painter.ask(json.dumps([form, source]).encode())
    except (OSError, SourceError) as error:
        raise NotDrawn from error
    if not reply.endswith(b"\n"):
        raise NotDrawn
    picture: str | None = json.loads(reply)
    return picture


def _serve() -> None:
    requests, replies = pipes_to_parent()
    import vl_convert

    @cache
    def glyph(character: str) -> bytes:
        text = f'<text x="4" y="24" font-size="24" font-family="Liberation Sans">{escape(character)}</text>'
        return vl_convert.svg_to_png(f'<svg xmlns="http://www.w3.org/2000/svg" width="32" height="32">{text}</svg>')

    for line in requests:
        form, source = json.loads(line)
        if form == "svg":
            picture = vl_convert.vegalite_to_svg(source, allowed_base_urls=[])  # or a chart could fetch any address
        elif any(glyph(it) == glyph(NO_GLYPH) for it in set(unescape(source)) if not it.isascii()):
            picture = None
        else:
            picture = b64encode(vl_convert.svg_to_png(source, scale=2)).decode()
        replies.write(json.dumps(picture).encode() + b"\n")
        replies.flush()


if __name__ == "__main__":
    _serve()
