import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from models.grid import Grid, Tile, block_mean

sizes = st.integers(1, 40)
GRID = Grid("EPSG:32643", 345_000, 3_827_700, 30, 100, 50)


@given(sizes, sizes, sizes)
def test_tiles_cover_each_cell_once(width, height, size):
    grid = Grid(GRID.crs, 0, 0, 30, width, height)
    covered = np.zeros(grid.shape)
    for tile in grid.tiles(size):
        covered[tile.slices] += 1
    assert (covered == 1).all()


@given(st.integers(-30, 110), st.integers(-30, 110), sizes, sizes)
def test_tiles_touching_a_window_are_those_that_overlap_it(row, col, height, width):
    window = Tile(row, col, height, width)
    assert GRID.tiles(16, window) == [tile for tile in GRID.tiles(16) if tile.overlap(window)]


def test_points_find_their_cells():
    rows, cols = GRID.cell_of([345_001, 345_089], [3_827_699, 3_827_669])
    assert (rows.tolist(), cols.tolist()) == ([0, 1], [0, 2])
    assert not GRID.contains([344_999, np.nan, np.inf], [3_827_699] * 3).any()


def test_bounds_across_the_date_line_have_west_above_east():
    west, _, east, _ = Grid("EPSG:32760", 800_000, 8_160_000, 1000, 40, 40).lonlat_bounds
    assert 179 < west < 180 and -180 < east < -179


def test_block_means_skip_voids_and_keep_cut_edges():
    values = np.array([[1, 3, 5], [np.nan, 2, 7], [np.nan, np.nan, 9]], np.float32)
    np.testing.assert_array_equal(block_mean(values, 2), [[2, 6], [np.nan, 9]])
