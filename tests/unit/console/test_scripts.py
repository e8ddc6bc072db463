"""The page's scripts import one way, as the package's modules do."""

import graphlib
import re
from pathlib import Path

import webhook

STATIC = Path(webhook.__file__).parent / "console/static"
LAYERS = ["text", "api.js", "store.js", "rights.js", "parts", "dialogs", "views", "main.js"]
IMPORTS = {
    path: {(path.parent / to).resolve() for to in re.findall(r'from "(\.[^"]+)"', path.read_text())}
    for path in STATIC.resolve().rglob("*.js")
}


def layer(path):
    return LAYERS.index(path.relative_to(STATIC.resolve()).parts[0])


def test_no_script_imports_from_a_layer_above_it():
    assert [(a, b) for a in IMPORTS for b in IMPORTS[a] if layer(b) > layer(a)] == []


def test_there_is_no_circle_of_imports_and_no_script_is_missing_or_unused():
    in_order = list(graphlib.TopologicalSorter(IMPORTS).static_order())
    assert set(in_order) == IMPORTS.keys()
    assert [path.name for path in IMPORTS.keys() - set().union(*IMPORTS.values())] == ["main.js"]
