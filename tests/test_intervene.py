"""Known answers on drawn images, where malignant lesions are the darker ones."""

import numpy as np
import pytest
from drawing import write_benchmark
from PIL import Image
from sklearn.metrics import roc_auc_score

from ddicoco_bench import intervene, write_report
from ddicoco_bench.colour import wcag_contrast
from ddicoco_bench.contrast.editing import prepare_lesion
from ddicoco_bench.contrast.regions import Photograph
from ddicoco_bench.models.responses import edit
from ddicoco_bench.scoring.intervention import VERSIONS, Responses, measure_effects

DISTANCE = np.hypot(*(np.mgrid[:80, :80] - 40))
MASK, LABELS = DISTANCE < 16, np.arange(160) % 2


def draw(rng, label):
    skin = np.array([210, 170, 150]) * rng.uniform(0.75, 1.1)
    pixels = np.where(MASK[..., None], skin * (rng.normal(0.62, 0.06) - 0.17 * label), skin)
    pixels[:6, :6] = 120 + 30 * label + rng.normal(0, 20)
    return Image.fromarray((pixels + rng.normal(0, 4, (80, 80, 1))).round().clip(0, 255).astype(np.uint8))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("edited"), np.random.default_rng(0)
    benchmark = write_benchmark(folder, label=LABELS, skin_tone=np.arange(160) // 80 * 5 + 1)
    (folder / "masks").mkdir()
    for name, label in zip(benchmark.table["image_id"], LABELS, strict=True):
        draw(rng, label).save(folder / f"{name}.png")
        Image.fromarray(MASK).save(folder / "masks" / f"{name}_mask.png")
    (folder / "masks" / "000001_mask.png").unlink()

    def run(reading, **options):
        def model(images):
            return [reading(np.asarray(image, float)) for image in images]

        return intervene(model, benchmark=benchmark, masks=folder / "masks", **options)

    run.folder = folder
    return run


def test_a_model_that_reads_the_lesions_darkness_loses_auc(run, tmp_path):
    before = set(run.folder.rglob("*"))
    result = run(lambda pixels: -pixels[DISTANCE < 10].mean())
    changes = [result.edits[f"fade={share}"].auc_change for share in (0.25, 0.5, 0.75)]
    assert changes[0].value > changes[1].value > changes[2].value
    assert changes[2].is_shown and changes[2].high < -0.1
    assert result.edits["fade=0.75"].newly_missed.low > 0.5
    assert result.is_reliable and abs(result.edits["sham"].auc_change.value) < 0.005
    assert min(each.on_target for each in result.edits.values()) == 1
    verdict = " ".join(result.verdict)
    assert all(
        words in verdict for words in ("three quarters lowers", "not dark skin", "the mask is missing: 1")
    )
    assert set(run.folder.rglob("*")) == before
    assert (
        result.to_dict()["edits"]["sham"]["auc_change"].keys()
        == result.to_dict()["unedited"]["gaps"]["skin_tone"].keys()
    )
    write_report(result, tmp_path / "r.html", export=tmp_path)
    assert "contrast is edited" in (tmp_path / "r.html").read_text()
    assert (tmp_path / "dose_response.pdf").exists()
    assert max(map(len, str(result).splitlines())) <= 80


def test_a_model_that_reads_a_far_corner_is_unchanged(run, tmp_path):
    result = run(lambda pixels: pixels[:6, :6].mean(), preview=tmp_path / "sheet.png")
    untouched = [each for name, each in result.edits.items() if name != "darken"]
    assert {(each.auc_change.value, each.calls_changed) for each in untouched} == {(0, 0)}
    assert result.edits["darken"].newly_missed.value > 0.5
    assert Image.open(tmp_path / "sheet.png").width > 1000


def test_a_model_that_reads_rounding_is_called_unreliable(run):
    result = run(lambda pixels: pixels[MASK].sum() % 97)
    assert result.verdict[0].startswith("UNRELIABLE")


def test_a_fade_keeps_texture_and_draws_no_halo_under_a_loose_mask():
    image = draw(np.random.default_rng(1), 1)
    versions = edit(prepare_lesion(Photograph(image), DISTANCE < 19))
    original, faded = (
        np.asarray(versions.images[VERSIONS.index(name)], float) for name in ("original", "fade=0.75")
    )
    lesion, skin = original[DISTANCE < 10].mean(axis=0), original[DISTANCE > 25][100:].mean(axis=0)
    assert versions.reached[VERSIONS.index("fade=0.75")] == pytest.approx(
        wcag_contrast(lesion + 0.75 * (skin - lesion), skin), rel=0.03
    )
    assert np.corrcoef(faded[DISTANCE < 8, 1], original[DISTANCE < 8, 1])[0, 1] > 0.9
    assert np.abs(faded - original)[DISTANCE > 18].mean() < 0.5
    assert np.array_equal(faded[DISTANCE > 26], original[DISTANCE > 26])


def test_changes_are_paired_run_by_run(demo):
    """Runs of very different skill that all lose a little: their spread must not widen the interval."""
    rng, widths = np.random.default_rng(0), []
    for _ in range(9):
        before = rng.normal(size=(3, 480)) + np.array([[0.5], [1.2], [2]]) * demo.labels
        after = before - 0.1 * demo.labels
        scores = np.array([before, *[after] * 5, before * 0.9 + rng.normal(0, 0.01, before.shape)])
        ones = np.ones((len(VERSIONS), 480))
        options = {"track": "ood", "name": "", "found_masks": False, "threshold": None, "by": ()}
        change = (
            measure_effects(Responses(scores, ones, ones, {}), demo, **options).edits["darken"].auc_change
        )
        each = [
            roc_auc_score(demo.labels, a) - roc_auc_score(demo.labels, b)
            for a, b in zip(after, before, strict=True)
        ]
        assert change.value == pytest.approx(np.mean(each))
        widths.append(change.high - change.low)
    assert np.median(widths) < 0.06


@pytest.mark.parametrize("scale", [6, 17])
def test_a_large_photograph_gets_the_same_edit_as_a_small_one(scale):
    """Large ones are worked out on a coarser grid than their pixels."""
    small = draw(np.random.default_rng(2), 1)
    large = small.resize((80 * scale, 80 * scale), Image.Resampling.BILINEAR)
    expected, found = (edit(prepare_lesion(Photograph(image), DISTANCE < 18)) for image in (small, large))
    np.testing.assert_allclose(found.reached, expected.reached, rtol=0.02)
    for ours, theirs in zip(found.images, expected.images, strict=True):
        difference = np.abs(np.asarray(ours.reduce(scale), float) - np.asarray(theirs))
        assert difference[DISTANCE < 14].mean() < 3 and difference[DISTANCE > 19].mean() < 3
    far = np.kron(DISTANCE > 25, np.ones((scale, scale), bool))
    assert np.array_equal(np.asarray(found.images[VERSIONS.index("fade=0.75")])[far], np.asarray(large)[far])


def test_losing_only_the_cancers_that_set_the_thresholds_is_no_finding(demo):
    """Three runs of five folds have fifteen, and the least fall in scores loses them all."""
    before = np.random.default_rng(0).normal(size=(3, 480)) + 1.5 * demo.labels
    scores = np.array([before, *[before - 1e-9] * 5, before - 0.6])
    ones = np.ones((len(VERSIONS), 480))
    options = {"track": "finetune", "name": "", "found_masks": False, "threshold": None, "by": ()}
    edits = measure_effects(Responses(scores, ones, ones, {}), demo, **options).edits
    slight = edits["darken"].sensitivity_change
    assert edits["darken"].newly_missed_count == 5
    assert slight.value == pytest.approx(-5 / demo.labels.sum())
    assert slight.p > 0.5 and slight.high > 0
    assert edits["sham"].sensitivity_change.is_shown
