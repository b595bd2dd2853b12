"""Zonal statistics, and the cells that each item covers."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _like, _polygons
from ._arguments import view
from ._errors import ArgumentError
from ._layout import GridOptions, lay_out, sized, warn
from ._rasters import Wanted, Zones


class RasterOptions(TypedDict, total=False):
    """The keywords of every statistic: see `SparseMasks.statistics`."""

    nodata: float | Sequence[float] | None
    weights: Any


class SparseMasks:
    """Polygons as zones of a grid: statistics of rasters under them, and the cells that each covers.

    A statistic takes a raster of shape (..., H, W), and gives an array of shape (..., N). Each cell is weighted by the
    share of it that the zone covers. A zone in which no cell has a value has a count and a sum of 0, and else NaN.
    Statistics list no cells. The lists are made when they are first used, in the layout of a compressed sparse row
    matrix of shape (N, H * W).

    Attributes:
        shape: The (N, H, W) of the stack that it stands for.
    """

    def __init__(self, zones: Zones, nodata: list[Any]) -> None:
        self._zones = zones
        self._nodata = nodata
        self.shape: tuple[int, int, int] = (len(zones.polygons), *zones.layout.plane)

    def __repr__(self) -> str:
        return f"<SparseMasks: {self.shape[0]} zones on {self.shape[2]} x {self.shape[1]} cells>"

    @cached_property
    def _lists(self) -> list[NDArray[Any]]:
        return [view(memory) for memory in self._zones.job().sparse()]

    @property
    def offsets(self) -> NDArray[np.int64]:
        """The cells of item `i` are those from `offsets[i]` to `offsets[i + 1]`."""
        return self._lists[0]

    @property
    def cells(self) -> NDArray[np.int64]:
        """Each cell's `row * width + column`, rising within an item."""
        return self._lists[1]

    @property
    def coverage(self) -> NDArray[np.float32]:
        """How much of each cell is covered, above 0."""
        return self._lists[2]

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

    def statistics(
        self, raster: Any, names: Wanted, *, nodata: float | Sequence[float] | None = None, weights: Any = None
    ) -> dict[str | float, Any]:
        """Several statistics in one pass over the raster, by their names.

        Args:
            raster: A NumPy, masked, xarray or Dask array, or an open rasterio dataset. Cells that are NaN or masked
                are left out. Dask's chunks and a dataset's rows are read a few at a time, and only where zones lie.
            names: Any of `"count"`, `"sum"`, `"mean"`, `"min"`, `"max"`, `"std"`, `"median"`, `"majority"` and
                `"fractions"`, and numbers from 0 to 1 for quantiles.
            nodata: One or more values that are left out too. By default, those that the raster states, or else `like`.
            weights: What to multiply each cell's coverage by, such as its area or its population. It is broadcast to
                the raster. A cell whose weight is 0 or NaN is left out.
        """
        names = [names] if isinstance(names, str) else list(names)
        if nodata is None:
            # An array that has been decoded states no nodata, and has NaN in its place.
            left_out = _like.nodata(raster) if _like.is_dataset(raster) or _like.is_labelled(raster) else self._nodata
        else:
            left_out = np.ravel(nodata).tolist()
        leading, (values, fractions) = self._zones.tabulate(raster, names, left_out, weights)
        shape = *leading, self.shape[0]
        found: dict[str | float, Any] = dict(zip(names, view(values).reshape(len(names), *shape), strict=True))
        if "fractions" in found:
            named = {int(value) if value.is_integer() else value: shares for value, shares in fractions}
            found["fractions"] = {value: view(shares).reshape(shape) for value, shares in named.items()}
        return found

    def count(self, raster: Any = None, **options: Unpack[RasterOptions]) -> NDArray[np.float64]:
        """The total weight of the cells that have a value: with no weights, their covered area in cells."""
        return self._one("count", raster, options) if raster is not None else self.sum(**options)

    def sum(self, raster: Any = None, **options: Unpack[RasterOptions]) -> NDArray[np.float64]:
        """The sum of each value times its weight. With no raster, each zone's area in cells."""
        if raster is not None:
            return self._one("sum", raster, options)
        if options.get("weights") is not None:
            raise ArgumentError("weights need a raster: to add them up, pass them as the raster")
        return view(self._zones.job().areas())

    def mean(self, raster: Any, **options: Unpack[RasterOptions]) -> NDArray[np.float64]:
        """The weighted mean."""
        return self._one("mean", raster, options)

    def min(self, raster: Any, **options: Unpack[RasterOptions]) -> NDArray[np.float64]:
        """The least value of any cell that the zone covers some of."""
        return self._one("min", raster, options)

    def max(self, raster: Any, **options: Unpack[RasterOptions]) -> NDArray[np.float64]:
        """The greatest value of any cell that the zone covers some of."""
        return self._one("max", raster, options)

    def std(self, raster: Any, **options: Unpack[RasterOptions]) -> NDArray[np.float64]:
        """The weighted standard deviation of the population."""
        return self._one("std", raster, options)

    def quantile(self, raster: Any, q: ArrayLike, **options: Unpack[RasterOptions]) -> NDArray[np.float64]:
        """The least value that has at least the share `q` of the weight at or below it: NumPy's `inverted_cdf`.

        If `q` is an array, its axes come first in the result.
        """
        shares = np.asarray(q, np.float64)
        if not shares.size or not ((shares >= 0) & (shares <= 1)).all():
            raise ArgumentError(f"a quantile must be from 0 to 1, not {q!r}")
        found = self.statistics(raster, shares.ravel().tolist(), **options)
        stack = np.stack([found[share] for share in shares.ravel().tolist()])
        return stack.reshape(shares.shape + stack.shape[1:])

    def median(self, raster: Any, **options: Unpack[RasterOptions]) -> NDArray[np.float64]:
        """The quantile of one half."""
        return self._one("median", raster, options)

    def majority(self, raster: Any, **options: Unpack[RasterOptions]) -> NDArray[np.float64]:
        """The value with the most weight; the least one, if several tie."""
        return self._one("majority", raster, options)

    def fractions(self, raster: Any, **options: Unpack[RasterOptions]) -> dict[float, NDArray[np.float64]]:
        """For each value that lies under any zone, in rising order, its share of each zone's weight."""
        found: dict[float, NDArray[np.float64]] = self.statistics(raster, ["fractions"], **options)["fractions"]
        return found

    def _one(self, name: str, raster: Any, options: RasterOptions) -> NDArray[np.float64]:
        found: NDArray[np.float64] = self.statistics(raster, [name], **options)[name]
        return found


def sparse_masks(
    polygons: Any, width: int | None = None, height: int | None = None, **options: Unpack[GridOptions]
) -> SparseMasks:
    """Make polygons into zones of a grid of any size, for zonal statistics or for lists of the cells that they cover.

    Coverage is accurate relative to each zone, however small it is.

    Args:
        polygons: Anything that `Polygons` takes.
        width: Cells in a row. By default, those of `like`.
        height: The height in pixels.
        options: The keywords of `masks` that place the polygons, and `binary`, `fill_rule` and `threads`.
            `like` also gives the nodata of rasters that state none.
    """
    source, like = _polygons.read(polygons), options.get("like")
    zones = Zones(source.native, sized(lay_out(source, width, height, **options), source), source.crs, like is not None)
    warn(zones.job().warnings())
    return SparseMasks(zones, _like.nodata(like))
