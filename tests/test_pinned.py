import gzip
import json
import math

from pinned import PINNED_FILE, pinned_values


def is_same(found, pinned):
    if isinstance(found, float) and isinstance(pinned, float):
        return math.isclose(found, pinned, rel_tol=1e-7, abs_tol=1e-9)
    return found == pinned


def test_the_json_only_gains_keys(tmp_path):
    pinned, found = json.loads(gzip.decompress(PINNED_FILE.read_bytes())), pinned_values(tmp_path)
    assert len(pinned) > 10_000
    assert [path for path in pinned if not is_same(found.get(path, "absent"), pinned[path])] == []
