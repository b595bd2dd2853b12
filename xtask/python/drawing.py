"""Times drawing data from Python beside other libraries, and checks that they all draw the same picture.

Every contender starts from NumPy arrays and ends with pixels in one, so building the scene counts as its time.
"""

import functools
import importlib.util
import sys
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeAlias

import aggdraw
import cv2
import drypoint
import numpy as np
import skia
import supervision
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from race import race, report, use_one_core

COUNT = 100_000
SIDE = 1024
PHOTOGRAPH = 1920, 1298
MASKS = 20
CALLS = 10_000

Array: TypeAlias = NDArray[Any]


class Shapes(NamedTuple):
    """Circles, as rows of (x, y, diameter), or segments, as rows of (x0, y0, x1, y1); and `uint8` RGB for each."""

    rows: Array
    colors: Array

    @property
    def are_circles(self) -> bool:
        return bool(self.rows.shape[1] == 3)

    def each(self) -> Any:
        return zip(self.rows.tolist(), map(tuple, self.colors.tolist()), strict=True)


def with_drypoint(shapes: Shapes) -> Array:
    scene = drypoint.Scene(SIDE, SIDE)
    if shapes.are_circles:
        scene.markers(shapes.rows[:, :2], size=shapes.rows[:, 2], color=shapes.colors)
    else:
        scene.lines(shapes.rows, color=shapes.colors)
    return drypoint.draw(scene, background="white", threads=1)


def with_pillow(shapes: Shapes) -> Array:
    """It has no antialiasing, and its boxes hold their last pixel."""
    image = Image.new("RGB", (SIDE, SIDE), "white")
    canvas = ImageDraw.Draw(image)
    if shapes.are_circles:
        for (x, y, size), color in shapes.each():
            canvas.ellipse((x - size / 2, y - size / 2, x + size / 2 - 1, y + size / 2 - 1), color)
    else:
        for ends, color in shapes.each():
            canvas.line(ends, color)
    return np.asarray(image)


def with_skia(shapes: Shapes) -> Array:
    pixels = np.full((SIDE, SIDE, 4), 255, np.uint8)
    paint = skia.Paint(AntiAlias=True, StrokeWidth=1)
    packed = (shapes.colors @ np.array([1 << 16, 1 << 8, 1]) + (255 << 24)).tolist()
    with skia.Surface(pixels, colorType=skia.kRGBA_8888_ColorType, alphaType=skia.kPremul_AlphaType) as canvas:
        if shapes.are_circles:
            for (x, y, size), color in zip(shapes.rows.tolist(), packed, strict=True):
                paint.setColor(color)
                canvas.drawCircle(x, y, size / 2, paint)
        else:
            for (x0, y0, x1, y1), color in zip(shapes.rows.tolist(), packed, strict=True):
                paint.setColor(color)
                canvas.drawLine(x0, y0, x1, y1, paint)
    return pixels


def with_aggdraw(shapes: Shapes) -> Array:
    image = Image.new("RGB", (SIDE, SIDE), "white")
    canvas = aggdraw.Draw(image)
    if shapes.are_circles:
        for (x, y, size), color in shapes.each():
            canvas.ellipse((x - size / 2, y - size / 2, x + size / 2, y + size / 2), None, aggdraw.Brush(color))
    else:
        for ends, color in shapes.each():
            canvas.line(ends, aggdraw.Pen(color, 1))
    canvas.flush()
    return np.asarray(image)


def with_cairo(shapes: Shapes) -> Array:
    import cairo

    pixels = np.full((SIDE, SIDE, 4), 255, np.uint8)
    canvas = cairo.Context(cairo.ImageSurface.create_for_data(pixels.data, cairo.FORMAT_RGB24, SIDE, SIDE))
    canvas.set_line_width(1)
    for row, (red, green, blue) in zip(shapes.rows.tolist(), (shapes.colors / 255).tolist(), strict=True):
        # Its bytes are in the other order.
        canvas.set_source_rgb(blue, green, red)
        if len(row) == 3:
            canvas.arc(row[0], row[1], row[2] / 2, 0, 2 * np.pi)
            canvas.fill()
        else:
            canvas.move_to(row[0], row[1])
            canvas.line_to(row[2], row[3])
            canvas.stroke()
    return pixels


def check(name: str, expected: Array, drawn: Array) -> None:
    """The libraries differ at every edge, so this compares the images at an eighth of their size."""
    small = [
        cv2.resize(it[..., :3], None, fx=1 / 8, fy=1 / 8, interpolation=cv2.INTER_AREA) for it in (expected, drawn)
    ]
    likeness = np.corrcoef(small[0].ravel(), small[1].ravel())[0, 1]
    if not likeness > 0.85:
        sys.exit(f"{name} drew another image: its correlation with Drypoint's is {likeness:.2f}")


def time_shapes(goal: str, job: str, shapes: Shapes, libraries: Mapping[str, Callable[[Shapes], Array]]) -> None:
    expected = with_drypoint(shapes)
    for name, draw in libraries.items():
        check(name, expected, draw(shapes))
    report(goal, job, race({name: functools.partial(draw, shapes) for name, draw in libraries.items()}))


def time_overlay(rng: np.random.Generator) -> None:
    """Each library gets the masks in its own form, made beforehand: rings for Drypoint, bitmaps for supervision."""
    width, height = PHOTOGRAPH
    photograph = cv2.resize(rng.integers(0, 256, (height // 16, width // 16, 3), np.uint8), PHOTOGRAPH)
    angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    radii = rng.uniform(60, 260, (MASKS, 1, 1)) * rng.uniform(0.8, 1, (MASKS, len(angles), 1))
    rings = rng.uniform(260, (width - 260, height - 260), (MASKS, 1, 2)) + radii * np.c_[np.cos(angles), np.sin(angles)]
    colors, labels = rng.integers(0, 256, (MASKS, 3), np.uint8), [f"object {n} 0.{99 - n}" for n in range(MASKS)]
    boxes = drypoint.Polygons(rings).bounds
    bitmaps = np.asarray(drypoint.masks(rings, width, height, binary="center", dtype=bool))
    detections = supervision.Detections(boxes, mask=bitmaps, class_id=np.arange(MASKS))
    palette = supervision.ColorPalette([supervision.Color(*color[::-1]) for color in colors.tolist()])
    masker, labeller = supervision.MaskAnnotator(palette), supervision.LabelAnnotator(palette)

    def ours(picture: Array) -> Any:
        scene = drypoint.Scene(width, height).polygons(rings, colors, alpha=0.5)
        scene.text(labels, boxes[:, :2], color="white", background=colors, anchor="bottom-left", padding=8, size=15)
        return drypoint.draw(scene, over=picture, threads=1)

    def theirs(picture: Array) -> Any:
        return labeller.annotate(masker.annotate(picture, detections), detections, labels)

    changes = [draw(photograph.copy()).astype(np.float32) - photograph for draw in (ours, theirs)]
    check("supervision", *changes)
    contenders = {"Drypoint": lambda: ours(photograph), "supervision": lambda: theirs(photograph)}
    report("python-overlay", f"{MASKS} labelled masks, {width} x {height}", race(contenders))


def time_calls() -> None:
    triangle = [(1.0, 2.0), (30.0, 4.0), (5.0, 60.0)]
    array = np.array(triangle)
    calls: dict[str, Callable[[drypoint.Scene], Any]] = {
        "fill(circle(...), name)": lambda scene: scene.fill(drypoint.circle(5, 5, 3), "teal"),
        "fill(list, tuple)": lambda scene: scene.fill(triangle, (0.1, 0.2, 0.3)),
        "stroke(array, hex, width)": lambda scene: scene.stroke(array, "#1f77b4", width=2),
    }

    def repeat(call: Callable[[drypoint.Scene], Any]) -> None:
        scene = drypoint.Scene(SIDE, SIDE)
        for _ in range(CALLS):
            call(scene)

    for job, call in calls.items():
        report("python-calls", f"{CALLS:,} of {job}", race({"Drypoint": functools.partial(repeat, call)}))


def main() -> None:
    use_one_core()
    cv2.setNumThreads(1)
    libraries = {"Drypoint": with_drypoint, "Pillow": with_pillow, "skia-python": with_skia, "aggdraw": with_aggdraw}
    if importlib.util.find_spec("cairo"):
        libraries["pycairo"] = with_cairo
    else:
        print("pycairo is left out: it has no wheel, so install it in the environment to time it", file=sys.stderr)
    rng = np.random.default_rng(0)
    points, colors = rng.uniform(0, SIDE, (COUNT, 2)), rng.integers(0, 256, (COUNT, 3), np.uint8)
    for job, sizes in {"6 px": np.full(COUNT, 6.0), "2 to 12 px": rng.uniform(2, 12, COUNT)}.items():
        time_shapes("python", f"{COUNT:,} circles of {job}", Shapes(np.c_[points, sizes], colors), libraries)
    for reach in 10, 50:
        ends = np.c_[points, points + rng.uniform(-reach, reach, (COUNT, 2))]
        time_shapes("python-segments", f"{COUNT:,} segments within {reach} px", Shapes(ends, colors), libraries)
    time_overlay(rng)
    time_calls()


if __name__ == "__main__":
    main()
