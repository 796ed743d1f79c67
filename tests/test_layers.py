import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from importlib.util import resolve_name
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LAYERS = [
    *("cli", "components", "service", "store", "experiments", "workbench", "review"),
    *("strategies", "learners", "streams", "tables"),
]
FOUNDATION = ("collector", "compiling", "errors", "files", "history", "labels", "lean", "memo")


def imports():
    """(file, the importer's full name, the name imported), wherever the statement stands."""
    for folder in ("oddsift", "components", "detectors"):
        for path in (ROOT / folder).rglob("*.py"):
            parts = path.relative_to(ROOT).with_suffix("").parts
            name = ".".join(parts if folder == "oddsift" else ("oddsift", *parts))
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
                if isinstance(node, ast.Import):
                    yield from ((path, name, alias.name) for alias in node.names)
                elif isinstance(node, ast.ImportFrom):
                    base = resolve_name(
                        "." * node.level + (node.module or ""), name.rpartition(".")[0]
                    )
                    yield from ((path, name, f"{base}.{alias.name}") for alias in node.names)


def test_imports_point_down():
    upward = []
    for path, importer, imported in imports():
        ours, (top, theirs, *_) = importer.split(".")[1], [*imported.split("."), ""]
        if top == "oddsift" and ours == "detectors":
            wrong = theirs != "detectors"
        elif top == "oddsift" and ours in LAYERS and theirs in LAYERS:
            wrong = LAYERS.index(theirs) < LAYERS.index(ours)
        elif top == "oddsift" and ours in FOUNDATION:
            wrong = theirs in LAYERS
        else:
            wrong = top in ("dash", "dash_ag_grid", "flask") and ours != "components"
        if wrong:
            upward.append(f"{path.relative_to(ROOT)} imports {imported}")
    assert upward == []


def test_the_dependencies_are_what_the_source_imports():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = project["optional-dependencies"]
    listed = [*project["dependencies"], *extras["mqtt"], *extras["team"]]
    modules = {imported.partition(".")[0] for *_, imported in imports()}
    installed = packages_distributions()
    used = {
        name.lower().replace("_", "-")
        for module in modules - {"oddsift", *sys.stdlib_module_names}
        for name in installed[module]
    }
    # Dash serves Plotly's script, and SQLAlchemy loads psycopg; Celery brings the other two.
    indirect = {"plotly", "psycopg", "kombu", "redis"}
    assert {re.match(r"[\w-]+", each)[0] for each in listed} | indirect == used | indirect
