"""Results as JSON. Within a version, keys are added but never changed."""

import json
from dataclasses import fields, is_dataclass
from typing import Any

SCHEMA = 1


class Serialisable:
    def to_dict(self) -> dict[str, Any]:
        """Every number, as `--json` prints them."""
        verdict = {"verdict": self.verdict} if hasattr(self, "verdict") else {}
        return {"schema": SCHEMA, **verdict, **_plain(self)}

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2, allow_nan=False)


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return {part.name: _plain(getattr(value, part.name)) for part in fields(value) if part.repr}
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value
