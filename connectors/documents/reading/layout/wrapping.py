"""Running text, told from the cells of a table by how its lines end."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from connectors.documents.reading.blocks import SENTENCE_END, starts_item, width
from connectors.documents.reading.layout.lines import NARROW_GAP
from connectors.documents.reading.layout.sheet import IS_CHINESE, Run

Span = tuple[float, float]
LEADS_ON = re.compile(r" (an?|the|of|to|in|at|for|from|with|is|are|than|per)$")
UNBROKEN = re.compile(r"[!-~]*")


def ends_sentence(text: str) -> bool:
    return bool(SENTENCE_END.search(re.sub(r"⁽.*?⁾$", "", text[-9:])[-2:]))


def cannot_end(text: str) -> bool:
    """Whether the line's last word calls for more, whatever the next line starts with."""
    return width(text) > 20 and bool(LEADS_ON.search(text[-8:]))


def carried_over(line: Run) -> float:
    """The width of the figure or Latin word that opens a line of Chinese. The line before is that much short."""
    return 0.6 * len(UNBROKEN.findall(line.text)[0])


def spans_of(runs: Iterable[Run]) -> list[Span]:
    """The stretches of the page's width that hold text, between the gaps that none of the runs cross."""
    spans: list[Span] = []
    for run in sorted(runs, key=lambda run: run.left):
        if spans and run.left - spans[-1][1] < NARROW_GAP * run.size:
            spans[-1] = spans[-1][0], max(spans[-1][1], run.right)
        else:
            spans.append((run.left, run.right))
    return spans


def paragraphs(strip: Sequence[Run]) -> list[list[Run]]:
    """Groups the lines of one column where they plainly run on."""
    left, right = min(run.left for run in strip), max(run.right for run in strip)
    is_punctuated = any(mark in run.text for run in strip for mark in "。，；")
    groups = [[strip[0]]]
    for above, line in pairwise(strip):
        room = (right - above.right) / above.size
        if line.y - above.y > 2.5 * line.size or width(above.text) < 12 or above.bold != line.bold:
            runs_on = False
        elif IS_CHINESE(above.text[-1]) or IS_CHINESE(line.text):
            runs_on = (
                room < 2.5 + carried_over(line)
                and is_punctuated
                and above.text[-1] != "。"
                and not starts_item(line.text)
            )
        else:
            is_full = above.right - left > 0.6 * (right - left) and " " in above.text
            # Where a line opens with a capital or a figure, the last one must break off as a sentence would.
            breaks_off = len(above.text.split()) > 3 and above.text.split()[-1].islower() and _opens_low(strip)
            runs_on = is_full and not ends_sentence(above.text) and (line.text[0].islower() or breaks_off)
        if runs_on:
            groups[-1].append(line)
        else:
            groups.append([line])
    return groups


def _opens_low(strip: Sequence[Run]) -> bool:
    return any(run.text[0].islower() or ends_sentence(run.text) for run in strip)


def is_prose(groups: Sequence[Sequence[Run]]) -> bool:
    def is_sentence(run: Run) -> bool:
        return width(run.text) >= 20 and (ends_sentence(run.text) or starts_item(run.text))

    prose = sum(len(group) for group in groups if len(group) > 1 or is_sentence(group[0]))
    return prose >= 0.4 * sum(map(len, groups))
