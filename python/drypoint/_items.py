"""Turning one item into a form that the native module reads."""

import sys
from collections.abc import Collection, Container, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arguments import dense, host_array
from ._errors import GeometryError

IMAGE_KEYS = frozenset(("id", "width", "height", "file_name"))
_GEOJSON_KEYS = frozenset(("type", "coordinates", "geometry", "geometries"))
_COCO_KEYS = frozenset(("segmentation", "counts", "size", "image_id", "category_id"))
# The members that say anything of an item's shape. Others may hold any object, and are never followed.
_ITEM_KEYS = _GEOJSON_KEYS | _COCO_KEYS | {"shape_type", "points"}
# Lists and dictionaries, counted together. It leaves room for the 32 nested geometries that the native module allows.
_DEEPEST = 72
# A bare ring or segmentation is lists three deep at most.
_DEEPEST_RING = 3
_TOO_DEEP = "it is nested too deeply, or contains itself"


def is_shapely(item: Any) -> bool:
    return "shapely" in sys.modules and isinstance(item, sys.modules["shapely"].Geometry)


def shapely_array(items: Collection[Any]) -> NDArray[np.object_] | None:
    """The items as an array for Shapely's functions, if each is a Shapely geometry or `None`."""
    if not is_shapely(next((item for item in items if item is not None), None)):
        return None
    geometries = np.fromiter(items, object, len(items))
    return geometries if sys.modules["shapely"].is_valid_input(geometries).all() else None


def is_contour(item: Any) -> bool:
    """Whether it is an array of pixel indices as OpenCV gives it."""
    return isinstance(item, np.ndarray) and item.shape[1:] == (1, 2) and item.dtype.kind in "iu"


def convert(index: int, item: Any, key: str | None) -> bytes | dict[str, Any] | NDArray[Any] | None:
    """WKB, a dictionary of plain values that keeps the property `key`, a dense ring or contour, or `None`."""
    try:
        if is_shapely(item):
            return bytes(item.wkb)
        if isinstance(item, bytearray | memoryview):
            return bytes(item)
        if isinstance(item, str):
            # PostGIS gives WKB as hexadecimal text.
            return bytes.fromhex(item)
        item = getattr(item, "__geo_interface__", item)
        if isinstance(item, Mapping):
            record: dict[str, Any] = plain(item, 0, _ITEM_KEYS)
            for holder in item, item.get("properties"):
                if isinstance(holder, Mapping) and key in holder:
                    record["properties"] = {key: plain(holder[key], 0, ())}
            return record
        return None if item is None else _from_numbers(item)
    except GeometryError as error:
        raise GeometryError(f"feature {index}: {error}") from None
    except (TypeError, ValueError, OverflowError) as error:
        raise GeometryError(f"feature {index}: it is not a ring, a geometry or an annotation: {error}") from None


def plain(value: Any, depth: int, keys: Container[str]) -> Any:
    """Turn arrays and NumPy's numbers into lists and Python's numbers, and keep only these `keys` of dictionaries."""
    if depth > _DEEPEST:
        raise GeometryError(_TOO_DEEP)
    value = getattr(value, "__geo_interface__", value)
    if isinstance(value, Mapping):
        return {key: plain(member, depth + 1, keys) for key, member in value.items() if key in keys}
    if isinstance(value, list | tuple):
        return [plain(member, depth + 1, keys) for member in value]
    return value.tolist() if hasattr(value, "tolist") else value


def _from_numbers(item: Any) -> dict[str, Any] | NDArray[Any]:
    if isinstance(item, list | tuple):
        # NumPy would follow a list that contains itself for a very long time.
        first, depth = item, 0
        while isinstance(first, list | tuple) and first:
            first, depth = first[0], depth + 1
            if depth > _DEEPEST_RING:
                raise GeometryError(_TOO_DEEP)
        if any(hasattr(part, "__len__") and len(part) > 3 and not hasattr(part[0], "__len__") for part in item[:3]):
            return {"segmentation": [part.tolist() if hasattr(part, "tolist") else part for part in item]}
    if is_contour(item):
        if item.size and not -(2**31) <= item.min() <= item.max() < 2**31:
            raise GeometryError("a contour's pixel indices must fit int32")
        return dense(item, np.int32)
    ring = np.asarray(host_array(item), np.float64)
    if ring.size and ring.shape[1:] not in ((2,), (1, 2)):
        raise GeometryError(f"a ring must have the shape (K, 2), not {ring.shape}")
    return dense(ring.reshape(-1, 2), np.float64)
