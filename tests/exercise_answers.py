"""Answers to the chapters' code exercises other than their solutions, for test_exercises.py.

A slip is (text of the solution, what a student writes in its place, part of the message). A right
answer is code that runs after the solution, and replaces it.
"""

# What a self-check needs beyond the imports: the names whose cells are run, and then code that
# makes a small stand-in for anything that the chapter trains at length.
NEEDS = {
    "11.4": ([], """
(x, y), (x_test, y_test) = datasets.fashion("train"), datasets.fashion("test")
start = networks.mlp([196, 30, 10], seed=SEED)
certificate = pacbayes.train_certified(start, x[:20_000], y[:20_000], epochs=4, draws=1000)
"""),
    "12.4": (["REFIT"], ""),
    "18.4": (["discs", "make_judge"], "judge = make_judge()"),
    "19.5": (["prepare", "triples", "kmers", "probe", "compare_on"], """
DATA, LABELS = {"H. pylori": prepare(datasets.genome("H. pylori"), SEED)}, [30, 120]
FEATURES = {"k-mers": kmers, "pretrained": triples, "random": np.float32}
"""),
}  # fmt: skip

LIMIT = "2 * p * (n - 1) + 2"
LENGTH = "y_train @ rbf_kernel(x_train, gamma=1 / 100) @ y_train"
RAMP = "np.clip(1 - margins / gamma, 0, 1)"
BALLOT, WINNER = "certificate.predict(pictures, seed=seed)", "np.bincount(column).argmax()"
NOISE, SHAPE = "rng.random((count, 3, SIDE, SIDE))", "(count, 3, SIDE, SIDE)"
SCALED = "2 * pictures.reshape(len(pictures), -1) - 1"
NORM, CLUES = "np.linalg.norm(centred, axis=0)", "np.log(measures)"
MISS = "np.sqrt(np.mean((guesses - gaps[~seen]) ** 2))"

SLIPS = {
    "2.4": [
        (LIMIT, "2 * p * (n - 1)", "constant labelings"),
        (LIMIT, "p * (n + 1)", "both sides"),
        (LIMIT, "2 * n", "every coordinate"),
        (LIMIT, "6 * n", "every coordinate"),
        (LIMIT, "p * n + 4 * n", "both sides"),
        (LIMIT, "4 * p * n", "too loose"),
        (LIMIT, "(2 * n) ** p", "too loose"),
        (LIMIT, "2**n", "too loose"),
        ("<= stump", "< stump", "allows more"),
        ("stump_labelings(n + 1, p)", "stump_labelings(n, p)", "allows more"),
        ("return n", "return n + 1", "too small"),
        ("return n", "return n + 0.5", "whole number"),
        ("return n", "return int(np.log2(p)) + 4", "too small"),
    ],
    "3.5": [
        (" / length", "", "length of the weights"),
        (" / length", " / len(y_train)", "not by n"),
        (" / length", " / length**2", "its square"),
        (LENGTH, "len(y_train)", "±0.562"),
        (LENGTH, "rbf_kernel(x_train, gamma=1 / 100).sum()", "±0.562"),
        ("length = ", "y_train = y_train - y_train.mean()\n    length = ", "four examples"),
        (", choices=len(widths)", "", "has a price"),
        ("choices=len(widths)", "choices=12", "three widths"),
        ("empirical=empirical", "empirical=False", "the twin"),
        (RAMP, "(margins < gamma)", "is valid"),
        (RAMP, "(margins <= 0)", "three widths"),
        (RAMP, "np.maximum(1 - margins / gamma, 0)", "never above 1"),
        ("1 / np.sqrt(n)", "0.5 / np.sqrt(n)", "the factor"),
        ("1 / np.sqrt(n)", "1 / n", "three widths"),
        ("1 / np.sqrt(n)", "gamma / np.sqrt(n)", "three widths"),
        ("1 / np.sqrt(n)", "np.linalg.norm(margins) / n", "three widths"),
        ("delta=0.05", "delta=0.1", "three widths"),
        ("min(candidates)", "candidates[-1]", "three widths"),
    ],
    "8.4": [
        ("return unseen + missed", "return missed", "in themselves"),
        ("(noise + unseen)", "noise", "to the labels"),
        ("(noise + unseen)", "(noise**2 + unseen)", "σ² already"),
        ("(1 - unseen) * ", "", "that it sees"),
        ("max(0, 1 - n / p)", "0", "p > n"),
        ("min(n, p)", "p", "p > n"),
        ("(abs(p - n) - 1)", "abs(p - n)", "p = 3"),
        ("[p:]", "[p + 1 :]", "just p"),
        ("/= true_power.sum()", "/= np.pi**2 / 6", "add up to 1"),
        ("-2.0", "-4.0", "p = 3"),
        ("<= 1:", "<= 2:", "p = 8"),
        ("return np.inf", "return 0", "p = 9"),
        ("return np.inf", "return np.nan", "p = 9"),
    ],
    "11.4": [
        ("seed=seed", "seed=0", "same ballots"),
        (BALLOT, "networks.predict(certificate.mean_model(), pictures).argmax(1)", "same ballots"),
        (BALLOT, "networks.predict(start, pictures).argmax(1)", "most ballots"),
        (BALLOT, "networks.predict(certificate.sample(seed=seed), pictures).max(1)", "0 to 9"),
        ("predict(pictures", "predict(x_test[: len(pictures)]", "pictures given"),
        ("range(draws)", "range(11)", "shape"),
        (WINNER, "column[0]", "five ballots"),
        (WINNER, "np.median(column)", "no order"),
        (WINNER, "round(column.mean())", "five ballots"),
        (WINNER, "np.bincount(column).max()", "five ballots"),
        (WINNER, "np.unique(column, return_counts=True)[1].argmax()", "five ballots"),
        (WINNER, "np.bincount(column[:5]).argmax()", "seven ballots"),
        ("ballots.T", "ballots", "shape"),
    ],
    "12.4": [
        (" + 2 * sizes * served", "", "serving too"),
        ("2 * sizes * served", "2 * served", "serving too"),
        ("2 * sizes * served", "sizes * served", "2N FLOPs"),
        ("2 * sizes * served", "6 * sizes * served", "less than one in training"),
        ("6 * sizes * needed", "sizes * needed", "another N"),
        ("6 * sizes * needed", "8 * sizes * needed", "another N"),
        ("20_000", "20", "finely"),
        ("1.01, 100", "1.01, 5", "widely"),
        ("1.01, 100", "0.1, 100", "finite"),
        ("    smallest =", "    loss = 2.3\n    smallest =", "a loss of 2.300"),
        ("sizes[best], needed[best]", "needed[best], sizes[best]", "reach a loss"),
        ("sizes[best], needed[best]", "sizes[best], 20 * sizes[best]", "reach a loss"),
    ],
    "18.4": [
        (NOISE, f"rng.normal(size={SHAPE})", "[0, 1]"),
        (NOISE, f"np.random.default_rng().random({SHAPE})", "draw from `rng`"),
        (NOISE, f"np.broadcast_to(rng.random((3, SIDE, SIDE)), {SHAPE})", "each picture"),
        (NOISE, f"np.broadcast_to(rng.random((count, 3, SIDE, 1)), {SHAPE})", "each column"),
        (NOISE, f"({NOISE} / 2)", "dark to light"),
        (NOISE, "rng.random((count, SIDE, SIDE, 3))", "shape"),
        ("[:, :, :1, :1]", "[:, [0, 0, 0], :1, :1]", "grey"),
        ("[:, :, :1, :1]", "[[0] * count, :, :1, :1]", "of its own"),
        (SCALED, "pictures.reshape(len(pictures), -1)", "prepares"),
        (SCALED, "pictures.reshape(len(pictures), -1) - 0.5", "prepares"),
        ("2 * pictures", "2 * pictures.transpose(0, 2, 3, 1)", "prepares"),
        ("softmax(scores, axis=1)", "scores", "into probabilities"),
        ("softmax(scores, axis=1)", "softmax(scores)", "own probabilities"),
        ("softmax(scores, axis=1)", "softmax(scores, axis=0)", "own probabilities"),
        (".max(axis=1)", "[:, scores[0].argmax()]", "five noisy"),
    ],
    "19.5": [
        ("compare_on(pylori)", "compare_on(datasets.genome('E. coli'))", "which genome"),
        ("compare_on(pylori)", "compare_on(datasets.genome('S. aureus'))", "which genome"),
        ("compare_on(pylori)", "compare_on(pylori[:500_000])", "which genome"),
        ("compare_on(pylori)", "compare_on(pylori)['pretrained']", "each kind"),
        ("compare_on(pylori)", "dict.fromkeys(FEATURES, [0.5, 0.7])", "each curve"),
        ('datasets.genome("H. pylori")', "datasets.genome('S. aureus')", "whole genome"),
        ('datasets.genome("H. pylori")', "DATA['H. pylori'].early", "whole genome"),
    ],
    "20.4": [
        ("np.abs(", "(", "−1"),
        (f" / {NORM}", "", "its scale"),
        (NORM, "np.linalg.norm(x, axis=0)", "mean"),
        (NORM, "x.var(axis=0)", "scale"),
        (NORM, "np.abs(centred).sum(axis=0)", "24 columns"),
        (NORM, "np.ptp(x, axis=0)", "24 columns"),
        ("(y - y.mean()) @ centred", "y @ x", "mean"),
        ("    centred =", "    x = stats.rankdata(x, axis=0)\n    centred =", "Pearson"),
        ("(-strength)", "(strength)", "−1"),
        ("[:count]", "[:50]", "two columns"),
        ("[:count]", "[:2]", "count of 1"),
        ("np.argsort(-strength)[:count]", "strength >= np.sort(strength)[-count]", "numbers of"),
    ],
    "21.5": [
        (CLUES, "measures", "logarithm"),
        (CLUES, "np.log1p(measures)", "logarithm"),
        (CLUES, "np.log(measures[:, :1])", "all the measures"),
        (CLUES, "np.log(measures).mean(axis=1, keepdims=True)", "all the measures"),
        (CLUES, "np.log(measures.sum(axis=1, keepdims=True))", "all the measures"),
        (CLUES, f"{CLUES}\n    seen = np.arange(len(gaps)) < seen.sum()", "`seen` marks"),
        ("LinearRegression()", "LinearRegression(fit_intercept=False)", "intercept"),
        ("LinearRegression()", "LinearRegression(positive=True)", "least squares"),
        ("fit(clues[seen], gaps[seen])", "fit(clues, gaps)", "three networks"),
        (MISS, "np.mean((guesses - gaps[~seen]) ** 2)", "square root"),
        (MISS, "np.mean(abs(guesses - gaps[~seen]))", "absolute"),
        (MISS, "np.std(guesses - gaps[~seen])", "standard deviation"),
        ("np.mean(", "np.median(", "nine networks"),
    ],
}

RIGHT = {
    "2.4": ["""
def stump_labelings(n, p):
    return 2 * p * (n + 1)
def stump_dimension(p):
    sizes = np.arange(1, 40)
    return sizes[2**sizes <= stump_labelings(sizes, p)].max()
""", """
def stump_labelings(n, p):
    return min(2**n, 2 * n * p)
def stump_dimension(p):
    return float(next(n for n in itertools.count(1) if 2**n > stump_labelings(n, p)) - 1)
"""],
    "3.5": ["""
def kernel_scores(x_train, y_train, x_new):
    def score(x):
        return np.mean(y_train * np.exp(-np.sum((x_train - x) ** 2, axis=1) / 100))
    length = math.sqrt(np.mean(y_train * [score(x) for x in x_train]))
    return [score(x) / length for x in x_new]
def kernel_bound(margins, widths):
    n, ramps = len(margins), [np.interp(margins, [0, width], [1, 0]).mean() for width in widths]
    return np.min(ramps + 2 / widths / n**0.5) + 3 * math.sqrt(math.log(40 * len(widths)) / 2 / n)
""", """
def kernel_bound(margins, widths):
    n = len(margins)
    return min((bounds.margin(np.clip(1 - margins / width, 0, 1).mean(), n, n**-0.5, gamma=width,
                              delta=0.05 / len(widths), empirical=True) for width in widths),
               key=float)
"""],
    "8.4": ["""
def partial_view(p, n=40, noise=0.05):
    seen = sum(j**-2 for j in range(1, p + 1)) / sum(j**-2 for j in range(1, 1001))
    if p <= n - 2:
        return (1 - seen + noise) * (n - 1) / (n - p - 1) - noise
    if p >= n + 2:
        return 1 - seen * n / p + (1 - seen + noise) * n / (p - n - 1)
    return float("inf")
"""],
    "11.4": ["""
from scipy import stats
def ballots_on(pictures, draws):
    drawn = [certificate.sample(seed=100 + k) for k in range(draws)]
    return [networks.predict(network, pictures).argmax(axis=1) for network in drawn]
def winners_of(ballots):
    return stats.mode(ballots).mode
""", """
def ballots_on(pictures, draws):
    return certificate.predict(np.tile(pictures, (draws, 1)), seed=5).reshape(draws, -1)
def winners_of(ballots):
    return torch.tensor(ballots).mode(dim=0).values
"""],
    "12.4": ["""
def cheapest(loss, served):
    tokens = np.geomspace(1e10, 1e15, 1000)
    left = loss - REFIT.E - REFIT.B / tokens**REFIT.beta
    tokens, params = tokens[left > 0], (REFIT.A / left[left > 0]) ** (1 / REFIT.alpha)
    return min(zip(params, tokens), key=lambda pair: pair[0] * (3 * pair[1] + served))
""", """
from scipy.optimize import minimize_scalar
def cheapest(loss, served):
    def pair(share):
        return ((REFIT.A / share / (loss - REFIT.E)) ** (1 / REFIT.alpha),
                (REFIT.B / (1 - share) / (loss - REFIT.E)) ** (1 / REFIT.beta))
    def cost(share):
        return np.log(pair(share)[0] * (6 * pair(share)[1] + 2 * served))
    return pair(minimize_scalar(cost, bounds=(0.01, 0.99)).x)
"""],
    "18.4": ["""
def noise_pictures(count, rng):
    return rng.normal(0.5, 0.2, (count, 3, SIDE, SIDE)).clip(0, 1)
def flat_pictures(count, rng):
    return rng.integers(256, size=(count, 3, 1, 1)) / 255 * np.ones((SIDE, SIDE))
def confidence(pictures):
    return judge(torch.tensor(pictures).float().flatten(1) * 2 - 1).softmax(1).amax(1).detach()
"""],
    "19.5": ["""
pylori = np.concatenate([DATA["H. pylori"].early, DATA["H. pylori"].late]).astype(int)
pylori_scores = dict(reversed(compare_on(pylori).items()))
"""],
    "20.4": ["""
def best_features(x, y, count):
    return np.argsort([np.corrcoef(column, y)[0, 1] ** 2 for column in x.T])[-count:]
""", """
def best_features(x, y, count):
    return pd.Series(stats.ttest_ind(x[y > 0], x[y < 0]).statistic).abs().nlargest(count).index
"""],
    "21.5": ["""
def committee_miss(measures, gaps, seen):
    clues = np.c_[np.log10(measures), np.ones(len(gaps))]
    errors = (clues @ np.linalg.pinv(clues[seen]) @ gaps[seen] - gaps)[~seen]
    return np.linalg.norm(errors) / len(errors) ** 0.5
"""],
}  # fmt: skip
