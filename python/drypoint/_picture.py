"""Arrays of pixels that show themselves in a notebook."""

from typing import Any

import numpy as np

from . import _native
from ._arguments import dense
from ._errors import ArgumentError


class Picture(np.ndarray[Any, np.dtype[Any]]):
    """A NumPy array of shape (H, W, 4), with straight alpha, that shows in a notebook. Slices of it do too.

    `array.view(Picture)` shows any other: a mask, or grey or RGB pixels. Floats run from 0 to 1.
    """

    def to_png(self) -> bytes:
        """The bytes of a PNG file."""
        if not self._is_picture():
            raise ArgumentError(f"{self.dtype} of shape {self.shape} is not an image")
        pixels = np.atleast_3d(np.asarray(self))
        if pixels.dtype != np.uint8:
            pixels = np.rint(np.clip(np.nan_to_num(pixels), 0, 1) * 255.0)
        return _native.encode_png(dense(pixels, np.uint8))

    def _is_picture(self) -> bool:
        has_shape = self.ndim == 2 or (self.ndim == 3 and self.shape[2] <= 4)
        return has_shape and self.size > 0 and (self.dtype == np.uint8 or self.dtype.kind in "bf")

    def _repr_png_(self) -> bytes | None:
        return self.to_png() if self._is_picture() else None

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False, /) -> Any:
        """Arithmetic gives plain arrays and numbers."""
        plain = array.view(np.ndarray)
        return plain[()] if plain.ndim == 0 else plain
