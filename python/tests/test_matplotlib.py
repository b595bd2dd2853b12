"""The Matplotlib back end, against Agg on figures of our own."""

import io
import pickle
import subprocess
import sys
import types

import matplotlib.pyplot as plt
import numpy as np
import pytest
from drypoint.matplotlib import FigureCanvas
from matplotlib import patheffects
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Circle, PathPatch
from matplotlib.path import Path
from PIL import Image, ImageFilter

BACKEND = "module://drypoint.matplotlib"
Y, X = np.mgrid[-2:2:30j, -2:2:40j]
Z = np.sin(2 * X) * np.cos(Y)
T = np.linspace(0, 12, 300)


def noise(*shape):
    return np.random.default_rng(19).normal(size=shape)


def gaps(axes):
    axes.plot(T, np.where(np.sin(T) > 0.8, np.nan, np.sin(T)), "o-", markevery=20)
    curve = [(1, 0), (2, 1), (3, 0), (np.nan, 1), (5, 0), (7, -1), (0, 0)]
    axes.add_patch(PathPatch(Path(curve, [1, 3, 3, 3, 3, 2, 79]), fill=False, linewidth=3))


def clipped(axes):
    axes.imshow(Z, extent=(0, 1, 0, 1)).set_clip_path(Circle((0.5, 0.5), 0.4, transform=axes.transData))


def zoomed(axes):
    axes.plot([-1e9, 1e9], [-1e9, 1e9], "--", T * 100 - 600, np.sin(T * 9), ":")
    axes.set(xlim=(-5, 5), ylim=(-2, 2))


def text(axes):
    axes.set(title=r"$\frac{\alpha}{\sqrt{x^2}} + \sum_i y_i$", ylabel="Turned")
    axes.text(0.2, 0.3, "Two\nlines", rotation=30, size=20, weight="bold", bbox={"boxstyle": "round", "fc": "wheat"})
    axes.text(0.6, 0.6, "Halo", size=20, path_effects=[patheffects.withStroke(linewidth=3, foreground="cyan")])


FIGURES = {
    "lines": lambda axes: axes.plot(T, np.sin(T), "-", T, np.cos(T), "--", T, T / 12, "-.", linewidth=3),
    "noise": lambda axes: axes.plot(noise(50_000)),
    "tangle in pieces": lambda axes: axes.plot(*noise(2, 100_000).cumsum(1), alpha=0.5),
    "gaps": gaps,
    "zoomed": zoomed,
    "markers": lambda axes: [axes.plot(T[::30], T[::30] + n, it, ms=9, mec="k") for n, it in enumerate("os^*+x|D")],
    "scatter": lambda axes: axes.scatter(*noise(2, 2000), c=noise(2000), alpha=0.6),
    "sized scatter": lambda axes: axes.scatter(*noise(2, 200), s=noise(200) ** 2 * 90, marker="s", edgecolors="k"),
    "segments": lambda axes: axes.add_collection(LineCollection(noise(30, 3, 2), linestyles=["-", ":"], array=T[:30])),
    "hatches": lambda axes: axes.bar(range(4), range(1, 5), hatch=["/", "o", "*", "xx"], edgecolor="k", fill=False),
    "mesh": lambda axes: axes.pcolormesh(np.ma.masked_greater(Z, 0.8)),
    "warped mesh": lambda axes: axes.pcolormesh(X + 0.2 * Y, Y, Z, edgecolors="k", linewidth=0.3),
    "gouraud": lambda axes: axes.pcolormesh(X[::6, ::6], Y[::6, ::6], Z[::6, ::6], shading="gouraud"),
    "contours": lambda axes: (axes.contourf(X, Y, Z, hatches=["", "."]), axes.contour(X, Y, Z, colors="k")),
    "image": lambda axes: axes.imshow(Z, alpha=np.abs(Z)),
    "clip path": clipped,
    "text": text,
    "sketch": lambda axes: axes.plot(T, np.sin(T))[0].set_sketch_params(4, 60, 2),
    "filter": lambda axes: axes.plot(
        T, np.sin(T), lw=5, agg_filter=lambda image, dpi: (image[..., [2, 0, 1, 3]], 9, 5)
    ),
}


def saved(figure, backend=BACKEND, **options):
    file = io.BytesIO()
    figure.savefig(file, backend=backend, **{"format": "png", **options})
    return Image.open(file)


def assert_alike(first, second, most=40):
    """Blurred a little, so that antialiasing does not count, but a line that is a pixel out does."""
    assert (first.size, first.mode) == (second.size, second.mode)
    pictures = [it.convert("RGBa").filter(ImageFilter.GaussianBlur(1.5)) for it in (first, second)]
    errors = np.abs(np.asarray(pictures[0], int) - np.asarray(pictures[1], int))
    assert errors.max() < most
    assert errors.mean() < 1


@pytest.mark.parametrize("name", FIGURES)
def test_a_figure_looks_as_agg_draws_it(name):
    figure = Figure((4, 3))
    FIGURES[name](figure.add_subplot())
    # Agg counts the edges of a line once for each time that it passes.
    assert_alike(saved(figure), saved(figure, "agg"), most=80 if name == "noise" else 40)


@pytest.mark.parametrize(
    "options",
    [
        {"bbox_inches": "tight", "dpi": 137},
        {"transparent": True},
        {"format": "tiff"},
        {"pil_kwargs": {"optimize": True}},
    ],
)
def test_options_of_savefig(options):
    figure = Figure((4, 3), layout="constrained")
    text(figure.add_subplot())
    figure.draw_without_rendering()
    assert_alike(saved(figure, **options), saved(figure, "agg", **options))


def test_a_file_has_its_metadata_and_resolution():
    image = saved(Figure((1, 1)), dpi=150, metadata={"Title": "Ωmega", "Software": None})
    assert image.text == {"Title": "Ωmega"}
    assert image.info["dpi"] == pytest.approx((150, 150), abs=0.05)


@pytest.mark.parametrize("antialiased", [False, True])
@pytest.mark.parametrize("method", ["pcolormesh", "pcolor", "contourf", "tripcolor"])
def test_cells_that_abut_show_no_seam(method, antialiased):
    figure = Figure((2, 2))
    axes, grids = figure.add_axes((0, 0, 1, 1), frameon=False), (X + 0.3 * Y, Y + 0.2 * X, Z)
    getattr(axes, method)(*map(np.ravel, grids) if method == "tripcolor" else grids, alpha=0.5, antialiased=antialiased)
    axes.set(xlim=(-1, 1), ylim=(-1, 1), xticks=[], yticks=[])
    assert np.abs(np.asarray(saved(figure, transparent=True), int)[..., 3] - 128).max() <= 1


def test_a_path_that_overflows_agg_is_drawn():
    figure = Figure((6, 6))
    turns = np.arange(400_000) * 2.4
    figure.add_axes((0, 0, 1, 1), xlim=(-1, 1), ylim=(-1, 1)).plot(np.cos(turns), np.sin(turns), "k", linewidth=0.5)
    pixels = np.asarray(saved(figure))[..., 0]
    # Chords of one length leave a disc in the middle bare.
    assert (pixels[300, 300], pixels[300, 100], pixels[20, 20]) == (255, 0, 255)


def test_the_buffer_follows_each_draw_and_blits():
    pictures = []
    for kind in FigureCanvas, FigureCanvasAgg:
        canvas = kind(Figure((3, 2)))
        axes = canvas.figure.add_subplot()
        (line,) = axes.plot(T, np.sin(T), animated=True)
        canvas.draw()
        buffer, background = np.asarray(canvas.buffer_rgba()), canvas.copy_from_bbox(axes.bbox)
        for phase in 1, 2:
            canvas.restore_region(background)
            line.set_ydata(np.sin(T + phase))
            axes.draw_artist(line)
        pictures.append(Image.fromarray(np.array(canvas.buffer_rgba())))
        canvas.figure.set_facecolor("red")
        canvas.draw()
        assert buffer[0, 0].tolist() == [255, 0, 0, 255]
        assert pickle.loads(pickle.dumps(canvas.figure)).get_facecolor() == (1, 0, 0, 1)
    assert_alike(*pictures)


def test_a_notebook_shows_each_figure_at_the_end_of_its_cell(monkeypatch):
    after_cell, formatters, shown = [], {}, []
    shell = types.SimpleNamespace(
        kernel=None,
        events=types.SimpleNamespace(
            callbacks={"post_execute": after_cell}, register=lambda _, f: after_cell.append(f)
        ),
        display_formatter=types.SimpleNamespace(
            formatters={"image/png": types.SimpleNamespace(for_type=formatters.__setitem__)}
        ),
    )
    plt.switch_backend(BACKEND)
    plt.close(plt.figure())
    monkeypatch.setitem(sys.modules, "IPython", types.SimpleNamespace(get_ipython=lambda: shell))
    monkeypatch.setitem(sys.modules, "IPython.display", types.SimpleNamespace(display=shown.append))
    figures = [plt.subplots()[0] for _ in range(2)]
    (end_cell,) = after_cell
    end_cell()
    assert (shown, plt.get_fignums()) == (figures, [])
    assert formatters[Figure](figures[0]).startswith(b"\x89PNG")


def test_drypoint_alone_does_not_import_matplotlib():
    script = "import sys, drypoint; assert not {'matplotlib', 'PIL'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", script], check=True)
