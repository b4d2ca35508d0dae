"""The status of a project in the readable trackers."""

from typing import Self

from pydantic import Field, model_validator

from agent.results import Citation, Missing, Projects, Result
from agent.run import Run
from agent.tools.arguments import Text, Tool
from agent.tools.searched_sources import SearchedSources
from connectors.outcomes import Kind, Outcome

MAX_PROJECTS = 8


class GetProjectStatus(Tool):
    """A project's status, owner, progress and open items. For an acronym or topic, also search the documents
    for its formal name."""

    tool = "get_project_status"
    kind = Kind.PROJECTS
    name: Text | None = Field(None, description="Or key")
    about: Text | None = Field(None, description="A topic, if the name is unknown")

    @model_validator(mode="after")
    def _something_to_find(self) -> Self:
        if not (self.name or self.about):
            raise ValueError("give `name` or `about`")
        return self

    def run(self, run: Run, max_rows: int = MAX_PROJECTS) -> Result:
        found = run.sources.trackers.find(self.name or "", self.about or "", run.deadline)
        reach = SearchedSources.of(run.sources, Kind.PROJECTS, found.gaps)
        if not found.projects:
            what = self.name or self.about or ""
            missing = Missing(
                Kind.PROJECTS,
                "project" if self.name else "topic",
                what,
                (),
                near=found.near,
                may_be_hidden=found.may_be_hidden,
            )
            return reach.nothing(missing, unreadable=found.outcome is not Outcome.NOT_FOUND)
        shown = found.projects[:max_rows]
        citations = tuple(dict.fromkeys(Citation(it.source, it.location, it.retrieved_at) for it in shown))
        return reach.found(found.outcome, Projects(shown, len(found.projects) + found.more), citations)

    def inputs(self) -> list[str]:
        return [text for text in (self.name, self.about) if text]
