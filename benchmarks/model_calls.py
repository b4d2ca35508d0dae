"""Model calls and tokens for each of the demo's questions. Needs the `bench` extra.

    python -m benchmarks.model_calls

The model is scripted: it makes the calls that the prompt and the results point to. That shows that a count can be
reached and that the answer passes the checks, and not that a real model reaches it.
"""

from asktrail.cli.options import DEMO, DEMO_TODAY
from asktrail.request import Request
from asktrail.workspace import Workspace
from benchmarks.scripted import TOKENIZER, scripted_model, tokens_in
from tests.agent.short_scripts import SCRIPTS


def main() -> None:
    print(f"Scripted model. Input tokens are those of {TOKENIZER}, tool definitions included.")
    print(f"{'question':<26}{'status':<13}{'calls':>5}{'first':>8}{'all':>8}")
    with scripted_model() as model:
        workspace = Workspace(DEMO)
        for script in SCRIPTS:
            model.script, model.requests = list(script.replies), []
            answer = workspace.ask(Request(script.question, "benchmark", script.asker, script.thread, DEMO_TODAY))
            assert (answer.account.planner, answer.status, model.script) == ("model", script.status, []), answer.text
            calls, tokens = answer.account.usage["model_calls"], [tokens_in(body) for body in model.bodies]
            met = "met" if script.target and calls <= script.target else "MISSED"
            verdict = f"  target {script.target} calls: {met}" if script.target else ""
            print(f"{script.name:<26}{answer.status:<13}{calls:>5}{tokens[0]:>8,}{sum(tokens):>8,}{verdict}")
        workspace.close()


if __name__ == "__main__":
    main()
