"""Figures that know how far to trust them: each has a 95% interval for the luck of its sample."""

import math
from collections.abc import Iterable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import binomtest, t


class Estimate(float):
    """It serves wherever a float does, and tables show its interval too."""

    interval: tuple[float, float] | None = None

    @classmethod
    def of(cls, value: float, interval: tuple[float, float] | None) -> Self:
        estimate = cls(value)
        estimate.interval = interval
        return estimate

    def exp(self) -> Self:
        ends = self.interval and (math.exp(self.interval[0]), math.exp(self.interval[1]))
        return self.of(math.exp(self), ends)


def proportion(hits: int, total: int) -> Estimate:
    """By Wilson's interval, which holds near 0 and 1 too."""
    low, high = binomtest(hits, total).proportion_ci(method="wilson")
    return Estimate.of(hits / total, (float(low), float(high)))


def share(flags: Iterable[object]) -> Estimate:
    found = list(map(bool, flags))
    return proportion(sum(found), len(found))


def mean(totals: ArrayLike, sizes: ArrayLike = 1) -> Estimate:
    """For each review, a total over `sizes` items, such as its tokens. Those of one review are
    alike, so it is the reviews that count as the sample."""
    sums, counts = np.broadcast_arrays(np.asarray(totals, float), sizes)
    value = float(sums.sum() / counts.sum())
    if len(sums) < 2:
        return Estimate.of(value, None)
    error = np.std(sums - value * counts, ddof=1) / counts.mean() / len(sums) ** 0.5
    reach = float(t.ppf(0.975, len(sums) - 1) * error)
    return Estimate.of(value, (value - reach, value + reach))
