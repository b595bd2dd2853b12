"""Labels against rasterio's, contours against OpenCV's, and geometry from GeoPandas and Arrow."""

import cv2
import drypoint
import drypoint.dask
import geopandas
import numpy as np
import pyarrow
import pytest
import shapely
from rasterio.enums import MergeAlg
from rasterio.features import rasterize

WIDTH, HEIGHT = 40, 30
KINDS = {
    "points": lambda rng: shapely.Point(rng.uniform(-2, 42, 2)),
    "multipoints": lambda rng: shapely.MultiPoint(rng.uniform(-2, 42, (4, 2))),
    "lines": lambda rng: shapely.LineString(rng.uniform(-9, 49, (rng.integers(2, 5), 2))),
    "multilines": lambda rng: shapely.MultiLineString(list(rng.uniform(-9, 49, (2, 3, 2)))),
    "polygons": lambda rng: shapely.Point(rng.uniform(0, 40, 2)).buffer(5).exterior.buffer(rng.uniform(1, 6)),
    "multipolygons": lambda rng: shapely.MultiPolygon(
        [shapely.Point(x, rng.uniform(0, 30)).buffer(6) for x in (9.1, 30.2)]
    ),
}


@pytest.fixture(params=KINDS)
def geometries(request):
    rng = np.random.default_rng(4)
    return [KINDS[request.param](rng) for _ in range(60)]


@pytest.mark.parametrize("binary", ["centre", "touch"])
def test_each_geometry_has_the_pixels_that_rasterio_gives_it(geometries, binary):
    expected = [rasterize([it], (HEIGHT, WIDTH), all_touched=binary == "touch") for it in geometries]
    np.testing.assert_array_equal(drypoint.masks(geometries, WIDTH, HEIGHT, binary=binary, dtype="uint8"), expected)


def test_lines_and_points_on_every_device(device):
    shapes = [shapely.LineString([(0.5, 0.5), (2500.5, 2.5)]), shapely.Point(1, 2)]
    made = drypoint.masks(shapes, 2600, 3, mode="labels", device=device)
    np.testing.assert_array_equal(made, rasterize(zip(shapes, (1, 2), strict=True), (3, 2600)))


@pytest.mark.parametrize("merge", ["replace", "add"])
def test_pairs_are_burnt_into_an_existing_array(merge):
    rng = np.random.default_rng(5)
    pairs = [(KINDS[kind](rng), value) for value, kind in enumerate(["polygons", "points"] * 9)]
    image = rng.integers(0, 9, (HEIGHT, 2 * WIDTH), np.int16)[:, ::2]
    expected = rasterize(pairs, out=image.copy(), merge_alg=MergeAlg[merge])
    assert drypoint.masks(iter(pairs), mode="labels", into=image, merge=merge) is image
    np.testing.assert_array_equal(image, expected)


def test_adding_counts_items_and_never_wraps():
    squares = [shapely.box(0, 0, 1, 1)] * 300
    assert drypoint.masks(squares, 2, 1, mode="labels", merge="add", background=-9).tolist() == [[300, -9]]
    with pytest.raises(drypoint.ArgumentError, match="feature 255: adding its label passes the range of uint8"):
        drypoint.masks(squares, 2, 1, mode="labels", merge="add", dtype="uint8")


@pytest.mark.parametrize("encoding", ["wkb", "interleaved", "separate", "array", "ragged", "dictionaries"])
def test_every_encoding_gives_the_same_masks(geometries, encoding):
    if encoding != "ragged":
        geometries[3] = None
    frame = geopandas.GeoDataFrame(geometry=geometries)
    if encoding == "ragged":
        source = shapely.to_ragged_array(geometries[2:])
    elif encoding == "dictionaries":
        source = frame[2:].__geo_interface__
    elif encoding == "array":
        source = frame.geometry[2:].to_arrow("geoarrow")
    else:
        arrow = frame.to_arrow(
            geometry_encoding="WKB" if encoding == "wkb" else "geoarrow", interleaved="sep" not in encoding
        )
        source = pyarrow.concat_tables([pyarrow.table(arrow)[2:9], pyarrow.table(arrow)[9:]])
    expected = drypoint.masks(geometries[2:], WIDTH, HEIGHT, dtype=bool)
    assert expected.any()
    np.testing.assert_array_equal(drypoint.masks(source, WIDTH, HEIGHT, dtype=bool), expected)


@pytest.mark.parametrize("form", [lambda it: it, geopandas.GeoDataFrame.to_arrow, lambda it: it.__geo_interface__])
@pytest.mark.parametrize("codes", [["06037", None, "8"], [6037, np.nan, 8]])
def test_a_column_gives_the_values(form, codes):
    source = form(geopandas.GeoDataFrame({"code": codes}, geometry=shapely.box([0, 0, 2], 0, [1, 2, 3], 1)))
    with pytest.warns(UserWarning, match="feature 1: left out"):
        assert drypoint.masks(source, 3, 1, mode="labels", values="code").tolist() == [[6037, 0, 8]]
    with pytest.warns(UserWarning, match="feature 1: left out"):
        lazy = drypoint.dask.masks(source, 3, 1, mode="labels", values="code", chunks=1)
    assert lazy.compute().tolist() == [[6037, 0, 8]]
    with pytest.raises(drypoint.GeometryError, match='no feature has a property named "cod"'):
        drypoint.masks(source, 3, 1, mode="labels", values="cod")


@pytest.mark.parametrize("method", [cv2.CHAIN_APPROX_NONE, cv2.CHAIN_APPROX_SIMPLE])
def test_contours_give_back_the_pixels_that_they_were_found_in(method):
    image = (np.random.default_rng(6).random((HEIGHT, WIDTH)) < 0.4).astype(np.uint8)
    image[:14, :14] = 0
    image[:10, :10] = image[12, :10] = 1
    contours, _ = cv2.findContours(image, cv2.RETR_EXTERNAL, method)
    made = drypoint.masks(contours, WIDTH, HEIGHT)
    np.testing.assert_array_equal(made, [cv2.drawContours(0 * image, [it], 0, 1, cv2.FILLED) for it in contours])
    assert {100, 10} <= set(made.sum((1, 2)))
