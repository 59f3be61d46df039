"""Imports go one way: pipelines, stages, engine."""

import ast
import graphlib
import importlib.util
from collections import defaultdict

from tests.support import ROOT


def imports():
    """Each module with the modules of this project that it imports."""
    paths = [path for top in ("pipelines", "transforms") for path in (ROOT / top).rglob("*.py")]
    names = {
        path: ".".join(("corpusmill", *path.relative_to(ROOT).with_suffix("").parts))
        for path in paths
    }
    modules = {name.removesuffix(".__init__") for name in names.values()}
    for path, name in names.items():
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.level:
                relative = "." * node.level + (node.module or "")
                base = importlib.util.resolve_name(relative, name.rpartition(".")[0])
                for alias in node.names:
                    whole = f"{base}.{alias.name}"
                    yield name.removesuffix(".__init__"), whole if whole in modules else base


def test_no_stage_imports_pipelines_or_another_in_a_circle():
    graph = defaultdict(set)
    for pair in imports():
        user, used = (
            "pipelines" if ".pipelines" in name else name.split(".")[:3][-1] for name in pair
        )
        graph[user] |= {used} - {user}
    order = list(graphlib.TopologicalSorter(graph).static_order())
    assert not graph["engine"] and order[-1] == "pipelines"


def test_no_runner_imports_another_in_a_circle():
    graph = defaultdict(set)
    for user, used in imports():
        if ".runners." in user:
            graph[user].add(used)
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) > 5
