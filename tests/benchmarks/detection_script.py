"""The baseline: the untrained rule's steps on whole arrays, in NumPy, SciPy and rasterio.

It reads only the bands that it needs, works in float32, takes its statistics from a sample, and
decodes and filters on both cores.
"""

from concurrent.futures import ThreadPoolExecutor

import geopandas
import numpy as np
import rasterio
import shapely
from rasterio.features import shapes
from scipy import ndimage
from skimage.registration import phase_cross_correlation

from models.imagery.background import fit_background
from models.imagery.rule import limits
from models.imagery.volume import volume_m3


def read(folder, name):
    with rasterio.open(folder / f"{name}_SR.tif", num_threads=2) as scene:
        image, profile = scene.read([2, 4, 6, 8], out_dtype="float32"), scene.profile
    with rasterio.open(folder / f"{name}_udm2.tif", num_threads=2) as mask:
        clear = mask.read(1) == 1
    data = image.all(axis=0)
    image *= np.float32(1e-4)
    white = clear & ((image[0] > 0.45) | ((image[0] > 0.3) & (image[0] > 0.95 * image[2])))
    cloud = ndimage.maximum_filter(ndimage.minimum_filter(white, 5), 5) if white.any() else white
    return image, data & ~white & (image.sum(axis=0) >= 0.09), data & (cloud | ~clear), profile


def smooth(band):
    weights = np.float32([1, 2, 1])
    across = ndimage.correlate1d(band, weights, 1, mode="constant")
    return ndimage.correlate1d(across, weights, 0, band, mode="constant")


def shifted(array, shift):
    """Bilinear for numbers. Flags come back as the four neighbours' stack."""
    whole, part = np.floor(shift).astype(int), np.float32(shift % 1)
    padded = np.pad(array, 16)
    corners = [
        (padded[16 + whole[0] + down :, 16 + whole[1] + right :], rows * cols)
        for down, rows in enumerate((1 - part[0], part[0]))
        for right, cols in enumerate((1 - part[1], part[1]))
        if rows * cols
    ]
    inside = np.s_[: array.shape[0], : array.shape[1]]
    if array.dtype == bool:
        return np.stack([corner[inside] for corner, _ in corners])
    return sum(corner[inside] * weight for corner, weight in corners)


def detect(folder):
    pool = ThreadPoolExecutor(2)
    before, usable, cloud, _ = read(folder, "pre")
    after, seen, cloud_after, profile = read(folder, "post")
    details = [np.log(image[2, :256, :256]) for image in (before, after)]
    details = [band - ndimage.uniform_filter(band, 9) for band in details]
    measured = phase_cross_correlation(*details, upsample_factor=10, normalization=None)[0]
    shift = np.round(measured.astype(float), 1)
    for band, moved in enumerate(pool.map(lambda band: shifted(band, shift), before)):
        before[band] = moved
    seen &= shifted(usable, shift).all(axis=0)
    seen &= ~ndimage.maximum_filter(shifted(cloud, shift).any(axis=0) | cloud_after, 21)

    weight = smooth(seen.astype(np.float32)) + np.float32(1e-9)

    def tidy(band):
        band *= seen
        smooth(band)
        band /= weight

    list(pool.map(tidy, [*before, *after]))
    step = max(1, round((seen.size / 200_000) ** 0.5))
    sample = np.s_[..., ::step, ::step]
    scene = fit_background(before[sample][:, seen[sample]], after[sample][:, seen[sample]])
    limit = limits(scene)

    with np.errstate(all="ignore"):
        dim = before[:3].sum(axis=0) < 0.7 * scene.typical_before[:3].sum()
        shaded = dim & (before[1] < np.maximum(before[0], before[2]))
        raw_greenness = (before[3] - before[2]) / (before[3] + before[2])
        before *= scene.gain[:, None, None]
        before += (scene.typical_after - scene.gain * scene.typical_before)[:, None, None]
        expected = np.maximum(before, 0.005, out=before)
        blue_rise, red_rise = after[0] - expected[0], after[2] - expected[2]
        bright = scene.typical_after[2] + 3 * scene.spread_after[2]
        clue = np.minimum(red_rise, after[2] - bright) / limit.brightening
        greenness = (expected[3] - expected[2]) / (expected[3] + expected[2])
        np.minimum(greenness, raw_greenness, out=greenness, where=dim)
        loss = (greenness - (after[3] - after[2]) / (after[3] + after[2])) / limit.ndvi_loss
        np.fmax(clue, np.minimum(loss, red_rise / limit.red_rise), out=clue)
        veiled = (blue_rise > 0.9 * red_rise) & (after[3] > expected[3])
        np.minimum(clue, 0.5, out=clue, where=veiled)
        redness = expected[2] ** 2 / (expected[0] * expected[1])
        loss = redness - after[2] ** 2 / (after[0] * after[1])
        loss /= np.maximum(limit.rsi_loss, 0.25 * redness)
        bare = (redness >= 1.2) & ~shaded
        np.fmax(clue, np.minimum(loss, blue_rise / limit.blue_rise), out=clue, where=bare)
    light, was = after[:3].sum(axis=0), expected[:3].sum(axis=0)
    rise = np.maximum(light - was, blue_rise)
    over_blue = after[0] - ndimage.maximum_filter(expected[0], 3)
    del before, expected, after, redness, loss, greenness, raw_greenness, blue_rise, red_rise

    known = np.where(seen, rise, -1)
    near, far, lowest, brightest, open_ground = pool.map(
        lambda step: step[0](step[1], step[2], mode="constant"),
        [
            (ndimage.maximum_filter, known, 3),
            (ndimage.maximum_filter, known, 13),
            (ndimage.minimum_filter, rise, 7),
            (ndimage.maximum_filter, was, 3),
            (ndimage.minimum_filter, seen, 7),
        ],
    )
    likely = seen & (clue >= 0.4) & (rise >= 0.4 * near)
    sure = likely & (clue >= 1) & open_ground & (lowest < 0.3 * rise) & (rise >= 0.7 * far)
    sure &= np.maximum(light - brightest, over_blue) >= 0.5 * rise

    labels, count = ndimage.label(likely)
    sizes, sures = (np.bincount(labels[part], minlength=count + 1) for part in (likely, sure))
    slid = ((sizes >= 23) & (sures >= 2))[labels].view(np.uint8)
    outlines = shapes(slid, slid, transform=profile["transform"])
    polygons = [shapely.geometry.shape(outline) for outline, _ in outlines]
    table = geopandas.GeoDataFrame(geometry=polygons, crs=profile["crs"])
    table["area_m2"] = table.area
    table["volume_m3"] = volume_m3(table.area)
    (folder / "script").mkdir(exist_ok=True)
    table.to_crs(4326).to_file(folder / "script" / "landslides.geojson")
    profile |= {"count": 1, "dtype": "uint8", "nodata": 255, "num_threads": 2}
    with rasterio.open(folder / "script" / "mask.tif", "w", **profile) as mask:
        mask.write(np.where(seen, slid, 255), 1)
    return len(table)
