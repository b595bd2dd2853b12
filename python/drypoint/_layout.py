"""Where polygons lie on a grid, and how they become pixels."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal, Self, TypeAlias, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arguments, _like
from ._arguments import Window, choice
from ._errors import ArgumentError
from ._polygons import Source

Binary: TypeAlias = Literal["centre", "center", "touch"] | float
FillRule: TypeAlias = Literal["evenodd", "nonzero"]


class GridOptions(TypedDict, total=False):
    """The keywords that `masks`, `sparse_masks` and `run_lengths` share."""

    like: Any
    bounds: ArrayLike | None
    transform: Any
    boxes: ArrayLike | None
    geographic: bool | None
    window: Window | None
    binary: Binary | None
    fill_rule: FillRule
    threads: int | None


@dataclass(frozen=True, eq=False)
class Layout:
    """Checked `GridOptions`, as the native module takes them."""

    size: tuple[int, int] | None
    bounds: list[float] | None
    transform: list[float] | None
    boxes: NDArray[np.float64] | None
    window: Window | None
    is_geographic: bool
    binary: str | None
    is_even_odd: bool
    threads: int

    @property
    def area(self) -> Window:
        """The (x, y, width, height) of what is made."""
        if self.size is None:
            raise ArgumentError("width and height, or like, are needed")
        return self.window or (0, 0, *self.size)

    @property
    def plane(self) -> tuple[int, int]:
        """The height and the width of a mask."""
        return self.area[3], self.area[2]

    def part(self, rows: slice, columns: slice) -> Self:
        """The layout for some of what this one makes."""
        left, top, *_ = self.area
        width, height = columns.stop - columns.start, rows.stop - rows.start
        return replace(self, window=(left + columns.start, top + rows.start, width, height))


def lay_out(
    source: Source,
    width: int | None,
    height: int | None,
    *,
    like: Any = None,
    bounds: ArrayLike | None = None,
    transform: Any = None,
    boxes: ArrayLike | None = None,
    geographic: bool | None = None,
    window: Window | None = None,
    binary: Binary | None = None,
    fill_rule: FillRule = "evenodd",
    threads: int | None = None,
) -> Layout:
    if (like is not None) + (bounds is not None) + (transform is not None) + (boxes is not None) > 1:
        raise ArgumentError("give only one of like, bounds, transform and boxes")
    if (width is None) != (height is None):
        raise ArgumentError("give both width and height, or neither")
    if isinstance(binary, bool):
        raise ArgumentError('binary must be "centre", "touch" or a threshold, not a bool')
    size = None
    if width is not None and height is not None:
        size = _arguments.count("width", width), _arguments.count("height", height)
    if like is not None:
        grid = _like.describe(like)
        if size not in (None, grid.size):
            raise ArgumentError(f"the grid of like is {grid.size[0]} x {grid.size[1]}, not {width} x {height}")
        _like.check_crs(source.crs, grid)
        size, transform = grid.size, grid.transform
        geographic = grid.is_geographic if geographic is None else geographic
    if geographic and bounds is None and transform is None:
        raise ArgumentError("a geographic grid needs bounds or a transform")
    if size is None and (bounds is not None or transform is not None or boxes is not None):
        raise ArgumentError("width and height are needed")
    areas = None if boxes is None else np.array(_arguments.host_array(boxes), np.float64, order="C")
    if areas is not None and areas.size and areas.shape[1:] != (4,):
        raise ArgumentError(f"boxes must have the shape (N, 4), not {areas.shape}")
    return Layout(
        size,
        None if bounds is None else _arguments.numbers("bounds", bounds, 4),
        None if transform is None else _coefficients(transform),
        areas,
        None if window is None else _arguments.window_of(window),
        bool(geographic),
        None if binary is None else str(binary),
        choice("fill_rule", fill_rule, FillRule) == "evenodd",
        _arguments.thread_count(threads),
    )


def _coefficients(transform: Any) -> list[float]:
    """Nine numbers from an `Affine` or a matrix, or six bare ones, whose order the native module checks."""
    given = np.asarray(tuple(transform), np.float64)
    flat = np.append(given, (0, 0, 1)) if given.shape == (2, 3) else given.ravel()
    return _arguments.numbers("transform", flat, 9 if len(flat) > 6 else 6)


def sized(layout: Layout, source: Source) -> Layout:
    """The layout, with the size of the annotations' image if it has none of its own."""
    return layout if layout.size else replace(layout, size=source.native.image_size())


def warn(messages: Iterable[str]) -> None:
    """Warn at the line that called the caller."""
    for message in messages:
        warnings.warn(message, stacklevel=3)
