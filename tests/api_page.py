"""Writes docs/api.md from the docstrings."""

import inspect
import re
from typing import get_args

from real_data import ROOT

import ddicoco_bench

NAMES = (
    "score", "Result", "Result.groups_frame", "Result.gaps_frame", "Result.images_frame",
    "Result.mistakes_frame", "Result.metrics", "draw_mistakes",
    "table", "ModelTable", "compare", "Comparison", "write_report", "load_benchmark", "measure_contrast",
    "agreement", "predict", "intervene", "prepare", "load",
)  # fmt: skip
OPENING = """<!-- Written by tests/api_page.py from the docstrings. -->
# Python API

Every name here is in `ddicoco_bench`, and is typed. Bad input raises `ddicoco_bench.InputError`. The examples
use pandas as `pd`, and the folder that `ddicoco-bench demo` writes.
[The notebook](example.ipynb) is a longer example.
"""


def documented():
    items = {}
    for name in NAMES:
        owner, _, member = name.rpartition(".")
        items[name] = getattr(items[owner] if owner else ddicoco_bench, member)
    return items


def keywords_of(parameter):
    if parameter.kind is parameter.VAR_KEYWORD:
        return [name for typed_dict in get_args(parameter.annotation) for name in typed_dict.__annotations__]
    return [parameter.name] if parameter.kind is parameter.KEYWORD_ONLY else []


def api_page():
    parts = [OPENING]
    for name, item in documented().items():
        parameters = [] if inspect.isclass(item) else inspect.signature(item).parameters.values()
        positional = ", ".join(
            p.name for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD and p.name != "self"
        )
        keywords = ", ".join(f"`{keyword}`" for p in parameters for keyword in keywords_of(p))
        text = re.sub(r"(?ms)^>>> .*", "```pycon\n\\g<0>\n```", inspect.getdoc(item))
        title = name if inspect.isclass(item) else f"{name}({positional})"
        parts.append(f"## `{title}`\n\n{text}\n")
        parts += [f"Keywords: {keywords}.\n"] if keywords else []
    return "\n".join(parts)


if __name__ == "__main__":
    (ROOT / "docs" / "api.md").write_text(api_page())
