"""The forms of outline that the native module does not read itself."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._arguments import dense, host_array
from ._errors import ArgumentError
from ._native import Path
from ._polygons import Polygons

Outline: TypeAlias = Any
"""SVG path data, points of shape (K, 2), a `Path`, `Polygons`, a Matplotlib path, or a Shapely or GeoJSON geometry."""


def convert(outline: Outline) -> Path | NDArray[np.float64]:
    """A `Path`, or dense points."""
    # The class is asked first, since a GeoPandas frame would convert all its rows to answer.
    if isinstance(outline, Polygons | Mapping) or any(
        hasattr(it, "__geo_interface__") for it in (type(outline), outline)
    ):
        return Path._from_polygons(Polygons(outline)._native)
    if hasattr(outline, "vertices") and hasattr(outline, "codes"):
        return Path._from_matplotlib(outline)
    return points_of(outline)


def points_of(points: Any, name: str = "points") -> NDArray[np.float64]:
    """A dense array of shape (K, 2)."""
    array = floats(points, name)
    if array.shape[1:] != (2,) and array.shape != (0,):
        raise ArgumentError(f"{name} must have the shape (K, 2), not {array.shape}")
    return array.reshape(-1, 2)


def floats(values: Any, name: str) -> NDArray[np.float64]:
    """A dense array of any shape, with NaN in place of what is masked."""
    try:
        if hasattr(values, "mask") and isinstance(values, np.ma.MaskedArray):
            values = np.ma.filled(values.astype(np.float64), np.nan)
        return dense(host_array(values), np.float64)
    except (TypeError, ValueError) as error:
        raise ArgumentError(f"{name} must be an array of numbers: {error}") from None
