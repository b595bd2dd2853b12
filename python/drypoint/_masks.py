"""Polygons to masks, labels and run lengths."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _arguments, _native, _polygons
from ._arguments import Window, choice
from ._device import Device, Output, Tensor
from ._errors import ArgumentError
from ._layout import Binary, FillRule, GridOptions, Layout, lay_out, sized, warn

Mode: TypeAlias = Literal["stack", "union", "labels"]
Merge: TypeAlias = Literal["replace", "add"]

_COVERAGE_TYPES = frozenset(map(np.dtype, (np.float32, np.uint8, np.bool_)))
# From this size, the allocator takes new pages, which are zeros already. Below it, zeros cost a pass over the array.
_FRESH_BYTES = 32 << 20


class MaskOptions(GridOptions, total=False):
    """The keywords of `masks` that do not set the type of its result."""

    mode: Mode
    dtype: DTypeLike | None
    values: ArrayLike | str | None
    classes: Sequence[str]
    background: float | None
    merge: Merge
    into: NDArray[Any] | None
    device: Device | str | None


@overload
def masks(
    polygons: Any,
    width: int | None = None,
    height: int | None = None,
    *,
    as_tensor: Literal[False] = False,
    **options: Unpack[MaskOptions],
) -> NDArray[Any]: ...
@overload
def masks(
    polygons: Any,
    width: int | None = None,
    height: int | None = None,
    *,
    as_tensor: Literal[True],
    **options: Unpack[MaskOptions],
) -> Tensor: ...
@overload
def masks(
    polygons: Any, width: int | None = None, height: int | None = None, *, out: Any, **options: Unpack[MaskOptions]
) -> Any: ...
def masks(
    polygons: Any,
    width: int | None = None,
    height: int | None = None,
    *,
    mode: Mode = "stack",
    dtype: DTypeLike | None = None,
    binary: Binary | None = None,
    like: Any = None,
    bounds: ArrayLike | None = None,
    transform: Any = None,
    boxes: ArrayLike | None = None,
    geographic: bool | None = None,
    window: Window | None = None,
    values: ArrayLike | str | None = None,
    classes: Sequence[str] = (),
    background: float | None = None,
    merge: Merge = "replace",
    into: NDArray[Any] | None = None,
    fill_rule: FillRule = "evenodd",
    out: Any = None,
    as_tensor: bool = False,
    device: Device | str | None = None,
    threads: int | None = None,
) -> Any:
    """Turn polygons into masks, exact to 0.001 of a pixel's area.

    Unless `like`, `bounds`, `transform` or `boxes` is given, pixel (x, y) is the square from (x, y) to (x + 1, y + 1),
    and the image of a COCO, LabelMe or YOLO file is stretched over the grid.

    Args:
        polygons: Anything that `Polygons` takes.
        width: The width in pixels. By default, those of `like`, of `into` or of the annotations' image.
        height: The height in pixels.
        mode: `"stack"` gives a mask for each item, (N, H, W). `"union"` gives one of them all, (H, W). `"labels"`
            gives each pixel the value of the last item that has it, (H, W).
        dtype: `float32` (the default; full coverage is 1), `uint8` (255) or `bool`. Labels may have any numeric type:
            by default that of `values`, or `int32`, or `float64` if the background is NaN or a fraction.
        binary: Give 0 or 1 by the pixel's `"centre"`, by any `"touch"`, or where coverage reaches this threshold.
            For labels and `bool` it is `"centre"` by default. Only the first two show lines and points.
        like: A rasterio dataset or an xarray array, whose grid to use. A frame in another reference system is refused.
        bounds: The (x0, y0, x1, y1) that the grid covers, north up: row 0 is at y1.
        transform: The map from (column, row) to coordinates, as rasterio's `Affine` or a 2 x 3 or 3 x 3 matrix.
            If the grid does not rotate, the first six numbers of an `Affine` will do.
        boxes: An (x0, y0, x1, y1) for each item, which is stretched over the grid: row 0 is at y0.
        geographic: Whether x is a longitude in degrees, which wraps round the globe. By default, what `like` says.
        window: The (x, y, width, height) of the only part of the grid to make.
        values: For `"labels"`, a number for each item, or the name of a column or a property. An item whose value is
            `None` is left out. By default they are those of (item, value) pairs, or else the index plus one.
        classes: The names that the values have, which become the labels 1, 2 and so on.
        background: The label of pixels that no item has. By default it is 0, which no item may then have.
        merge: With `"add"`, a pixel gets the sum of its items' labels; with no values, their number.
        into: A NumPy array to burn labels into and return. Its other pixels stay as they are.
        fill_rule: What is inside a ring that crosses itself.
        out: An array or a tensor (NumPy, PyTorch, CuPy, `Tensor`) to fill and return.
        as_tensor: Return a `Tensor` on the device, not a NumPy array.
        device: Where to draw. By default, where the result is stored; for a NumPy array, `DRYPOINT_DEVICE` or the CPU.
        threads: The most CPU threads to use. By default, or with 0, all.

    Raises:
        GeometryError: An item is at fault. Its `index` says which.
    """
    if into is not None:
        if not isinstance(into, np.ndarray) or into.ndim != 2 or out is not None or background is not None:
            raise ArgumentError("into must be a NumPy array of shape (H, W), and cannot have out or a background")
        if width is None and height is None and like is None:
            height, width = into.shape
    output = Output(out if into is None else into, as_tensor, device)
    request = Request.of(
        polygons,
        width,
        height,
        mode=mode,
        dtype=output.dtype if dtype is None else dtype,
        values=values,
        classes=classes,
        background=background,
        merge=merge,
        keeps_image=into is not None,
        like=like,
        bounds=bounds,
        transform=transform,
        boxes=boxes,
        geographic=geographic,
        window=window,
        binary=binary,
        fill_rule=fill_rule,
        threads=threads,
    )
    job, labels = request.start()
    warn(job.warnings() + (labels.warnings() if labels else []))
    return request.finish(job, labels, output, is_new=out is None)


def run_lengths(
    polygons: Any,
    width: int | None = None,
    height: int | None = None,
    *,
    as_text: bool = False,
    **options: Unpack[GridOptions],
) -> list[dict[str, Any]]:
    """Turn each item into COCO's compressed run lengths, with no dense mask in between.

    The masks are those of `masks` with `dtype=bool`. Each is `{"size": [height, width], "counts": bytes}`, as
    `pycocotools.mask.encode` gives it.

    Args:
        polygons: Anything that `Polygons` takes.
        width: The width in pixels. By default, each annotation of a COCO or LabelMe file has its own image's.
        height: The height in pixels.
        as_text: Give the counts as `str`, which JSON can hold.
        options: The keywords of `masks` that place the polygons, and `binary`, `fill_rule` and `threads`.
    """
    source = _polygons.read(polygons)
    layout = lay_out(source, width, height, **options)
    if layout.window:
        raise ArgumentError("window does not apply to run lengths")
    encoded, warnings = _native.run_lengths(source.native, layout, as_text)
    warn(warnings)
    return encoded


@dataclass(frozen=True, eq=False)
class Labelling:
    """What becomes of items in an image of labels, as the native module takes it."""

    values: list[Any] | None
    dtype: str | None
    value_dtype: str | None
    background: float | None
    keeps_image: bool
    adds: bool
    classes: Sequence[str]


def _listed(values: Any, count: int) -> tuple[list[Any], np.dtype[Any] | None]:
    """The values as Python's objects, and their type if it is numeric."""
    array = values if np.ma.isMaskedArray(values) else _arguments.host_array(values)
    if array.shape != (count,):
        raise ArgumentError(f"values must be one for each of the {count} items, not of shape {array.shape}")
    # A list is kept as it is, since NumPy would round its integers if one value were a float.
    listed = values if isinstance(values, list) else array.tolist()
    return listed, array.dtype if array.dtype.kind in "biuf" else None


@dataclass(frozen=True, eq=False)
class Request:
    """The checked arguments of `masks`. It can be pickled, and cut into chunks."""

    polygons: _native.Polygons
    layout: Layout
    mode: str
    # Labels have a `labelling`, and other masks a `dtype`.
    labelling: Labelling | None
    dtype: np.dtype[Any] | None

    @staticmethod
    def of(
        polygons: Any,
        width: int | None,
        height: int | None,
        *,
        mode: Mode = "stack",
        dtype: DTypeLike | None = None,
        values: Any = None,
        classes: Sequence[str] = (),
        background: float | None = None,
        merge: Merge = "replace",
        keeps_image: bool = False,
        **grid: Unpack[GridOptions],
    ) -> "Request":
        is_labels, adds = choice("mode", mode, Mode) == "labels", choice("merge", merge, Merge) == "add"
        if not is_labels and (values is not None or len(classes) or background or adds or keeps_image):
            raise ArgumentError('values, classes, background, merge and into need mode="labels"')
        source = _polygons.read(polygons, values if isinstance(values, str) else None)
        layout = sized(lay_out(source, width, height, **grid), source)
        coverage = None if is_labels else np.dtype(np.float32 if dtype is None else dtype)
        if layout.binary is None and (coverage is None or coverage.kind == "b"):
            layout = replace(layout, binary="centre")
        if coverage is None:
            values = source.values if values is None or isinstance(values, str) else values
            listed, own_type = (None, None) if values is None else _listed(values, len(source.native))
            name = None if dtype is None else np.dtype(dtype).name
            own_name = None if own_type is None or name or len(classes) else own_type.name
            labelling = Labelling(listed, name, own_name, background, keeps_image, adds, list(map(str, classes)))
            return Request(source.native, layout, mode, labelling, None)
        if coverage not in _COVERAGE_TYPES:
            raise ArgumentError(f"the dtype of coverage must be float32, uint8 or bool, not {coverage}")
        return Request(source.native, layout, mode, None, coverage)

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.polygons), *self.layout.plane) if self.mode == "stack" else self.layout.plane

    def start(self) -> tuple[_native.MaskJob, _native.Labels | None]:
        """Make the checks that the native module holds."""
        job = _native.MaskJob(self.polygons, self.layout, self.mode != "stack")
        return job, None if self.labelling is None else _native.Labels(len(self.polygons), self.labelling)

    def finish(self, job: _native.MaskJob, labels: _native.Labels | None, output: Output, is_new: bool) -> Any:
        """Make the masks. `is_new` says that the caller gave no array to fill."""
        shape, is_stack = self.shape, self.mode == "stack"
        if labels and self.labelling:
            dtype = np.dtype(labels.dtype)
            image = output.existing(shape, dtype) if self.labelling.keeps_image else output.host(shape, dtype, fill=0)
            job.burn(labels, image, output.engine)
            return output.finish(image)
        assert self.dtype is not None
        if output.engine and output.is_tensor:
            return output.finish(job.cover_on_device(is_stack, self.dtype.itemsize, output.engine), self.dtype)
        if is_stack and (not is_new or math.prod(shape) * self.dtype.itemsize < _FRESH_BYTES):
            result = output.host(shape, self.dtype)
            job.overwrite(result, output.engine)
        else:
            result = output.host(shape, self.dtype, fill=0)
            job.cover(is_stack, result, output.engine)
        return output.finish(result)
