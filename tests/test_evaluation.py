"""``evaluate`` and ``compare``: against scipy and statsmodels, and by their coverage."""

import itertools

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import torch
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.proportion import proportion_confint

from genbound_lib.evaluation import _intervals, compare, evaluate, examples_needed


def with_errors(errors, n):
    y = np.arange(n) % 2
    return y, np.where(np.arange(n) < errors, 1 - y, y)


def paired(only_first, only_second, n, both=0):
    y, rest = np.arange(n) % 2, n - only_first - only_second - both
    first, second = np.repeat(
        [[1, 0, 1, 0], [0, 1, 1, 0]], [only_first, only_second, both, rest], 1
    )
    return y, y ^ first, y ^ second


@pytest.mark.parametrize(("errors", "n"), [(0, 1), (0, 50), (3, 50), (50, 50), (1234, 100_000)])
@pytest.mark.parametrize("delta", [0.05, 1e-4])
def test_the_interval_is_the_exact_one(errors, n, delta):
    found = evaluate(*with_errors(errors, n), delta=delta)
    ends = pytest.approx((found.low, found.high), abs=1e-9)
    assert tuple(stats.binomtest(errors, n).proportion_ci(1 - delta)) == ends
    assert proportion_confint(errors, n, delta, "beta") == ends
    assert found.error == errors / n


def test_the_classes_share_delta_and_the_majority_is_given():
    found = evaluate(list("aaaaaaabbc"), list("aaaaaabbac"))
    assert found.majority_error == pytest.approx(0.3)
    for label, (errors, n) in {"a": (1, 7), "b": (1, 2), "c": (0, 1)}.items():
        row = found.per_class[label]
        assert (row.n, row.error) == (n, errors / n)
        assert (row.low, row.high) == pytest.approx(proportion_confint(errors, n, 0.05 / 3, "beta"))
    assert found.to_frame().loc["b", "error"] == 0.5


def test_choices_divide_delta():
    picked, plain = (
        evaluate(*with_errors(9, 200), **options) for options in ({"choices": 10}, {"delta": 0.005})
    )
    assert (picked.low, picked.high, picked.per_class) == (plain.low, plain.high, plain.per_class)
    picked, plain = (
        compare(*paired(20, 5, 200), **options) for options in ({"choices": 10}, {"delta": 0.005})
    )
    assert (picked.low, picked.high, picked.p_value) == (plain.low, plain.high, 10 * plain.p_value)


@pytest.mark.parametrize(("precision", "error"), [(0.01, 0.5), (0.02, 0.1), (0.01, 0), (0.03, 1)])
def test_the_examples_needed_are_enough_and_not_many_more(precision, error):
    def reach(n):
        found = evaluate(*with_errors(round(error * n), n))
        return max(found.high - found.error, found.error - found.low)

    n = examples_needed(precision, error=error)
    assert reach(n) < 1.005 * precision and reach(round(0.97 * n)) > precision


@pytest.mark.parametrize("counts", [(0, 0), (1, 0), (6, 0), (5, 5), (3, 12), (400, 480)])
def test_the_p_value_is_mcnemars_and_agrees_with_the_interval(counts):
    found = compare(*paired(*counts, 2000, both=7))
    assert found.p_value == pytest.approx(mcnemar([[7, counts[0]], [counts[1], 1]]).pvalue)
    assert found.difference == pytest.approx((counts[0] - counts[1]) / 2000)
    assert found.low < found.difference < found.high
    assert (found.p_value < 0.05) == (not found.low <= 0 <= found.high)
    swapped = compare(*paired(*counts[::-1], 2000))
    assert (swapped.low, swapped.high) == pytest.approx((-found.high, -found.low))


@pytest.mark.parametrize(("b", "c", "n"), [(9, 1, 40), (2, 7, 30), (12, 8, 20), (3000, 0, 10**5)])
def test_the_melded_limit_is_the_quantile_of_its_definition(b, c, n):
    rng, size = np.random.default_rng(0), 400_000
    sign = 2 * rng.beta(b, c + 1, size) - 1
    low = rng.beta(b + c, n - b - c + 1, size)
    high = rng.beta(b + c + 1, n - b - c, size) if b + c < n else 1
    below = sign * np.where(sign > 0, low, high) <= _intervals.least_difference(b, c, n, 0.025)
    assert below.mean() == pytest.approx(0.025, abs=0.001)


@pytest.mark.parametrize("n", [3, 10, 25])
def test_each_tail_of_the_paired_interval_has_its_exact_coverage(n):
    """Summed over every outcome, at 2,000 pairs of chances, many of them small."""
    outcomes = np.array([(b, c, n - b - c) for b in range(n + 1) for c in range(n + 1 - b)])
    lows = np.array([_intervals.least_difference(b, c, n, 0.025) for b, c, _ in outcomes])
    chances = np.random.default_rng(0).dirichlet([0.4, 0.4, 0.8], 2000)
    misses = [stats.multinomial.pmf(outcomes, n, p) @ (lows > p[0] - p[1]) for p in chances]
    assert 0.02 < max(misses) <= 0.025 + 1e-6


def test_a_large_paired_interval_is_about_the_normal_one():
    found = compare(*paired(3000, 2000, 100_000))
    assert found.high - found.low == pytest.approx(2 * 1.96 * (0.0499 / 100_000) ** 0.5, rel=0.02)


@pytest.mark.parametrize("chances", [(0.1, 0.1, 0.1), (0.02, 0.9, 0.3), (0.5, 0.5, 0.5)])
def test_the_expected_wealth_is_at_most_one_at_the_true_mean(chances):
    """Exactly, with unequal weights and unequal means. So Markov's inequality applies."""
    chances, weights = np.tile(chances, 2), np.array([1.0, 5, 2, 3, 1, 9])
    mean, expected = np.average(chances, weights=weights), 0
    for values in map(np.array, itertools.product([0.0, 1], repeat=6)):
        wealth = np.exp(_intervals.Bets(values, weights).log_wealth(mean))
        expected += wealth * np.prod(np.where(values, chances, 1 - chances))
    assert 0.7 < expected <= 1 + 1e-12


def test_sharing_values_between_knots_only_widens_the_interval_a_little(monkeypatch):
    rng = np.random.default_rng(0)
    values, weights = rng.beta(0.5, 20, 5000), rng.integers(1, 5, 5000).astype(float)
    low, high = _intervals.by_betting(values, weights, 0.05)
    monkeypatch.setattr(_intervals, "_KNOTS", 10**6)
    whole_low, whole_high = _intervals.by_betting(values, weights, 0.05)
    assert low < whole_low < whole_high < high and high - low < 1.01 * (whole_high - whole_low)


def test_with_groups_it_covers_where_the_plain_interval_does_not():
    """Large groups are the harder ones, so the mean of the groups' means would be too low."""
    rng, sizes = np.random.default_rng(0), np.tile([2, 10, 40], 20)
    hard, groups = np.tile([0.05, 0.1, 0.3], 20), np.repeat(np.arange(60), sizes)
    risk, y = np.average(hard, weights=sizes), np.arange(len(groups)) % 2
    covered = []
    for _ in range(200):
        predicted = y ^ (rng.random(60) < hard)[groups]
        grouped, plain = evaluate(y, predicted, groups=groups), evaluate(y, predicted)
        pair = compare(y, predicted, y, groups=groups)
        assert grouped.error == plain.error == pair.difference and grouped.groups == 60
        assert (pair.p_value < 0.05) == (pair.low > 0)
        covered.append([one.low <= risk <= one.high for one in (grouped, pair, plain)])
        covered[-1].append(all(c.low <= risk <= c.high for c in grouped.per_class.values()))
    by_group, by_pair, by_row, by_class = np.mean(covered, axis=0)
    assert min(by_group, by_pair, by_class) >= 0.95 and by_row < 0.5
    assert grouped.high - grouped.low < 0.6


def test_groups_of_one_are_no_groups():
    y, predicted = with_errors(5, 100)
    assert evaluate(y, predicted, groups=[f"p{i}" for i in range(100)]) == evaluate(y, predicted)


@pytest.mark.parametrize(("loss", "risk"), [("absolute", 0.5), ("squared", 1 / 3)])
def test_a_regression_interval_covers_and_beats_hoeffdings(loss, risk):
    rng = np.random.default_rng(0)
    found = [
        evaluate(y, y + rng.uniform(-1, 1, 400), loss=loss, limit=5)
        for y in rng.normal(size=(100, 400))
    ]
    assert np.mean([one.low <= risk <= one.high for one in found]) >= 0.95
    assert max(one.high - one.error for one in found) < 5 * (np.log(40) / 800) ** 0.5 / 2


def test_a_loss_past_the_limit_counts_as_the_limit_and_is_reported():
    found = evaluate([0, 0, 0, 10], [1, 0, 0, 110], loss="absolute", limit=3)
    assert (found.error, found.majority_error, found.per_class) == (1, 0.75, {})
    assert "25.25" in found.notes[0] and found.high <= 3
    pair = compare([0] * 500, [0.1] * 500, [0.5] * 500, loss="squared", limit=2)
    assert pair.low < pair.difference == pytest.approx(-0.24) and pair.high < 0


Y, GUESS = ["b", "a", "c", "a"], ["b", "a", "a", "a"]
SCORES = [[0, 1, 0], [0.9, 0, 0.1], [0.5, 0.1, 0.4], [2, -1, 0]]


@pytest.mark.parametrize(
    ("y", "predicted"),
    [
        (Y, GUESS),
        (tuple(Y), np.array(GUESS)),
        (pd.Series(Y, index=[7, 3, 9, 5], dtype="category"), pd.Series(GUESS, dtype="string")),
        (pd.DataFrame({"y": Y}), [[one] for one in GUESS]),
        (torch.tensor([1, 0, 2, 0]), torch.tensor([1.0, 0, 0, 0], requires_grad=True)),
        (pd.Series([1, 0, 2, 0], dtype="Int64"), torch.tensor(SCORES, dtype=torch.bfloat16)),
        ([True, False, True, False], [1, 0, 0, 0]),
        ([1, "a", 2.5, "a"], [1, "a", "a", "a"]),
        (Y, SCORES),
        (Y, pd.DataFrame(SCORES, columns=list("abc"))[list("cab")]),
        (np.eye(3)[[1, 0, 2, 0]], SCORES),
        (Y, ["b", "a", "I cannot say", "a"]),
    ],
)
def test_labels_of_any_kind(y, predicted):
    assert evaluate(y, predicted).error == 0.25


def test_classes_give_the_order_of_the_columns():
    assert evaluate(Y, np.fliplr(SCORES), classes=list("cba")).error == 0.25


@pytest.mark.parametrize(
    ("y", "predicted", "options", "words"),
    [
        (Y, GUESS[:3], {}, "y has 4, predicted has 3"),
        (Y, GUESS, {"groups": [1, 2]}, "groups has 2"),
        ([], [], {}, "y is empty"),
        (Y, ["b", None, "a", "a"], {}, "predicted has a missing value.*position 1"),
        (["a", float("nan")], ["a", "a"], {}, "y has a missing value"),
        (np.ma.array([1, 0], mask=[0, 1]), [1, 0], {}, "y has a missing value"),
        (Y, GUESS, {"groups": pd.Series([1, 1, pd.NA, 2])}, "groups has a missing value"),
        (Y, [1, 0, 0, 0], {}, "no label in common"),
        ([0, 1], ["0", "1"], {}, "'0' where y has 0"),
        (Y, ["B", "a", "a", "a"], {}, "'B' where y has 'b'"),
        ([0, 1], [0.0, 0.8], {}, "such as 0.8"),
        (pd.Series(Y, [3, 2, 1, 0]), pd.Series(GUESS), {}, "different indexes"),
        (pd.Series(Y, list("pqrs")), pd.Series(GUESS, list("qprs")), {}, "different indexes"),
        (Y, np.ones((4, 5)), {}, "pass classes="),
        (Y, pd.DataFrame(SCORES, columns=list("xyz")), {}, "pass classes="),
        (Y, SCORES, {"classes": list("abd")}, "label 'c'"),
        (SCORES, GUESS, {}, "one-hot"),
        ("abca", GUESS, {}, "y must be a list"),
        ([1.5, 2], [1, 2], {"loss": "squared"}, "needs limit="),
        ([1.5, 2], [1, np.inf], {"loss": "squared", "limit": 1}, "predicted holds NaN or inf"),
        (Y, GUESS, {"limit": 1}, "limit is for regression"),
        (Y, GUESS, {"delta": 95}, "delta"),
        (Y, GUESS, {"choices": 0}, "choices"),
    ],
)
def test_what_is_mismatched_or_missing_is_refused_by_name(y, predicted, options, words):
    with pytest.raises((ValueError, TypeError), match=words):
        evaluate(y, predicted, **options)


def test_it_prints_its_verdict():
    assert str(compare(*paired(30, 5, 500))).startswith("The second model is better")
    assert str(compare(*paired(5, 30, 500))).startswith("The first model is better")
    assert str(compare(*paired(6, 5, 500))).startswith("This test set cannot tell")
    assert "which is above that range" in " ".join(str(evaluate(*with_errors(5, 100))).split())


def test_only_a_proved_interval_is_given_its_confidence_outright():
    examples = paired(30, 5, 500)
    results = compare(*examples), compare(*examples, groups=np.arange(500) // 2)
    counted, betted = (" ".join(str(found).split()) for found in results)
    assert "With about 95% confidence" in counted and "not proved" in counted
    assert "With 95% confidence" in betted and "not proved" not in betted


def test_many_classes_and_odd_names_print_and_draw():
    y = np.repeat([f"$\\bad{k}$\x1b" for k in range(50)], 20)
    found = evaluate(y, np.where(y == y[-1], y[0], y))
    assert "worst of 50 classes" in str(found) and "\x1b" not in str(found)
    assert "bad49" in str(found).split("interval\n")[1].splitlines()[0]
    for figure, rows in [(found.plot(), 21), (compare(*paired(6, 5, 500)).plot(), 1)]:
        figure.canvas.draw()
        assert len(figure.axes[0].get_yticklabels()) == rows
        plt.close(figure)


@pytest.fixture
def classifier():
    """Class numbers, a good model's logits, its error, and names that are not in sorted order."""
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=600)
    logits = rng.normal(size=(600, 3)) + 2.5 * np.eye(3)[y]
    names = np.array(["entailment", "neutral", "contradiction"])
    return y, logits, np.mean(logits.argmax(axis=1) != y), names


def test_columns_in_another_order_are_not_read_as_a_poor_model(classifier):
    y, logits, error, names = classifier
    with pytest.raises(ValueError, match=r"'contradiction' as 'entailment'.*pass classes="):
        evaluate(names[y], logits)
    with pytest.raises(ValueError, match="pass classes="):  # from 1, and the last class is absent
        evaluate(y[y < 2] + 1, logits[y < 2])
    assert evaluate(names[y], logits, classes=names).error == error
    frame = pd.DataFrame(logits, columns=names)
    assert evaluate(names[y], frame, classes=sorted(names)).error == error
    in_order = evaluate(names[y], logits[:, np.argsort(names)])
    assert in_order.error == error and "taken to be 'contradiction'" in in_order.notes[0]
    assert evaluate(y, logits).notes == ()


def test_classes_numbered_in_two_ways_are_refused_and_swapped_ones_noted(classifier):
    y, logits, _, _ = classifier
    says = logits.argmax(axis=1)
    for truth, answers in [(y + 1, says), (np.where(y > 0, 1, -1), says > 0)]:
        with pytest.raises(ValueError, match="number the classes as y does"):
            evaluate(truth, answers)
    swapped = evaluate(y, 2 - says)
    assert swapped.error == np.mean(y != 2 - says) and "0 as 2, 2 as 0" in swapped.notes[0]


@pytest.mark.parametrize(("count", "n"), [(2, 30), (2, 2000), (10, 200), (100, 500)])
def test_a_model_that_is_only_bad_raises_no_doubt_about_names(count, n):
    rng = np.random.default_rng(0)
    for _ in range(50):
        y = np.r_[np.arange(count), rng.choice(count, n, p=rng.dirichlet(np.ones(count)))]
        for answers in (rng.integers(count, size=len(y)), np.zeros(len(y), int)):
            assert evaluate(y, answers).notes == ()


def test_marks_for_no_label_and_tied_scores_do_not_pass_unseen():
    with pytest.raises(ValueError, match="-100, which marks padding"):
        evaluate([-100, 0, 1], [0, 0, 1])
    assert "no label" in evaluate([-1, 0, 1], [0, 0, 1]).notes[0]
    assert evaluate([-1, 1], [1, 1]).notes == ()
    assert evaluate([0] * 50, [1] * 50).error == 1
    assert "In 1 rows predicted has a tie" in evaluate([0, 1], [[0, 0], [0, 1]]).notes[0]


def test_rows_collected_one_at_a_time(classifier):
    y, logits, error, _ = classifier
    for rows in (list(torch.tensor(logits, requires_grad=True)), pd.Series(logits.tolist())):
        assert evaluate(list(torch.tensor(y)), rows).error == error
    groups = pd.Series(list(torch.arange(600) // 10), dtype=object)
    assert evaluate(y, logits, groups=groups).groups == 60
