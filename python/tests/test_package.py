"""The examples in the docs, the docstrings and the stubs."""

import doctest
import inspect
import re
import subprocess
import sys
from pathlib import Path

import drypoint
import drypoint.dask
import pytest

ROOT = Path(__file__).parents[2]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [page for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")] if EXAMPLE.search(page.read_text())]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_example_in_the_docs_runs_alone(page, tmp_path):
    for example in EXAMPLE.findall(page.read_text()):
        done = subprocess.run([sys.executable, "-c", example], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, f"{example}\n{done.stderr}"


def test_the_example_in_the_docstring():
    assert tuple(doctest.testmod(drypoint)) == (0, 2)


def test_everything_public_has_a_docstring():
    for module in drypoint, drypoint.shader, drypoint.dask:
        for value in (getattr(module, name) for name in module.__all__):
            is_class = inspect.isclass(value) and not issubclass(value, dict)
            members = [getattr(value, name) for name in vars(value) if not name.startswith("_")] if is_class else []
            assert all(
                it.__doc__ for it in [value, *members] if inspect.isroutine(it) or isinstance(it, property | type)
            )


def test_the_stubs_match_the_native_module(tmp_path):
    command = [sys.executable, "-m", "mypy.stubtest", "drypoint._native"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
