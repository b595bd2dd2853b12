"""Drawing into arrays and tensors."""

import time
from typing import Any, Literal, Unpack, overload

import numpy as np
from numpy.typing import DTypeLike

from . import _arguments, _native
from ._arguments import Window
from ._device import Device, Output, Tensor
from ._errors import ArgumentError
from ._look import Antialias, Fit, Look, native_look, one_size
from ._overlay import draw_over
from ._paint import Color
from ._picture import Picture
from ._scene import Scene
from ._svg import ReadOptions, Svg


class DrawOptions(Look, ReadOptions, total=False):
    """The keywords of `draw` that do not set the type of its result."""

    dtype: DTypeLike | None
    premultiplied: bool
    window: Window | None
    device: Device | str | None


@overload
def draw(source: Scene | Svg, *, as_tensor: Literal[False] = False, **options: Unpack[DrawOptions]) -> Picture: ...
@overload
def draw(source: Scene | Svg, *, as_tensor: Literal[True], **options: Unpack[DrawOptions]) -> Tensor: ...
@overload
def draw(source: Scene | Svg, *, out: Any, **options: Unpack[DrawOptions]) -> Any: ...
@overload
def draw(source: Scene | Svg, *, over: Any, **options: Unpack[DrawOptions]) -> Any: ...
def draw(
    source: Scene | Svg,
    *,
    width: int | None = None,
    height: int | None = None,
    zoom: float | None = None,
    fit: Fit = "contain",
    background: Color | None = None,
    antialias: Antialias = "area",
    dtype: DTypeLike | None = None,
    premultiplied: bool = False,
    window: Window | None = None,
    out: Any = None,
    over: Any = None,
    as_tensor: bool = False,
    device: Device | str | None = None,
    threads: int | None = None,
    timeout: float | None = None,
    **options: Any,
) -> Any:
    """Draw a scene or an SVG file as RGBA pixels of shape (H, W, 4).

    Args:
        source: A `Scene`, or the text, bytes or path of an SVG file.
        width: The width in pixels; with `height` or `zoom`, the greatest width.
        height: The height in pixels; with `width` or `zoom`, the greatest height.
        zoom: Pixels to a unit of the scene. With none of the three, it is 1.
        fit: With `width` and `height`: `"contain"` keeps the proportions, and fits in that size. The others give
            exactly that size: `"pad"` adds margins, `"cover"` crops, and `"stretch"` distorts.
        background: The background colour. By default, transparent.
        antialias: `"area"`, `"seamless"` (adjacent shapes show no seam) or `"none"`.
        dtype: `uint8` (the default) or `float32`, from 0 to 1.
        premultiplied: Leave the colours multiplied by alpha, as they are drawn.
        window: The (x, y, width, height) of the only part of the image to draw.
        out: An array or a tensor (NumPy, PyTorch, CuPy, `Tensor`) to fill and return.
        over: An image to draw over in place, and return: an RGB or RGBA array of `uint8` or `float32` with any
            strides, a tensor, or a Pillow image. It must have the size that is drawn. Other pixels are not changed.
        as_tensor: Return a `Tensor` on the device, not a `Picture`.
        device: Where to draw. By default, where the result is stored; for a NumPy array, `DRYPOINT_DEVICE` or the CPU.
        threads: The most CPU threads to use. By default, or with 0, all.
        timeout: Seconds after which to raise `TimeLimitError`.
        options: The keywords of `Scene.from_svg`, and the limits `max_pixels` (of a new array or tensor), `max_work`,
            `max_dashes`, `max_geometry_bytes`, `max_texture_bytes` and `max_layer_depth`.
    """
    started = time.monotonic()
    if over is not None and (out is not None or as_tensor or background is not None or dtype is not None):
        raise ArgumentError("over cannot be given with out, as_tensor, background or dtype")
    scene = scene_of(source, options, threads, timeout)._native
    look = one_size(native_look(width, height, zoom, fit, background, antialias, threads, timeout, **options))
    if timeout is not None:
        look["timeout"] -= time.monotonic() - started
    has_memory = out is not None or over is not None
    frame = _native.Frame(scene, look, None if window is None else _arguments.window_of(window), has_memory)
    if over is not None:
        draw_over(frame, scene, over, premultiplied, device)
        return over
    output = Output(out, as_tensor, device)
    chosen = pixel_type(output.dtype if dtype is None else dtype)
    if output.engine and output.is_tensor:
        return output.finish(frame.draw_on_device(scene, premultiplied, chosen.itemsize, output.engine))
    pixels = output.host((frame.height, frame.width, 4), chosen)
    frame.draw(scene, premultiplied, pixels, output.engine)
    return output.finish(pixels if out is not None else pixels.view(Picture))


def pixel_type(dtype: DTypeLike | None) -> np.dtype[Any]:
    """The type of an image."""
    chosen = np.dtype(np.uint8 if dtype is None else dtype)
    if chosen not in (np.uint8, np.float32):
        raise ArgumentError(f"the dtype of an image must be uint8 or float32, not {chosen}")
    return chosen


def scene_of(source: Scene | Svg, options: dict[str, Any], threads: int | None, timeout: float | None) -> Scene:
    """The scene that `source` is or holds. The keywords for reading it are taken out of `options`."""
    reading = {name: options.pop(name) for name in options.keys() & ReadOptions.__optional_keys__}
    if not isinstance(source, Scene):
        return Scene.from_svg(source, threads=threads, timeout=timeout, **reading)
    if reading:
        raise ArgumentError(f"{min(reading)} applies to reading an SVG file, and a Scene has been read already")
    return source
