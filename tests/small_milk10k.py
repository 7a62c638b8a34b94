"""A drawn stand-in for MILK10k, in its official layout, on a server of our own."""

import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from ddicoco_bench.benchmark import milk10k
from ddicoco_bench.benchmark.contrast_file import contrast_table
from ddicoco_bench.benchmark.table import table_checksum
from ddicoco_bench.files.reading import read_table

LESIONS = 600
CLASSES = ["AKIEC", "BCC", "BEN_OTH", "BKL", "DF", "INF", "MAL_OTH", "MEL", "NV", "SCCKA", "VASC"]


def drawn_lesions():
    rng, numbers = np.random.default_rng(0), np.arange(LESIONS)
    classes = rng.choice(CLASSES, LESIONS)
    is_actinic = (classes == "AKIEC") & (numbers % 2 == 0)
    return pd.DataFrame(
        {
            "lesion_id": [f"IL_{number:07d}" for number in rng.permutation(LESIONS)],
            "isic_id": [f"ISIC_{number:07d}" for number in numbers],
            "class": classes,
            "diagnosis_full": np.where(is_actinic, "Solar or actinic keratosis", "Drawn, and so on"),
            "label": np.isin(classes, ["AKIEC", "BCC", "MAL_OTH", "MEL", "SCCKA"]) & ~is_actinic,
            "skin_tone_class": rng.integers(6, size=LESIONS),
            "age_approx": 5 * rng.integers(4, 17, LESIONS),
            "sex": rng.choice(["female", "male"], LESIONS),
            "site": rng.choice(["trunk", "hand", ""], LESIONS),
            "image_manipulation": rng.choice(["altered", "instrument only"], LESIONS),
            "image_type": "clinical: close-up",
        }
    )


def write_downloads(folder, lesions):
    dermoscopic = lesions.assign(isic_id=lesions["isic_id"].str.replace("_0", "_9"), image_type="dermoscopic")
    images = pd.concat([dermoscopic, lesions])
    tables = {
        "Metadata": images.drop(columns=["class", "label", "diagnosis_full"]),
        "Supplement": images[["isic_id", "diagnosis_full"]],
        "GroundTruth": lesions[["lesion_id"]].join(pd.get_dummies(lesions["class"], dtype=float)),
    }
    for name, table in tables.items():
        table.to_csv(folder / f"MILK10k_Training_{name}.csv", index=False)
    with zipfile.ZipFile(folder / "MILK10k_Training_Input.zip", "w") as archive:
        for image in images.itertuples():
            level = 0 if image.image_type == "dermoscopic" else 100 + 100 * image.label
            Image.new("L", (16, 12), level).save(content := BytesIO(), "JPEG")
            archive.writestr(
                f"MILK10k_Training_Input/{image.lesion_id}/{image.isic_id}.jpg", content.getvalue()
            )


def stand_in(monkeypatch, folder, lesions):
    """Pin the drawn tables, and give them a split and contrast of their own."""
    numbers, skin = np.arange(LESIONS), np.full((LESIONS, 3), 200.0)
    lesion = skin - np.random.default_rng(1).integers(5, 150, (LESIONS, 1))
    lesion[:3] = np.nan
    own = {
        "SPLIT_FILE": pd.DataFrame({"image_id": lesions["isic_id"], "cluster": numbers, "fold": numbers % 5}),
        "CONTRAST_FILE": contrast_table(lesions["isic_id"], lesion, skin).assign(method="found"),
    }
    for name, table in own.items():
        table.to_csv(folder.parent / f"{name}.csv", index=False)
        monkeypatch.setattr(milk10k, name, folder.parent / f"{name}.csv")

    def pinned(table):
        rows = table.extract(read_table(folder / table.name, table.pinned))[list(table.pinned)]
        return replace(table, sha256=table_checksum(rows.sort_values(table.pinned[0])))

    monkeypatch.setattr(milk10k, "TABLES", tuple(map(pinned, milk10k.TABLES)))


@pytest.fixture
def isic_host(monkeypatch, tmp_path):
    """It has the `folder` that it serves, the `lesions` in it, and the names that were `asked` for."""
    (folder := tmp_path / "host").mkdir()
    write_downloads(folder, lesions := drawn_lesions())
    stand_in(monkeypatch, folder, lesions)

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            host.asked.append(self.path.lstrip("/"))

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as host:
        host.folder, host.lesions, host.asked = folder, lesions, []
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(milk10k, "ADDRESS", f"http://127.0.0.1:{host.server_port}/")
        (tmp_path / "work").mkdir()
        monkeypatch.chdir(tmp_path / "work")
        threading.Thread(target=host.serve_forever, args=[0.01], daemon=True).start()
        yield host
        host.shutdown()
