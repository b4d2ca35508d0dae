from graphlib import TopologicalSorter

import grimp


def test_no_modules_import_each_other_in_a_circle():
    """An import inside a function counts too. `CycleError` names the modules."""
    graph = grimp.build_graph("agent", "asktrail", "audit", "config", "connectors", cache_dir=None)
    imports = {it: graph.find_modules_directly_imported_by(it) for it in graph.modules}
    order = list(TopologicalSorter(imports).static_order())
    assert order.index("asktrail.actions.planner") < order.index("asktrail.workspace")
