"""The one dtype for text in tables."""

import numpy as np
import pandas as pd

# pandas 3's `str`: held by Arrow, with NaN for a missing value. Colab's pandas 2.2 has it under another name.
TEXT = (
    pd.StringDtype("pyarrow_numpy")  # type: ignore[call-overload]
    if pd.__version__.startswith("2.2.")
    else pd.StringDtype("pyarrow", na_value=np.nan)
)
