"""Usage: features.py INPUT ANTIALIAS SECONDS [OUTPUT]

Prints the median time from an SVG file to a picture file, or with no OUTPUT to an array of floats.
"""

import statistics
import sys
import time
from typing import Any

import drypoint

LEAST_RUNS = 5


def main(source: str, antialias: Any, seconds: str, output: str | None = None) -> None:
    samples: list[float] = []
    # The first run warms up.
    while len(samples) <= LEAST_RUNS or sum(samples[1:]) < float(seconds):
        start = time.perf_counter()
        if output is None:
            drypoint.draw(source, antialias=antialias, dtype="float32")
        else:
            drypoint.Scene.from_svg(source).save(output, antialias=antialias)
        samples.append(time.perf_counter() - start)
    print(statistics.median(samples[1:]))


if __name__ == "__main__":
    main(*sys.argv[1:])
