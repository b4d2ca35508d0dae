"""Follows each tutorial as its reader would, with the files, commands and output that the page itself shows."""

import re
import shlex
from contextlib import closing
from pathlib import Path

import pytest
from typer.testing import CliRunner

from asktrail.cli.app import app
from tests.asktrail.serving.browsing import Visitor, token_of
from tests.asktrail.serving.servers import serving

DOCS = Path(__file__).resolve().parents[1] / "docs"
BLOCK = re.compile(r"([^\n]*)\n\n```(\w+)\n(.+?)```", re.DOTALL)  # with the line that introduces it
EXAMPLE_ID = "238ffabd"  # the reader is told to use their own


@pytest.mark.parametrize("page", ["tutorial.md", "tutorial.zh.md"])
def test_the_tutorial_can_be_followed(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("ASKTRAIL_HOME")
    text = (DOCS / page).read_text("utf-8")
    blocks, run_id = BLOCK.findall(text), EXAMPLE_ID
    assert len(blocks) * 2 == text.count("```")

    for (introduction, kind, content), following in zip(blocks, [*blocks[1:], None], strict=True):
        if kind in ("csv", "markdown", "yaml"):
            with Path(re.findall("`(.+?)`", introduction)[-1]).open("a", encoding="utf-8") as file:
                file.write(content)
        elif content == "$ asktrail ui\n":
            question, answer = re.findall(r"^\S+ +(.+)", following[2], re.MULTILINE)
            assert_shows(answer_in_the_web_app(question), answer)
        elif kind == "console":
            for command, shown in re.findall(r"^\$ (.+)\n((?:(?!\$ ).*\n)+)", content, re.MULTILINE):
                printed = output_of(command.replace(EXAMPLE_ID, run_id))
                if EXAMPLE_ID in shown:
                    run_id = printed.split()[0]
                assert_shows(printed, shown.replace(EXAMPLE_ID, run_id))


def output_of(command):
    program, *words = shlex.split(command)
    if program == "cat":
        return Path(*words).read_text("utf-8")
    assert program == "asktrail"
    done = CliRunner().invoke(app, words, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def answer_in_the_web_app(question):
    token = Path(".asktrail/.review-token")
    token.write_text(token_of("operator"))
    token.chmod(0o600)
    with serving(None, "ui") as server, closing(Visitor(server.url, "operator")) as visitor:
        return visitor.answered(visitor.ask(question)).text


def assert_shows(printed, shown):
    """Spaces and line breaks depend on the terminal's width, and … stands for anything."""
    pieces = (re.escape("".join(piece.split())) for piece in shown.split("…"))
    assert re.search(".*".join(pieces), "".join(printed.split())), f"The page shows:\n{shown}\nIt printed:\n{printed}"
