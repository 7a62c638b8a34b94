"""Results as users hold them: the statistics, with their verdict, text and JSON."""

from ddicoco_bench.reporting.comparison import comparison_text, comparison_verdict
from ddicoco_bench.reporting.serialising import Serialisable
from ddicoco_bench.reporting.tables import result_tables
from ddicoco_bench.reporting.terminal import bullets, table_text, wrap
from ddicoco_bench.reporting.verdict import write_verdict
from ddicoco_bench.reporting.wording import heading, sources_text
from ddicoco_bench.scoring.comparison import Differences
from ddicoco_bench.scoring.result import Grades


class Result(Grades, Serialisable):
    """What `score` returns."""

    @property
    def verdict(self) -> list[str]:
        return write_verdict(self)

    def __str__(self) -> str:
        tables = map(table_text, result_tables(self, whole=False).values())
        opening = f"{wrap(heading(self))}\n{wrap(sources_text(self.sources, self.notes))}"
        return "\n\n".join([opening, bullets(self.verdict), *tables])


class Comparison(Differences, Serialisable):
    """What `compare` returns."""

    @property
    def verdict(self) -> list[str]:
        return comparison_verdict(self)

    def __str__(self) -> str:
        return comparison_text(self)
