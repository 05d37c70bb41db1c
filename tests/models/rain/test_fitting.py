import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit

from models.rain import fitting


@pytest.fixture(scope="module")
def samples():
    """Columns 0 and 2 raise the odds, 1 does nothing and 3 lowers them."""
    random = np.random.default_rng(0)
    features = random.random((3000, 4))
    return features, random.random(3000) < expit(features @ [3, 0, 2, -2] - 1.5)


def test_the_decay_fit_recovers_the_papers_equation_from_its_weights():
    shares = np.array([0.719, 0.182, 0.046, 0.012, 0.003, 0.001])
    assert fitting.fit_decay(shares) == pytest.approx((0.7194, 1.373), abs=2e-3)


def test_a_landslide_belongs_to_the_last_heavy_day_before_it():
    windows = np.array([[30, 50, 0, 0, 0, 0], [10, 0, 11, 0, 0, 0], [0, 0, 0, 0, 0, 0]], float)
    shares = fitting.shares_by_delay(windows, np.array([2, 1, 1]))
    assert shares.tolist() == [0.5, 0, 0.25, 0, 0, 0]


def test_elimination_agrees_with_statsmodels_and_keeps_no_negative_term(samples):
    features, slid = samples
    found = fitting.eliminate_backwards(features, slid)
    reference = sm.Logit(slid, sm.add_constant(features[:, [0, 2]])).fit(disp=0)
    assert found.kept == [0, 2]
    assert [found.fit.intercept, *found.fit.weights[[0, 2]]] == pytest.approx(
        reference.params, abs=2e-3
    )
    cox_snell = 1 - np.exp(-reference.llr / len(slid))
    assert found.cox_snell == pytest.approx(cox_snell, abs=1e-5)
    most = 1 - np.exp(2 * reference.llnull / len(slid))
    assert found.nagelkerke == pytest.approx(cox_snell / most, abs=1e-5)


def test_the_lsi_weight_is_the_slope_of_the_log_density_of_landslides():
    ground = np.linspace(0, 1, 2000)
    odds = np.exp(5 * ground)
    slid = np.random.default_rng(1).choice(ground, 4000, p=odds / odds.sum())
    assert fitting.fit_lsi_weight(slid, ground) == pytest.approx(5, abs=0.3)
