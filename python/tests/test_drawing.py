import io
import pickle

import drypoint
import numpy as np
import pytest
from PIL import Image

HALF_RED = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="2" height="1"><rect width="1.5" height="1" fill="red"/></svg>'
)
RICH = """<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30">
  <pattern id="p" width="4" height="4" patternUnits="userSpaceOnUse"><circle cx="2" cy="2" r="1.5"/></pattern>
  <filter id="f"><feGaussianBlur stdDeviation="1"/><feColorMatrix type="hueRotate" values="40"/></filter>
  <rect width="20" height="30" fill="url(#p)"/><circle cx="28" cy="15" r="8" fill="teal" filter="url(#f)"/></svg>"""


def test_alpha_is_straight_unless_asked(device):
    for as_tensor in False, True:

        def edge(as_tensor=as_tensor, **options):
            return np.asarray(drypoint.draw(HALF_RED, device=device, as_tensor=as_tensor, **options))[0, 1]

        np.testing.assert_allclose(edge(), [255, 0, 0, 127.5], atol=0.5)
        np.testing.assert_allclose(edge(dtype="float32"), [1, 0, 0, 0.5], atol=0.001)
        np.testing.assert_allclose(edge(dtype="float32", premultiplied=True), [0.5, 0, 0, 0.5], atol=0.001)
        np.testing.assert_allclose(edge(background="blue"), [127.5, 0, 127.5, 255], atol=0.5)


def test_svg_comes_as_text_bytes_or_a_path(tmp_path):
    (tmp_path / "a.svg").write_text(HALF_RED)
    for source in HALF_RED, HALF_RED.encode(), tmp_path / "a.svg", str(tmp_path / "a.svg"):
        assert drypoint.draw(source, width=4)[..., 3].tolist() == [[255, 255, 255, 0]] * 2


def test_shapes_have_their_areas():
    def area(scene):
        return drypoint.draw(scene, dtype="float32", zoom=10)[..., 3].sum() / 100

    assert area(drypoint.Scene(30, 30).fill(drypoint.circle(15, 15, 10))) == pytest.approx(100 * np.pi, 0.002)
    assert area(drypoint.Scene(9, 9).fill([(0, 0), (4, 0), (0, 4)], inverted=True)) == pytest.approx(73, 0.001)
    assert area(drypoint.Scene(9, 9).stroke([(0, 4), (8, 4)], width=2, dashes=[1, 3])) == pytest.approx(4, 0.001)
    scene = drypoint.Scene(9, 9)
    with scene.transformed((2, 0, 0, 1, 1, 0)), scene.layer(opacity=0.5, clip=drypoint.rectangle(0, 0, 2, 9)):
        scene.fill(drypoint.rectangle(0, 0, 4, 3))
    assert area(scene.fill(drypoint.rectangle(0, 8, 1, 1))) == pytest.approx(7, 0.01)


def test_gradients():
    stops = [(0, "black"), (1, (1, 0, 0))]
    for paint in drypoint.LinearGradient((0, 0), (4, 0), stops), drypoint.RadialGradient((0, 0.5), 4, stops):
        picture = drypoint.draw(drypoint.Scene(4, 1).fill("M0 0H4V1H0Z", paint), dtype="float32")
        np.testing.assert_allclose(picture[0, :, 0], [0.125, 0.375, 0.625, 0.875], atol=0.005)


def test_a_pickled_scene_needs_no_file(tmp_path):
    (tmp_path / "a.svg").write_text(RICH)
    scene = drypoint.Scene.from_svg(tmp_path / "a.svg").stroke("M0 0L40 30", "red", dashes=[3])
    (tmp_path / "a.svg").unlink()
    assert (drypoint.draw(pickle.loads(pickle.dumps(scene))) == drypoint.draw(scene)).all()


def test_pictures_show_in_a_notebook_and_save(tmp_path):
    scene = drypoint.Scene.from_svg(RICH)
    picture = drypoint.draw(scene)
    scene.save(tmp_path / "a.PNG")
    for png in picture._repr_png_(), scene._repr_png_(), (tmp_path / "a.PNG").read_bytes():
        assert (np.asarray(Image.open(io.BytesIO(png)).convert("RGBA")) == picture).all()
    assert picture.ravel()._repr_png_() is None
    assert isinstance(picture.max(), np.uint8)


def test_faults_raise_their_own_classes(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"missing\.svg"):
        drypoint.draw(tmp_path / "missing.svg")
    with pytest.raises(drypoint.SvgError, match="XML"):
        drypoint.draw("<svg")
    with pytest.raises(drypoint.DrawError, match="finite"):
        drypoint.Scene(1, 1).fill([(0, 0), (np.nan, 1), (1, 1)])
    with pytest.raises(drypoint.ArgumentError, match="colour"):
        drypoint.draw(HALF_RED, background="reddish")
    with pytest.raises(drypoint.DeviceError):
        drypoint.draw(HALF_RED, device="vulkan:99")


def test_one_allowed_folder_is_not_a_list_of_characters(tmp_path, monkeypatch):
    (tmp_path / "allowed").mkdir()
    monkeypatch.chdir(tmp_path / "allowed")
    Image.new("RGB", (2, 1), "red").save(tmp_path / "private.png")
    svg = f'<svg width="2" height="1"><image href="{tmp_path}/private.png"/></svg>'
    with pytest.warns(UserWarning, match="left out"):
        assert not drypoint.draw(drypoint.Scene.from_svg(svg, allow_dirs="./")).any()
    assert drypoint.draw(drypoint.Scene.from_svg(svg, allow_dirs=tmp_path))[0, 0].tolist() == [255, 0, 0, 255]


def test_nothing_is_dropped_in_silence(tmp_path):
    (tmp_path / "a.svg").write_text(HALF_RED.replace("red", "blurple"))
    with pytest.raises(drypoint.SvgError, match=r"a\.svg: .*blurple"):
        drypoint.Scene.from_svg(tmp_path / "a.svg", strictness="strict")
    for data in "0,0 4,0 4,4", "M0 0H4V4 # H0Z":
        with pytest.raises(drypoint.ArgumentError, match="path data"):
            drypoint.Scene(4, 4).fill(data)


def test_a_file_cannot_ask_for_all_the_memory(tmp_path):
    huge = drypoint.Scene.from_svg('<svg width="1000000" height="1000000"/>')
    for make in lambda: drypoint.draw(huge), lambda: huge.save(tmp_path / "a.png"):
        with pytest.raises(drypoint.DrawError, match="past the limit"):
            make()
    assert drypoint.draw(huge, window=(5, 5, 3, 2), max_pixels=6).shape == (2, 3, 4)


def test_save_draws_on_the_device_that_is_named(tmp_path):
    with pytest.raises(drypoint.DeviceError):
        drypoint.Scene(1, 1).save(tmp_path / "a.png", device="vulkan:99")


def test_a_tensor_has_the_bytes_of_an_array(device):
    ramp = drypoint.LinearGradient((0, 0), (256, 0), [(0, (0.9, 0.5, 0.3, 0)), (1, (0.2, 0.5, 0.7, 1))])
    scene = drypoint.Scene(256, 1).fill("M0 0H256V1H0Z", ramp)
    on_device = np.asarray(drypoint.draw(scene, device=device, as_tensor=True))
    assert (on_device == drypoint.draw(scene, device=device)).all()
