"""The sample exams: their points add up, their numbers are right, and what they prove is true."""

import itertools
import re

import exams
import numpy as np
import pytest
from exam_answers import WORKED, tau
from scipy import optimize, special, stats

from genbound_lib import rademacher, regression

PAPERS = {name: exams.questions(name) for name in exams.NAMES}
SOLUTIONS = {name: exams.questions(f"{name}-solutions") for name in exams.NAMES}
EVERY = [(name, number) for name in exams.NAMES for number in PAPERS[name]]
TRIALS = range(200)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_the_papers_have_the_points_that_they_announce():
    midterm, final = ([q.points for q in PAPERS[name].values()] for name in exams.NAMES)
    assert f"There are {sum(midterm)} points" in exams.text("midterm")
    compulsory = exams.text("final").split("\n## Part B")[0].count("### Question")
    part_a, (each,) = sum(final[:compulsory]), set(final[compulsory:])
    assert (
        f"Part A, which has {part_a} points, and any two questions of Part B, which have "
        f"{each} each. That makes {part_a + 2 * each} points"
    ) in exams.text("final")


@pytest.mark.parametrize("name", exams.NAMES)
def test_every_question_is_numbered_in_order_and_solved(name):
    count = exams.text(name).count("# Question")
    assert list(PAPERS[name]) == list(SOLUTIONS[name]) == list(range(1, count + 1))


def test_part_b_has_a_question_for_each_later_chapter():
    named = re.findall(r"^\*Chapter (\d+)\.\*", exams.text("final").split("\n## Part B")[1], re.M)
    assert list(map(int, named)) == list(range(13, 22))


@pytest.mark.parametrize(("name", "number"), EVERY)
def test_the_parts_and_their_marks_add_up(name, number):
    question, solution = PAPERS[name][number], SOLUTIONS[name][number]
    assert (question.title, question.points) == (solution.title, solution.points)
    assert question.whole.startswith("\n*Chapter") and "\n*Common errors.* " in solution.whole
    points = {k: int(re.match(r"\((\d+) points\)", part)[1]) for k, part in question.parts.items()}
    rubrics = {k: re.search(r"^\*Marks:\*.*", part, re.M)[0] for k, part in solution.parts.items()}
    marks = {k: sum(map(int, re.findall(r"\*\*(\d+)\*\*", line))) for k, line in rubrics.items()}
    assert marks == points and sum(points.values()) == question.points


@pytest.mark.parametrize(("name", "number"), EVERY)
def test_every_number_in_a_solution_is_recomputed(name, number):
    question, parts = PAPERS[name][number], SOLUTIONS[name][number].parts
    values = WORKED[name][number](question) if number in WORKED[name] else {}
    assert set(values) <= set(parts)
    found = {k: exams.faults(part, question, values.get(k, [])) for k, part in parts.items()}
    assert {k: faults for k, faults in found.items() if faults} == {}


@pytest.mark.parametrize(
    "solution", ["0.124, then 0.5", "0.5, then 0.123", "0.1, then 0.5", "0.123, 0.5 and 0.77"]
)
def test_a_wrong_misplaced_coarse_or_unchecked_number_is_caught(solution):
    question = PAPERS["midterm"][6]
    assert exams.faults("0.123, then 0.5", question, [0.1234, 0.5]) == []
    assert exams.faults(solution, question, [0.1234, 0.5])


# What the plans of teaching.md can set.


def taught(plan):
    """The chapters in a plan's table of weeks."""
    section = exams.text("teaching").split(f"\n## {plan}\n")[1].split("\n## ")[0]
    return {int(number) for number in re.findall(r"\.\./book/(\d\d)-", section)}


def needs(text):
    """The chapters that a question or a part names in its opening italics."""
    named = re.match(r"(?:\(\d+ points\))?\s*\*(Chapter[^*]*)\*", text)
    return set(map(int, re.findall(r"\d+", named[1]))) if named else set()


def left_out(name, numbers, chapters):
    """The questions and parts that need other chapters, with their points."""
    lost = {}
    for number in numbers:
        question = PAPERS[name][number]
        parts = {
            f"{number}({letter})": int(re.match(r"\((\d+)", part)[1])
            for letter, part in question.parts.items()
            if not (needs(part) or needs(question.whole)) <= chapters
        }
        lost |= {str(number): question.points} if len(parts) == len(question.parts) else parts
    return lost


PLANS = {
    "Fourteen weeks": taught("Fourteen weeks"),
    "The same, with another emphasis": taught("Fourteen weeks") - {4, 7, 9},
    "Ten weeks": taught("Ten weeks"),
    "Six weeks": taught("Six weeks") - {15},  # it skips that chapter's covering numbers
}


@pytest.mark.parametrize("plan", PLANS)
def test_the_final_says_what_each_plan_can_set(plan):
    row = re.search(rf"^\| {plan} \| (.*) \|$", exams.text("final"), re.M)[1]
    dropped, kept, points, minutes = row.split(" | ")
    lost = left_out("final", range(1, 8), PLANS[plan])
    part_b = [str(k) for k in range(8, 17) if not left_out("final", [k], PLANS[plan])]
    assert dropped == (", ".join(lost) or "nothing")
    assert re.findall(r"\d+", kept) == part_b
    assert len(part_b) > 2 or plan == "Six weeks"  # so that students have a choice
    assert int(points) == 105 - sum(lost.values()) + 15 * min(2, len(part_b))
    assert int(minutes) == round(1.2 * int(points), -1)


@pytest.mark.parametrize("plan", list(PLANS)[1:])
def test_the_midterm_says_what_a_shorter_plan_leaves_out(plan):
    lost = left_out("midterm", PAPERS["midterm"], PLANS[plan])
    *first, last = lost
    said = f"leaves out {', '.join(first)} and {last}. That leaves {70 - sum(lost.values())} points"
    assert said in exams.text("midterm")


# The midterm's proofs.


def test_an_affine_map_scales_the_complexity(rng):
    table = rng.normal(size=(5, 6))
    assert rademacher.exact(3 - 2 * table) == pytest.approx(2 * rademacher.exact(table))


def test_the_larger_of_two_scores_is_no_more_complex_than_both(rng):
    shares = []
    for _ in TRIALS:
        f, g = (rng.normal(size=(rng.integers(2, 5), 5)) for _ in range(2))
        larger = np.maximum(f[:, None], g).reshape(-1, 5)
        shares.append(rademacher.exact(larger) / (rademacher.exact(f) + rademacher.exact(g)))
    assert 0.7 < max(shares) <= 1


@pytest.mark.parametrize("parts", [1, 3, 12])
def test_dividing_and_averaging_is_stable(parts, rng):
    n, mu = 12, 2.0

    def moved(method, sample):
        """How far the average moves when the first example is reversed."""
        neighbour = np.concatenate([-sample[:1], sample[1:]])
        first, second = (
            np.mean([method(part) for part in np.split(s, parts)]) for s in (sample, neighbour)
        )
        return abs(first - second)

    def regularized(part):  # an example is y·x, of size 1, so the logistic loss has L = 1
        def objective(w):
            return np.logaddexp(0, -w * part).mean() + mu * w**2

        return optimize.minimize_scalar(objective).x

    samples = rng.choice([-1.0, 1.0], size=(10, n))
    assert moved(lambda part: part[0], samples[0]) == pytest.approx(2 / parts)  # B = 1
    assert all(0.4 < moved(regularized, sample) * mu * n <= 1 for sample in samples)


# The final's proofs.


def test_a_repeated_example_changes_nothing_and_a_clean_one_does_no_harm(rng):
    x, theta = rng.normal(size=(12, 8)), rng.normal(size=8)
    y = x @ theta
    twice = [0, 0, 1, 2]
    assert np.allclose(regression.fit(x[twice], y[twice]), regression.fit(x[:3], y[:3]))
    distances = [np.linalg.norm(regression.fit(x[:n], y[:n]) - theta) for n in range(1, 13)]
    assert np.all(np.diff(distances) < 1e-9)


def test_a_mixture_pays_no_more_than_the_mean_kl(rng):
    first, second, prior = rng.dirichlet(np.ones(4), size=(3, len(TRIALS)))
    kl = [stats.entropy(q, prior, axis=1) for q in (first, second, (first + second) / 2)]
    assert np.all(kl[2] <= (kl[0] + kl[1]) / 2)


def test_simulated_fits_to_halves_have_the_risks_of_the_solution(rng):
    p, signal, n, half = PAPERS["final"][3].gives(110, 4, 100, 50)
    theta, risks = np.full(p, np.sqrt(signal / p)), []
    for _ in range(400):
        x = rng.normal(size=(n, p))
        y = x @ theta + rng.normal(size=n)
        first, second = regression.fit(x[:half], y[:half]), regression.fit(x[half:], y[half:])
        fits = [regression.fit(x, y), first, (first + second) / 2]
        risks.append([np.sum((w - theta) ** 2) for w in fits])
    worked = WORKED["final"][3](PAPERS["final"][3])
    miss = np.mean(risks, axis=0) - [worked["a"][2], worked["a"][6], worked["c"][-1]]
    assert np.all(abs(miss) < 4 * stats.sem(risks))


def test_the_norm_limits_how_fast_a_function_changes(rng):
    shares = []
    for _ in TRIALS:
        x, c = rng.normal(size=3), rng.normal(size=3)
        gram = np.exp(-((x[:, None] - x) ** 2) / 2)
        f, norm = gram @ c, np.sqrt(c @ gram @ c)
        shares.append(abs(f[0] - f[1]) / (norm * np.sqrt(2 - 2 * gram[0, 1])))
    assert 0.99 < max(shares) <= 1 + 1e-9


def test_weight_on_an_unlikely_set_costs_kl():
    # Given Q(A), the least KL is that of two coins: keep the prior's shape inside and outside A.
    q, p = np.linspace(0, 1, 101)[:, None], np.logspace(-30, -0.01, 100)
    kl = special.rel_entr(q, p) + special.rel_entr(1 - q, 1 - p)
    assert 0.99 < np.max(q * np.log(1 / p) / (kl + np.log(2))) <= 1 + 1e-12


@pytest.mark.parametrize("k", [1, 3])
def test_the_risk_limits_how_often_a_list_misses(k, rng):
    source, model = rng.dirichlet(np.full(5, 0.5), size=(2, 20_000))
    off_the_list = model.argsort(axis=1).argsort(axis=1) < 5 - k
    risk = np.sum(-source * np.log2(model), axis=1)
    assert 0.7 < np.max(np.sum(source * off_the_list, axis=1) * np.log2(k + 1) / risk) <= 1


def test_recall_from_two_tasks_is_a_tanh(rng):
    x, y = rng.normal(size=(2, len(TRIALS), 3))
    plus, minus = (stats.norm.pdf(y, w * x).prod(axis=1) for w in (1, -1))
    assert np.allclose((plus - minus) / (plus + minus), np.tanh(np.sum(x * y, axis=1)))


def test_covering_numbers_of_a_sum_multiply(rng):
    def covering(table, scale):
        near = np.sqrt(np.mean((table[:, None] - table) ** 2, axis=2)) <= scale
        rows = range(len(table))
        covers = (list(c) for size in rows for c in itertools.combinations(rows, size + 1))
        return next(len(cover) for cover in covers if near[cover].any(axis=0).all())

    shares = []
    for _ in range(50):
        (f, g), (a, b) = rng.normal(size=(2, 3, 2)), rng.uniform(0, 1, size=2)
        sums = (f[:, None] + g).reshape(-1, 2)
        shares.append(covering(sums, a + b) / (covering(f, a) * covering(g, b)))
    assert max(shares) == 1


@pytest.mark.parametrize("c", [0.2, 0.6, 1.0])
def test_agreement_carries_a_bound_to_the_clean_network(c, rng):
    chances = rng.dirichlet(np.full(3, 0.3), size=5000)  # each row is a world with one input
    for answer, label in itertools.product(range(3), repeat=2):
        limit = (1 - chances[:, label]) / c + (chances[:, answer] < c)
        assert np.all((answer != label) <= limit + 1e-12)


def test_the_targets_risk_is_limited_by_the_sources(rng):
    source, target = rng.dirichlet(np.ones(3), size=(2, 5000))
    loss = rng.uniform(size=source.shape) ** 0.3
    limit = np.sqrt(np.sum(target**2 / source, axis=1) * np.sum(source * loss, axis=1))
    assert 0.95 < np.max(np.sum(target * loss, axis=1) / limit) <= 1


@pytest.mark.parametrize("t", [0.1, 0.5, 0.9])
def test_the_best_denoiser_beats_dividing_by_the_signal(t):
    a, sigma = np.cos(np.pi * t / 2), np.sin(np.pi * t / 2)
    points, z = np.linspace(-1, 1, 41), np.linspace(-6, 6, 4001)[:, None]
    joint = stats.norm.pdf(z, a * points, sigma)
    guess = special.softmax(stats.norm.logpdf(z, a * points, sigma), axis=1) @ points
    assert np.average((guess[:, None] - points) ** 2, weights=joint) <= (sigma / a) ** 2


@pytest.mark.parametrize("sets", [2, 3, 4, 5])
def test_a_vote_of_sets_misses_at_most_twice_as_often(sets):
    # The worst dependence is a linear program over the patterns of misses.
    alpha, patterns = 0.1, np.array(list(itertools.product([0, 1], repeat=sets)))
    vote_misses = (sets - patterns.sum(axis=1)) <= sets / 2
    worst = -optimize.linprog(-1.0 * vote_misses, A_ub=patterns.T, b_ub=[alpha] * sets).fun
    assert alpha < worst <= 2 * alpha + 1e-9


@pytest.mark.parametrize(("k", "m"), [(2, 3), (3, 2), (4, 2)])
def test_the_least_score_of_a_measure_that_orders_the_groups(k, m):
    gap = np.arange(k * m)
    pairs = list(itertools.combinations(gap, 2))
    orders = itertools.product(*map(itertools.permutations, gap.reshape(k, m)))
    least = min(tau(np.ravel(order), gap, pairs) for order in orders)
    assert least == pytest.approx(1 - 2 * (m - 1) / (k * m - 1))
