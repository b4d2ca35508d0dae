"""The examples in the docs work, and their links lead somewhere."""

import re
from pathlib import Path

import pytest

from asktrail.options import DEMO, DEMO_TODAY
from config.loading import load_settings
from tests.workspaces import ask, write

ROOT = Path(__file__).parent.parent
PAGES = {path: path.read_text("utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}


@pytest.mark.parametrize("question", re.findall(r"\| `(.+)` \|$", PAGES[ROOT / "docs/questions.md"], re.MULTILINE))
def test_the_example_questions_are_answered(question):
    assert ask(DEMO, question, today=DEMO_TODAY)["status"] == "answered"


def test_the_readme_shows_a_real_answer():
    shown = re.search(r'ask --demo "(.+)"\n(?s:.+?)\n\n((?s:.+?)) …', PAGES[ROOT / "README.md"])
    assert ask(DEMO, shown[1], today=DEMO_TODAY)["text"].startswith(shown[2])


def test_the_example_settings_load(tmp_path):
    (example,) = re.findall(r"```yaml\n(.+?)```", PAGES[ROOT / "docs/settings.md"], re.DOTALL)
    models = re.findall(r"^model: .+", PAGES[ROOT / "docs/models.md"], re.MULTILINE)
    assert all(load_settings(write(tmp_path, {"asktrail.yaml": example + it})).model.name for it in models) and models


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_pages_and_headings_that_exist(page):
    for file, anchor in re.findall(r"\]\(([\w/]+\.md)?#?([\w-]*)\)", PAGES[page]):
        headings = re.findall(r"^#+ (.+)", PAGES[page.parent / file if file else page], re.MULTILINE)
        assert anchor in ["", *(re.sub(r"[^\w -]", "", it).lower().replace(" ", "-") for it in headings)]
