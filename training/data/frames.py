"""A corpus's rows as the table that training works on.

pandas is imported late, since adding and checking a corpus would spend a second on it for nothing.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from training.data.presets import Preset

if TYPE_CHECKING:
    import pandas as pd


def as_frame(reviews: Iterable[dict[str, Any]], preset: Preset) -> pd.DataFrame:
    """With whole scores on the preset's scale, and always an `author` and an `origin`."""
    import numpy as np
    import pandas as pd

    rows = pd.DataFrame(reviews)
    rows = rows.reindex(columns=rows.columns.union(["author", "origin"], sort=False))
    rows["origin"] = [path if isinstance(path, list) else [] for path in rows["origin"]]
    scores, low, high = rows["score"], preset.scale.low, preset.scale.high
    if preset.ranked:
        whole = np.ceil(scores.rank(pct=True) * (high - low + 1)) + low - 1
    else:
        # A half goes towards the middle, so that 2.5 and 3.5 stars are both neutral.
        whole = np.where(scores > (low + high) / 2, np.ceil(scores - 0.5), np.floor(scores + 0.5))
    return rows.assign(score=whole.astype(int))
