"""TOML files checked against a schema."""

import tomllib
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from ddicoco_bench.errors import InputError, raise_faults, refuse_later_release

MAX_BYTES = 2**16


class Record(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def read_record[Kind: Record](path: Path, kind: type[Kind], schema: int) -> Kind:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is too large: the limit is {MAX_BYTES:,} bytes.")
        fields = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, UnicodeDecodeError, tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"Cannot read {path} as TOML: {getattr(error, 'strerror', error)}.") from error
    # Later schemas only add fields with defaults, so earlier ones are read as they are.
    if (found := fields.pop("schema", None)) not in range(1, schema + 1):
        refuse_later_release(path, found if isinstance(found, int) else 0, schema)
        raise InputError(f"{path} is not of schema {schema}. Add `schema = {schema}`.")
    return validated(kind, fields, path)


def validated[Kind: Record](kind: type[Kind], fields: dict[str, Any], subject: object) -> Kind:
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        raise_faults(
            subject,
            [f"{'.'.join(map(str, e['loc']))!r}: {e['msg']}".removeprefix("'': ") for e in error.errors()],
        )
        raise
