"""What every part of the settings file shares."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

Url = Annotated[str, Field(pattern=r"^https?://[^\s/@]+(/\S*)?$")]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)
