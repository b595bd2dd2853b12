"""Scenes, and their picture files."""

import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _arguments, _native, _svg
from ._arguments import FilePath, choice, count, numbers, variant
from ._device import Device, default_name
from ._errors import ArgumentError
from ._layout import FillRule
from ._look import Appearance, native_look, one_size
from ._paint import Paint, native_paint
from ._svg import ReadOptions, Svg

Outline: TypeAlias = str | ArrayLike
"""SVG path data, or points of shape (K, 2)."""
Cap: TypeAlias = Literal["butt", "square", "round"]
Join: TypeAlias = Literal["miter", "miter-clip", "round", "bevel"]
Blend: TypeAlias = Literal[
    "normal", "multiply", "screen", "overlay", "darken", "lighten", "color-dodge", "color-burn", "hard-light",
    "soft-light", "difference", "exclusion", "hue", "saturation", "color", "luminosity", "plus-lighter",
]  # fmt: skip

# The longest side at which a notebook shows a scene.
_PREVIEW_SIDE = 1024


class FileOptions(Appearance, total=False):
    """The keywords of `Scene.save` other than the size and the format."""

    quality: int | None
    colors: int | None
    optimize: bool
    dpi: float | None
    keep_alpha: bool
    device: Device | str | None


class Scene:
    """Shapes to draw, from back to front, with y growing downwards. It can be pickled, and shows in a notebook.

    Args:
        width: The width of the area that a picture of it shows, in its own units.
        height: The height of that area.
    """

    __slots__ = ("_native",)

    def __init__(self, width: float, height: float) -> None:
        if not (0 < width < np.inf and 0 < height < np.inf):
            raise ArgumentError(f"a scene's width and height must be finite and above 0, not {width} x {height}")
        self._native = _native.Scene.empty(width, height)

    @classmethod
    def from_svg(cls, source: Svg, *, timeout: float | None = None, **options: Unpack[ReadOptions]) -> Self:
        """Read an SVG or SVGZ file. Its fonts and images become part of the scene. What it passes over is a warning.

        Args:
            source: Its text, its bytes or its path. A string with no `<` is a path, and must end in `.svg` or `.svgz`.
                Text from a stranger should come as bytes, which are never a path.
            timeout: Seconds after which to raise `TimeLimitError`.

        Keyword Args:
            dpi: Pixels in an inch. By default, 96.
            fonts: Font files, and folders of them.
            system_fonts: Also use the installed fonts, as by default.
            allow_dirs: Folders under which it may read images, besides its own.
            stylesheet: CSS that is applied before its own.
            strictness: `"lenient"` draws what it can; `"strict"` makes every warning an error.
            max_file_bytes, max_expansion_bytes, max_depth, max_image_pixels, max_text_bytes, max_filter_steps: Limits.

        Raises:
            SvgError: It is malformed, holds what cannot be drawn, or is past a limit.
        """
        scene = cls.__new__(cls)
        scene._native = _svg.read(source, timeout=timeout, **options)
        for warning in scene._native.warnings:
            warnings.warn(warning, stacklevel=2)
        return scene

    @property
    def size(self) -> tuple[float, float]:
        """The width and height of the area that a picture of it shows."""
        return self._native.size

    def fill(
        self, outline: Outline, paint: Paint = "black", *, rule: FillRule = "nonzero", inverted: bool = False
    ) -> Self:
        """Fill SVG path data, or a polygon of shape (K, 2). With `inverted`, fill all that is outside it."""
        name = "EvenOdd" if choice("rule", rule, FillRule) == "evenodd" else "NonZero"
        style = {"rule": name, "inverted": inverted, "antialias": True}
        self._native.fill(_outline(outline, True), style, native_paint(paint))
        return self

    def stroke(
        self,
        outline: Outline,
        paint: Paint = "black",
        *,
        width: float = 1,
        cap: Cap = "butt",
        join: Join = "miter",
        miter_limit: float = 4,
        dashes: Sequence[float] = (),
        dash_offset: float = 0,
        closed: bool = False,
    ) -> Self:
        """Stroke SVG path data, or a polyline of shape (K, 2) that may be `closed`. The options are SVG's."""
        style = {
            "width": width,
            "min_pixel_width": 0,
            "cap": variant("cap", cap, Cap),
            "join": variant("join", join, Join),
            "miter_limit": miter_limit,
            "dashes": list(dashes),
            "dash_offset": dash_offset,
            "antialias": True,
        }
        self._native.stroke(_outline(outline, closed), style, native_paint(paint))
        return self

    @contextmanager
    def layer(self, *, opacity: float = 1, blend: Blend = "normal", clip: Outline | None = None) -> Iterator[None]:
        """In a `with` block, draw apart; then composite the result as a whole, inside `clip` if there is one."""
        self._native.push_layer(opacity, variant("blend", blend, Blend), None if clip is None else _outline(clip, True))
        try:
            yield
        finally:
            self._native.pop_layer()

    @contextmanager
    def transformed(self, matrix: ArrayLike) -> Iterator[None]:
        """In a `with` block, move (x, y) to (a x + c y + e, b x + d y + f), given SVG's (a, b, c, d, e, f)."""
        outer = self._native.transform
        self._native.concatenate(numbers("matrix", matrix, 6))
        try:
            yield
        finally:
            self._native.transform = outer

    def save(
        self,
        path: FilePath,
        *,
        format: str | None = None,
        width: int | Sequence[int] | None = None,
        height: int | Sequence[int] | None = None,
        zoom: float | Sequence[float] | None = None,
        **options: Unpack[FileOptions],
    ) -> list[Path]:
        """Draw to a file of any size, which appears whole or not at all. Returns the paths that were written.

        It takes the keywords of `draw` that settle the pixels, its limits, and `max_output_bytes`. An option that the
        format cannot honour is an error.

        Args:
            path: It may hold `{width}`, `{height}` or `{zoom}`, and must if there are several sizes.
            format: `png`, `jpg`, `webp`, `tga` or `npy`. By default, the extension of `path`.
            width: As for `draw`, or a list with an entry for each picture.
            height: The same.
            zoom: The same.

        Keyword Args:
            quality: Of a JPEG file, from 1 to 100. By default, 90.
            colors: Write a PNG file with a palette of at most this many colours, from 2 to 256.
            optimize: Spend much more time on a smaller PNG file with the same pixels.
            dpi: The resolution to record in the file.
            keep_alpha: Write an alpha channel even if the background is opaque.
        """
        look, encoding = _split(width, height, zoom, **options)
        return _native.save(self._native, look, encoding, format, os.path.abspath(path))

    def encode(
        self,
        format: str = "png",
        *,
        width: int | None = None,
        height: int | None = None,
        zoom: float | None = None,
        **options: Unpack[FileOptions],
    ) -> bytes:
        """The bytes of the file that `save` would write."""
        look, encoding = _split(width, height, zoom, **options)
        return _native.encode(self._native, one_size(look), encoding, format)

    def _repr_png_(self) -> bytes:
        return self.encode(width=_PREVIEW_SIDE, height=_PREVIEW_SIDE, zoom=1, device="cpu")

    def __repr__(self) -> str:
        return "<Scene of {:g} x {:g}>".format(*self.size)


def rectangle(x: float, y: float, width: float, height: float) -> str:
    """The path data of a rectangle."""
    return f"M{x} {y}h{width}v{height}H{x}Z"


def circle(x: float, y: float, radius: float) -> str:
    """The path data of a circle round (x, y)."""
    return _native.circle_data(x, y, radius)


def _split(
    *size: Any,
    quality: int | None = None,
    colors: int | None = None,
    optimize: bool = False,
    dpi: float | None = None,
    keep_alpha: bool = False,
    device: Device | str | None = None,
    **appearance: Any,
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The keywords of `Scene.save` as the native module takes them: a look, and an encoding."""
    name = device.id if isinstance(device, Device) else device or default_name()
    return native_look(*size, **appearance), {
        "quality": None if quality is None else count("quality", quality, 1, 100),
        "colors": None if colors is None else count("colors", colors, 2, 256),
        "optimize": bool(optimize),
        "dpi": dpi,
        "keep_alpha": bool(keep_alpha),
        # As for `draw`, `auto` is the CPU: opening a GPU unasked would spoil it for forked children.
        "device": "cpu" if name == "auto" else name,
    }


def _outline(outline: Outline, closed: bool) -> str | tuple[Any, bool]:
    if isinstance(outline, str):
        return outline
    points = _arguments.dense(_arguments.host_array(outline), np.float64)
    if points.shape[1:] != (2,):
        raise ArgumentError(f"points must have the shape (K, 2), not {points.shape}")
    return points, closed
