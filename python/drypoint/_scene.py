"""Scenes, and their image files."""

import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Literal, Self, TypeAlias, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _image, _native, _svg, _text
from ._arguments import FilePath, count, numbers, variant
from ._arrays import BoxFormat, Cap, EdgeOptions, Join, Marker, PenOptions
from ._device import Device, default_name
from ._errors import ArgumentError
from ._image import ImageLike
from ._layout import FillRule
from ._look import Appearance, native_look, one_size
from ._outline import Outline, points_of
from ._paint import Color, Colors, ImagePaint, Paint, Sampling, native_color
from ._polygons import Polygons
from ._svg import ReadOptions, Svg
from ._text import Anchor, FontOptions
from ._transform import Transform, svg_coefficients

Blend: TypeAlias = Literal[
    "normal", "multiply", "screen", "overlay", "darken", "lighten", "color-dodge", "color-burn", "hard-light",
    "soft-light", "difference", "exclusion", "hue", "saturation", "color", "luminosity", "plus-lighter",
    "clear", "source", "destination", "destination-over", "source-in", "destination-in", "source-out",
    "destination-out", "source-atop", "destination-atop", "xor",
]  # fmt: skip
MaskMode: TypeAlias = Literal["alpha", "luminance"]

# The longest side at which a notebook shows a scene.
_PREVIEW_SIDE = 1024


class FileOptions(Appearance, total=False):
    """The keywords of `Scene.save` other than the size and the format."""

    quality: int | None
    colors: int | None
    optimize: bool
    dpi: float | None
    keep_alpha: bool
    device: Device | str | None


@dataclass(frozen=True)
class Shadow:
    """A blurred silhouette beneath a layer.

    Attributes:
        offset: How far it is moved in x and y.
        blur: The standard deviation of its blur.
        color: Its colour where the layer is opaque.
    """

    offset: tuple[float, float] = (2, 2)
    blur: float = 2
    color: Color = (0, 0, 0, 0.5)


class Scene:
    """Shapes to draw, from back to front, with y growing downwards. It can be pickled, and shows in a notebook.

    Args:
        width: The width of the area that an image of it shows, in its own units.
        height: The height of that area.
    """

    __slots__ = ("_native",)

    def __init__(self, width: float, height: float) -> None:
        if not (0 < width < np.inf and 0 < height < np.inf):
            raise ArgumentError(f"a scene's width and height must be finite and above 0, not {width} x {height}")
        self._native = _native.Scene.empty(width, height)

    @classmethod
    def from_svg(
        cls, source: Svg, *, threads: int | None = None, timeout: float | None = None, **options: Unpack[ReadOptions]
    ) -> Self:
        """Read an SVG or SVGZ file. Its fonts and images become part of the scene. Unsupported features warn.

        Args:
            source: Its text, its bytes or its path. A string with no `<` is a path, and must end in `.svg` or `.svgz`.
                Text from a stranger should come as bytes, which are never a path.
            threads: The most threads that decode its images. By default, or with 0, all.
            timeout: Seconds after which to raise `TimeLimitError`.

        Keyword Args:
            dpi: Pixels in an inch. By default, 96.
            fonts: Font files, and folders of them.
            system_fonts: Also use the installed fonts, as by default.
            allow_dirs: Folders under which it may read images, besides its own.
            stylesheet: CSS that is applied before its own.
            strictness: `"lenient"` draws what it can; `"strict"` makes every warning an error.
            color_scheme: `"light"`, as by default, or `"dark"`: what `prefers-color-scheme` matches.
            max_file_bytes, max_expansion_bytes, max_depth, max_image_pixels, max_text_bytes, max_filter_steps: Limits.

        Raises:
            SvgError: It is malformed, holds what cannot be drawn, or is past a limit.
        """
        scene = cls.__new__(cls)
        scene._native = _svg.read(source, threads=threads, timeout=timeout, **options)
        for warning in scene._native.warnings:
            warnings.warn(warning, stacklevel=2)
        return scene

    @property
    def size(self) -> tuple[float, float]:
        """The width and height of the area that an image of it shows."""
        return self._native.size

    def fill(
        self, outline: Outline, paint: Paint = "black", *, rule: FillRule = "nonzero", inverted: bool = False
    ) -> Self:
        """Fill an outline, or with `inverted` all that is outside it.

        Args:
            outline: SVG path data, points of shape (K, 2), a `Path`, `Polygons`, a Matplotlib path, or a Shapely or
                GeoJSON geometry.
            paint: A colour, a gradient, an `ImagePaint` or a `Pattern`.
        """
        self._native.fill(outline, paint, rule, bool(inverted))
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
        """Stroke any outline that `fill` takes. Points make a polyline that may be `closed`. The options are SVG's."""
        self._native.stroke(outline, paint, width, (cap, join, miter_limit, dashes, dash_offset), bool(closed))
        return self

    def markers(
        self,
        points: ArrayLike,
        size: ArrayLike = 6,
        color: Colors | None = "black",
        shape: Marker | Outline = "circle",
        **options: Unpack[EdgeOptions],
    ) -> Self:
        """Draw a marker at each point. One whose position or size is NaN is skipped.

        Args:
            points: Their centres, of shape (N, 2).
            size: The diameter, or the side of a square: one, or one for each point.
            color: One colour, or one for each point; `None` leaves them hollow.
            shape: `"circle"`, `"square"`, `"diamond"`, `"triangle"`, `"triangle-down"`, `"hexagon"`, `"star"`, `"plus"`
                or `"cross"`; or any outline round the origin, which is magnified by `size`.

        Keyword Args:
            alpha: A factor on the opacity of `color`.
            edge_color: Strokes each shape: one colour, or one for each.
            edge_width: The width of that stroke: one, or one for each. By default, 1.
            cap, join, miter_limit, dashes, dash_offset: As for `stroke`.
        """
        centres, sizes = points_of(points), _arrays.per_item(size, "size")
        _native.add_markers(self._native, centres, sizes, *_arrays.marker(shape), _arrays.filled(color, **options))
        return self

    def lines(
        self, lines: Any, color: Colors = "black", width: ArrayLike = 1, *, alpha: float = 1, **pen: Unpack[PenOptions]
    ) -> Self:
        """Stroke segments or polylines. NaN breaks a polyline.

        Args:
            lines: Segments of shape (N, 2, 2) or (N, 4); polylines of shape (N, K, 2); one of shape (K, 2); or a list
                of polylines of any lengths, or of Shapely lines.
            color: One colour, or one for each line.
            width: One width, or one for each line.
            alpha: A factor on the opacity of `color`.
            pen: The `cap`, `join`, `miter_limit`, `dashes` and `dash_offset` of `stroke`.
        """
        _native.add_lines(self._native, *_arrays.ragged_lines(lines), _arrays.stroked(color, width, alpha, **pen))
        return self

    def polygons(self, polygons: Any, color: Colors | None = "black", **options: Unpack[EdgeOptions]) -> Self:
        """Fill polygons with their holes, in any form that `Polygons` takes. The keywords are those of `markers`."""
        _native.add_polygons(self._native, Polygons(polygons)._native, _arrays.filled(color, **options))
        return self

    def rectangles(
        self,
        boxes: ArrayLike,
        color: Colors | None = "black",
        *,
        format: BoxFormat = "xyxy",
        **options: Unpack[EdgeOptions],
    ) -> Self:
        """Fill upright rectangles. One that holds NaN is skipped. The other keywords are those of `markers`.

        Args:
            boxes: An array of shape (N, 4).
            format: `"xyxy"` is two opposite corners, as `Polygons.bounds` gives; `"xywh"` is a corner and a size, as
                in COCO; `"cxcywh"` is the centre and a size.
        """
        _native.add_rectangles(self._native, _arrays.corners(boxes, format), _arrays.filled(color, **options))
        return self

    def text(
        self,
        text: str | Sequence[str],
        position: ArrayLike,
        *,
        color: Colors = "black",
        anchor: Anchor = "baseline-left",
        rotation: float = 0,
        background: Colors | None = None,
        padding: float = 0,
        **font: Unpack[FontOptions],
    ) -> Self:
        """Draw a label, or one at each of several positions. Its outlines become part of the scene.

        Any script is shaped, and what the font lacks comes from another. `measure_text` gives a label's size.

        Args:
            text: A string, which may have several lines, or a list of them.
            position: An (x, y), or an array of shape (N, 2). A label whose position is NaN is skipped.
            color: One colour, or one for each label.
            anchor: The point of its box that lies at `position`: `"center"`, `"left"`, `"top-right"` and so on, or
                `"baseline-left"`, `"baseline"` or `"baseline-right"` on the first line. Lines align to the same side.
            rotation: Degrees clockwise, about `position`.
            background: Fills its box: one colour, or one for each label.
            padding: Grows its box on every side.

        Keyword Args:
            size: The size of the font. By default, 16.
            font: A family, a list of families to try in turn, or the path of a font file. By default, `"sans-serif"`.
            weight: From 1 to 1000, `"normal"` (400) or `"bold"` (700).
            italic: Whether it slants.
            line_spacing: From one baseline to the next, as a multiple of `size`. By default, the font's own.
        """
        _text.add(self._native, text, position, color, background, (anchor, rotation, padding), font)
        return self

    def image(
        self,
        image: ImageLike,
        position: Sequence[float] = (0, 0),
        size: Sequence[float] | None = None,
        *,
        sampling: Sampling = "bilinear",
        opacity: float = 1,
        color: Color | None = None,
    ) -> Self:
        """Draw a copy of an image.

        Args:
            image: A Pillow image, or an array of shape (H, W) or (H, W, C) with straight alpha: `uint8`, `uint16`,
                `bool`, or floats from 0 to 1.
            position: Where its top left corner lies.
            size: The width and height to stretch it to. By default, a unit for each pixel.
            sampling: How it is read between pixels: `"nearest"`, `"bilinear"` or `"bicubic"`.
            opacity: From 0 to 1.
            color: Paint this colour, and take a grey image, such as a mask, for its opacity.
        """
        samples = _image.samples_of(image) if color is None else _image.stencil(image, native_color(color))
        x, y = numbers("position", position, 2)
        width, height = numbers("size", samples.shape[1::-1] if size is None else size, 2)
        paint = ImagePaint(samples, sampling=sampling)
        with self.layer(opacity=opacity):
            self._native.image(paint._native, (x, y, x + width, y + height))
        return self

    def append(self, other: "Scene") -> Self:
        """Draw all that another scene holds."""
        if other is self:
            raise ArgumentError("a scene cannot be appended to itself")
        self._native.append(other._native)
        return self

    @contextmanager
    def layer(
        self,
        *,
        opacity: float = 1,
        blend: Blend = "normal",
        clip: Outline | None = None,
        mask: "Scene | ImageLike | None" = None,
        mask_mode: MaskMode = "alpha",
        blur: float = 0,
        shadow: Shadow | None = None,
    ) -> Iterator[None]:
        """In a `with` block, draw apart. The result is blurred, given a shadow, masked, clipped and then composited.

        Args:
            opacity: From 0 to 1.
            blend: A CSS blend mode, or a Porter-Duff operator.
            clip: It shows only inside this outline.
            mask: It shows only as far as this scene or image does. A grey image is itself the opacity.
            mask_mode: Whether the mask's `"alpha"` or its `"luminance"` counts.
            blur: The standard deviation of a Gaussian blur.
            shadow: A shadow beneath it.
        """
        native, mode = self._native, variant("mask_mode", mask_mode, MaskMode)
        mask_scene = _mask_scene(mask) if mask is not None else None
        with ExitStack() as stack:
            native.push_layer(opacity, variant("blend", blend, Blend), clip)
            stack.callback(native.pop_layer)
            if mask_scene is not None:
                stack.callback(self._apply_mask, mask_scene, mode)
            if blur or shadow:
                cast = (
                    (numbers("offset", shadow.offset, 2), shadow.blur, native_color(shadow.color)) if shadow else None
                )
                stack.callback(native.pop_effects, native.push_effects(blur, cast))
            yield

    def _apply_mask(self, mask: "Scene", mode: str) -> None:
        self._native.push_mask(mode)
        try:
            self.append(mask)
        finally:
            self._native.pop_layer()

    @contextmanager
    def transformed(self, matrix: Transform) -> Iterator[None]:
        """In a `with` block, transform all that is drawn.

        Args:
            matrix: A 2 x 3 or 3 x 3 matrix, an `affine.Affine` or a Matplotlib transform; or SVG's six numbers
                (a, b, c, d, e, f), which move (x, y) to (a x + c y + e, b x + d y + f).
        """
        outer = self._native.transform
        self._native.concatenate(svg_coefficients(matrix))
        try:
            yield
        finally:
            self._native.transform = outer

    def save(
        self,
        path: FilePath | IO[bytes],
        *,
        format: str | None = None,
        width: int | Sequence[int] | None = None,
        height: int | Sequence[int] | None = None,
        zoom: float | Sequence[float] | None = None,
        **options: Unpack[FileOptions],
    ) -> list[Path]:
        """Draw to a file of any size, which appears whole or not at all. Returns the paths that were written.

        It takes the keywords of `draw` that set the pixels, its limits, and `max_output_bytes`. An option that the
        format cannot honour is an error.

        Args:
            path: It may hold `{width}`, `{height}` or `{zoom}`, and must if there are several sizes. An open binary
                file is written at its position, as PNG unless `format` or its name says otherwise.
            format: `png`, `jpg`, `webp`, `tga` or `npy`. By default, the extension of `path`.
            width: As for `draw`, or a list with an entry for each image.
            height: The same.
            zoom: The same.

        Keyword Args:
            quality: Of a JPEG file, from 1 to 100. By default, 90.
            colors: Write a PNG file with a palette of at most this many colours, from 2 to 256.
            optimize: Spend much more time on a smaller PNG file with the same pixels.
            dpi: The resolution to record in the file.
            keep_alpha: Write an alpha channel even if the background is opaque.
        """
        look, encoding = _split(width, height, zoom, **options)
        if not isinstance(path, str | os.PathLike):
            name = getattr(path, "name", None)
            extension = Path(name).suffix[1:] if isinstance(name, str) else ""
            path.write(_native.encode(self._native, one_size(look), encoding, format or extension or "png"))
            return []
        return _native.save(self._native, look, encoding, format, os.path.abspath(path))

    def encode(
        self,
        format: str = "png",
        *,
        width: int | None = None,
        height: int | None = None,
        zoom: float | None = None,
        **options: Unpack[FileOptions],
    ) -> bytes:
        """The bytes of the file that `save` would write."""
        look, encoding = _split(width, height, zoom, **options)
        return _native.encode(self._native, one_size(look), encoding, format)

    def _repr_png_(self) -> bytes:
        return self.encode(width=_PREVIEW_SIDE, height=_PREVIEW_SIDE, zoom=1, device="cpu")

    def __repr__(self) -> str:
        return "<Scene of {:g} x {:g}>".format(*self.size)


def _mask_scene(mask: Scene | ImageLike) -> Scene:
    if isinstance(mask, Scene):
        return mask
    samples = _image.samples_of(mask)
    return Scene(1, 1).image(samples, color="white" if samples.shape[2] == 1 else None)


def _split(
    *size: Any,
    quality: int | None = None,
    colors: int | None = None,
    optimize: bool = False,
    dpi: float | None = None,
    keep_alpha: bool = False,
    device: Device | str | None = None,
    **appearance: Any,
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The keywords of `Scene.save` as the native module takes them: a look, and an encoding."""
    name = device.id if isinstance(device, Device) else device or default_name()
    return native_look(*size, **appearance), {
        "quality": None if quality is None else count("quality", quality, 1, 100),
        "colors": None if colors is None else count("colors", colors, 2, 256),
        "optimize": bool(optimize),
        "dpi": dpi,
        "keep_alpha": bool(keep_alpha),
        # As for `draw`, `auto` is the CPU: opening a GPU unasked would spoil it for forked children.
        "device": "cpu" if name == "auto" else name,
    }
