"""Fails if the modules of a layered crate, or the folders of kernels/, import each other in a cycle."""

import graphlib
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CRATES = ["gpu", "cuda", "cpu"]

Imports = dict[str, set[str]]


def first_names(tree: str) -> list[str]:
    """The first name of each path in `a::b` or `{a::{b, c}, d}`."""
    if not tree.startswith("{"):
        return re.findall(r"\w+", tree)[:1]
    inside = tree[1:-1]
    while "{" in inside:
        inside = re.sub(r"\{[^{}]*\}", "", inside)
    return re.findall(r"(?:^|,)\s*(\w+)", inside)


def crate_imports(source: Path) -> Imports:
    exports = re.findall(r"pub use (\w+)::([^;]+);", (source / "lib.rs").read_text())
    homes = {name: module for module, names in exports for name in re.findall(r"\w+", names)}
    imports: Imports = {}
    for path in source.rglob("*.rs"):
        module = path.relative_to(source).parts[0].removesuffix(".rs")
        code = re.sub(r"//.*", "", path.read_text())
        trees = re.findall(r"\bcrate::(\{[^;]*\}|\w+)", code)
        used = {homes.get(name, name) for tree in trees for name in first_names(tree)}
        imports.setdefault(module, set()).update(used - {module})
    return imports


def kernel_imports(kernels: Path) -> Imports:
    imports: Imports = {}
    for path in kernels.glob("*/*.cu*"):
        used = set(re.findall(r'#include "(\w+)/', path.read_text()))
        imports.setdefault(path.parent.name, set()).update(used - {path.parent.name})
    return imports


def main() -> None:
    trees = {f"crates/{name}": crate_imports(ROOT / "crates" / name / "src") for name in CRATES}
    for tree, imports in {**trees, "kernels": kernel_imports(ROOT / "kernels")}.items():
        try:
            order = list(graphlib.TopologicalSorter(imports).static_order())
        except graphlib.CycleError as cycle:
            sys.exit(f"{tree}: {' <- '.join(cycle.args[1])}")
        print(f"{tree}: {', '.join(name for name in order if name in imports and name != 'lib')}")


if __name__ == "__main__":
    main()
