import gzip
import json

import pytest
from pinned import PINNED_FILE, pinned_values


def test_the_json_only_gains_keys(tmp_path):
    pinned, found = json.loads(gzip.decompress(PINNED_FILE.read_bytes())), pinned_values(tmp_path)
    assert len(pinned) > 10_000
    assert {path: found.get(path, "absent") for path in pinned} == pytest.approx(pinned, rel=1e-7, abs=1e-9)
