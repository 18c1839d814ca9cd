"""The examples in docs/reference/python.md, in the manual of 0.1 and in the docstrings run."""

import doctest
import importlib
import pkgutil
import re

import numpy as np
import pytest
from conftest import ROOT

import rastrum


def examples():
    """Today's, and those of release 0.1 that differ from them."""
    pages = "docs/reference/python.md", "tests/first_release/manual.md"
    text = "".join((ROOT / page).read_text() for page in pages)
    return list(dict.fromkeys(re.findall(r"```python\n(.*?)```", text, re.DOTALL)))


LOCAL_EXAMPLES = [code for code in examples() if "rastrum.ray" not in code]


@pytest.mark.parametrize("example", LOCAL_EXAMPLES, ids=range(len(LOCAL_EXAMPLES)))
def test_manual(example, request, tmp_path, monkeypatch):
    if "import torch" in example:
        request.getfixturevalue("torch")
    if "Shader" in example:
        request.getfixturevalue("gpu")
    monkeypatch.chdir(tmp_path)
    exec(example, {})


def test_docstrings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = [
        it.name for it in pkgutil.iter_modules(rastrum.__path__) if it.name not in ("ray", "torch")
    ]
    modules = [rastrum, *(importlib.import_module(f"rastrum.{name}") for name in names)]
    known = {"rastrum": rastrum, "np": np}
    results = [doctest.testmod(module, extraglobs=known) for module in modules]
    assert sum(it.attempted for it in results) > 20 and not any(it.failed for it in results)
