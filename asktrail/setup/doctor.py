"""Tries each part of a workspace, and says what to do about each that fails."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from agent.catalog.catalog import WORK_ITEMS
from agent.language.wording.voice import Voice
from asktrail.schedules.audience import kept_from
from asktrail.schedules.checks.needs import needed_among
from asktrail.schedules.delivery.files import clashes
from asktrail.schedules.delivery.mailing import Mailer, NotMailed
from asktrail.setup.survey import Holdings, Survey, survey
from asktrail.workspace import Workspace
from audit.store.database import StoreError, transaction
from config.access import Asker, identify
from config.email import EmailSettings
from config.loading import SettingsError
from config.schedules import ScheduleSettings
from config.settings import EmbeddingSettings, MetricSettings, Settings, TableSettings
from config.slack import SlackSettings
from connectors.background import start
from connectors.deadline import Deadline
from connectors.outcomes import Kind, Outcome, SourceError
from connectors.text import identifier, near_matches

TOO_SLOW = "it did not answer in time; raise limits.seconds, or use a faster model"
TOO_FEW_TOKENS = "a question's two calls would pass the limit; raise limits.tokens"
MODEL_ADVICE = {
    "model_key": "check OPENAI_API_KEY",
    "model_quota": "check the account's billing",
    "model_rate_limited": "try again later",
    "model_unreachable": "check model.base_url, and that the server is running",
    "model_malformed": "check model.base_url and model.api",
    "model_overflow": "give the model a longer context",
}


@dataclass(frozen=True)
class Finding:
    subject: str
    status: Literal["ok", "warning", "failed"]
    detail: str
    outcome: Outcome | None = None  # of a source that failed


def examine(here: Workspace, asker: Asker, progress: Callable[[int, int], None] | None = None) -> list[Finding]:
    settings = here.settings
    others = [start(lambda: _trail(here)), start(lambda: _model(settings))]
    if embeddings := settings.embeddings:
        others.append(start(lambda: _embeddings(embeddings, settings.limits.seconds)))
    found = survey(here.site(asker), progress)
    findings = [it for name, held in found.sources.items() for it in _source(name, held)]
    findings += [it for name, about in settings.tables.items() for it in _table(name, about, found)]
    findings += [_metric(name, metric, found, here) for name, metric in settings.metrics.items()]
    findings += [it for name in settings.schedules for it in _schedule(name, found, here)]
    findings += [Finding("schedules", "warning", it) for it in clashes(settings, here.folder)]
    findings += [_slack(settings.slack)] if settings.slack else []
    findings += [_email(settings.email, here)] if settings.email else []
    findings += [Finding("groups", "failed", here.user_groups.fault)] if here.user_groups.fault else []
    return findings + [other.result() for other in others]


def _source(name: str, held: Holdings) -> Iterator[Finding]:
    subject = f"source {name}"
    if not held.kinds:
        yield Finding(subject, "warning", "it holds no spreadsheet, document or tracker export; check its `path`")
    elif held.reached and all(gap.item for gap in held.gaps):
        yield Finding(subject, "ok", "; ".join(held.reached))
    for gap in held.gaps:
        yield Finding(subject, "failed", f"{gap.item}: {gap.detail}" if gap.item else gap.detail, gap.outcome)
    for table in held.tables:
        for note in table.notes:
            if note.is_warning:
                yield Finding(subject, "warning", f"{table.name}: {note.with_advice('en')}")


def _table(name: str, about: TableSettings, found: Survey) -> Iterator[Finding]:
    subject = f"table {name}"
    if not (table := found.tables.get(identifier(name))):
        yield _absent(subject, name, found)
        return
    if about.time:
        time = table.column(identifier(about.time))
        if not time or not (time.is_date or time.is_number):
            dates = ", ".join(column.name for column in table.columns if column.is_date) or "none"
            yield Finding(subject, "failed", f"`time` must name a column of dates or years; its date columns: {dates}")
    named = [(table, "joins", it) for names in about.joins for it in names.split("+")]
    named += [(table, "things", it) for key, own in (about.things or {}).items() for it in (*key.split("+"), *own)]
    for setting in ("key", "roles", "current", "negative"):
        named += [(table, setting, it) for it in getattr(about, setting) or ()]
    for other, _, key in (it.partition(".") for it in about.joins.values() if it):
        if joined := found.tables.get(identifier(other)):
            named += [(joined, "joins", it) for it in key.split("+")]
        else:
            yield _absent(subject, other, found)
    yield from (_absent(subject, it, found) for it in (*about.parts, *about.versions) if it not in found.tables)
    for holder, setting, wanted in named:
        if not holder.column(identifier(wanted)):
            yield Finding(subject, "failed", f"{holder.name} has no column {wanted!r}; mend `{setting}`")


def _metric(name: str, metric: MetricSettings, found: Survey, here: Workspace) -> Finding:
    subject = f"metric {name}"
    if not (table := found.tables.get(identifier(metric.table))):
        return _absent(subject, metric.table, found)
    # Beside a count, as questions run it, so that an expression which is no aggregate fails.
    sql = f'SELECT {metric.sql}, count(*) FROM "{table.name}"'
    try:
        result = here.sandbox.query(sql, list(found.tables.values()), Deadline(here.settings.limits.seconds), 1)
    except SourceError as error:
        return Finding(subject, "failed", f"mend its `sql`, which must be one aggregate: {error.detail}")
    if len(result.columns) != 2 or result.total != 1:
        return Finding(subject, "failed", "mend its `sql`, which must give one figure")
    if result.rows[0][0] is None:
        return Finding(subject, "warning", f"it gives no figure on {table.name}; check its `sql`")
    return Finding(subject, "ok", f"runs on {table.name}")


def _absent(subject: str, table: str, found: Survey) -> Finding:
    kind = Kind.PROJECTS if identifier(table) == WORK_ITEMS else Kind.TABLES
    if unread := [name for name, held in found.sources.items() if held.gaps and kind in held.kinds]:
        return Finding(
            subject, "warning", f"not checked: the table {table} may be in {', '.join(unread)}, which failed"
        )
    near = ", ".join(near_matches(table, found.tables))
    hint = f"the closest: {near}" if near else "`asktrail tables` lists them"
    return Finding(subject, "failed", f"there is no table called {table}; {hint}")


def _schedule(name: str, found: Survey, here: Workspace) -> Iterator[Finding]:
    """It is not run, since that would deliver."""
    subject, schedule = f"schedule {name}", here.settings.schedules[name]
    faults = [fault for it in schedule.to if it.slack and (fault := _unreachable(it.slack, here))]
    kept = kept_from(schedule, here.settings, here.folder)
    faults += [
        f"it needs {source}, but {kept[source]} may not see all that the owner sees of it; "
        + _way_round(kept[source], schedule)
        for source in _needed(name, kept, found, here)
    ]
    if here.settings.slack and (fault := _unreachable(schedule.owner, here)):
        yield Finding(subject, "warning", f"its owner would not hear of a failure: {fault}")
    yield from (Finding(subject, "failed", fault) for fault in faults)
    if not faults:
        narrowed = f", so it can't use {', '.join(kept)}" if kept else ""
        yield Finding(subject, "ok", f"goes to {', '.join(it.name for it in schedule.to)}{narrowed}")


def _needed(name: str, kept: dict[str, str], found: Survey, here: Workspace) -> list[str]:
    """Of the sources that a schedule is kept from, those that it can't do without."""
    settings, schedule = here.settings, here.settings.schedules[name]
    owner = identify(settings, schedule.owner)
    readable = {source: held for source, held in found.sources.items() if owner.may_read(settings.sources[source])}
    if readable.keys() <= kept.keys():
        return list(kept)
    items = [found.tables[WORK_ITEMS]] if WORK_ITEMS in found.tables else []
    tables = {source: held.tables + items * bool(held.work_items) for source, held in readable.items()}
    return needed_among(kept, schedule, settings, tables)


def _way_round(recipient: str, schedule: ScheduleSettings) -> str:
    is_file = any(it.file == recipient for it in schedule.to)
    return "write the report outside every source's folder" if is_file else "send it to someone who may"


def _unreachable(to: str, here: Workspace) -> str:
    from asktrail.slack.sending.reports import Reports, Undeliverable

    try:
        Reports(here).check(to)
    except Undeliverable as error:
        return str(error)
    return ""


def _slack(settings: SlackSettings) -> Finding:
    from asktrail.slack.api import Api
    from asktrail.slack.login import missing_scopes, socket_address, team_of

    api = Api(settings)
    try:
        team_of(api)
        if settings.app_token:
            socket_address(api, settings.app_token)
    except SettingsError as error:
        return Finding("slack", "failed", str(error))
    if missing := ", ".join(missing_scopes(api)):
        return Finding("slack", "warning", f"the app lacks {missing}; add the manifest's scopes and install it again")
    if settings.app_token:
        return Finding("slack", "ok", "the bot's token and the app's token work")
    limit = (
        "only an event can try the signing secret" if settings.signing_secret else "with it alone, only schedules post"
    )
    return Finding("slack", "ok", f"the bot's token works; {limit}")


def _email(settings: EmailSettings, here: Workspace) -> Finding:
    try:
        Mailer(settings, here.database).check()
    except (NotMailed, StoreError) as error:
        return Finding("email", "failed", str(error))
    return Finding("email", "ok", f"{settings.host} takes mail from {settings.sender}; none was sent")


def _trail(here: Workspace) -> Finding:
    try:
        with transaction(here.database, write=True):
            pass
        verdict = here.trail.verify()
    except StoreError as error:
        return Finding("trail", "failed", str(error))
    if not verdict.ok:
        return Finding("trail", "failed", f"it is broken: {verdict.reason}; restore it from a backup")
    return Finding("trail", "ok", f"whole and writable; events: {verdict.events:,}")


def _model(settings: Settings) -> Finding:
    name, seconds = settings.model.name, settings.limits.seconds
    if not name:
        return Finding("model", "ok", "none is named, so the built-in planner answers; to use one, set model.name")
    from agent.planners.model.probe import fault_of_model
    from agent.planners.planner import ModelError
    from agent.run import Stop, StopReason

    try:
        # The client's timeout is for each read, which a trickling reply never reaches.
        problem = start(lambda: fault_of_model(settings, Deadline(seconds))).result(seconds)
    except ModelError as error:
        problem = "; ".join(filter(None, [Voice("en")(error.why), MODEL_ADVICE.get(error.why)]))
    except Stop as stop:
        problem = TOO_FEW_TOKENS if stop.reason is StopReason.TOKEN_LIMIT else TOO_SLOW
    except TimeoutError:
        problem = TOO_SLOW
    return Finding("model", "failed" if problem else "ok", problem or f"{name} called a tool and took its result")


def _embeddings(settings: EmbeddingSettings, seconds: float) -> Finding:
    from connectors.documents.search.embeddings import Embedder

    try:
        with Embedder(settings, Deadline(seconds)) as embedder:
            embedder.embed(["test"])
    except SourceError as error:
        return Finding("embeddings", "failed", f"{error.detail}; check embeddings.name and embeddings.base_url")
    return Finding("embeddings", "ok", f"{settings.name} answered")
