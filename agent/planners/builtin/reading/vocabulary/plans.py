"""Which figures are budgets or targets, and which figure tells how each turned out."""

from datetime import date

from agent.catalog.catalog import Catalog
from agent.language.thesaurus import is_about, terms_of
from agent.planners.builtin.reading.vocabulary.senses import Quantity, identity
from agent.planners.builtin.reading.vocabulary.sheet import PLANS, Sheet
from agent.planners.builtin.reading.vocabulary.tables import vocabulary


def is_plan(quantity: Quantity, catalog: Catalog) -> bool:
    sheet = Sheet(catalog.tables[quantity.table], catalog)
    if is_about(quantity.name, *PLANS):
        return True
    return sheet.is_about(*PLANS) and not (quantity.where or sheet.about(*PLANS) or is_about(quantity.name, "actual"))


def outcomes_of(plan: Quantity, catalog: Catalog, today: date) -> list[Quantity]:
    """The figures that it may be a plan for: one beside it, a table of actuals, or else what it is named for."""
    own = Sheet(catalog.tables[plan.table], catalog)
    words = [*terms_of(plan.name), *own.terms]
    is_target = any(it.means("target", "revenue") for it in words) and not any(it.means("spend") for it in words)
    wanted = "quantity" if is_about(plan.name, "quantity") else "revenue" if is_target else "spend"
    others = [it for it in catalog.tables if it != plan.table and not catalog.tables[it].successor]
    for tables, concept in (([plan.table], "actual"), ([plan.table], wanted), (others, "actual"), (others, wanted)):
        found = {
            identity(it.sense): (it.cost, it.sense)
            for table in tables
            for it in vocabulary(table, catalog, today).listed
            if isinstance(it.sense, Quantity) and any(each.means(concept) for each in it.terms)
            if it.sense.usual == "sum" and not is_plan(it.sense, catalog)
        }
        if found:
            least = min(cost for cost, _ in found.values())
            return [it for cost, it in found.values() if cost < least + 0.3]
    return []
