"""Real boundaries for benchmarks, fetched with npm from Mike Bostock's TopoJSON packages (ISC licence).

`world-atlas` holds Natural Earth's countries at 1:10m, and `us-atlas` the US Census Bureau's counties. Both data sets
are in the public domain.
"""

import json
import subprocess
import tarfile
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray


def countries(folder: Path) -> list[Any]:
    return _read(folder, "world-atlas", "2.0.2", "countries")


def counties(folder: Path) -> list[Any]:
    """Rounding has made some cross themselves, which exactextract does not allow, so they are mended."""
    found = _read(folder, "us-atlas", "3.0.1", "counties")
    return [it for it in shapely.make_valid(found, method="structure", keep_collapsed=False) if not it.is_empty]


def _read(folder: Path, package: str, version: str, name: str) -> list[Any]:
    archive = folder / f"{package}-{version}.tgz"
    if not archive.exists():
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(["npm", "pack", f"{package}@{version}"], cwd=folder, check=True, capture_output=True)
    with tarfile.open(archive) as files:
        member = files.extractfile(f"package/{name}-10m.json")
        assert member
        topology = json.load(member)
    scale, offset = topology["transform"]["scale"], topology["transform"]["translate"]
    arcs = [np.cumsum(arc, 0) * scale + offset for arc in topology["arcs"]]
    geometries = []
    for geometry in topology["objects"][name]["geometries"]:
        parts = geometry["arcs"] if geometry["type"] == "MultiPolygon" else [geometry["arcs"]]
        rings = [[_ring(arcs, ring) for ring in part] for part in parts]
        polygons = [shapely.Polygon(shell, holes) for shell, *holes in rings]
        geometries.append(polygons[0] if len(polygons) == 1 else shapely.MultiPolygon(polygons))
    return geometries


def _ring(arcs: list[NDArray[np.float64]], indices: list[int]) -> NDArray[np.float64]:
    """Join arcs, of which a negative index is reversed. The packages' rings lie on a sphere, and are laid flat."""
    pieces = [arcs[index] if index >= 0 else arcs[~index][::-1] for index in indices]
    ring = np.concatenate([pieces[0][:1], *(piece[1:] for piece in pieces)])
    ring[:, 0] = np.unwrap(ring[:, 0], period=360)
    if abs(ring[-1, 0] - ring[0, 0]) > 180:
        ring = np.concatenate([ring, [(ring[-1, 0], -90), (ring[0, 0], -90), ring[0]]])
    return np.pad(ring, ((0, max(0, 4 - len(ring))), (0, 0)), "edge")
