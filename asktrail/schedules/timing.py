"""When a subscription is due, as a person would put it."""

from typing import Annotated, Literal

from pydantic import Field

from agent.language.wording.voice import Voice
from config.sections import Section

Every = Literal["hour", "day", "workday", "week", "month", "quarter"]
LAST_DAY = -1
LATEST_DAY = 28  # that every month has


class Timing(Section):
    every: Every
    weekdays: Annotated[tuple[Annotated[int, Field(ge=1, le=7)], ...], Field(min_length=1)] = (1,)  # 1 is Monday
    day: Annotated[int, Field(ge=1, le=LATEST_DAY)] | Literal[-1] = 1
    hour: Annotated[int, Field(ge=0, le=23)] = 9
    minute: Annotated[int, Field(ge=0, le=59)] = 0

    @property
    def cron(self) -> str:
        day = "L" if self.day == LAST_DAY else self.day
        first_or_last_months = "3,6,9,12" if self.day == LAST_DAY else "1,4,7,10"
        days = {
            "workday": "* * 1-5",
            "week": f"* * {','.join(map(str, self.weekdays))}",
            "month": f"{day} * *",
            "quarter": f"{day} {first_or_last_months} *",
        }
        return "0 * * * *" if self.every == "hour" else f"{self.minute} {self.hour} {days.get(self.every, '* * *')}"

    def in_words(self, say: Voice) -> str:
        last = "_last" if self.day == LAST_DAY and self.every in ("month", "quarter") else ""
        days = say.join(say(f"weekday_{it}") for it in self.weekdays)
        return say(f"every_{self.every}{last}", days=days, day=self.day, time=f"{self.hour:02}:{self.minute:02}")
