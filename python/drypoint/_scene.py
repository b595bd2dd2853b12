"""Scenes, and drawing them."""

import functools
import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import resources
from typing import Any, Literal, Self, TypeAlias, TypedDict, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _arguments, _native
from ._arguments import FilePath, Window, choice, count, numbers, variant
from ._device import Device, Output, Tensor, default_name
from ._errors import ArgumentError, DrawError, SvgError
from ._kernel import Kernel
from ._masks import FillRule
from ._paint import Color, Paint, native_color, native_paint
from ._picture import Picture

Outline: TypeAlias = str | ArrayLike
"""SVG path data, or points of shape (K, 2)."""
Svg: TypeAlias = str | bytes | os.PathLike[str]
"""The text of an SVG file, its bytes or its path. A string is text if it holds a `<`."""
Antialias: TypeAlias = Literal["area", "seamless", "none"]
Strictness: TypeAlias = Literal["lenient", "normal", "strict"]
Cap: TypeAlias = Literal["butt", "square", "round"]
Join: TypeAlias = Literal["miter", "miter-clip", "round", "bevel"]
Blend: TypeAlias = Literal[
    "normal", "multiply", "screen", "overlay", "darken", "lighten", "color-dodge", "color-burn", "hard-light",
    "soft-light", "difference", "exclusion", "hue", "saturation", "color", "luminosity", "plus-lighter",
]  # fmt: skip

# The longest side at which a notebook shows a scene.
_PREVIEW_SIDE = 1024
# The default limits on a picture's pixels. A file is written in strips, where an array is held whole.
_ARRAY_PIXELS = 2**30
_FILE_PIXELS = 2**34


class Look(TypedDict, total=False):
    """The keywords of `draw` that settle the pixels."""

    width: int | None
    height: int | None
    zoom: float | None
    background: Color | None
    antialias: Antialias
    threads: int | None


class DrawOptions(Look, total=False):
    """The keywords of `draw` that do not settle the type of its result."""

    dtype: DTypeLike | None
    premultiplied: bool
    window: Window | None
    max_pixels: int
    device: Device | str | None


class Scene:
    """Shapes to draw, from back to front, with y growing downwards. It can be pickled, and shows in a notebook.

    Args:
        width: The width of the area that a picture of it shows, in its own units.
        height: The height of that area.
    """

    __slots__ = ("_native",)

    def __init__(self, width: float, height: float) -> None:
        if not (0 < width < np.inf and 0 < height < np.inf):
            raise ArgumentError(f"a scene's width and height must be finite and above 0, not {width} x {height}")
        self._native = _native.Scene.empty(width, height)

    @classmethod
    def from_svg(
        cls,
        source: Svg,
        *,
        dpi: float = 96,
        fonts: FilePath | Sequence[FilePath] = (),
        system_fonts: bool = True,
        allow_dirs: FilePath | Sequence[FilePath] = (),
        stylesheet: str | None = None,
        strictness: Strictness = "normal",
    ) -> Self:
        """Read an SVG or SVGZ file. Its fonts and images become part of the scene. What it passes over is a warning.

        Args:
            source: Its text, its bytes or its path. A string is text if it holds a `<`.
            dpi: Pixels in an inch.
            fonts: Font files, and folders of them.
            system_fonts: Also use the installed fonts.
            allow_dirs: Folders under which it may read images, besides its own.
            stylesheet: CSS that is applied before its own.
            strictness: `"lenient"` draws what it can; `"strict"` makes every warning an error.

        Raises:
            SvgError: It is malformed, holds what cannot be drawn, or is past a limit.
        """
        paths = _arguments.paths(fonts), _arguments.paths(allow_dirs)
        loader = _loader(dpi, *paths, system_fonts, stylesheet, choice("strictness", strictness, Strictness))
        scene = cls.__new__(cls)
        if isinstance(source, os.PathLike) or (isinstance(source, str) and "<" not in source):
            try:
                scene._native = _native.Scene.from_svg(loader, None, os.path.abspath(source))
            except SvgError as error:
                raise SvgError(f"{os.fspath(source)}: {error}") from None
        else:
            text = source.encode() if isinstance(source, str) else memoryview(source).tobytes()
            scene._native = _native.Scene.from_svg(loader, text, None)
        for warning in scene._native.warnings:
            warnings.warn(warning, stacklevel=2)
        return scene

    @property
    def size(self) -> tuple[float, float]:
        """The width and height of the area that a picture of it shows."""
        return self._native.size

    def fill(
        self, outline: Outline, paint: Paint = "black", *, rule: FillRule = "nonzero", inverted: bool = False
    ) -> Self:
        """Fill SVG path data, or a polygon of shape (K, 2). With `inverted`, fill all that is outside it."""
        name = "EvenOdd" if choice("rule", rule, FillRule) == "evenodd" else "NonZero"
        style = {"rule": name, "inverted": inverted, "antialias": True}
        self._native.fill(_outline(outline, True), style, native_paint(paint))
        return self

    def stroke(
        self,
        outline: Outline,
        paint: Paint = "black",
        *,
        width: float = 1,
        cap: Cap = "butt",
        join: Join = "miter",
        miter_limit: float = 4,
        dashes: Sequence[float] = (),
        dash_offset: float = 0,
        closed: bool = False,
    ) -> Self:
        """Stroke SVG path data, or a polyline of shape (K, 2) that may be `closed`. The options are SVG's."""
        style = {
            "width": width,
            "cap": variant("cap", cap, Cap),
            "join": variant("join", join, Join),
            "miter_limit": miter_limit,
            "dashes": list(dashes),
            "dash_offset": dash_offset,
            "antialias": True,
        }
        self._native.stroke(_outline(outline, closed), style, native_paint(paint))
        return self

    @contextmanager
    def layer(self, *, opacity: float = 1, blend: Blend = "normal", clip: Outline | None = None) -> Iterator[None]:
        """In a `with` block, draw apart; then composite the result as a whole, inside `clip` if there is one."""
        self._native.push_layer(opacity, variant("blend", blend, Blend), None if clip is None else _outline(clip, True))
        try:
            yield
        finally:
            self._native.pop_layer()

    @contextmanager
    def transformed(self, matrix: ArrayLike) -> Iterator[None]:
        """In a `with` block, move (x, y) to (a x + c y + e, b x + d y + f), given SVG's (a, b, c, d, e, f)."""
        outer = self._native.transform
        self._native.concatenate(numbers("matrix", matrix, 6))
        try:
            yield
        finally:
            self._native.transform = outer

    def save(
        self,
        path: FilePath,
        *,
        quality: int = 90,
        max_pixels: int = _FILE_PIXELS,
        device: Device | str | None = None,
        **look: Unpack[Look],
    ) -> None:
        """Draw to a `.png`, `.jpg`, `.webp`, `.tga` or `.npy` file of any size, with the keywords of `draw`.

        The file appears whole or not at all. `quality` is JPEG's, from 1 to 100.
        """
        if not 1 <= quality <= 100:
            raise ArgumentError(f"quality must be from 1 to 100, not {quality}")
        name = device.id if isinstance(device, Device) else device or default_name()
        # As for `draw`, `auto` is the CPU: opening a GPU unasked would spoil it for forked children.
        name = "cpu" if name == "auto" else name
        self._native.save(native_look(**look), quality, max_pixels, name, os.path.abspath(path))

    def _repr_png_(self) -> bytes:
        return draw(self, width=_PREVIEW_SIDE, height=_PREVIEW_SIDE, zoom=1, device="cpu").to_png()

    def __repr__(self) -> str:
        return "<Scene of {:g} x {:g}>".format(*self.size)


def rectangle(x: float, y: float, width: float, height: float) -> str:
    """The path data of a rectangle."""
    return f"M{x} {y}h{width}v{height}H{x}Z"


def circle(x: float, y: float, radius: float) -> str:
    """The path data of a circle round (x, y)."""
    return _native.circle_data(x, y, radius)


@overload
def draw(source: Scene | Svg, *, as_tensor: Literal[False] = False, **options: Unpack[DrawOptions]) -> Picture: ...
@overload
def draw(source: Scene | Svg, *, as_tensor: Literal[True], **options: Unpack[DrawOptions]) -> Tensor: ...
@overload
def draw(source: Scene | Svg, *, out: Any, **options: Unpack[DrawOptions]) -> Any: ...
def draw(
    source: Scene | Svg,
    *,
    width: int | None = None,
    height: int | None = None,
    zoom: float | None = None,
    background: Color | None = None,
    antialias: Antialias = "area",
    dtype: DTypeLike | None = None,
    premultiplied: bool = False,
    window: Window | None = None,
    max_pixels: int = _ARRAY_PIXELS,
    out: Any = None,
    as_tensor: bool = False,
    device: Device | str | None = None,
    threads: int | None = None,
) -> Any:
    """Draw a scene or an SVG file as RGBA pixels of shape (H, W, 4). Its proportions are kept.

    Args:
        source: A `Scene`, or the text, bytes or path of an SVG file. `Scene.from_svg` has the options for reading one.
        width: The width in pixels; with `height` or `zoom`, the greatest width.
        height: The height in pixels; with `width` or `zoom`, the greatest height.
        zoom: Pixels to a unit of the scene. With none of the three, it is 1.
        background: What lies beneath. By default, nothing.
        antialias: `"area"`, `"seamless"` (shapes that abut show no seam) or `"none"`.
        dtype: `uint8` (the default) or `float32`, from 0 to 1.
        premultiplied: Leave the colours multiplied by alpha, as they are drawn.
        window: The (x, y, width, height) of the only part of the picture to draw.
        max_pixels: The most pixels that a new array or tensor may have. A file chooses its own size and proportions.
        out: An array or a tensor (NumPy, PyTorch, CuPy, `Tensor`) to fill and return.
        as_tensor: Return a `Tensor` on the device, not a `Picture`.
        device: Where to draw. By default, where the result lies; for a NumPy array, `DRYPOINT_DEVICE` or the CPU.
        threads: The most CPU threads to use. By default, all.
    """
    output = Output(out, as_tensor, device)
    scene = (source if isinstance(source, Scene) else Scene.from_svg(source))._native
    look = native_look(width, height, zoom, background, antialias, threads)
    x, y, columns, rows = (0, 0, *scene.measure(look)) if window is None else _arguments.window_of(window)
    if out is None and columns * rows > max_pixels:
        raise DrawError(f"the picture would be {columns} x {rows}, past the limit of {max_pixels} pixels (max_pixels)")
    chosen = pixel_type(output.dtype if dtype is None else dtype)
    if output.engine and output.is_tensor:
        drawn = scene.draw_on_device(look, (x, y, columns, rows), chosen.itemsize, output.engine)
        if not premultiplied and look["background"][3] < 1:
            pixels_on_device = Tensor(drawn, Device(output.device))
            _straightener(chosen.itemsize)(pixels=pixels_on_device, width=columns, size=(columns, rows))
        return output.finish(drawn)
    pixels = output.host((rows, columns, 4), chosen)
    scene.draw(look, (x, y, columns, rows), premultiplied, pixels, output.engine)
    return output.finish(pixels if out is not None else pixels.view(Picture))


def pixel_type(dtype: DTypeLike | None) -> np.dtype[Any]:
    """The type of a picture."""
    chosen = np.dtype(np.uint8 if dtype is None else dtype)
    if chosen not in (np.uint8, np.float32):
        raise ArgumentError(f"the dtype of a picture must be uint8 or float32, not {chosen}")
    return chosen


def native_look(
    width: int | None = None,
    height: int | None = None,
    zoom: float | None = None,
    background: Color | None = None,
    antialias: Antialias = "area",
    threads: int | None = None,
) -> dict[str, Any]:
    """A `Look`, checked, as the native module takes it."""
    return {
        "width": None if width is None else count("width", width),
        "height": None if height is None else count("height", height),
        "zoom": zoom,
        "background": (0, 0, 0, 0) if background is None else native_color(background),
        "antialias": choice("antialias", antialias, Antialias),
        "threads": _arguments.thread_count(threads),
    }


@functools.cache
def _straightener(element_size: int) -> Kernel:
    source = resources.files(__package__).joinpath("straighten.comp").read_text()
    return Kernel(source, device="auto", defines={"IS_PACKED": element_size == 1})


def _outline(outline: Outline, closed: bool) -> str | tuple[Any, bool]:
    if isinstance(outline, str):
        return outline
    points = _arguments.dense(_arguments.host_array(outline), np.float64)
    if points.shape[1:] != (2,):
        raise ArgumentError(f"points must have the shape (K, 2), not {points.shape}")
    return points, closed


@functools.lru_cache(maxsize=8)
def _loader(*options: Any) -> _native.SvgLoader:
    """A loader keeps the fonts that it has found, so the next file need not look for them again."""
    names = "dpi", "fonts", "allow_dirs", "system_fonts", "stylesheet", "strictness"
    return _native.SvgLoader(dict(zip(names, options, strict=True)))


# Another thread may be filling a loader at the fork, and the child would wait for it for ever.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_loader.cache_clear)
