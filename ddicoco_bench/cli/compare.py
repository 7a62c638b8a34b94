from typing import Any

import click

from ddicoco_bench.cli.options import json_option, scoring_options


@click.command("compare")
@click.argument("a")
@click.argument("b")
@json_option
@scoring_options
def command(a: str, b: str, as_json: bool, **options: Any) -> None:
    """Test whether two models differ, in AUC and in their gaps.

    A and B are each a predictions file or a folder of runs. Differences are A minus B.
    """
    from ddicoco_bench.api import compare

    comparison = compare(a, b, **options)
    click.echo(comparison.to_json() if as_json else comparison)
