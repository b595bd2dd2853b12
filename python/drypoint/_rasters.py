"""Rasters for zonal statistics: NumPy, masked, xarray and Dask arrays, and rasterio datasets."""

import importlib
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _like, _native
from ._arguments import dense, host_array, view
from ._errors import ArgumentError
from ._layout import Layout

# Names of statistics, and the shares of quantiles.
Wanted: TypeAlias = Sequence[str | float]
# A flat array of (statistics, bands, zones), and each class with a flat array of its shares.
Columns: TypeAlias = tuple[_native.Memory, list[tuple[float, _native.Memory]]]

# A dataset is read about this many values at a time.
_READ_VALUES = 1 << 24
# How many chunks' summaries one task of Dask merges.
_FAN_IN = 16


@dataclass(frozen=True, eq=False)
class Block:
    """Part of a raster in memory, as the native module takes it."""

    cells: NDArray[Any]
    dtype: str
    bands: int
    nodata: list[Any]
    mask: NDArray[np.bool_] | None
    weights: NDArray[Any] | None

    @staticmethod
    def of(array: Any, nodata: list[Any], weights: Any) -> "Block":
        cells = np.ma.getdata(array)
        if cells.dtype.kind not in "biufO":
            raise ArgumentError(f"a raster must hold real numbers, not {cells.dtype}")
        is_native = cells.dtype.kind != "O" and cells.dtype.itemsize <= 8
        cells = dense(cells, cells.dtype.newbyteorder("=") if is_native else np.float64)
        mask = None if np.ma.getmask(array) is np.ma.nomask else dense(np.ma.getmaskarray(array), np.bool_)
        if weights is not None:
            dtype = np.float32 if weights.dtype == np.float32 else np.float64
            weights = dense(np.ma.filled(weights.astype(dtype, copy=False), np.nan), dtype)
        return Block(cells, cells.dtype.name, math.prod(cells.shape[:-2]), nodata, mask, weights)


@dataclass(frozen=True, eq=False)
class Zones:
    """Polygons on a grid.

    Attributes:
        crs: The polygons' reference system, if it is known.
        is_located: Whether the grid came from a raster, so that another raster's coordinates must agree with it.
    """

    polygons: _native.Polygons
    layout: Layout
    crs: Any
    is_located: bool

    def job(self, rows: slice | None = None, columns: slice | None = None) -> _native.MaskJob:
        layout = self.layout.part(rows, columns) if rows and columns else self.layout
        return _native.MaskJob(self.polygons, layout, False)

    def tabulate(self, raster: Any, wanted: Wanted, nodata: list[Any], weights: Any) -> tuple[tuple[int, ...], Columns]:
        """The raster's leading axes, and its statistics."""
        if _like.is_labelled(raster) and _like.is_labelled(weights):
            absent = set(raster.dims) - set(weights.dims) - set(_like.spatial_dimensions(raster))
            weights = weights.broadcast_like(raster.isel(dict.fromkeys(absent, 0), drop=True))
        if _like.is_dataset(raster) and not any(self._flips(raster)):
            shape = raster.shape if raster.count == 1 else (raster.count, *raster.shape)
            self._check_shape(shape)
            return shape[:-2], self._by_windows(raster, wanted, nodata, self._weights(weights, shape))
        array = self._oriented(raster)
        self._check_shape(array.shape)
        weights = self._weights(weights, array.shape)
        if _is_dask(array) or _is_dask(weights):
            return array.shape[:-2], self._by_chunks(array, wanted, nodata, weights)
        return array.shape[:-2], self.job().zonal(Block.of(array, nodata, weights), wanted)

    def _check_shape(self, shape: tuple[int, ...]) -> None:
        if shape[-2:] != self.layout.plane:
            raise ArgumentError(f"the raster's shape must end in {self.layout.plane}, but is {shape}")

    def _weights(self, weights: Any, shape: tuple[int, ...]) -> Any:
        """Weights of the shape of one band, or of the whole raster."""
        if weights is None:
            return None
        array = self._oriented(weights)
        for value in _like.nodata(weights):
            array = np.where(array == value, np.nan, array)
        if np.ma.isMaskedArray(array):
            array = np.ma.filled(array.astype(np.float64), np.nan)
        try:
            return np.broadcast_to(array, shape if array.ndim > 2 else shape[-2:])
        except ValueError:
            raise ArgumentError(f"weights of shape {array.shape} do not broadcast to the raster's {shape}") from None

    def _oriented(self, raster: Any) -> Any:
        """A NumPy, masked or Dask array whose last two axes are the grid's rows and columns."""
        if _like.is_dataset(raster):
            array = raster.read(1 if raster.count == 1 else None, masked=True)
        elif _like.is_labelled(raster):
            if hasattr(raster, "data_vars"):
                raise ArgumentError("the raster is an xarray Dataset: pass one of its variables")
            array = raster.transpose(..., *_like.spatial_dimensions(raster)).data
        else:
            return raster if _is_dask(raster) or np.ma.isMaskedArray(raster) else host_array(raster)
        row_step, column_step = (-1 if is_flipped else 1 for is_flipped in self._flips(raster))
        return array[..., ::row_step, ::column_step]

    def _flips(self, raster: Any) -> tuple[bool, bool]:
        """Whether a raster's coordinates say that its rows, and its columns, run against the grid's."""
        try:
            grid = _like.describe(raster)
        except ArgumentError:
            if self.is_located:
                raise
            return False, False
        _like.check_crs(self.crs, grid)
        own = _matrix(self.layout)
        if own is None or grid.transform is None or grid.size != self.layout.area[2:]:
            return False, False
        left, top, width, height = self.layout.area
        corners = np.array([[0, width, 0], [0, 0, height], [1, 1, 1]])
        # Where three corners of the raster lie, in the pixels of the zones.
        found = np.linalg.solve(own, np.reshape(grid.transform, (3, 3)) @ corners)[:2] - [[left], [top]]
        for flips in itertools.product((False, True), repeat=2):
            expected = np.where([[flips[1]], [flips[0]]], [[width], [height]] - corners[:2], corners[:2])
            if np.abs(found - expected).max() <= 4 * _like.SLACK:
                return flips[0], flips[1]
        if self.is_located:
            raise ArgumentError("the raster's coordinates are not those of the zones' grid")
        return False, False

    def _by_windows(self, dataset: Any, wanted: Wanted, nodata: list[Any], weights: Any) -> Columns:
        """Read a dataset some rows at a time, and only where there are zones."""
        extents = view(self.job().extents())
        block_rows = dataset.block_shapes[0][0]
        step = max(1, _READ_VALUES // (dataset.width * dataset.count * block_rows)) * block_rows
        parts: list[_native.Summaries] = []
        for top in range(0, dataset.height, step):
            near = extents[(extents[:, 1] < top + step) & (extents[:, 3] > top)]
            if len(near):
                (left, first), (right, end) = near[:, :2].min(0).tolist(), near[:, 2:].max(0).tolist()
                rows, columns = slice(max(top, first), min(top + step, end)), slice(left, right)
                # The mask that rasterio makes from nodata is left out, so that the caller's nodata replaces it.
                has_mask = any(
                    {"per_dataset", "alpha"} & {it.name for it in flags} for flags in dataset.mask_flag_enums
                )
                cells = dataset.read(window=((rows.start, rows.stop), (left, right)), masked=has_mask)
                own_weights = None if weights is None else np.asarray(weights[..., rows, columns])
                parts.append(_summarise(self, rows, columns, wanted, nodata, cells, own_weights))
        whole = _native.Summaries.merge(parts), range(dataset.count)
        return _native.Summaries.tabulate([whole], wanted, len(self.polygons), dataset.count)

    def _by_chunks(self, array: Any, wanted: Wanted, nodata: list[Any], weights: Any) -> Columns:
        """Summarise each chunk that has zones where it is computed, and merge the summaries in a tree."""
        dask, dask_array = importlib.import_module("dask"), importlib.import_module("dask.array")
        array = dask_array.asanyarray(array)
        if weights is not None:
            weights = dask_array.asarray(weights).rechunk(array.chunks[-weights.ndim :]).to_delayed()
        zones, chunks = dask.delayed(self, traverse=False, pure=False), array.to_delayed()
        *leading, all_rows, all_columns = map(_slices, array.chunks)
        extents = view(self.job().extents())
        places = [
            ((row, column), rows, columns)
            for (row, rows), (column, columns) in itertools.product(all_rows, all_columns)
            if ((extents[:, :2] < (columns.stop, rows.stop)) & (extents[:, 2:] > (columns.start, rows.start)))
            .all(1)
            .any()
        ]
        band_numbers = np.arange(math.prod(array.shape[:-2])).reshape(array.shape[:-2])
        merged, bands = [], []
        for group in itertools.product(*leading):
            parts = []
            for place, rows, columns in places:
                index = *(number for number, _ in group), *place
                own_weights = None if weights is None else weights[index[-weights.ndim :]]
                parts.append(dask.delayed(_summarise)(zones, rows, columns, wanted, nodata, chunks[index], own_weights))
            while len(parts) != 1:
                starts = range(0, max(len(parts), 1), _FAN_IN)
                parts = [dask.delayed(_merge)(parts[start : start + _FAN_IN]) for start in starts]
            merged.append(parts[0])
            bands.append(np.ravel(band_numbers[tuple(span for _, span in group)]).tolist())
        parts = list(zip(dask.compute(*merged), bands, strict=True))
        return _native.Summaries.tabulate(parts, wanted, len(self.polygons), band_numbers.size)


def _is_dask(array: Any) -> bool:
    return hasattr(array, "__dask_graph__") and hasattr(array, "to_delayed")


def _slices(sizes: Sequence[int]) -> list[tuple[int, slice]]:
    """The index and the extent of each chunk along an axis that is not empty."""
    ends = itertools.accumulate(sizes)
    return [(index, slice(end - size, end)) for index, (size, end) in enumerate(zip(sizes, ends, strict=True)) if size]


def _matrix(layout: Layout) -> NDArray[np.float64] | None:
    """The map from the pixels of the whole grid to coordinates, if it has one."""
    if layout.bounds and layout.size:
        (x0, y0, x1, y1), (width, height) = layout.bounds, layout.size
        return np.array([[(x1 - x0) / width, 0, x0], [0, (y0 - y1) / height, y1], [0, 0, 1]])
    return np.reshape([*layout.transform[:6], 0, 0, 1], (3, 3)) if layout.transform else None


def _summarise(
    zones: Zones, rows: slice, columns: slice, wanted: Wanted, nodata: list[Any], cells: Any, weights: Any
) -> _native.Summaries:
    return zones.job(rows, columns).summarise(Block.of(cells, nodata, weights), wanted)


def _merge(parts: list[_native.Summaries]) -> _native.Summaries:
    """Dask can name and pickle this, unlike the native method."""
    return _native.Summaries.merge(parts)
