"""Batches of polygons, from every form that they come in."""

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arguments import FilePath, dense, host_array, view
from ._errors import ArgumentError, GeometryError

_RAGGED_TYPES = ("POLYGON", "MULTIPOLYGON")
# Far deeper than any geometry nests.
_DEEPEST = 32


class Polygons:
    """A batch of items, each of which makes one mask. `masks` converts its input to this; convert once to use it often.

    An item is the union of its parts, and a part is what lies inside its first ring and inside none of its holes.
    Rings may wind either way, cross themselves and each other, and repeat their first point or not. It can be pickled.

    Args:
        source: A list of items; one item that is not a bare ring; a GeoJSON or COCO file, by its path or as a
            dictionary; an (N, K, 2) array of rings; or the result of `shapely.to_ragged_array`.
            An item is a ring of (x, y) points, a GeoJSON geometry or feature, an object with `__geo_interface__`,
            a COCO annotation, its `segmentation` (polygons or run lengths), or `None` for an empty mask.

    Raises:
        GeometryError: An item is malformed, or has no area by its type. Its `index` says which.
    """

    __slots__ = ("_native",)
    _native: _native.Polygons

    def __init__(self, source: Any) -> None:
        self._native = _convert(source)

    @classmethod
    def from_ragged(cls, coordinates: ArrayLike, offsets: Sequence[ArrayLike]) -> Self:
        """Read flat coordinates with offsets, in GeoArrow's layout. This is the fastest way in.

        Args:
            coordinates: Points, of shape (P, 2). Further columns are ignored.
            offsets: One to three arrays: where each ring starts among the points, each polygon among the rings, and
                each multipolygon among the polygons. Each ends with the total, and the last makes the items.
        """
        return cls(_from_ragged(coordinates, offsets))

    @property
    def bounds(self) -> NDArray[np.float64]:
        """Each item's (x0, y0, x1, y1), as `masks` takes for `boxes`. An empty item's is NaN."""
        return view(self._native.bounds())

    def __len__(self) -> int:
        return len(self._native)

    def __getitem__(self, items: int | slice | ArrayLike) -> Self:
        """Some of the items, as a batch. It takes any index that a NumPy array of one axis does."""
        index: Any = items
        chosen = range(len(self))[index] if isinstance(index, slice) else np.arange(len(self))[index].ravel().tolist()
        return type(self)(self._native.select(chosen))

    def __repr__(self) -> str:
        return f"<Polygons: {len(self)} items>"


def _convert(source: Any) -> _native.Polygons:
    if isinstance(source, Polygons):
        return source._native
    if isinstance(source, _native.Polygons):
        return source
    if isinstance(source, str | os.PathLike):
        return _read(source)
    if isinstance(source, tuple) and len(source) == 3 and isinstance(source[0], int):
        if getattr(source[0], "name", None) not in _RAGGED_TYPES:
            raise GeometryError(f"the ragged array holds {source[0]!r}, and only polygons make masks")
        return _from_ragged(source[1], source[2])
    if getattr(source, "ndim", None) == 3:
        rings = host_array(source)
        if rings.size and (rings.shape[1] < 3):
            raise ArgumentError(f"an array of rings must have the shape (N, K, 2) with K >= 3, not {rings.shape}")
        return _from_ragged(rings.reshape(-1, rings.shape[2]), [np.arange(len(rings) + 1) * rings.shape[1]])
    items = _items(source)
    return _from_shapely(items) or _native.Polygons.from_items(items, _convert_item)


def _read(path: FilePath) -> _native.Polygons:
    try:
        return _native.Polygons.from_json(Path(path).read_bytes())
    except GeometryError as error:
        raise GeometryError(f"{error} in {os.fspath(path)}") from None


def _from_ragged(coordinates: ArrayLike, offsets: Sequence[ArrayLike]) -> _native.Polygons:
    points, arrays = host_array(coordinates), [host_array(array) for array in offsets]
    if points.ndim != 2 or points.shape[1] < 2:
        raise ArgumentError(f"coordinates must have the shape (P, 2), not {points.shape}")
    if any(array.ndim != 1 or array.dtype.kind not in "iu" for array in arrays):
        raise ArgumentError("offsets must be a list of one to three arrays of integers")
    return _native.Polygons.from_ragged(dense(points[:, :2], np.float64), [dense(it, np.int64) for it in arrays])


def _items(source: Any) -> Sequence[Any]:
    if isinstance(source, list):
        return source
    if hasattr(source, "geometry") and hasattr(source, "iloc"):
        # A GeoPandas frame's own `__geo_interface__` would convert every column.
        return list(source.geometry)
    source = getattr(source, "__geo_interface__", source)
    if isinstance(source, Mapping):
        return list(source.get("features", source.get("annotations", [source])))
    if not isinstance(source, Iterable):
        raise ArgumentError(f"{type(source).__name__} is not a polygon or a list of them")
    return list(source)


def _from_shapely(items: Sequence[Any]) -> _native.Polygons | None:
    """Shapely's own conversion is much faster than its `__geo_interface__`, where all the items are its polygons."""
    shapely = sys.modules.get("shapely")
    if not (shapely and items and all(isinstance(item, shapely.Polygon | shapely.MultiPolygon) for item in items)):
        return None
    parts, owners = shapely.get_parts(items, return_index=True)
    rings, polygons = shapely.get_rings(parts, return_index=True)
    sizes = shapely.get_num_coordinates(rings), np.bincount(polygons, minlength=len(parts))
    counts = *sizes, np.bincount(owners, minlength=len(items))
    return _from_ragged(shapely.get_coordinates(rings), [np.cumsum(np.append(0, it)) for it in counts])


def _convert_item(index: int, item: Any) -> dict[str, Any] | NDArray[np.float64]:
    item = getattr(item, "__geo_interface__", item)
    if item is None:
        return np.empty((0, 2))
    if isinstance(item, Mapping):
        return {key: _plain(value) for key, value in item.items()}
    try:
        if isinstance(item, list | tuple) and any(np.ndim(part) == 1 and len(part) > 3 for part in item[:3]):
            return {"segmentation": [np.asarray(part, np.float64).tolist() for part in item]}
        ring = np.asarray(host_array(item), np.float64)
    except (TypeError, ValueError) as error:
        raise GeometryError(f"feature {index}: it is not a ring, a geometry or an annotation: {error}") from None
    # OpenCV's contours have the shape (K, 1, 2).
    if ring.size and ring.shape[1:] not in ((2,), (1, 2)):
        raise GeometryError(f"feature {index}: a ring must have the shape (K, 2), not {ring.shape}")
    return dense(ring.reshape(-1, 2), np.float64)


def _plain(value: Any, depth: int = 0) -> Any:
    """Turn the arrays and NumPy numbers inside a geometry or an annotation into lists and Python's numbers."""
    value = getattr(value, "__geo_interface__", value)
    if depth > _DEEPEST:
        return None
    if isinstance(value, Mapping):
        return {key: _plain(member, depth + 1) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(member, depth + 1) for member in value]
    return value.tolist() if hasattr(value, "tolist") else value
