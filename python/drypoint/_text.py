"""Labels, and their fonts."""

import functools
import os
import warnings
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias, TypedDict, Unpack

from numpy.typing import ArrayLike

from . import _native
from ._arguments import choice
from ._errors import ArgumentError
from ._outline import floats, points_of
from ._paint import Colors, native_colors

Anchor: TypeAlias = Literal[
    "top-left", "top", "top-right", "left", "center", "right", "bottom-left", "bottom", "bottom-right",
    "baseline-left", "baseline", "baseline-right",
]  # fmt: skip
Font: TypeAlias = str | os.PathLike[str] | Sequence[str]
WeightName: TypeAlias = Literal["normal", "bold"]

_FONT_EXTENSIONS = ".ttf", ".otf", ".ttc", ".otc", ".woff", ".woff2"
_WEIGHTS = {"normal": 400, "bold": 700}


class FontOptions(TypedDict, total=False):
    """The keywords of `Scene.text` that set its size."""

    size: float
    font: Font
    weight: float | WeightName
    italic: bool
    line_spacing: float | None


class TextSize(NamedTuple):
    """The box of a label, without padding.

    Attributes:
        width: The advance of its longest line.
        height: From the font's ascent on the first line to its descent on the last.
        baseline: From the top of the box to the first baseline.
    """

    width: float
    height: float
    baseline: float


def measure_text(text: str, **font: Unpack[FontOptions]) -> TextSize:
    """The size of the label that `Scene.text` draws with these keywords."""
    fonts, options = _native_font(**font)
    size, substitutions = fonts.measure(text, options)
    _warn(substitutions, stacklevel=3)
    return TextSize(*size)


def add(
    scene: _native.Scene,
    text: str | Sequence[str],
    position: ArrayLike,
    color: Colors,
    background: Colors | None,
    placement: tuple[Anchor, float, float],
    font: FontOptions,
) -> None:
    """Do the work of `Scene.text`. `placement` is its anchor, rotation and padding."""
    given = floats(position, "position")
    positions = points_of(given[None] if given.shape == (2,) else given, "position")
    texts = [text] * len(positions) if isinstance(text, str) else list(text)
    if len(texts) != len(positions):
        raise ArgumentError(f"there are {len(texts)} labels and {len(positions)} positions")
    colors = native_colors(color, "color"), None if background is None else native_colors(background, "background")
    fonts, options = _native_font(**font)
    _warn(fonts.add_labels(scene, texts, positions, colors, placement, options), stacklevel=4)


def _native_font(
    *,
    size: float = 16,
    font: Font = "sans-serif",
    weight: float | WeightName = "normal",
    italic: bool = False,
    line_spacing: float | None = None,
) -> tuple[_native.Fonts, dict[str, Any]]:
    file, families = None, []
    if isinstance(font, os.PathLike) or (isinstance(font, str) and font.lower().endswith(_FONT_EXTENSIONS)):
        file = os.path.abspath(font)
    else:
        families = [font] if isinstance(font, str) else list(font)
    return _fonts(file), {
        "families": families,
        "size": size,
        "weight": _WEIGHTS[choice("weight", weight, WeightName)] if isinstance(weight, str) else weight,
        "italic": bool(italic),
        "line_spacing": line_spacing,
    }


@functools.lru_cache(maxsize=32)
def _fonts(file: str | None) -> _native.Fonts:
    return _native.Fonts(file)


def _warn(messages: Sequence[str], stacklevel: int) -> None:
    for message in messages:
        warnings.warn(message, stacklevel=stacklevel)
