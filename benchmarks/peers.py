"""One small agent, written four ways. Each has no store, tracing or checks, and talks only to the given address."""

import asyncio
import json
import os
from collections.abc import Callable
from typing import Any

MODEL, KEY = "scripted", "none"
INSTRUCTIONS = "Answer the question, using the tools."
Agent = Callable[[str], str]


def describe_table(name: str) -> str:
    """Get a table's size."""
    return json.dumps({"table": name, "rows": 3_240})


def calculate(expression: str) -> str:
    """Add or multiply two whole numbers."""
    left, sign, right = expression.split()
    return str(int(left) + int(right) if sign == "+" else int(left) * int(right))


# The asynchronous frameworks would send a plain function to a thread, so they are given these.
async def describe_table_async(name: str) -> str:
    """Get a table's size."""
    return describe_table(name)


async def calculate_async(expression: str) -> str:
    """Add or multiply two whole numbers."""
    return calculate(expression)


ASYNC_TOOLS = {"describe_table": describe_table_async, "calculate": calculate_async}


def bare_loop(url: str) -> Agent:
    from openai import OpenAI

    client = OpenAI(base_url=url, api_key=KEY)
    functions = {"describe_table": describe_table, "calculate": calculate}
    tools: Any = []
    for name, argument in (("describe_table", "name"), ("calculate", "expression")):
        parameters = {"type": "object", "properties": {argument: {"type": "string"}}, "required": [argument]}
        about = {"name": name, "description": functions[name].__doc__, "parameters": parameters}
        tools.append({"type": "function", "function": about})

    def ask(question: str) -> str:
        messages: Any = [{"role": "system", "content": INSTRUCTIONS}, {"role": "user", "content": question}]
        while True:
            message = client.chat.completions.create(model=MODEL, messages=messages, tools=tools).choices[0].message
            if not message.tool_calls:
                return message.content
            messages.append(message.model_dump(exclude_none=True))
            for call in message.tool_calls:
                result = functions[call.function.name](**json.loads(call.function.arguments))
                messages.append({"role": "tool", "tool_call_id": call.id, "content": result})

    return ask


def langgraph(url: str) -> Agent:
    _turn_off("LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING", "LANGCHAIN_TRACING_V2")
    from langchain_openai import ChatOpenAI
    from langgraph.graph import START, MessagesState, StateGraph
    from langgraph.prebuilt import ToolNode, tools_condition

    tools = [describe_table, calculate]
    model = ChatOpenAI(model=MODEL, base_url=url, api_key=KEY, use_responses_api=False).bind_tools(tools)
    graph = StateGraph(MessagesState)
    graph.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
    graph.add_node("tools", ToolNode(tools))
    graph.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge("tools", "model")
    agent = graph.compile()

    def ask(question: str) -> str:
        return agent.invoke({"messages": [("system", INSTRUCTIONS), ("user", question)]})["messages"][-1].content

    return ask


def openai_agents(url: str) -> Agent:
    os.environ["OPENAI_AGENTS_DISABLE_TRACING"] = "1"
    import agents
    from openai import AsyncOpenAI

    agents.set_tracing_disabled(True)
    model = agents.OpenAIChatCompletionsModel(MODEL, AsyncOpenAI(base_url=url, api_key=KEY))
    tools = [agents.function_tool(function, name_override=name) for name, function in ASYNC_TOOLS.items()]
    agent = agents.Agent(name="agent", instructions=INSTRUCTIONS, model=model, tools=tools)
    loop = asyncio.new_event_loop()
    return lambda question: loop.run_until_complete(agents.Runner.run(agent, question)).final_output


def pydantic_ai(url: str) -> Agent:
    _turn_off("LOGFIRE_SEND_TO_LOGFIRE")
    os.environ["PYDANTIC_AI_NO_BANNER"] = "1"
    import pydantic_ai
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    pydantic_ai.Agent.instrument_all(False)
    model = OpenAIChatModel(MODEL, provider=OpenAIProvider(base_url=url, api_key=KEY))
    tools = [pydantic_ai.Tool(function, name=name) for name, function in ASYNC_TOOLS.items()]
    agent = pydantic_ai.Agent(model, instructions=INSTRUCTIONS, tools=tools)
    loop = asyncio.new_event_loop()
    return lambda question: loop.run_until_complete(agent.run(question)).output


FRAMEWORKS = {"LangGraph": langgraph, "openai-agents": openai_agents, "pydantic-ai": pydantic_ai}


def _turn_off(*switches: str) -> None:
    os.environ.update(dict.fromkeys(switches, "false"))
