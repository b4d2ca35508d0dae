import pytest
from hypothesis import given
from hypothesis import strategies as st

from config.access import identify
from config.loading import SettingsError, load_settings
from config.settings import Settings
from connectors.sources.files.listing import list_files
from tests.workspaces import write

NESTED = "a: &a [x, x, x, x, x, x, x, x]\n" + "".join(
    f"{b}: &{b} [{f'*{a}, ' * 9}]\n" for a, b in zip("abcdefgh", "bcdefghi", strict=True)
)
FILES = "sources:\n  a: {type: files, path: a%s}\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("timezon: UTC", "timezon: unknown key"),
        ("_env_file: x", "unknown key"),
        (FILES % ", reader: [x@example.com]", "reader: unknown key"),
        (FILES % ", readers: ", "readers"),
        (FILES % ", readers: [nobody]", "not under `groups`"),
        (FILES % "" + "  b: {type: files, path: a/b, readers: [x@example.com]}", "overlap"),
        (FILES % ", readers: [x@example.com]" + "  a: {type: files, path: a}", "repeated"),
        (FILES % ", encoding: klingon", "encoding"),
        ("timezone: Mars/Olympus", "time zone"),
        ("limits: {turns: 0}", "limits.turns: must be greater than 0"),
        ("fiscal_year_starts: April", "must be a whole number"),
        ("groups: {a: b@example.com}", "groups.a: must be a list"),
        ("metrics: {m: sum(x)}", "metrics.m: must hold keys and values"),
        ("glossary: [", "each bracket"),
        ("default_asker: ${NOT_SET_ANYWHERE}", "NOT_SET_ANYWHERE"),
        ("- a list", "keys and values"),
        ("a: [" * 5000, "nested too deeply"),
        (NESTED, "more than"),
        (NESTED + "? *i\n: x", "more than"),
        (f"a: &a {'x' * 100_000}\nb: &b [{'*a, ' * 300}]\nc: [{'*b, ' * 300}]", "more than"),
        ("a: &a [*a]", "more than"),
        ("? [a]\n: b", "plain text"),
        ("".join(f"key{n}: x\n" for n in range(1_000)), "and 980 more"),
        ("groups: {a: [{slak: b}]}", "groups.a.0.slak: unknown key"),
        ("groups: {a: [{slack: b}]}", "slack.bot_token"),
        ("groups: {a: [{proxy: b}]}", "server.groups_header"),
        ("server: {groups_header: X-Groups}", "identity_header"),
    ],
    ids=lambda value: value[:30],
)
def test_doubtful_settings_are_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(SettingsError, match=cause):
        load_settings(write(tmp_path, {"asktrail.yaml": text}))


@pytest.mark.parametrize(
    "name", ["asktrail.yml", "Asktrail.yaml", "asktrail.yaml.txt", ".asktrail.yaml", "asktrial.yaml"]
)
def test_a_near_miss_file_name_does_not_open_everything(tmp_path, name):
    with pytest.raises(SettingsError, match="must be called"):
        load_settings(write(tmp_path, {name: FILES % ", readers: []"}))


def test_an_error_does_not_quote_the_line(tmp_path):
    with pytest.raises(SettingsError, match="line 1") as error:
        load_settings(write(tmp_path, {"asktrail.yaml": "token: hunter2: oops"}))
    assert "hunter2" not in str(error.value)


def test_the_environment_overrides_one_key_and_keeps_the_rest(tmp_path, monkeypatch):
    monkeypatch.setenv("ASKTRAIL_LIMITS__SECONDS", "5")
    settings = load_settings(
        write(tmp_path, {"asktrail.yaml": "\ufefflimits: {turns: 3, seconds: 9}\nglossary: {NO: [Norway]}"})
    )
    assert (settings.limits.turns, settings.limits.seconds, settings.glossary) == (3, 5, {"NO": ["Norway"]})


PEOPLE = st.sampled_from(["a@example.com", "b@example.com", "c@example.com"])


@given(st.lists(PEOPLE), st.lists(PEOPLE | st.just("team")), PEOPLE | st.sampled_from(["", "team"]))
def test_a_source_opens_to_its_readers_and_nobody_else(team, readers, email):
    settings = Settings(groups={"team": team}, sources={"s": {"type": "files", "path": ".", "readers": readers}})
    allowed = ("@" in email and email in readers) or ("team" in readers and email in team)
    assert identify(settings, f" {email.upper()}").may_read(settings.sources["s"]) == allowed


def test_state_hidden_files_credentials_and_links_are_never_listed(tmp_path):
    names = [
        "open/a.csv",
        "open/.env",
        "open/.git/b.md",
        "open/passwords.csv",
        "open/~$a.xlsx",
        "open/state/c.md",
        "closed/d.csv",
    ]
    write(tmp_path, dict.fromkeys(names, "x"))
    (tmp_path / "open/link.csv").symlink_to(tmp_path / "closed/d.csv")
    (tmp_path / "open/linked").symlink_to(tmp_path / "closed")
    assert [it.location for it in list_files(tmp_path / "open", tmp_path, {tmp_path / "open/state"})] == ["open/a.csv"]
