"""`asktrail memory`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from asktrail.cli.options import DEMO_TODAY, AsJson, Asker, Demo, Folder, fail, opened, print_json, valid_text

if TYPE_CHECKING:
    from asktrail.memory.managing import Memories
    from audit.state.memories import Memory

Id = Annotated[int, typer.Argument(help="A number from `memory list`.")]

app = typer.Typer(help="Manage what Asktrail has been taught, such as names and metrics.", no_args_is_help=True)


@app.command("list")
def list_memories(workspace: Folder = None, demo: Demo = False, as_json: AsJson = False, asker: Asker = None) -> None:
    """List your own memories and the shared ones. A steward also sees those that await approval."""
    from asktrail.cli.terminal import grid, plain, show
    from asktrail.stewards.outdated import with_outdated

    with managing(workspace, demo, as_json, asker) as memories:
        listed = with_outdated(memories.listed(), memories)
    if as_json:
        return print_json([it.as_json() for it in listed])
    if not listed:
        return show(plain(memories.say("none")))
    rows = []
    for each in listed:
        it, note = each.memory, plain(f"\n{each.note}" * bool(each.note), "yellow")
        rows.append([it.id, it.kind, it.words, plain(it.meaning) + note, it.scope, it.owner])
    return show(grid(["id", "kind", "words", "meaning", "scope", "owner"], rows))


@app.command()
def edit(
    id: Id,
    meaning: Annotated[str, typer.Argument(help="In words, or as a formula. It is tried before it is kept.")],
    workspace: Folder = None,
    demo: Demo = False,
    as_json: AsJson = False,
    asker: Asker = None,
) -> None:
    """Give a memory a new meaning."""
    with managing(workspace, demo, as_json, asker) as memories:
        it = memories.edit(id, valid_text(meaning))
        report(it, memories.say("edited", id=id, what=memories.described(it)), as_json)


@app.command()
def share(id: Id, workspace: Folder = None, demo: Demo = False, as_json: AsJson = False, asker: Asker = None) -> None:
    """Offer one of your memories to everyone. A steward has to approve it."""
    with managing(workspace, demo, as_json, asker) as memories:
        it = memories.share(id)
        report(it, memories.say("approved" if it.scope == "shared" else "proposed", id), as_json)


@app.command()
def approve(
    id: Id,
    workspace: Folder = None,
    demo: Demo = False,
    as_json: AsJson = False,
    asker: Asker = None,
    yes: Annotated[bool, typer.Option("--yes", help="Approve it even if verified answers would change.")] = False,
) -> None:
    """As a steward, make a memory apply to everyone who may read what it mentions."""
    from asktrail.stewards.effects import effects_of
    from asktrail.stewards.steward import Steward

    with managing(workspace, demo, as_json, asker) as memories:
        steward, proposed, say = Steward(memories), memories.get(id), memories.say
        effects = effects_of(proposed, steward)
        changed = "".join(say("effect", it.verified.id, it.verified.words, it.said) for it in effects.changed)
        if changed and not yes:
            fail(say("would_change", id) + changed, 1, as_json)
        said = say("now_outdated") + changed if changed else say("none_changed") * bool(effects.checked)
        report(memories.approve(id, proposed.digest), say.join([say("approved", id), said], "space"), as_json)


@app.command()
def verify(
    run: Annotated[str, typer.Argument(help="The id of the run that gave the answer, or its start.")],
    workspace: Folder = None,
    demo: Demo = False,
    as_json: AsJson = False,
    asker: Asker = None,
    question: Annotated[str, typer.Option(help="The full question, if the original was a follow-up.")] = "",
) -> None:
    """As a steward, mark an answer as right, so that its query is reused."""
    from asktrail.stewards import verifying
    from asktrail.stewards.steward import Steward

    with managing(workspace, demo, as_json, asker) as memories:
        steward = Steward(memories)
        it = verifying.verify(steward, verifying.whole_id(steward, valid_text(run)), valid_text(question))
        report(it, memories.say("verified", it.id, it.words, it.meaning), as_json)


@app.command("queue")
def list_queue(workspace: Folder = None, demo: Demo = False, as_json: AsJson = False, asker: Asker = None) -> None:
    """As a steward, list the words that were not understood and the answers that were marked unhelpful."""
    from asktrail.cli.terminal import grid, plain, show
    from asktrail.stewards.queue import queue
    from asktrail.stewards.steward import Steward

    with managing(workspace, demo, as_json, asker) as memories:
        items = queue(Steward(memories))
    if as_json:
        return print_json([it.as_json() for it in items])
    rows = [
        [len(it.stories), memories.say(f"queued_{it.kind}"), it.text, it.example, it.stories[0].run_id] for it in items
    ]
    return show(
        grid(["times", "trouble", "words", "example", "last run"], rows) if rows else plain(memories.say("no_queue"))
    )


@app.command()
def decline(id: Id, workspace: Folder = None, demo: Demo = False, as_json: AsJson = False, asker: Asker = None) -> None:
    """As a steward, give a proposed or shared memory back to its owner."""
    with managing(workspace, demo, as_json, asker) as memories:
        report(memories.decline(id), memories.say("declined", id), as_json)


@app.command()
def forget(id: Id, workspace: Folder = None, demo: Demo = False, as_json: AsJson = False, asker: Asker = None) -> None:
    """Forget a memory. Answers that used it keep a copy on the trail."""
    from asktrail.cli.terminal import plain, show

    with managing(workspace, demo, as_json, asker) as memories:
        memories.forget(id)
    return print_json({"id": id, "scope": "forgotten"}) if as_json else show(plain(memories.say("forgotten", id)))


@app.command()
def export(workspace: Folder = None, demo: Demo = False, asker: Asker = None) -> None:
    """Print the shared memories as settings for asktrail.yaml."""
    from asktrail.memory.as_settings import as_settings

    with managing(workspace, demo, False, asker) as memories:
        print(as_settings(memories), end="")


@contextmanager
def managing(folder: Path | None, demo: bool, as_json: bool, asker: str | None) -> Iterator["Memories"]:
    from asktrail.memory.managing import Memories, Refused
    from config.access import identify

    with opened(folder, demo, as_json) as here:
        try:
            yield Memories(here, identify(here.settings, asker), today=DEMO_TODAY if demo else None)
        except Refused as refusal:
            fail(str(refusal), 1, as_json)


def report(memory: "Memory", said: str, as_json: bool) -> None:
    from asktrail.cli.terminal import plain, show
    from asktrail.memory.managing import outline

    return print_json(outline(memory)) if as_json else show(plain(said))
