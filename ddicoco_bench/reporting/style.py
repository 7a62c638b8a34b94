"""One look for all figures, and saving them as the same bytes each time."""

import io
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import matplotlib
import numpy as np
from matplotlib.artist import setp
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from ddicoco_bench.benchmark.factors import CONTRAST, TONE_SCALES
from ddicoco_bench.files.outputs import Kind, signature

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, VERMILION, PURPLE = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7"
INK, GREY = "#222222", "#888888"
_TONE_LOOKS = [(ORANGE, "v", "-"), (GREEN, "D", ":"), (PURPLE, "^", "--")]
# A colour always stands for one group. All else is drawn in ink.
_LOOKS = {
    CONTRAST.levels[0].name: (BLUE, "o", "-"),
    CONTRAST.levels[1].name: (VERMILION, "s", "--"),
    **{
        tone.name: look for scale in TONE_SCALES for tone, look in zip(scale.levels, _TONE_LOOKS, strict=True)
    },
    "benign": (INK, "o", ":"),
}
FIGURE = Kind.signed("figure")
_METADATA = {
    "svg": {"Date": None, "Creator": signature(FIGURE.name)},
    "pdf": {"CreationDate": None, "Creator": signature(FIGURE.name)},
    "png": {"Software": signature(FIGURE.name)},
}


def look_of(name: str) -> tuple[str, str, str]:
    """The colour, marker and dashes of the series with this name."""
    return _LOOKS.get(name, (INK, "o", "-"))


@contextmanager
def figure_style() -> Iterator[None]:
    """Draw inside this, as a block or a decorator."""
    with matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(
            {
                "font.size": 9,
                "axes.spines.top": False,
                "axes.spines.right": False,
                "axes.titlesize": 10,
                "legend.frameon": False,
                "pdf.fonttype": 42,
                "svg.fonttype": "none",
                "svg.hashsalt": "ddicoco-bench",
                "text.parse_math": False,  # Users' text stays text.
            }
        )
        yield


@figure_style()
def figure_bytes(figure: Figure, ending: str) -> bytes:
    """The figure as `svg`, `pdf` or `png`. Nothing may be added to it afterwards."""
    # While it has a layout engine, each save lays the figure out again and draws it twice.
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)
    buffer = io.BytesIO()
    figure.savefig(buffer, format=ending, metadata=_METADATA[ending], dpi=150)
    return buffer.getvalue()


def violins(axes: Axes, samples: Mapping[str, ArrayLike], colour: str) -> None:
    """One violin a sample, with its median and quartiles."""
    arrays = [np.asarray(sample, float) for sample in samples.values()]
    bodies = axes.violinplot(arrays, range(len(arrays)), showextrema=False, widths=0.8)["bodies"]
    setp(bodies, facecolor=colour, alpha=0.55)
    low, median, high = np.transpose([np.quantile(array, [0.25, 0.5, 0.75]) for array in arrays])
    axes.errorbar(range(len(arrays)), median, [median - low, high - median], fmt="o", color=INK, markersize=4)
    axes.set_xticks(range(len(arrays)), list(samples))
