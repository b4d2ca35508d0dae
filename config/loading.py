"""Reads a workspace's settings file. Anything doubtful is an error, since settings decide who sees what."""

import hashlib
import os
import re
from itertools import chain, combinations
from pathlib import Path
from typing import Any

import pydantic_settings
import yaml
from pydantic import ValidationError
from yaml.parser import ParserError
from yaml.scanner import ScannerError

from config.settings import Settings

FILE_NAME = "asktrail.yaml"
MAX_BYTES = 1_000_000
MAX_VALUES = 200_000
MAX_CHARS = 5_000_000
MAX_FAULTS = 20
PLAIN_REASONS = {  # by pydantic's type of error, whose own words speak of inputs, dictionaries and classes
    "extra_forbidden": "unknown key",
    "missing": "this key is required",
    "too_short": "must not be empty",
    "int_parsing": "must be a whole number",
    "float_parsing": "must be a number",
    "bool_parsing": "must be true or false",
    "string_type": "must be one value, and not a list or a set of keys",
    "list_type": "must be a list, such as [a, b]",
    **dict.fromkeys(("dict_type", "model_type", "model_attributes_type"), "must hold keys and values, as {key: value}"),
}
NEAR_MISS = re.compile(r"\.?ask[-_ ]?tr(ai|ia)ls?(\.ya?ml(\.txt)?|\.toml|\.json)", re.IGNORECASE)


class SettingsError(Exception):
    """The workspace can't be opened as it is set up; the message says how to mend it."""


class TextLoader(yaml.BaseLoader):
    """Leaves scalars as text, so that a glossary's `NO` stays a word, and refuses a repeated key."""

    def construct_document(self, node: yaml.Node) -> Any:
        """Aliases of aliases multiply, so a few lines can stand for more than any later step could get through."""
        values, chars, waiting = 1, 0, [node]
        while waiting:
            it = waiting.pop()
            if isinstance(it, yaml.ScalarNode):
                chars += len(it.value)
            else:
                values += len(it.value)
                waiting += chain.from_iterable(it.value) if isinstance(it, yaml.MappingNode) else it.value
            if values > MAX_VALUES or chars > MAX_CHARS:
                problem = f"it holds more than {MAX_VALUES:,} values or {MAX_CHARS:,} characters, aliases included"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=it.start_mark)
        return super().construct_document(node)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise yaml.MarkedYAMLError(problem="a key must be plain text", problem_mark=key.start_mark)
            if key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"the key {key.value!r} is repeated", problem_mark=key.start_mark)
            seen.add(key.value)
        return super().construct_mapping(node, deep)


def load_settings(workspace: Path) -> Settings:
    return parse_settings(workspace, read_settings_file(workspace))


def read_settings_file(workspace: Path) -> bytes:
    """Empty if there is none."""
    file = workspace / FILE_NAME
    try:
        if not workspace.is_dir():
            raise SettingsError(f"The workspace {workspace} is not a folder. Give -w the folder that holds your files.")
        for name in (entry.name for entry in workspace.iterdir()):
            if name != FILE_NAME and NEAR_MISS.fullmatch(name):
                raise SettingsError(f"{name} would be ignored: the settings file must be called {FILE_NAME}.")
        if not (file.exists() or file.is_symlink()):
            return b""
        if file.stat().st_size > MAX_BYTES:
            raise SettingsError(f"{FILE_NAME} is larger than {MAX_BYTES:,} bytes.")
        if not file.is_file():  # reading a pipe would never end
            raise SettingsError(f"{FILE_NAME} is not a file.")
        return file.read_bytes()
    except OSError as error:
        raise SettingsError(f"{FILE_NAME} can't be read: {error.strerror}") from None


def parse_settings(workspace: Path, content: bytes) -> Settings:
    values = _values(content)
    # Keys with an underscore in front would reach BaseSettings as its own options.
    if odd := [key for key in values if key.startswith("_")]:
        raise SettingsError(f"Bad settings:\n  {odd[0]}: unknown key")
    try:
        settings = Settings(**values)
    except ValidationError as error:
        raise SettingsError("Bad settings:\n" + explain(error)) from None
    except pydantic_settings.SettingsError as error:
        raise SettingsError(f"An ASKTRAIL_ environment variable can't be read: {error}") from None
    _check_paths(workspace, settings)
    return settings


def settings_digest(settings: Settings) -> str:
    return hashlib.sha256(settings.model_dump_json().encode()).hexdigest()[:16]


def _values(content: bytes) -> dict[str, Any]:
    try:
        values = _expand(yaml.load(content, TextLoader) or {})
    except yaml.MarkedYAMLError as error:  # its own text quotes the line, which may hold a token
        line = error.problem_mark.line + 1 if error.problem_mark else "?"
        hint = " Put quotes around a value that starts with a sign such as * or @." * isinstance(error, ScannerError)
        if isinstance(error, ParserError):
            hint = " Check the indentation there, and that each bracket before it is closed."
        raise SettingsError(f"{FILE_NAME}, line {line}: {error.problem}.{hint}") from None
    except yaml.YAMLError:
        raise SettingsError(f"{FILE_NAME} must be saved as UTF-8 text.") from None
    except RecursionError:
        raise SettingsError(f"{FILE_NAME} is nested too deeply.") from None
    if not isinstance(values, dict):
        raise SettingsError(f"{FILE_NAME} must hold keys and values, such as `timezone: UTC`.")
    return values


def _expand(value: Any) -> Any:
    """Fills in ${VARIABLES}."""
    if isinstance(value, dict):
        return {key: _expand(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_expand(item) for item in value]
    return re.sub(r"\$\{(\w+)\}", _variable, value)


def _variable(match: re.Match[str]) -> str:
    if not (value := os.environ.get(match[1])):
        raise SettingsError(f"{FILE_NAME} uses {match[0]}, but that environment variable is not set.")
    return value


def explain(error: ValidationError) -> str:
    lines = []
    for fault in error.errors(include_url=False, include_input=False)[:MAX_FAULTS]:
        own = fault["msg"].removeprefix("Value error, ").replace("Input should", "must")
        reason = PLAIN_REASONS.get(fault["type"], own)
        place = list(map(str, fault["loc"]))
        if place[:1] == ["sources"]:
            del place[2:3]  # the source's type, which is no key of the file
        elif place[:1] == ["groups"]:
            del place[3:4]  # nor is the kind of a member
        if fault["type"] == "union_tag_not_found":
            place, reason = [*place, "type"], PLAIN_REASONS["missing"]
        elif fault["type"] == "union_tag_invalid":
            place, reason = [*place, "type"], f"must be one of {fault['ctx']['expected_tags']}"
        lines.append("  " + ": ".join(filter(None, [".".join(place), reason])))
    if (more := error.error_count() - MAX_FAULTS) > 0:
        lines.append(f"  and {more:,} more")
    return "\n".join(lines)


def _check_paths(workspace: Path, settings: Settings) -> None:
    paths = {name: (workspace / it.path).resolve() for name, it in settings.sources.items() if it.type == "files"}
    for one, other in combinations(paths, 2):
        overlap = paths[one].is_relative_to(paths[other]) or paths[other].is_relative_to(paths[one])
        readers = [settings.sources[name].readers for name in (one, other)]
        if overlap and len({None if names is None else frozenset(names) for names in readers}) > 1:
            raise SettingsError(
                f"The sources {one} and {other} overlap but have different readers. Give each a folder of its own."
            )
