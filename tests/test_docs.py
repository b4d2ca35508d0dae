"""The examples in the docs work, and their links lead somewhere."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
import typer
import yaml

from asktrail.cli.app import app
from asktrail.cli.options import DEMO, DEMO_TODAY
from config.loading import load_settings
from config.settings import Settings
from tests.workspaces import ask, run, write

ROOT = Path(__file__).resolve().parents[1]
PAGES = {path: path.read_text("utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]}
MANUAL = "\n".join(PAGES.values())
YAML = r"```yaml\n((?s:.+?))```"


@pytest.mark.parametrize(
    "question", re.findall(r"\| `(.+)` \|$", PAGES[ROOT / "docs/asking/questions.md"], re.MULTILINE)
)
def test_the_example_questions_are_answered(question):
    assert ask(DEMO, question, today=DEMO_TODAY)["status"] == "answered"


def test_the_readme_shows_real_answers():
    examples = re.findall(r'ask --demo "(.+)"\n(?s:.+?)\n\n((?s:.+?))```', PAGES[ROOT / "README.md"])
    assert len(examples) > 1
    for question, shown in examples:
        printed = " ".join(run("ask", "--demo", question).stdout.split())
        assert [it for it in shown.split("…") if " ".join(it.split()) not in printed] == []


@pytest.mark.parametrize(
    "page", [it for it in PAGES if "```yaml" in PAGES[it] and it.stem != "eval"], ids=lambda it: it.name
)
def test_the_example_settings_load(page, tmp_path, monkeypatch):
    for variable in re.findall(r"\$\{(\w+)\}", PAGES[page]):
        monkeypatch.setenv(variable, "x" * 32)
    around = {"groups": {name: [] for name in ("finance", "hk", "people", "planning")}}
    around["sources"] = {"support": {"type": "files", "path": "support"}}
    for example in re.findall(r"```yaml\n(\S(?s:.+?))```", PAGES[page]):  # an indented one is only a part
        for alternative in re.findall(r"^model: .+", example, re.MULTILINE) or [example]:
            given = yaml.safe_load(alternative)
            loaded = load_settings(write(tmp_path, {"asktrail.yaml": yaml.safe_dump(around | given)}))
            assert loaded.model_fields_set >= given.keys()


def test_the_example_schedules_deliver(tmp_path):
    folder = Path(shutil.copytree(DEMO, tmp_path / "demo"))
    examples = map(yaml.safe_load, re.findall(YAML, PAGES[ROOT / "docs/operating/schedules.md"]))
    (example,) = (it for it in examples if "schedules" in it)
    write(folder, {"asktrail.yaml": yaml.safe_dump(yaml.safe_load((DEMO / "asktrail.yaml").read_bytes()) | example)})
    for name, schedule in example["schedules"].items():
        fired = run("schedule", "run", name, "-w", folder, "--today", DEMO_TODAY, "--json")
        assert json.loads(fired.stdout)["result"] == "delivered"
        assert "Hong Kong" in (folder / schedule["to"][0]["file"]).read_text("utf-8")


def test_the_example_commands_and_their_flags_exist():
    examples = re.findall(r"(?:^|`|\$ )asktrail ([a-z][^`#\n>&|]*)", MANUAL, re.MULTILINE)
    assert len(examples) > 30
    for example in examples:
        command, words = typer.main.get_command(app), shlex.split(example)
        while words and hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        flags = {flag for option in command.params for flag in option.opts}
        assert {word for word in words if re.match(r"--?[a-z]", word)} <= flags, example


def test_every_setting_command_and_flag_is_in_the_manual():
    schema = Settings.model_json_schema()
    names = {key for section in [schema, *schema["$defs"].values()] for key in section.get("properties", {})}
    commands = [typer.main.get_command(app)]
    for command in commands:
        commands += getattr(command, "commands", {}).values()
        names |= {min(it.opts, key=len) for it in command.params if it.opts[0].startswith("-")}
    names |= {command.name for command in commands[1:]}
    assert {name for name in names if not re.search(rf"[`. \n\[{{]{name}\b", MANUAL)} == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_pages_and_headings_that_exist(page):
    for file, anchor in re.findall(r"\]\(([\w./-]+\.md)?#?([\w-]*)\)", PAGES[page]):
        headings = re.findall(r"^#+ (.+)", PAGES[(page.parent / file).resolve() if file else page], re.MULTILINE)
        assert anchor in ["", *(re.sub(r"[^\w -]", "", it).lower().replace(" ", "-") for it in headings)]
