"""Data flows from readers to commands, and imports point only the other way."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import tmcoh_rs

PACKAGE = Path(tmcoh_rs.__file__).parent
LAYERS = [
    "_core errors",
    "forks machine progress storage",
    "synthetic tables",
    "readers",
    "text",
    "corpus",
    "pooling",
    "models",
    "scoring",
    "pictures",
    "analysis",
    "exchange sweeps",
    "reports maps studies",
    "cli",
    "__init__ __main__",
]
LAYER_OF = {part: layer for layer, parts in enumerate(LAYERS) for part in parts.split()}
# A sweep ends by writing its report, and a run gives the report's charts.
UPWARDS = {("sweeps", "reports")}


def imports():
    """(importing part, imported part, name) for each name taken from within the package."""
    for path in PACKAGE.rglob("*.py"):
        place = path.relative_to(PACKAGE).with_suffix("").parts
        package = ".".join(["tmcoh_rs", *place[:-1]])
        tree = ast.parse(path.read_text(encoding="utf-8"))
        for node in running_nodes(tree):
            if isinstance(node, ast.ImportFrom):
                module = resolve_name("." * node.level + (node.module or ""), package)
                for alias in node.names:
                    root, part, *_ = [*module.split("."), alias.name]
                    if root == "tmcoh_rs":
                        yield place[0], part, alias.name


def running_nodes(node):
    for child in ast.iter_child_nodes(node):
        if not (isinstance(child, ast.If) and ast.unparse(child.test) == "TYPE_CHECKING"):
            yield child
            yield from running_nodes(child)


def test_imports_point_to_earlier_layers():
    upwards = {
        (importer, part)
        for importer, part, _ in imports()
        if part != importer and LAYER_OF[part] >= LAYER_OF[importer]
    }
    assert upwards == UPWARDS


def test_no_private_name_is_imported():
    names = {name for _, _, name in imports() if name.startswith("_")}
    assert names <= {"_core", "__version__"}
