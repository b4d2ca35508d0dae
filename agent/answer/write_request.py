"""A ticket or a comment that someone has asked for."""

from dataclasses import dataclass


@dataclass(frozen=True)
class WriteRequest:
    """It can become no more than a proposal. What it leaves empty is taken from the findings."""

    title: str = ""
    text: str = ""
    issue: str = ""  # to comment on
    project: str = ""
    quotes_last_answer: bool = False
    about: str = ""  # the run whose findings it quotes, if not the thread's last
    even_if_open: bool = False  # although an open issue is on the same thing
