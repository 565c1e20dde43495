"""Answers that share no code with rankqp: the definitions, pair by pair, and an outside solver."""

from itertools import combinations

import clarabel
import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.sparse.csgraph import connected_components
from scipy.special import expit, logsumexp, softmax

WEIGHTINGS = ["uniform", "ndcg", "ndcg_linear"]


def list_pairs(rows, scores, weighting="uniform"):
    """(upper, lower, c) for one list."""
    tier = np.unique(scores, return_inverse=True)[1] + 1
    a, b = np.nonzero(tier[:, None] > tier)
    if weighting == "uniform" or not len(a):
        return rows[a], rows[b], np.full(len(a), 2 / len(rows))
    discount = 1 / np.log2(np.arange(len(rows)) + 2)
    top_down = np.sort(tier)[::-1]
    gain = 2.0 ** (tier - tier.max()) - 2.0 ** -tier.max() if weighting == "ndcg" else tier
    share = gain * np.array([discount[top_down == own].mean() for own in tier])
    return rows[a], rows[b], share[a] / share.sum() / np.bincount(a)[a]


def joined(lists):
    empty = np.zeros(0, int), np.zeros(0, int), np.zeros(0)
    return tuple(np.concatenate(part) for part in zip(empty, *lists, strict=True))


def score_pairs(scores, group=None, weighting="uniform"):
    scores = np.asarray(scores, float)
    group = np.zeros(len(scores)) if group is None else np.asarray(group)
    members = [np.flatnonzero((group == name) & ~np.isnan(scores)) for name in np.unique(group)]
    return joined(list_pairs(rows, scores[rows], weighting) for rows in members if len(rows))


def weight_matrix(pairs, n):
    """Pairs in a form that does not depend on their order."""
    matrix = np.zeros((n, n))
    np.add.at(matrix, pairs[:2], pairs[2])
    return matrix


def pair_loss(f, pairs, loss, margin=1.0):
    """Value, gradient and Hessian diagonal."""
    upper, lower, c = pairs
    t = (f[upper] - f[lower]) / margin
    if loss == "hinge":
        value, pull, bend = np.maximum(0, 1 - t), t < 1, 0 * t
    else:
        value, pull, bend = np.logaddexp(0, -t), expit(-t), expit(t) * expit(-t)

    def by(rows, terms):
        return np.bincount(rows, c * terms, len(f))

    gradient = (by(lower, pull) - by(upper, pull)) / margin
    return np.sum(c * value), gradient, (by(upper, bend) + by(lower, bend)) / margin**2


def choices(scores, group=None, weighting="uniform"):
    """(item, the items below it, W) for each term of the listwise loss."""
    upper, lower, c = score_pairs(scores, group, weighting)
    return [
        (a, lower[upper == a], 1.0 if weighting == "uniform" else c[upper == a].sum())
        for a in np.unique(upper)
    ]


def listwise_loss(f, terms, margin=1.0):
    """Value, gradient and Hessian."""
    value, gradient, hessian = 0.0, np.zeros(len(f)), np.zeros((len(f), len(f)))
    for a, below, weight in terms:
        rows = np.r_[a, below]
        t = (f[rows] - f[a]) / margin
        chance = softmax(t)
        value += weight * np.logaddexp(0, logsumexp(t[1:]))
        gradient[rows] += weight * np.r_[-chance[1:].sum(), chance[1:]] / margin
        covariance = np.diag(chance) - np.outer(chance, chance)
        hessian[np.ix_(rows, rows)] += weight * covariance / margin**2
    return value, gradient, hessian


def listwise_optimum(Phi, y, terms, alpha=1.0, rank_weight=1.0, margin=1.0):
    """(the objective as a function, its minimiser from SciPy)."""
    known = ~np.isnan(y)
    H, b = Phi[known].T @ Phi[known] + alpha * np.eye(Phi.shape[1]), Phi[known].T @ y[known]

    def value(w):
        ridge = 0.5 * np.nansum((y - Phi @ w) ** 2) + 0.5 * alpha * w @ w
        return ridge + rank_weight * listwise_loss(Phi @ w, terms, margin)[0]

    return value, minimize(
        value,
        np.zeros(len(b)),
        jac=lambda w: H @ w - b + rank_weight * listwise_loss(Phi @ w, terms, margin)[1] @ Phi,
        hess=lambda w: H + rank_weight * Phi.T @ listwise_loss(Phi @ w, terms, margin)[2] @ Phi,
        method="trust-exact",
        options={"gtol": 1e-11},
    ).x


def objective(w, Phi, y, pairs, loss="hinge", alpha=1.0, rank_weight=1.0, margin=1.0):
    f = Phi @ w
    ridge = 0.5 * np.nansum((y - f) ** 2) + 0.5 * alpha * w @ w
    return ridge + (0 if loss == "hard" else rank_weight * pair_loss(f, pairs, loss, margin)[0])


def optimum(Phi, y, pairs, loss="hinge", alpha=1.0, rank_weight=1.0, margin=1.0):
    """The minimiser, from Clarabel, or for the logistic loss from SciPy."""
    known, (upper, lower, c) = ~np.isnan(y), pairs
    k, n = Phi.shape[1], len(c)
    H, b = Phi[known].T @ Phi[known] + alpha * np.eye(k), Phi[known].T @ y[known]
    Psi = Phi[upper] - Phi[lower]
    if loss == "logistic":

        def hessian(w):
            s = expit(Psi @ w / margin)
            return H + (Psi.T * (rank_weight * c * s * (1 - s) / margin**2)) @ Psi

        return minimize(
            lambda w: objective(w, Phi, y, pairs, loss, alpha, rank_weight, margin),
            np.zeros(k),
            jac=lambda w: H @ w - b - rank_weight / margin * (c * expit(-Psi @ w / margin)) @ Psi,
            hess=hessian,
            method="trust-exact",
            options={"gtol": 1e-11},
        ).x
    if loss == "hard":
        return _hard_optimum(H, b, Phi, pairs)
    # A slack for each pair: slack ≥ margin − lead, and slack ≥ 0.
    P = sparse.block_diag([sparse.csc_array(H), sparse.csc_array((n, n))])
    minus_one = -sparse.eye_array(n)
    q, limit = np.r_[-b, rank_weight * c / margin], np.repeat([-margin, 0.0], n)
    A = sparse.block_array([[sparse.csc_array(-Psi), minus_one], [None, minus_one]])
    return _quadratic_program(P, q, A, limit)[:k]


def _hard_optimum(H, b, Phi, pairs):
    """Equal rows and cycles leave an interior-point solver no interior, so they are eliminated."""
    distinct, node = np.unique(Phi, axis=0, return_inverse=True)
    upper, lower = (node.ravel()[rows] for rows in pairs[:2])
    graph = sparse.csr_array(weight_matrix((upper, lower, 1), len(distinct)))
    cycle = connected_components(graph, connection="strong")[1]
    first = np.unique(cycle, return_index=True)[1]
    equalities = np.delete(distinct - distinct[first[cycle]], first, axis=0)
    span = np.linalg.qr(equalities.T, "complete")[0][:, len(equalities) :]
    A = (distinct[lower] - distinct[upper])[cycle[upper] != cycle[lower]] @ span
    return span @ _quadratic_program(span.T @ H @ span, -b @ span, A, np.zeros(len(A)))


def _quadratic_program(P, q, A, limit):
    options = clarabel.DefaultSettings()
    options.verbose = False
    options.tol_gap_abs = options.tol_gap_rel = options.tol_feas = 1e-11
    cones = [clarabel.NonnegativeConeT(len(limit))]
    P, A = sparse.triu(sparse.csc_array(P), format="csc"), sparse.csc_array(A)
    return np.array(clarabel.DefaultSolver(P, q, A, limit, cones, options).solve().x)


def ranking_error(y, f, loss, gamma=1.0, group=None):
    losses = []
    for i, j in combinations(range(len(y)), 2):
        if group is not None and group[i] != group[j]:
            continue
        gap, lead = abs(y[i] - y[j]), np.sign(y[i] - y[j]) * (f[i] - f[j])
        wrong = (lead < 0) + 0.5 * (f[i] == f[j])
        losses.append(
            {
                "zero_one": wrong,
                "squared": (gap - lead) ** 2,
                "discrete": gap * wrong,
                "gamma": gap if lead <= 0 else max(0, gap - lead / gamma),
            }[loss]
        )
    return np.mean(losses)


def slopes(function, x, step=1e-6):
    """The gradient by central differences."""
    return np.array([function(x + d) - function(x - d) for d in step * np.eye(len(x))]) / (2 * step)
