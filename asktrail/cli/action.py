"""`asktrail action`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from asktrail.cli.options import AsJson, Asker, Demo, Folder, fail, opened, print_json, valid_text

if TYPE_CHECKING:
    from asktrail.actions.deciding import Decider
    from asktrail.workspace import Workspace
    from audit.state.actions import Action

Id = Annotated[int, typer.Argument(metavar="ID", help="A number from `action list`.")]
Verb = Callable[["Decider"], "Action"]

app = typer.Typer(help="List, approve or reject proposed tickets and comments.", no_args_is_help=True)


@app.command("list")
def list_actions(workspace: Folder = None, demo: Demo = False, as_json: AsJson = False, asker: Asker = None) -> None:
    """List your proposals and those that you may approve. Open ones are shown in full."""
    with _deciding(workspace, demo, as_json, asker) as (here, decider):
        _show_all(here, decider, as_json)


@app.command()
def approve(id: Id, workspace: Folder = None, demo: Demo = False, as_json: AsJson = False, asker: Asker = None) -> None:
    """Approve a proposal exactly as it is listed, and send it."""
    _decide(lambda it: it.approve(id), ["sent"], workspace, demo, as_json, asker)


@app.command()
def reject(id: Id, workspace: Folder = None, demo: Demo = False, as_json: AsJson = False, asker: Asker = None) -> None:
    """Reject a proposal, or give up one whose outcome is unknown."""
    _decide(lambda it: it.reject(id), ["rejected", "abandoned"], workspace, demo, as_json, asker)


@app.command()
def edit(
    id: Id,
    title: Annotated[str | None, typer.Option(help="The new title.")] = None,
    text: Annotated[str | None, typer.Option(help="The whole new text.")] = None,
    workspace: Folder = None,
    demo: Demo = False,
    as_json: AsJson = False,
    asker: Asker = None,
) -> None:
    """Replace a proposal by an edited one, which needs its own approval."""
    if title is None and text is None:
        fail("Give --title, --text or both.", 2, as_json)
    new = title and valid_text(title), text and valid_text(text)
    _decide(lambda it: it.edit(id, *new), ["proposed"], workspace, demo, as_json, asker)


@app.command()
def resend(id: Id, workspace: Folder = None, demo: Demo = False, as_json: AsJson = False, asker: Asker = None) -> None:
    """Resend a write whose outcome is unknown. First make sure that it is not in the tracker."""
    _decide(lambda it: it.resend(id), ["sent"], workspace, demo, as_json, asker)


@app.command()
def check(workspace: Folder = None, demo: Demo = False, as_json: AsJson = False, asker: Asker = None) -> None:
    """Send approved writes, and check whether uncertain ones reached the tracker. A server does this by itself."""
    from asktrail.actions.attending import attend

    with _deciding(workspace, demo, as_json, asker) as (here, decider):
        attend(here, at_once=True)
        _show_all(here, decider, as_json)


@contextmanager
def _deciding(
    folder: Path | None, demo: bool, as_json: bool, asker: str | None
) -> Iterator[tuple["Workspace", "Decider"]]:
    from asktrail.actions.deciding import Decider
    from asktrail.actions.wording import Refusal
    from audit.state.actions import Person
    from config.access import identify

    with opened(folder, demo, as_json) as here:
        try:
            yield here, Decider(here, Person(identify(here.settings, asker).email), "cli")
        except Refusal as refusal:
            fail(refusal.said("en"), 2 if refusal.reason == "no_action" else 1, as_json)


def _decide(verb: Verb, wanted: list[str], folder: Path | None, demo: bool, as_json: bool, asker: str | None) -> None:
    """Ends with status 0 only if the action is now in one of the `wanted` states."""
    from asktrail.actions.attending import tell
    from asktrail.actions.wording import state_of

    with _deciding(folder, demo, as_json, asker) as (here, decider):
        action = verb(decider)
        if as_json:
            print_json(_as_json(here, action))
        else:
            _show(here, decider, action, whole=True)
        tell(here, action)
    raise typer.Exit(0 if state_of(action) in wanted else 1)


def _show_all(here: "Workspace", decider: "Decider", as_json: bool) -> None:
    from asktrail.cli.terminal import show
    from audit.state.actions import OPEN

    actions = decider.listed()
    if as_json:
        return print_json([_as_json(here, it) for it in actions])
    if not actions:
        show("You have no proposals." if here.settings.writes else "No source has `writes` in its settings.")
    for n, action in enumerate(actions):
        if n:
            show()
        _show(here, decider, action, whole=action.state in OPEN)
    return None


def _show(here: "Workspace", decider: "Decider", action: "Action", *, whole: bool) -> None:
    from rich.padding import Padding

    from asktrail.actions.wording import heading, standing, state_of, voice
    from asktrail.cli.terminal import plain, show

    say, it, state = voice(action.language), action.content, state_of(action)
    style = "green" if state == "sent" else "red" if state in ("failed", "denied") else "yellow"
    show(plain(heading(action, say), "bold") + plain(f"  {state}", style))
    for text in filter(None, [it.title, it.text * whole]):
        show(Padding(plain(text), (0, 2), expand=False))
    show(plain("\n".join(filter(None, [standing(action, here.settings, say), action.url]))))
    commands = [f"asktrail action {verb} {action.id}" for verb in decider.verbs(action) if verb != "edit"]
    commands += ["asktrail action check"] * (state in ("approved", "sending", "unknown"))
    if commands:
        show(plain(" · ".join(commands), "dim"))


def _as_json(here: "Workspace", action: "Action") -> dict[str, Any]:
    from asktrail.actions.wording import standing, state_of, voice

    it = action.content
    return {
        "id": action.id,
        "state": state_of(action),
        "kind": "comment" if it.issue else "issue",
        **{name: getattr(it, name) for name in ("source", "project", "issue", "title", "text")},
        "proposed_by": action.author.email,
        "decided_by": action.decider.email,
        "expires": action.expires.isoformat(),
        **{name: getattr(action, name) for name in ("run_id", "findings_run", "marker", "outcome", "key", "url")},
        "replaced_by": action.replaced_by or None,
        "message": standing(action, here.settings, voice(action.language)),
    }
