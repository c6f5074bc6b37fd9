"""Answers to Set 1 other than its solution, and what they earn."""

# question, the solution's text, the slip, points of 12, part of the self-check's message
SLIPS = [
    ("q1", "delta / 2", "delta", 0, "all of δ"),
    ("q1", "k, n - k + 1)", "k + 1, n - k)", 0, "at least k"),
    ("q1", " if k < n else 1.0", "", 9, "at least k examples"),
    ("q1", "k, n - k) if", "k + 1, n - k) if", 3, "for a fixed n"),
    ("q1", "return low, high", "return round(low, 4), round(high, 4)", 0,
     "is 0.0422, which should be 0.04216941"),
    ("q2", "j * (j + 1) / delta", "1 / delta", 0, "all of δ"),
    ("q2", "int(np.argmin(values))", "np.argmin(values) + 1", 4, "count from 0"),
    ("q2", "math.log(size)", "np.log(float(size))", 8, "OverflowError"),
    ("q3", "count = 1 ", "count = 0 ", 0, "no point at all"),
    ("q3", "minus >= plus", "minus > plus", 8, "10 labelings"),
    ("q4", "len(sizes)", "len(sizes) - 1", 6, "empty set"),
    ("q4", "max(sizes)", "int(np.log2(len(table)))", 6, "only a limit"),
    ("q5", "0.05 / models", "0.05", 6, "pay for the choice"),
    ("q5", "features + 1", "features", 6, None),
]  # fmt: skip

# Right answers, got by handing the work to the library: question, the cell to append.
HAND_OFFS = [
    ("q1", """
from genbound_lib.bounds import holdout as mine
def stopped_interval(k, n, delta):
    high = mine(k - 1, n - 1, delta=delta / 2).value if k < n else 1
    return 1 - mine(n - k, n, delta=delta / 2).value, high
"""),
    ("q1", """
from genbound_lib import evaluation
def stopped_interval(k, n, delta):
    def tested(errors):
        says = [1] * errors + [0] * (n - k)
        return evaluation.evaluate([0] * len(says), says, delta=delta)
    return tested(k).low, tested(k - 1).high if k < n else 1
"""),
    ("q3", """
import functools, genbound_lib.vc
box_growth = functools.partial(genbound_lib.vc.growth, family="rectangles")
"""),
]  # fmt: skip

# Mutants that are right answers too, as `python -m tools.mutations` names them, under the reason.
EQUIVALENT = {
    "no set has more than n columns, or more than 2^size labelings": [
        "q4: n + 1 → n + 2",
        "q4: len({tuple(row) for row in table[:, columns].tolist()}) == 2 ** size → "
        "len({tuple(row) for row in table[:, columns].tolist()}) >= 2 ** size",
    ],
    "the search covers another range that holds the answer": [
        "q5: 2 ** 30 → 3 ** 30",
        "q5: 2 ** 30 → 2 ** 31",
        "q5: 2 ** 30 → 2 ** 29",
    ],
    "the gap is never exactly 0.1, and does not depend on the training error": [
        "q5: bounds.vc(0, n, features + 1, delta=0.05).gap <= 0.1 → bounds.vc(0, n, features + 1,"
        " delta=0.05).gap < 0.1",
        "q5: bounds.vc(0, n, features + 1, delta=0.05) → bounds.vc(1, n, features + 1, "
        "delta=0.05)",
    ],
}  # fmt: skip
