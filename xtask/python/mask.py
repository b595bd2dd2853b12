"""Times Drypoint and its peers on the same polygons, checks their results, and prints the figures as JSON.

The contenders of a row start from the same objects, so converting them and allocating the result count as their time.
All run on one thread.
"""

import importlib.util
import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import atlases
import cv2
import drypoint
import exactextract
import geopandas
import numpy as np
import rasterio.features
import rasterio.transform
import shapely
from exactextract.feature import JSONFeatureSource
from exactextract.raster import NumPyRasterSource
from numpy.typing import NDArray
from pycocotools import mask as coco

SIDES = 28, 160, 640
BATCH = 10 if "DRYPOINT_REHEARSAL" in os.environ else 1000
# Stacks of float32 are four times as large, and exactextract is slow.
FLOAT_BATCH = 250
LEAST_ROUNDS = 5
BUDGET_SECONDS = 1.0
WORLD = -180, -90, 180, 90
WORLD_SIZES = (360, 180), (3600, 1800)
UNITED_STATES = -125, 24, -66, 50
# Cells of 0.01 and of 0.25 degrees.
COUNTY_SIZES = (5900, 2600), (236, 104)

Figures: TypeAlias = list[dict[str, Any]]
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


def with_exactextract_stack(rings: Rings, side: int) -> Any:
    stack = np.zeros((len(rings), side, side), np.float32)
    for mask, feature in zip(stack, with_exactextract(rings, side), strict=True):
        mask.put(feature["properties"]["cell_id"], feature["properties"]["coverage"])
    return stack


def with_lists(rings: Rings, side: int) -> Any:
    zones = drypoint.sparse_masks(rings, side, side, threads=1)
    return zones.offsets, zones.cells, zones.coverage


def sums(stack: Any) -> Any:
    return stack.sum((1, 2), dtype=np.float64)


def take_turns(calls: dict[str, Callable[[], Any]], errors: dict[str, float], count: int = 1) -> Figures:
    """Each contender's median time for one of `count` items. They have all been run once, and checked."""
    samples: dict[str, list[float]] = {name: [] for name in calls}
    rounds, end = 0, time.perf_counter() + BUDGET_SECONDS
    while rounds < LEAST_ROUNDS or time.perf_counter() < end:
        for name, call in calls.items():
            start = time.perf_counter()
            call()
            samples[name].append((time.perf_counter() - start) / count)
        rounds += 1
    return [{"name": name, "seconds": statistics.median(samples[name]), "error": errors[name]} for name in samples]


def checked(name: str, error: Any, allowed: float) -> float:
    if not error <= allowed:
        sys.exit(f"{name} is wrong: it is out by {error:.4%}")
    return float(error)


def race(contenders: dict[str, Contender], count: int, side: int, form: Callable[[Rings], Any] = list) -> Figures:
    """Random rings, in the `form` that the contenders take. The error is the mean one in area."""
    rings = random_rings(count, side)
    areas = np.array([shapely.Polygon(ring).area for ring in rings])
    calls: dict[str, Callable[[], Any]] = {name: partial(it[0], form(rings), side) for name, it in contenders.items()}
    errors = {
        name: checked(f"{name} at {side} px", np.mean(np.abs(measure(calls[name]()) / areas - 1)), allowed)
        for name, (_, measure, allowed) in contenders.items()
    }
    return take_turns(calls, errors, count)


def zonal_means(counties: list[Any], width: int, height: int) -> Figures:
    """From a frame and an array to the means. The error is the greatest relative difference from Drypoint's."""
    raster = np.random.default_rng(0).uniform(1, 2, (height, width)).astype(np.float32)
    frame = geopandas.GeoDataFrame(geometry=counties, crs="EPSG:4326")

    def with_drypoint() -> Any:
        return drypoint.sparse_masks(frame, width, height, bounds=UNITED_STATES, threads=1).mean(raster)

    def with_strategy(strategy: str) -> Any:
        found = exactextract.exact_extract(NumPyRasterSource(raster, *UNITED_STATES), frame, "mean", strategy=strategy)
        return np.array([feature["properties"]["mean"] for feature in found])

    calls: dict[str, Callable[[], Any]] = {"Drypoint": with_drypoint}
    calls |= {f"exactextract, by {it}": partial(with_strategy, f"{it}-sequential") for it in ("feature", "raster")}
    means = with_drypoint()
    return take_turns(
        calls, {name: checked(name, np.abs(call() / means - 1).max(), 1e-6) for name, call in calls.items()}
    )


def labels(countries: list[Any], width: int, height: int) -> Figures:
    """From (geometry, value) pairs to an image. The error is the share of pixels that differ from Drypoint's."""
    pairs = [(country, number) for number, country in enumerate(countries, 1)]
    options = {"transform": rasterio.transform.from_bounds(*WORLD, width, height), "dtype": "int32"}
    calls: dict[str, Callable[[], Any]] = {
        "Drypoint": partial(drypoint.masks, pairs, width, height, mode="labels", threads=1, **options),
        "rasterio": partial(rasterio.features.rasterize, pairs, (height, width), **options),
    }
    image = calls["Drypoint"]()
    return take_turns(calls, {name: checked(name, np.mean(call() != image), 1e-4) for name, call in calls.items()})


def run_lengths(side: int) -> Figures:
    """From COCO's segmentations of one polygon each, all of which pycocotools takes in one call."""
    contenders: dict[str, Contender] = {
        "Drypoint": (lambda items, side: drypoint.run_lengths(items, side, side, threads=1), coco_areas, BINARY),
        "pycocotools": (lambda items, side: coco.frPyObjects([it[0] for it in items], side, side), coco_areas, BINARY),
    }
    return race(contenders, BATCH, side, lambda rings: [[ring.ravel().tolist()] for ring in rings])


def coco_areas(encoded: list[Any]) -> Any:
    return np.array([coco.area(it) for it in encoded])


def real_data(folder: Path) -> dict[str, dict[str, Figures]]:
    counties = [it for it in atlases.counties(folder) if shapely.box(*UNITED_STATES).contains(it)]
    countries = atlases.countries(folder)
    dictionaries = [it.__geo_interface__ for it in countries]
    return {
        "mask-zonal": {f"{width} x {height}": zonal_means(counties, width, height) for width, height in COUNTY_SIZES},
        "mask-labels": {f"{width} x {height}": labels(countries, width, height) for width, height in WORLD_SIZES},
        "mask-geojson": {f"{width} x {height}": labels(dictionaries, width, height) for width, height in WORLD_SIZES},
    }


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


def on_cpu(peers: dict[str, Contender], atlas_folder: Path) -> dict[str, dict[Any, Figures]]:
    one_thread: dict[str, Any] = {"threads": 1, "device": "cpu"}
    in_bytes: Contender = (
        lambda rings, side: drypoint.masks(rings, side, side, dtype=np.uint8, **one_thread),
        lambda stack: sums(stack) / 255,
        EXACT,
    )
    dense: dict[str, Contender] = {
        "Drypoint": (lambda rings, side: drypoint.masks(rings, side, side, **one_thread), sums, EXACT),
        "exactextract": (with_exactextract_stack, sums, EXACT),
    }
    sparse: dict[str, Contender] = {
        "Drypoint": (
            with_lists,
            lambda lists: np.add.reduceat(lists[2], lists[0][:-1], dtype=np.float64),
            EXACT,
        ),
        "exactextract": (
            with_exactextract,
            lambda features: np.array([feature["properties"]["coverage"].sum() for feature in features]),
            EXACT,
        ),
    }
    return {
        "mask": {side: race({"Drypoint": in_bytes, **peers}, BATCH, side) for side in SIDES},
        "mask-f32": {side: race(dense, FLOAT_BATCH, side) for side in SIDES},
        "mask-sparse": {side: race(sparse, FLOAT_BATCH, side) for side in SIDES},
        "mask-rle": {side: run_lengths(side) for side in SIDES},
        **real_data(atlas_folder),
    }


def main() -> None:
    """The one argument is a folder for the atlases. Without it, only the GPU is timed."""
    cv2.setNumThreads(1)
    peers: dict[str, Contender] = {
        "OpenCV": (with_opencv, sums, BINARY),
        "pycocotools": (with_pycocotools, sums, BINARY),
        "rasterio": (with_rasterio, sums, BINARY),
    }
    figures = on_cpu(peers, Path(sys.argv[1])) if sys.argv[1:] else {}
    if any(device["api"] == "cuda" for device in drypoint.devices()["devices"]):
        figures["mask-gpu"] = {side: race(on_cuda(peers), BATCH, side) for side in SIDES}
    else:
        print("skipped mask-gpu: there is no CUDA device", file=sys.stderr)
    print(json.dumps({goal: [(str(name), row) for name, row in rows.items()] for goal, rows in figures.items()}))


if __name__ == "__main__":
    main()
