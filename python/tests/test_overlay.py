"""Drawing over images that exist, against the formula for compositing."""

import drypoint
import numpy as np
import pytest
from drypoint import ArgumentError, Scene
from PIL import Image

WIDTH, HEIGHT = 300, 40
LAYOUTS = {
    "dense": lambda array: array,
    "cropped": lambda array: np.pad(array, [(2, 2), (3, 3), (0, 1)])[2:-2, 3:-3, :-1],
    "reversed": lambda array: array[::-1, ::-1, ::-1].copy()[::-1, ::-1, ::-1],
    "bgr": lambda array: array[..., ::-1].copy()[..., ::-1],
    "planar": lambda array: array.transpose(2, 0, 1).copy().transpose(1, 2, 0),
}


def photograph(channels, dtype, height=HEIGHT, width=WIDTH):
    samples = np.random.default_rng(channels).integers(0, 256, (height, width, channels), np.uint8)
    return samples if dtype == np.uint8 else samples / np.float32(255)


def annotations(width=WIDTH, height=HEIGHT):
    return Scene(width, height).markers([(20, 20), (width - 5, height - 9)], 25, [(1, 0, 0, 0.6), (0, 0.5, 1, 1)])


def assert_drawn_over(after, before, scene, levels=2):
    def premultiplied(pixels):
        values = pixels / (255 if pixels.dtype == np.uint8 else 1)
        alpha = values[..., 3:] if values.shape[2] == 4 else np.ones_like(values[..., :1])
        return np.dstack([values[..., :3] * alpha, alpha])

    drawn = drypoint.draw(scene, dtype="float32", premultiplied=True)
    expected = drawn + premultiplied(before) * (1 - drawn[..., 3:])
    assert np.abs(premultiplied(after) - expected).max() <= levels / 255
    is_far = np.lib.stride_tricks.sliding_window_view(np.pad(drawn[..., 3], 1), (3, 3)).max((2, 3)) < 1e-4
    assert is_far.mean() > 0.3
    assert (after[is_far] == before[is_far]).all()


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_array_of_any_layout_changes_only_where_it_is_drawn_on(layout, channels, dtype):
    before = photograph(channels, dtype)
    picture = LAYOUTS[layout](before.copy())
    assert drypoint.draw(annotations(), over=picture) is picture
    assert_drawn_over(picture, before, annotations())


def test_the_strips_of_a_large_picture_join():
    before = photograph(3, np.uint8, 700, 900)
    scene = Scene(900, 700).lines([(0, 0), (900, 700)], (0, 0, 0, 0.7), 30)
    assert_drawn_over(drypoint.draw(scene, over=before.copy()), before, scene)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
@pytest.mark.parametrize(("channels", "width"), [(3, 64), (3, 63), (4, 63)])
def test_a_tensor_is_drawn_over_in_place(device, channels, width, dtype):
    before, scene = photograph(channels, dtype, 41, width), annotations(width, 41)
    tensor = device.tensor(before)
    assert drypoint.draw(scene, over=tensor) is tensor
    # The engines flatten curves differently.
    assert_drawn_over(tensor.numpy(), before, scene, levels=32)


def test_blend_modes_act_on_the_picture():
    before, scene = photograph(3, np.uint8), Scene(WIDTH, HEIGHT)
    with scene.layer(blend="difference"):
        scene.rectangles([(0, 0, 100, HEIGHT)], "white")
    after = drypoint.draw(scene, over=before.copy())
    assert (after[:, :100] == 255 - before[:, :100]).all()
    assert (after[:, 100:] == before[:, 100:]).all()


def test_a_pillow_image():
    before = photograph(3, np.uint8)
    assert_drawn_over(np.asarray(drypoint.draw(annotations(), over=Image.fromarray(before))), before, annotations())


@pytest.mark.parametrize(
    ("picture", "options", "message"),
    [
        (np.zeros((HEIGHT, WIDTH), np.uint8), {}, "of shape"),
        (np.zeros((HEIGHT, WIDTH, 3)), {}, "uint8 or float32"),
        (np.zeros((5, 7, 3), np.uint8), {}, "7 x 5 pixels"),
        (np.broadcast_to(np.uint8(0), (HEIGHT, WIDTH, 3)), {}, "can be written"),
        (np.zeros((HEIGHT, WIDTH, 3), np.uint8), {"background": "white"}, "cannot be given with"),
    ],
)
def test_what_cannot_be_drawn_over(picture, options, message):
    with pytest.raises(ArgumentError, match=message):
        drypoint.draw(annotations(), over=picture, **options)
