"""The keywords that set an image's pixels, and what it may cost."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, TypeAlias, TypedDict, Unpack

from . import _arguments
from ._arguments import choice, count
from ._errors import ArgumentError
from ._paint import Color, native_color

Antialias: TypeAlias = Literal["area", "seamless", "none"]
Fit: TypeAlias = Literal["contain", "pad", "cover", "stretch"]


class DrawLimits(TypedDict, total=False):
    """The limits on drawing. Each is the command's option of that name, and `None` is its default."""

    max_pixels: int | None
    max_output_bytes: int | None
    max_work: int | None
    max_dashes: int | None
    max_geometry_bytes: int | None
    max_texture_bytes: int | None
    max_layer_depth: int | None


class Appearance(DrawLimits, total=False):
    """The keywords of a `Look` other than its size."""

    fit: Fit
    background: Color | None
    antialias: Antialias
    threads: int | None
    timeout: float | None


class Look(Appearance, total=False):
    """The keywords of `draw` that set the pixels, and what they may cost."""

    width: int | None
    height: int | None
    zoom: float | None


def native_look(
    width: int | Sequence[int] | None = None,
    height: int | Sequence[int] | None = None,
    zoom: float | Sequence[float] | None = None,
    fit: Fit = "contain",
    background: Color | None = None,
    antialias: Antialias = "area",
    threads: int | None = None,
    timeout: float | None = None,
    **limits: Unpack[DrawLimits],
) -> dict[str, Any]:
    """A `Look`, checked, as the native module takes it. It may have lists of sizes."""
    return {
        "widths": [count("width", side) for side in _entries(width)],
        "heights": [count("height", side) for side in _entries(height)],
        "zooms": _entries(zoom),
        "fit": choice("fit", fit, Fit),
        "background": (0, 0, 0, 0) if background is None else native_color(background),
        "antialias": choice("antialias", antialias, Antialias),
        "threads": _arguments.thread_count(threads),
        "timeout": _arguments.seconds("timeout", timeout),
        "limits": _arguments.limits(limits, DrawLimits),
    }


def one_size(look: dict[str, Any]) -> dict[str, Any]:
    """Check that a native look makes a single image."""
    if max(len(look["widths"]), len(look["heights"]), len(look["zooms"])) > 1:
        raise ArgumentError("only Scene.save takes several sizes")
    return look


def _entries(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and getattr(value, "ndim", None) != 0 else [value]
