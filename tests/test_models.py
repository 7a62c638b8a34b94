"""Probes, several runs, and models of every kind."""

import json
import os
import shutil

import numpy as np
import pandas as pd
import pytest
from drawing import write_benchmark
from PIL import Image
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from tiny_runs import arguments, run_on_two_processes

torch = pytest.importorskip("torch", reason="needs the train extra")

import timm
import transformers
from safetensors.torch import save_file

from ddicoco_bench import InputError, intervene, load, predict, prepare, score
from ddicoco_bench.benchmark.images import require_images
from ddicoco_bench.contrast.editing import prepare_lesion
from ddicoco_bench.contrast.regions import open_photograph
from ddicoco_bench.devices import uses_bf16
from ddicoco_bench.models.classifier import Classifier
from ddicoco_bench.training.batches import read_batches
from ddicoco_bench.training.fading import cache_fades, fade
from ddicoco_bench.training.image_cache import cache_images
from ddicoco_bench.training.linear import fit_probe


def photographs(benchmark):
    return [Image.open(benchmark.folder / path) for path in benchmark.table["path"]]


def redness(images):
    return [np.asarray(image)[..., 0].mean() for image in images]


def test_a_probe_encodes_each_image_once_and_writes_both_tracks(cli, small, isic, tmp_path, monkeypatch):
    encoded, features = [], Classifier.features
    monkeypatch.setattr(
        Classifier, "features", lambda *given: encoded.append(len(given[1])) or features(*given)
    )
    cli(*arguments(small, out := tmp_path / "run", "--probe", "--isic", isic))
    assert sum(encoded) == 63 + 40
    for track in ("ood", "finetune"):
        result = score(out / track, benchmark=small)
        assert (result.runs, result.groups["all"].auc.value > 0.9) == (1, True)
        again = predict(out / track, benchmark=small, precision="fp32")
        pd.testing.assert_frame_equal(
            again,
            pd.read_csv(out / track / "predictions.csv").sort_values("image_id", ignore_index=True),
            atol=1e-3,
            check_dtype=False,
        )


def test_a_probe_is_regularised_as_its_data_ask():
    rng, labels, patients = np.random.default_rng(0), np.arange(200) % 2, pd.Series(range(200))
    noise = rng.normal(size=(400, 300))
    telling = 50 + 10 * (noise + np.tile(labels, 2)[:, None] * 0.3)
    (weights, bias), (idle, _) = (fit_probe(each[:200], labels, patients) for each in (telling, noise))
    assert np.mean((telling[200:] @ weights + bias > 0) == labels) > 0.95
    assert (noise[200:] @ idle).std() < 0.3


def test_a_balanced_probe_gives_up_a_cue_that_only_tells_the_group():
    rng, groups = np.random.default_rng(0), np.arange(1000) % 2
    labels = (rng.random(1000) < np.where(groups, 0.85, 0.15)).astype(np.int64)
    features, patients = np.c_[groups, labels + rng.normal(size=1000)], pd.Series(range(1000))
    (plain, _), (balanced, _) = (fit_probe(features, labels, patients, each) for each in (None, groups))
    assert plain[0] > 2.5
    assert abs(balanced[0]) < 0.3
    assert balanced[1] == pytest.approx(1, abs=0.25)


def test_runs_differ_and_can_be_added(cli, small, tmp_path):
    def run(name, *options):
        cli(*arguments(small, tmp_path / name, "--init", "imagenet", "--epochs", "1", *options))
        return pd.read_csv(tmp_path / name / "finetune" / "predictions.csv")

    first, both, second = run("a"), run("a", "--runs", "2"), run("b", "--seed", "1")
    pd.testing.assert_frame_equal(both, pd.concat([first, second], ignore_index=True))
    assert score(both, benchmark=small).runs == 2
    assert json.loads((tmp_path / "a" / "run.json").read_text())["settings"]["seeds"] is None
    assert len(predict(tmp_path / "a", benchmark=small)) == 2 * 63
    assert "over runs" in cli("reproduce", tmp_path / "a", "--benchmark", small.folder).stdout


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        (["--init", "imagenet", "--seeds", "3"], "--runs"),
        (["--track", "ood", "--runs", "3"], "--seeds"),
        (["--probe", "--runs", "3"], "drop --probe"),
        (["--probe", "--epochs", "3"], "drop --probe"),
        (["--init", "imagenet", "--isic-subset"], "--init isic"),
    ],
)
def test_an_option_with_no_effect_names_the_right_one(cli, small, tmp_path, options, advice):
    message = cli(*arguments(small, tmp_path / "run", *options), status=2).stderr
    assert "no effect" in message
    assert advice in message


@pytest.mark.parametrize("name", ["inception_v3.tv_in1k", "test_vit"])
def test_weights_load_whole_or_not_at_all(tmp_path, name):
    size, weights = timm.models.get_pretrained_cfg(name).input_size[-1], timm.create_model(name).state_dict()
    save_file(weights, file := tmp_path / "w.safetensors")
    loaded = Classifier(name, size, pretrained=True, weights_file=file).backbone.state_dict()
    assert all(torch.equal(tensor, weights[key]) for key, tensor in loaded.items())
    del weights[list(loaded)[3]]
    for other in (weights, timm.create_model("test_resnet").state_dict()):
        save_file(other, file)
        with pytest.raises(InputError):
            Classifier(name, size, pretrained=True, weights_file=file)


def test_training_images_are_known_by_id_after_saving_again(cli, small, tmp_path):
    cli(*arguments(small, tmp_path / "run", "--probe", "--fold", "0"))
    table = small.table[1:].drop(columns=["cluster", "fold"])
    other = write_benchmark(tmp_path / "other", **table.to_dict("list"))
    (other.folder / "images").mkdir()
    for path in table["path"]:
        Image.open(small.folder / path).save(other.folder / path, compress_level=0)
    with pytest.raises(InputError, match="was fine-tuned on 50 images"):
        predict(tmp_path / "run", benchmark=other)


@pytest.fixture
def vit(tmp_path):
    """A `transformers` folder with a processor of its own, whose first class is the malignant one."""
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    config = transformers.ViTConfig(image_size=32, patch_size=8, initializer_range=0.5, **sizes)
    config.id2label = {0: "Malignant", 1: "Benign"}
    transformers.ViTForImageClassification(config).save_pretrained(tmp_path / "vit")
    processor = transformers.ViTImageProcessor(size=32, image_mean=[0.2] * 3, image_std=[0.7] * 3)
    processor.save_pretrained(tmp_path / "vit")
    return tmp_path / "vit"


def test_a_transformers_model_gets_its_own_processor(cli, small, vit, tmp_path):
    model = transformers.AutoModelForImageClassification.from_pretrained(vit)
    processor = transformers.AutoImageProcessor.from_pretrained(vit)
    expected = model(**processor(photographs(small), return_tensors="pt")).logits.softmax(1)[:, 0].detach()
    for given in (vit, model):
        np.testing.assert_allclose(predict(given, benchmark=small)["score"], expected, atol=1e-5)
    unnamed = transformers.ViTForImageClassification(
        transformers.ViTConfig(**model.config.to_dict() | {"_name_or_path": ""})
    )
    with pytest.raises(InputError, match="processor="):
        predict(unnamed, benchmark=small)

    classifier = Classifier(str(vit), 32, pretrained=True)
    assert (classifier.mean.mean().item(), classifier.std.mean().item()) == pytest.approx((0.2, 0.7))
    options = [
        "--model",
        vit,
        "--init",
        "imagenet",
        "--fold",
        "0",
        "--epochs",
        "1",
        "--benchmark",
        small.folder,
    ]
    cli("baseline", *options, "--out", tmp_path / "run")
    assert len(predict(tmp_path / "run", benchmark=small)) == 13


def test_a_repositorys_own_code_is_never_run(small, vit, tmp_path):
    (vit / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    own = {"AutoConfig": "own.Config", "AutoModelForImageClassification": "own.Model"}
    (vit / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": own}))
    with pytest.raises(InputError, match="never run"):
        predict(vit, benchmark=small)
    assert not (tmp_path / "ran").exists()


def test_a_timm_model_gets_timms_transform(small):
    model = timm.create_model("test_vit", num_classes=3).eval()
    transform = timm.data.create_transform(**timm.data.resolve_data_config(model=model))
    expected = model(torch.stack(list(map(transform, photographs(small))))).softmax(1)[:, [0, 2]].sum(1)
    np.testing.assert_allclose(
        predict(model, benchmark=small, malignant="0,2")["score"], expected.detach(), atol=1e-6
    )


def head_on_colour(*layers, classes=3):
    torch.manual_seed(0)
    return torch.nn.Sequential(
        torch.nn.AdaptiveAvgPool2d(1), torch.nn.Flatten(), torch.nn.Linear(3, classes), *layers
    )


PLAIN = {"image_size": 8, "mean": [0.5] * 3, "std": [0.1] * 3}


def test_a_module_that_ends_in_a_softmax_or_sigmoid_gets_no_second_one(small):
    logits, chances, separate = (
        predict(head_on_colour(*last), benchmark=small, malignant=[1], **PLAIN)["score"]
        for last in ([], [torch.nn.Softmax(1)], [torch.nn.Sigmoid()])
    )
    np.testing.assert_allclose(chances, logits, atol=1e-6)
    alone = head_on_colour()
    alone.append(torch.nn.Linear(3, 1, bias=False))[-1].weight.data = torch.tensor([[0.0, 1, 0]])
    np.testing.assert_allclose(separate, expit(predict(alone, benchmark=small, **PLAIN)["score"]), atol=1e-6)


@pytest.mark.parametrize(
    "names",
    [
        ["Malignant lesion", "Benign lesion"],
        ["cancerous", "healthy"],
        {"1": "nevus", "0": "melanoma"},
        {"benign": 1, "cancer": 0},
    ],
)
def test_a_models_class_names_say_which_output_is_malignant(small, names, capsys):
    model = head_on_colour(classes=2)
    second = predict(model, benchmark=small, **PLAIN)["score"]
    assert "second of two classes without names" in capsys.readouterr().err
    model.pretrained_cfg = {"label_names": names}
    np.testing.assert_allclose(predict(model, benchmark=small, **PLAIN)["score"], 1 - second, atol=1e-9)
    model.pretrained_cfg = {"label_names": ["abnormal", "normal"]}
    with pytest.raises(InputError, match="--malignant abnormal"):
        predict(model, benchmark=small, **PLAIN)


def test_a_multi_label_model_gets_sigmoids(small, vit):
    model = transformers.AutoModelForImageClassification.from_pretrained(
        vit, problem_type="multi_label_classification"
    )
    inputs = transformers.AutoImageProcessor.from_pretrained(vit)(photographs(small), return_tensors="pt")
    expected = model(**inputs).logits.sigmoid()[:, 0].detach()
    np.testing.assert_allclose(predict(model, benchmark=small)["score"], expected, atol=1e-5)


def test_an_encoder_whose_features_would_be_wrong_is_refused(tmp_path):
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    swin = transformers.TimmWrapperConfig(
        architecture="swin_tiny_patch4_window7_224", model_args={"embed_dim": 24, "depths": [1] * 4}
    )
    encoders = {
        "other features each time": (transformers.ViTMAEConfig(**sizes), transformers.ViTImageProcessor()),
        "not as many": (swin, transformers.ViTImageProcessor()),
        "changes the colours": (
            transformers.ViTConfig(**sizes),
            transformers.MobileViTImageProcessor(crop_size=224),
        ),
    }
    for number, (fault, (config, processor)) in enumerate(encoders.items()):
        transformers.AutoModel.from_config(config).save_pretrained(folder := tmp_path / str(number))
        processor.save_pretrained(folder)
        with pytest.raises(InputError, match=fault):
            Classifier(str(folder), 224, pretrained=True)


def test_one_process_of_several_can_predict_alone(small, monkeypatch):
    for name, value in {"WORLD_SIZE": 2, "RANK": 0, "LOCAL_RANK": 0}.items():
        monkeypatch.setenv(name, str(value))
    assert len(predict(head_on_colour(classes=2), benchmark=small, **PLAIN)) == len(small)


def test_a_second_probe_of_an_encoder_encodes_nothing(cli, small, tmp_path, monkeypatch):
    cli(*arguments(small, tmp_path / "a", "--probe"))
    monkeypatch.setattr(Classifier, "features", lambda *_: pytest.fail("It encoded again."))
    cli(*arguments(small, tmp_path / "b", "--probe"))
    first, second = ((tmp_path / name / "finetune" / "predictions.csv").read_text() for name in "ab")
    assert first == second
    with pytest.raises(pytest.fail.Exception):
        cli(
            *arguments(
                small,
                tmp_path / "c",
                "--probe",
                "--precision",
                "bf16" if not uses_bf16(torch.device("cpu"), "auto") else "fp32",
            )
        )


def test_a_callable_on_files_or_on_the_prepared_dataset(small, tmp_path):
    table = predict(redness, benchmark=small, batch_size=10)
    assert table["score"].tolist() == redness(photographs(small))
    assert roc_auc_score(small.labels, table["score"]) == 1
    folder = prepare(out=tmp_path / "set", benchmark=small)
    fold = load("fold1", path=folder, cache_dir=str(tmp_path / "hub"))
    pd.testing.assert_frame_equal(predict(redness, benchmark=small, images=fold), table)
    assert len(predict(redness, benchmark=small, images=fold["test"])) == 13
    for broken in (
        lambda images: [1],
        lambda images: ["high"] * len(images),
        lambda images: [np.nan] * len(images),
    ):
        with pytest.raises(InputError, match="The model"):
            predict(broken, benchmark=small)


def test_training_fades_by_the_same_edit_and_each_setting_changes_the_model(cli, demo, tmp_path, monkeypatch):
    files = require_images(demo)[:4]
    decoded, opened = [], Image.open
    with monkeypatch.context() as patched:
        patched.setattr(
            Image, "open", lambda *given, **options: decoded.append(1) or opened(*given, **options)
        )
        *caches, _ = cache_fades(demo.table["image_id"][:4].tolist(), files, 96, demo.folder / "masks")
    assert len(decoded) == 4 + 4  # Each photograph, and its mask.
    images, changes = (next(read_batches(cache, [np.arange(4)], torch.device("cpu"))) for cache in caches)
    photograph, mask = (
        open_photograph(files[0]),
        np.asarray(Image.open(demo.folder / "masks" / "demo_0000_mask.png")),
    )
    expected = np.asarray(prepare_lesion(photograph, mask).faded(0.5))
    np.testing.assert_allclose(
        fade(images, changes, torch.full([4], 0.5))[0].permute(1, 2, 0) * 255, expected, atol=1.01
    )

    settings = {
        "plain": [],
        "fade": ["--fade", "0.75", "--masks", demo.folder / "masks"],
        "even": ["--balance-by", "contrast"],
    }
    settings = {name: ["--epochs", "1", *options] for name, options in settings.items()}
    settings |= {"probe": ["--probe"], "even probe": ["--probe", "--balance-by", "contrast"]}
    for name, options in settings.items():
        cli(*arguments(demo, tmp_path / name, "--init", "imagenet", "--fold", "0", *options))
    assert len({(tmp_path / name / "finetune" / "predictions.csv").read_text() for name in settings}) == 5
    assert (
        intervene(tmp_path / "fade", benchmark=demo, masks=demo.folder / "masks").unedited.groups["all"].n
        == (demo.table["fold"] == 0).sum()
    )


def test_a_setting_cannot_be_dropped_from_a_run_that_has_begun(cli, demo, tmp_path):
    command = arguments(demo, tmp_path / "run", "--init", "imagenet", "--epochs", "1")
    cli(*command, "--fold", "0", "--balance-by", "contrast")
    assert "recipe.balance_by was contrast, and is now None" in cli(*command, "--fold", "1", status=1).stderr


def test_two_processes_train_an_encoder_with_a_tensor_that_it_never_uses(small, tmp_path):
    """DINOv2 keeps the mask token of its pretraining."""
    config = transformers.Dinov2Config(
        image_size=32, patch_size=8, hidden_size=16, num_hidden_layers=1, num_attention_heads=2
    )
    transformers.Dinov2Model(config).save_pretrained(model := tmp_path / "dino")
    transformers.ViTImageProcessor(size=32).save_pretrained(model)
    options = ["--model", model, "--benchmark", small.folder, "--out", tmp_path / "run"]
    run_on_two_processes("baseline", *options, "--init", "imagenet", "--epochs", "1", "--fold", "0")
    scores = pd.read_csv(tmp_path / "run" / "finetune" / "predictions.csv")["score"]
    assert len(scores) == (small.table["fold"] == 0).sum() == scores.nunique()


def test_the_cache_is_shown_and_cleared(cli, small, tmp_path, monkeypatch):
    monkeypatch.setenv("DDICOCO_CACHE", str(cache := tmp_path / "cache"))
    cli(*arguments(small, tmp_path / "run", "--probe", "--fold", "0", "--device", "cpu"))
    assert os.environ.pop("DDICOCO_DEVICE") == "cpu"
    shutil.copy(small.folder / "images" / "b00.png", cache / "images")
    assert "0.2 MB  Resized" in cli("cache").stdout
    in_use, pixels = cache_images(require_images(small), 16), np.zeros((1, 16, 16, 3), np.uint8)
    cli("cache", "--clear")
    in_use.read(np.arange(1), pixels)
    assert pixels.any()
    assert sorted(file.name for file in (cache / "images").iterdir()) == [".gitignore", "b00.png"]
