"""Batches of polygons, from every form that they come in."""

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Number
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrow, _items, _native
from ._arguments import FilePath, dense, host_array, view
from ._errors import ArgumentError, GeometryError

# The members of a COCO or a LabelMe dictionary that describe its images.
_IMAGE_MEMBERS = "images", "imageWidth", "imageHeight"


class Polygons:
    """A batch of items, each of which makes one mask. `masks` converts its input to this; convert once to use it often.

    An item is the union of its parts, and a part is what lies inside its first ring and inside none of its holes.
    Rings may wind either way, cross themselves and each other, and repeat their first point or not. An item may also
    have lines and points, which only masks by centre or by touch show. It can be pickled.

    Args:
        source: A list of items, or of (item, value) pairs; one item that is not a bare ring; a GeoPandas frame or
            series; a GeoArrow table or array; a GeoJSON, COCO or LabelMe file, by its path or as a dictionary; the path
            of a YOLO file; an (N, K, 2) array of rings; or the result of `shapely.to_ragged_array`.
            An item is a ring of (x, y) points, an OpenCV contour, a GeoJSON geometry or feature, an object with
            `__geo_interface__`, WKB, a COCO annotation, its `segmentation` (polygons or run lengths), a LabelMe shape,
            or `None` for an empty mask.

    Raises:
        GeometryError: An item is malformed. Its `index` says which.
    """

    __slots__ = ("_source",)
    _source: "Source"

    def __init__(self, source: Any) -> None:
        self._source = read(source)

    @classmethod
    def from_ragged(cls, coordinates: ArrayLike, offsets: Sequence[ArrayLike]) -> Self:
        """Read flat coordinates with offsets, in GeoArrow's layout. This is the fastest way in.

        Args:
            coordinates: Points, of shape (P, 2). Further columns are ignored.
            offsets: One to three arrays: where each ring starts among the points, each polygon among the rings, and
                each multipolygon among the polygons. Each ends with the total, and the last makes the items.
        """
        return cls(Source(_from_ragged(coordinates, offsets)))

    @property
    def _native(self) -> _native.Polygons:
        return self._source.native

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
        return type(self)(self._source.select(chosen))

    def __repr__(self) -> str:
        return f"<Polygons: {len(self)} items>"


@dataclass(frozen=True)
class Source:
    """Geometry that has been read, and what came with it.

    Attributes:
        values: One for each item, from pairs or from the column that was asked for. `None` stands for a missing one.
        crs: The reference system of a frame or a table, in a form that pyproj reads.
    """

    native: _native.Polygons
    values: Sequence[Any] | NDArray[Any] | None = None
    crs: Any = None

    def select(self, items: Sequence[int]) -> "Source":
        values = None if self.values is None else [self.values[item] for item in items]
        return Source(self.native.select(items), values, self.crs)


def read(source: Any, column: str | None = None) -> Source:
    """Read anything that `Polygons` takes, and the values in its `column` or property of that name."""
    if hasattr(source, "geometry") and hasattr(source, "iloc"):
        # A GeoPandas frame's own `__geo_interface__` would convert every column.
        values = None if column is None else _frame_column(source, column)
        return Source(
            _from_items(source.geometry.to_numpy().tolist(), None, None), values, getattr(source, "crs", None)
        )
    if _arrow.is_arrow(source):
        geometry = _arrow.read(source, column)
        if geometry.kind == "wkb":
            native = _native.Polygons.from_wkb(geometry.data, dense(geometry.offsets[0], np.int64))
        else:
            native = _from_ragged(geometry.data, geometry.offsets, geometry.kind)
        return Source(native, geometry.values, geometry.crs)
    found = _read_features(source, column)
    return found if column is None else Source(found.native, found.native.values(column), found.crs)


def _read_features(source: Any, key: str | None) -> Source:
    if isinstance(source, Polygons | Source):
        if key is not None:
            raise ArgumentError("a Polygons object keeps no properties: pass its source, or the values themselves")
        return source._source if isinstance(source, Polygons) else source
    if isinstance(source, str | os.PathLike):
        return Source(_from_file(source, key))
    if isinstance(source, tuple) and len(source) == 3 and isinstance(source[0], int):
        return Source(_from_ragged(source[1], source[2] or (), getattr(source[0], "name", "").lower()))
    if getattr(source, "ndim", None) == 3 and not _items.is_contour(source):
        rings = host_array(source)
        if rings.size and (rings.shape[1] < 3):
            raise ArgumentError(f"an array of rings must have the shape (N, K, 2) with K >= 3, not {rings.shape}")
        return Source(_from_ragged(rings.reshape(-1, rings.shape[2]), [np.arange(len(rings) + 1) * rings.shape[1]]))
    items, header = _split(source)
    if not (items and _is_pair(items[0])):
        return Source(_from_items(items, header, key))
    pairs = [item if _is_pair(item) else (item, 1) for item in items]
    return Source(_from_items([item for item, _ in pairs], header, key), [value for _, value in pairs])


def _frame_column(frame: Any, name: str) -> NDArray[Any]:
    if name not in getattr(frame, "columns", ()):
        raise GeometryError(f'no feature has a property named "{name}"')
    column = frame[name]
    values: NDArray[Any] = column.to_numpy(object, na_value=None) if column.hasnans else column.to_numpy()
    return values


def _from_file(path: FilePath, key: str | None) -> _native.Polygons:
    try:
        return _native.Polygons.from_file(Path(path).read_bytes(), os.fspath(path), key)
    except GeometryError as error:
        raise GeometryError(f"{error} (in {os.fspath(path)})") from None


def _from_ragged(coordinates: ArrayLike, offsets: Sequence[ArrayLike], kind: str = "polygon") -> _native.Polygons:
    points, arrays = host_array(coordinates), [host_array(array) for array in offsets]
    if points.ndim != 2 or points.shape[1] < 2:
        raise ArgumentError(f"coordinates must have the shape (P, 2), not {points.shape}")
    if any(array.ndim != 1 or array.dtype.kind not in "iu" for array in arrays):
        raise ArgumentError("offsets must be a list of one to three arrays of integers")
    if not kind.endswith(("polygon", "linestring", "point")):
        raise GeometryError("a ragged array must hold polygons, lines or points")
    if kind.endswith("point"):
        # Each point is a line of its own.
        arrays.insert(0, np.arange(len(points) + 1))
    arrays = [dense(array, np.int64) for array in arrays]
    return _native.Polygons.from_ragged(dense(points[:, :2], np.float64), arrays, not kind.endswith("polygon"))


def _split(source: Any) -> tuple[list[Any], dict[str, Any] | None]:
    """The items, and what a dictionary says of their images."""
    if isinstance(source, list):
        return source, None
    if isinstance(source, bytes) or _items.is_contour(source) or _items.is_shapely(source):
        return [source], None
    source = getattr(source, "__geo_interface__", source)
    if isinstance(source, Mapping):
        header = {name: _items.plain(source[name], 0, _items.IMAGE_KEYS) for name in _IMAGE_MEMBERS if name in source}
        lists = [source[name] for name in ("features", "annotations", "shapes") if name in source]
        items = lists[0] if lists else [] if header else [source]
        if not isinstance(items, Iterable):
            raise GeometryError(f"the features must be a list, not {type(items).__name__}")
        return list(items), {"features": [], **header}
    if not isinstance(source, Iterable):
        raise ArgumentError(f"{type(source).__name__} is not a polygon or a list of them")
    return list(source), None


def _is_pair(item: Any) -> bool:
    is_two = isinstance(item, tuple | list) and len(item) == 2 and not isinstance(item[0], Number)
    return is_two and (item[1] is None or isinstance(item[1], Number | str | np.generic))


def _from_items(items: list[Any], header: dict[str, Any] | None, key: str | None) -> _native.Polygons:
    if (geometries := _items.shapely_array(items)) is not None:
        return _from_shapely(sys.modules["shapely"], geometries)
    return _native.Polygons.from_items(items, header, key, _items.convert)


def _from_shapely(shapely: Any, geometries: NDArray[np.object_]) -> _native.Polygons:
    """Shapely gives a whole array's coordinates fastest, and its WKB many times faster than `__geo_interface__`."""
    is_ring = shapely.get_type_id(geometries) == shapely.GeometryType.POLYGON
    is_ring &= shapely.get_num_interior_rings(geometries) == 0
    sizes = np.where(is_ring, shapely.get_num_coordinates(geometries), -1)
    others = shapely.to_wkb(geometries[~is_ring], output_dimension=2).tolist()
    points = dense(shapely.get_coordinates(geometries[is_ring]), np.float64)
    return _native.Polygons.from_rings_and_wkb(dense(sizes, np.int64), points, others)
