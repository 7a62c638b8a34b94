"""The statistics against outside references and brute force."""

import importlib

import numpy as np
import pandas as pd
import pytest
from drawing import drawn_scores, write_benchmark
from hypothesis import given, settings
from hypothesis import strategies as st
from real_data import ROOT
from scipy import stats
from sklearn.metrics import roc_auc_score
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from ddicoco_bench import Difference, compare, score
from ddicoco_bench.stats.auc import Aucs, Ranking, auc_group
from ddicoco_bench.stats.intervals import gap_tests, limits, limits_of_lowest
from ddicoco_bench.stats.rates import Rates, rate_group
from ddicoco_bench.stats.sample import Members, Sample
from ddicoco_bench.stats.values import holm_adjusted

Z = stats.norm.ppf(0.975)
ONE = np.eye(1)


def estimate(labels, runs, weights=None, patients=None, folds=None, strata=None):
    labels, rows = np.asarray(labels, bool), np.arange(len(labels))
    sample = Sample(labels, rows if patients is None else patients, folds)
    aucs = Aucs([auc_group(sample, Members(rows, weights, strata))])
    return aucs.estimate(Ranking(run, labels, folds) for run in np.atleast_2d(runs).astype(float))


def delong_covariance(labels, runs):
    """From every pair of images, as DeLong wrote it."""
    wins = np.array([(np.sign(run[labels, None] - run[~labels]) + 1) / 2 for run in np.atleast_2d(runs)])
    return np.cov(wins.mean(axis=2)) / labels.sum() + np.cov(wins.mean(axis=1)) / (~labels).sum()


def test_all_real_predictions_match_scikit_learn(data, ddicoco):
    expected = pd.read_csv(data / "predictions" / "be-fair-expected.csv", index_col="file").loc[:, "all":]
    assert expected.shape == (27, 14)
    for name, aucs in expected.iterrows():
        groups = score(data / "predictions" / "be-fair" / name, benchmark=ddicoco).groups
        assert {key: group.auc.value for key, group in groups.items()} == pytest.approx(
            aucs.to_dict(), abs=1e-9
        )


def test_delong_equals_proc(data, tmp_path):
    asah = pd.read_csv(data / "asah.csv")
    poor = asah["outcome"] == "Poor"
    for name, auc, variance in (
        ("wfns", 0.8236788618, 0.00146991470882363),
        ("s100b", 0.7313685637, 0.00266868245717244),
    ):
        result = estimate(poor, asah[name])
        assert result.values[0] == pytest.approx(auc, abs=1e-10)
        assert result.variance(ONE)[0] == pytest.approx(variance, rel=1e-12)
    benchmark = write_benchmark(tmp_path, label=poor.astype(int))
    models = [benchmark.table[["image_id"]].assign(score=asah[name]) for name in ("wfns", "s100b")]
    paired = compare(*models, benchmark=benchmark).groups["all"]
    assert paired.p == pytest.approx(0.0271757822291882, rel=1e-10)
    assert paired.value / (paired.high - paired.value) * Z == pytest.approx(2.20898359144091, rel=1e-10)


@given(st.integers(0, 10**6), st.integers(2, 50))
def test_auc_and_variance_with_ties_and_weights(seed, levels):
    rng = np.random.default_rng(seed)
    labels, scores, weights = np.arange(40) < 15, rng.integers(levels, size=40), rng.uniform(0.1, 3, 20)
    plain = estimate(labels, scores)
    assert plain.values[0] == pytest.approx(roc_auc_score(labels, scores))
    assert plain.variance(ONE)[0] == pytest.approx(delong_covariance(labels, scores))
    assert estimate(labels, scores, weights, strata=np.arange(40) // 2).values[0] == pytest.approx(
        roc_auc_score(labels, scores, sample_weight=weights.repeat(2))
    )
    assert estimate(labels, scores, np.array([2.5]), strata=np.zeros(40, int)).variance(ONE) == pytest.approx(
        plain.variance(ONE)
    )


def test_copies_of_a_patients_image_add_no_certainty():
    labels, scores = np.arange(60) < 25, np.random.default_rng(0).normal(size=60)
    copied = estimate(labels.repeat(4), scores.repeat(4), patients=np.arange(60).repeat(4))
    np.testing.assert_allclose(limits(copied), limits(estimate(labels, scores)))


def test_runs_that_differ_in_skill_have_obuchowski_and_rockettes_variance():
    rng, labels = np.random.default_rng(1), np.arange(120) < 40
    runs = np.outer([0.2, 1, 2, 3], labels) + rng.normal(size=120) + rng.normal(size=(4, 120))
    aucs = [roc_auc_score(labels, run) for run in runs]
    between_runs = delong_covariance(labels, runs)[~np.eye(4, dtype=bool)].mean()
    found = estimate(labels, runs)
    assert found.values[0] == pytest.approx(np.mean(aucs))
    assert found.variance(ONE)[0] == pytest.approx(np.var(aucs, ddof=1) / 4 + between_runs)
    assert 3 < found.freedom(ONE)[0] < 5


@pytest.mark.parametrize("count", [2, 3])
def test_runs_that_agree_by_luck_keep_the_variance_of_their_images(count):
    rng, labels = np.random.default_rng(4), np.arange(120) < 40
    scores = labels + rng.normal(size=120)
    runs = [np.r_[rng.permutation(scores[:40]), rng.permutation(scores[40:])] for _ in range(count)]
    assert estimate(labels, runs).variance(ONE)[0] == pytest.approx(delong_covariance(labels, runs).mean())


def test_the_variance_is_unbiased_when_one_patient_has_most_images():
    rng, patients = np.random.default_rng(5), np.r_[[0] * 20, 1:46]
    labels = patients < 6
    draws = [estimate(labels, rng.normal(size=46)[patients], patients=patients) for _ in range(1500)]
    ratio = np.mean([draw.variance(ONE) for draw in draws]) / np.var([draw.values for draw in draws])
    assert 0.8 < ratio < 1.25


@pytest.mark.parametrize("weights", [None, np.ones(1)])
def test_a_rate_keeps_one_influence_a_patient_which_gives_the_variance_of_their_means(weights):
    patients, rng = np.arange(30).repeat(50), np.random.default_rng(9)
    values = rng.normal(size=30)[patients] + rng.normal(size=len(patients))
    members = Members(np.arange(len(patients)), weights, np.zeros_like(patients))
    group = rate_group(Sample(values > 0, patients), members)
    estimates = Rates([group], are_binary=False).estimate([values])
    assert [len(part) for part in estimates.influence] == [30]
    assert estimates.variance(ONE)[0] == pytest.approx(stats.sem(values.reshape(30, 50).mean(axis=1)) ** 2)


def test_few_or_uneven_patients_get_few_degrees_of_freedom():
    def freedom(malignant_sizes):
        sizes = [*malignant_sizes, *[1] * 2000]
        patients = np.arange(len(sizes)).repeat(sizes)
        scores = np.random.default_rng(6).normal(size=len(patients))
        return estimate(patients < len(malignant_sizes), scores, patients=patients).freedom(ONE)[0]

    assert freedom([2] * 20) == np.inf
    assert freedom([4] * 5) == pytest.approx(4, abs=0.1)
    assert 3 < freedom([30] + [2] * 19) < 10


def test_set_strata_add_no_variance_and_lone_patients_add_theirs():
    rng, labels = np.random.default_rng(7), np.arange(260) < 60
    # Among the cancers, two large strata far apart and twenty of one image each.
    strata = np.r_[[1] * 20, [2] * 20, 3:23, [23] * 200]
    means = labels * (-1.0) ** strata
    draws = [
        estimate(labels, rng.normal(means), np.ones(strata.max() + 1), strata=strata) for _ in range(1000)
    ]
    ratio = np.mean([draw.variance(ONE) for draw in draws]) / np.var([draw.values for draw in draws])
    assert 0.83 < ratio < 1.1


def test_the_worst_groups_interval_allows_for_the_choice():
    rng, labels = np.random.default_rng(8), np.arange(400) % 2 == 0
    sample = Sample(labels, np.arange(400))
    aucs = Aucs([auc_group(sample, Members(rows)) for rows in np.split(np.arange(400), 5)])
    truth, too_low = stats.norm.cdf(2**-0.5), []
    for _ in range(400):
        estimates = aucs.estimate([Ranking(rng.normal(labels), labels)])
        too_low.append(
            [limits_of_lowest(estimates, list(range(5)))[1] < truth, min(limits(estimates).high) < truth]
        )
    allowing, naive = np.mean(too_low, axis=0)
    assert allowing < 0.04 < 0.08 < naive


def test_folds_are_averaged_and_never_ranked_together():
    rng, labels, folds = np.random.default_rng(2), np.arange(150) % 3 == 0, np.arange(150) % 5
    scores = labels + rng.normal(size=150) + 10 * folds
    result, parts = estimate(labels, scores, folds=folds), [folds == fold for fold in range(5)]
    assert result.values[0] == pytest.approx(np.mean([roc_auc_score(labels[p], scores[p]) for p in parts]))
    assert result.variance(ONE)[0] == pytest.approx(
        sum(delong_covariance(labels[p], scores[p]) for p in parts) / 25
    )


@pytest.fixture
def independent(tmp_path):
    rng = np.random.default_rng(3)
    label, tone = rng.integers(2, size=600), rng.choice([12, 34, 56], 600)
    diagnosis = [f"{a}-{b}" for a, b in zip(label, rng.binomial(3, tone / 70), strict=True)]
    diagnosis[:5] = [f"rare-{index}" for index in range(5)]
    return write_benchmark(
        tmp_path, label=label, skin_tone=tone, diagnosis=diagnosis, contrast=rng.uniform(1, 3, 600)
    )


def test_gaps_are_mover_of_the_groups_intervals(independent):
    result = score(drawn_scores(independent), benchmark=independent)
    dark, light, gap = (
        result.groups["skin_tone=V-VI"].auc,
        result.groups["skin_tone=I-II"].auc,
        result.gaps["skin_tone"],
    )
    assert gap.value == pytest.approx(dark.value - light.value)
    assert gap.low == pytest.approx(gap.value - np.hypot(dark.value - dark.low, light.high - light.value))
    assert gap.high == pytest.approx(gap.value + np.hypot(dark.high - dark.value, light.value - light.low))
    assert gap.detectable == pytest.approx((gap.high - gap.low) / (2 * Z) * 2.8016, rel=1e-4)
    within = [result.gaps[f"contrast|skin_tone={tone}"].value for tone in ("V-VI", "I-II")]
    assert result.gaps["interaction"].value == pytest.approx(within[0] - within[1])


def test_equal_mix_is_the_auc_at_pooled_shares(independent):
    table = independent.table.assign(score=drawn_scores(independent)["score"]).query("skin_tone != 'III-IV'")
    table = table[table.groupby("diagnosis")["skin_tone"].transform("nunique") == 2]
    table["weight"] = table.groupby("diagnosis")["label"].transform("size") / table.groupby(
        ["diagnosis", "skin_tone"]
    )["label"].transform("size")
    light, dark = (
        roc_auc_score(t["label"], t["score"], sample_weight=t["weight"])
        for _, t in table.groupby("skin_tone")
    )
    gap = score(drawn_scores(independent), benchmark=independent).gaps["skin_tone|equal_mix"]
    assert (gap.value, gap.n) == (pytest.approx(dark - light), len(table))


def test_rates_have_wilson_intervals(independent):
    scores = drawn_scores(independent)
    group = score(scores, benchmark=independent, threshold=0.6).groups["skin_tone=V-VI"]
    dark, called = (independent.table["skin_tone"] == "V-VI").to_numpy(), scores["score"] >= 0.6
    for rate, right in (
        (group.sensitivity, called[dark & independent.labels]),
        (group.specificity, ~called[dark & ~independent.labels]),
    ):
        assert (rate.value, rate.low, rate.high) == pytest.approx(
            (right.mean(), *proportion_confint(right.sum(), len(right), method="wilson"))
        )


def test_rate_gaps_have_newcombes_interval(independent):
    result = score(drawn_scores(independent), benchmark=independent)
    dark, light = result.groups["skin_tone=V-VI"], result.groups["skin_tone=I-II"]
    caught = [
        number for group in (dark, light) for number in (group.malignant - group.missed, group.malignant)
    ]
    gap = result.sensitivity_gaps["skin_tone"]
    assert (gap.low, gap.high) == pytest.approx(confint_proportions_2indep(*caught, method="newcomb"))
    assert result.specificity_gaps["skin_tone"].value == pytest.approx(
        light.false_alarms / light.benign - dark.false_alarms / dark.benign
    )
    assert list(result.gaps) == list(result.sensitivity_gaps) == list(result.specificity_gaps)
    for gaps in (result.gaps, result.sensitivity_gaps):
        primary = [gaps["contrast"], gaps["skin_tone"]]
        assert [g.p_holm for g in primary] == pytest.approx(
            multipletests([g.p for g in primary], method="holm")[1]
        )
        shift = gaps["skin_tone|equal_mix"].value - gaps["skin_tone"].value
        assert gaps["skin_tone|mix_shift"].value == pytest.approx(shift)


@pytest.mark.parametrize("caught", range(22, 48))
def test_a_gaps_p_is_the_level_at_which_newcombes_interval_touches_zero(caught):
    """These counts take p through every range, and closely on both sides of 0.05."""
    images = np.arange(100)
    sample, outcomes = Sample(images >= 0, images), (images < caught) | (images >= 70)
    rates = Rates([rate_group(sample, Members(rows)) for rows in (images[:48], images[48:])])
    p = gap_tests(rates.estimate([outcomes]), np.array([[1.0, -1.0]])).p[0]
    ends = confint_proportions_2indep(caught, 48, 30, 52, method="newcomb", alpha=p)
    assert min(map(abs, ends)) == pytest.approx(0, abs=1e-6)


def test_a_rate_over_runs_is_no_surer_than_its_images_allow(tmp_path):
    benchmark = write_benchmark(tmp_path, label=[1] * 400 + [0] * 20, skin_tone=[6] * 20 + [1] * 400)
    # Elsewhere the runs miss the same cancers. On dark skin, by luck, each misses other ones.
    runs = [benchmark.table[["image_id"]].assign(score=1) for _ in range(2)]
    for number, run in enumerate(runs):
        run.loc[[*range(9 * number, 9 * number + 9), *range(100, 200)], "score"] = 0
    rate = score(runs, benchmark=benchmark).groups["skin_tone=V-VI"].sensitivity
    assert (rate.low, rate.high) == pytest.approx(proportion_confint(11, 20, method="wilson"), abs=0.015)


def test_a_shift_is_not_shown_by_a_few_images_without_errors(tmp_path):
    diagnosis = ["a"] * 200 + ["b"] * 8 + ["a"] * 200
    benchmark = write_benchmark(tmp_path, label=1, skin_tone=[6] * 208 + [1] * 200, diagnosis=diagnosis)
    caught = benchmark.table[["image_id"]].assign(score=(np.arange(408) % 200 < 180) * 1)
    assert score(caught, benchmark=benchmark).sensitivity_gaps["skin_tone|mix_shift"].p > 0.2


def test_images_needed_follow_the_square_law(independent):
    gap = score(drawn_scores(independent), benchmark=independent).gaps["contrast"]
    assert gap.images_needed == pytest.approx(600 * (gap.detectable / 0.05) ** 2, abs=1)


@given(
    st.integers(0, 10**6), st.sampled_from([1, 2, 5]), st.sampled_from(["ood", "finetune"]), st.floats(0, 4)
)
def test_p_values_agree_with_intervals(demo, seed, runs, track, skill):
    result = score(
        [drawn_scores(demo, seed + run, skill) for run in range(runs)], benchmark=demo, track=track
    )
    for gap in (*result.gaps.values(), *result.sensitivity_gaps.values(), *result.specificity_gaps.values()):
        assert gap.low < gap.value < gap.high
        assert (gap.p < 0.05) == (gap.low > 0 or gap.high < 0)


@settings(max_examples=25)  # statsmodels collects all garbage at each call.
@given(st.lists(st.floats(0, 1), min_size=1, max_size=8))
def test_holm_equals_statsmodels(p):
    adjusted = holm_adjusted({index: Difference(p=own) for index, own in enumerate(p)})
    assert [adjusted[index].p_holm for index in range(len(p))] == pytest.approx(
        multipletests(p, method="holm")[1]
    )


def test_perfect_separation_has_an_honest_interval():
    labels = np.arange(88) < 16
    perfect = limits(estimate(labels, -np.arange(88)))
    # Newcombe's score interval (2006, method 5) gives 0.927 for these sizes.
    assert (perfect.value[0], perfect.high[0], perfect.low[0]) == (1, 1, pytest.approx(0.927, abs=0.005))
    one_slip = limits(estimate(labels, -np.r_[0:15, 16, 15, 17:88]))
    assert one_slip.low[0] <= perfect.low[0]


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return importlib.import_module


@pytest.mark.parametrize(
    "case",
    [
        {"runs": 2, "correlation": 0.2},
        {"runs": 5, "skill_spread": 0.3, "track": "finetune"},
        {"images": "uneven"},
    ],
)
def test_intervals_cover_in_a_short_simulation(script, demo, case):
    coverage = script("interval_coverage")
    benchmark = coverage.uneven_patients() if "images" in case else demo
    shares = coverage.simulate(benchmark, coverage.Case(**case), 150)
    assert 92 <= shares["auc"].mean() <= 98
    assert min(shares["sensitivity"].mean(), shares["specificity"].mean()) >= 92
    assert max(shares["verdict", "auc", ""], shares["verdict", "sensitivity", ""]) <= 9
    assert shares["power", "auc", ""] >= 15


def test_sensitivity_at_thresholds_fitted_on_few_cancers_covers(script):
    coverage = script("interval_coverage")
    shares = coverage.simulate(coverage.few_cancers(), coverage.Case("few", "finetune"), 120)
    assert shares["sensitivity", "groups", "all"] >= 92


@pytest.mark.parametrize(("is_within", "rates"), [(True, (0.8, 0.75)), (False, (0.8, 0.7))])
def test_patients_with_many_images_give_the_jackknifes_power(script, is_within, rates):
    power = script("patient_power")
    found = power.simulate(power.Case(100, 30, is_within, rates, 0.2), 300)
    assert found["power"] >= found["jackknife's power"] - 10
    assert found["false gaps"] <= 8


@pytest.mark.parametrize(
    "trial",
    [
        "true_gap_that_no_diagnosis_explains",
        "scores_drift_with_contrast",
        "a_factor_of_six_unequal_levels",
        "kappa_outside_its_interval",
        "a_cancer_that_is_missed_more",
        "images_that_go_missing",
    ],
)
def test_further_tests_hold_their_level(script, demo, trial):
    rng, draw = np.random.default_rng(0), getattr(script("false_findings"), trial)
    found = pd.DataFrame([draw(rng, demo) for _ in range(120)]).mean()
    is_power = found.index.str.contains("power")
    assert found[~is_power].mean() < 0.075
    assert (found[is_power] > 0.35).all()


@pytest.mark.parametrize("case", [{"dark_loss": 0.8, "images_a_patient": 4}, {"splits": "five 80/20"}])
def test_what_a_sign_off_rests_on_holds_in_a_short_simulation(script, case):
    sign_off = script("sign_off")
    shares = sign_off.simulate(sign_off.Case(**case), 80, images=200_000)
    assert 92 <= shares["covers"].mean() <= 98
    assert max(shares["a just false >= is met"].mean(), shares["a just false <= is met"].mean()) <= 5
    assert shares["one true by 0.1 is met", "auc/all"] > 80
