"""Which of two definitions of one thing holds: a person's own, then the settings, then a shared memory."""

from agent.language.tokens import key
from audit.state.memories import Memory
from config.settings import Settings
from connectors.text import identifier

Subject = tuple[str, ...]


def subject(it: Memory) -> Subject:
    """Equal for two memories of which only one can hold."""
    if it.kind == "default":
        return "default", it.body["table"], *sorted({each.column for each in it.mentions if each.column})
    if it.kind == "date":
        return "date", it.body["table"]
    return ("verified" if it.kind == "verified" else "choice" if is_choice(it) else "words"), *key(it.words)


def is_choice(it: Memory) -> bool:
    """Whether it settles a question that has several readings, and gives no word a meaning."""
    return it.kind == "preference" and "chosen" in it.body


def names_rows(it: Memory) -> bool:
    """Whether its words stand for conditions on one table."""
    return it.kind in ("name", "preference") and "table" in it.body


def agree(one: Memory, other: Memory) -> bool:
    if names_rows(one) and names_rows(other):
        return bool(one.body["where"] == other.body["where"])
    is_typed_alike = all(one.body.get(it) == other.body.get(it) for it in ("formula", "column", "chosen"))
    is_typed_alike &= "reads" in one.body or one.body.get("where") == other.body.get("where")
    return is_typed_alike and one.body.get("reads", "").casefold() == other.body.get("reads", "").casefold()


def rival_setting(it: Memory, settings: Settings) -> str:
    """The setting that defines the same thing in another way, if there is one."""
    if it.kind in ("default", "date"):
        for name, table in settings.tables.items():
            if identifier(name) != it.body["table"]:
                continue
            if it.kind == "date" and table.time and identifier(table.time) != it.body["column"]:
                return f"tables.{name}.time"
            if it.kind == "default" and set(map(identifier, table.current or ())) & set(subject(it)[2:]):
                return f"tables.{name}.current"
        return ""
    if subject(it)[0] != "words":
        return ""
    groups = {f"metrics.{name}": (name, *metric.synonyms) for name, metric in settings.metrics.items()}
    groups |= {f"glossary.{term}": (term, *others) for term, others in settings.glossary.items()}
    words, meant = key(it.words), key(it.body.get("reads", ""))
    rivals = (name for name, group in groups.items() if words in (keys := set(map(key, group))) and meant not in keys)
    return next(rivals, "")
