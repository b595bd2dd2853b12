"""Images and masks of any size, as chunked Dask arrays. It needs `drypoint[dask]`.

Each chunk is drawn separately by the worker that computes it, on one thread unless `threads` says otherwise. The
scene or the polygons are copied when the array is made, and are sent to each worker once.
"""

import copy
from dataclasses import replace
from typing import Any, Unpack

import dask
import dask.array
import numpy as np
from numpy.typing import NDArray

from . import _draw, _native
from ._device import Output
from ._draw import DrawOptions
from ._errors import ArgumentError, GeometryError
from ._layout import warn
from ._look import Look, native_look
from ._masks import MaskOptions, Request
from ._scene import Scene
from ._svg import Svg

__all__ = ["draw", "masks"]


def draw(source: Scene | Svg, *, chunks: Any = 2048, **options: Unpack[DrawOptions]) -> Any:
    """As `drypoint.draw`, but lazily, as a `dask.array.Array` of shape (H, W, 4).

    Args:
        source: A `Scene`, or the text, bytes or path of an SVG file.
        chunks: The height and width of a chunk, in any form that Dask takes.
        options: The keywords of `drypoint.draw`, but for `window`: slice the array instead.
    """
    keywords = _for_chunks(options)
    own_source = copy.deepcopy(source) if isinstance(source, Scene) else source
    scene = _draw.scene_of(own_source, keywords, options.get("threads"), options.get("timeout"))
    look = {name: value for name, value in keywords.items() if name in Look.__optional_keys__}
    whole = _native.Frame(scene._native, native_look(**look), None, True)
    width, height = whole.width, whole.height
    dtype = _draw.draw(scene, **{**keywords, "window": (0, 0, 1, 1), "device": "cpu"}).dtype
    plane = dask.array.core.normalize_chunks(chunks, (height, width), dtype=np.dtype((np.void, 4 * dtype.itemsize)))
    return _blocks(_draw_chunk, (scene, keywords), (*plane, (4,)), dtype)


def masks(
    polygons: Any,
    width: int | None = None,
    height: int | None = None,
    *,
    chunks: Any = "auto",
    **options: Unpack[MaskOptions],
) -> Any:
    """As `drypoint.masks`, but lazily, as a `dask.array.Array`.

    Args:
        polygons: Anything that `Polygons` takes.
        width: The width in pixels.
        height: The height in pixels.
        chunks: The shape of a chunk, in any form that Dask takes. A stack has three axes.
        options: The keywords of `drypoint.masks`, but for `window`: slice the array instead.
    """
    like = options.pop("like", None)
    keywords = _for_chunks(options)
    device = keywords.pop("device", None)
    request = Request.of(polygons, width, height, like=like, **keywords)
    job, labels = request.start()
    warn(job.warnings() + (labels.warnings() if labels else []))
    dtype = np.dtype(labels.dtype if labels else request.dtype)
    blocks = dask.array.core.normalize_chunks(chunks, request.shape, dtype=dtype)
    return _blocks(_mask_chunk, (request, device), blocks, dtype)


def _for_chunks(options: DrawOptions | MaskOptions) -> dict[str, Any]:
    if refused := options.keys() & {"window", "out", "into", "as_tensor"}:
        raise ArgumentError(f"{min(refused)} does not apply to a Dask array")
    return {"threads": 1, **copy.deepcopy(options)}


class _Job:
    """Hides a job's parts from Dask, which would otherwise search and hash them."""

    def __init__(self, parts: tuple[Any, ...]) -> None:
        self.parts = parts


def _blocks(function: Any, parts: tuple[Any, ...], chunks: Any, dtype: np.dtype[Any]) -> Any:
    job = dask.delayed(_Job(parts), traverse=False, pure=False)
    meta = np.empty((0,) * len(chunks), dtype)
    return dask.array.map_blocks(function, job, chunks=chunks, dtype=dtype, meta=meta)


def _draw_chunk(job: _Job, block_info: Any = None) -> NDArray[Any]:
    scene, keywords = job.parts
    (top, bottom), (left, right), _ = block_info[None]["array-location"]
    return np.asarray(_draw.draw(scene, window=(left, top, right - left, bottom - top), **keywords))


def _mask_chunk(job: _Job, block_info: Any = None) -> NDArray[Any]:
    request, device = job.parts
    *items, rows, columns = (slice(*ends) for ends in block_info[None]["array-location"])
    chosen = items[0] if items else slice(0, None)
    request = replace(request, layout=request.layout.part(rows, columns))
    if items:
        polygons = request.polygons.select(range(chosen.start, chosen.stop))
        boxes = None if request.layout.boxes is None else request.layout.boxes[chosen]
        request = replace(request, polygons=polygons, layout=replace(request.layout, boxes=boxes))
    try:
        return np.asarray(request.finish(*request.start(), Output(None, False, device), is_new=True))
    except GeometryError as error:
        if error.index is None:
            raise
        raise GeometryError(str(error).replace(str(error.index), str(chosen.start + error.index), 1)) from None
