"""Matplotlib's drawing calls, each of which becomes one call of the native `Plot`."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.backend_bases import GraphicsContextBase, RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox, Transform
from numpy.typing import ArrayLike, NDArray

from .. import _native
from .._arguments import dense, view
from . import _glyphs

# The kinds of collection whose items abut.
_TILINGS = "ContourSet", "QuadMesh"


@dataclass
class Region:
    """Pixels that `copy_from_bbox` has saved, and their place from the top left corner."""

    pixels: NDArray[np.uint8]
    left: int
    top: int

    def get_extents(self) -> tuple[int, int, int, int]:
        """Its left, top, right and bottom."""
        return self.left, self.top, self.left + self.pixels.shape[1], self.top + self.pixels.shape[0]


class Renderer(RendererBase):
    """Draws a figure of `width` x `height` pixels. Its methods are those of Agg's renderer."""

    def __init__(self, width: int, height: int, dpi: float) -> None:
        super().__init__()
        self.width, self.height, self.dpi = width, height, dpi
        self.bbox = Bbox.from_bounds(0, 0, width, height)
        self._plot = _native.Plot(int(width), int(height), dpi)
        self._outer_plots: list[_native.Plot] = []
        self._straight: NDArray[np.uint8] | None = None
        self._group = ""
        # It only measures text.
        self._agg = RendererAgg(1, 1, dpi)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.width, self.height, self.dpi)

    def get_canvas_width_height(self) -> tuple[float, float]:
        return self.width, self.height

    def points_to_pixels(self, points: Any) -> Any:
        return points * self.dpi / 72

    def option_image_nocomposite(self) -> bool:
        return True

    def get_text_width_height_descent(self, s: str, prop: FontProperties, ismath: Any) -> Any:
        return self._agg.get_text_width_height_descent(s, prop, ismath)

    def open_group(self, s: str, gid: str | None = None) -> None:
        self._group = s

    def draw_path(self, gc: GraphicsContextBase, path: Path, transform: Transform, rgbFace: Any = None) -> None:
        state, face = _state(gc), _face(gc, rgbFace)
        state["simplify"] = path.simplify_threshold if path.should_simplify else None
        if sketch := gc.get_sketch_params():
            path, transform = self._sketched(gc, path, transform, sketch, is_filled=bool(face and face[3]))
            state.update(snap=False, simplify=None)
        self._plot.path(state, path, transform, face)

    def draw_markers(
        self,
        gc: GraphicsContextBase,
        marker_path: Path,
        marker_trans: Transform,
        path: Path,
        trans: Transform,
        rgbFace: Any = None,
    ) -> None:
        self._plot.markers(_state(gc), (marker_path, marker_trans), (path, trans), _face(gc, rgbFace))

    def draw_path_collection(
        self,
        gc: GraphicsContextBase,
        master_transform: Transform,
        paths: Sequence[Path],
        all_transforms: Any,
        offsets: Any,
        offset_trans: Transform,
        facecolors: Any,
        edgecolors: Any,
        linewidths: Any,
        linestyles: Any,
        antialiaseds: Any,
        urls: Any,
        offset_position: Any,
        *,
        hatchcolors: Any = None,
    ) -> None:
        # Matplotlib first calls with no paths, to learn which keywords there are.
        if len(paths) == 0:
            return
        if gc.get_sketch_params():
            placing = master_transform, paths, all_transforms, offsets, offset_trans
            painting = facecolors, edgecolors, linewidths, linestyles, antialiaseds
            super().draw_path_collection(gc, *placing, *painting, urls, offset_position, hatchcolors=hatchcolors)
            return
        items = _items(master_transform, offsets, offset_trans, facecolors, edgecolors, linewidths, antialiaseds)
        items.update(transforms=_floats(all_transforms), hatch_colors=_floats(hatchcolors))
        items["dashes"] = [_dashes(*style) for style in linestyles]
        is_mesh = self._group == "PolyCollection" and len(paths) > 1
        items["is_tiling"] = is_mesh or self._group.endswith(_TILINGS)
        self._plot.collection(_state(gc), list(paths), items)

    def draw_quad_mesh(
        self,
        gc: GraphicsContextBase,
        master_transform: Transform,
        meshWidth: int,
        meshHeight: int,
        coordinates: ArrayLike,
        offsets: Any,
        offsetTrans: Transform,
        facecolors: Any,
        antialiased: bool,
        edgecolors: Any,
    ) -> None:
        items = _items(master_transform, offsets, offsetTrans, facecolors, edgecolors, gc.get_linewidth(), antialiased)
        self._plot.quad_mesh(_state(gc), dense(coordinates, np.float64), items)

    def draw_gouraud_triangles(
        self, gc: GraphicsContextBase, triangles_array: ArrayLike, colors_array: ArrayLike, transform: Transform
    ) -> None:
        corners, colors = dense(triangles_array, np.float64), dense(colors_array, np.float64)
        if corners.size and (corners.shape[1:], colors.shape) != ((3, 2), (len(corners), 3, 4)):
            raise ValueError(f"triangles are (N, 3, 2) and colours (N, 3, 4), not {corners.shape} and {colors.shape}")
        self._plot.gouraud(_state(gc), corners.reshape(-1), colors.reshape(-1), transform)

    def draw_image(self, gc: GraphicsContextBase, x: float, y: float, im: ArrayLike, transform: Any = None) -> None:
        self._plot.image(_state(gc), (x, y), np.asarray(im, np.uint8)[::-1])

    def draw_text(
        self,
        gc: GraphicsContextBase,
        x: float,
        y: float,
        s: str,
        prop: FontProperties,
        angle: float,
        ismath: Any = False,
        mtext: Text | None = None,
    ) -> None:
        cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
        state, matrix = _state(gc), (cos, sin, -sin, cos, x, self.height - y)
        if not ismath:
            self._plot.glyphs(state, _glyphs.plain_glyphs(s, prop, self.dpi, mtext), matrix)
            return
        formula = self._agg.mathtext_parser.parse(s, self.dpi, prop, antialiased=state["antialiased"])
        self._plot.glyphs(state, _glyphs.math_glyphs(formula, self.dpi), matrix)
        # A rule that snaps could vanish if it were thinner than a pixel.
        least = 0 if gc.get_snap() is False else 1
        for left, bottom, width, height in formula.rects:
            rule = Affine2D().translate(-0.5, -0.5).scale(max(width, least), max(height, least))
            placed = rule.translate(left + width / 2, bottom + height / 2) + Affine2D.from_values(*matrix)
            self._plot.path({**state, "width": 0}, Path.unit_rectangle(), placed, state["color"])

    def clear(self) -> None:
        """Make the image transparent."""
        self._plot.clear()

    def buffer_rgba(self) -> memoryview:
        """The image, of shape (H, W, 4) with straight alpha. Each call brings the same memory up to date."""
        if self._straight is None:
            self._straight = np.empty(self._plot.shape, np.uint8)
        self._plot.read(self._straight)
        return self._straight.data

    def tostring_argb(self) -> bytes:
        """The image, with alpha first in each pixel."""
        return np.roll(np.asarray(self.buffer_rgba()), 1, axis=2).tobytes()

    def png(self) -> bytes:
        """The image as a PNG file."""
        return self._plot.png()

    def copy_from_bbox(self, bbox: Any) -> Region:
        """Save part of the image, for `restore_region`."""
        x0, y0, x1, y1 = (int(value) for value in np.ravel(bbox))
        left, top = max(x0, 0), max(int(self.height) - y1, 0)
        return Region(self._pixels()[top : max(int(self.height) - y0, 0), left : max(x1, 0)].copy(), left, top)

    def restore_region(self, region: Region, bbox: Any = None, xy: Sequence[float] | None = None) -> None:
        """Put back a region, or its part within `bbox`. `xy` moves the region's corner. Rows count from the top."""
        x0, y0, x1, y1 = region.get_extents() if bbox is None else (int(value) for value in np.ravel(bbox))
        x, y = (x0, y0) if xy is None else map(int, xy)
        pixels, sources, targets = self._pixels(), [], []
        for axis, start, end, corner in (
            (0, y0 - region.top, y1 - region.top, y),
            (1, x0 - region.left, x1 - region.left, x),
        ):
            first = max(start, 0, -corner)
            last = max(first, min(end, region.pixels.shape[axis], pixels.shape[axis] - corner))
            sources.append(slice(first, last))
            targets.append(slice(first + corner, last + corner))
        pixels[tuple(targets)] = region.pixels[tuple(sources)]

    def start_filter(self) -> None:
        """Draw on a new, transparent image until `stop_filter`."""
        self._outer_plots.append(self._plot)
        self._plot = _native.Plot(int(self.width), int(self.height), self.dpi)

    def stop_filter(self, filter_func: Callable[[NDArray[Any], float], tuple[NDArray[Any], float, float]]) -> None:
        """Pass what was drawn since `start_filter` through an artist's `agg_filter`, and draw the result."""
        drawn = np.empty(self._plot.shape, np.uint8)
        self._plot.read(drawn)
        self._plot = self._outer_plots.pop()
        rows, columns = (np.flatnonzero(drawn[..., 3].any(axis)) for axis in (1, 0))
        if rows.size:
            image, x, y = filter_func(drawn[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1] / 255, self.dpi)
            image = image * 255 if image.dtype.kind == "f" else image
            self.draw_image(self.new_gc(), columns[0] + x, int(self.height) - rows[-1] - 1 + y, image[::-1])

    def _pixels(self) -> NDArray[np.uint8]:
        """The image itself, which is premultiplied."""
        self._plot.flush()
        return view(self._plot)

    def _sketched(
        self, gc: GraphicsContextBase, path: Path, transform: Transform, sketch: Any, *, is_filled: bool
    ) -> tuple[Path, Transform]:
        """Matplotlib's own wobbly version of a path, which it makes with y growing downwards."""
        flip = Affine2D().scale(1, -1).translate(0, int(self.height))
        is_bare = not is_filled and gc.get_hatch() is None
        return path.cleaned(
            transform + flip,
            remove_nans=True,
            clip=(-1, -1, self.width + 1, self.height + 1) if is_bare else None,
            simplify=is_bare and path.should_simplify,
            stroke_width=self.points_to_pixels(gc.get_linewidth()),
            snap=gc.get_snap(),
            sketch=sketch,
        ), flip


def _state(gc: GraphicsContextBase) -> dict[str, Any]:
    """A graphics context as the native module takes it."""
    box, (clip_path, clip_transform), hatch = gc.get_clip_rectangle(), gc.get_clip_path(), gc.get_hatch_path()
    return {
        "color": _with_alpha(gc.get_rgb(), 1),
        "width": gc.get_linewidth(),
        "cap": gc.get_capstyle(),
        "join": gc.get_joinstyle(),
        "dashes": _dashes(*gc.get_dashes()),
        "antialiased": bool(gc.get_antialiased()),
        "snap": None if gc.get_snap() is None else bool(gc.get_snap()),
        "simplify": None,
        "clip_box": None if box is None else box.get_points().ravel().tolist(),
        "clip_path": None if clip_path is None else (clip_path, clip_transform),
        "hatch": None if hatch is None else (hatch, _with_alpha(gc.get_hatch_color(), 1), gc.get_hatch_linewidth()),
    }


def _face(gc: GraphicsContextBase, color: Any) -> tuple[float, ...] | None:
    return _with_alpha(color[:3] if color is not None and gc.get_forced_alpha() else color, gc.get_alpha())


def _with_alpha(color: Any, alpha: float) -> tuple[float, ...] | None:
    return None if color is None else (*color, alpha)[:4]


def _dashes(offset: float | None, lengths: Any) -> tuple[float | None, list[float] | None]:
    return offset, None if lengths is None else list(lengths)


def _floats(values: Any) -> NDArray[np.float64]:
    return dense(() if values is None else values, np.float64).reshape(-1)


def _items(
    master: Transform, offsets: Any, offset_transform: Transform, faces: Any, edges: Any, widths: Any, antialiased: Any
) -> dict[str, Any]:
    """The items of a mesh as the native module takes them. Other collections add to this."""
    return {
        "master": master,
        "transforms": _floats(None),
        "offsets": _floats(offsets),
        "offset_transform": offset_transform,
        "faces": _floats(faces),
        "edges": _floats(edges),
        "hatch_colors": _floats(None),
        "widths": _floats(widths),
        "dashes": [],
        "antialiased": dense(antialiased, np.bool_).reshape(-1),
        "is_tiling": True,
    }
