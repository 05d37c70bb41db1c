import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from models.grid import Grid
from services.imagery import ground

TAVEUNI = Grid("EPSG:32760", 800_000.0, 8_160_000.0, 30.0, 1500, 1500)  # across the date line


def patches(seed, count):
    random = np.random.default_rng(seed)
    centres = shapely.points(random.uniform(0, 30_000, (count, 2)))
    return shapely.buffer(centres, random.uniform(50, 3000, count), quad_segs=3)


@given(st.integers(0, 999), st.integers(1, 80))
def test_a_clip_holds_its_ground_with_few_vertices_and_no_holes(seed, count):
    wanted = ground.union(patches(seed, count))
    clip = ground.plain(wanted)
    assert clip.is_valid and clip.covers(wanted)
    assert shapely.get_num_coordinates(clip) < 500
    assert not shapely.get_num_interior_rings(shapely.get_parts(clip)).any()


@given(st.integers(0, 999), st.integers(1, 8))
def test_chosen_scenes_share_out_all_the_ground_that_any_shows(seed, count):
    wanted, shown = shapely.box(0, 0, 20_000, 20_000), patches(seed, count)
    options = [ground.Option(index, each, days_off=index) for index, each in enumerate(shown)]
    chosen = list(ground.cover(wanted, options, least_m2=0))
    assert len({scene for scene, _ in chosen}) == len(chosen)
    expected_m2 = (ground.union(shown) & wanted).area
    assert sum(part.area for _, part in chosen) == pytest.approx(expected_m2, abs=10)


def test_ground_across_the_date_line_is_stored_whole_and_sent_in_two():
    box = shapely.box(*TAVEUNI.bounds)
    assert (ground.restored(ground.stored(box, TAVEUNI), TAVEUNI) ^ box).area < 1
    halves = ground.for_catalogue(ground.plain(box), TAVEUNI)
    assert len(halves.geoms) == 2 and halves.area < 1
    assert (halves.bounds[0], halves.bounds[2]) == (-180, 180)
    assert (ground.on_grid(halves, TAVEUNI) & box).area == pytest.approx(box.area, rel=1e-3)


def test_a_rough_outline_keeps_a_cloud_and_drops_the_specks():
    scene, cloud = shapely.box(0, 0, 30_000, 20_000), shapely.Point(9000, 9000).buffer(1500)
    specks = shapely.buffer(shapely.centroid(patches(0, 2000)), 40)
    rough = ground.rough(scene - cloud - ground.union(specks))
    assert shapely.get_num_coordinates(rough) < 100
    assert rough.area == pytest.approx((scene - cloud).area, rel=0.003)
