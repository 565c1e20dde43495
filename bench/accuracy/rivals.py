"""What a careful user would do instead. Each fits the first len(y) rows, and predicts the rest."""

import numpy as np
import pandas as pd
from scipy import linalg, sparse
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import expit, log_ndtr, ndtri
from scipy.stats import rankdata
from sklearn.ensemble import RandomForestRegressor
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import BayesianRidge, RidgeCV


def standardised(values: np.ndarray) -> np.ndarray:
    """Columns with mean 0 and spread 1; a missing value becomes 0."""
    spread = np.nanstd(values, axis=0)
    return np.nan_to_num((values - np.nanmean(values, axis=0)) / np.where(spread > 0, spread, 1))


def normal_scores(values: np.ndarray) -> np.ndarray:
    places = rankdata(values, axis=0, nan_policy="omit") - 0.5
    return ndtri(places / np.sum(~np.isnan(values), axis=0))


def encoded(X) -> np.ndarray:
    """Numbers standardised, with flags for gaps; categories one-hot; a total variance of 1."""
    if sparse.issparse(X):
        Z = X.toarray().astype(float)
    else:
        numbers, others = X.select_dtypes("number"), X.select_dtypes(exclude="number")
        hot = [pd.get_dummies(others[name]) for name in others]
        Z = np.column_stack([standardised(numbers.to_numpy(float)), numbers.isna(), *hot])
    Z = Z[:, Z.std(axis=0) > 0]
    return Z / np.sqrt(Z.var(axis=0).sum())


def process(Z: np.ndarray, y: np.ndarray, proxies: np.ndarray | None = None) -> np.ndarray:
    """A Gaussian process on Z plus a line in the proxies, averaged by marginal likelihood."""
    n, evidence, predictions = len(y), [], []
    squared = cdist(Z, Z[:n], "sqeuclidean") / 2
    line = 0 if proxies is None else proxies @ proxies[:n].T / proxies.shape[1]
    for width in 0.2 * 2.0 ** np.arange(6):
        for slope in [0] if proxies is None else [0.1, 1, 10]:
            kernel = np.exp(-squared / width**2) * max(1, width**2) + 10 + slope * line
            eigenvalues, vectors = np.linalg.eigh(kernel[:n])
            rotated, cross = vectors.T @ (y - y.mean()), kernel[n:] @ vectors
            for noise in np.logspace(-2, 2, 9):
                spectrum = eigenvalues + noise
                misfit = np.sum(rotated**2 / spectrum) + 1e-300
                evidence.append(-0.5 * ((n - 1) * np.log(misfit) + np.log(spectrum).sum()))
                predictions.append(y.mean() + cross @ (rotated / spectrum))
    return np.average(predictions, axis=0, weights=np.exp(np.array(evidence) - max(evidence)))


def linear_kernel(block) -> np.ndarray:
    A = (
        block.toarray()
        if sparse.issparse(block)
        else np.asarray(block, float).reshape(len(block), -1)
    )
    A = A - A.mean(axis=0)
    return A @ A.T / (np.sum(A**2) / len(A) or 1)


def tanimoto(bits) -> np.ndarray:
    shared = (bits.astype(float) @ bits.T).toarray()
    return shared / np.maximum(np.add.outer(shared.diagonal(), shared.diagonal()) - shared, 1)


def kernels(X, proxies: np.ndarray) -> list[np.ndarray]:
    """One for the proxies, each text column and the numbers together; and one that bends."""
    found = [linear_kernel(standardised(proxies))]
    if sparse.issparse(X):
        return [*found, linear_kernel(X), tanimoto(X)]
    found += [linear_kernel(pd.get_dummies(X[name])) for name in X.select_dtypes(exclude="number")]
    if X.select_dtypes("number").shape[1]:
        found.append(line := linear_kernel(standardised(X.select_dtypes("number").to_numpy(float))))
        found.append(np.exp(line - np.add.outer(line.diagonal(), line.diagonal()) / 2))
    return found


def mixed(
    parts: list[np.ndarray], y: np.ndarray, error: np.ndarray | float = 0
) -> tuple[np.ndarray, np.ndarray]:
    """A mixed model, with a variance for each kernel: the mean, and a new label's deviation."""
    n, t, known = len(y), (y - y.mean()) / y.std(), np.eye(len(y)) * (error / y.std()) ** 2
    own, start = (
        np.array([*(K[:n, :n] for K in parts), np.eye(n)]),
        np.log([0.5, *[0.15] * (len(parts) - 1), 0.3]),
    )

    def cost(p: np.ndarray) -> tuple[float, np.ndarray]:
        factor = linalg.cho_factor(1 + known + np.tensordot(np.exp(p), own, 1))
        inverse = linalg.cho_solve(factor, np.eye(n))
        slope = np.exp(p) * np.tensordot(own, inverse - np.outer(inverse @ t, inverse @ t)) / 2
        value = t @ inverse @ t / 2 + np.log(factor[0].diagonal()).sum()
        return value + np.sum((p - start) ** 2) / 4.5, slope + (p - start) / 2.25

    variances = np.exp(
        minimize(
            cost, start, jac=True, method="L-BFGS-B", bounds=[(-14, 6)] * len(start), tol=1e-5
        ).x
    )
    prior = 1 + np.tensordot(variances[:-1], parts, 1)
    gain = np.linalg.solve(1 + known + np.tensordot(variances, own, 1), prior[:n, n:]).T
    variance = prior.diagonal()[n:] - np.sum(gain * prior[n:, :n], axis=1) + variances[-1]
    return y.mean() + y.std() * gain @ t, y.std() * np.sqrt(variance)


def forest(A: np.ndarray, y: np.ndarray) -> RandomForestRegressor:
    return RandomForestRegressor(40, max_features=0.5, random_state=0).fit(A, y)


def with_proxies(Z: np.ndarray, y: np.ndarray, proxies: np.ndarray) -> dict[str, np.ndarray]:
    n, H = len(y), standardised(proxies)
    both, pooled = np.c_[Z, 3 * H], H.mean(axis=1)
    return {
        "labels alone": process(Z, y),
        "line": BayesianRidge().fit(H[:n], y).predict(H[n:]),
        "isotonic": IsotonicRegression(out_of_bounds="clip").fit(pooled[:n], y).predict(pooled[n:]),
        "ridge": RidgeCV(np.logspace(-2, 3, 11)).fit(both[:n], y).predict(both[n:]),
        "forest": forest(both[:n], y).predict(both[n:]),
        "process": process(Z, y, H),
    }


def with_learned_proxies(
    Z: np.ndarray, y: np.ndarray, proxies: np.ndarray
) -> dict[str, np.ndarray]:
    """`proxies` covers only the first rows of Z, so a forest learns them for the others."""
    H = standardised(proxies)
    learned = forest(Z[: len(H)], H.squeeze()).predict(Z[len(H) :]).reshape(-1, H.shape[1])
    return with_proxies(Z, y, np.r_[H, learned])


def tobit(y: np.ndarray, above: np.ndarray, proxies: np.ndarray) -> np.ndarray:
    """A line in the proxies by maximum likelihood, where `above` marks a lower bound."""
    n, A, t = len(y), np.c_[np.ones(len(proxies)), standardised(proxies)], (y - y.mean()) / y.std()

    def cost(p: np.ndarray) -> float:
        z = (t - A[:n] @ p[1:]) / np.exp(p[0])
        return np.where(above, -log_ndtr(-z), z * z / 2 + p[0]).sum() + p[2:] @ p[2:] / 2

    return y.mean() + y.std() * A[n:] @ minimize(cost, np.zeros(A.shape[1] + 1)).x[1:]


def prediction_powered(y: np.ndarray, guess: np.ndarray) -> float:
    """PPI++'s mean over all the rows (Angelopoulos, Duchi and Zrnic, 2023)."""
    n = len(y)
    trust = np.clip(np.cov(y, guess[:n])[0, 1] / (guess.var(ddof=1) + 1e-12), 0, 1)
    return y.mean() + trust * (guess.mean() - guess[:n].mean())


def bradley_terry(pairs: np.ndarray, n: int, judge: np.ndarray | None = None) -> np.ndarray:
    """Penalised strengths. With `judge`, each judge has a slope of their own."""
    upper, lower = pairs.T
    n_judges = 0 if judge is None else judge.max() + 1

    def cost(p: np.ndarray) -> tuple[float, np.ndarray]:
        strength, skill = p[:n], p[n:]
        slope, lead = 1 if judge is None else 1 + skill[judge], strength[upper] - strength[lower]
        pull = expit(-slope * lead)
        gradient = np.bincount(lower, pull * slope, n) - np.bincount(upper, pull * slope, n)
        if judge is not None:
            gradient = np.r_[gradient, -np.bincount(judge, pull * lead, n_judges)]
        return np.logaddexp(0, -slope * lead).sum() + p @ p / 2, gradient + p

    return minimize(cost, np.zeros(n + n_judges), jac=True, method="L-BFGS-B").x[:n]
