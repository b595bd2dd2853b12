"""Zonal statistics, against NumPy's over the areas that GEOS finds in each cell."""

import pickle

import dask.array
import drypoint
import geopandas
import numpy as np
import pytest
import rasterio
import shapely
import xarray
from rasterio.transform import from_origin

SIDE = 20
X, Y = np.meshgrid(np.arange(SIDE), np.arange(SIDE))
CELLS = shapely.box(X, Y, X + 1, Y + 1)
NAMES = ["count", "sum", "mean", "min", "max", "std", 0.0, 0.1, "median", 1.0, "majority", "fractions"]
NODATA = -9999


@pytest.fixture(scope="module")
def case():
    """Zones from a millionth of a cell to the whole grid. Some have holes, some cross themselves."""
    rng = np.random.default_rng(20)
    rings, shapes = [], []
    for index, radius in enumerate(np.geomspace(5e-4, 3 * SIDE, 150)):
        # Most lie across the corner of a cell, so that even the smallest have several.
        centre = rng.integers(0, SIDE + 1, 2) + rng.uniform(-0.5, 0.5, 2) * (radius if index % 4 else 1)
        angles = rng.uniform(0, 2 * np.pi, 9) if index % 3 == 0 else (np.arange(9) + rng.random(9)) * 2 * np.pi / 9
        offsets = radius * rng.uniform(0.7, 1, (9, 1)) * np.stack([np.cos(angles), np.sin(angles)], 1)
        rings.append(shapely.Polygon(centre + offsets, [centre + offsets / 4] if index % 3 == 1 else []))
        shapes.append(shapely.make_valid(rings[-1]))
    rings.append(shapely.box(0, 0, SIDE, SIDE))
    areas = shapely.area(shapely.intersection(np.array([*shapes, rings[-1]])[:, None, None], CELLS))
    return drypoint.sparse_masks(rings, SIDE, SIDE), areas


def with_numpy(name, values, weights):
    if not len(values):
        return 0 if name in ("count", "sum") else np.nan
    mean = np.average(values, weights=weights)
    classes, positions = np.unique(values, return_inverse=True)
    if name == "median" or not isinstance(name, str):
        return np.quantile(values, 0.5 if name == "median" else name, weights=weights, method="inverted_cdf")
    return {
        "count": weights.sum(),
        "sum": values @ weights,
        "mean": mean,
        "min": values.min(),
        "max": values.max(),
        "std": np.sqrt(np.average((values - mean) ** 2, weights=weights)) if len(classes) > 1 else 0,
        "majority": classes[np.bincount(positions, weights).argmax()],
    }[name]


@pytest.mark.parametrize("kind", ["nan", "nodata", "masked", "weighted", "dask"])
def test_each_statistic_is_within_a_millionth(case, kind):
    (zones, areas), rng = case, np.random.default_rng(21)
    values = rng.integers(1, 7, (2, SIDE, SIDE)) * [[[1]], [[-300]]]
    values = values + (1e6 + rng.random(values.shape)) if kind == "nan" else values
    is_missing = rng.random(values.shape) < 0.15
    weights = rng.random((SIDE, SIDE)) * (rng.random((SIDE, SIDE)) < 0.9) if kind in ("weighted", "dask") else None
    raster = np.where(is_missing, np.nan if kind == "nan" else NODATA, values)
    raster = np.ma.masked_array(values.astype(">i2"), is_missing) if kind == "masked" else raster
    raster = dask.array.from_array(raster, (1, 3, 3)) if kind == "dask" else raster
    found = zones.statistics(raster, NAMES, nodata=NODATA, weights=weights)

    for band, zone in np.ndindex(2, len(areas)):
        shares = areas[zone] * (1 if weights is None else weights)
        counts = (shares > 0) & ~is_missing[band]
        own, shares = values[band][counts], shares[counts]
        for name in NAMES[:-1]:
            expected = with_numpy(name, own, shares)
            assert found[name][band, zone] == pytest.approx(expected, rel=1e-6, abs=0, nan_ok=True), (name, zone)
        fractions = {value: it[band, zone] for value, it in found["fractions"].items() if it[band, zone] > 0}
        assert fractions == pytest.approx({it: shares[own == it].sum() / shares.sum() for it in own}, rel=1e-6, abs=0)


def test_listed_cells_and_areas_are_accurate_relative_to_the_zone(case):
    zones, areas = case
    listed = np.zeros(zones.shape)
    listed[zones.items, zones.rows, zones.columns] = zones.coverage
    assert (np.abs(listed - areas).max((1, 2)) <= 1e-6 * areas.max((1, 2))).all()
    np.testing.assert_allclose(pickle.loads(pickle.dumps(zones)).sum(), areas.sum((1, 2)), 1e-6)


def test_a_field_on_a_weather_grid():
    fields = shapely.box([10.1, 10.2494], 50.1, [10.1009, 10.2514], [50.1009, 50.1015])
    zones = drypoint.sparse_masks(fields, 2, 1, bounds=(10, 50, 10.5, 50.25))
    assert zones.sum()[0] == pytest.approx(1.296e-5)
    assert zones.mean([[7, 7]]).tolist() == [7, 7]
    assert zones.mean([[0, 100]])[1] == pytest.approx(70)


def test_a_zone_that_follows_the_cells_takes_nothing_from_their_neighbours():
    raster = np.full((30, 30), 1000.0)
    raster[13:23, 3:9] = 1
    zones = drypoint.sparse_masks([shapely.box(100.3, 40.7, 100.9, 41.7)], 30, 30, bounds=(100, 40, 103, 43))
    assert zones.max(raster).tolist() == [1]


def test_a_large_zone_gives_the_same_bits_on_any_number_of_threads():
    raster = np.random.default_rng(2).normal(5, 1, (1500, 2100)).astype(np.float32)
    disc = shapely.Point(1050, 750).buffer(1200)
    one, two = (drypoint.sparse_masks(disc, 2100, 1500, threads=it).statistics(raster, NAMES[:6]) for it in (1, 2))
    assert one == two
    coverage = drypoint.masks(disc, 2100, 1500)[0].astype(np.float64)
    assert one["mean"] == pytest.approx(np.average(raster, weights=coverage))


def test_leading_axes_and_several_quantiles():
    zones = drypoint.sparse_masks([shapely.box(0, 0, 2, 1), None], 2, 1)
    raster = np.arange(12).reshape(2, 3, 1, 2)
    for form in raster, dask.array.from_array(raster, (1, 2, 1, 1)):
        found = zones.quantile(form, [0, 1])
        np.testing.assert_array_equal(found[..., 0], np.moveaxis(raster[:, :, 0], -1, 0))
        assert np.isnan(found[..., 1]).all()


def test_only_the_chunks_under_zones_are_computed():
    def chunk(block_id):
        assert block_id == (3, 2)
        return np.full((1000, 1000), 4, np.uint8)

    lazy = dask.array.map_blocks(chunk, chunks=((1000,) * 20,) * 2, meta=np.empty((0, 0), np.uint8))
    assert drypoint.sparse_masks(shapely.box(2100, 3100, 2200, 3200), 20_000, 20_000).mean(lazy).tolist() == [4]


@pytest.mark.parametrize(
    ("raster", "options", "message"),
    [
        (np.ones((3, 2)), {}, "shape must end in"),
        (np.ones((1, 2), complex), {}, "real numbers"),
        (np.ones((1, 2)), {"weights": [[1, -1]]}, "not negative"),
        (np.ones((1, 2)), {"weights": [1, 2, 3]}, "do not broadcast"),
        (np.array([[2**60, 2**60 + 1]]), {}, "past 2"),
    ],
)
def test_bad_rasters(raster, options, message):
    with pytest.raises(drypoint.ArgumentError, match=message):
        drypoint.sparse_masks(shapely.box(0, 0, 2, 1), 2, 1).majority(raster, **options)


@pytest.fixture
def dataset():
    profile = {"width": 2, "height": 2, "count": 1, "dtype": "float32", "nodata": -9999.9, "crs": "EPSG:32633"}
    with rasterio.MemoryFile() as file:
        with file.open(driver="GTiff", transform=from_origin(500_000, 4_100_060, 30, 30), **profile) as written:
            written.write(np.array([[[10, -9999.9], [20, 30]]], np.float32))
        with file.open() as opened:
            yield opened


def test_a_dataset_gives_its_grid_and_its_nodata(dataset):
    frame = geopandas.GeoDataFrame(geometry=[shapely.box(500_000, 4_100_015, 500_060, 4_100_060)], crs=32633)
    assert drypoint.masks(frame, like=dataset).tolist() == [[[1, 1], [0.5, 0.5]]]
    zones = drypoint.sparse_masks(frame, like=dataset)
    assert zones.mean(dataset).tolist() == zones.mean(dataset.read(1)).tolist() == [17.5]
    assert zones.min(dataset, nodata=[10, -9999.9]).tolist() == [20]
    for other in frame.to_crs(4326), frame.to_crs(32634).to_arrow():
        with pytest.raises(drypoint.ArgumentError, match="but the grid is in WGS 84 / UTM zone 33N"):
            drypoint.sparse_masks(other, like=dataset)


def test_a_data_array_leaves_out_its_own_nodata():
    raster = xarray.DataArray([[10, 10], [10, NODATA]], dims=("y", "x"), attrs={"_FillValue": NODATA})
    assert drypoint.sparse_masks(shapely.box(0, 0, 2, 2), 2, 2).mean(raster).tolist() == [10]


def test_a_global_grid_wraps_and_follows_its_coordinates():
    coords = {"lon": np.arange(0, 360, 10, np.float32), "time": [1, 2], "lat": np.arange(-85, 90, 10.0)}
    raster = xarray.DataArray(np.zeros((36, 2, 18)), coords) + xarray.DataArray(coords["lon"], dims="lon")
    raster = raster + 1000 * raster.lat
    frame = geopandas.GeoSeries(shapely.box([-40, -10], 10, [-20, 0], 30), crs=4326)
    zones = drypoint.sparse_masks(frame, like=raster)
    for form in raster, raster.sortby("lat", ascending=False), raster.chunk(lon=7):
        np.testing.assert_allclose(zones.mean(form), [[20_330, 20_175]] * 2)
    np.testing.assert_allclose(zones.mean(raster, weights=1.0 * (raster.lat > 20)), [[25_330, 25_175]] * 2)
    with pytest.raises(drypoint.ArgumentError, match="not those of the zones' grid"):
        zones.mean(raster.assign_coords(lon=raster.lon - 180))
    with pytest.raises(drypoint.ArgumentError, match="the grid is in degrees"):
        drypoint.masks(frame.to_crs(3857), like=raster)
    with pytest.raises(drypoint.ArgumentError, match="not evenly spaced"):
        drypoint.masks(frame, like=raster.isel(lat=[0, 1, 5]))
