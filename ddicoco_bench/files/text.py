"""The one dtype for text in tables."""

import numpy as np
import pandas as pd
import pyarrow
from numpy.typing import NDArray
from pandas.api.extensions import ExtensionArray
from pyarrow import compute

# pandas' `str`, with its storage stated: held by Arrow, with NaN for a missing value.
TEXT = pd.StringDtype("pyarrow", na_value=np.nan)


def from_arrow(text: pyarrow.Array | pyarrow.ChunkedArray) -> ExtensionArray:
    """`pd.array` would make a Python string of every cell on the way."""
    return TEXT.__from_arrow__(text)  # type: ignore[attr-defined]


def to_arrow(cells: pd.Series) -> pyarrow.ChunkedArray:
    text = cells if cells.dtype == TEXT else cells.astype(TEXT)
    return text.array.__arrow_array__()  # type: ignore[union-attr]


def positions_in(names: pd.Series, known: pd.Series) -> NDArray[np.intp]:
    """The first place of each name among the known ones, or -1."""
    return np.array(compute.index_in(to_arrow(names), to_arrow(known)).fill_null(-1), np.intp)


def as_lines(cells: pd.Series) -> bytes:
    column = to_arrow(cells).fill_null("").combine_chunks()
    whole = pyarrow.LargeListArray.from_arrays([0, len(column)], column)
    return compute.binary_join(whole, pyarrow.scalar("\n", column.type))[0].as_buffer().to_pybytes()
