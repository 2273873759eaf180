from graphlib import TopologicalSorter

import grimp


def test_no_files_import_each_other_in_a_circle():
    graph = grimp.build_graph("pyuima", exclude_type_checking_imports=True, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    # Where there is no order, the error lists the circle.
    order = list(TopologicalSorter(imports).static_order())
    assert order.index("pyuima.errors") < order.index("pyuima.verbs")
