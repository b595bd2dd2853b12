"""Arrays of shapes, images and familiar forms, against closed forms, Shapely and one call for each shape."""

import io
import pickle

import drypoint
import numpy as np
import pytest
import shapely
from affine import Affine
from drypoint import ArgumentError, DrawError, Scene
from matplotlib.path import Path as MatplotlibPath
from matplotlib.transforms import Affine2D
from PIL import Image

RNG = np.random.default_rng(19)


def coverage(scene):
    return drypoint.draw(scene, dtype="float32")[..., 3]


def area(scene):
    return float(coverage(scene).sum(dtype=np.float64))


def assert_alike(first, second, levels=0):
    pictures = [drypoint.draw(scene, background="white").astype(int) for scene in (first, second)]
    assert np.abs(pictures[0] - pictures[1]).max() <= levels
    assert pictures[0].min() < 255


@pytest.mark.parametrize(
    ("shape", "share"),
    [
        ("circle", np.pi / 4),
        ("square", 1),
        ("diamond", 1 / 2),
        ("triangle", 3 * 3**0.5 / 16),
        ("triangle-down", 3 * 3**0.5 / 16),
        ("hexagon", 3 * 3**0.5 / 8),
        ("star", 0.28064),
        ("plus", 7 / 16),
        ("cross", 7 / 16),
        ("M0 0h.5v.25z", 1 / 16),
        ([(0, 0), (0.5, 0), (0, 0.5)], 1 / 8),
    ],
)
def test_a_marker_has_the_area_of_its_shape(shape, share):
    assert area(Scene(100, 100).markers([(50, 50)], size=80, shape=shape)) == pytest.approx(6400 * share, 0.003)


def test_markers_are_their_single_calls_in_order():
    table = RNG.uniform(4, 60, (40, 6)).astype(np.float32)
    points, sizes, widths = table[::-1, :4:2], table[:, 1] / 3, table[:, 3] / 30
    colors = np.asfortranarray(RNG.integers(0, 256, (40, 4), np.uint8))
    singles = Scene(64, 64)
    for (x, y), size, width, color in zip(points.tolist(), sizes.tolist(), widths, colors, strict=True):
        square = drypoint.rectangle(x - size / 2, y - size / 2, size, size)
        singles.fill(square, color).stroke(square, "navy", width=width)
    whole = Scene(64, 64).markers(points, sizes, colors, "square", edge_color="navy", edge_width=widths)
    assert_alike(whole, singles, 2)


def test_nan_skips_a_marker_or_a_rectangle_and_breaks_a_line():
    points = np.ma.masked_equal([(5, 5), (np.nan, 5), (15, 5), (25, 5), (5, np.inf)], 25)
    assert area(Scene(30, 10).markers(points, size=[2, 2, np.nan, 2, 2], shape="square")) == 4
    assert area(Scene(30, 10).rectangles([(1, 1, 3, 4), (np.nan, 0, 9, 9)])) == 6
    assert area(Scene(30, 10).lines([(0, 5), (4, 5), (np.nan, np.nan), (10, 5), (16, 5)], width=2)) == 20


def test_every_form_of_lines():
    ends = RNG.uniform(0, 40, (7, 2, 2))
    colors, widths = RNG.random((7, 3)), RNG.uniform(1, 3, 7)
    singles = Scene(40, 40)
    for line, color, width in zip(ends, colors, widths, strict=True):
        singles.stroke(line, color, width=width, cap="round")
    ragged = [*ends[1:].tolist(), [*ends[0], ends[0, 1] * np.nan]]
    for lines in ends, ends.reshape(7, 4), ends.tolist(), shapely.linestrings(ends), ragged[-1:] + ragged[:-1]:
        assert_alike(Scene(40, 40).lines(lines, colors, widths, cap="round"), singles)


def test_shapely_lines_keep_their_colours_among_parts_and_missing_lines():
    first, second, ring = [(2, 2), (18, 2)], [(2, 8), (9, 12), (18, 8)], [(2, 18), (18, 18), (9, 15), (2, 18)]
    lines = [None, shapely.MultiLineString([first, second]), shapely.LineString(), shapely.LinearRing(ring), None]
    expected = Scene(20, 20).lines([first, second, ring], ["red", "red", "blue"])
    assert_alike(Scene(20, 20).lines(lines, ["gold", "red", "gold", "blue", "gold"]), expected)
    assert area(Scene(20, 20).lines([shapely.LineString(), shapely.MultiLineString()])) == 0
    with pytest.raises(ArgumentError, match="a Polygon is not a line"):
        Scene(20, 20).lines([lines[1], shapely.box(0, 0, 1, 1)])


def test_formats_of_boxes():
    corners = Scene(9, 9).rectangles([(1, 2, 5, 8)])
    assert_alike(Scene(9, 9).rectangles([(1, 2, 4, 6)], format="xywh"), corners)
    assert_alike(Scene(9, 9).rectangles([(3, 5, 4, 6)], format="cxcywh"), corners)
    assert area(Scene(9, 9).rectangles([(1, 2, 5, 8)], None, edge_color="red", edge_width=2)) == 6 * 8 - 2 * 4


@pytest.mark.parametrize("is_clockwise", [False, True])
def test_holes_stay_open_however_they_wind(is_clockwise):
    hole = [(4, 4), (12, 5), (6, 13)][:: -1 if is_clockwise else 1]
    shape = shapely.MultiPolygon(
        [shapely.Polygon(shapely.box(1, 1, 15, 15).exterior, [hole]), shapely.box(20, 2, 24, 9)]
    )
    for scene in (
        Scene(30, 20).polygons([shape]),
        Scene(30, 20).fill(shape),
        Scene(30, 20).fill(drypoint.Polygons([shape])),
        Scene(30, 20).fill(shapely.GeometryCollection([shape])),
    ):
        assert area(scene) == pytest.approx(shape.area, 1e-4)


def test_lines_and_points_among_polygons_are_stroked():
    shapes = [shapely.LineString([(5, 10), (25, 10)]), shapely.Point(40, 10)]
    assert area(Scene(50, 20).polygons(shapes, edge_width=8)) == pytest.approx(160 + 32 * np.pi, 0.02)


def test_the_edge_of_run_lengths_is_their_border():
    block = {"size": [12, 12], "counts": [3 * 12 + 2, *[5, 7] * 3, 5, 5 * 12 + 5]}
    edged = Scene(12, 12).polygons([block], "gold", edge_color="red", edge_width=2)
    assert_alike(edged, Scene(12, 12).rectangles([(3, 2, 7, 7)], "gold", edge_color="red", edge_width=2))


def test_forms_of_colour():
    expected = Scene(4, 2).fill(drypoint.rectangle(0, 0, 4, 2), "#ff0033")
    bytes_ = np.array([255, 0, 51], np.uint8)
    for color in bytes_, tuple(bytes_), (1, 0, 0.2), [1, 0, 0.2, 1]:
        assert_alike(Scene(4, 2).fill(drypoint.rectangle(0, 0, 4, 2), color), expected)
    for colors in bytes_, [bytes_] * 2, np.tile(bytes_, (2, 1)), ["#f03", (1, 0, 0.2)], np.array(["#f03"] * 2):
        assert_alike(Scene(4, 2).rectangles([(0, 0, 2, 2), (2, 0, 4, 2)], colors), expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"color": np.full((2, 3), 200)}, "must be uint8"),
        ({"color": np.zeros((3, 3))}, "3 colours for 2 items"),
        ({"color": [(0, 0, 0), (0, 0, 2.0)]}, "from 0 to 1"),
        ({"size": [1, 2, 3]}, "3 sizes for 2 items"),
        ({"size": [1, -1]}, "not negative"),
        ({"shape": "blob"}, "shape must be one of"),
        ({"edge_color": "red", "cap": "flat"}, "cap must be one of"),
    ],
)
def test_a_bad_call_names_its_fault_and_draws_nothing(options, message):
    scene = Scene(9, 9)
    with pytest.raises((ArgumentError, DrawError), match=message):
        scene.markers([(3, 3), (6, 6)], **options)
    assert area(scene) == 0


def test_empty_arrays_draw_nothing():
    scene = Scene(9, 9).markers([]).lines([]).polygons([]).rectangles([]).image(np.zeros((0, 3)))
    assert area(scene.markers(np.empty((0, 2)), np.empty(0), np.empty((0, 3)))) == 0


def test_every_form_of_transform_agrees():
    expected = Scene(40, 40).fill([(5, 7), (13, 9), (8, 19)])
    matrix = [[2, 1, 5], [0.5, 4, 7], [0, 0, 1]]
    for form in matrix, matrix[:2], Affine(2, 1, 5, 0.5, 4, 7), Affine2D(np.array(matrix)), (2, 0.5, 1, 4, 5, 7):
        scene = Scene(40, 40)
        with scene.transformed(form):
            scene.fill([(0, 0), (4, 0), (0, 3)])
        assert_alike(scene, expected)


def test_no_six_numbers_mean_two_transforms():
    north_up, translation = (2, 0, 5, 0, -2, 7), (1, 0, 0, 1, 5, 7)
    with pytest.raises(ArgumentError, match="rasterio's order"), Scene(9, 9).transformed(north_up):
        pass
    with pytest.raises(ArgumentError, match="in SVG's"):
        drypoint.masks([[(0, 0), (2, 0), (0, 2)]], 9, 9, transform=translation)


def test_paths_join_print_and_pickle():
    ring = drypoint.circle(20, 20, 15) + drypoint.circle(20, 20, 5)
    assert ring.bounds == pytest.approx((5, 5, 35, 35), abs=1e-4)
    assert pickle.loads(pickle.dumps(ring)) == ring == drypoint.Path(str(ring))
    assert area(Scene(40, 40).fill(ring, rule="evenodd")) == pytest.approx(200 * np.pi, 0.003)
    assert area(Scene(9, 9).fill("M0 0h2v2z" + drypoint.rectangle(4, 4, 2, 3))) == pytest.approx(8)
    assert area(Scene(40, 40).fill(MatplotlibPath.circle((20, 20), 10))) == pytest.approx(100 * np.pi, 0.006)
    assert area(Scene(9, 9).stroke(shapely.LineString([(1, 4), (7, 4)]), width=2)) == pytest.approx(12)


@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA", "P", "1"])
def test_an_image_at_its_own_size_is_itself(mode):
    image = Image.fromarray(RNG.integers(0, 256, (9, 37, 4), np.uint8)).convert(mode)
    expected = np.asarray(Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")), int)
    array = np.asarray(image.convert("RGBA") if mode == "P" else image)
    forms = [image, array, np.asfortranarray(array)] + ([array / 255, array * np.uint16(257)] if mode != "1" else [])
    for form in forms:
        assert np.abs(drypoint.draw(Scene(37, 9).image(form), background="white") - expected).max() <= 1


def test_images_are_placed_stretched_and_used_as_paint():
    checks = np.array([[0, 255], [255, 0]], np.uint8)
    expected = np.kron(checks, np.ones((3, 5)))
    assert (
        drypoint.draw(Scene(12, 8).image(checks, (2, 1), (10, 6), sampling="nearest"))[1:7, 2:, 0] == expected
    ).all()
    paint = drypoint.ImagePaint(checks, (0, 0, 10, 6), sampling="nearest")
    assert (drypoint.draw(Scene(10, 6).fill(drypoint.rectangle(0, 0, 10, 6), paint))[..., 0] == expected).all()
    assert drypoint.draw(Scene(2, 2).image(checks > 0, color="red"))[0].tolist() == [[0, 0, 0, 0], [255, 0, 0, 255]]
    with pytest.raises(ArgumentError, match="run from 0 to 1"):
        Scene(2, 2).image(checks.astype(float))


def test_patterns_and_masks():
    stripes = drypoint.Pattern(Scene(4, 4).rectangles([(0, 0, 1, 4)]))
    assert (coverage(Scene(12, 4).fill(drypoint.rectangle(0, 0, 12, 4), stripes)) == [1, 0, 0, 0] * 3).all()
    grey = Scene(2, 1).rectangles([(0, 0, 1, 1)], (0.5, 0.5, 0.5))
    for options, expected in [
        ({"mask": grey}, 1),
        ({"mask": grey, "mask_mode": "luminance"}, 0.5),
        ({"mask": [[0.2]]}, 0.2),
    ]:
        scene = Scene(2, 1)
        with scene.layer(**options):
            scene.rectangles([(0, 0, 2, 1)])
        assert coverage(scene)[0] == pytest.approx([expected, 0], abs=0.01)


def test_a_blur_has_its_deviation_and_a_shadow_its_offset():
    scene = Scene(81, 81)
    with scene.transformed((2, 0, 0, 2, 0, 0)), scene.layer(blur=2):
        scene.rectangles([(18, 0, 22, 40)])
        with pytest.raises(DrawError, match="open layer"):
            drypoint.draw(scene)
    row = coverage(scene)[40]
    assert np.average((np.arange(81) + 0.5 - 40) ** 2, weights=row) == pytest.approx(4**2 + 8**2 / 12, 0.1)
    scene = Scene(9, 9)
    with scene.layer(shadow=drypoint.Shadow((3, 4), 0, "blue")):
        scene.rectangles([(0, 0, 4, 4)], "red")
    assert_alike(scene, Scene(9, 9).rectangles([(3, 4, 7, 8), (0, 0, 4, 4)], ["blue", "red"]))


def test_saving_to_a_file_object(tmp_path):
    scene, file = Scene(9, 5).markers([(4, 2)]), io.BytesIO()
    scene.save(file)
    assert file.getvalue() == scene.encode()
    with open(tmp_path / "named.JPG", "wb") as named:
        scene.save(named, background="white")
    assert Image.open(tmp_path / "named.JPG").format == "JPEG"
