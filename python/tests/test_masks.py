"""The forms that polygons come in, the forms of the result, and faults."""

import json
import pickle

import drypoint
import numpy as np
import pytest
import shapely
from pycocotools import mask as coco

TRIANGLE = [(0, 0), (2, 0), (0, 2)]
COVERAGE = [[[1, 0.5], [0.5, 0]]]
GEOMETRY = {"type": "Polygon", "coordinates": [TRIANGLE]}
FEATURE = {"type": "Feature", "properties": {"name": object()}, "geometry": GEOMETRY}


class Wrapped:
    __geo_interface__ = GEOMETRY


@pytest.mark.parametrize(
    "source",
    [
        [TRIANGLE],
        [np.array(TRIANGLE, float)],
        [np.array(TRIANGLE, ">f4")[::-1]],
        [np.array(TRIANGLE, np.int32)],
        [np.array(TRIANGLE, np.float32)[:, None]],
        [(GEOMETRY, 4)],
        shapely.Polygon(TRIANGLE).wkb,
        [shapely.Polygon(TRIANGLE).wkb_hex],
        [shapely.to_wkb(shapely.force_3d(shapely.Polygon(TRIANGLE)), byte_order=0, flavor="iso")],
        [shapely.to_wkb(shapely.set_srid(shapely.force_3d(shapely.Polygon(TRIANGLE)), 4326), include_srid=True)],
        np.array([TRIANGLE]),
        GEOMETRY,
        Wrapped(),
        iter([Wrapped()]),
        {"type": "FeatureCollection", "features": [FEATURE]},
        shapely.Polygon(TRIANGLE),
        np.array([shapely.MultiPolygon([shapely.Polygon(TRIANGLE)])]),
        shapely.to_ragged_array([shapely.Polygon(TRIANGLE)]),
        shapely.to_ragged_array([shapely.force_3d(shapely.MultiPolygon([shapely.Polygon(TRIANGLE)]))]),
        [{"segmentation": [[0, 0, 2, 0, 0, 2]], "image_id": np.int64(3)}],
        [{"segmentation": [np.array([0.0, 0, 2, 0, 0, 2])]}],
        [[[0, 0, 2, 0, 0, 2]]],
    ],
)
def test_every_form_of_input(source):
    assert drypoint.masks(source, 2, 2).tolist() == COVERAGE


def test_a_file_as_people_save_it(tmp_path):
    path = tmp_path / "A.GEOJSON"
    path.write_bytes(json.dumps(GEOMETRY, indent=1).replace("\n", "\r\n").encode("utf-8-sig"))
    assert drypoint.masks(path, 2, 2).tolist() == COVERAGE


def test_empty_items_keep_their_place():
    holed = shapely.box(0, 0, 2, 2).difference(shapely.box(0.5, 0.5, 1.5, 1.5))
    assert drypoint.masks([shapely.Polygon(), holed, shapely.MultiPolygon()], 2, 2).sum((1, 2)).tolist() == [0, 3, 0]
    assert drypoint.masks([None, TRIANGLE, [], {"segmentation": []}], 2, 2).sum((1, 2)).tolist() == [0, 2, 0, 0]
    assert drypoint.masks([], 3, 2).shape == (0, 2, 3)


def test_run_lengths_match_pycocotools(device):
    bitmaps = np.random.default_rng(0).random((3, 30, 20)) < [[[0.05]], [[0.5]], [[0.99]]]
    encoded = coco.encode(np.asfortranarray(bitmaps.transpose(1, 2, 0), np.uint8))
    assert (drypoint.masks(encoded, 20, 30, device=device) == bitmaps).all()
    halved = drypoint.masks([{"segmentation": it} for it in encoded], 10, 15, boxes=[(0, 0, 20, 30)] * 3, device=device)
    assert np.abs(halved - bitmaps.reshape(3, 15, 2, 10, 2).mean((2, 4))).max() < 0.001


def test_boxes_crop_and_resize_each_item():
    polygons = drypoint.Polygons([np.array(TRIANGLE) * 50 + 7, TRIANGLE])
    assert drypoint.masks(polygons, 2, 2, boxes=polygons.bounds).tolist() == COVERAGE * 2


def test_a_transform_may_rotate():
    made = drypoint.masks([[(10, 20), (10, 22), (9, 22), (9, 20)]], 2, 2, transform=(0, -1, 10, 1, 0, 20, 0, 0, 1))
    assert made.tolist() == [[[1, 1], [0, 0]]]
    square = [[(10, 20), (10, 22), (9, 22), (9, 20)]]
    assert (drypoint.masks(square, 2, 2, transform=[(0, -1, 10), (1, 0, 20)]) == made).all()
    with pytest.raises(drypoint.ArgumentError, match="in rasterio's order or in SVG's"):
        drypoint.masks(square, 2, 2, transform=(0, -1, 10, 1, 0, 20))


def test_labels_take_values_and_refuse_to_change_them():
    square = [(0, 0), (1, 0), (1, 1), (0, 1)]
    image = drypoint.masks([square], 2, 1, mode="labels", values=[2.5], background=np.nan)
    np.testing.assert_array_equal(image, [[2.5, np.nan]])
    np.testing.assert_array_equal(drypoint.masks([square], 2, 1, mode="labels", background=np.nan), [[1, np.nan]])
    assert drypoint.masks([square], 2, 1, mode="labels", values=[2**60 + 1]).tolist() == [[2**60 + 1, 0]]
    with pytest.raises(drypoint.ArgumentError, match="label 256 does not fit uint8"):
        drypoint.masks([square] * 256, 2, 1, mode="labels", dtype="uint8")


def test_out_is_filled_whatever_it_held_and_its_strides(device):
    dense, wide = np.full((1, 2, 2), 9, np.float32), np.full((1, 2, 4), 9, np.float32)
    tensor = device.tensor(dense)
    for out in dense, wide[..., ::2], tensor:
        assert drypoint.masks([TRIANGLE], 2, 2, out=out, device=device) is out
        assert np.asarray(out).tolist() == COVERAGE
    assert (wide[..., 1::2] == 9).all()
    with pytest.raises(drypoint.ArgumentError, match="read-only"):
        drypoint.masks([TRIANGLE], 2, 2, out=np.broadcast_to(dense, dense.shape))


def test_polygons_pickle():
    polygons = drypoint.Polygons([TRIANGLE, {"size": [2, 2], "counts": [1, 2, 1]}])
    assert drypoint.masks(pickle.loads(pickle.dumps(polygons))[::-1], 2, 2).tolist() == [[[0, 1], [1, 0]], *COVERAGE]


@pytest.mark.parametrize(
    "bad",
    [
        b"\x01\x03",
        [(0, 0), (1,), (1, 1)],
        "text",
        {"type": "Polygon", "coordinates": [[("a", "b")]]},
        {"segmentation": {"size": [2, 2], "counts": [5]}},
    ],
)
def test_a_bad_feature_is_named(bad):
    with pytest.raises(drypoint.GeometryError, match=r"^feature 1: ") as caught:
        drypoint.masks([TRIANGLE, bad], 2, 2)
    assert pickle.loads(pickle.dumps(caught.value)).index == 1


def test_offsets_are_checked():
    with pytest.raises(drypoint.GeometryError, match="feature 1: the offsets 3 to 9"):
        drypoint.Polygons.from_ragged(TRIANGLE, [[0, 3, 9]])


@pytest.mark.parametrize(
    "options",
    [
        {"mode": "all"},
        {"dtype": "int64"},
        {"binary": 0},
        {"bounds": (0, 0, 0, 1)},
        {"boxes": np.ones((2, 4)).cumsum(1)},
        {"transform": [0] * 6},
        {"window": (1, 1, 2, 2)},
        {"values": [1]},
        {"out": np.zeros((1, 2, 3), np.float32)},
        {"device": "metal"},
        {"threads": -1},
    ],
)
def test_bad_options(options):
    with pytest.raises(drypoint.ArgumentError):
        drypoint.masks([TRIANGLE], 2, 2, **options)


@pytest.mark.parametrize("shape", [(5, 1, 2), (1, 1, 6), (3, 2, 9)])
def test_an_array_whose_rings_have_no_area_by_its_shape_is_refused(shape):
    with pytest.raises(drypoint.ArgumentError, match="shape"):
        drypoint.masks(np.ones(shape), 2, 2)


def test_an_empty_item_needs_no_box():
    polygons = drypoint.Polygons([None, TRIANGLE])
    assert drypoint.masks(polygons, 2, 2, boxes=polygons.bounds).tolist() == [[[0, 0], [0, 0]], *COVERAGE]


def endless_geometries():
    itself = {"type": "GeometryCollection", "geometries": []}
    itself["geometries"] += [itself, itself]
    feature, annotation, ring = {"type": "Feature"}, {}, []
    feature["geometry"], annotation["segmentation"] = feature, annotation
    ring += [ring, ring]
    deep, deep_list = GEOMETRY, []
    for _ in range(50_000):
        deep, deep_list = {"type": "GeometryCollection", "geometries": [deep]}, [deep_list]
    lists = [ring, deep_list, [(0, 0), ring]]
    polygons = [{"type": "Polygon", "coordinates": it} for it in lists]
    return [
        itself,
        feature,
        annotation,
        deep,
        *lists,
        *polygons,
        {"segmentation": ring},
        {"size": ring, "counts": ring},
    ]


def test_a_geometry_that_contains_itself_or_nests_without_end_is_refused():
    for endless in endless_geometries():
        with pytest.raises(drypoint.GeometryError, match=r"^feature 1: "):
            drypoint.masks([TRIANGLE, endless], 2, 2)


def test_properties_that_contain_themselves_are_not_followed():
    feature = {"type": "Feature", "geometry": {"type": "Polygon", "coordinates": np.array([TRIANGLE])}}
    feature["properties"] = {"owner": feature, "again": feature, "crop": np.int16(4)}
    assert drypoint.masks([feature], 1, 1, mode="labels", values="crop").tolist() == [[4]]


@pytest.mark.parametrize("form", [list, np.array, shapely.Polygon, lambda ring: {**GEOMETRY, "coordinates": [ring]}])
def test_a_feature_that_is_not_finite_is_empty_with_a_warning(form):
    with pytest.warns(UserWarning, match="feature 1: left empty, as a coordinate is not finite"):
        made = drypoint.masks([form(TRIANGLE), form([(0, 0), (np.inf, 0), (1, 1)])], 2, 2)
    assert made.sum((1, 2)).tolist() == [2, 0]


def test_a_stray_line_adds_no_area_and_a_line_alone_is_a_warning():
    spiked = shapely.make_valid(shapely.Polygon([(0, 0), (2, 0), (2, 2), (3, 3), (2, 2), (0, 2)]))
    with pytest.warns(UserWarning, match="feature 1: left empty, as lines and points have no area"):
        assert drypoint.masks([spiked, shapely.Point(1, 1), None], 4, 4).sum((1, 2)).tolist() == [4, 0, 0]


def test_python_makes_the_checks_that_the_command_makes():
    images = [{"id": number, "width": 4, "height": 4} for number in (1, 2)]
    annotations = [{"image_id": it["id"], "category_id": 0, "segmentation": [[0, 0, 4, 0, 0, 4]]} for it in images]
    coco_file = {"images": images, "annotations": annotations}
    with pytest.raises(drypoint.GeometryError, match="belong to 2 images"):
        drypoint.masks(coco_file, 4, 4)
    assert drypoint.masks(drypoint.Polygons(coco_file)[1], 2, 2).tolist() == COVERAGE
    assert drypoint.masks(coco_file, 2, 2, boxes=[(0, 0, 4, 4)] * 2).tolist() == COVERAGE * 2
    with pytest.raises(drypoint.ArgumentError, match="background=-1"):
        drypoint.masks(annotations[:1], 4, 4, mode="labels", values="category_id")
    with pytest.raises(drypoint.ArgumentError, match="16777217 does not fit float32"):
        drypoint.masks([TRIANGLE], 2, 2, mode="labels", values=[2.0**24 + 1], dtype="float32")
    with pytest.raises(drypoint.GeometryError, match="are for 2 x 2, but the grid is 3 x 2"):
        drypoint.masks([{"size": [2, 2], "counts": [4]}], 3, 2)
    with pytest.raises(drypoint.ArgumentError, match=r"GDAL's order; in rasterio's order it is \[30.0, 0.0, 500.0"):
        drypoint.masks([TRIANGLE], 2, 2, transform=(500, 30, 0, 900, 0, -30))
    with pytest.warns(UserWarning, match="no feature meets the grid: they lie in the bounds 0,0,2,2"):
        drypoint.masks([TRIANGLE], 2, 2, bounds=(5, 5, 9, 9))


def test_annotations_with_no_segmentation_are_empty_with_a_warning():
    annotations = [{"image_id": 1, "segmentation": None}, {"image_id": 1, "bbox": [0, 0, 1, 1]}]
    annotations.append({"image_id": 1, "segmentation": []})
    with pytest.warns(UserWarning, match="features 0, 1, 2: left empty, as there is no segmentation"):
        assert not drypoint.masks(annotations, 2, 2).any()


def test_labelme_shapes_have_their_true_area_and_their_classes():
    shapes = [
        {"label": "disc", "shape_type": "circle", "points": [[50.3, 40.1], [50.3, 70.1]]},
        {"label": "box", "shape_type": "rectangle", "points": [[3, 2], [1, 1]]},
    ]
    file = {"shapes": shapes, "imageWidth": 100, "imageHeight": 80}
    np.testing.assert_allclose(drypoint.sparse_masks(file).sum(), [np.pi * 900, 2], 1e-9)
    labels = drypoint.masks(file, mode="labels", values="label", classes=["box", "disc"])
    assert (labels.shape, labels[40, 50], labels[1, 1], labels[0, 0]) == ((80, 100), 2, 1, 0)


def test_run_lengths_are_what_pycocotools_makes_of_the_dense_masks():
    rings = np.random.default_rng(1).uniform(-20, 220, (40, 5, 2))
    stack = drypoint.masks(rings, 200, 150, dtype=np.uint8, binary="centre")
    assert drypoint.run_lengths(rings, 200, 150) == coco.encode(np.asfortranarray(stack.transpose(1, 2, 0)))
    assert drypoint.run_lengths([None], 2, 3, as_text=True) == [{"size": [3, 2], "counts": "6"}]


def test_zero_threads_means_all():
    triangle = [[(0, 0), (2, 0), (0, 2)]]
    assert (drypoint.masks(triangle, 2, 2, threads=0) == drypoint.masks(triangle, 2, 2)).all()
