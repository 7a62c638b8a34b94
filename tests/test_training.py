import io
import json
import shutil
import subprocess
import time

import numpy as np
import pandas as pd
import pytest
import tomli_w
from drawing import COMMAND, write_benchmark
from PIL import Image
from sklearn.utils.class_weight import compute_class_weight
from tiny_runs import TINY, arguments, run_on_two_processes

torch = pytest.importorskip("torch", reason="needs the train extra")

from timm.models import ResNet

from ddicoco_bench import InputError, load_benchmark, predict, score
from ddicoco_bench.files.images import list_files
from ddicoco_bench.models import hardware
from ddicoco_bench.models.checkpoints import load_checkpoint, save_checkpoint
from ddicoco_bench.models.classifier import Classifier
from ddicoco_bench.training import loop
from ddicoco_bench.training.batches import augment, draw_changes
from ddicoco_bench.training.choosing import load_recipe
from ddicoco_bench.training.image_cache import cache_images
from ddicoco_bench.training.loop import Images, Trainer
from ddicoco_bench.training.stage import hold_out
from ddicoco_bench.training.weights import loss_weights


def stamps(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("[!.]*") if path.is_file()}


def test_the_chain_learns_records_and_never_redoes_work(cli, small, isic, tmp_path):
    command = arguments(small, out := tmp_path / "run", "--isic", isic, "--seeds", "2", "--epochs", "5")
    assert "INCOMPLETE" in cli(*command, "--fold", "3").stdout
    assert sorted(path.name for path in (out / "models").glob("[!.]*")) == ["fold3", "isic1"]
    first = stamps(out / "models")
    printed = cli(*command).stdout
    assert first.items() <= stamps(out / "models").items()
    for track, runs in (("ood", 2), ("finetune", 1)):
        result = score(out / track / "predictions.csv", benchmark=small)
        assert (result.track, result.runs, str(result) in printed) == (track, runs, True)
        assert result.groups["all"].auc.value > 0.9
    record = json.loads((out / "run.json").read_text())
    assert (record["settings"]["isic"]["used"], record["environments"][0]["versions"]["torch"]) == (
        40,
        torch.__version__.split("+")[0],
    )
    assert pd.read_csv(out / "models" / "fold0" / "log.csv")["epoch"].tolist() == [1, 2, 3, 4, 5]
    finished = stamps(out)
    cli(*command)
    assert "recipe.isic.epochs was 5, and is now 6" in cli(*command[:-1], "6", status=1).stderr
    assert stamps(out) == finished

    for name in ("isic1", "fold3"):
        model = out / "models" / name
        again = cli(
            "predict",
            model / "model.safetensors",
            "--benchmark",
            small.folder,
            "--batch-size",
            "5",
            "--precision",
            "fp32",
        )
        pd.testing.assert_frame_equal(
            pd.read_csv(io.StringIO(again.stdout)), pd.read_csv(model / "scores.csv"), atol=1e-5
        )
    refolded = write_benchmark(tmp_path / "refolded", **small.table[["image_id", "label"]].to_dict("list"))
    with pytest.raises(InputError, match="was fine-tuned on 51 images"):
        predict(out / "models" / "fold3", benchmark=refolded, images=small.folder)


def test_fine_tuning_keeps_learned_statistics_but_not_random_ones(cli, small, isic, tmp_path):
    def weights(run, model):
        return load_checkpoint(tmp_path / run / "models" / model / "model.safetensors")[0]

    recipe = tmp_path / "tiny.toml"
    fields = load_recipe("effnetv2").model_dump(exclude_none=True)
    recipe.write_text(tomli_w.dumps(fields | {"schema": 3, "timm_name": "test_efficientnet"}))
    options = ["--model", recipe, "--epochs", "1", "--fold", "0"]
    cli(*arguments(small, tmp_path / "chain", "--isic", isic, "--seeds", "1", *options))
    cli(*arguments(small, tmp_path / "random", "--init", "imagenet", *options))
    before, after = weights("chain", "isic0"), weights("chain", "fold0")
    assert torch.equal(before["backbone.bn1.running_mean"], after["backbone.bn1.running_mean"])
    assert not torch.equal(before["backbone.bn1.bias"], after["backbone.bn1.bias"])
    assert before["backbone.bn1.running_mean"].any()
    assert weights("random", "fold0")["backbone.bn1.running_mean"].any()


@pytest.mark.parametrize("frozen", [True, False])
def test_a_batch_in_parts_trains_as_a_whole_one(small, monkeypatch, frozen):
    recipe = load_recipe("test_resnet", image_size=32, batch_size=21).model_copy(update={"optimizer": "sgd"})
    schedule = recipe.finetune.model_copy(update={"freeze_batch_norm": frozen})
    cache = cache_images(list_files(small.folder / "images"), 32)
    images = Images(cache, np.arange(63), small.table["label"].to_numpy())
    monkeypatch.setattr(torch, "get_num_threads", lambda: 1)

    def train(part_size):
        monkeypatch.setattr(loop, "CPU_PART_SIZE", part_size)
        # Unclipped, so that a gradient of the wrong scale would show.
        monkeypatch.setattr(loop, "MAX_GRADIENT_NORM", 1e9)
        torch.manual_seed(0)
        model, sizes = Classifier("test_resnet", 32), set()
        model.register_forward_pre_hook(lambda _, inputs: sizes.add(len(inputs[0])))
        trainer = Trainer(hardware.start_training(), model, recipe, compiled=[])
        loss = trainer.train_epoch(trainer.new_optimizer(), images, schedule, 0, [0], "")
        return sizes, (loss, model.state_dict())

    (sizes, in_parts), (_, whole) = train(8), train(21)
    assert sizes == ({8, 5} if frozen else {21})
    torch.testing.assert_close(in_parts, whole, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("version", [1, 2])
def test_an_earlier_recipe_and_run_go_on_as_they_were(cli, small, isic, tmp_path, version):
    (recipe := tmp_path / "recipe.TOML").write_text(
        'schema = 1\ntimm_name = "test_resnet"\nimage_size = 32\nbatch_size = 8\n'
        "[isic]\nepochs = 1\nlearning_rate = 0.01\n[finetune]\nepochs = 2\nlearning_rate = 0.03\n"
        "[augmentation]\nmin_area = 0.35\nbrightness = 0.2\n"
    )
    assert not load_recipe(str(recipe)).finetune.freeze_batch_norm
    command = ["baseline", "--random-weights", "--benchmark", small.folder, "--isic", isic, "--seeds", "1"]
    cli(*command, "--model", recipe, "--out", out := tmp_path / "run", "--fold", "0")
    unbroken = (out / "finetune" / "predictions.csv").read_text()
    shutil.rmtree(out / "models" / "fold0")
    shutil.rmtree(out / "finetune")
    record = json.loads((out / "run.json").read_text()) | {"schema": version}
    del record["settings"]["probe"], record["settings"]["first_seed"], record["environments"][0]["batch_norm"]
    for added in ("optimizer", "frozen_share", "test_flips", "fade", "balance_by"):
        del record["settings"]["recipe"][added]
    for stage in ("isic", "finetune") if version == 1 else ():
        del record["settings"]["recipe"][stage]["freeze_batch_norm"]
    (out / "run.json").write_text(json.dumps(record))

    refusal = cli(*command, "--model", "effnetv2", "--out", out, status=1).stderr
    assert "finetune.freeze_batch_norm was False, and is now True" in refusal
    assert f"--model {out / 'run.json'}" in refusal
    cli(*command, "--model", out / "run.json", "--fold", "0")
    assert (out / "finetune" / "predictions.csv").read_text() == unbroken
    assert "Cannot read" in cli(*command, "--model", tmp_path / "run.json", status=1).stderr


def test_only_the_test_images_are_scored_in_four_flips(cli, small, tmp_path, monkeypatch):
    seen, forward = [], ResNet.forward
    monkeypatch.setattr(ResNet, "forward", lambda *given: seen.append(len(given[1])) or forward(*given))
    fields = load_recipe("test_resnet", epochs=1).model_dump(exclude_none=True)

    def images_run(test_flips):
        recipe = tmp_path / f"{test_flips}.toml"
        recipe.write_text(tomli_w.dumps(fields | {"schema": 3, "test_flips": test_flips}))
        seen.clear()
        cli(*arguments(small, recipe.with_suffix(""), "--model", recipe, "--init", "imagenet", "--fold", "0"))
        return sum(seen)

    assert images_run(True) - images_run(False) == 3 * (small.table["fold"] == 0).sum()


def test_test_labels_do_not_reach_training(cli, small, tmp_path):
    flipped = shutil.copytree(small.folder, tmp_path / "flipped")
    manifest = pd.read_csv(flipped / "manifest.csv")
    manifest.assign(label=manifest["label"] ^ (manifest["fold"] == 2)).to_csv(
        flipped / "manifest.csv", index=False
    )
    for name, benchmark in (("a", small), ("b", load_benchmark(flipped))):
        cli(*arguments(benchmark, tmp_path / name, "--init", "imagenet", "--fold", "2", "--epochs", "2"))
    assert len({(tmp_path / name / "finetune" / "predictions.csv").read_text() for name in "ab"}) == 1


def test_a_killed_run_ends_as_an_unbroken_one(cli, small, tmp_path):
    whole, broken = tmp_path / "whole", tmp_path / "broken"
    options = ["--init", "imagenet", "--fold", "0", "--epochs", "12"]
    command = [*COMMAND, *arguments(small, broken, *options)]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as victim:
        while victim.poll() is None and not (broken / "models" / "fold0" / "resume.safetensors").exists():
            time.sleep(0.005)
        victim.kill()
    messages = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    assert "resuming after epoch" in messages
    assert "leaked" not in messages
    cli(*arguments(small, whole, *options))
    assert len({(run / "finetune" / "predictions.csv").read_text() for run in (whole, broken)}) == 1


def test_two_processes_predict_each_image_once(small, isic, tmp_path):
    options = arguments(
        small, tmp_path / "run", "--isic", isic, "--seeds", "1", "--epochs", "2", "--track", "ood"
    )
    run_on_two_processes(*options)
    assert (
        json.loads((tmp_path / "run" / "run.json").read_text())["environments"][0]["batch_norm"]
        == "each process"
    )
    alone = predict(tmp_path / "run" / "models" / "isic0", benchmark=small, precision="fp32")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "run" / "ood" / "predictions.csv"), alone, atol=1e-5)


def test_isic_faults_stop_the_run_unless_a_subset_is_asked_for(cli, small, isic, tmp_path):
    command = arguments(
        small, tmp_path / "run", "--isic", isic, "--seeds", "1", "--epochs", "1", "--track", "ood"
    )
    images = isic / "ISIC_2019_Training_Input"
    (images / "ISIC_03.png").write_text("no image")
    assert "ISIC_03.png is not a PNG" in cli(*command, status=1).stderr
    (images / "ISIC_04.png").unlink()
    assert "no file for 1 of 40 images: ISIC_04" in cli(*command, status=1).stderr
    assert not (tmp_path / "run").exists()
    shutil.copy(small.folder / "images" / "b00.png", images / "ISIC_06.png")
    assert "1 image also in the benchmark" in cli(*command, "--isic-subset").stderr
    recorded = json.loads((tmp_path / "run" / "run.json").read_text())["settings"]["isic"]
    assert (recorded["used"], recorded["subset"]) == (37, True)


def test_refusals_say_what_to_do(cli, small, tmp_path, monkeypatch):
    message = cli("baseline", "--model", "effnetv2", status=1).stderr
    assert all(
        part in message for part in ("ddi-dataset.github.io", "--images", "--isic", "ddicoco-bench demo")
    )
    command = [
        "baseline",
        *TINY,
        "--init",
        "imagenet",
        "--benchmark",
        small.folder,
        "--out",
        tmp_path / "run",
    ]
    (tmp_path / "w.safetensors").write_text("cut short")
    assert "--random-weights" in cli(*command, "--weights", tmp_path / "w.safetensors", status=1).stderr
    assert "There is no model 'nope'" in cli("baseline", "--model", "nope", *command[3:], status=1).stderr
    assert not (tmp_path / "run").exists()
    assert "not written by this command" in cli(*command[:-1], tmp_path, status=1).stderr
    assert (
        "not a checkpoint"
        in cli("predict", tmp_path / "w.safetensors", "--benchmark", small.folder, status=1).stderr
    )
    monkeypatch.setattr("ddicoco_bench.extras.find_spec", lambda _: None)
    assert 'pip install ".[train]"' in cli(*command, status=1).stderr


def test_a_users_own_module(small):
    module = torch.nn.Sequential(
        torch.nn.AdaptiveAvgPool2d(1), torch.nn.Flatten(), torch.nn.Dropout()
    ).bfloat16()
    with pytest.raises(InputError, match="a guess would give wrong scores"):
        predict(module, benchmark=small, image_size=16)
    with pytest.raises(InputError, match="3 outputs"):
        predict(module, benchmark=small, image_size=16, mean=[0] * 3, std=[1] * 3)
    table = predict(module, benchmark=small, image_size=16, mean=[0] * 3, std=[1] * 3, malignant=[0])
    means = np.array([np.mean(Image.open(small.folder / path), axis=(0, 1)) for path in small.table["path"]])
    np.testing.assert_allclose(table["score"], torch.tensor(means / 255).softmax(1)[:, 0], atol=1e-3)
    assert module.training
    assert score(table, benchmark=small).groups["all"].auc.value == 1


def test_the_head_stays_in_fp32():
    torch.manual_seed(0)
    logits = Classifier("test_resnet", 32, bf16=True).eval()(torch.rand(64, 3, 32, 32))
    assert logits.dtype == torch.float32
    assert len(logits[:, 1].unique()) == 64


@pytest.mark.parametrize("name", ["inceptionv3", "effnetv2", "swinv2", "fast"])
def test_each_recipe_builds_its_model(name):
    recipe = load_recipe(name)
    model = Classifier(recipe.timm_name, recipe.image_size)
    assert model.backbone.pretrained_cfg["input_size"][-1] == recipe.image_size


@pytest.mark.parametrize("name", ["inceptionv3", "effnetv2", "swinv2"])
def test_the_papers_recipes_fine_tune_as_the_paper_states(name):
    recipe = load_recipe(name)
    rates_of_vits_search = {0.001, 0.003, 0.01, 0.03}
    assert recipe.optimizer == "sgd"
    assert recipe.finetune.learning_rate in rates_of_vits_search


def test_other_timm_models_keep_updating_their_statistics():
    assert not load_recipe("resnet18").finetune.freeze_batch_norm


def test_class_weights_equal_scikit_learns():
    labels = np.array([0, 0, 0, 1, 0, 1, 0])
    np.testing.assert_allclose(
        loss_weights(labels), compute_class_weight("balanced", classes=np.arange(2), y=labels)[labels]
    )
    groups = np.array([-1, 0, 0, 0, 3, 3, 3])
    assert loss_weights(labels, groups).tolist() == [1, 0.75, 0.75, 1.5, 0.75, 1.5, 0.75]


def test_validation_shares_no_lesion_with_training():
    rows = np.arange(300)
    train, validation = hold_out(Images(None, rows, rows // 3 % 2), pd.Series(rows // 3).astype("str"), "")
    assert not set(train.rows // 3) & set(validation.rows // 3)
    assert (len(validation.rows), validation.labels.mean()) == (30, 0.5)


def test_augmentation_crops_flips_and_stays_inside_the_image():
    images = torch.rand(1, 3, 8, 8)
    assert torch.allclose(
        augment(images, torch.tensor([[-1.0, 0, 1, 0, 0.5]])), images.flip(3) / 2, atol=1e-5
    )
    changes = draw_changes(np.random.default_rng(0), (500,), load_recipe("effnetv2").augmentation)
    assert (changes[:, [0, 2]].abs() + changes[:, [1, 3]].abs()).max() <= 1 + 1e-6
    assert 0.35 - 1e-6 <= (changes[:, 0] * changes[:, 2]).abs().min() < 0.37


def test_the_cache_is_rebuilt_if_an_image_or_itself_changes(tmp_path):
    def first_pixel():
        cache, out = cache_images(list_files(tmp_path), 4), np.empty((1, 4, 4, 3), np.uint8)
        cache.read(np.array([0]), out)
        return cache, out[0, 0, 0].tolist()

    for colour in ([1, 2, 3], [4, 5, 6]):
        Image.new("RGB", (9, 9), tuple(colour)).save(tmp_path / "a.png")
        assert first_pixel()[1] == colour
    first_pixel()[0].path.write_bytes(b"cut")
    assert first_pixel()[1] == [4, 5, 6]


def test_checkpoints_round_trip_and_later_ones_are_refused(tmp_path):
    weights = {"w": torch.rand(2, 3, 4, 5).contiguous(memory_format=torch.channels_last)}
    save_checkpoint(path := tmp_path / "m.safetensors", weights, {"seed": 3})
    tensors, notes = load_checkpoint(path)
    assert (torch.equal(tensors["w"], weights["w"]), notes) == (True, {"schema": 2, "seed": 3})
    save_checkpoint(path, weights, {"schema": 3})
    with pytest.raises(InputError, match="later release"):
        load_checkpoint(path)
