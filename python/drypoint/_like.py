"""The grid that a rasterio dataset or an xarray array describes."""

import importlib
import importlib.util
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._errors import ArgumentError

_NAMES = {
    "X": {"x", "lon", "long", "longitude", "easting", "projection_x_coordinate"},
    "Y": {"y", "lat", "latitude", "northing", "projection_y_coordinate"},
}
_LONGITUDES = {"lon", "long", "longitude", "degrees_east", "degree_east", "degrees_e", "degree_e"}
_NODATA_ATTRIBUTES = "_FillValue", "missing_value", "fill_value", "nodata", "nodatavals"
# Coordinates are often stored to a few decimals, so they may be this share of a cell from an even spacing.
SLACK = 0.005


@dataclass(frozen=True)
class Description:
    """What a raster says of its grid.

    Attributes:
        size: The width and the height.
        transform: rasterio's nine numbers, if the raster lies anywhere.
        crs: The reference system, in a form that pyproj reads, if it is stated.
    """

    size: tuple[int, int]
    transform: tuple[float, ...] | None
    crs: Any
    is_geographic: bool


def is_dataset(raster: Any) -> bool:
    """Whether it is an open rasterio dataset."""
    return hasattr(raster, "nodatavals") and hasattr(raster, "read")


def is_labelled(raster: Any) -> bool:
    """Whether it is an xarray array or dataset."""
    return hasattr(raster, "dims") and hasattr(raster, "coords")


def describe(raster: Any) -> Description:
    if is_dataset(raster):
        crs = raster.crs or None
        own = tuple(map(float, raster.transform))
        return Description((raster.width, raster.height), own, crs and crs.to_wkt(), bool(crs and crs.is_geographic))
    if not is_labelled(raster):
        raise ArgumentError(f"like must be a rasterio dataset or an xarray array, not {type(raster).__name__}")
    y, x = spatial_dimensions(raster)
    mapping: dict[str, Any] = next((it.attrs for it in _variables(raster) if _is_grid_mapping(it)), {})
    crs = mapping.get("crs_wkt", mapping.get("spatial_ref", raster.attrs.get("crs")))
    is_geographic = _is_geographic(crs) or (x in raster.coords and bool(_words(raster, x) & _LONGITUDES))
    # A slice keeps the geotransform of the whole, so it serves only for what the coordinates cannot say.
    stored = [float(word) for word in str(mapping.get("GeoTransform", "")).split()] or None
    transform: tuple[float, ...] | None = None
    if x in raster.coords and y in raster.coords:
        left, width = _axis(raster[x], is_geographic, stored and stored[1])
        top, height = _axis(raster[y], False, stored and stored[5])
        transform = width, 0, left, 0, height, top, 0, 0, 1
    elif stored:
        transform = stored[1], stored[2], stored[0], stored[4], stored[5], stored[3], 0, 0, 1
    elif any({y, x} <= set(coordinate.dims) for coordinate in raster.coords.values()):
        raise ArgumentError("the array's coordinates have two axes, so its grid is curvilinear: regrid it first")
    return Description((raster.sizes[x], raster.sizes[y]), transform, crs, is_geographic)


def spatial_dimensions(array: Any) -> tuple[Any, Any]:
    """The names of an xarray array's rows and columns. Failing all else, they are its last two dimensions."""
    y, x = (next((it for it in array.dims if _is_axis(array, it, axis)), None) for axis in "YX")
    if y is not None and x is not None:
        return y, x
    if len(array.dims) < 2:
        raise ArgumentError(f"the array must have rows and columns, not just the dimensions {tuple(array.dims)}")
    *_, y, x = array.dims
    return y, x


def nodata(raster: Any) -> list[Any]:
    """The values that a raster says stand for no value."""
    if is_dataset(raster):
        return [value for value in set(raster.nodatavals) if value is not None]
    attributes = getattr(raster, "attrs", {})
    stated = (attributes.get(name, ()) for name in _NODATA_ATTRIBUTES)
    return [value for values in stated for value in np.ravel(values).tolist() if isinstance(value, int | float)]


def check_crs(crs: Any, grid: Description) -> None:
    """Refuse geometry in the reference system `crs` if the grid is known to be in another."""
    if crs is None or not importlib.util.find_spec("pyproj"):
        return
    read = importlib.import_module("pyproj").CRS.from_user_input
    own = read(crs)
    if grid.crs is None:
        if grid.is_geographic and not own.is_geographic:
            raise ArgumentError(f"the geometry is in {own.name}, but the grid is in degrees: convert it with to_crs")
        return
    other = read(grid.crs)
    if not own.equals(other, ignore_axis_order=True) and (own.to_epsg() or -1) != other.to_epsg():
        raise ArgumentError(f"the geometry is in {own.name}, but the grid is in {other.name}: convert it with to_crs")


def _variables(raster: Any) -> list[Any]:
    return [*raster.coords.values(), *getattr(raster, "data_vars", {}).values()]


def _is_grid_mapping(variable: Any) -> bool:
    return bool(variable.attrs.keys() & {"crs_wkt", "spatial_ref", "GeoTransform"})


def _is_geographic(crs: Any) -> bool:
    return str(crs).upper().startswith(("GEOGCS", "GEOGCRS", "EPSG:4326", "OGC:CRS84"))


def _words(array: Any, dimension: Any) -> set[str]:
    """All that an array calls one of its dimensions."""
    attributes = array[dimension].attrs if dimension in array.coords else {}
    return {str(word).lower() for word in (dimension, *map(attributes.get, ("axis", "standard_name", "units")))}


def _is_axis(array: Any, dimension: Any, axis: str) -> bool:
    return bool(_words(array, dimension) & _NAMES[axis])


def _axis(coordinate: Any, is_longitude: bool, stored_step: Any) -> tuple[float, float]:
    """The outer edge of the first cell, and the step, from the centres of the cells."""
    if coordinate.dtype.kind not in "iuf" or coordinate.size == 0:
        raise ArgumentError(f"the coordinate {coordinate.name} does not hold numbers")
    # Passing through text gives back the decimals that `float32` was meant to hold.
    centres = coordinate.values
    centres = centres.astype(str).astype(np.float64) if centres.dtype == np.float32 else centres.astype(np.float64)
    if is_longitude and not (np.abs(np.diff(centres)) <= 180).all():
        centres = np.unwrap(centres, period=360)
    step = (centres[-1] - centres[0]) / (len(centres) - 1) if len(centres) > 1 else stored_step
    if not step:
        raise ArgumentError(f"the coordinate {coordinate.name} does not tell the size of a cell: pass a transform")
    rounding = np.spacing(np.abs(coordinate.values).max()) if coordinate.dtype.kind == "f" else 0
    if not np.abs(centres - centres[0] - step * np.arange(len(centres))).max() <= SLACK * abs(step) + rounding:
        raise ArgumentError(f"the coordinate {coordinate.name} is not evenly spaced: regrid the array first")
    return float(centres[0] - step / 2), float(step)
