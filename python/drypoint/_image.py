"""Images, from arrays and from Pillow."""

import sys
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._arguments import host_array
from ._errors import ArgumentError

ImageLike: TypeAlias = Any
"""A Pillow image, or an array of shape (H, W) or (H, W, C) with straight alpha: `uint8`, `uint16`, `bool`, or floats
from 0 to 1."""


def is_pillow_image(value: Any) -> bool:
    """Whether it is one, without importing Pillow."""
    pillow = sys.modules.get("PIL.Image")
    return pillow is not None and isinstance(value, pillow.Image)


def samples_of(image: ImageLike) -> NDArray[np.uint8]:
    """An array of shape (H, W, C) with 1 to 4 channels. It is a view where that is possible."""
    if is_pillow_image(image) and not image.mode.startswith(("I", "F")):
        is_plain = image.mode in ("L", "LA", "RGB", "RGBA") and "transparency" not in image.info
        image = image if is_plain else image.convert("RGBA")
    array = host_array(image)
    if array.ndim not in (2, 3) or (array.ndim == 3 and not 1 <= array.shape[2] <= 4):
        raise ArgumentError(f"an image has the shape (H, W) or (H, W, C) with 1 to 4 channels, not {array.shape}")
    array = np.atleast_3d(array)
    if array.dtype == np.uint8:
        return array
    if array.dtype.kind == "b":
        return array.astype(np.uint8) * np.uint8(255)
    if array.dtype.kind == "u" and array.itemsize == 2:
        return ((array.astype(np.uint32) + 128) // 257).astype(np.uint8)
    if array.dtype.kind != "f":
        raise ArgumentError(f"an image must be uint8, uint16, bool, or floats from 0 to 1, not {array.dtype}")
    scaled = np.multiply(array, 255, dtype=np.float32)
    np.rint(scaled, out=scaled)
    if scaled.size and not (scaled.min() >= 0 and scaled.max() <= 255):
        raise ArgumentError(f"the floats of an image run from 0 to 1, not from {array.min():g} to {array.max():g}")
    return np.asarray(scaled, np.uint8)


def stencil(image: ImageLike, color: list[float]) -> NDArray[np.uint8]:
    """RGBA pixels of one colour, whose opacity is a grey image."""
    grey = samples_of(image)
    if grey.shape[2] != 1:
        raise ArgumentError(f"only an image of one channel takes a colour, and this has {grey.shape[2]}")
    if not all(0 <= channel <= 1 for channel in color):
        raise ArgumentError(f"a colour's channels run from 0 to 1, not {tuple(color)}")
    table = np.tile(np.multiply(color, 255), (256, 1))
    table[:, 3] = np.arange(256) * color[3]
    return np.take(np.asarray(np.rint(table), np.uint8), grey[..., 0], axis=0)
