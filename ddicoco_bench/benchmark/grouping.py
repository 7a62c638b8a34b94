"""A factor with each image's level in it: a standard one, or one made from any column."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ddicoco_bench.benchmark.columns import one_spelling
from ddicoco_bench.benchmark.factors import Factor, Level
from ddicoco_bench.benchmark.table import LESION_COLOUR, SKIN_COLOUR, Benchmark
from ddicoco_bench.colour import Floats, delta_e, luminance
from ddicoco_bench.errors import InputError, some
from ddicoco_bench.files.table import UNKNOWNS, Table, column_key
from ddicoco_bench.files.text import positions_in

MAX_LEVELS = 1_000
MOST_NUMBERS_AS_LEVELS = 10
QUARTILES = (0.25, 0.5, 0.75)
AS_LEVELS = "levels"


@dataclass(frozen=True, eq=False)
class Grouping:
    factor: Factor
    codes: NDArray[np.intp]  # Each image's position in `factor.levels`, or -1 where it is unknown.


def groupings_of(benchmark: Benchmark, by: str | Sequence[str] = ()) -> list[Grouping]:
    """The benchmark's own factors, then each of `by`: `COLUMN`, `COLUMN:CUT,CUT` or `COLUMN:levels`."""
    groupings = [_from_levels(factor, benchmark.table[factor.column]) for factor in benchmark.factors]
    standard = {column_key(name) for factor in benchmark.factors for name in (factor.key, factor.column)}
    for request in dict.fromkeys([by] if isinstance(by, str) else by):
        if column_key(request) in standard:
            continue  # It is reported already.
        if column_key(name := request.partition(":")[0]) in standard:
            raise InputError(
                f"--by {request}: the images are already grouped by {name}, and it cannot be cut again."
            )
        grouping = _requested(_columns(benchmark, request), request)
        if any(other.factor.key == grouping.factor.key for other in groupings):
            raise InputError(f"--by {request}: the images are already grouped by {grouping.factor.key}.")
        groupings.append(grouping)
    return groupings


def grouping_named(benchmark: Benchmark, request: str) -> Grouping:
    """One of the benchmark's own factors, or what `--by` would make of the request."""
    groupings = groupings_of(benchmark, request)
    own = (g for g in groupings if column_key(request) in map(column_key, (g.factor.key, g.factor.column)))
    return next(own, groupings[-1])


def _from_levels(factor: Factor, cells: pd.Series) -> Grouping:
    return Grouping(factor, positions_in(cells, pd.Series([level.value for level in factor.levels])))


def _columns(benchmark: Benchmark, request: str) -> Table:
    """All that can be grouped by. Of two columns with one name, the manifest's own is kept."""
    columns = dict(benchmark.table.drop(columns="cluster").items())
    if LESION_COLOUR[0] in columns:
        lesion, skin = (benchmark.table[names].to_numpy(float) for names in (LESION_COLOUR, SKIN_COLOUR))
        lighter_by = luminance(lesion) - luminance(skin)
        columns["polarity"] = pd.Series(
            np.select([lighter_by > 0, lighter_by < 0], ["lighter", "darker"], "")
        )
        columns["delta_e"] = pd.Series(delta_e(lesion, skin).round(2))
    elif column_key(request) in ("polarity", "deltae") and request not in benchmark.other_columns:
        raise InputError(
            f"--by {request} needs each image's colours, and {benchmark.name} has none. "
            "`ddicoco-bench contrast` measures them."
        )
    own = set(map(column_key, benchmark.other_columns.columns))
    rest = pd.DataFrame({name: cells for name, cells in columns.items() if column_key(name) not in own})
    return Table(benchmark.name, pd.concat([benchmark.other_columns, rest], axis=1))


def _requested(columns: Table, request: str) -> Grouping:
    name, _, banding = (request, "", "") if request in columns.cells else request.partition(":")
    column = columns.require(name, advice="--by takes one of those, once for each.")
    cells = columns.text(column)
    numbers = columns.numbers(column)
    is_number = np.isfinite(numbers)
    is_known = ~cells.str.lower().isin(UNKNOWNS).to_numpy()
    distinct = np.unique(numbers[is_number])
    # Data sets write -1 for an unknown age or grade.
    if len(distinct) > 3 and distinct[0] == -1 and distinct[1] >= 0:
        is_known &= numbers != -1
        distinct = distinct[1:]

    if banding == AS_LEVELS or (not banding and len(distinct) <= MOST_NUMBERS_AS_LEVELS):
        return _as_levels(column, cells.where(is_known, ""), numbers)
    if (is_word := is_known & ~is_number & (cells.str.lower() != "none").to_numpy()).any():
        raise InputError(
            f"--by {request}: {column} holds words among its numbers, such as {cells[is_word].iloc[0]!r}. "
            f"Mend them, or take each value as a group with --by {column}:{AS_LEVELS}."
        )
    return _as_bands(column, np.where(is_known & is_number, numbers, np.nan), _cuts(request, banding))


def _as_levels(column: str, cells: pd.Series, numbers: Floats) -> Grouping:
    # `3` and `3.0` are one level, as are `Male` and `MALE`. The codes `172.1` and `172.10` are two.
    whole = np.where(numbers == numbers.round(), numbers, np.nan)
    cells = one_spelling(cells.groupby(whole).transform("first").fillna(cells) if len(cells) else cells)
    found = pd.DataFrame({"number": numbers, "text": cells})[cells != ""].drop_duplicates("text")
    if found.empty:
        raise InputError(f"--by {column}: that column is empty, or unknown for every image.")
    if len(found) > MAX_LEVELS:
        raise InputError(f"--by {column} would give {len(found):,} groups; the limit is {MAX_LEVELS:,}.")
    values = found.sort_values(["number", "text"])["text"].tolist()
    return _from_levels(_factor(column, values), cells)


def _as_bands(column: str, numbers: Floats, given: list[float]) -> Grouping:
    """Each band holds its lower limit, and not its upper."""
    known = numbers[~np.isnan(numbers)]
    quartiles = np.unique(np.quantile(known, QUARTILES, method="higher")) if len(known) else known
    cuts = given or quartiles[quartiles > known.min(initial=np.inf)].tolist()
    if not cuts:
        raise InputError(f"Nearly all of {column} is one value. Give the cuts, as in --by {column}:1,5.")
    words = [np.format_float_positional(cut, trim="-") for cut in cuts]
    between = [f"{low} to <{high}" for low, high in pairwise(words)]
    factor = _factor(
        column,
        [f"<{words[0]}", *between, f"{words[-1]}+"],
        f"cut at {some(words)}" + ("" if given else ", its quartiles"),
    )
    return Grouping(factor, np.where(np.isnan(numbers), -1, np.searchsorted(cuts, numbers, "right")))


def _cuts(request: str, banding: str) -> list[float]:
    try:
        cuts = sorted({float(cut) for cut in banding.split(",")}) if banding else []
    except ValueError:
        cuts = [np.nan]
    if not np.isfinite(cuts).all() or len(cuts) >= MAX_LEVELS:
        raise InputError(
            f"--by {request}: after the colon, give cuts such as 40,60, or the word {AS_LEVELS}."
        )
    return cuts


def _factor(column: str, values: list[str], banding: str | None = None) -> Factor:
    levels = tuple(Level(value, f"{column}: {value}", f"images with {column} {value}") for value in values)
    return Factor(column, column, column, levels, banding=banding)
