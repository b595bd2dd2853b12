"""Polygons to masks."""

import math
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, TypedDict, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _arguments, _native
from ._arguments import Window, choice, dense
from ._device import Device, Output, Tensor
from ._errors import ArgumentError
from ._polygons import Polygons

Mode: TypeAlias = Literal["stack", "union", "labels"]
Binary: TypeAlias = Literal["centre", "center", "touch"] | float
FillRule: TypeAlias = Literal["evenodd", "nonzero"]

_COVERAGE_TYPES = frozenset(map(np.dtype, (np.float32, np.uint8, np.bool_)))
# From this size, the allocator takes new pages, which are zeros already. Below it, zeros cost a pass over the array.
_FRESH_BYTES = 32 << 20


class GridOptions(TypedDict, total=False):
    """The keywords that `masks` and `sparse_masks` share."""

    bounds: ArrayLike | None
    transform: Any
    boxes: ArrayLike | None
    window: Window | None
    binary: Binary | None
    fill_rule: FillRule
    threads: int | None


class MaskOptions(GridOptions, total=False):
    """The keywords of `masks` that do not settle the type of its result."""

    mode: Mode
    dtype: DTypeLike | None
    values: ArrayLike | None
    background: float
    device: Device | str | None


@overload
def masks(
    polygons: Any, width: int, height: int, *, as_tensor: Literal[False] = False, **options: Unpack[MaskOptions]
) -> NDArray[Any]: ...
@overload
def masks(
    polygons: Any, width: int, height: int, *, as_tensor: Literal[True], **options: Unpack[MaskOptions]
) -> Tensor: ...
@overload
def masks(polygons: Any, width: int, height: int, *, out: Any, **options: Unpack[MaskOptions]) -> Any: ...
def masks(
    polygons: Any,
    width: int,
    height: int,
    *,
    mode: Mode = "stack",
    dtype: DTypeLike | None = None,
    binary: Binary | None = None,
    bounds: ArrayLike | None = None,
    transform: Any = None,
    boxes: ArrayLike | None = None,
    window: Window | None = None,
    values: ArrayLike | None = None,
    background: float = 0,
    fill_rule: FillRule = "evenodd",
    out: Any = None,
    as_tensor: bool = False,
    device: Device | str | None = None,
    threads: int | None = None,
) -> Any:
    """Turn polygons into masks, exact to 0.001 of a pixel's area.

    Unless `bounds`, `transform` or `boxes` is given, pixel (x, y) is the square from (x, y) to (x + 1, y + 1).

    Args:
        polygons: Anything that `Polygons` takes.
        width: Pixels in a row.
        height: Rows.
        mode: `"stack"` gives a mask for each item, (N, H, W). `"union"` gives one of them all, (H, W). `"labels"`
            gives each pixel the value of the last item that has it, (H, W).
        dtype: `float32` (the default; full coverage is 1), `uint8` (255) or `bool`. Labels may have any numeric type:
            by default that of `values`, or `int32`.
        binary: Give 0 or 1 by the pixel's `"centre"`, by any `"touch"`, or where coverage reaches this threshold.
            For labels and `bool` it is `"centre"` by default.
        bounds: The (x0, y0, x1, y1) that the grid covers, north up: row 0 is at y1.
        transform: The map from (column, row) to coordinates, as rasterio's `Affine` or its first six numbers.
        boxes: An (x0, y0, x1, y1) for each item, which is stretched over the grid: row 0 is at y0.
        window: The (x, y, width, height) of the only part of the grid to make.
        values: A number for each item, for `"labels"`. By default, its index plus one.
        background: The label of pixels that no item has.
        fill_rule: What is inside a ring that crosses itself.
        out: An array or a tensor (NumPy, PyTorch, CuPy, `Tensor`) to fill and return.
        as_tensor: Return a `Tensor` on the device, not a NumPy array.
        device: Where to draw. By default, where the result lies; for a NumPy array, `DRYPOINT_DEVICE` or the CPU.
        threads: The most CPU threads to use. By default, all.

    Raises:
        GeometryError: An item is at fault. Its `index` says which.
    """
    output = Output(out, as_tensor, device)
    batch = Polygons(polygons)
    dtype = output.dtype if dtype is None else np.dtype(dtype)
    if choice("mode", mode, Mode) == "labels":
        labels = label_values(len(batch), values, background, dtype)
        dtype = labels.dtype
    else:
        if values is not None or background != 0:
            raise ArgumentError('values and background need mode="labels"')
        dtype = coverage_type(dtype)
        binary = "centre" if binary is None and dtype.kind == "b" else binary
    job, plane = _job(batch, width, height, bounds, transform, boxes, window, binary, fill_rule, threads)
    shape = (len(batch), *plane) if mode == "stack" else plane
    if mode == "labels":
        image = output.host(shape, dtype, fill=labels[-1])
        job.label(labels[:-1], image, output.engine)
        return output.finish(image)
    if output.engine and output.is_tensor:
        return output.finish(job.cover_on_device(mode == "stack", dtype.itemsize, output.engine), dtype)
    if mode == "stack" and (out is not None or math.prod(shape) * dtype.itemsize < _FRESH_BYTES):
        result = output.host(shape, dtype)
        job.overwrite(result, output.engine)
    else:
        result = output.host(shape, dtype, fill=0)
        job.cover(mode == "stack", result, output.engine)
    return output.finish(result)


@dataclass(frozen=True, eq=False)
class SparseMasks:
    """The cells that each item covers, in the layout of a compressed sparse row matrix of shape (N, H * W).

    Attributes:
        offsets: The cells of item `i` are those from `offsets[i]` to `offsets[i + 1]`.
        cells: Each cell's `row * width + column`, rising within an item.
        coverage: How much of each cell is covered, above 0.
        shape: The (N, H, W) of the stack that it stands for.
    """

    offsets: NDArray[np.int64]
    cells: NDArray[np.int64]
    coverage: NDArray[np.float32]
    shape: tuple[int, int, int]

    @property
    def items(self) -> NDArray[np.intp]:
        """Each cell's item."""
        return np.repeat(np.arange(self.shape[0]), np.diff(self.offsets))

    @property
    def rows(self) -> NDArray[np.int64]:
        """Each cell's row."""
        return self.cells // self.shape[2]

    @property
    def columns(self) -> NDArray[np.int64]:
        """Each cell's column."""
        return self.cells % self.shape[2]

    def sum(self, raster: ArrayLike | None = None) -> NDArray[np.float64]:
        """For each item, the sum of an (H, W) raster weighted by coverage; with no raster, its area in pixels.

        Cells that are NaN or masked are left out.
        """
        return self._total(self.coverage if raster is None else self._weighted(raster))

    def mean(self, raster: ArrayLike) -> NDArray[np.float64]:
        """For each item, the mean of an (H, W) raster weighted by coverage. It is NaN where no cell has a value."""
        weighted = self._weighted(raster)
        with np.errstate(invalid="ignore"):
            return self._total(weighted) / self._total(self.coverage * ~np.isnan(weighted))

    def _weighted(self, raster: ArrayLike) -> NDArray[np.float64]:
        grid = np.asanyarray(raster)
        if grid.shape != self.shape[1:]:
            raise ArgumentError(f"the raster must have the shape {self.shape[1:]}, not {grid.shape}")
        values: NDArray[np.float64] = np.ma.filled(grid[self.rows, self.columns].astype(np.float64), np.nan)
        return values * self.coverage

    def _total(self, weights: NDArray[Any]) -> NDArray[np.float64]:
        return np.bincount(self.items, np.where(np.isnan(weights), 0, weights), self.shape[0]).astype(np.float64)


def sparse_masks(
    polygons: Any,
    width: int,
    height: int,
    *,
    binary: Binary | None = None,
    bounds: ArrayLike | None = None,
    transform: Any = None,
    boxes: ArrayLike | None = None,
    window: Window | None = None,
    fill_rule: FillRule = "evenodd",
    threads: int | None = None,
) -> SparseMasks:
    """As `masks`, but list only the cells that each item covers: for zonal statistics on grids of any size."""
    batch = Polygons(polygons)
    job, plane = _job(batch, width, height, bounds, transform, boxes, window, binary, fill_rule, threads)
    offsets, cells, coverage = map(_arguments.view, job.sparse())
    return SparseMasks(offsets, cells, coverage, (len(batch), *plane))


def coverage_type(dtype: DTypeLike | None) -> np.dtype[Any]:
    """The type of a stack or a union."""
    chosen = np.dtype(np.float32 if dtype is None else dtype)
    if chosen not in _COVERAGE_TYPES:
        raise ArgumentError(f"the dtype of coverage must be float32, uint8 or bool, not {chosen}")
    return chosen


def label_values(count: int, values: ArrayLike | None, background: float, dtype: DTypeLike | None) -> NDArray[Any]:
    """The label of each item, and then the background's. Its type may round a float, and change nothing else."""
    given = np.arange(1, count + 1, dtype=np.int32) if values is None else _arguments.host_array(values)
    if given.shape != (count,):
        raise ArgumentError(f"values must be one number for each of the {count} items, not of shape {given.shape}")
    chosen = np.dtype(given.dtype if dtype is None else dtype)
    if {given.dtype.kind, chosen.kind} - set("biuf") or chosen.itemsize > 8:
        raise ArgumentError(f"labels must be booleans, integers or floats of at most 64 bits, not {chosen}")
    parts = []
    for name, wanted in ("label", given), ("background", np.array([background])):
        with np.errstate(invalid="ignore", over="ignore"):
            stored = wanted.astype(chosen)
        is_rounded = chosen.kind == wanted.dtype.kind == "f"
        lost = np.isfinite(stored) != np.isfinite(wanted) if is_rounded else stored != wanted
        if lost.any():
            raise ArgumentError(f"the {name} {wanted[lost][0]} does not fit {chosen}")
        parts.append(stored)
    return np.concatenate(parts, dtype=chosen)


def _job(
    batch: Polygons,
    width: int,
    height: int,
    bounds: ArrayLike | None,
    transform: Any,
    boxes: ArrayLike | None,
    window: Window | None,
    binary: Binary | None,
    fill_rule: FillRule,
    threads: int | None,
) -> tuple[_native.MaskJob, tuple[int, int]]:
    """The job, and the height and width of its masks."""
    size = _arguments.count("width", width), _arguments.count("height", height)
    if (bounds is not None) + (transform is not None) + (boxes is not None) > 1:
        raise ArgumentError("give only one of bounds, transform and boxes")
    if isinstance(binary, bool):
        raise ArgumentError('binary must be "centre", "touch" or a threshold, not a bool')
    areas = None if boxes is None else dense(_arguments.host_array(boxes), np.float64)
    if areas is not None and areas.size and areas.shape[1:] != (4,):
        raise ArgumentError(f"boxes must have the shape (N, 4), not {areas.shape}")
    window = None if window is None else _arguments.window_of(window)
    placement = (
        None if bounds is None else _arguments.numbers("bounds", bounds, 4),
        None if transform is None else _arguments.numbers("transform", np.ravel(tuple(transform))[:6], 6),
        areas,
        window,
    )
    rule = None if binary is None else str(binary)
    is_even_odd = choice("fill_rule", fill_rule, FillRule) == "evenodd"
    job = _native.MaskJob(batch._native, size, placement, rule, is_even_odd, _arguments.thread_count(threads))
    return job, (size[1], size[0]) if window is None else (window[3], window[2])
