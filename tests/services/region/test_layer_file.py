import numpy as np
import pytest
import rasterio
from hypothesis import given
from hypothesis import strategies as st

from models.grid import Grid, Tile, block_mean
from services.errors import InputError
from services.files.rasters import write_raster
from services.region.layer_file import LayerFile
from services.region.region import coarsen

GRID = Grid("EPSG:32643", 345_000, 3_827_700, 30, 1100, 600)
VALUES = np.random.default_rng(0).random(GRID.shape, np.float32)
PADDED = np.pad(VALUES, 1000, constant_values=np.nan)


def stored(path):
    layer = LayerFile(path, GRID)
    layer.write((tile, VALUES[tile.slices]) for tile in reversed(GRID.tiles()))
    return layer


@pytest.fixture(scope="module")
def layer(tmp_path_factory):
    return stored(tmp_path_factory.mktemp("layer") / "values.f32")


@given(st.integers(-50, 700), st.integers(-50, 1200), st.integers(1, 700), st.integers(0, 9))
def test_any_window_reads_as_the_array_does(layer, row, col, size, halo):
    expected = PADDED[Tile(row + 1000, col + 1000, size, size).grown(halo).slices]
    np.testing.assert_array_equal(layer.read(Tile(row, col, size, size), halo), expected)


def test_samples_keep_their_order_and_are_nan_off_the_grid(layer):
    rows, cols = np.random.default_rng(1).integers(-100, 1200, (2, 500))
    np.testing.assert_array_equal(layer.sample(rows, cols), PADDED[rows + 1000, cols + 1000])


def test_coarsening_by_tiles_equals_coarsening_at_once(layer):
    np.testing.assert_array_equal(coarsen(layer, 7), block_mean(VALUES, 7))


@pytest.mark.parametrize(
    "damage",
    [lambda b: b[: len(b) // 2], lambda b: bytes(len(b)), lambda b: b[:99] + b"\xff" + b[100:]],
    ids=["cut", "zeroed", "one byte"],
)
def test_damage_is_an_error_and_never_flat_ground(tmp_path, damage):
    layer = stored(tmp_path / "slope.f32")
    layer.path.write_bytes(damage(layer.path.read_bytes()))
    with pytest.raises(InputError, match=r"slope.*run `slopewatch prepare`"):
        layer.read(GRID.tiles()[0])


@pytest.mark.parametrize("cog", [False, True])
def test_a_geotiff_holds_the_tiles_given_and_nodata_elsewhere(tmp_path, cog):
    first = GRID.tiles()[0]
    write_raster(tmp_path / "map.tif", GRID, [(first, VALUES[first.slices])], cog=cog)
    with rasterio.open(tmp_path / "map.tif") as raster:
        assert (raster.tags(ns="IMAGE_STRUCTURE").get("LAYOUT") == "COG") == cog
        assert raster.transform == GRID.transform
        read = raster.read(1)
    np.testing.assert_array_equal(read[first.slices], VALUES[first.slices])
    assert np.isnan(read[512:]).all()
    assert [path.name for path in tmp_path.iterdir()] == ["map.tif"]
