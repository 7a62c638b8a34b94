"""AUCs with intervals for 14 groups, beside pROC, pauc, confidenceinterval and fairlearn; then `score` whole.

Needs `pip install pauc confidenceinterval fairlearn`, R with pROC, and the DDI-CoCo workbook.
"""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import confidenceinterval
import numpy as np
import pandas as pd
import pauc
from fairlearn.metrics import MetricFrame
from measuring import COMMAND, draw_table, race, run_process
from sklearn.metrics import roc_auc_score

from ddicoco_bench import load_benchmark
from ddicoco_bench.benchmark.grouping import groupings_of
from ddicoco_bench.benchmark.table import Benchmark
from ddicoco_bench.scoring.plan import Plan
from ddicoco_bench.stats.auc import Aucs, Ranking, auc_group
from ddicoco_bench.stats.intervals import limits
from ddicoco_bench.stats.sample import Members, Sample

PROC = """
suppressMessages(library(pROC)); a <- commandArgs(TRUE); d <- read.csv(a[1])
groups <- lapply(d[-(1:2)], as.logical)
one <- function(g) ci.auc(roc(d$label[g], d$score[g], levels=c(0, 1), direction="<"), method="delong")
run <- function() { start <- Sys.time(); lapply(groups, one); as.numeric(Sys.time() - start, units="secs") }
cat(median(replicate(as.integer(a[2]), run())))
"""


def race_peers(table, clusters, rounds, scratch):
    groups = Plan(len(table), groupings_of(Benchmark("drawn", table)), None).groups.values()
    members = np.array([np.isin(np.arange(len(table)), group.members.rows) for group in groups])
    labels, scores = table["label"].to_numpy(), table["score"].to_numpy()

    def ours():
        sample = Sample(labels == 1, clusters)
        aucs = Aucs([auc_group(sample, Members(member.nonzero()[0])) for member in members])
        return limits(aucs.estimate([Ranking(scores, sample.labels)]))

    assert len(members) == 14
    assert np.allclose(
        ours().value, [roc_auc_score(labels[m], scores[m]) for m in members], atol=1e-9, rtol=0
    )
    contenders = {
        "ours": ours,
        "confidenceinterval": lambda: [
            confidenceinterval.roc_auc_score(labels[m], scores[m]) for m in members
        ],
    }
    if len(table) < 20_000:  # pauc builds a matrix of all pairs.
        contenders["pauc"] = lambda: [
            pauc.ci_auc(pauc.ROC(labels[m], scores[m], direction="<")) for m in members
        ]
    # Each runs back to back, as pROC does in its own process.
    times = {name: race({name: run}, rounds)[name] for name, run in contenders.items()}
    file = scratch / "groups.csv"
    pd.DataFrame({"label": labels, "score": scores, **dict(enumerate(members * 1))}).to_csv(file, index=False)
    times["pROC"] = float(subprocess.check_output(["Rscript", "-e", PROC, file, str(rounds)]))
    fastest = min(seconds for name, seconds in times.items() if name != "ours")
    print(
        f"{len(table):,} rows:",
        ", ".join(f"{name} {seconds * 1e3:.2f} ms" for name, seconds in times.items()),
    )
    print(f"  {fastest / times['ours']:.1f} times the fastest peer")


def time_fairlearn(table):
    """Only the contrast-by-tone cells, and 100 resamples where a 95% interval wants 1,000."""
    columns = {"y_true": table["label"], "y_pred": table["score"]}
    cells = table[["contrast_group", "skin_tone"]].replace("", "low")
    options = {"sensitive_features": cells, "n_boot": 100, "ci_quantiles": [0.025, 0.975], "random_state": 0}
    seconds = race({"": lambda: MetricFrame(metrics=roc_auc_score, **columns, **options)}, 1)[""]
    print(f"  fairlearn, six cells and 100 resamples: {seconds * 1e3:.0f} ms")


def time_processes(table, scratch):
    table[["image_id", "score"]].to_csv(file := scratch / "ddi.csv", index=False)
    commands = [[*COMMAND, "score", file], [sys.executable, "-c", "import sklearn.metrics"]]
    ours, theirs = zip(*([run_process(command) for command in commands] for _ in range(15)), strict=True)
    seconds, reference = (statistics.median(s for s, _ in runs) for runs in (ours, theirs))
    print(f"score: {seconds:.2f} s, {ours[0][1]:.0f} MB; import sklearn.metrics: {reference:.2f} s")
    print(f"  {seconds / reference:.2f} of its time")


if __name__ == "__main__":
    ddi = load_benchmark().table.sort_values("cluster")
    ddi = ddi.assign(score=np.random.default_rng(0).normal(ddi["label"]))
    with tempfile.TemporaryDirectory() as scratch:
        race_peers(ddi, ddi["cluster"].to_numpy(), 200, Path(scratch))
        time_fairlearn(ddi)
        race_peers(draw_table(1_000_000), np.arange(1_000_000), 5, Path(scratch))
        time_processes(ddi, Path(scratch))
