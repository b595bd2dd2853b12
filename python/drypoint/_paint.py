"""Colours, gradients, images and patterns."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import dense, host_array, numbers, variant
from ._errors import ArgumentError
from ._image import ImageLike, is_pillow_image, samples_of
from ._transform import Transform, svg_coefficients

if TYPE_CHECKING:
    from ._scene import Scene

Color: TypeAlias = str | Sequence[float] | NDArray[Any]
"""A CSS colour; or red, green, blue and an optional alpha, from 0 to 1, or as `uint8` from 0 to 255."""
Colors: TypeAlias = Color | Sequence[Color]
"""One colour, or one for each item: a list of colours, or an array of shape (N, 3) or (N, 4)."""
Sampling: TypeAlias = Literal["nearest", "bilinear", "bicubic"]
Spread: TypeAlias = Literal["pad", "repeat", "reflect"]


@dataclass(frozen=True)
class LinearGradient:
    """A gradient along a line.

    Attributes:
        start: The point of offset 0.
        end: The point of offset 1.
        stops: Pairs of an offset and a colour.
        spread: What lies beyond the ends.
    """

    start: tuple[float, float]
    end: tuple[float, float]
    stops: Sequence[tuple[float, Color]]
    spread: Spread = "pad"


@dataclass(frozen=True)
class RadialGradient:
    """A gradient from a point to a circle.

    Attributes:
        center: The centre of the circle, which has offset 1.
        radius: Its radius.
        stops: Pairs of an offset and a colour.
        spread: What lies beyond the circle.
        focus: The point of offset 0. By default, the centre.
    """

    center: tuple[float, float]
    radius: float
    stops: Sequence[tuple[float, Color]]
    spread: Spread = "pad"
    focus: tuple[float, float] | None = None


@dataclass(frozen=True)
class ConicGradient:
    """A gradient that turns clockwise about a point.

    Attributes:
        center: The point.
        stops: Pairs of an offset and a colour. Offsets from 0 to 1 make one turn.
        start_angle: Where offset 0 lies, in degrees clockwise from the positive x axis.
    """

    center: tuple[float, float]
    stops: Sequence[tuple[float, Color]]
    start_angle: float = 0


class ImagePaint:
    """A copy of an image, to paint with. The pixels at its edges go on for ever.

    Args:
        image: A Pillow image, or an array of shape (H, W) or (H, W, C) with straight alpha.
        box: The (x0, y0, x1, y1) that it is stretched over. By default, a unit for each pixel, from the origin.
        sampling: How it is read between pixels.
        transform: Moves it after that.
    """

    __slots__ = ("_native",)

    def __init__(
        self,
        image: ImageLike,
        box: Sequence[float] | None = None,
        *,
        sampling: Sampling = "bilinear",
        transform: Transform = None,
    ) -> None:
        samples = samples_of(image)
        frame = numbers("box", (0, 0, samples.shape[1], samples.shape[0]) if box is None else box, 4)
        name = variant("sampling", sampling, Sampling)
        self._native = _native.Paint.image(samples, name, frame, svg_coefficients(transform))


class Pattern:
    """A paint that tiles the plane with a copy of a scene, which stays sharp at any size.

    Args:
        tile: Its width and height are the distance between tiles.
        transform: Moves the tiles.
    """

    __slots__ = ("_native",)

    def __init__(self, tile: "Scene", *, transform: Transform = None) -> None:
        self._native = tile._native.as_pattern(svg_coefficients(transform))


Gradient: TypeAlias = LinearGradient | RadialGradient | ConicGradient
Paint: TypeAlias = Color | Gradient | ImagePaint | Pattern


def native_color(color: Color) -> list[float]:
    """Red, green, blue and alpha."""
    if isinstance(color, str):
        return _native.parse_color(color)
    array = _channels(color)
    if array.shape not in ((3,), (4,)):
        raise ArgumentError(f"a colour must be 3 or 4 numbers, not an array of shape {array.shape}")
    return [*map(float, array / 255 if array.dtype == np.uint8 else array), 1.0][:4]


def native_colors(colors: Colors, name: str, alpha: float = 1) -> tuple[NDArray[Any], float]:
    """A dense array of `uint8` or `float32`, of shape (C,) or (N, C); and a factor on its alpha."""
    if not 0 <= alpha <= 1:
        raise ArgumentError(f"alpha must be from 0 to 1, not {alpha}")
    if isinstance(colors, str):
        return np.array(native_color(colors), np.float32), alpha
    if isinstance(colors, list | tuple) and not all(np.isscalar(it) and not isinstance(it, str) for it in colors):
        colors = [native_color(color) for color in colors]
    array = _channels(colors)
    if array.shape == (0,):
        array = array.reshape(0, 4)
    if array.ndim not in (1, 2) or array.shape[-1] not in (3, 4):
        raise ArgumentError(f"{name} must be a colour, or have the shape (N, 3) or (N, 4), not {array.shape}")
    if array.dtype.kind in "iu" and array.dtype != np.uint8 and array.max(initial=0) > 1:
        raise ArgumentError(f"{name} is {array.dtype}: channels from 0 to 255 must be uint8, and others run to 1")
    return dense(array, np.uint8 if array.dtype == np.uint8 else np.float32), alpha


def native_paint(paint: Paint) -> list[float] | _native.Paint:
    """A colour's channels, or any other paint. An image by itself has its own size, and its corner at the origin."""
    if isinstance(paint, ImagePaint | Pattern):
        return paint._native
    if isinstance(paint, Gradient):
        return _native.Paint.gradient(_describe(paint))
    if is_pillow_image(paint) or getattr(paint, "ndim", None) == 3:
        return ImagePaint(paint)._native
    return native_color(paint)


def _channels(colors: Any) -> NDArray[Any]:
    array = host_array(colors)
    if array.dtype.kind in "UO" and array.ndim == 1 and all(isinstance(color, str) for color in array):
        return np.array([native_color(color) for color in array.tolist()])
    if array.dtype.kind not in "biuf":
        raise ArgumentError(f"a colour is a CSS string or 3 or 4 numbers, not {colors!r}")
    return array


def _describe(gradient: Gradient) -> dict[str, Any]:
    """A dictionary that mirrors Rust's `Gradient`."""
    shape: dict[str, Any]
    if isinstance(gradient, LinearGradient):
        shape = {"Linear": {"start": _point(gradient.start), "end": _point(gradient.end)}}
    elif isinstance(gradient, RadialGradient):
        start = {"center": _point(gradient.center if gradient.focus is None else gradient.focus), "radius": 0.0}
        shape = {"Radial": {"start": start, "end": {"center": _point(gradient.center), "radius": gradient.radius}}}
    else:
        shape = {"Conic": {"center": _point(gradient.center), "start_angle": math.radians(gradient.start_angle)}}
    stops = [{"offset": at, "color": dict(zip("rgba", native_color(it), strict=True))} for at, it in gradient.stops]
    spread = variant("spread", getattr(gradient, "spread", "pad"), Spread)
    return {"shape": shape, "stops": stops, "spread": spread, "transform": tuple(svg_coefficients(None))}


def _point(point: tuple[float, float]) -> dict[str, float]:
    return dict(zip("xy", numbers("a point", point, 2), strict=True))
