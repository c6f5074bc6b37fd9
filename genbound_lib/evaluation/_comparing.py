"""Two models on the same examples."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from scipy import special

from .. import _checks
from .._checks import Floats
from .._output import for_printing
from . import _intervals, _losses, _showing

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class Comparison:
    """How far apart two models' risks are. A negative difference favours the first.

    Attributes:
        difference: The first model's test error less the second's.
        low: The lower end of the interval for the difference of their risks.
        high: The upper end.
        p_value: Two-sided, for the hypothesis that the risks are equal, and multiplied by
            ``choices``. It is below δ just when the interval leaves out zero.
        first_error: The first model's test error.
        second_error: The second's.
        first_worse: The examples on which the first has the larger loss.
        second_worse: Those on which the second has.
        n: The number of examples.
        groups: The number of groups, or None if each example stands alone.
        delta: The probability that the interval misses.
        approximate: Whether the interval is Fay and Lumbard's, whose coverage has been computed in
            many cases and not proved. The p-value is valid either way.
        choices: The number of comparisons from which this one was picked.
        notes: What was unusual in the data.
    """

    difference: float
    low: float
    high: float
    p_value: float
    first_error: float
    second_error: float
    first_worse: int
    second_worse: int
    n: int
    groups: int | None
    delta: float
    approximate: bool
    choices: int
    notes: tuple[str, ...]

    def plot(self) -> "Figure":
        """The interval, beside zero."""
        rows = [("first − second", self.difference, self.low, self.high)]
        return _showing.intervals(rows, "difference in error", ("no difference", 0))

    @for_printing
    def __str__(self) -> str:
        verdict = "This test set cannot tell which model is better"
        if not self.low <= 0 <= self.high:
            verdict = f"The {'first' if self.high < 0 else 'second'} model is better"
        p_value = f"p = {self.p_value:.2g}" if self.p_value > 1e-300 else "p < 1e-300"
        level = "about " * self.approximate + _showing.percent(1 - self.delta)
        summary = _showing.paragraph(
            f"{verdict} ({p_value}).",
            f"On {_showing.sample(self.n, self.groups)} their errors are {self.first_error:.4g} "
            f"and {self.second_error:.4g}.",
            f"The first does worse on {self.first_worse:,}, and the second on "
            f"{self.second_worse:,}.",
            f"With {level} confidence, the first's risk less the second's is between "
            f"{self.low:.4g} and {self.high:.4g}.",
        )
        caveat = _showing.assumptions(self.groups, self.choices)
        unproved = (
            "The test is exact, but the interval's coverage is not proved." * self.approximate
        )
        return f"{summary}\n\n{_showing.paragraph(*self.notes, unproved, caveat)}"

    __repr__ = __str__


def compare(
    y: Any,
    first: Any,
    second: Any,
    *,
    delta: float = 0.05,
    groups: Any = None,
    choices: int = 1,
    classes: Any = None,
    loss: str = "0-1",
    limit: float | None = None,
) -> Comparison:
    """Whether one model is better than another, from their answers on the same examples.

    For classifiers on independent examples this is McNemar's exact test, with Fay and Lumbard's
    interval, whose coverage has been computed and not proved. With groups, or for regression, both
    come from betting, which needs more data.

    Source: McNemar (1947); Fay and Lumbard (2021); Theorem 20.2 and Theorem 20.4.

    Args:
        y: The true labels or numbers, as in :func:`evaluate`.
        first: One model's answers.
        second: The other's.
        delta: The probability that the interval may miss, strictly between 0 and 1.
        groups: For each row, its source, as in :func:`evaluate`.
        choices: How many comparisons you might have reported. For the best of J models against a
            fixed baseline, pass J. For the best against another of the J, pass J(J − 1)/2.
        classes: The labels in the order of the columns of scores, as in :func:`evaluate`.
        loss: "0-1" for classifiers, and "absolute" or "squared" for regression.
        limit: For regression, the most that one example can cost, chosen in advance.

    >>> y = [0, 1] * 50
    >>> found = compare(y, [1, 0] * 4 + y[8:], y)
    >>> found.difference, found.p_value, round(found.low, 3)
    (0.08, 0.0078125, 0.016)
    """
    delta, choices = _checks.delta(delta), _checks.whole("choices", choices)
    found = _losses.measure(y, {"first": first, "second": second}, groups, classes, loss, limit)
    differences = found.of["first"] - found.of["second"]
    first_worse, second_worse = int((differences > 0).sum()), int((differences < 0).sum())
    n, share = len(differences), delta / choices
    counted = found.groups is None and loss == "0-1"
    if counted:
        low, high, p_value = _by_counting(first_worse, second_worse, n, share)
    else:
        low, high, p_value = _by_betting(*found.by_group(differences), share)
    return Comparison(
        difference=found.limit * float(differences.mean()),
        low=found.limit * low,
        high=found.limit * high,
        p_value=min(1.0, choices * p_value),
        first_error=found.limit * float(found.of["first"].mean()),
        second_error=found.limit * float(found.of["second"].mean()),
        first_worse=first_worse,
        second_worse=second_worse,
        n=n,
        groups=found.group_count,
        delta=delta,
        approximate=counted,
        choices=choices,
        notes=tuple(found.notes),
    )


def _by_counting(first: int, second: int, n: int, delta: float) -> tuple[float, float, float]:
    fewer, more = sorted((first, second))
    tail = float(special.betainc(more, fewer + 1, 0.5)) if more else 1.0  # of a fair coin's heads
    low = _intervals.least_difference(first, second, n, delta / 2)
    high = -_intervals.least_difference(second, first, n, delta / 2)
    return low, high, 2 * tail


def _by_betting(differences: Floats, sizes: Floats, delta: float) -> tuple[float, float, float]:
    """A difference lies in [−1, 1], and is moved to [0, 1]. There, no difference is one half."""
    up, down = (_intervals.Bets((1 + sign * differences) / 2, sizes) for sign in (1, -1))
    low, high = 2 * up.least_mean(delta / 2) - 1, 1 - 2 * down.least_mean(delta / 2)
    return low, high, 2 * math.exp(-max(0, up.log_wealth(0.5), down.log_wealth(0.5)))
