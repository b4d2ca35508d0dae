"""How many tokens a model call may spend."""

import json
from functools import cache

from agent.planners.model.dialects import Item
from agent.planners.model.drafts import specifications
from agent.run import Stop, StopReason

MAX_OUTPUT_TOKENS = 8_000  # reasoning included
MIN_OUTPUT_TOKENS = 100


def output_cap(left: int) -> int:
    """Given what the run has left once the prompt is paid for."""
    if left < MIN_OUTPUT_TOKENS:
        raise Stop(StopReason.TOKEN_LIMIT)
    return min(left, MAX_OUTPUT_TOKENS)


def prompt_tokens(items: list[Item]) -> int:
    return tokens(items) + _tool_tokens()


def tokens(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False).encode(errors="replace")) // 4


@cache
def _tool_tokens() -> int:
    return tokens(specifications())
