import numpy as np
import pytest
from drawing import drawn_scores
from sklearn.calibration import calibration_curve
from sklearn.metrics import brier_score_loss

from ddicoco_bench import score


def test_calibration_matches_scikit_learn(demo, scores):
    calibration = score(scores, benchmark=demo).calibration
    for key, own in {"all": demo.labels | True, "skin_tone=V-VI": demo.table["skin_tone"] == "V-VI"}.items():
        labels, risks, group = demo.labels[own], scores["score"][own], calibration.groups[key]
        assert group.brier.value == pytest.approx(brier_score_loss(labels, risks))
        assert (group.predicted.value, group.observed.value) == pytest.approx((risks.mean(), labels.mean()))
        assert group.excess.value == pytest.approx(risks.mean() - labels.mean())
        observed, predicted = calibration_curve(labels, risks, n_bins=5, strategy="quantile")
        assert calibration.curves[key].observed == pytest.approx(observed)
        assert calibration.curves[key].predicted == pytest.approx(predicted)


def test_an_understated_risk_on_dark_skin_is_a_gap(demo, scores):
    lowered = scores.assign(score=scores["score"] * np.where(demo.table["skin_tone"] == "V-VI", 0.4, 1))
    gaps = score(lowered, benchmark=demo).calibration.excess_gaps
    assert gaps["skin_tone"].high < 0
    assert not gaps["contrast"].is_shown


def test_only_probabilities_are_calibrated(demo):
    scores = drawn_scores(demo)
    for other in (scores.round(0), scores.assign(score=np.log(scores["score"]))):
        assert score(other, benchmark=demo).calibration is None
