"""Two turns with a model, at the size of a question's and with its options, but with nothing from the workspace."""

import json

from agent.planners.model.budget import output_cap, prompt_tokens
from agent.planners.model.dialects import Item, parsed
from agent.planners.model.endpoint import Endpoint
from agent.planners.model.outline import OUTLINE_BYTES
from agent.planners.model.prompt import INSTRUCTIONS
from agent.planners.planner import ModelError
from agent.results import Call, Result
from agent.tools.toolbox import validate
from config.settings import Settings
from connectors.deadline import Deadline

QUESTION = "Question: Use the calculate tool to work out 1234 * 5678. Do not work it out yourself."
TABLE = "Table spare_{} is empty, and is listed only to fill the place of a real one.\n"


def fault_of_model(settings: Settings, deadline: Deadline) -> str:
    """What it did wrong, if anything. Raises as a question's call would."""
    endpoint, left = Endpoint(settings.model), settings.limits.tokens
    tables = "".join(map(TABLE.format, range(OUTLINE_BYTES // len(TABLE))))
    items: list[Item] = [{"role": "system", "content": INSTRUCTIONS}, {"role": "user", "content": tables + QUESTION}]
    reply = endpoint.call(items, output_cap(left - prompt_tokens(items)), deadline)
    if reply.refused or reply.cut_off:
        raise ModelError("model_refused" if reply.refused else "model_cut_off")
    if not reply.requests:
        return "it called no tool; use a model that supports tools, and switch them on in its server"
    if all(isinstance(validate(Call(it.name, parsed(it.arguments))), Result) for it in reply.requests):
        return "its tool call was not valid; use a more capable model, or check the server's tool-call parser"
    left -= reply.input_tokens + reply.output_tokens
    items += reply.items
    items += [endpoint.dialect.tool_result(it, json.dumps({"value": 1234 * 5678})) for it in reply.requests]
    endpoint.call(items, output_cap(left - prompt_tokens(items)), deadline)
    return ""
