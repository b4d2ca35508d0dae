"""Short ways to script a model's calls."""

from tests.fakes.model import call


def answer(*parts, **remarks):
    """A part is (cite, text), the number of a step to show, or text that cites nothing."""

    def part(it):
        return (
            {"show": it}
            if isinstance(it, int)
            else {"text": it}
            if isinstance(it, str)
            else {"cite": it[0], "text": it[1]}
        )

    return call("answer", parts=list(map(part, parts)), **remarks)


def metric(*measures, **arguments):
    return call("query_metric", metric=list(measures), **arguments)


def sql(text):
    return call("query_tables", sql=text)


def calculate(expression):
    return call("calculate", expression=expression)
