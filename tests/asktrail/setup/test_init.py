import re

import pytest

from config.loading import load_settings
from tests.workspaces import library, write


@pytest.fixture
def folder(tmp_path):
    (library(tmp_path) / "asktrail.yaml").unlink()
    return tmp_path


def use_examples(folder, but="^$"):
    file = folder / "asktrail.yaml"
    lines = [line for line in file.read_text("utf-8").split("\n") if not re.search(but, line)]
    file.write_text(re.sub(r"(?m)^( *)# ", r"\1", "\n".join(lines)), "utf-8")


def test_it_lists_what_it_found_and_changes_no_setting(folder, command):
    before = load_settings(folder)
    tables = command("init", "-w", folder, "--json")["tables"]
    assert {"name": "loans", "rows": 590, "date_columns": ["day"]} in tables
    assert {table["name"] for table in tables} == {"loans", "wages", "work_items"}
    assert "#   loans:\n#     time: day\n" in (folder / "asktrail.yaml").read_text("utf-8")
    assert load_settings(folder) == before


def test_it_never_overwrites(folder, command):
    write(folder, {"asktrail.yaml": "timezone: UTC\n"})
    assert "exists already" in command("init", "-w", folder, status=1)
    assert (folder / "asktrail.yaml").read_text() == "timezone: UTC\n"
    command("init", "--demo", status=1)


def test_it_writes_nothing_beside_a_misnamed_settings_file(folder, command):
    write(folder, {"asktrail.yml": ""})
    command("init", "-w", folder, status=2)
    assert not (folder / "asktrail.yaml").exists()


def test_every_example_loads_even_with_no_table(tmp_path, command, monkeypatch):
    command("init", "-w", tmp_path)
    use_examples(tmp_path)
    for name in re.findall(r"\$\{(\w+)\}", (tmp_path / "asktrail.yaml").read_text()):
        monkeypatch.setenv(name, "token")
    settings = load_settings(tmp_path)
    assert len({source.type for source in settings.sources.values()}) == 6
    assert settings.model.name and settings.metrics and settings.glossary and settings.sources["files"].readers


def test_the_examples_made_from_the_data_work_whatever_its_names(folder, command):
    rows = "".join(f"2026-01-{1 + n % 28:02},{'ab'[n % 2]},{n % 7}\n" for n in range(700))
    odd = 'a\ntimezone: Asia\u2028\x85 #{"}${HOME} 訂單.csv'
    write(folder, {odd: f'"on: {{day}}",no,"select ""%"""\n{rows}', "broken.xlsx": b"PK"})
    before = load_settings(folder)
    assert "warning: broken.xlsx" in command("init", "-w", folder)
    assert load_settings(folder) == before
    (folder / "broken.xlsx").unlink()
    use_examples(folder, but=r"\{type: |^# model|^#   (name|base_url)")
    checks = command("doctor", "-w", folder, "--json")["checks"]
    assert [it["status"] for it in checks if it["subject"].startswith("metric")] == ["ok"] * 3
