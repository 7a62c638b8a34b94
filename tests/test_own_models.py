"""A user's own function: from a file, with classes, without an answer, and after a failure."""

import numpy as np
import pandas as pd
import pytest

from ddicoco_bench import InputError, intervene, predict, score

OWN = """
import numpy as np
from helper import SCALE

def redness(images):
    return [np.asarray(image)[..., 0].mean() / SCALE for image in images]
"""


def redness(images):
    return np.array([np.asarray(image)[..., 0].mean() / 255 for image in images])


def test_a_function_in_a_file_and_whose_predictions_may_be_replaced(cli, small, tmp_path):
    (tmp_path / "own.py").write_text(OWN)
    (tmp_path / "helper.py").write_text("SCALE = 255")
    command = (
        "predict",
        f"{tmp_path}/own.py:redness",
        "--benchmark",
        small.folder,
        "--out",
        out := tmp_path / "p.csv",
    )
    cli(*command)
    assert pd.read_csv(out)["score"].tolist() == pytest.approx(
        predict(redness, benchmark=small)["score"].tolist()
    )
    cli(*command)
    out.write_text("image_id,score,seed\nmine,0.5,0\n")
    assert "--force" in cli(*command, status=1).stderr
    assert (
        "no function"
        in cli("predict", f"{tmp_path}/own.py:other", "--benchmark", small.folder, status=1).stderr
    )


@pytest.mark.parametrize(
    ("returned", "malignant"),
    [
        (lambda p: np.c_[p / 2, 1 - p, p / 2], [0, 2]),
        (lambda p: np.log(np.c_[1 - p, p]) + 5, None),
        (lambda p: [{"nevus": 1 - own, "melanoma": own} for own in p], None),
        (lambda p: pd.DataFrame({"bad": p, "good": 1 - p}), "bad"),
    ],
)
def test_one_column_a_class(small, returned, malignant):
    found = predict(
        lambda images: returned(redness(images)), benchmark=small, malignant=malignant, batch_size=5
    )
    np.testing.assert_allclose(found["score"], predict(redness, benchmark=small)["score"])


def test_none_is_no_answer_and_the_image_is_named(small, capsys):
    table = predict(lambda images: [None, *redness(images[1:])], benchmark=small, batch_size=40)
    assert (
        f"no answer for 2 images: {table['image_id'][0]}, {table['image_id'][40]}" in capsys.readouterr().err
    )
    assert score(table, benchmark=small, unanswered="malignant").groups[
        "all"
    ].unanswered.value == pytest.approx(2 / 63)


class Hosted:
    def __init__(self):
        self.seen, self.fails_after, self.gain = 0, 50, 1

    def __call__(self, images):
        if self.seen >= self.fails_after:
            raise TimeoutError
        self.seen += len(images)
        return self.gain * redness(images)


@pytest.fixture
def stopped(small):
    with pytest.raises(TimeoutError):
        predict(model := Hosted(), benchmark=small, batch_size=10)
    model.seen, model.fails_after = 0, np.inf
    return model


def test_a_stopped_run_goes_on_and_a_finished_one_leaves_nothing(small, stopped):
    assert predict(stopped, benchmark=small, batch_size=10).equals(predict(redness, benchmark=small))
    assert stopped.seen == 13 + 4
    predict(stopped, benchmark=small)
    assert stopped.seen == 17 + 63


def test_a_changed_models_answers_are_never_mixed_with_the_old(small, stopped):
    stopped.gain = 0.5
    with pytest.raises(InputError, match="--no-resume"):
        predict(stopped, benchmark=small)
    np.testing.assert_allclose(
        2 * predict(stopped, benchmark=small, resume=False)["score"],
        predict(redness, benchmark=small)["score"],
    )


def test_an_intervention_goes_on_too(demo):
    few = demo.table[:30].assign(path=lambda table: [str(demo.folder / path) for path in table["path"]])
    options = {"benchmark": few, "masks": demo.folder / "masks", "batch_size": 10}
    with pytest.raises(TimeoutError):
        intervene(model := Hosted(), **options)
    model.fails_after = np.inf
    assert intervene(model, **options).to_frame().equals(intervene(redness, **options).to_frame())
    assert model.seen == 30 * 11 + 4
