"""Picture files, as Pillow reads them."""

import io

import drypoint
import numpy as np
import pytest
from PIL import Image

RED, BLUE, CLEAR = [255, 0, 0, 255], [0, 0, 255, 255], [0] * 4
HALVES = drypoint.Scene(2, 1).fill("M-9-9H1V9H-9", "red").fill("M1-9H9V9H1", "blue")
GLOW = drypoint.Scene(64, 64).fill(
    drypoint.circle(32, 32, 30), drypoint.RadialGradient((20, 20), 50, [(0, "gold"), (1, (0, 0, 1, 0.2))])
)


def opened(scene, *format, **options):
    return Image.open(io.BytesIO(scene.encode(*format, **options)))


def test_an_exact_size(device):
    for as_tensor in False, True:
        padded = drypoint.draw(HALVES, width=4, height=1, fit="pad", device=device, as_tensor=as_tensor)
        assert np.asarray(padded).tolist() == [[CLEAR, RED, BLUE, CLEAR]]
    window = drypoint.draw(HALVES, width=4, height=1, fit="pad", window=(2, 0, 2, 1), device=device)
    assert window.tolist() == [[BLUE, CLEAR]]


def test_several_sizes(tmp_path):
    paths = HALVES.save(tmp_path / "a-{width}.png", width=[4, 8], height=3, fit="stretch")
    assert [(path.name, Image.open(path).size) for path in paths] == [("a-4.png", (4, 3)), ("a-8.png", (8, 3))]
    with pytest.raises(drypoint.ArgumentError, match="pattern"):
        HALVES.save(tmp_path / "a.png", width=[4, 8])


@pytest.mark.parametrize("format", ["png", "tga", "webp"])
def test_an_opaque_background_needs_no_alpha(format):
    image = opened(GLOW, format, background="white")
    assert image.mode == "RGB"
    assert (np.asarray(image) == drypoint.draw(GLOW, background="white")[..., :3]).all()


def test_the_resolution_is_recorded():
    for format in "png", "jpg":
        assert opened(GLOW, format, dpi=300).info["dpi"] == pytest.approx((300, 300), abs=0.01)
    assert dict(opened(GLOW, "webp", dpi=300).getexif()) == {282: 300, 283: 300, 296: 2}


def test_smaller_files():
    exact = drypoint.draw(GLOW).astype(int)
    assert (np.asarray(opened(GLOW, optimize=True).convert("RGBA")) == exact).all()
    assert len(GLOW.encode(colors=64)) < len(GLOW.encode(optimize=True)) <= len(GLOW.encode())
    image = opened(GLOW, colors=64)
    assert image.mode == "P"
    assert 32 < len(image.getcolors()) <= 64
    assert np.abs(np.asarray(image.convert("RGBA"))[..., 3] - exact[..., 3]).mean() < 4
    with pytest.raises(drypoint.ArgumentError, match="quality does not apply to WebP"):
        GLOW.encode("webp", quality=50)


def test_info():
    svg = """<svg xmlns="http://www.w3.org/2000/svg" width="1in" viewBox="0 0 48 24"><image href="gone.png"/>
        <rect id="box" x="1" y="2" width="3" height="4"/><text font-family="DejaVu Sans">a</text></svg>"""
    facts = drypoint.info(svg, bounds=True)
    assert "gone.png" in facts.pop("warnings")[0]
    sizes = {"width": 96, "height": 48, "view_box": (0, 0, 48, 24)}
    assert facts == {**sizes, "fonts": ["DejaVu Sans"], "bounds": {"box": (2, 4, 6, 8)}}


def test_the_colour_scheme():
    svg = """<svg xmlns="http://www.w3.org/2000/svg" width="1" height="1"><rect width="1" height="1" fill="red"/>
        <style>@media (prefers-color-scheme: dark) { rect { fill: blue } }</style></svg>"""
    assert [drypoint.draw(svg, color_scheme=scheme)[0, 0].tolist() for scheme in ("light", "dark")] == [RED, BLUE]
