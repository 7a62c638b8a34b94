"""Known answers on drawn images, where malignant lesions are the darker ones."""

import shutil

import numpy as np
import pytest
from drawing import write_benchmark
from PIL import Image
from sklearn.metrics import roc_auc_score

from ddicoco_bench import intervene, write_report
from ddicoco_bench.colour import wcag_contrast
from ddicoco_bench.contrast.editing import prepare_lesion
from ddicoco_bench.contrast.edits import EDITS, VERSION_NAMES, edited_versions
from ddicoco_bench.contrast.regions import Photograph
from ddicoco_bench.predictions.model import Predictions
from ddicoco_bench.scoring.intervention import Effects, Responses
from ddicoco_bench.scoring.result import Grades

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
    assert result.answers[0].lead == "Yes."
    verdict = " ".join(result.verdict)
    assert all(
        words in verdict
        for words in (
            "three quarters takes missed cancers",
            "The edit lowers the AUC",
            "not dark skin",
            "the mask is missing: 1",
        )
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
    untouched = [each for each in result.edits.values() if each.plan.control or each.plan.role == "sham"]
    assert {(each.auc_change.value, each.calls_changed) for each in untouched} == {(0, 0)}
    assert result.edits["darken"].newly_missed.value > 0.5
    assert Image.open(tmp_path / "sheet.png").width > 1000


def test_seams_are_not_taken_for_an_effect_of_contrast(tmp_path):
    """The model reads the lesion's shape on the picture's own scale, so contrast is nothing to it."""
    rng, benchmark = np.random.default_rng(0), write_benchmark(tmp_path, label=LABELS)
    (tmp_path / "masks").mkdir()
    for name, label in zip(benchmark.table["image_id"], LABELS, strict=True):
        radius, skin = rng.normal(15 + 3 * label, 1.5), np.array([210, 170, 150])
        pixels = np.where((radius > DISTANCE)[..., None], skin * rng.uniform(0.4, 0.7), skin)
        Image.fromarray((pixels + rng.normal(0, 1, (80, 80, 1))).astype(np.uint8)).save(
            tmp_path / f"{name}.png"
        )
        Image.fromarray(radius * rng.uniform(0.8, 1.05) > DISTANCE).save(
            tmp_path / "masks" / f"{name}_mask.png"
        )

    def area(images):
        levels = (np.asarray(image.convert("L"), float) for image in images)
        return [np.sum(grey < (grey.min() + np.median(grey)) / 2) for grey in levels]

    result = intervene(area, benchmark=benchmark, masks=tmp_path / "masks")
    assert result.edits["fade=0.75"].auc_change.direction < 0
    assert not result.answers[0].lead.startswith("Yes")
    assert "lowers the AUC" not in result.answers[0].body


def test_a_shift_is_told_in_both_directions(run):
    result = run(lambda pixels: pixels[:6, :6].mean())
    before, after = result.unedited.groups["all"], result.edits["darken"]
    assert after.newly_cleared_count == before.false_alarms - after.false_alarms > 0
    assert (
        f"false alarms from {before.false_alarms:.0f} to {after.false_alarms:.0f}" in result.answers[1].body
    )
    assert after.specificity_change.is_shown
    assert "false alarms is beyond chance" in result.answers[1].evidence[-1]


def test_no_file_is_named_in_a_result(run, tmp_path):
    masks = shutil.copytree(run.folder / "masks", tmp_path / "Doe_Jane")
    (masks / "000002_mask.png").write_bytes(b"not a picture")
    result = intervene(lambda images: [np.mean(i) for i in images], benchmark=run.folder, masks=masks)
    write_report(result, tmp_path / "r.html")
    assert sum(result.left_out.values()) == 2
    for text in (result.to_json(), (tmp_path / "r.html").read_text()):
        assert "Doe_Jane" not in text
        assert "000002_mask" not in text


def test_a_model_that_reads_rounding_is_called_unreliable(run):
    result = run(lambda pixels: pixels[MASK].sum() % 97)
    assert result.verdict[0].startswith("UNRELIABLE")
    assert result.answers[0].lead == "No answer can be given."


def test_a_fade_keeps_texture_and_draws_no_halo_under_a_loose_mask():
    image = draw(np.random.default_rng(1), 1)
    versions = edited_versions(prepare_lesion(Photograph(image), DISTANCE < 19))
    original, faded = (
        np.asarray(versions.images[VERSION_NAMES.index(name)], float) for name in ("original", "fade=0.75")
    )
    lesion, skin = original[DISTANCE < 10].mean(axis=0), original[DISTANCE > 25][100:].mean(axis=0)
    assert versions.reached[VERSION_NAMES.index("fade=0.75")] == pytest.approx(
        wcag_contrast(lesion + 0.75 * (skin - lesion), skin), rel=0.03
    )
    assert np.corrcoef(faded[DISTANCE < 8, 1], original[DISTANCE < 8, 1])[0, 1] > 0.9
    assert np.abs(faded - original)[DISTANCE > 18].mean() < 0.5
    assert np.array_equal(faded[DISTANCE > 26], original[DISTANCE > 26])


def effect_of(benchmark, track, before, after):
    """That of one edit, from each run's scores."""
    contrast = np.ones((3, len(benchmark)))
    responses = Responses(
        [EDITS[0].plan, EDITS[1].plan], np.array([before, after, after]), contrast, contrast, {}
    )
    unedited = Grades.of(Predictions(benchmark, track, responses.scored, before, ()))
    return Effects.of(responses, unedited).edits[EDITS[0].plan.key]


def test_a_fade_evens_out_a_lesion_of_two_shades():
    skin, is_left = np.array([210, 170, 150]), np.arange(80) < 40
    pixels = np.where(MASK[..., None], skin * np.where(is_left, 0.35, 0.7)[:, None], skin)
    lesion = prepare_lesion(Photograph(Image.fromarray(pixels.astype(np.uint8))), MASK)
    faded = np.asarray(lesion.faded(1), float)
    assert np.abs(faded[40, 30] - faded[40, 49]).max() < 12


def test_changes_are_paired_run_by_run(demo):
    """Runs of very different skill that all lose a little: their spread must not widen the interval."""
    rng, widths = np.random.default_rng(0), []
    for _ in range(9):
        before = rng.normal(size=(3, 480)) + np.array([[0.5], [1.2], [2]]) * demo.labels
        after = before - 0.1 * demo.labels
        change = effect_of(demo, "ood", before, after).auc_change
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
    expected, found = (
        edited_versions(prepare_lesion(Photograph(image), DISTANCE < 18)) for image in (small, large)
    )
    np.testing.assert_allclose(found.reached, expected.reached, rtol=0.02)
    for ours, theirs in zip(found.images, expected.images, strict=True):
        difference = np.abs(np.asarray(ours.reduce(scale), float) - np.asarray(theirs))
        assert difference[DISTANCE < 14].mean() < 3 and difference[DISTANCE > 19].mean() < 3
    far = np.kron(DISTANCE > 25, np.ones((scale, scale), bool))
    assert np.array_equal(
        np.asarray(found.images[VERSION_NAMES.index("fade=0.75")])[far], np.asarray(large)[far]
    )


def test_losing_only_the_cancers_that_set_the_thresholds_is_no_finding(demo):
    """Three runs of five folds have fifteen, and the least fall in scores loses them all."""
    before = np.random.default_rng(0).normal(size=(3, 480)) + 1.5 * demo.labels
    slight, large = (effect_of(demo, "finetune", before, before - fall) for fall in (1e-9, 0.6))
    assert slight.newly_missed_count == 5
    assert slight.sensitivity_change.value == pytest.approx(-5 / demo.labels.sum())
    assert slight.sensitivity_change.p > 0.5 and slight.sensitivity_change.high > 0
    assert large.sensitivity_change.is_shown
