"""The buffers of GeoArrow tables and arrays, which PyArrow imports from any library that speaks Arrow."""

import importlib
import json
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import ArgumentError, GeometryError

_PREFIX = "geoarrow."
# With no extension type, the name of the outermost list's field tells what it holds.
_KINDS_BY_FIELD = {
    "polygons": "multipolygon",
    "rings": "polygon",
    "linestrings": "multilinestring",
    "vertices": "linestring",
    "points": "multipoint",
}
# Failing that, the number of nested lists does.
_KINDS_BY_DEPTH = "point", "polygon", "polygon", "multipolygon"


@dataclass(frozen=True)
class Geometry:
    """A column of geometries.

    Attributes:
        kind: `"wkb"`, or a GeoArrow type such as `"multipolygon"`.
        data: The bytes of WKB, or else the points.
        offsets: What divides the data, innermost first. A null has nothing between its offsets.
    """

    kind: str
    data: NDArray[Any]
    offsets: list[NDArray[Any]]
    values: list[Any] | None
    crs: Any


def is_arrow(source: Any) -> bool:
    # A pandas series of Shapely geometries or of WKB speaks Arrow too, but is a list.
    speaks_arrow = hasattr(source, "__arrow_c_array__") or hasattr(source, "__arrow_c_stream__")
    return speaks_arrow and not (hasattr(source, "iloc") and source.ndim == 1)


def read(source: Any, column: str | None) -> Geometry:
    """The geometries of a table or an array, and the table's `column`."""
    try:
        arrow = importlib.import_module("pyarrow")
    except ImportError:
        raise ArgumentError("reading Arrow data needs pyarrow: install it") from None
    if hasattr(source, "__arrow_c_array__"):
        field = arrow.field(source) if hasattr(source, "__arrow_c_schema__") else None
        array = arrow.array(source)
    else:
        field, array = None, arrow.chunked_array(source)
        array = arrow.concat_arrays(array.chunks) if array.chunks else arrow.array([], array.type)
    field = arrow.field("", array.type) if field is None else field

    values = None
    # A table is a struct of its columns. So is an array of points, whose columns are x and y.
    if arrow.types.is_struct(field.type) and (_tagged(field.type) or field.type.get_field_index("x") < 0):
        if column is not None and field.type.get_field_index(column) >= 0:
            values = array.field(column).to_pylist()
        field = next(iter(_tagged(field.type) or [it for it in field.type if it.name == "geometry"]), None)
        if field is None:
            raise GeometryError("the table has no column of geometries")
        array = array.field(field.name)
    if column is not None and values is None:
        raise GeometryError(f'no feature has a property named "{column}"')

    kind, crs = _extension(field)
    array = getattr(array, "storage", array)
    is_valid = array.is_valid().to_numpy(zero_copy_only=False)
    kind, data, offsets = _buffers(arrow, array.drop_null(), kind)
    if kind == "point":
        kind, offsets = "multipoint", [np.arange(len(data) + 1)]
    offsets[-1] = offsets[-1][np.append(0, np.cumsum(is_valid))]
    return Geometry(kind, data, offsets, values, crs)


def _tagged(table_type: Any) -> list[Any]:
    """The fields of a struct that say that they hold geometries."""
    return [field for field in table_type if _extension(field)[0]]


def _extension(field: Any) -> tuple[str | None, Any]:
    """The GeoArrow type and the reference system that a field declares."""
    metadata = field.metadata or {}
    name = getattr(field.type, "extension_name", metadata.get(b"ARROW:extension:name", b"").decode())
    if not name.startswith(_PREFIX):
        return None, None
    serialise = getattr(field.type, "__arrow_ext_serialize__", None)
    details = serialise() if serialise else metadata.get(b"ARROW:extension:metadata")
    return name.removeprefix(_PREFIX), json.loads(details or "{}").get("crs")


def _buffers(arrow: Any, array: Any, kind: str | None) -> tuple[str, NDArray[Any], list[NDArray[Any]]]:
    types = arrow.types
    if types.is_binary(array.type) or types.is_large_binary(array.type) or types.is_binary_view(array.type):
        array = array.cast(arrow.large_binary())
        _, ends, data = array.buffers()
        starts = np.frombuffer(ends, np.int64)[array.offset :][: len(array) + 1] if len(array) else np.zeros(1, int)
        return "wkb", np.frombuffer(data or b"", np.uint8), [starts]
    offsets: list[NDArray[Any]] = []
    while types.is_list(array.type) or types.is_large_list(array.type):
        kind = kind or (None if offsets else _KINDS_BY_FIELD.get(array.type.value_field.name))
        offsets.insert(0, array.offsets.to_numpy())
        array = array.values
    if types.is_fixed_size_list(array.type) and len(offsets) < len(_KINDS_BY_DEPTH):
        size = array.type.list_size
        points = array.values.slice(array.offset * size, len(array) * size).to_numpy(False).reshape(-1, size)
    elif types.is_struct(array.type) and len(offsets) < len(_KINDS_BY_DEPTH) and kind != "box":
        points = np.stack([array.field(axis).to_numpy(False) for axis in range(2)], 1)
    else:
        raise GeometryError(f"Arrow's {kind or array.type} is not WKB, or GeoArrow's points, lines or polygons")
    return kind or _KINDS_BY_DEPTH[len(offsets)], points, offsets
