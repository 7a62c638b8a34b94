"""Redraw the card's figure from the workbook: `python dataset_card/draw_figure.py`."""

from pathlib import Path

from matplotlib.figure import Figure

from ddicoco_bench import load_benchmark
from ddicoco_bench.benchmark.factors import SKIN_TONES
from ddicoco_bench.benchmark.table import SKIN_COLOUR
from ddicoco_bench.reporting.style import BLUE, GREEN, VERMILION, figure_bytes, figure_style, violins

if __name__ == "__main__":
    table = load_benchmark().table
    with figure_style():
        figure = Figure(figsize=(7, 2.8), layout="constrained")
        channels = {"Red": VERMILION, "Green": GREEN, "Blue": BLUE}
        for axes, column, name in zip(figure.subplots(1, 3, sharey=True), SKIN_COLOUR, channels, strict=True):
            violins(
                axes, {tone: table[column][table["skin_tone"] == tone] for tone in SKIN_TONES}, channels[name]
            )
            axes.set(title=name, xlabel="Fitzpatrick skin type", ylim=(0, 255))
        figure.axes[0].set_ylabel("Sampled skin colour")
    Path(__file__).with_name("skin_colour.png").write_bytes(figure_bytes(figure, "png"))
