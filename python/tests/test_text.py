"""Labels, against FreeType's measures of the same font."""

from pathlib import Path

import drypoint
import matplotlib
import numpy as np
import pytest
from drypoint import Scene
from PIL import Image, ImageDraw, ImageFont

FONT = Path(matplotlib.get_data_path()) / "fonts/ttf/DejaVuSerif.ttf"


def ink(scene):
    """The left, top, right and bottom of what is drawn."""
    return np.array(Image.fromarray(np.asarray(drypoint.draw(scene))[..., 3]).getbbox())


def test_a_label_is_where_freetype_puts_it():
    font, image = ImageFont.truetype(FONT, 100), Image.new("L", (500, 200))
    ImageDraw.Draw(image).text((20, 120), "Hinge", 255, font, anchor="ls")
    scene = Scene(500, 200).text("Hinge", (20, 120), font=FONT, size=100)
    assert np.abs(ink(scene) - image.getbbox()).max() <= 2
    assert drypoint.draw(scene)[..., 3].mean() == pytest.approx(np.asarray(image).mean(), 0.03)
    ascent, descent = font.getmetrics()
    expected = font.getlength("Hinge"), ascent + descent, ascent
    assert drypoint.measure_text("Hinge", font=FONT, size=100) == pytest.approx(expected, abs=1.5)


@pytest.mark.parametrize(
    ("anchor", "across", "down"), [("top-left", 0, 0), ("center", 0.5, 0.5), ("bottom-right", 1, 1), ("top", 0.5, 0)]
)
def test_an_anchor_is_a_point_of_the_padded_box(anchor, across, down):
    width, height, _ = drypoint.measure_text("one\nand two", font=FONT, line_spacing=2)
    assert height == pytest.approx(drypoint.measure_text("one", font=FONT).height + 32)
    scene = Scene(300, 300).text(
        "one\nand two", (150, 150), font=FONT, line_spacing=2, anchor=anchor, background="gold", padding=5
    )
    size = np.array([width, height]) + 10
    corner = 150 - size * (across, down)
    assert np.abs(ink(scene) - [*corner, *(corner + size)]).max() <= 1


def test_rotation_is_clockwise_about_the_position():
    upright, turned = (drypoint.draw(Scene(99, 99).text("Fj", (49.5, 49.5), font=FONT, rotation=it)) for it in (0, 90))
    assert np.abs(np.rot90(upright, -1).astype(int) - turned).max() <= 16


def test_many_labels_are_their_single_calls():
    texts, colors = ["a", "", "bc", "skipped"], np.eye(4, 3)
    positions = np.array([(5, 20), (0, 0), (30, 30), (np.nan, 9)])
    singles = Scene(60, 40)
    for text, position, color in zip(texts[:3], positions, colors, strict=False):
        singles.text(text, position, color=color, font=FONT)
    assert (
        drypoint.draw(Scene(60, 40).text(texts, positions, color=colors, font=FONT)) == drypoint.draw(singles)
    ).all()


def test_what_is_missing_is_named():
    with pytest.warns(UserWarning, match="No Such Family"):
        Scene(9, 9).text("a", (0, 9), font="No Such Family")
    with pytest.raises(FileNotFoundError):
        Scene(9, 9).text("a", (0, 9), font="missing.ttf")
    with pytest.raises(drypoint.ArgumentError, match="2 labels and 1 positions"):
        Scene(9, 9).text(["a", "b"], (0, 9))
    with pytest.raises(drypoint.DrawError, match="size must be"):
        Scene(9, 9).text("a", (0, 9), size=-1)
