"""Times Drypoint and its peers on the same polygons, checks their results, and prints the figures as JSON.

Every contender starts from a list of float64 rings, so converting them and allocating the result count as its time.
"""

import importlib.util
import json
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any, TypeAlias

import cv2
import drypoint
import exactextract
import numpy as np
import rasterio.features
import shapely
from exactextract.feature import JSONFeatureSource
from exactextract.raster import NumPyRasterSource
from numpy.typing import NDArray
from pycocotools import mask as coco

SIDES = 28, 160, 640
BATCH = 1000
# Stacks of float32 are four times as large, and exactextract is slow.
FLOAT_BATCH = 250
LEAST_ROUNDS = 5
BUDGET_SECONDS = 1.0

Rings: TypeAlias = list[NDArray[np.float64]]
Make: TypeAlias = Callable[[Rings, int], Any]
# A contender: how it makes masks, how their areas are read from its result, and the mean error that it may have.
Contender: TypeAlias = tuple[Make, Callable[[Any], Any], float]

EXACT = 0.001
# A binary mask of a small polygon is far out: this only catches one that is blank or inside out.
BINARY = 0.6


def random_rings(count: int, side: int) -> Rings:
    """Simple, concave polygons of 12 to 60 vertices, which span 40% to all of the grid."""
    rng = np.random.default_rng(side)
    rings = []
    for vertices in rng.integers(12, 61, count):
        angles = (np.arange(vertices) + rng.uniform(0, 1, vertices)) * 2 * np.pi / vertices
        radius = rng.uniform(0.2, 0.5) * side
        radii = radius * rng.uniform(0.5, 1, (vertices, 1))
        rings.append(rng.uniform(radius, side - radius, 2) + radii * np.stack([np.cos(angles), np.sin(angles)], 1))
    return rings


def geojson(ring: NDArray[np.float64]) -> dict[str, Any]:
    points = ring.tolist()
    return {"type": "Polygon", "coordinates": [[*points, points[0]]]}


def with_opencv(rings: Rings, side: int) -> Any:
    stack = np.zeros((len(rings), side, side), np.uint8)
    for mask, ring in zip(stack, rings, strict=True):
        cv2.fillPoly(mask, [ring.astype(np.int32)], 1)
    return stack


def with_pycocotools(rings: Rings, side: int) -> Any:
    return coco.decode(coco.frPyObjects([ring.ravel().tolist() for ring in rings], side, side)).transpose(2, 0, 1)


def with_rasterio(rings: Rings, side: int) -> Any:
    stack = np.zeros((len(rings), side, side), np.uint8)
    with rasterio.Env():
        for mask, ring in zip(stack, rings, strict=True):
            rasterio.features.rasterize([geojson(ring)], out=mask)
    return stack


def with_exactextract(rings: Rings, side: int) -> Any:
    raster = NumPyRasterSource(np.ones((side, side), np.float32), 0, 0, side, side)
    features = JSONFeatureSource([{"type": "Feature", "geometry": geojson(ring), "properties": {}} for ring in rings])
    return exactextract.exact_extract(raster, features, ["cell_id", "coverage"])


def sums(stack: Any) -> Any:
    return stack.sum((1, 2), dtype=np.float64)


def race(contenders: dict[str, Contender], count: int, side: int) -> list[dict[str, Any]]:
    """The contenders take turns, after a round that warms them up and checks them."""
    rings = random_rings(count, side)
    areas = np.array([shapely.Polygon(ring).area for ring in rings])
    errors = {}
    for name, (make, measure, allowed) in contenders.items():
        errors[name] = float(np.mean(np.abs(measure(make(rings, side)) / areas - 1)))
        if not errors[name] <= allowed:
            sys.exit(f"{name} is wrong at {side} px: its areas are out by {errors[name]:.2%}")
    samples: dict[str, list[float]] = {name: [] for name in contenders}
    rounds, end = 0, time.perf_counter() + BUDGET_SECONDS
    while rounds < LEAST_ROUNDS or time.perf_counter() < end:
        for name, (make, _, _) in contenders.items():
            start = time.perf_counter()
            make(rings, side)
            samples[name].append((time.perf_counter() - start) / count)
        rounds += 1
    return [{"name": name, "seconds": statistics.median(samples[name]), "area_error": errors[name]} for name in samples]


def on_cuda(peers: dict[str, Contender]) -> dict[str, Contender]:
    """Each peer with its upload, by PyTorch if it is installed, or else by Drypoint."""
    device = drypoint.Device("cuda")
    upload: Callable[[Any], Any] = device.tensor
    wait: Callable[[], Any] = device.wait
    if importlib.util.find_spec("torch"):
        torch = importlib.import_module("torch")
        upload, wait = lambda stack: torch.from_numpy(stack).cuda(), torch.cuda.synchronize

    def ours(rings: Rings, side: int) -> Any:
        stack = drypoint.masks(rings, side, side, dtype=np.uint8, device=device, as_tensor=True)
        device.wait()
        return stack, None

    def uploading(make: Make) -> Make:
        return lambda rings, side: (upload(make(rings, side)), wait())

    def measure(result: Any) -> Any:
        return sums(np.asarray(result[0].cpu() if hasattr(result[0], "cpu") else result[0]))

    uploaded = {name: (uploading(make), measure, allowed) for name, (make, _, allowed) in peers.items()}
    return {"Drypoint": (ours, lambda result: measure(result) / 255, EXACT), **uploaded}


def main() -> None:
    cv2.setNumThreads(1)
    one_thread: dict[str, Any] = {"threads": 1, "device": "cpu"}
    peers: dict[str, Contender] = {
        "OpenCV": (with_opencv, sums, BINARY),
        "pycocotools": (with_pycocotools, sums, BINARY),
        "rasterio": (with_rasterio, sums, BINARY),
    }
    in_bytes: Contender = (
        lambda rings, side: drypoint.masks(rings, side, side, dtype=np.uint8, **one_thread),
        lambda stack: sums(stack) / 255,
        EXACT,
    )
    exact: dict[str, Contender] = {
        "Drypoint": (lambda rings, side: drypoint.masks(rings, side, side, **one_thread), sums, EXACT),
        "Drypoint, sparse": (
            lambda rings, side: drypoint.sparse_masks(rings, side, side, threads=1),
            drypoint.SparseMasks.sum,
            EXACT,
        ),
        "exactextract": (
            with_exactextract,
            lambda features: np.array([feature["properties"]["coverage"].sum() for feature in features]),
            EXACT,
        ),
    }
    floats = {side: race(exact, FLOAT_BATCH, side) for side in SIDES}
    figures = {
        "mask": {side: race({"Drypoint": in_bytes, **peers}, BATCH, side) for side in SIDES},
        "mask-f32": {side: [dense, peer] for side, (dense, _, peer) in floats.items()},
        "mask-sparse": {side: row[1:] for side, row in floats.items()},
    }
    if any(device["api"] == "cuda" for device in drypoint.devices()["devices"]):
        figures["mask-gpu"] = {side: race(on_cuda(peers), BATCH, side) for side in SIDES}
    else:
        print("skipped mask-gpu: there is no CUDA device", file=sys.stderr)
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
