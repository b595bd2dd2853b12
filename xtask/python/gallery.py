"""Draws the figures of Matplotlib's gallery with Agg and with Drypoint, and compares each pair.

Each example runs in a process of its own, in an empty folder. A figure that differs is named, with the measure's words.
"""

import argparse
import contextlib
import importlib.util
import io
import multiprocessing
import os
import re
import runpy
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any

import matplotlib
import matplotlib.pyplot as plt

BACKENDS = {"agg": "agg", "drypoint": "module://drypoint.matplotlib"}
# Examples that need a window, another program or a network.
SKIPPED_PATHS = re.compile(r"_sgskip|user_interfaces|event_handling|widgets|animation")
SKIPPED_SOURCE = re.compile(r"usetex|urllib|requests|socket|subprocess|multiprocessing|plt\.pause")


def load_measure(path: Path) -> Any:
    spec = importlib.util.spec_from_file_location("measure", path)
    assert spec
    assert spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def compare(task: tuple[Path, argparse.Namespace]) -> list[tuple[str, str | None]]:
    """The name of each figure of an example, and how it differs, if it does. An example that fails has no figures."""
    example, options = task
    measure, results = load_measure(options.measure), []
    warnings.simplefilter("ignore")
    matplotlib.set_loglevel("ERROR")
    sys.argv = [os.fspath(example)]
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch), contextlib.redirect_stdout(io.StringIO()):
        try:
            runpy.run_path(os.fspath(example), run_name="__main__")
        except (Exception, SystemExit) as error:
            print(f"{example.stem} is skipped: {error!r}", file=sys.stderr)
            return []
        for number in plt.get_fignums():
            name, figure = f"{example.parent.name}-{example.stem}-{number}", plt.figure(number)
            files = {label: io.BytesIO() for label in BACKENDS}
            # A layout engine may move the axes each time that it runs.
            figure.draw_without_rendering()
            figure.set_layout_engine("none")
            figure.savefig(files["agg"], backend=BACKENDS["agg"], format="png")
            try:
                figure.savefig(files["drypoint"], backend=BACKENDS["drypoint"], format="png")
                problem = measure.difference(*map(measure.over_white, files.values()))
            except Exception as error:
                problem = repr(error)
            for label, file in files.items() if problem and options.keep else ():
                (options.keep / f"{name}.{label}.png").write_bytes(file.getvalue())
            results.append((name, problem))
    return results


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=lambda text: Path(text).resolve())
    parser.add_argument("--measure", type=lambda text: Path(text).resolve(), required=True)
    parser.add_argument("--keep", type=lambda text: Path(text).resolve())
    parser.add_argument("--only", type=re.compile, default="")
    options = parser.parse_args()
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
    matplotlib.use("agg")
    names = (os.fspath(path.relative_to(options.folder)) for path in sorted(options.folder.rglob("*.py")))
    paths = (options.folder / name for name in names if options.only.search(name) and not SKIPPED_PATHS.search(name))
    tasks = [(path, options) for path in paths if not SKIPPED_SOURCE.search(path.read_text(encoding="utf-8"))]
    alike = total = 0
    with multiprocessing.get_context("fork").Pool(maxtasksperchild=1) as pool:
        for results in pool.imap(compare, tasks):
            for name, problem in results:
                alike, total = alike + (problem is None), total + 1
                if problem:
                    print(f"{name}: {problem}", flush=True)
    print(f"{alike} of {total}")


if __name__ == "__main__":
    main()
