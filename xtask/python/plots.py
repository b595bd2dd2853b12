"""Times `savefig` to PNG with Drypoint's Matplotlib back end and with Agg, and checks that the images agree."""

import functools
import io
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from drypoint.matplotlib import FigureCanvas
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from PIL import Image
from race import race, report, use_one_core

DPI = 200
CANVASES = {"Drypoint": FigureCanvas, "Agg": FigureCanvasAgg}
# The most by which the images may differ on average, in levels, at a quarter of their size.
MOST_DIFFERENCE = 2.0


def field(rng: np.random.Generator, side: int, noise: float) -> Any:
    y, x = np.mgrid[-3 : 3 : side * 1j, -3 : 3 : side * 1j]
    return x, y, np.sin(2 * x) * np.cos(3 * y) + np.exp(-(x**2) - y**2) + rng.normal(0, noise, x.shape)


def warped_mesh(axes: Any, rng: np.random.Generator, **options: Any) -> None:
    x, y, z = field(rng, 300, 0.02)
    axes.pcolormesh(x + 0.2 * np.sin(y), y + 0.2 * np.sin(x), z, **options)


def segments(axes: Any, rng: np.random.Generator) -> None:
    ends = rng.normal(size=(30_000, 1, 2)) + rng.normal(0, 0.1, (30_000, 2, 2))
    axes.add_collection(LineCollection(list(ends), array=rng.random(len(ends))))


def annotated(axes: Any, rng: np.random.Generator) -> None:
    axes.errorbar(np.arange(12), rng.random(12), 0.1, fmt="o--", label=r"$\sqrt{x^2 + 1}$")
    axes.set(title="A title", xlabel="Time (s)", ylabel="Voltage (mV)")
    axes.legend()
    axes.grid()


Plot = Callable[[Any, np.random.Generator], Any]
HEAVY: dict[str, Plot] = {
    "scatter, 100,000": lambda axes, rng: axes.scatter(*rng.normal(size=(2, 100_000)), s=6, alpha=0.5),
    "scatter, coloured": lambda axes, rng: axes.scatter(*rng.normal(size=(2, 100_000)), s=6, c=rng.random(100_000)),
    "scatter, sized": lambda axes, rng: axes.scatter(*rng.normal(size=(2, 30_000)), s=rng.uniform(2, 60, 30_000)),
    "noise, 1,000,000": lambda axes, rng: axes.plot(rng.normal(size=1_000_000)),
    "20 walks of 50,000": lambda axes, rng: axes.plot(rng.normal(size=(50_000, 20)).cumsum(0)),
    "30,000 segments": segments,
    "mesh, 1000 x 1000": lambda axes, rng: axes.pcolormesh(field(rng, 1000, 0.02)[2]),
    "warped mesh, 300 x 300": warped_mesh,
    "Gouraud, 300 x 300": functools.partial(warped_mesh, shading="gouraud"),
    "contours": lambda axes, rng: axes.contour(*field(rng, 400, 0.05), 20),
    "filled contours": lambda axes, rng: axes.contourf(*field(rng, 400, 0.05), 20),
    "image, 1000 x 1000": lambda axes, rng: axes.imshow(field(rng, 1000, 0.1)[2]),
    "RGB image, 500 x 500": lambda axes, rng: axes.imshow(rng.integers(0, 256, (500, 500, 3), np.uint8)),
}
SIMPLE: dict[str, Plot] = {
    "empty axes": lambda axes, rng: None,
    "a line": lambda axes, rng: axes.plot(np.sin(np.linspace(0, 10, 200))),
    "hatched bars": lambda axes, rng: axes.bar(np.arange(10), rng.random(10), hatch="//"),
    "histogram": lambda axes, rng: axes.hist(rng.normal(size=10_000), 50),
    "error bars, legend": annotated,
}


def save(figure: Figure) -> io.BytesIO:
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=DPI)
    return file


def main() -> None:
    use_one_core()
    for goal, plots in {"matplotlib": HEAVY, "matplotlib-simple": SIMPLE}.items():
        for job, plot in plots.items():
            if not all(word in job for word in sys.argv[1:]):
                continue
            figures = {name: canvas(Figure()).figure for name, canvas in CANVASES.items()}
            for figure in figures.values():
                plot(figure.add_subplot(), np.random.default_rng(0))
            ours, theirs = (np.asarray(Image.open(save(figure)).reduce(4), np.int16) for figure in figures.values())
            if (difference := np.abs(ours - theirs).mean()) > MOST_DIFFERENCE:
                sys.exit(f"{job}: the images differ by {difference:.1f} levels on average")
            report(goal, job, race({name: functools.partial(save, figure) for name, figure in figures.items()}))


if __name__ == "__main__":
    main()
