"""Timing contenders in turn on one core, for the benchmarks whose tables `xtask/src/bench/python.rs` prints."""

import json
import os
import statistics
import time
from collections.abc import Callable, Mapping
from typing import Any

LEAST_ROUNDS = 3
BUDGET_SECONDS = 1.0


def use_one_core() -> None:
    """Keep this process, and every thread that it starts, on one core."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def race(contenders: Mapping[str, Callable[[], Any]]) -> dict[str, float]:
    """The median seconds of each. Call each once before, to warm it up and to check its result."""
    samples: dict[str, list[float]] = {name: [] for name in contenders}
    started, rounds = time.perf_counter(), 0
    while rounds < LEAST_ROUNDS or time.perf_counter() - started < BUDGET_SECONDS:
        rounds += 1
        for name, contender in contenders.items():
            start = time.perf_counter()
            contender()
            samples[name].append(time.perf_counter() - start)
    return {name: statistics.median(times) for name, times in samples.items()}


def report(goal: str, job: str, seconds: Mapping[str, float]) -> None:
    """Print one row of a goal's table, as a line of JSON. Drypoint comes first."""
    print(json.dumps({"goal": goal, "job": job, "seconds": list(seconds.items())}), flush=True)
