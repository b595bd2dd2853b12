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
        [np.array(TRIANGLE, np.int32)[:, None]],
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


def test_labels_take_values_and_refuse_to_change_them():
    square = [(0, 0), (1, 0), (1, 1), (0, 1)]
    image = drypoint.masks([square], 2, 1, mode="labels", values=[2.5], background=np.nan)
    np.testing.assert_array_equal(image, [[2.5, np.nan]])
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


def test_zonal_statistics():
    zones = drypoint.sparse_masks([TRIANGLE, None, TRIANGLE], 3, 2)
    assert (zones.rows.tolist(), zones.columns.tolist()) == ([0, 0, 1] * 2, [0, 1, 0] * 2)
    assert zones.sum().tolist() == [2, 0, 2]
    np.testing.assert_array_equal(zones.mean([[3, 6, 0], [np.nan, 0, 0]]), [4, np.nan, 4])


def test_polygons_pickle():
    polygons = drypoint.Polygons([TRIANGLE, {"size": [2, 2], "counts": [1, 2, 1]}])
    assert drypoint.masks(pickle.loads(pickle.dumps(polygons))[::-1], 2, 2).tolist() == [[[0, 1], [1, 0]], *COVERAGE]


@pytest.mark.parametrize(
    "bad",
    [
        [(0, 0), (1, np.nan), (1, 1)],
        [(0, 0), (1,), (1, 1)],
        "text",
        shapely.Point(0, 0),
        {"type": "Polygon", "coordinates": [[("a", "b")]]},
        {"type": "Polygon", "coordinates": [[(0, 0), (np.inf, 0), (1, 1)]]},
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
        {"threads": 0},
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
