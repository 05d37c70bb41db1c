import numpy as np
import pandas as pd
import pytest

from services.errors import InputError
from services.files.sample_tables import read_samples


@pytest.fixture
def frame():
    random = np.random.default_rng(0)
    slid = np.arange(200) < 80
    return pd.DataFrame(
        {
            "E": random.uniform(103, 104, 200).round(5),
            "N": random.uniform(31, 32, 200).round(5),
            "failed": slid * 1,
            "slope": (random.normal(25, 8, 200) + 6 * slid).round(2),
            "Lithology": random.integers(1, 6, 200),
            "cover": random.choice(["Forest", "grass"], 200),
        }
    )


def read(tmp_path, frame, saved=(), **options):
    frame.to_csv(tmp_path / "samples.csv", **{"index": False, **dict(saved)})
    return read_samples(tmp_path / "samples.csv", "failed", "E", "N", **options)


def test_ids_positions_and_second_labels_are_left_out_and_named(tmp_path, frame):
    random, slid = np.random.default_rng(1), frame.failed == 1
    unfit = {
        "OBJECTID": random.permutation(200),
        "serial": np.arange(200) + 5000,
        "site": [f"S{number}" for number in range(200)],
        "longitude": frame.E,
        "count": slid * random.integers(1, 9, 200),
        "volume": np.where(slid & (random.random(200) < 0.5), random.random(200), np.nan),
        "source": np.where(slid, random.choice(["air", "field"], 200), random.choice([*"ab"], 200)),
        "to_scar_m": np.where(slid, 0, 100) + random.uniform(0, 50, 200),
        "year": 2008,
    }
    table = read(tmp_path, frame.assign(**unfit), {"index": True})
    assert table.samples.names == ["slope", "Lithology", "cover"]
    assert [factor.categorical for factor in table.samples.factors] == [False, True, True]
    assert all(f"{name} is left out" in " ".join(table.notes) for name in unfit)


def test_a_leak_that_is_asked_for_is_used_with_a_warning(tmp_path, frame):
    table = read(tmp_path, frame.assign(count=frame.failed * 3), features=["SLOPE", "count"])
    assert table.samples.names == ["slope", "count"]
    assert table.notes == ["count is used as asked, but it gives the label away."]


def test_aspect_may_be_compass_codes_or_run_from_minus_180(tmp_path, frame):
    codes = read(tmp_path, frame.assign(aspect=np.arange(200) % 9)).samples
    assert codes.factors[-1].categorical
    degrees = read(tmp_path, frame.assign(aspect=[-90, 45] * 100)).samples
    assert degrees.factors[-1].is_aspect and degrees.layers[-1, :2].tolist() == [270, 45]


def test_another_locale_and_spelling_give_the_same_samples(tmp_path, frame):
    clean = read(tmp_path, frame).samples
    frame.loc[::2, "cover"] = frame.cover.str.upper()
    frame["failed"] = frame.failed.map({1: "Yes", 0: "no"})
    saved = {"sep": ";", "decimal": ",", "encoding": "utf-8-sig", "lineterminator": "\r\n"}
    other = read(tmp_path, frame, saved).samples
    for part in ("layers", "slid", "x_m", "y_m"):
        np.testing.assert_array_equal(getattr(other, part), getattr(clean, part))


def test_gaps_are_missing_and_never_zero(tmp_path, frame):
    frame = frame.astype({"failed": float})
    frame.loc[0, "slope"], frame.loc[1, "slope"], frame.loc[199, "failed"] = np.nan, -9999, np.nan
    table = read(tmp_path, frame)
    assert np.flatnonzero(np.isnan(table.samples.layer("slope"))).tolist() == [0, 1]
    assert len(table.samples) == 199 and "1 rows with no label" in table.notes[0]


def test_degrees_become_metres(tmp_path, frame):
    frame.loc[:1, ["E", "N"]] = [[103.322, 31.002], [103.8, 31.5]]
    samples = read(tmp_path, frame).samples
    assert np.hypot(np.diff(samples.x_m)[0], np.diff(samples.y_m)[0]) == pytest.approx(
        71_566.4, abs=1
    )


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (lambda f: f.assign(failed=f.failed * 2), {}, "line 2: failed is '2'"),
        (lambda f: f.assign(failed=1), {}, "both landslides and stable"),
        (lambda f: f.assign(E=f.N, N=f.E), {}, "swapped"),
        (lambda f: f.assign(slope=["steep", *f.slope[1:]]), {}, "line 2: slope is 'steep'"),
        (lambda f: f.drop(columns="failed"), {}, "no column 'failed'"),
        (lambda f: f[["E", "N", "failed"]], {}, "no column to learn from"),
        (lambda f: f, {"features": ["failed"]}, "is the label"),
        (lambda f: f, {"crs": "UTM"}, "not a CRS"),
        (lambda f: f.join(pd.DataFrame(np.eye(200)).add_prefix("f")), {}, "over 200 features"),
    ],
)
def test_a_table_that_cannot_be_used_says_why(tmp_path, frame, change, options, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, change(frame), **options)


def test_a_long_table_is_thinned_and_keeps_its_rare_kind(tmp_path, frame, monkeypatch):
    monkeypatch.setattr("services.files.sample_tables.MAX_ROWS_OF_A_KIND", 90)
    samples = read(tmp_path, frame).samples
    assert (len(samples), samples.true_rate) == (80 + 90, 0.4)
    np.testing.assert_allclose(samples.layer("slope")[samples.slid], frame.slope[:80], rtol=1e-6)
