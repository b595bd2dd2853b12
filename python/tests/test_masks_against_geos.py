"""Random polygons on every device, against the areas that GEOS finds in each pixel."""

import drypoint
import numpy as np
import pytest
import shapely

SIDE = 24
TOLERANCE = 0.001
X, Y = np.meshgrid(np.arange(SIDE), np.arange(SIDE))
PIXELS = shapely.box(X, Y, X + 1, Y + 1)


def star(rng, centre, radius):
    count = rng.integers(4, 40)
    angles = (np.arange(count) + rng.uniform(0, 0.9, count)) * 2 * np.pi / count * rng.choice([-1, 1])
    return centre + radius * rng.uniform(0.5, 1, (count, 1)) * np.stack([np.cos(angles), np.sin(angles)], 1)


def valid(rng):
    centre, radius = rng.uniform(0, SIDE, 2), rng.uniform(0.5, SIDE / 2)
    return [[star(rng, centre, radius), star(rng, centre, radius / 8)]]


def overlapping(rng):
    return [[star(rng, rng.uniform(6, 18, 2), size) for size in (9, 4, 4)[: rng.integers(1, 4)]] for _ in range(3)]


def abutting(rng):
    corners = rng.uniform(-1, SIDE + 1, (9, 2))
    triangles = shapely.get_parts(shapely.delaunay_triangles(shapely.multipoints(corners)))
    return [[shapely.get_coordinates(triangle)[:: rng.choice([-1, 1])]] for triangle in triangles]


def self_intersecting(rng):
    return [[rng.uniform(-2, SIDE + 2, (rng.integers(4, 14), 2))]]


def on_a_lattice(rng):
    return [[rng.integers(0, 7, (3, 2)) * 3.5 + 0.25] for _ in range(4)]


def area_of(parts):
    """What Drypoint promises: each ring by the even-odd rule, holes cut from their shell, and parts united."""
    filled = [[shapely.make_valid(shapely.Polygon(ring)).buffer(0) for ring in part] for part in parts]
    return shapely.union_all([shell.difference(shapely.union_all(holes)) for shell, *holes in filled])


def as_geojson(parts, scale=1.0, offset=0.0):
    return {"type": "MultiPolygon", "coordinates": [[(it * scale + offset).tolist() for it in part] for part in parts]}


@pytest.fixture(scope="module", params=[valid, overlapping, abutting, self_intersecting, on_a_lattice])
def case(request):
    rng = np.random.default_rng(8)
    items = [request.param(rng) for _ in range(12)]
    shapes = np.array([area_of(parts) for parts in items])
    return items, shapes, shapely.area(shapely.intersection(shapes[:, None, None], PIXELS))


def test_coverage(case, device):
    items, _, areas = case
    polygons = drypoint.Polygons([as_geojson(parts) for parts in items])
    assert np.abs(drypoint.masks(polygons, SIDE, SIDE, device=device) - areas).max() <= TOLERANCE
    levels = drypoint.masks(polygons, SIDE, SIDE, dtype="uint8", device=device, as_tensor=True).numpy()
    assert np.abs(levels - areas * 255).max() <= 0.5 + 255 * TOLERANCE


def test_union(case, device):
    items, shapes, _ = case
    union = drypoint.masks([as_geojson(parts) for parts in items[:3]], SIDE, SIDE, mode="union", device=device)
    assert np.abs(union - shapely.area(shapely.intersection(shapely.union_all(shapes[:3]), PIXELS))).max() <= TOLERANCE


def test_binary_masks_and_labels(case, device):
    items, shapes, areas = case

    def made(**options):
        return drypoint.masks([as_geojson(parts) for parts in items], SIDE, SIDE, device=device, **options)

    is_clear = np.abs(areas - 0.4) > TOLERANCE
    assert (made(binary=0.4) == (areas > 0.4))[is_clear].all()
    is_clear = (areas == 0) | (areas > 1e-9)
    assert (made(binary="touch", dtype=bool) == (areas > 0))[is_clear].all()
    centres, inside = shapely.points(X + 0.5, Y + 0.5), made(dtype=bool)
    is_clear = ~shapely.dwithin(shapely.boundary(shapes)[:, None, None], centres, 1e-5)
    assert (inside == shapely.contains(shapes[:, None, None], centres))[is_clear].all()
    assert (made(mode="labels") == (inside * np.arange(1, len(items) + 1)[:, None, None]).max(0)).all()


def test_map_coordinates_far_from_the_origin(case, device):
    items, _, areas = case
    corner, cell = np.array([20_000_000.0, 9_000_000.0]), 0.01
    polygons = [as_geojson(parts, cell, corner) for parts in items]
    made = drypoint.masks(polygons, SIDE, SIDE, bounds=(*corner, *(corner + SIDE * cell)), device=device)
    assert np.abs(made[:, ::-1] - areas).max() <= TOLERANCE


def test_a_grid_of_many_tiles(case, device):
    items, _, areas = case
    zoom = 90
    large = drypoint.masks([as_geojson(parts, zoom) for parts in items[:2]], SIDE * zoom, SIDE * zoom, device=device)
    assert np.abs(large.reshape(2, SIDE, zoom, SIDE, zoom).mean((2, 4)) - areas[:2]).max() <= 1e-4
