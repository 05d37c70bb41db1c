"""Opening users' rasters safely, and writing GeoTIFFs a tile at a time."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import rasterio
import rasterio.shutil
from numpy.typing import NDArray
from rasterio._err import CPLE_BaseError
from rasterio.env import set_gdal_config
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.io import DatasetReader
from rasterio.windows import Window

from models.grid import TILE_CELLS, Tile
from services.errors import InputError
from services.files.atomic import replacing

MAX_CELLS = 20_000_000_000
MAX_BLOCK_BYTES = 2**30  # a block is decoded whole, however little of it is wanted
CACHE_BYTES = 128 * 2**20  # GDAL's default grows with the machine's memory

# Formats that hold their own pixels. VRT, WMS and the like can name any file or host.
_DRIVERS = ["GTiff", "HFA", "AAIGrid", "SRTMHGT", "EHdr", "JP2OpenJPEG", "netCDF"]
_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_GDAL_ERRORS = (RasterioError, CPLE_BaseError)


set_gdal_config("GDAL_CACHEMAX", CACHE_BYTES)
warnings.filterwarnings("ignore", category=NotGeoreferencedWarning)  # it is refused by name


class Placement(Protocol):
    """A Grid, or any other raster's place on Earth."""

    @property
    def crs(self) -> Any: ...
    @property
    def transform(self) -> Any: ...
    @property
    def width(self) -> int: ...
    @property
    def height(self) -> int: ...


@contextmanager
def open_raster(path: Path, need_crs: bool = True) -> Iterator[DatasetReader]:
    """A local raster. GDAL's errors, also those of reads in the block, become InputError."""
    with open_checked(path, need_crs) as raster, reading(path):
        yield raster


def open_checked(path: Path, need_crs: bool = True) -> DatasetReader:
    """The same, for a caller that keeps it open and wraps its reads in `reading`."""
    if not path.is_file():
        raise InputError(f"{path} not found")
    _check_mask_file(path)
    with rasterio.Env():
        try:
            # Overviews are off because a side file can point them at any other dataset.
            raster = DatasetReader(path.absolute(), driver=_DRIVERS, OVERVIEW_LEVEL="NONE")
            if raster.count > 1:  # that view of the file hides its bands' names
                with DatasetReader(path.absolute(), driver=_DRIVERS) as plain:
                    raster._descriptions = plain.descriptions
        except _GDAL_ERRORS:
            raise InputError(
                f"{path} is damaged, or is not a GeoTIFF, IMG, ASC, HGT, BIL, JP2 or NetCDF raster"
            ) from None
        _check(raster, path, need_crs)
    return raster


@contextmanager
def reading(path: Path) -> Iterator[None]:
    with rasterio.Env():
        try:
            yield
        except _GDAL_ERRORS as error:
            cause = error.__cause__ or error
            raise InputError(f"{path} is damaged or cut short ({cause})") from None


def window_of(tile: Tile) -> Window:
    return Window(tile.col, tile.row, tile.width, tile.height)


def write_raster(
    path: Path,
    grid: Placement,
    tiles: Iterable[tuple[Tile, NDArray[Any]]],
    *,
    dtype: str = "float32",
    nodata: float | None = np.nan,
    cog: bool = False,
    tags: Mapping[str, str] | None = None,
) -> None:
    """A tiled, compressed GeoTIFF of one band. Tiles that are never given read as nodata.

    `cog` adds overviews and the cloud-optimised layout, which takes a second pass.
    """
    with replacing(path) as partial:
        first = partial.with_name(f"{partial.name}.plain") if cog else partial
        packing = {"compress": "zstd", "num_threads": "all_cpus", "bigtiff": "if_safer"}
        layout = {"tiled": True, "blockxsize": TILE_CELLS, "blockysize": TILE_CELLS}
        try:
            with rasterio.open(
                first,
                "w",
                "GTiff",
                grid.width,
                grid.height,
                1,
                grid.crs,
                grid.transform,
                dtype,
                nodata,
                sparse_ok=True,
                **layout | ({} if cog else packing | {"zstd_level": 1}),
            ) as raster:
                raster.update_tags(**tags or {})
                for tile, values in tiles:
                    raster.write(values.astype(dtype, copy=False)[None], window=window_of(tile))
            if cog:
                rasterio.shutil.copy(
                    first, partial, driver="COG", level=1, resampling="nearest", **packing
                )
        finally:
            if cog:
                first.unlink(missing_ok=True)


def _check_mask_file(path: Path) -> None:
    for mask in (Path(f"{path}.msk"), Path(f"{path}.MSK")):
        if mask.is_file():
            with mask.open("rb") as file:
                if file.read(4) not in _TIFF_STARTS:
                    raise InputError(f"{mask} is not a TIFF mask: remove it")


def _check(raster: DatasetReader, path: Path, need_crs: bool) -> None:
    if not raster.count:
        raise InputError(f"{path} holds several rasters or none: save the one wanted as a GeoTIFF")
    if raster.width * raster.height > MAX_CELLS:
        size = f"{raster.width:,} x {raster.height:,}"
        raise InputError(f"{path} has {size} cells, over the limit of {MAX_CELLS:,}")
    if "complex" in raster.dtypes[0]:
        raise InputError(f"{path} holds complex numbers")
    rows, cols = raster.block_shapes[0]
    if rows * cols * raster.count * np.dtype(raster.dtypes[0]).itemsize > MAX_BLOCK_BYTES:
        raise InputError(f"{path} is stored in blocks of over 1 GB: save it as a tiled GeoTIFF")
    if need_crs and (raster.transform.is_identity or raster.transform.is_degenerate):
        raise InputError(f"{path} is not georeferenced: export it again from your GIS")
    if need_crs and not (raster.crs and (raster.crs.is_geographic or raster.crs.is_projected)):
        raise InputError(
            f"{path} has no CRS: assign the right one, such as with `gdal_edit -a_srs EPSG:32643`"
        )
