"""From factors to the groups and gaps that are reported. Keys are written here, and never parsed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import permutations, product
from typing import Literal

import numpy as np

from ddicoco_bench.benchmark.factors import Factor
from ddicoco_bench.benchmark.grouping import Grouping
from ddicoco_bench.stats.sample import Flags, Members, Rows, at_pooled_mix

ALL = "all"
GapKind = Literal["primary", "equal_mix", "restated", "shift", "within", "interaction", "level"]


def group_key(levels: Mapping[str, str]) -> str:
    return ",".join(f"{factor}={level}" for factor, level in levels.items()) or ALL


def equal_mix_key(key: str) -> str:
    return f"{key}|equal_mix"


def shift_key(factor: str, cause: str) -> str:
    """`cause` is `mix`, or the key of the factor that restates this one."""
    return f"{factor}|{cause}_shift"


@dataclass(frozen=True, eq=False)
class GroupPlan:
    name: str
    levels: dict[str, str]  # By factor: none for all images, and two for a cell.
    members: Members

    @property
    def is_reported(self) -> bool:
        """Reweighted groups serve only gaps."""
        return self.members.weights is None


@dataclass(frozen=True)
class GapPlan:
    """The groups `plus` minus the groups `minus`."""

    name: str
    kind: GapKind
    factor: str  # That which it is listed under.
    plus: tuple[str, ...]
    minus: tuple[str, ...]
    family: str | None = None  # Gaps of one family are Holm-adjusted together.

    @property
    def groups(self) -> tuple[str, ...]:
        return (*self.plus, *self.minus)


def numbered_groups(images: Sequence[Flags]) -> dict[str, GroupPlan]:
    """Groups that belong to no factor."""
    return {str(number): GroupPlan("", {}, Members(own.nonzero()[0])) for number, own in enumerate(images)}


class Plan:
    """The groups and gaps of some groupings.

    `kinds` numbers each image's diagnosis and class, with 0 for unknown. `cross` adds the cells of each
    further factor with the primary ones.
    """

    def __init__(
        self, images: int, groupings: Sequence[Grouping], kinds: Rows | None, *, cross: bool = False
    ) -> None:
        self.groups = {ALL: GroupPlan("All images", {}, Members(np.arange(images)))}
        self.gaps: dict[str, GapPlan] = {}
        self.references: dict[str, str] = {}  # The largest level of each factor that has no gap of its own.
        # The gaps at equal mix of a factor's levels. No other gap shares their groups, and they may be many.
        self.lone_gaps: dict[str, GapPlan] = {}
        self._kinds, self._kind_count = kinds, 0 if kinds is None else int(kinds.max()) + 1
        primary = [grouping for grouping in groupings if grouping.factor.is_primary]
        own = [grouping for grouping in groupings if grouping.factor.gap]

        for grouping in own:
            self._add_groups(grouping)
        for grouping in sorted(own, key=lambda grouping: not grouping.factor.is_primary):
            self._add_own_gap(grouping.factor)
        if len(primary) == 2:
            self._add_primary_cells(*primary)
        for grouping in groupings:
            if not grouping.factor.gap:
                self._add_groups(grouping)
                self._add_gaps_from_largest(grouping.factor)
                for other in primary if cross else ():
                    self._add_cells(grouping, other)
                    self._add_within(other.factor, grouping.factor, (grouping.factor, other.factor))

    @property
    def reported_groups(self) -> dict[str, GroupPlan]:
        return {key: group for key, group in self.groups.items() if group.is_reported}

    @property
    def joint_gaps(self) -> dict[str, GapPlan]:
        return {key: gap for key, gap in self.gaps.items() if key not in self.lone_gaps}

    def groups_of(self, gaps: Iterable[GapPlan]) -> dict[str, GroupPlan]:
        """Ready to be measured."""
        groups = {key: self.groups[key] for gap in gaps for key in gap.groups}
        return {key: replace(group, members=group.members.counted()) for key, group in groups.items()}

    @property
    def main_gaps(self) -> dict[str, GapPlan]:
        """Those between a factor's own groups."""
        return {key: gap for key, gap in self.gaps.items() if gap.kind in ("primary", "level")}

    def level_keys(self, factor: Factor) -> list[str]:
        """The keys of the factor's groups that hold an image."""
        keys = (group_key({factor.key: level.value}) for level in factor.levels)
        return [key for key in keys if key in self.groups]

    def _add_groups(self, grouping: Grouping) -> None:
        factor = grouping.factor
        self._add_parts(grouping.codes, [(level.name, {factor.key: level.value}) for level in factor.levels])

    def _add_cells(self, first: Grouping, second: Grouping) -> None:
        is_known = (first.codes >= 0) & (second.codes >= 0)
        codes = np.where(is_known, first.codes * len(second.factor.levels) + second.codes, -1)
        cells = [
            (f"{one.name}, {two.value}", {first.factor.key: one.value, second.factor.key: two.value})
            for one, two in product(first.factor.levels, second.factor.levels)
        ]
        self._add_parts(codes, cells)

    def _add_parts(self, codes: Rows, parts: Iterable[tuple[str, dict[str, str]]]) -> None:
        """One group for each code from 0, unless it holds no image."""
        for code, (name, levels) in enumerate(parts):
            if (rows := np.flatnonzero(codes == code)).size:
                self.groups[group_key(levels)] = GroupPlan(name, levels, Members(rows))

    def _add_gap(self, key: str, gap: GapPlan) -> bool:
        if is_possible := all(group in self.groups for group in gap.groups):
            self.gaps[key] = gap
        return is_possible

    def _add_own_gap(self, factor: Factor) -> None:
        assert factor.gap
        plus, minus = ((group_key({factor.key: level}),) for level in factor.gap)
        gap = GapPlan(factor.gap_name, "restated", factor.key, plus, minus)
        if factor.is_primary:
            gap = replace(gap, kind="primary", family="primary")
            if self._add_gap(factor.key, gap) and self._add_equal_mix(factor.key, factor.name):
                name = f"{factor.name}: shift by mix"
                self._add_shift(shift_key(factor.key, "mix"), name, equal_mix_key(factor.key), factor.key)
        elif self._add_gap(factor.key, gap) and factor.restates in self.gaps:
            name = f"Shift by {factor.name}"
            self._add_shift(shift_key(factor.restates, factor.key), name, factor.key, factor.restates)

    def _add_equal_mix(self, key: str, name: str) -> bool:
        if self._kinds is None:
            return False
        gap = self.gaps[key]
        first, second = (self.groups[group] for group in gap.groups)
        mixed = at_pooled_mix(first.members.rows, second.members.rows, self._kinds, self._kind_count)
        plus, minus = (f"{group}|mix of {key}" for group in gap.groups)
        for mixed_key, group, members in zip((plus, minus), (first, second), mixed, strict=True):
            self.groups[mixed_key] = GroupPlan(f"{group.name}, shared diagnoses", group.levels, members)
        mixed_gap = GapPlan(f"{name}, equal diagnoses", "equal_mix", gap.factor, (plus,), (minus,))
        return self._add_gap(equal_mix_key(key), mixed_gap)

    def _add_shift(self, key: str, name: str, changed_key: str, plain_key: str) -> None:
        changed, plain = self.gaps[changed_key], self.gaps[plain_key]
        plus, minus = (*changed.plus, *plain.minus), (*changed.minus, *plain.plus)
        self._add_gap(key, GapPlan(name, "shift", plain.factor, plus, minus))

    def _add_primary_cells(self, first: Grouping, second: Grouping) -> None:
        self._add_cells(first, second)
        one, two = first.factor, second.factor
        for factor, within in permutations((one, two)):
            self._add_within(factor, within, (one, two))
        assert two.gap
        ends = [self.gaps.get(f"{one.key}|{two.key}={level}") for level in two.gap]
        if ends[0] and ends[1]:
            plus, minus = (*ends[0].plus, *ends[1].minus), (*ends[0].minus, *ends[1].plus)
            self._add_gap("interaction", GapPlan("Interaction", "interaction", one.key, plus, minus))

    def _add_within(self, factor: Factor, within: Factor, key_order: tuple[Factor, Factor]) -> None:
        """A primary factor's gap within each level of another."""
        assert factor.gap
        for level in within.levels:
            cells = ({within.key: level.value, factor.key: end} for end in factor.gap)
            plus, minus = ((group_key({f.key: cell[f.key] for f in key_order}),) for cell in cells)
            gap = GapPlan(f"{factor.name} within {level.value}", "within", factor.key, plus, minus)
            if not within.is_primary:
                gap = replace(gap, factor=within.key, family=f"within {within.key}")
            self._add_gap(f"{factor.key}|{within.key}={level.value}", gap)

    def _add_gaps_from_largest(self, factor: Factor) -> None:
        if not (keys := self.level_keys(factor)):
            return
        largest = self.references[factor.key] = max(keys, key=lambda key: len(self.groups[key].members.rows))
        for key in keys:
            if key != largest:
                level, reference = (self.groups[group].levels[factor.key] for group in (key, largest))
                family = f"levels of {factor.key}"
                gap = GapPlan(f"{level} vs {reference}", "level", factor.key, (key,), (largest,), family)
                self._add_gap(key, gap)
                if self._add_equal_mix(key, level):
                    self.lone_gaps[equal_mix_key(key)] = self.gaps[equal_mix_key(key)]
