"""Colours and gradients."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from . import _native
from ._arguments import numbers, variant

Color: TypeAlias = str | Sequence[float]
"""A CSS colour, or red, green, blue and an optional alpha from 0 to 1."""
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


Paint: TypeAlias = Color | LinearGradient | RadialGradient


def native_color(color: Color) -> list[float]:
    """Red, green, blue and alpha."""
    if isinstance(color, str):
        return _native.parse_color(color)
    return numbers("a colour", [*color, 1.0] if len(color) == 3 else color, 4)


def native_paint(paint: Paint) -> list[float] | dict[str, Any]:
    """A colour's channels, or a dictionary that mirrors Rust's `Gradient`."""
    shape: dict[str, Any]
    if isinstance(paint, LinearGradient):
        shape = {"Linear": {"start": _point(paint.start), "end": _point(paint.end)}}
    elif isinstance(paint, RadialGradient):
        start = {"center": _point(paint.center if paint.focus is None else paint.focus), "radius": 0.0}
        shape = {"Radial": {"start": start, "end": {"center": _point(paint.center), "radius": paint.radius}}}
    else:
        return native_color(paint)
    stops = [{"offset": at, "color": dict(zip("rgba", native_color(color), strict=True))} for at, color in paint.stops]
    spread = variant("spread", paint.spread, Spread)
    return {"shape": shape, "stops": stops, "spread": spread, "transform": (1.0, 0.0, 0.0, 1.0, 0.0, 0.0)}


def _point(point: tuple[float, float]) -> dict[str, float]:
    return dict(zip("xy", numbers("a point", point, 2), strict=True))
