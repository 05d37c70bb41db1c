import numpy as np
import pytest
import rasterio
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

from models.terrain.shape import shape
from models.terrain.starting_lsi import starting_lsi
from models.terrain.windows import window_max, window_mean


def surface(height_at, cell_m=10, half=3):
    east, north = np.meshgrid(np.arange(-half, half + 1), np.arange(half, -half - 1, -1))
    return height_at(east * cell_m, north * cell_m).astype(np.float32)


def test_slope_and_aspect_match_the_worked_examples_of_the_arcgis_manual():
    steep = np.array([[50, 45, 50], [30, 30, 30], [8, 10, 10]], np.float32)
    assert shape(steep, 5).slope[0, 0] == pytest.approx(75.26, abs=0.01)
    eastward = np.array([[101, 92, 85], [101, 92, 85], [101, 91, 84]], np.float32)
    assert shape(eastward, 1).aspect[0, 0] == pytest.approx(92.64, abs=0.01)


@given(st.floats(1, 70), st.floats(1, 359))
def test_a_plane_keeps_its_slope_and_aspect_at_edges_and_round_a_void(slope, aspect):
    down_east, down_north = np.sin(np.radians(aspect)), np.cos(np.radians(aspect))
    plane = surface(lambda x, y: -np.tan(np.radians(slope)) * (x * down_east + y * down_north))
    plane[3, 3] = np.nan
    found = shape(np.pad(plane, 1, constant_values=np.nan), 10)
    known = ~np.isnan(plane)
    np.testing.assert_allclose(found.slope[known], slope, atol=0.01)
    np.testing.assert_allclose(found.aspect[known], aspect, atol=0.01)
    np.testing.assert_allclose(found.curvature[known], 0, atol=1e-3)
    assert all(np.isnan(layer[3, 3]) for layer in found)


def test_a_hollow_is_concave_across_the_slope_and_a_brow_convex_down_it():
    found = shape(surface(lambda x, y: 0.01 * x**2 - 0.002 * y**2 + 0.5 * y), 10)
    assert found.plan_curvature[2, 2] == pytest.approx(-2)
    assert found.profile_curvature[2, 2] == pytest.approx(0.4)
    assert found.curvature[2, 2] == pytest.approx(-1.6)


def test_ruggedness_of_a_spike():
    assert shape(surface(lambda x, y: 3.0 * ((x == 0) & (y == 0))), 10).tri[2, 2] == pytest.approx(
        72**0.5
    )


@pytest.mark.filterwarnings("ignore:All-NaN", "ignore:Mean of empty")
@given(st.integers(0, 999), st.integers(1, 4))
def test_window_statistics_match_numpy(seed, radius):
    random = np.random.default_rng(seed)
    values = random.normal(1000, 300, (15, 21)).astype(np.float32)
    values[random.random(values.shape) < 0.2] = np.nan
    squares = sliding_window_view(values, (2 * radius + 1,) * 2)
    void = 0 * values[radius:-radius, radius:-radius]
    np.testing.assert_array_equal(window_max(values, radius), np.nanmax(squares, (2, 3)) + void)
    np.testing.assert_allclose(
        window_mean(values, radius), np.nanmean(squares, (2, 3)) + void, 1e-5
    )


def test_slope_agrees_with_the_published_layer_for_ecuador(reference):
    with rasterio.open(reference / "data/ecuador/ta.tif") as raster:
        published, elevation = raster.read(1)[1:-1, 1:-1], raster.read(4)
    assert np.nanmedian(np.abs(shape(elevation, 10).slope - published)) < 1.5


def test_starting_lsi_is_on_the_balanced_scale():
    slopes = np.array([0, 5, 15, 30, 45, 89, np.nan], np.float32)
    lsi = starting_lsi(slopes, np.zeros_like(slopes), 30)
    assert lsi[0] == 0 and lsi[3] == pytest.approx(0.5) and lsi[5] < 0.9 and np.isnan(lsi[6])
    assert (np.diff(lsi[:6]) > 0).all()
    assert starting_lsi(slopes, np.full_like(slopes, -2), 30)[3] > lsi[3]
