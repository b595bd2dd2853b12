"""The arguments of the methods that draw arrays of shapes."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypedDict, Unpack, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arguments import choice, variant
from ._errors import ArgumentError
from ._items import shapely_array
from ._outline import Outline, floats, points_of
from ._paint import Colors, native_colors

Cap: TypeAlias = Literal["butt", "square", "round"]
Join: TypeAlias = Literal["miter", "miter-clip", "round", "bevel"]
Marker: TypeAlias = Literal[
    "circle", "square", "diamond", "triangle", "triangle-down", "hexagon", "star", "plus", "cross"
]
BoxFormat: TypeAlias = Literal["xyxy", "xywh", "cxcywh"]

_GAP = np.full((1, 2), np.nan)


class PenOptions(TypedDict, total=False):
    """The keywords of `Scene.stroke` that shape its pen."""

    cap: Cap
    join: Join
    miter_limit: float
    dashes: Sequence[float]
    dash_offset: float


class EdgeOptions(PenOptions, total=False):
    """The keywords that paint filled shapes, other than their colour."""

    alpha: float
    edge_color: Colors | None
    edge_width: ArrayLike


def filled(
    color: Colors | None,
    *,
    alpha: float = 1,
    edge_color: Colors | None = None,
    edge_width: ArrayLike = 1,
    **pen: Unpack[PenOptions],
) -> Any:
    """The native style of shapes that are filled, and may have edges."""
    fill = None if color is None else native_colors(color, "color", alpha)
    stroke = None if edge_color is None else native_colors(edge_color, "edge_color")
    return fill, stroke, per_item(edge_width, "edge_width"), _pen(**pen)


def stroked(color: Colors, width: ArrayLike, alpha: float, **pen: Unpack[PenOptions]) -> Any:
    """The native style of lines."""
    return None, native_colors(color, "color", alpha), per_item(width, "width"), _pen(**pen)


def per_item(values: ArrayLike, name: str) -> float | NDArray[np.float64]:
    """One number, or a dense array with one for each item."""
    array = floats(values, name)
    if array.ndim > 1:
        raise ArgumentError(f"{name} must be a number or have the shape (N,), not {array.shape}")
    return array if array.ndim else float(array)


def marker(shape: Marker | Outline) -> tuple[str | None, Outline | None]:
    """The name of a built-in marker as Rust spells it, or else an outline. Path data always has a digit."""
    if isinstance(shape, str) and (shape in get_args(Marker) or not any(map(str.isdigit, shape))):
        return variant("shape", shape, Marker), None
    return None, shape


def corners(boxes: ArrayLike, format: BoxFormat) -> NDArray[np.float64]:
    """A dense array of (x0, y0, x1, y1)."""
    array = floats(boxes, "boxes")
    if array.shape[1:] != (4,) and array.shape not in ((4,), (0,)):
        raise ArgumentError(f"boxes must have the shape (N, 4), not {array.shape}")
    array = array.reshape(-1, 4)
    if choice("format", format, BoxFormat) == "xyxy":
        return array
    start = array[:, :2] - (array[:, 2:] / 2 if format == "cxcywh" else 0)
    return np.hstack([start, start + array[:, 2:]])


def ragged_lines(lines: Any) -> tuple[NDArray[np.float64], NDArray[np.uintp]]:
    """The points of all the lines, and where each line starts among them. The last start is their number."""
    if hasattr(lines, "geom_type") and not hasattr(lines, "iloc"):
        lines = [lines]
    if hasattr(lines, "iloc") and hasattr(lines, "geometry"):
        lines = list(lines.geometry)
    if _is_ragged(lines):
        if (geometries := shapely_array(lines)) is not None:
            return _shapely_lines(sys.modules["shapely"], geometries)
        parts = [_line_points(line) for line in lines]
        return np.concatenate(parts), np.cumsum([0, *map(len, parts)], dtype=np.uintp)
    array = floats(lines, "lines")
    if array.shape[1:] == (4,) or array.shape == (0,):
        array = array.reshape(-1, 2, 2)
    if array.ndim not in (2, 3) or array.shape[-1] != 2:
        raise ArgumentError(f"lines must have the shape (N, K, 2), (N, 4) or (K, 2), not {array.shape}")
    count = len(array) if array.ndim == 3 else 1
    return array.reshape(-1, 2), np.arange(count + 1, dtype=np.uintp) * np.uintp(array.shape[-2])


def _is_ragged(lines: Any) -> bool:
    """Whether it is a list of lines that NumPy cannot make one array of."""
    if not (isinstance(lines, list | tuple) or getattr(lines, "dtype", None) == np.dtype(object)):
        return False
    lengths = {len(line) if isinstance(line, list | tuple | np.ndarray) else None for line in lines}
    return len(lengths) > 1 or None in lengths


def _line_points(line: Any) -> NDArray[np.float64]:
    geometry = getattr(line, "__geo_interface__", line)
    if not isinstance(geometry, Mapping):
        return points_of(line, "a line")
    kind = geometry.get("type")
    if kind not in ("LineString", "LinearRing", "MultiLineString"):
        raise _not_a_line(kind)
    parts = geometry["coordinates"] if kind == "MultiLineString" else [geometry["coordinates"]]
    pieces = (piece for part in parts if len(part) for piece in (floats(part, "a line")[:, :2], _GAP))
    return np.concatenate([_GAP, *pieces])


def _shapely_lines(shapely: Any, lines: NDArray[np.object_]) -> tuple[NDArray[np.float64], NDArray[np.uintp]]:
    """The result of `ragged_lines`, with a gap after each part of a line. A missing line has no points."""
    kinds = shapely.GeometryType
    allowed = [kinds.MISSING, kinds.LINESTRING, kinds.LINEARRING, kinds.MULTILINESTRING]
    if len(others := lines[~np.isin(shapely.get_type_id(lines), allowed)]):
        raise _not_a_line(others[0].geom_type)
    parts, owners = shapely.get_parts(lines, return_index=True)
    points = np.insert(shapely.get_coordinates(parts), np.cumsum(shapely.get_num_coordinates(parts)), np.nan, axis=0)
    sizes = shapely.get_num_coordinates(lines) + np.bincount(owners, minlength=len(lines))
    return points, np.cumsum(np.r_[0, sizes], dtype=np.uintp)


def _not_a_line(kind: object) -> ArgumentError:
    return ArgumentError(f"a {kind} is not a line: draw its edge with polygons or stroke")


def _pen(
    *,
    cap: Cap = "butt",
    join: Join = "miter",
    miter_limit: float = 4,
    dashes: Sequence[float] = (),
    dash_offset: float = 0,
) -> tuple[str, str, float, Sequence[float], float]:
    return cap, join, miter_limit, dashes, dash_offset
